"""Watches on a scripted scene: which frames are looked at, and which give an alert."""

import itertools

import pytest
import torch

from longwatch.engine._journal import Index
from support.staged import THINGS, WIDTH, frames, stage

SCRIPT = {"a man": [(5, 12), (14, 20), (40, 41)], "a van": [(25, 30), (32, 35)]}


@pytest.fixture
def looks(monkeypatch):
    return stage(monkeypatch)


@pytest.fixture
def stream(make_engine, tiny_index, looks):
    return make_engine(journal_mb=8, budget=200).open_stream()


def alert_times(stream):
    return [alert.time for alert in stream.take_alerts()]


def test_one_alert_a_visit_and_find_lists_the_same(stream):
    stream.add_watch("Tell me when someone comes in")
    stream.add_frames(frames(SCRIPT, range(10)))
    (alert,) = stream.take_alerts()
    assert (alert.time, alert.description, alert.picture[:2]) == (5, "A man wearing a coat.", b"\xff\xd8")
    assert stream.watches()[0].is_on
    stream.add_frames(frames(SCRIPT, range(10, 50)))
    assert [5, *alert_times(stream)] == [each.start for each in stream.find("a person")] == [5, 40]
    assert not stream.watches()[0].is_on


@pytest.mark.parametrize(("condition", "times"), [("the van is gone", [37]), ("no van", [0, 37])])
def test_an_absence_outlasts_a_blink_and_only_what_was_there_can_be_gone(stream, condition, times):
    stream.add_watch(condition)
    stream.add_frames(frames(SCRIPT, range(45)))
    assert alert_times(stream) == times


def test_eight_watches_look_at_a_still_scene_once(stream, looks):
    for number in range(8):
        stream.add_watch(f"a number {number}")
    stream.add_frames(frames({}, range(30)))
    assert looks == [0] * 8


