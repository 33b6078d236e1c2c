"""Watches on a machine that is too slow for them. Its clock moves only with the models' steps."""

import gc
import io
import weakref
from types import SimpleNamespace

import pytest

from longwatch.engine._ingest import backlog, intake
from longwatch.engine._journal import Index, checking
from support.staged import frames, stage

STEP_SECONDS = 0.125
UPPER, LOWER = (0, 0, 1, 0.75), (0, 0.25, 1, 1)


@pytest.fixture
def machine(monkeypatch):
    """A look takes `look_seconds(thing)`, and the index `index_seconds`."""
    machine = SimpleNamespace(now=0.0, looks=stage(monkeypatch), index_seconds=STEP_SECONDS)
    machine.look_seconds = lambda thing: 30

    def slowed(steps, seconds):
        for _ in range(round(seconds / STEP_SECONDS)):
            machine.now += STEP_SECONDS
            yield None
        return (yield from steps)

    judge, picture = checking._judge, Index.picture
    monkeypatch.setattr(checking, "_judge", lambda *all: slowed(judge(*all), machine.look_seconds(all[-1])))
    monkeypatch.setattr(Index, "picture", lambda *all: slowed(picture(*all), machine.index_seconds))
    for module in ("_ingest.backlog", "_model.stopwatch"):
        clock = SimpleNamespace(perf_counter=lambda: machine.now)
        monkeypatch.setattr(f"longwatch.engine.{module}.time", clock)
    return machine


@pytest.fixture
def stream(make_engine, tiny_index, machine):
    return make_engine(journal_mb=8, budget=200).open_stream()


def play(stream, machine, script, seconds):
    """As a camera would. Gives each job's length, and each alert with the time at which it came."""
    lengths, alerts, sent = [], [], 0
    while sent < seconds or stream._watch_progress().is_behind:
        started = machine.now = max(machine.now, sent)
        due = range(sent, min(int(started) + 1, seconds))
        sent = due.stop if stream._add_live(list(frames(script, due)).copy) else sent
        lengths.append(machine.now - started)
        alerts += [(alert, machine.now) for alert in stream.take_alerts()]
    return lengths, alerts


def test_no_watch_prolongs_a_job_and_alerts_fall_no_further_behind(stream, machine):
    for zone in (None, UPPER, LOWER):
        stream.add_watch("a dog", zone=zone, cooldown=0)
    lengths, alerts = play(stream, machine, {"a dog": [(at, at + 3) for at in range(0, 600, 7)]}, 600)
    assert max(lengths) <= intake.WATCH_SECONDS
    assert {alert.watch_id for alert, at in alerts if at > 300} == {1, 2, 3}
    assert max(at - alert.time for alert, at in alerts) <= backlog.MAX_WAIT_SECONDS + 4 * 30


@pytest.mark.parametrize("zone", [None, LOWER])
def test_a_two_second_visit_during_a_long_look_is_caught(stream, machine, zone):
    stream.add_watch("a dog", zone=zone)
    _, alerts = play(stream, machine, {"a dog": [(17, 18)]}, 40)
    assert [alert.time for alert, _ in alerts] == [17]


@pytest.mark.parametrize(("is_ageing", "taken"), [(False, [True, False] * 2), (True, [True] * 4)])
def test_watches_that_are_behind_get_every_other_job_unless_a_frame_ages(stream, is_ageing, taken):
    stream.add_watch("a dog")
    assert [stream._add_live(list(frames({}, [at])).copy, lambda: is_ageing) for at in range(4)] == taken


def test_a_costly_zone_does_not_hold_up_a_cheap_watch(stream, machine):
    machine.look_seconds = {"a van": 300, "a dog": 0.25}.get
    stream.add_watch("a van", zone=LOWER)
    stream.add_watch("a dog")
    _, [(alert, at)] = play(stream, machine, {"a dog": [(17, 18)]}, 40)
    assert alert.time == 17 and at <= 17 + 2 * (intake.INDEX_SECONDS + intake.WATCH_SECONDS)


