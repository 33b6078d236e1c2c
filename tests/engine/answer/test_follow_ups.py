"""Follow-ups that step from visit to visit, or lean on the last answer's time, on a scripted scene."""

import pytest

from support.staged import chat, watched

THE_MAN = "When did the man come?"


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["When did the first person come?", "When did the next person turn up?"], "At 0:23."),
        (["When did the first person come?", "And the next?", "And the one after that?"], "At 0:51."),
        (["When did the last person come?", "And the time before that?"], "At 0:23."),
        (["When did the first woman come?", "And the other one?"], "At 0:51."),
        ([THE_MAN, "How long did the next visitor stay?"], "About 9 seconds, from 0:51 to 1:00."),
        ([THE_MAN, "When did the person before him leave?"], "Last in view at 0:19."),
        (["Who was there at 0:55?", "When did the next person come?"], "I saw no next person."),
        (["When did the second person come?", "When did that visitor leave?"], "Last in view at 0:44."),
        (["When did the first of the visitors leave?"], "Last in view at 0:19."),
        (["When did visitor 3 come?"], "At 0:51."),
    ],
)
def test_a_visit_is_picked_by_its_turn(room, questions, expected):
    assert chat(room, *questions) == expected


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["How long did the man stay?", "Has anyone come since?"], "Yes, from 0:51 to 1:00."),
        (["Did a van come?", "Has anyone come since then?"], "No. I saw nobody since 1:07."),
        (["Did a van come?", "Was there a cat during that time?"], "No. I saw no cat between 1:04 and 1:06."),
        (["Was there a cat while the man was there?"], "No. I saw no cat between 0:23 and 0:44."),
        (["Did a van come while the man was gone?"], "Yes, from 1:04 to 1:06."),
        (["Was the man gone by 0:48?"], "Yes, I saw no man at 0:48."),
        (["How long ago did the man leave?"], "About 31 seconds ago. Last in view at 0:44."),
        (["Did anyone else come after the man had gone?"], "Yes. At 0:51"),
        (["How long ago did the van come?"], "About 11 seconds ago. At 1:04."),
        (["Were the man and the cat ever there together?"], "No."),
        (["Did the man come before the van?", "By how much?"], "About 41 seconds"),
    ],
)
def test_a_period_is_taken_from_another_stay(room, questions, expected):
    assert chat(room, *questions).startswith(expected)


def test_company_is_sought_within_his_own_stay(staged, monkeypatch):
    monkeypatch.setattr("support.staged.THINGS", ("a person", "a man", "a woman", "two people"))
    script = {"a man": [(2, 8), (20, 28)], "a woman": [(20, 28)], "two people": [(20, 28)]}
    stream = watched(staged, script, range(32))
    first, last = "When did the first man come?", "When did the last man come?"
    assert chat(stream, first, "Was he alone?") == "Yes. I saw no second person between 0:02 and 0:08."
    assert chat(stream, last, "Was he alone?") == "No. I saw two people from 0:20 to 0:28."
    assert chat(stream, last, "Were they together?") == "Yes, from 0:20 to 0:28."
    assert chat(stream, first, "Was anybody with him?").startswith("No.")
    assert chat(stream, last, "Did anyone come in while he was there?").startswith("Yes")


def test_anyone_besides_him_is_not_he(staged, room):
    alone = watched(staged, {"a man": [(2, 8)]}, range(12))
    assert chat(alone, "Did anyone other than the man come in?").startswith("No.")
    assert chat(room, "Did anyone other than the man come in?").startswith("Yes.")


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("There was a van, wasn't there?", "Yes, from 1:04 to 1:06."),
        ("So there were three visitors in all, right?", "Yes. I counted 3, at 0:07, 0:23 and 0:51."),
        ("So the cat is still there, right?", "Yes, I see a cat now."),
        ("Nobody was there at 0:48, right?", "No, I saw nobody at 0:48."),
        ("The man wasn't there at 0:30, was he?", "Yes, I saw a man at 0:30."),
    ],
)
def test_a_statement_is_checked_like_its_question(room, statement, expected):
    assert chat(room, statement) == expected