def test_a_change_of_light_alone_gets_no_look_unless_the_watch_is_about_light(stream, looks):
    stream.add_watch("a dog")
    stream.add_watch("a bright window")
    stream.add_watch("sunglasses")
    (empty, _), (dog, _) = frames({"a dog": [(1, 1)]}, range(2))
    stream.add_frames((rgb, time) for time, rgb in enumerate([empty] * 5 + [empty // 5 * 3] * 9))
    assert looks == [0, 0, 0, 5]
    stream.add_frames([(dog, 14)])
    assert (1, 14) in [(alert.watch_id, alert.time) for alert in stream.take_alerts()]


def test_a_change_that_the_index_finds_irrelevant_gets_few_looks(stream, looks):
    stream.add_watch("a dog")
    stream.add_frames(frames({"a man": [(0, 29)]}, range(30)))
    assert (stream.journal.keyframes, looks) == (30, [0, 10, 20])


def test_a_short_visit_among_frames_that_the_model_skips_is_caught_and_journalled(stream):
    stream.add_watch("a dog")
    waiting = list(frames({"a dog": [(17, 18)]}, range(32)))
    assert stream.add_newest(waiting.copy)
    assert (alert_times(stream), stream.frames_ingested) == ([17], 1)
    assert [each.start for each in stream.find("a dog")] == [17]


def test_of_a_busy_scene_only_a_share_of_the_skipped_frames_is_indexed(stream):
    stream.add_newest(list(frames({"a man": [(0, 32)]}, range(33))).copy)
    starts = [each.start for each in stream._journal.keyframes]
    assert {after - before for before, after in itertools.pairwise(starts)} == {4}


def test_a_thing_that_keeps_coming_and_going_cannot_prolong_a_job_without_bound(stream, looks):
    stream.add_watch("a dog")
    script = {"a dog": [(start, start + 3) for start in range(4, 64, 8)]}
    for seconds in (range(32), range(32, 64)):
        looks.clear()
        stream.add_newest(list(frames(script, seconds)).copy)
        assert 3 <= len(set(looks)) <= 4
        assert len(looks) <= len(set(looks)) + 2  # a departure gets a second, close look


def test_a_zone_sees_nothing_outside_it(stream, looks):
    stream.add_watch("a dog", zone=(0, 0.25, 1, 1))
    for rgb, time in frames({}, range(30)):
        rgb[:16] = 50 * (time % 5)
        stream.add_frame(rgb, time)
    assert (stream.journal.keyframes, looks) == (30, [0])


@pytest.fixture
def unranked(monkeypatch, looks):
    """The index sees nothing, and the model sees a dog in the keyframes whose starts are put in this set."""
    starts = set()

    def judge(looker, keyframe, thing):
        yield None
        return 2.0 if keyframe.start in starts else -2.0

    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    return starts


def test_what_the_index_overlooks_is_caught_once_the_scene_rests(stream, unranked):
    unranked.add(5)
    stream.add_watch("a dog")
    for rgb, time in frames({}, range(9)):
        rgb[:8, :8] = 255 * (time >= 5)
        stream.add_frame(rgb, time)
    assert alert_times(stream) == [7]


@pytest.mark.parametrize(
    ("odds", "times"),
    [
        ([-3, 1.5, -3, -3, -3], []),
        ([-3, 1.5, 1.5, 1.5, 1.5], [2]),
        ([3, -1, 1, 1, 3], [0]),
        ([-3, 0.6, 0.6, -3, -3], [2]),
    ],
)
@pytest.mark.parametrize("condition", ["a man lying down", "a man"])
def test_a_doubt_about_a_description_or_sort_takes_two_frames(stream, monkeypatch, condition, odds, times):
    def judge(looker, keyframe, thing):
        yield None
        return odds[int(keyframe.start)]

    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    monkeypatch.setattr("longwatch.engine._watches.screen.STALE_SECONDS", 0)
    stream.add_watch(condition, cooldown=0)
    stream.add_frames(frames({"a man": [(0, 4)]}, range(5)))
    assert alert_times(stream) == times


def test_one_wrong_yes_does_not_fill_a_debounce(stream, unranked):
    unranked.add(0)
    stream.add_watch("a dog", debounce=3)
    stream.add_frames(frames({"a man": [(0, 8)]}, range(9)))
    assert alert_times(stream) == []


def test_skipped_frames_get_no_look_for_a_change_that_is_beside_the_point(stream, looks):
    stream.add_watch("a dog")
    stream.add_newest(list(frames({"a man": [(3, 32)]}, range(33))).copy)
    assert looks == [0, 32]


def test_someone_barely_in_view_is_not_described(stream, monkeypatch):
    monkeypatch.setattr("longwatch.engine._watches.watches.PLAIN_ODDS", 2.1)  # the script's yes is 2
    stream.add_watch("someone")
    stream.add_frames(frames(SCRIPT, range(4, 7)))
    assert [alert.description for alert in stream.take_alerts()] == ["A person in view."]


@pytest.fixture
def play(stream, monkeypatch):
    """Plays a busy scene to a watch. For each second: two regions' scores, and the odds afar and up close."""

    def play(condition, seconds):
        looks, now = [], []

        def see(_, rgb):
            yield None
            vectors = torch.zeros(3, WIDTH)
            vectors[1:, THINGS.index("a dog")] = 10 * torch.tensor(now[0])
            vectors[:, -1] = (1 - vectors.square().sum(1)).sqrt()
            return vectors

        def by_parts(looker, keyframe, thing):
            yield None
            looks.append((keyframe.start, "afar" if keyframe.id >= 0 else "close"))
            return now[1 if keyframe.id >= 0 else 2]

        monkeypatch.setattr(Index, "picture", see)
        monkeypatch.setattr("longwatch.engine._journal.checking._by_parts", by_parts)
        stream.add_watch(condition, cooldown=0)
        for frame, second in zip(frames({"a man": [(0, 99)]}, range(99)), seconds, strict=False):
            now[:] = second
            stream.add_frame(*frame)
        return alert_times(stream), looks

    return play


def test_a_thing_that_does_not_move_the_best_score_is_seen_to_come(play):
    away, there = ((0.06, 0.0), -3, -3), ((0.06, 0.04), 3, 3)
    assert play("a dog", [away] * 3 + [there] * 3) == ([3], [(0, "afar"), (3, "afar")])


def test_a_rise_in_a_region_far_below_the_best_gets_no_look(play):
    assert play("a dog", [((0.09, 0.0), -3, -3), ((0.09, 0.03), -3, -3)]) == ([], [(0, "afar")])


def test_a_thing_that_does_not_move_the_best_score_is_seen_to_go(play):
    there, away = ((0.03, 0.032), 3, 3), ((0.03, 0.0), -5, -5)
    assert play("the dog is gone", [there] * 3 + [away] * 3) == ([4], [(0, "afar"), (3, "afar")])


@pytest.mark.parametrize(("close", "times"), [(3, [0]), (1, [0, 3])])
def test_a_thing_that_the_check_loses_is_sought_where_it_was(play, close, times):
    seen, lost = ((0.0, 0.06), 3, 3), ((0.0, 0.03), -2, close)
    assert play("a dog", [seen, lost, lost, seen])[0] == times


def test_a_thing_that_is_seen_only_up_close_can_still_go(play):
    seen, lost, gone = ((0.03, 0.06), 3, 3), ((0.03, 0.03), -2, 3), ((0.03, 0.01), -2, -2)
    assert play("the dog is gone", [seen, lost, lost, gone, gone, gone])[0] == [4]


def test_a_close_look_alone_raises_no_alert(play):
    assert play("a dog", [((0.0, 0.06), 0.2, 3), *[((0.0, 0.09), -2, 3)] * 3])[0] == []
