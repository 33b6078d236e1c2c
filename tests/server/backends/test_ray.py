"""`longwatch serve --ray`, on two workers. The tests share one server, and run in order."""

import concurrent.futures
import json
import re

import psutil
import pytest

from longwatch.engine._journal import common_things
from support.cards import noise
from support.cluster import local_cluster
from support.serving import OWN_POLICY, eventually, saved_stream, serve_command

pytestmark = pytest.mark.slow

SAVED, UNSAVED = ("door", "gate"), ("yard", "hall")


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as started:
        yield started


@pytest.fixture(scope="module")
def server(cluster, tiny_model, tmp_path_factory):
    """With no regular saves, a stream has a snapshot only once it is given a watch."""
    folder = tmp_path_factory.mktemp("state")
    options = ("--ray", cluster.address, "--budget", 200, "--state-dir", folder, "--save-seconds", "inf")
    (folder / "my_module.py").write_text(OWN_POLICY)
    with serve_command(tiny_model, *options, "--policy", "my_module:Newest", cwd=folder) as server:
        server.saved = lambda name: saved_stream(folder / f"{name}.snapshot")
        eventually(lambda: server.metric("workers", state="ready") == 2)
        for index, name in enumerate(SAVED + UNSAVED):
            for seed in range(3):
                server.post_frame(name, noise(10 * index + seed, 640, 480)).raise_for_status()
        yield server


def places(server):
    return dict(re.findall(r"stream (\w+) is on (worker\d)", server.log()))


def test_streams_are_spread_and_their_metrics_merged(server):
    assert [places(server)[name] for name in SAVED + UNSAVED] == ["worker0", "worker1"] * 2
    assert server.metric("frames_ingested_total") == 12
    eventually(lambda: server.metric("stage_seconds_total", stage="vision"))
    assert not any("libtorch" in each.path for each in psutil.Process(server.process.pid).memory_maps())


def test_answers_are_streamed_and_refusals_keep_their_kind(server):
    whole = server.ask("door", max_tokens=12).json()["choices"][0]["message"]["content"]
    events = re.findall(r"^data: (\{.*)", server.ask("door", max_tokens=12, stream=True).text, re.MULTILINE)
    pieces = [json.loads(event)["choices"][0]["delta"].get("content", "") for event in events]
    assert "".join(pieces) == whole and len(pieces) > 6
    refusal = server.watch("door", threshold=7)
    assert refusal.status_code == 400 and "between 0 and 1" in refusal.json()["error"]["message"]


def test_the_page_gets_the_picture_of_a_time_from_a_worker(server):
    moment = server.listed("door", "timeline")[0]
    picture = server.get("/page/pictures/door", params={"at": moment["time"], "size": "small"})
    assert picture.raise_for_status().content == server.get(moment["thumbnail"]).content


def test_leaving_cancels_an_answer(server):
    server.ask("door", "The last to end?", max_tokens=1)
    messages = [{"role": "user", "content": "Abandoned?"}]
    body = {"model": "door", "messages": messages, "max_tokens": 200, "stream": True}
    with server.stream("POST", "/v1/chat/completions", json=body) as reply:
        next(reply.iter_lines())
    # A worker's answers take turns, so the other would have ended by the end of this one.
    assert server.ask("yard", max_tokens=200).json()["usage"]["completion_tokens"] == 200
    server.watch("door", threshold=1e-9)
    assert eventually(lambda: server.saved("door"))["last_exchange"][0] == "The last to end?"


def test_a_frame_can_be_replaced_until_its_worker_asks_for_it(server, cluster):
    before, workers = server.status("door")["frames_ingested"], cluster.workers("EngineActor")
    with concurrent.futures.ThreadPoolExecutor(2) as threads:
        for worker in workers:
            worker.suspend()
        try:
            older = threads.submit(server.post_frame, "door", noise(50))
            assert not concurrent.futures.wait([older], timeout=0.5).done
            newer = threads.submit(server.post_frame, "door", noise(51))
            assert older.result(20).json()["ingested"] is False
        finally:
            for worker in workers:
                worker.resume()
    assert (newer.result().json()["ingested"], newer.result().json()["frames_ingested"]) == (True, before + 1)


