"""The chat's routes and its file, and the times in an answer. No browser is needed."""

import datetime
import errno
import json
import time
from pathlib import Path

import pytest

from longwatch.server._base import limits
from longwatch.server._page.time_links import time_links
from support.cards import noise
from support.serving import eventually, saved_stream, scripted_server, state_server


def send(server, question="Who?", name="door", **fields):
    return server.post(f"/page/chats/{name}", json={"question": question, **fields})


def ended_turns(server, name="door"):
    def turns():
        return server.get(f"/page/chats/{name}").raise_for_status().json()["turns"]

    eventually(lambda: not any(turn["is_open"] for turn in turns()))
    return turns()


def test_a_chat_is_bounded_and_answers_in_order(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHAT_TURNS", 5)
    server.post_frame("door")
    server.backend.may_finish.clear()
    assert [send(server, f"{number}?").status_code for number in range(5)] == [202] * 4 + [429]
    server.backend.may_finish.set()
    ended_turns(server)
    assert server.backend.questions[1].history == (("0?", "A grey card."),)
    for number in (4, 5):
        send(server, f"{number}?")
    assert [turn["question"] for turn in ended_turns(server)] == ["1?", "2?", "3?", "4?", "5?"]


def test_bad_requests_are_refused_and_leave_no_turn(server):
    server.post_frame("door")
    for fields, status in (
        ({"question": " "}, 400),
        ({"question": 3}, 400),
        ({"question": "x" * 2001}, 413),
        ({"about": "now"}, 400),
        ({"about": 1.0}, 400),  # it has no journal
        ({"name": "gate"}, 409),
    ):
        assert send(server, **fields).status_code == status
    assert ended_turns(server) == []
    for at, status in (("", 400), ("nan", 400), ("500", 404), ("0", 200)):
        assert server.get("/page/pictures/door", params={"at": at}).status_code == status


def test_a_chat_its_pictures_and_a_files_clock_outlast_a_restart_until_forgotten(tiny_model, tmp_path, clip):
    with state_server(tiny_model, tmp_path) as server:
        server.post("/page/uploads/door", content=clip.read_bytes()).raise_for_status()
        before = server.wait_for("door", "idle", frames=1)
        send(server)
        turns, picture = (
            ended_turns(server),
            server.get("/page/pictures/door?at=1").raise_for_status().content,
        )
    assert (
        "started_at" not in saved_stream(tmp_path / "door.snapshot")["note"]
    )  # or answers give times of day
    assert json.loads((tmp_path / "door.chat").read_text())["version"] == 1
    with state_server(tiny_model, tmp_path) as server:
        assert ended_turns(server) == turns
        assert server.get("/page/pictures/door?at=1").content == picture
        assert server.get("/page/previews/door").is_success
        status = server.status("door")
        assert (status["file"], status["started_at"]) == (before["file"], before["started_at"])
        assert server.post_frame("door").status_code == 409
        server.post("/v1/streams/door/forget").raise_for_status()
        assert ended_turns(server) == [] and not list(tmp_path.glob("door*"))


@pytest.mark.parametrize("is_snapshot_lost", [False, True])
def test_delete_removes_the_chat_even_of_a_stream_with_no_snapshot(tmp_path, is_snapshot_lost):
    with scripted_server(state_dir=tmp_path) as server:
        server.post_frame("Door", noise(0))
        send(server, name="Door")
        ended_turns(server, "Door")
    assert (tmp_path / "+Door.chat").exists()
    if is_snapshot_lost:
        (tmp_path / "+Door.snapshot").unlink()
    with scripted_server(state_dir=tmp_path) as server:
        server.delete("/v1/streams/Door").raise_for_status()
        assert not list(tmp_path.glob("+Door*"))


def test_a_chat_that_cannot_be_read_is_set_aside_and_one_that_cannot_be_saved_says_so(tmp_path):
    contents = {"door": "{", "gate": '{"format": "longwatch-chat", "version": 2, "turns": []}'}
    with scripted_server(state_dir=tmp_path) as server:
        for name, content in contents.items():
            (tmp_path / f"{name}.chat").write_text(content)
            server.post_frame(name).raise_for_status()
            assert ended_turns(server, name) == []
            assert [path.read_text() for path in tmp_path.glob(f"{name}.chat*")] == [content]

        def problem():
            return server.get("/page/status?stream=door").json()["stream"]["chat_problem"]

        (tmp_path / "door.chat").mkdir()
        send(server)
        assert "can't be saved" in eventually(problem)
        (tmp_path / "door.chat").rmdir()
        send(server, "Why?")
        eventually(lambda: problem() is None)
    assert len(json.loads((tmp_path / "door.chat").read_text())["turns"]) == 2


def test_a_sound_chat_is_not_set_aside_when_the_server_is_short_of_files(tmp_path, monkeypatch):
    def refuse_chats(path, read=Path.read_bytes):
        if path.suffix == ".chat":
            raise OSError(errno.EMFILE, "Too many open files")
        return read(path)

    with scripted_server(state_dir=tmp_path) as server:
        server.post_frame("door")
        send(server)
        turns = ended_turns(server)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", refuse_chats)
        with scripted_server(state_dir=tmp_path) as server:
            send(server, "Why?")
            ended_turns(server)
            status = server.get("/page/status?stream=door").json()["stream"]
    with scripted_server(state_dir=tmp_path) as server:
        assert ended_turns(server) == turns
    assert "Too many open files" in status["chat_problem"]


def test_a_chat_that_could_not_be_saved_is_saved_when_the_server_stops(tmp_path):
    with scripted_server(state_dir=tmp_path) as server:
        server.post_frame("door")
        (tmp_path / "door.chat").mkdir()
        send(server)
        eventually(lambda: server.get("/page/status?stream=door").json()["stream"]["chat_problem"])
        (tmp_path / "door.chat").rmdir()
    assert len(json.loads((tmp_path / "door.chat").read_text())["turns"]) == 1


def linked(text, seen_until, started_at=None):
    return [(text[each.start : each.end], each.time) for each in time_links(text, seen_until, started_at)]


def test_a_files_times_are_linked_and_other_numbers_are_not():
    assert linked("- 0:07: A van, from 12:30 to 1:00:05.", 4000) == [
        ("0:07", 7),
        ("12:30", 750),
        ("1:00:05", 3605),
    ]
    assert linked("At 9:00, 0:75, 3:15 pm, 3:15:10 pm, 16:9 or 1:2345.", 300) == []


def test_a_live_streams_times_of_day_are_linked():
    assert linked("At 0:07 (3:04:05 pm).", 60, time.time()) == [("0:07 (3:04:05 pm)", 7.5)]
    then = datetime.datetime.now().replace(hour=15, minute=4, second=5, microsecond=0) - datetime.timedelta(
        300
    )
    words = f"3:04:05 pm on {then.day} {then:%b}"
    assert linked(f"At {words}, or 3:04:05 pm on 31 Feb.", 1e6, then.timestamp() - 100) == [(words, 100.5)]
