"""Which questions are about a number in view, and what they ask of it."""

import math

import pytest

from longwatch.engine._wording import Clock, When, amount_in, read_readout

CLOCK = Clock(0, 100)


def read(text, *history):
    return read_readout(text, history, CLOCK)


@pytest.mark.parametrize(
    ("text", "asks", "pick", "values"),
    [
        ("When did the gauge show 7.5?", "when", "value", ("7.5",)),
        ("which number came after 300", "after", "value", ("300",)),
        ("How long was it 3 - 2?", "how long", "value", ("3-2",)),
        ("has f05 come up?", "whether", "value", ("F05",)),
        ("Was it ever -4 degrees?", "whether", "value", ("-4",)),
        ("Did 12 come before 7?", "order", "value", ("12", "7")),
        ("what was the lowest humidity", "what", "lowest", ()),
        ("How often did the reading change?", "how often", "change", ()),
        ("How much heavier is it than before, in grams?", "gain", "rise", ()),
        ("How long did it take to reach 9.5?", "how soon", "value", ("9.5",)),
        ("What has the voltage been?", "all", "", ()),
        ("How many different numbers were there?", "how many", "", ()),
    ],
)
def test_what_is_asked_of_the_whole_period(text, asks, pick, values):
    asked = read(text)
    assert (asked.asks, asked.pick, asked.values, asked.when) == (asks, pick, values, When())


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("What does the meter say?", When(100, 100)),
        ("Is it over 30?", When(100, 100)),
        ("What was the temperature 20 seconds ago?", When(80, 80)),
        ("Was it 45 at 0:12?", When(12, 12)),
        ("Did it reach 45 in the last 30 seconds?", When(70, 100)),
    ],
)
def test_a_time_is_told_from_a_value(text, when):
    assert read(text).when == when


@pytest.mark.parametrize(
    ("words", "admitted"),
    [
        ("go above 5", [6]),
        ("reach 5", [5, 6]),
        ("fall below 5", [4]),
        ("drop to 5", [4, 5]),
        ("stay between 3 and 5", [4, 5]),
    ],
)
def test_limits(words, admitted):
    assert list(filter(read(f"Did the pressure {words}?").bounds.admit, (4, 5, 6))) == admitted


@pytest.mark.parametrize(
    "text",
    [
        "Are there 2 dogs?",
        "Is there more than 1 small parcel?",
        "What happened after 10?",
        "Did anyone come to number 27?",
        "Was the oven open for more than 150 minutes?",
        "What is on the scale?",
        "Where is the thermometer?",
        "Is the cooler open?",
        "Was it warmer at 0:17 than at 0:07?",
        "Thanks",
        "What's the number of visitors?",
        "What number is on his shirt?",
        "What colour is the thermometer?",
        "When was the thermometer moved?",
        "When did it show up?",
        "Is the display on?",
        "Bring me up to speed.",
        "What number is shown?\nA. 3\nB. 4",
        "How long was it there?",
    ],
)
def test_other_questions_are_left_alone(text):
    assert read(text) is None


@pytest.mark.parametrize("text", ["Is the light on in room 5?", "Which floor is the lift on?", "ozone?"])
def test_some_questions_may_be_about_a_display_or_not(text):
    assert not read(text).is_cued


def test_a_follow_up_means_the_value_that_was_told_or_asked_about():
    told = "What was the top speed?", "I read 61 from 0:10 to 0:12."
    assert read("For how long?", told).values == ("61",)
    assert read("When?", ("Did it go over 50?", "Yes. I read 61 from 0:10 on.")).bounds.admit(55)
    assert read("And 48?", ("When did it show 61?", "At 0:10.")).asks == "when"
    assert read("When did the door open?", told) is None
    assert read("For how long?", told, ("Did a cat come?", "Yes, at 0:03.")) is None


def test_amounts():
    assert [*map(amount_in, ("21,5", "1,250,000", "-4", "007", "1:25"))] == [21.5, 1_250_000, -4, 7, 85]
    assert all(math.isnan(amount_in(each)) for each in ("E21", "2-1", ""))