def test_a_dead_worker_s_streams_resume_on_another(server, cluster):
    for name in 2 * SAVED:  # so that each has a snapshot, and changes since
        server.watch(name, threshold=1e-9)
        eventually(
            lambda name=name: (
                len(server.saved(name).get("watches", ())) == len(server.listed(name, "watches"))
            )
        )
    before, first_places = {name: server.remembered(name) for name in SAVED}, places(server)
    vision_seconds = server.metric("stage_seconds_total", stage="vision")
    victim, survivor = cluster.workers("EngineActor")

    victim.suspend()  # so that it dies with a question and a frame on their way
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        answers = [threads.submit(server.ask, name, "What was there?", max_tokens=6) for name in SAVED]
        frames = [threads.submit(server.post_frame, name, noise(99)) for name in UNSAVED]
        eventually(lambda: sum(each.done() for each in answers + frames) == 2)
        victim.kill()
    assert [each.result().json()["choices"] for each in answers] == [before[n]["answer"][0] for n in SAVED]
    assert {name: server.remembered(name) for name in SAVED} == before
    assert sorted(each.result().json()["frames_ingested"] for each in frames) == [1, 4]
    [moved] = [name for name in UNSAVED if places(server)[name] != first_places[name]]
    assert f"stream {moved} has no snapshot: its memory and watches are lost" in server.log()
    assert server.get("/readyz").is_success
    eventually(lambda: server.metric("worker_deaths_total") == 1)
    assert server.metric("stage_seconds_total", stage="vision") >= vision_seconds

    for worker in {survivor, *cluster.workers("EngineActor")}:
        worker.kill()
    eventually(lambda: server.get("/readyz").status_code == 503)
    assert server.ask("door").json()["error"]["code"] == "worker_lost"
    restores = server.metric("snapshots_total", outcome="restored")
    eventually(lambda: server.metric("snapshots_total", outcome="restored") == restores + 2, 300)  # unasked
    assert {name: server.remembered(name) for name in SAVED} == before


def test_stopping_saves_the_streams_and_frees_the_cluster(server, cluster):
    frames = server.post_frame("door", noise(100)).json()["frames_ingested"]
    server.process.terminate()
    assert server.process.wait(60) == 0, server.log()
    assert server.saved("door")["frames_ingested"] == frames
    eventually(lambda: not cluster.workers("EngineActor"))


def test_declared_watches_come_back_on_a_new_worker(cluster, tiny_model, tmp_path):
    (config := tmp_path / "longwatch.toml").write_text('[streams.door]\nwatches = ["a dog"]')
    options = ("--ray", cluster.address, "--ray-workers", 1, "--budget", 200, "--journal-mb", 0)
    with serve_command(tiny_model, *options, "--config", config) as server:
        [declared] = server.listed("door", "watches")
        [worker] = cluster.workers("EngineActor")
        worker.kill()
        eventually(lambda: server.log().count("stream door is on") == 2, 300)
        assert eventually(lambda: server.listed("door", "watches")) == [declared]
    eventually(lambda: not cluster.workers("EngineActor"))


def test_the_journal_is_searched_and_knows_the_time_of_day_after_a_move(
    cluster, tiny_model, tiny_index, tmp_path
):
    """A user's policy is the one way to run a line, which names the tiny index, in a worker."""
    naming = (
        "from longwatch.engine._journal import common_things, index\n"
        f"index.INDEX_MODEL, common_things.VECTORS_FILE = {tiny_index!r}, {common_things.VECTORS_FILE!r}\n"
        "index.load_detector = index.load_referee = lambda _: None\n"
    )
    (tmp_path / "with_index.py").write_text(OWN_POLICY + naming)
    options = ("--ray", cluster.address, "--ray-workers", 1, "--budget", 200, "--journal-mb", 8)
    with serve_command(tiny_model, *options, "--policy", "with_index:Newest", cwd=tmp_path) as server:

        def check():
            assert server.post_frame("door", noise(0, 640, 480)).json()["journal"]["keyframes"] == 1
            reply = server.ask("door", "Did a dog come by since 3 pm?")
            assert reply.json()["longwatch"]["scope"] == "past" and "no time of day" not in reply.text
            [cited] = server.ask("door", max_tokens=2, longwatch={"scope": "now"}).json()["longwatch"][
                "evidence"
            ]
            assert len(server.get(cited["picture"]).content) > len(server.get(cited["thumbnail"]).content)
            assert server.listed("door", "sightings", q="a dog", since=1e6) == []
            assert isinstance(server.listed("door", "events"), list)
            assert server.get("/v1/streams/door/sightings", params={"q": "x" * 201}).status_code == 400

        check()
        [worker] = cluster.workers("EngineActor")
        worker.kill()
        eventually(lambda: server.log().count("stream door is on") == 2, 300)
        check()
