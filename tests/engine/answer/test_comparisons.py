"""Questions that compare lengths or numbers, or ask several things, on a scripted scene."""

import datetime

import pytest

from longwatch.engine._wording import Clock, parts_of, understand
from support.staged import chat, watched


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["Who stayed the longest?"], "At 0:23: A man wearing a coat. For about 21 seconds."),
        (["Whose visit was the briefest?"], "At 0:51: A woman wearing a coat. For about 9 seconds."),
        (["How long was the shortest visit?"], "About 9 seconds, from 0:51 to 1:00."),
        (["What was the longest gap between visitors?"], "About 5 seconds, from 0:45 to 0:50."),
        (
            ["How long did people stay on average?"],
            "About 14 seconds on average. 12 seconds at 0:07, 21 seconds at 0:23 and 9 seconds at 0:51.",
        ),
        (["Did anyone stay longer than 20 seconds?"], "Yes. About 21 seconds, from 0:23 to 0:44."),
        (["Did the man stay for at least 21 seconds?"], "Yes. About 21 seconds, from 0:23 to 0:44."),
        (
            ["Did anyone stay for more than 21 seconds?"],
            "No. The longest was about 21 seconds, from 0:23 to 0:44.",
        ),
        (
            ["Was anyone there for under five seconds?"],
            "No. The shortest was about 9 seconds, from 0:51 to 1:00.",
        ),
        (
            ["How many people stayed 10 seconds or more?"],
            "I counted 2. 12 seconds at 0:07 and 21 seconds at 0:23.",
        ),
        (
            ["Was the room ever empty for over a minute?"],
            "No. The longest was about 14 seconds so far, from 1:01 on.",
        ),
        (["Has the cat been there for over a minute?"], "No. About 3 seconds so far, from 1:12 on."),
        (["How long was the longest van visit?"], "About 2 seconds, from 1:04 to 1:06."),
        (
            ["What percentage of the time was the van there?"],
            "4% of the time. About 2 seconds, from 1:04 to 1:06.",
        ),
        (
            ["How much of the first 20 seconds was the room empty?"],
            "35% of the time. About 6 seconds in all. I saw nobody from 0:00 to 0:06 and at 0:20.",
        ),
        (
            ["Was anyone there at 0:10, 0:47 or 0:30?"],
            "Yes, I saw someone at 0:10.\nNo, I saw nobody at 0:47.\nYes, I saw someone at 0:30.",
        ),
        (["When did the last two visitors arrive?"], "At 0:23.\nAt 0:51."),
        (["Were all the visitors women?"], "No. I saw it in 2 of 3 visits, but not from 0:23 to 0:44."),
        (["Did everyone have a dog?"], "No. I saw it in none of the 3 visits."),
        (["Has everyone who came in left again?"], "Yes, I see nobody now."),
        (["Did a man come while the woman was there?"], "No. I saw no man at those times."),
        (["How many men came while the woman was away?"], "Just one, from 0:23 to 0:44."),
        (
            ["Give me a log of the visitors before 0:50."],
            "- 0:07: A woman wearing a coat. Until 0:19.\n- 0:23: A man wearing a coat. Until 0:44.",
        ),
        (["Who came between the first woman and the last woman?"], "At 0:23: A man wearing a coat."),
        (
            ["Were the man and the van ever there at the same time?"],
            "No. I saw no man between 1:04 and 1:06.",
        ),
        (["Who was there before her?"], "At 0:23: A man wearing a coat."),
        (["How many people came per minute?"], "Visits:\n- 0:00 to 1:00: 3\n- 1:00 to 1:15: 0"),
        (
            ["Is it getting busier?"],
            "Visits:\n- 0:00 to 0:30: 2\n- 0:30 to 1:00: 1\n- 1:00 to 1:15: 0",
        ),
        (["Did everyone leave before 0:30?"], "No, I saw someone at 0:30."),
        (["How many cat visits per minute?"], "Visits:\n- 0:00 to 1:00: 0\n- 1:00 to 1:15: 1"),
        (["Who came last while the woman was away?"], "At 0:23: A man wearing a coat."),
        (["How long was the man there while the woman was there?"], "I saw no man at those times."),
        (["How long was it before anybody showed up?"], "About 7 seconds. At 0:07."),
        (["Did anyone leave in less than 10 seconds?"], "Yes. About 9 seconds, from 0:51 to 1:00."),
        (["When did the second last man leave?"], "I saw no second last man."),
        (["Did a dog stay for more than a minute?"], "No. I saw no dog."),
        (["Was a van there more than 10 seconds ago?"], "Yes, from 1:04 to 1:06."),
        (
            ["Who stayed longer, the first visitor or the second?"],
            "I saw the second person for about 21 seconds, and the first person for about 12 seconds.",
        ),
        (
            ["Did a man come?", "Did the van stay longer than he did?"],
            "No. I saw the man for about 21 seconds, and the van for about 2 seconds.",
        ),
        (["Did more than two people come?"], "Yes. I counted 3, at 0:07, 0:23 and 0:51."),
        (["Did more than six people come?"], "No. I counted 3, at 0:07, 0:23 and 0:51."),
        (["Were there ever more than five people?"], "No. Just one at a time."),
        (["Are there fewer than three people?"], "Yes. I see nobody now."),
        (["Were there more men than women?"], "No. I counted 2 women and 1 man."),
        (
            ["When did the man come, and how long did he stay?"],
            "At 0:23.\nAbout 21 seconds, from 0:23 to 0:44.",
        ),
        (
            ["Was it the same woman as before?"],
            "I can't tell people apart by their faces. This is who I saw:"
            "\n- 0:07: A woman wearing a coat.\n- 0:51: A woman wearing a coat.",
        ),
        (["Did the same man come twice?"], "There was just one visit. I saw the man from 0:23 to 0:44."),
        (["I was out. Is there a dog? Is there a cat?"], "No, I see no dog now.\nYes, I see a cat now."),
        (["Did a dog come and did the van come?", "When did it leave?"], "Last in view at 1:06."),
        (["How many men and how many women came?"], "I counted 2 women and 1 man."),
    ],
)
def test_what_is_computed(room, questions, expected):
    assert chat(room, *questions) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Who came and when?",
        "Did anyone come? If so, when?",
        "Did a man and a woman come?",
        "Is anyone there? Can you check?",
        "Was he there between 0:10 and 0:20?",
        "Who came? Answer in French.",
        "Who was there at 0:30 and 10 seconds earlier?",
        pytest.param(f"Who was there at {', '.join(['5s'] * 60)}?", id="a long list of times"),
        "Was the van closer at 0:10 or at 0:30?",
        "Compare the room at 0:10 and at 0:30.",
        "How long was it between the first two visitors?",
        "What happened in the first two minutes?",
        "Who came first?\nA. A man\nB. A woman",
    ],
)
def test_one_question_is_not_split(message):
    assert parts_of(message) == [message]


