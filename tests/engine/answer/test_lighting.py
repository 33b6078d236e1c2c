"""Answers and alerts when the lights go off, the lens is covered, or someone stands before a thing."""

import time

import numpy as np
import pytest

from longwatch.engine._wording import Clock, read_condition, understand
from support.inside import at_once
from support.staged import chat, frames

SCRIPT = {"a van": [(0, 70)], "a man": [(5, 9), (25, 30), (50, 55)]}


def night(script=SCRIPT, dark=range(20, 41), last=70):
    return ((rgb * (time not in dark), time) for rgb, time in frames(script, range(last + 1)))


def watching(staged, footage):
    stream = staged[0].open_stream()
    stream.add_frames(footage)
    return stream


@pytest.fixture(scope="module")
def hall(staged):
    return watching(staged, night())


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["When did the lights go off?"], "At 0:20."),
        (["When did the lights go off?", "And when did they come back on?"], "At 0:41."),
        (["How long was it dark?"], "About 20 seconds, from 0:20 to 0:40."),
        (["Was there a power cut?"], "Yes, from 0:20 to 0:40."),
        (["Is it dark in there?"], "No, it is not dark now."),
        (["Was the light on at 0:30?"], "No, the light was off at 0:30."),
        (
            ["Did someone cover the camera?"],
            "Yes, from 0:20 to 0:40. The picture was black, so it may only have been dark.",
        ),
        (
            ["Was anyone there at 0:27?"],
            "I can't see anything at 0:27: the picture was black. It may be dark, or the lens covered.",
        ),
        (
            ["How many times did someone come?"],
            "2 times: at 0:05 and 0:50. It was too dark to see between 0:20 and 0:40.",
        ),
        (
            ["Did anyone come while it was dark?"],
            "I can't see anything from 0:20 to 0:40: the picture was black. "
            "It may be dark, or the lens covered.",
        ),
        (["Did the van leave?"], "No. Still in view at 1:10, the newest frame."),
        (["Was the camera ever off?"], "No. I saw no outage. It was too dark to see between 0:20 and 0:40."),
    ],
)
def test_a_spell_of_darkness(hall, questions, expected):
    assert chat(hall, *questions) == expected


def test_a_black_picture_gets_no_look(staged):
    stream = watching(staged, night(last=30))
    staged[1].clear()
    assert chat(stream, "Is the room empty?").startswith("I can't see anything now")
    assert "0:20: Nothing but darkness." in chat(stream, "What happened?")
    assert 20 not in staged[1]


def test_the_times_without_pictures_can_be_asked_for(staged):
    stream = watching(staged, frames(SCRIPT, [*range(10), *range(40, 50)]))
    assert chat(stream, "How long was the camera offline?").startswith("About 31 seconds, from 0:09 to 0:40.")
    assert chat(stream, "When did the camera come back on?").startswith(
        "About 31 seconds, from 0:09 to 0:40."
    )
    assert chat(stream, "Was the camera off at 0:20?") == "Yes. I got no pictures between 0:09 and 0:40."
    assert chat(stream, "Is the camera off?") == "No, it is on."
    assert chat(stream, "What happened while the camera was offline?").startswith("I can't say.")
    stream.note["started_at"] = time.time() - 100
    assert chat(stream, "Is the camera off?").startswith("Yes. My newest picture is from")


def test_a_colour_that_night_vision_hides_is_not_denied_outright(hall):
    assert "black and white" in chat(hall, "Did a red car come?")
    assert "black and white" not in chat(hall, "Did a white car come?")


@pytest.mark.parametrize(
    ("condition", "times"),
    [("the lights go off", [20]), ("someone covers the camera", [20]), ("the van is gone", [47])],
)
def test_alerts_in_the_dark(staged, condition, times):
    stream = staged[0].open_stream()
    stream.add_watch(condition)
    stream.add_frames(night({"a van": [(0, 45)], "a cat": [(0, 70)]}))
    assert [alert.time for alert in stream.take_alerts()] == times


def test_a_lens_can_be_covered_in_the_light(staged):
    footage = ((np.full_like(rgb, 180) if 9 < time < 15 else rgb, time) for rgb, time in night(dark=()))
    stream = watching(staged, footage)
    assert chat(stream, "When was the lens blocked?") == "At 0:10."
    assert chat(stream, "Did it get dark?") == "No. I saw no darkness."


@pytest.mark.parametrize(
    "question",
    [
        "Was it dark?",
        "Was it black?",
        "Was it dark or light?",
        "Is the camera off the table?",
        "Is the sofa black?",
        "Is it dark in colour?",
        "Is the signal off?",
    ],
)
def test_other_things_can_be_dark_or_off(question):
    things = {each.thing for each in understand(question, [], Clock(0, 60, None)).subjects}
    assert not things & {"a blackout", "an outage"}


@pytest.mark.parametrize("typed", ["a van blocks the view", "someone blocks the view of the gate"])
def test_more_than_the_lens_can_be_blocked(typed):
    assert read_condition(typed).thing != "a covered lens"


@pytest.mark.parametrize(
    "condition", ["the lights go off", "the room is dark", "tell me if the lens is covered"]
)
@pytest.mark.parametrize(("options", "zone"), [({}, (0, 0, 0.9, 0.9)), ({"journal_mb": 0}, None)])
def test_a_watch_sees_the_dark_in_a_zone_and_without_a_journal(staged, monkeypatch, condition, options, zone):
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", lambda *_: at_once(-4.0))
    stream = staged[0].open_stream(**options)
    stream.add_watch(condition, zone=zone)
    stream.add_frames(night(last=25))
    assert [alert.time for alert in stream.take_alerts()] in ([20], [21])


def test_a_white_page_is_no_night_vision(staged):
    blue, page = np.full((2, 64, 64, 3), 250, np.uint8)
    blue[..., 0], page[30:34] = 40, 0
    assert chat(watching(staged, [(blue, 0), (page, 1)]), "Is it dark?") == "No, it is not dark now."


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ({"a parcel": [(0, 9), (21, 40)], "a man": [(10, 20)]}, "Once, at 0:00."),  # he stood before it
        ({"a parcel": [(0, 9), (21, 40)], "a man": [(10, 12)]}, "2 times: at 0:00 and 0:21."),  # he took it
        ({"a parcel": [(5, 9), (21, 25)], "a man": [(0, 40)]}, "2 times: at 0:05 and 0:21."),  # he held it up
    ],
)
def test_a_thing_that_is_only_hidden_has_stayed(staged, script, expected):
    assert (
        chat(watching(staged, frames(script, range(41))), "How many times did the parcel appear?") == expected
    )


def test_a_recap_keeps_room_to_say_what_it_missed(staged):
    stream = watching(staged, frames({"a cat": [(3, 5), (10, 12)]}, [*range(20), *range(40, 45)]))
    whole = stream.ask("What happened?").text
    brief = stream.ask("What happened?", max_tokens=len(whole.split()) - 1).text
    assert whole != brief
    assert brief.endswith("I got no pictures between 0:19 and 0:40.")


def test_someone_who_comes_as_the_light_returns_is_an_event_of_their_own(staged):
    stream = watching(staged, night({"a van": [(0, 70)], "a man": [(41, 41)]}))
    assert [(each.start, each.end) for each in stream.events()] == [(20, 40), (41, 41)]
