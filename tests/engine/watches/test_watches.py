import pytest

from longwatch.engine import CapacityError, InputError, Watch
from longwatch.engine._watches.trigger import Trigger
from support.cards import noise
from support.inside import assert_same_memory, feed, held


@pytest.mark.parametrize(
    ("settings", "probabilities", "expected"),
    [
        ((1, 0), [0.1, 0.9, 0.9, 0.9, 0.1, 0.9], [1, 5]),
        ((1, 0), [0.9, 0.65, 0.75, 0.65, 0.75], [0]),
        ((2, 0), [0.9, 0.1, 0.9, 0.9, 0.9], [3]),
        ((1, 4), [0.9, 0.1, 0.9, 0.1, 0.1, 0.9], [0, 5]),
        ((1, 4), [0.9, 0.1, 0.1, 0.9, 0.9, 0.9], [0, 4]),
        ((1, 4), [0.9, 0.1, 0.9, 0.9, 0.9, 0.9], [0]),
        ((1, 10), [0.9] * 9 + [0.45] * 5 + [0.9], [0]),
        ((1, 10), [0.9] + [0.45] * 11 + [0.9], [0, 12]),
    ],
    ids=["each-time", "hovering", "debounce", "cooldown", "after-cooldown", "blink", "doubt", "long-doubt"],
)
def test_when_a_watch_fires(settings, probabilities, expected):
    trigger = Trigger(Watch(1, "a dog appears", 0.7, *settings))
    assert [time for time, each in enumerate(probabilities) if trigger.fires(each, time)] == expected
    assert trigger.watch.alerts == len(expected)


def test_watches_fire_with_a_thumbnail_and_leave_no_trace_in_memory(engine):
    stream = engine.open_stream()
    eager, never = (
        stream.add_watch("anything", threshold=1e-9),
        stream.add_watch("nothing", threshold=1 - 1e-9),
    )
    stream.add_frames((noise(index), index) for index in range(20))
    (alert,) = stream.take_alerts()
    assert (alert.watch_id, alert.time, alert.thumbnail[:2]) == (eager.id, 0, b"\xff\xd8")
    assert stream.take_alerts() == []
    assert stream.remove_watch(eager.id) and not stream.remove_watch(eager.id)
    assert [(watch.id, watch.alerts, 0 < watch.probability < 1) for watch in stream.watches()] == [
        (never.id, 0, True)
    ]
    assert_same_memory(held(stream), held(feed(engine.open_stream(), 0, 20)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"condition": " "}, "empty"),
        ({"condition": "dog " * 60}, "too long"),
        ({"threshold": float("nan")}, "threshold"),
        ({"debounce": 0}, "debounce"),
        ({"cooldown": -1}, "cooldown"),
        ({"zone": (0, 0, 640, 480)}, "from 0 to 1"),
        ({"zone": (0.5, 0, 0.2, 1)}, "above its left"),
    ],
)
def test_a_bad_watch_is_refused(engine, arguments, cause):
    with pytest.raises(InputError, match=cause):
        engine.open_stream().add_watch(**{"condition": "a dog appears"} | arguments)


def test_watches_are_bounded(engine):
    stream = engine.open_stream()
    for _ in range(8):
        stream.add_watch("a dog appears")
    with pytest.raises(CapacityError, match="8 watches"):
        stream.add_watch("a cat appears")
