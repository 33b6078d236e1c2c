"""Numbers and signs in a camera's picture, through the real OCR. The index and the check are staged."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from longwatch.engine._answer.readouts import NEVER_CHANGED
from longwatch.engine._journal import Journal, displays
from support.inside import at_once
from support.staged import chat

pytestmark = pytest.mark.slow

SHOWN = [("18.5", 5), ("21.0", 6), ("", 4), ("24.5", 5), ("21.0", 4)]
UNREAD = " For 4 seconds I saw no number."


def scene(*lines, hidden=None, time=0):
    """Each line is its text, its place and its size. A corner flickers, so every frame is a keyframe."""
    picture = Image.new("RGB", (480, 360), (150, 160, 140))
    draw = ImageDraw.Draw(picture)
    for text, place, size in lines:
        draw.text(place, text, "black", ImageFont.load_default(size))
    draw.rectangle((440, 320, 480, 360), (40 * (time % 5),) * 3)
    if hidden:
        draw.rectangle(hidden, (150, 160, 140))
    return np.asarray(picture)


def showing(staged, spells, *others):
    values, stream = [value for value, seconds in spells for _ in range(seconds)], staged[0].open_stream()
    stream.add_frames(
        (scene((value, (60, 100), 70), *others, time=time), time) for time, value in enumerate(values)
    )
    return stream


@pytest.fixture(scope="module")
def gauge(staged):
    return showing(staged, SHOWN, ("2026-03-01 10:15:02", (10, 5), 18))


@pytest.mark.parametrize(
    ("questions", "answer"),
    [
        (["What's the temperature?"], "I read 21.0 now."),
        (["What's the temperature?", "Since when?"], "At 0:20."),
        (["What did the display show at 0:12?"], "I see no number at 0:12. I read 21.0 until 0:10."),
        (["What was the highest reading?"], f"I read 24.5 from 0:15 to 0:19.{UNREAD}"),
        (["What was the highest reading?", "And before that?"], "I read 21.0 from 0:05 to 0:10."),
        (["When was it 21?"], "At 0:05 and 0:20."),
        (["When did 18.5 disappear?"], "At 0:05."),
        (["Did it reach 25?"], f"No. I didn't see that. The lowest was 18.5, and the highest 24.5.{UNREAD}"),
        (["Is it above 20?"], "Yes. I read 21.0 now."),
        (["How long was it over 20?"], "About 14 seconds, from 0:05 to 0:10 and from 0:15 on."),
        (["How many times did the temperature go up?"], "2 times: at 0:05 and 0:15."),
        (["Did 24.5 come before 18.5?"], "No. 18.5 came first, at 0:00, and 24.5 at 0:15."),
        (["Is it colder than at the start?"], "No. Up by 2.5. I read 18.5 at 0:00 and 21.0 at 0:20."),
        (["Did 24.5 come before 18.5?", "And 21?"], "At 0:05 and 0:20."),
        (["Did it stay below 22?"], "No. I read 24.5 from 0:15 to 0:19."),
        (["Was it ever 24.5 or more?"], "Yes. I read 24.5 from 0:15 to 0:19."),
        (["Is the temperature rising?"], "No. Down by 3.5. I read 24.5 at 0:15 and 21.0 at 0:20."),
        (
            ["What's the average reading?"],
            "About 21.3 on average. The lowest was 18.5, and the highest 24.5.",
        ),
        (["What's the temperature? Is anyone there?"], "I read 21.0 now.\nNo, I see nobody now."),
        (["What was the temperature at 5:00?"], "I can't say: my pictures end at 0:23."),
        (["Did it go over 20?"], "Yes. I read 21.0 at 0:05, 24.5 at 0:15 and 21.0 at 0:20."),
        (["Was it over 20 at 0:12?"], "I see no number at 0:12. I read 21.0 until 0:10."),
        (["List the readings since 0:16."], "I read 24.5 at 0:16 and 21.0 at 0:20."),
    ],
)
def test_answers(gauge, questions, answer):
    assert chat(gauge, *questions) == answer


def test_the_evidence_is_a_frame_with_that_value_and_the_callers_period_wins(gauge):
    answer = gauge.ask("What was the highest reading?", until=10)
    assert (answer.text, answer.scope) == ("I read 21.0 from 0:05 to 0:10.", "past")
    assert [each.time for each in answer.evidence] == [5]
    assert gauge.ask("What was the temperature?", scope="now").text == "I read 21.0 now."


def test_one_of_two_numbers_is_known_by_its_unit_or_not_at_all(staged):
    stream = showing(staged, [("230V", 3), ("228V", 3)], ("45%", (60, 220), 70))
    assert chat(stream, "What's the humidity?") == "I read 45 now."
    assert chat(stream, "What was the highest voltage?") == "I read 230 from 0:00 to 0:02."
    assert not chat(stream, "What was the highest number?").startswith("I read")


def test_a_quantity_of_any_name_is_read_only_from_a_number_that_changes(staged, gauge):
    assert chat(gauge, "What's the ozone level?") == "I read 21.0 now."
    assert not chat(showing(staged, [("27", 6)]), "What's the ozone level?").startswith("I read")


@pytest.mark.parametrize(
    "question",
    ["Is the light on in room 5?", "What was going on at 0:07?", "What's the cat on?", "Did a parcel fall?"],
)
def test_a_display_in_view_leaves_other_questions_alone(gauge, question):
    assert "I read" not in chat(gauge, question)


def test_a_display_that_is_taken_for_a_screen_is_read_but_a_slide_is_quoted(staged, monkeypatch):
    monkeypatch.setattr(Journal, "_is_a_screen", lambda *_, **__: at_once(True))
    spells, question = [("310", 4), ("875", 4)], "What was the highest value?"
    assert chat(showing(staged, spells), question) == "I read 875 from 0:04 on."
    slide = ("Sales of all our shops in the last week of May", (10, 20), 20)
    assert not chat(showing(staged, spells, slide), question).startswith("I read 875 from")


def test_a_number_of_another_unit_is_passed_over_and_one_that_never_changes_is_doubted(staged):
    assert "I read" not in chat(showing(staged, [("50%", 4)]), "What's the temperature?")
    assert chat(showing(staged, [("27", 4)]), "What's the temperature?") == f"I read 27 now.{NEVER_CHANGED}"


def test_what_was_said_is_quoted_though_a_number_is_in_view(staged):
    (stream := showing(staged, [("7", 6)])).set_subtitles(
        [("Bake it at a temperature of 180 degrees.", 1, 3)]
    )
    assert "Bake it" in chat(stream, "What was said about the temperature?")


def test_a_brief_value_that_is_part_of_the_one_before_is_kept(staged):
    stream = showing(staged, [("10", 5), ("0", 3), ("10", 5)])
    assert chat(stream, "What was the lowest number?") == "I read 0 from 0:05 to 0:07."


def test_a_cameras_time_stamp_is_no_display(staged):
    stream = showing(staged, [("", 4)], ("2026-03-01 10:15:02", (10, 5), 24))
    assert not chat(stream, "What was the highest number?").startswith("I read")


def test_a_number_that_is_half_hidden_for_a_moment_has_not_changed(staged):
    stream, line = staged[0].open_stream(), ("746", (60, 100), 70)
    stream.add_frames(
        (scene(line, hidden=(0, 0, 100, 300) if time in (5, 6) else None, time=time), time)
        for time in range(12)
    )
    assert chat(stream, "How many different numbers were shown?") == "I counted 1: 746."


def test_a_display_that_changes_too_often_is_read_back_only_so_far(staged, monkeypatch):
    monkeypatch.setattr(displays, "MAX_READS", 3)
    stream = showing(staged, [(str(value), 1) for value in range(90, 20, -10)])
    assert chat(stream, "What was the highest number?") == (
        "I read 50 at 0:04. It changed too often for me to read back past 0:04."
    )


def test_a_sign_is_quoted_and_none_is_invented(staged):
    stream = showing(staged, [("", 1)], ("Back in ten", (40, 80), 40), ("minutes", (40, 140), 40))
    assert chat(stream, "Can you read the text?") == 'I read "Back in ten / minutes".'
    assert chat(showing(staged, [("", 1)]), "What does it say?") == "I can't make out any writing."
