"""Messages that are no search for one thing: small talk, requests, movement, and what has changed."""

import time

import cv2
import numpy as np
import pytest

from longwatch.engine._wording import Clock, understand
from support.staged import chat, frames, picture, watched

RECORDING = Clock(0, 100)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("hi there", "Hello."),
        ("thanks a lot!", "All right."),
        ("What sort of things can you do?", "I am Longwatch."),
        ("Where do you store the video?", "I can only tell you about the video."),
        ("Please send me a clip of that", "I can't do that from here."),
        ("Notify me if the van comes back", "I won't alert you from this chat"),
        ("Has the dog been barking?", "I can't say: I don't hear sound."),
        ("How long is this clip?", "I have 1 minute 15 seconds of video, from 0:00 to 1:15."),
        ("Is the feed frozen?", "My newest picture is from 1:15."),
    ],
)
def test_what_needs_no_look_gets_none(staged, room, message, expected):
    staged[1].clear()
    assert chat(room, message).startswith(expected)
    assert not staged[1]


@pytest.mark.parametrize(
    "message",
    [
        "Why is she laughing?",
        "Wer war gestern da?",
        "Describe the mood of the film. Thank you very much.",
        "Which is said first?\nA. Hello\nB. Thanks",
        "Did the cat move?",
        "Let me know if anyone came",
        "Was there any motion after the cat came?",
        "Did anyone knock the ladder over?",
        "List all the visitors please, I want to send them to the council",
        "Is the parcel missing?",
        "Is the printer working?",
        "Tell me when the van came",
    ],
)
def test_a_question_about_the_video_is_on_no_topic(message):
    query = understand(message, [], RECORDING)
    assert not query.topic and query.kind not in ("talk", "motion", "change")


def test_the_memory_still_gets_whatever_is_sent_to_it(room):
    assert room.ask("hello", scope="memory", max_tokens=2).scope == "memory"


def test_thanks_leave_the_subject_as_it_was(room):
    assert (
        chat(room, "When did the man come?", "Thank you!", "And when did he leave?")
        == "Last in view at 0:44."
    )


def test_a_doubt_gets_the_answer_again_and_a_warning(room):
    answer = chat(room, "When did the man come?", "That can't be right")
    assert answer == "At 0:23.\nI can be wrong, so check the pictures."
    assert chat(room, "When did the man come?", "Are you sure?", "And the van?") == "At 1:04."


def test_a_camera_that_has_stopped_is_not_called_live(staged):
    stream = watched(staged, {}, range(10))
    stream.note["started_at"] = time.time() - 10
    assert chat(stream, "Is the camera working?").startswith("Pictures are coming in.")
    stream.note["started_at"] -= 120
    assert chat(stream, "Is the camera working?").startswith("I have had no picture for 2 minutes")
    assert chat(stream, "Is anything moving now?").startswith("I can't say: my newest picture is from 0:09")


@pytest.fixture(scope="module")
def porch(staged):
    """The van goes and the parcel comes, each while someone is there."""
    script = {"a van": [(0, 12)], "a man": [(10, 14)], "a woman": [(30, 34)], "a parcel": [(32, 60)]}
    stream = staged[0].open_stream()
    stream.add_frames((still(rgb), time) for rgb, time in frames(script, range(61)))
    return stream


def still(rgb):
    rgb[:8, 56:] = 100
    return rgb


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (
            ["When did anything last move?"],
            "The last movement was from 0:30 to 0:35, 25 seconds ago. Before that, something moved at 0:10.",
        ),
        (["Was there any motion between 0:18 and 0:28?"], "No. Nothing moved between 0:18 and 0:28."),
        (
            ["Was there any motion after 0:30?"],
            "Yes. The last movement was from 0:30 to 0:35, 25 seconds ago.",
        ),
        (["Is anything moving right now?"], "No. Nothing is moving now."),
        (["Was anything moving at 0:10?"], "Yes. Something was moving at 0:10."),
        (
            ["When was it quietest?"],
            "About 25 seconds so far, from 0:35 on. That was the longest time with nobody in view.",
        ),
        (
            ["What changed between 0:20 and 0:25?"],
            "Comparing 0:20 with 0:25, I see no difference.",
        ),
    ],
)
def test_movement_is_measured(porch, questions, expected):
    assert chat(porch, *questions) == expected


def test_movement_is_not_placed(porch):
    assert chat(porch, "Was there any movement on the roof?").startswith("I can only tell that of the whole")


def test_a_change_of_the_light_is_no_movement(staged):
    stream = staged[0].open_stream()
    stream.add_frames((picture({"a van"}) // (1 + (time > 9)), time) for time in range(20))
    assert stream.journal.keyframes == 2
    assert chat(stream, "Was there any movement?") == "No. Nothing moved."


def textured(seed):
    return cv2.resize(np.random.default_rng(seed).integers(60, 190, (24, 32, 3), np.uint8), (320, 240))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (np.roll(textured(0), 25, 1), "Yes. The view shifted at 0:10."),
        (textured(1), "Yes. The view shifted at 0:10."),
        (
            np.hstack([textured(0)[:, :140], np.roll(textured(0), 25, 1)[:, 140:]]),
            "No. The view didn't shift.",
        ),
    ],
    ids=["nudged", "turned away", "something large moves"],
)
def test_a_knock_of_the_camera(staged, later, expected):
    stream = staged[0].open_stream()
    stream.add_frames((textured(0) if time < 10 else later, time) for time in range(30))
    assert chat(stream, "Did someone bump the camera?") == expected
