"""`bench recall --day`."""

import collections
import json

import numpy as np

from longwatch.cli._main import main
from longwatch.engine import Sighting
from longwatch.replay._bench.recall.day import DAY_SECONDS, Day, judge, sought
from longwatch.replay._bench.recall.material import FOOTAGE
from longwatch.replay._bench.recall.story import Event


def test_a_day_has_200_events_and_things_that_come_once_for_each_timing():
    day = Day(FOOTAGE["tune"], DAY_SECONDS, 0)
    visits, (early, late), sampled = (
        collections.Counter(map(sought, day.events)),
        day.seen_once,
        day.seconds_sampled(),
    )
    assert (visits.total(), day.first_hour, max(np.diff(sampled))) == (200, 3600, 10)
    assert [visits[text] for text in {*early, *late}] == [1] * 6
    assert all(event.start < 3600 for event in day.events if sought(event) in early)
    assert {frame for event in day.events for frame in event.frames} < set(sampled)


def test_a_sighting_must_be_of_the_right_thing_and_no_longer_than_its_event():
    events = [Event("a dog", None, start, 1, (0, 0)) for start in (10, 50, 90)]
    dogs = [Sighting(10, 11, 1, 0), Sighting(40, 95, 1, 1)]
    judged = judge(events, {"a dog": dogs, "a cat": [Sighting(50, 51, 1, 2)]})
    assert [each["start"] for each in judged["missed"]] == [50, 90]
    assert [each["start"] for each in judged["false_sightings"]] == [40, 50]


def test_the_command_scales_down(tiny_model, tiny_index, capsys):
    command = ["bench", "recall", "--day", "--frames", "80", "--model", tiny_model, "--journal-mb", "8"]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["found"]["asked"] == 8
    assert 0 < report["journal"]["num_bytes"] <= 8e6
    assert all(
        each[kind]["median_looks"] for each in report["searches"].values() for kind in ("once", "never")
    )
    assert main(command) == 0
    assert "sampled every 10 s" in capsys.readouterr().out