def test_a_machine_that_keeps_up_gives_the_alerts_that_a_file_would(stream, machine):
    machine.look_seconds = lambda thing: 0.25
    stream.add_watch("a dog")
    stream.add_watch("the dog is gone", zone=LOWER)
    _, alerts = play(stream, machine, {"a dog": [(5, 12), (14, 20), (40, 41)]}, 50)
    assert [(alert.watch_id, alert.time) for alert, _ in alerts] == [(1, 5), (2, 22), (1, 40), (2, 43)]


@pytest.mark.parametrize(("index_seconds", "taken"), [(0.125, 8), (0.5, 4), (5, 3)])
def test_a_slower_index_gets_fewer_of_a_busy_scenes_frames(stream, machine, index_seconds, taken):
    machine.index_seconds = index_seconds
    stream._add_live(list(frames({"a man": [(0, 31)]}, range(33))).copy)
    assert stream.journal.keyframes == taken + 1


def test_a_slow_index_still_gets_all_of_a_short_visit(stream, machine):
    machine.index_seconds = 5
    stream._add_live(list(frames({"a dog": [(30, 31)]}, range(33))).copy)
    assert [each.start for each in stream._journal.keyframes] == [0, 30, 31, 32]


def test_a_full_backlog_gives_up_still_frames_and_keeps_a_visit(stream, machine, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_FRAMES", 8)
    stream.add_watch("a dog")
    stream._add_live(list(frames({"a dog": [(17, 17)]}, range(33))).copy)
    assert len(stream._ingest.backlog._waiting) <= 8 and stream._watch_progress().num_unchecked == 33 - 8
    assert [alert.time for alert, _ in play(stream, machine, {}, 0)[1]] == [17]


def test_a_frame_that_waits_for_its_watches_comes_after_those_that_did_not(stream):
    stream.add_watch("a dog", cooldown=0)
    first, *rest = frames({"a dog": [(0, 0), (9, 9)]}, range(10))
    stream._add_live(lambda: [first])
    stream.add_frames(rest)
    assert ([alert.time for alert in stream.take_alerts()], stream._watch_progress().is_behind) == (
        [0, 9],
        False,
    )


@pytest.mark.parametrize("end", [lambda stream: stream.forget(), lambda stream: stream.remove_watch(1)])
def test_a_look_under_way_gives_no_alert_once_it_is_forgotten_or_unwanted(stream, machine, end):
    stream.add_watch("a dog")
    stream._add_live(list(frames({"a dog": [(0, 0)]}, [0])).copy)
    assert stream._watch_progress().is_behind
    end(stream)
    assert play(stream, machine, {}, 0)[1] == []


def test_a_save_while_an_alert_is_being_described_does_not_lose_it(stream, machine, monkeypatch):
    def portrait(*_):
        for _ in range(100):
            machine.now += STEP_SECONDS
            yield None
        return "Someone."

    monkeypatch.setattr("longwatch.engine._watches.watches.portrait", portrait)
    machine.look_seconds = lambda thing: 0
    stream.add_watch("a person")
    first, second = frames({"a person": [(0, 1)]}, range(2))
    stream._add_live(lambda: [first])
    stream.save(file := io.BytesIO())
    assert stream.take_alerts() == []
    restored = stream._engine.restore(io.BytesIO(file.getvalue()))
    restored.add_frame(*second)
    assert [alert.description for alert in restored.take_alerts()] == ["Someone."]


def test_a_look_under_way_does_not_keep_a_closed_streams_memory(stream):
    stream.add_watch("a dog")
    stream._add_live(list(frames({}, [0])).copy)
    ingest, view = weakref.ref(stream._ingest), weakref.ref(*stream._watches._views.values())
    gc.disable()
    try:
        stream.close()
        stream._engine.open_stream()  # the worker has moved on
        assert (ingest(), view()) == (None, None)
    finally:
        gc.enable()