@pytest.mark.parametrize(
    "question",
    [
        "Who is the shortest person?",
        "Which side of the room is busier?",
        "How many miles per hour was it going?",
        "Does the van come every day?",
        "Which is longer, the van or the car?",
        "Are there more people than earlier?",
        "Are there more red than blue cars?",
        "When does the postman usually come?",
        "Did the same person take the parcel?",
        "Is the dog with the same man?",
        ":) haha",
    ],
)
def test_like_words_that_compare_no_stays_or_counts(question):
    query = understand(question, [], Clock(0, 100))
    assert query.kind not in ("longer", "more", "recognise", "tally")
    assert query.measure is None


@pytest.mark.parametrize(
    ("question", "arguments", "expected"),
    [
        ("Were there more women than men?", {"since": 20, "until": 47}, "No. I counted 1 man and 0 women."),
        ("Are there exactly 2 people?", {"scope": "now"}, "No. I see nobody now."),
        ("Are there exactly 2 people?", {"since": 0}, "No. Just one at a time."),
        ("Is everybody sitting?", {"scope": "now"}, "No, I see nobody sitting now."),
    ],
)
def test_the_callers_period_bounds_a_comparison(room, question, arguments, expected):
    assert room.ask(question, **arguments).text == expected


def test_a_live_stream_is_tallied_by_the_hours_of_the_day(staged):
    stream = watched(staged, {"a van": [(600, 700), (2400, 2500), (3000, 3100)]}, range(0, 4000, 10))
    stream.note["started_at"] = datetime.datetime(2026, 6, 9, 8, 30).timestamp()
    lines = chat(stream, "How many vans came each hour?").replace(" on 9 Jun", "").splitlines()
    assert lines[1:3] == ["- 8:30:00 am to 9:00:00 am: 1", "- 9:00:00 am to 9:36:30 am: 2"]


def test_a_tally_that_is_cut_says_so(room):
    assert chat(room, "How many people came in each 5 seconds?").startswith(
        "Visits, after 1 earlier:\n- 0:15 to"
    )


def test_every_part_is_cited_and_the_answer_keeps_its_bound(room):
    question = "When did the man come and when did the van come?"
    evidence = room.ask(question).evidence
    assert [23 <= each.time <= 44 for each in evidence] == [True, False]
    assert sum(each.weight for each in evidence) == 1
    short = room.ask(question, max_tokens=2)
    assert (short.text, short.finish_reason) == ("At 0:23.", "length")


def test_a_part_for_the_kv_memory_sends_the_whole_message_there(room):
    assert room.ask("Who came, and why is she laughing?", max_tokens=2).scope == "memory"
