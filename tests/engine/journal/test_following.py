"""People told apart and followed, in drawn scenes whose boxes are known."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from longwatch.engine._base import finish
from longwatch.engine._journal import (
    Looker,
    Visit,
    crowds,
    decoded,
    following,
    heading,
    individuals,
    kind_of,
    path,
    spots,
)
from support.inside import at_once

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 60), "blue": (30, 60, 220)}
HEIGHT, WIDTH = 96, 160


def walking(first, last, start, end, top=0.3):
    """Its left and top edges at each second."""
    return {time: (left, top) for time, left in enumerate(np.linspace(start, end, last - first + 1), first)}


def detect(rgb):
    yield None
    rows = []
    for colour in COLOURS.values():
        ys, xs = np.nonzero(np.abs(rgb.astype(int) - colour).sum(2) < 90)
        if len(xs) > 150:
            zone = xs.min() / WIDTH, ys.min() / HEIGHT, xs.max() / WIDTH, ys.max() / HEIGHT
            rows.append([kind_of("a person").number, 0.99, *zone])
    return torch.tensor(rows)


def is_anyone_in(looker, keyframe, thing):
    return 2.0 if (yield from spots(looker.journal.index, keyframe, kind_of("a person"))) else -2.0


def scores(looker, keyframes, thing):
    found = []
    for keyframe in keyframes:
        found.append((yield from is_anyone_in(looker, keyframe, thing)) / 20)
    return found


@pytest.fixture
def watching(journaling, monkeypatch):
    monkeypatch.setattr("longwatch.engine._journal.search.check", is_anyone_in)
    monkeypatch.setattr("longwatch.engine._answer.one_frame.check", is_anyone_in)
    monkeypatch.setattr(Looker, "scores", scores)

    def watching(seconds, growth=0, **walks):
        stream = journaling.open_stream()
        stream._journal.index.detector = SimpleNamespace(detect=detect)
        for time in range(seconds):
            rgb = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
            rgb[:6, :6] = 255 * (time % 2)  # so that each frame is a keyframe
            for colour, walk in walks.items():
                if time in walk:
                    x, y = int(walk[time][0] * WIDTH), int(walk[time][1] * HEIGHT)
                    rgb[y : y + 36 + 2 * growth * time, x : x + 16 + growth * time] = COLOURS[colour]
            stream.add_frame(rgb, time)
        return stream

    return watching


def stays(stream):
    keyframes = stream._journal.keyframes
    whole = Visit(keyframes[0].start, keyframes[-1].end, keyframes[0], 1)
    with torch.inference_mode():
        return [each[:2] for each in finish(individuals(Looker(stream._journal), whole, "a person"))]


def test_stays_that_overlap_are_told_apart_though_they_cross(watching):
    stream = watching(30, red=walking(0, 20, 0.05, 0.85), green=walking(8, 29, 0.85, 0.05))
    assert stays(stream) == [(0, 20), (8, 29)]
    assert stream.ask("How many people came?").text == "I counted 2, at 0:00 and 0:08."
    assert stream.ask("When did the second person arrive?").text == "At 0:08."
    assert stream.ask("When did the first person leave?").text == "Last in view at 0:20."
    assert stream.ask("How many times did someone come?").text == "Once, at 0:00."


def test_one_who_was_hidden_for_a_while_is_no_newcomer(watching):
    hidden = walking(0, 9, 0.6, 0.6) | walking(16, 35, 0.6, 0.6)
    assert stays(watching(36, red=walking(0, 35, 0.1, 0.1), blue=hidden)) == [(0, 35), (0, 35)]


def test_one_who_cannot_be_followed_to_the_end_is_not_said_to_have_left(watching, monkeypatch):
    monkeypatch.setattr(following, "MAX_STEPS", 2)
    assert stays(watching(20, red=walking(0, 19, 0.05, 0.4), green=walking(3, 19, 0.85, 0.6))) == [(0, 19)]


def test_one_who_walks_out_is_not_whoever_comes_in_there_next(watching, monkeypatch):
    monkeypatch.setattr(following, "SAME_COLOURS", 0)  # as for two in like clothes
    walks = {
        "red": walking(0, 7, 0.2, 0.88),
        "green": walking(9, 14, 0.88, 0.4) | walking(15, 23, 0.4, 0.4),
        "blue": walking(0, 23, 0.02, 0.02),
    }
    assert sorted(stays(watching(24, **walks))) == [(0, 7), (0, 23), (9, 23)]


def test_a_recap_tells_who_came_and_went_while_another_stayed(watching, monkeypatch):
    monkeypatch.setattr("longwatch.engine._answer.recap.happenings_between", lambda *_: at_once([]))
    monkeypatch.setattr("longwatch.engine._answer.shared_stays.portrait", lambda *_: at_once("A man."))
    monkeypatch.setattr("longwatch.engine._answer.shared_stays.opening", lambda *_: at_once("A shop."))
    monkeypatch.setattr("longwatch.engine._answer.shared_stays.tell_movers", lambda *_: at_once(None))
    stream = watching(30, red=walking(0, 29, 0.05, 0.1), green=walking(8, 20, 0.8, 0.6))
    assert stream.ask("What happened?").text.splitlines() == [
        "- 0:00: A shop.",
        "- 0:08: A man. Came into view.",
        "- 0:20: A man. Went out of view.",
    ]


THERE_AND_BACK = walking(0, 5, 0.05, 0.5) | walking(6, 11, 0.5, 0.05)


@pytest.mark.parametrize(
    ("walk", "question", "beginning"),
    [
        (walking(2, 11, 0.8, 0.05), "Which way was the person walking?", "To the left, as"),
        (walking(2, 11, 0.8, 0.05), "Where did the person come from?", "From the right, as"),
        (THERE_AND_BACK, "Which way was the person walking?", "To the right, and then to the left"),
        (THERE_AND_BACK, "which way did they go", "To the left, as"),
        ({time: (0.4, time / 20) for time in range(12)}, "Which way did they go?", "Towards the camera"),
        (walking(0, 11, 0.4, 0.45), "Which way did they go?", "Nowhere far."),
        (walking(2, 11, 0.8, 0.05), "Did the person go left?", "Yes. To the left"),
        (walking(2, 11, 0.8, 0.05), "Did the person go right?", "No. To the left"),
        (walking(2, 11, 0.8, 0.05), "Is the person coming closer?", "I can't tell."),
        (walking(0, 5, 0.05, 0.06), "Which way did they go?", "To the left"),
        ({}, "Which way did the person go?", "I saw nobody"),
        (walking(0, 11, 0.8, 0.05), "Which side of the picture is the person on?", "On the left of"),
        (walking(0, 11, 0.8, 0.05), "Was the person on the left or the right at 0:01?", "On the right of"),
        (walking(0, 11, 0.8, 0.05), "Is the person on the right?", "No. On the left of"),
        (walking(0, 11, 0.4, 0.5), "Where in the picture is the person?", "Just right of the middle"),
    ],
)
def test_the_way_is_worked_out_from_the_places(watching, walk, question, beginning):
    assert watching(12, red=walk).ask(question).text.startswith(beginning)


@pytest.mark.parametrize(("side", "colour"), [("left", "red"), ("right", "green")])
def test_the_one_on_a_side_is_looked_at_alone_and_stays_who_is_meant(watching, monkeypatch, side, colour):
    stream, seen = watching(3, red=walking(0, 2, 0.1, 0.1), green=walking(0, 2, 0.8, 0.8)), []

    def look(reply, keyframe, **_):
        rgb = decoded(keyframe.picture).astype(int)
        seen.append([name for name, own in COLOURS.items() if (np.abs(rgb - own).sum(2) < 90).any()])
        yield reply.write("A coat.")

    monkeypatch.setattr("longwatch.engine._answer.one_frame.look", look)
    stream.ask(first := f"What is the person on the {side} wearing?")
    stream.ask("What are they holding?", history=[(first, "A coat.")])
    assert seen == [[colour], [colour]]


def test_being_close_to_the_camera_is_timed_by_the_box(watching):
    stream = watching(12, growth=3, red=walking(0, 11, 0.4, 0.4, top=0.1))
    assert stream.ask("When did the person come close to the camera?").text == "At 0:08."


def test_one_who_grows_is_coming_closer(watching):
    stream = watching(12, growth=2, red=walking(0, 11, 0.6, 0.2))
    assert stream.ask("Is the person coming closer?").text.startswith("Yes. Towards the camera")


@pytest.mark.parametrize(
    ("second", "come", "left"),
    [
        (walking(8, 20, 0.8, 0.6), "Yes. At 0:08.", "Yes. Last in view at 0:20."),
        (walking(0, 29, 0.8, 0.6), "No. I saw someone the whole", "No. I saw someone the whole"),
    ],
)
def test_people_come_and_go_while_another_stays(watching, second, come, left):
    stream = watching(30, red=walking(0, 29, 0.05, 0.2), green=second)
    assert stream.ask("Did anyone come in?").text.startswith(come)
    assert stream.ask("Did anyone leave?").text.startswith(left)
    assert stream.ask("Did anyone come by?").text.startswith("Yes")


def test_a_thing_has_moved_once_it_is_somewhere_else(watching):
    stream = watching(12, red=walking(0, 4, 0.7, 0.72) | walking(5, 11, 0.4, 0.4))
    assert stream.ask("When did the person move?").text == "At 0:05."


def test_what_the_detector_does_not_know_is_placed_by_the_regions_that_match_it(watching):
    journal = watching(3)._journal
    with torch.inference_mode():
        sought = finish(journal.index.sought("a coin"))
        for keyframe, region in zip(journal.keyframes, (5, 4, 0), strict=True):  # along the top row
            keyframe.regions = -sought.repeat(37, 1)
            keyframe.regions[1 + region] = sought
        stops = finish(path(Looker(journal), Visit(0, 2, keyframe, 1), "a coin"))
    assert [stop.keyframe.start for stop in stops] == [0, 2] and heading(*stops) == "left"


HALTING = walking(0, 5, 0.05, 0.45) | walking(6, 19, 0.5, 0.5) | walking(20, 25, 0.56, 0.85)


@pytest.mark.parametrize(
    ("walk", "question", "answer"),
    [
        (HALTING, "When did the person stop walking?", "At 0:06."),
        (HALTING, "How long did the person stand still?", "About 13 seconds, from 0:06 to 0:19."),
        (walking(0, 25, 0.05, 0.85), "Did anybody stand still?", "No. I saw nobody standing still."),
        (walking(0, 25, 0.3, 0.45), "Did anybody stand still?", "No. I saw nobody standing still."),
    ],
)
def test_a_standstill_is_timed_from_the_boxes(watching, walk, question, answer):
    assert watching(26, red=walk).ask(question).text == answer


def test_one_who_has_only_just_come_is_told_apart(watching):
    stream = watching(30, red=walking(0, 29, 0.05, 0.1), green=walking(26, 29, 0.8, 0.7))
    assert stays(stream) == [(0, 29), (26, 29)]


def test_a_weak_box_at_the_edge_is_the_start_of_whoever_comes_in_there(watching):
    journal = watching(4, red=walking(2, 3, 0.4, 0.4, top=0.63))._journal
    person, (_, before, first, _) = kind_of("a person"), journal.keyframes
    first.detections = torch.tensor([[person.number, 0.99, 0.4, 0.63, 0.5, 1]])
    before.detections = torch.tensor([[person.number, 0.3, 0.42, 0.9, 0.48, 1]])
    with torch.inference_mode():
        own = finish(following.course_of(Looker(journal), journal.keyframes, first, "a person"))
    assert [each.keyframe.start for each in own] == [1, 2, 3]


@pytest.mark.parametrize(("colours", "answer"), [(COLOURS, "Yes, 2 of the 2"), (["red"], "No, 1 of the 2")])
def test_everybody_is_checked_one_by_one(watching, monkeypatch, colours, answer):
    def is_seated(looker, keyframe, thing):
        rgb = decoded(keyframe.picture).astype(int)
        return at_once(any((np.abs(rgb - COLOURS[each]).sum(2) < 90).any() for each in colours) - 0.5)

    monkeypatch.setattr("longwatch.engine._journal.counting.check", is_seated)
    stream = watching(2, red=walking(0, 1, 0.1, 0.1), green=walking(0, 1, 0.8, 0.8))
    assert stream.ask("Is everybody sitting down?").text == f"{answer} in view."


def course_in_the_crowd(stream, monkeypatch, colour):
    """From the frame at 0:08."""

    def spot_of(looker, keyframe, thing):
        found = yield from following.places(looker.journal.index, keyframe, kind_of("a person"), 0.5)
        picture = decoded(keyframe.picture).astype(int)
        middles = [
            picture[int(each.spot.centre[1] * HEIGHT), int(each.spot.centre[0] * WIDTH)] for each in found
        ]
        return found[int(np.abs(np.array(middles) - COLOURS[colour]).sum(1).argmin())].spot

    monkeypatch.setattr(crowds, "spot_of", spot_of)
    keyframes = stream._journal.keyframes
    with torch.inference_mode():
        own = finish(crowds.course_in_a_crowd(Looker(stream._journal), keyframes, keyframes[8], "a person"))
    return own and [each.keyframe.start for each in own]


def test_one_who_stands_out_is_followed_through_a_short_hiding_but_not_a_long_one(watching, monkeypatch):
    red = walking(3, 9, 0.3, 0.5) | walking(12, 14, 0.6, 0.7) | walking(20, 23, 0.7, 0.7)
    stream = watching(24, red=red, green=walking(0, 23, 0.05, 0.05), blue=walking(0, 23, 0.88, 0.88))
    assert course_in_the_crowd(stream, monkeypatch, "red") == [*range(3, 10), 12, 13, 14]


def test_one_who_has_a_look_alike_is_not_followed_in_a_crowd(watching, monkeypatch):
    stream = watching(12, red=walking(0, 11, 0.3, 0.5), green=walking(0, 11, 0.05, 0.05))
    monkeypatch.setattr(following.Place, "likeness", lambda *_: 0.9)
    assert course_in_the_crowd(stream, monkeypatch, "red") is None


def test_of_two_who_were_there_from_the_start_the_one_in_front_is_first(watching, monkeypatch):
    def by_side(looker, keyframe, thing):
        found = yield from spots(looker.journal.index, keyframe, kind_of("a person"))
        return sorted(found, key=lambda spot: spot.centre[0])[thing == "a woman"]

    monkeypatch.setattr(following, "spot_of", by_side)
    question = "Who crossed first, the man or the woman?"
    together = watching(12, red=walking(0, 11, 0.05, 0.5), green=walking(0, 11, 0.35, 0.8))
    assert together.ask(question).text == "The woman was ahead of the man."
    assert together.ask("Who went first, the man or the woman?").text == "The woman was ahead of the man."
    assert together.ask("Who left first, the man or the woman?").text.endswith("are still in view.")
    apart = watching(12, red=walking(0, 11, 0.35, 0.05), green=walking(0, 11, 0.5, 0.85))
    assert apart.ask(question).text == "They were already there when the picture begins, at 0:00."
