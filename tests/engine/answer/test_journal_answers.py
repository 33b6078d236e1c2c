"""What is worked out from a journal, on a scripted scene: every kind of question, and its follow-ups."""

import datetime
import random
import time

import pytest

from longwatch.engine import InputError
from longwatch.engine._answer.phrases import Phrases
from longwatch.engine._answer.visits import WHO_IS_MEANT
from longwatch.engine._journal import Contrast, Looker, Visit
from longwatch.engine._wording import Clock, Subject
from support.inside import at_once
from support.staged import SCRIPT, THINGS, chat, watched


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["Is anyone there?"], "No, I see nobody now."),
        (["When was it busiest?"], "From 0:07 to 1:00, when 3 came, one at a time."),
        (["Who was the tenth visitor?"], "I saw no tenth person."),
        (["Is there a cat?"], "Yes, I see a cat now."),
        (["Was the room empty at 0:30?", "Who?"], "At 0:30: A man wearing a coat."),
        (["Was the room empty when the man left?"], "Yes, I saw nobody at 0:45."),
        (["Who left last, the cat or the man?"], "The man left at 0:44, and the cat is still in view."),
        (
            ["Did the man leave before the cat left?"],
            "Yes. The man left at 0:44, and the cat is still in view.",
        ),
        (
            ["Did the cat leave after the man left?"],
            "No. The man left at 0:44, and the cat is still in view.",
        ),
        (["Was the second visitor a woman?"], "No. At 0:23: A man wearing a coat."),
        (["Was the person at 0:10 a woman?"], "Yes. At 0:10: A woman wearing a coat."),
        (["Did the man leave?", "For how long?"], "About 30 seconds. I saw no man from 0:45 on."),
        (["Was anyone there at 0:48?"], "No, I saw nobody at 0:48."),
        (["Who was there 45 seconds ago?"], "At 0:30: A man wearing a coat."),
        (["Was anyone there at 0:48?", "and at 0:30?"], "Yes, I saw someone at 0:30."),
        (["Was anyone there at 9:00?"], "I can't say: my pictures end at 1:15."),
        (["When did the man come?", "Was a cat there then?"], "No, I saw no cat at 0:23."),
        (["Was the man the first to come?"], "No, the man came at 0:23, and the first person came at 0:07."),
        (["When did the man come?", "Was he the second visitor?"], "Yes, the man came at 0:23."),
        (
            ["How long after the man left did the woman come?"],
            "About 7 seconds: the man left at 0:44, and the woman came at 0:51.",
        ),
        (["How many times did someone come after the man left?"], "Once, at 0:51."),
        (["How many times did someone come after the dog left?"], "I saw no dog."),
        (
            ["How long was the room empty before the first person came?"],
            "About 6 seconds. I saw nobody from 0:00 to 0:06.",
        ),
        (["How many people came after the cat left?"], "Still in view at 1:15, the newest frame."),
        (["What's the most people there were at once?"], "Just one at a time."),
        (["Did a dog come by?"], "No. I saw no dog."),
        (["Hi, I'm leaving at 5 pm, is anyone there now?"], "No, I see nobody now."),
        (["Tell me when the van came. Thanks."], "At 1:04."),
        (["What happened?", "Any vans?"], "Yes, from 1:04 to 1:06."),
        (["Who came?", "And at 0:48?"], "I saw nobody at 0:48."),
        (
            ["Which came first, the van or the man?", "And last?"],
            "The van came later, at 1:04, and the man at 0:23.",
        ),
        (
            ["Did a dog come at dawn?"],
            'No. I saw no dog.\nI don\'t know when "at dawn" is, so I looked at all that I have.',
        ),
        (["How long did the person at 0:30 stay?"], "About 21 seconds, from 0:23 to 0:44."),
        (["Did a dog come by?", "What about a van?"], "Yes, from 1:04 to 1:06."),
        (["Has a man been here since 0:50?"], "No. I saw no man since 0:50."),
        (["Did the cat leave?"], "No. Still in view at 1:15, the newest frame."),
        (["Did the man leave before 0:30?"], "No. I saw the man from 0:23 to 0:44."),
        (["Did anyone arrive between 0:30 and 0:40?"], "No. I saw someone from 0:23 to 0:44."),
        (["Did the man come back?"], "No. Once, at 0:23."),
        (["Who was there at 0:10?", "Did she come back?"], "Yes. 2 times: at 0:07 and 0:51."),
        (["Did nobody come?"], "At 0:07, 0:23 and 0:51."),
        (["When was the van not there?"], "I saw no van from 0:00 to 1:03 and from 1:07 on."),
        (["Is the room empty?"], "Yes, I see nobody now."),
        (["How long has the room been empty?"], "About 14 seconds. I saw nobody from 1:01 on."),
        (
            ["How long has the cat been gone?"],
            "I see a cat now. About 1 minute 11 seconds. I saw no cat from 0:00 to 1:11.",
        ),
        (["Did the room ever go empty between 0:30 and 0:55?"], "Yes. I saw nobody from 0:45 to 0:50."),
        (["Was the room empty between 0:30 and 0:55?"], "At times. I saw nobody from 0:45 to 0:50."),
        (["Was the room empty between 0:25 and 0:40?"], "No. I saw someone from 0:23 to 0:44."),
        (["Was the room empty in the last 10 seconds?"], "Yes. I saw nobody since 1:05."),
        (["Was the man there the whole time?"], "No. I saw no man from 0:00 to 0:22 and from 0:45 on."),
        (
            ["How often was the room empty before 0:30?"],
            "2 times. I saw nobody from 0:00 to 0:06 and from 0:20 to 0:22.",
        ),
        (
            ["When did the man make up his mind?"],
            "I can't time that from single pictures. I saw the man from 0:23 to 0:44.",
        ),
        (["Is the room empty?", "Since when?"], "I saw nobody from 1:01 on."),
        (["Did the van leave?", "When?"], "Last in view at 1:06."),
        (["Who came first?", "And then?"], "At 0:23: A man."),
        (
            ["Did the man leave before the van came?"],
            "Yes. The man left first, at 0:44, and the van came at 1:04.",
        ),
        (["Who left first, the van or the man?"], "The man left first, at 0:44, and the van at 1:06."),
        (["What time did the woman who just left get here?"], "At 0:51."),
        (["How long did the previous visitor stay?"], "About 9 seconds, from 0:51 to 1:00."),
        (["When did the second to last person come?"], "At 0:23."),
        (["Did anyone walk in after the van left?"], "No. I saw nobody else after that."),
        (["Who was there at 0:30?", "When did that person come in?"], "At 0:23."),
        (
            ["Who was there at 0:55?", "Was she already there at 0:10?"],
            "No. I saw someone from 0:51 to 1:00. Whoever I saw at 0:10 came separately.",
        ),
        (["Did Sam come?"], WHO_IS_MEANT),
        (["Was anyone there when the van came?"], "No, I saw nobody at 1:04."),
        (["Did anyone come after the man?"], "Yes. At 0:51: A woman wearing a coat."),
        (["Was anyone there at 0:48?", "and 5 seconds later?"], "Yes, I saw someone at 0:53."),
        (
            ["Did a man come?", "Was he before or after the van?"],
            "Before. The man came first, at 0:23, and the van at 1:04.",
        ),
        (["How many vans came?"], "Just one, from 1:04 to 1:06."),
        (
            ["Who juggled between 0:25 and 0:40?"],
            "At 0:23: A man wearing a coat.\nThat is who was there, but I didn't see it done.",
        ),
        (["Did a cat come?", "Did a man come?", "When did she leave?"], "Last in view at 0:19 and 1:00."),
        (["Was a man there in the last 10 seconds?", "When did he first arrive?"], "At 0:23."),
        (["Was anyone there 78 seconds ago?"], "I can't say: my pictures begin at 0:00."),
        (["When did she first appear?"], "At 0:07."),
        (["When was a woman last seen?"], "Last in view at 1:00."),
        (["When did the second person arrive?", "And when did he leave?"], "Last in view at 0:44."),
        (["Who was there at 0:55?", "How long did she stay?"], "About 9 seconds, from 0:51 to 1:00."),
        (
            ["How long was the woman there?"],
            "About 21 seconds in all, over 2 visits: 12 seconds at 0:07 and 9 seconds at 0:51.",
        ),
        (["How many times did someone come?"], "3 times: at 0:07, 0:23 and 0:51."),
        (["how many people came in the first 30 seconds"], "I counted 2, at 0:07 and 0:23."),
        (["Which came first, the van or the man?"], "The man came first, at 0:23, and the van at 1:04."),
        (["Did the van come after the cat?"], "No. The cat came later, at 1:12, and the van at 1:04."),
        (["What came after the van?"], "At 1:12: A cat."),
        (["Who came before the man?"], "At 0:07: A woman wearing a coat."),
        (["What colour was the dog?"], "I saw no dog."),
        (
            ["What happened in the last 25 seconds?"],
            "- 0:51: A woman. Left at 1:00.\n- 1:04: A van. Until 1:06.\n- 1:12: A cat."
            "\nOtherwise I saw a room.",
        ),
        (["What happened between 0:46 and 0:49?"], "Nothing happened. All along I saw a room."),
        (
            ["Was anyone there at 3 pm?"],
            "I can't say: this video has no time of day. Give a time in it, such as 0:48.",
        ),
    ],
)
def test_a_conversation(room, questions, expected):
    assert chat(room, *questions) == expected


@pytest.mark.parametrize(
    ("question", "letter"),
    [
        ("Which came first?\nA. a van\nB. a man", "B"),
        ("Question: When did the van arrive?\nOptions:\n(A) 0:07\n(B) 0:40\n(C) 1:05\nPick one.", "C"),
        ("How many times did a woman come in?\nA. twice\nB. 3", "A"),
        ("Which of these was seen?\nA. a dog\nB. a horse\nC. a van", "C"),
    ],
)
def test_multiple_choice_keeps_its_form(room, question, letter):
    answer = room.ask(question, max_tokens=1, prefill="Answer:")
    assert (answer.text, answer.scope, answer.tpot) == (letter, "past", None)


@pytest.mark.parametrize(
    "question", ["Why is she laughing?", "Is he bored?", "When did the van arrive?\nA. early\nB. late"]
)
def test_what_the_journal_cannot_serve_goes_to_the_kv_memory(room, question):
    answer = room.ask(question, 3)
    assert (answer.scope, answer.text) == ("memory", room.ask(question, 3, scope="memory").text)


def test_evidence_is_the_frames_that_the_answer_rests_on(room):
    first, second = room.ask("How often did a woman come?").evidence
    assert 7 < first.time < 19 and 51 < second.time < 60
    assert room.picture(first.moment_id).startswith(b"\xff\xd8") and room.thumbnail(first.moment_id)
    assert not room.ask("Did a dog come by?").evidence
    (seen,) = room.ask("What was the man wearing?", 3).evidence
    assert 23 < seen.time < 44


def test_the_present_ignores_the_chat_and_arguments_win_over_words(room):
    history = [("What do you see?", "A dog. " * 20)] * 3
    alone, after = room.ask("What do you see?", 5), room.ask("What do you see?", 5, history=history)
    assert (after.text, after.scope, after.evidence[0].time) == (alone.text, "now", 75)
    assert room.ask("Is anyone there?", since=20, until=30).text == "Yes, from 0:23 to 0:44."
    assert room.ask("Did a man come?", scope="now").text == "No, I see no man now."
    assert 64 <= room.ask("Why is it there?", 2, since=64, until=66).evidence[0].time <= 66
    assert room.ask("Did a van come?", 1).finish_reason == "length"
    for arguments in (
        {"scope": "then"},
        {"since": "noon"},
        {"since": 9, "until": 3},
        {"until": float("nan")},
    ):
        with pytest.raises(InputError, match=next(iter(arguments))):
            room.ask("What?", **arguments)


def test_no_is_told_from_not_looking(staged):
    stream = watched(staged, {"a dog": [(3, 4)]}, [*range(10), *range(100, 110)])
    assert chat(stream, "Did a cat come?") == "No. I saw no cat. I got no pictures between 0:09 and 1:40."
    assert chat(stream, "Was a cat there at 0:50?") == "I can't say. I got no pictures between 0:09 and 1:40."


def test_a_source_that_sends_seldom_is_not_off(staged):
    stream = watched(staged, {"a dog": [(120, 240)]}, range(0, 420, 30))
    assert chat(stream, "What happened?") == "At 2:00: A dog. Until 4:00.\nOtherwise I saw a room."
    assert chat(stream, "Was a dog there at 2:10?") == "Yes, I saw a dog at 2:00."


def test_a_remark_is_not_searched_for(room):
    history = [("Did a van come?", "Yes.")]
    assert room.ask("great", history=history).text == "All right."
    assert room.ask("¿Qué ves?", 2, history=history).scope == "memory"


def test_a_live_stream_speaks_in_times_of_day(staged):
    stream = watched(staged, {"a dog": [(7203, 7205)]}, range(7200, 7210))
    began = datetime.datetime.now().replace(microsecond=0) - datetime.timedelta(seconds=7210)
    stream.note["started_at"] = began.timestamp()
    came = f"{began + datetime.timedelta(seconds=7203):%I:%M:%S %p}".lstrip("0").lower()
    assert chat(stream, "When did the dog come?").startswith(f"At {came}")
    assert chat(stream, f"Was a dog there at {came}?").startswith("Yes")
    stream.note["started_at"] -= 600
    assert "The last picture is from" in chat(stream, "Is there a dog?")


def test_frames_in_unix_time_are_told_as_times_of_day(staged):
    noon = int(datetime.datetime(2026, 6, 9, 12).timestamp())
    stream = watched(staged, {"a dog": [(noon + 2, noon + 3)]}, range(noon, noon + 6))
    assert chat(stream, "When did the dog come?") == "At 12:00:02 pm."


@pytest.mark.parametrize("seed", range(3))
def test_every_visit_is_found_with_few_looks(staged, seed):
    rng, visits = random.Random(seed), []
    for start in range(5, 120, 15):
        visits.append((first := start + rng.randrange(4), first + rng.randrange(8)))
    stream, looks = watched(staged, {"a dog": visits, "a van": [(40, 70)]}, range(125)), staged[1]
    looks.clear()
    assert [(each.start, each.end) for each in stream.find("Dogs")] == visits
    assert len(looks) <= 2 * len(visits) + 4
    assert [each.start for each in stream.find("a dog", since=68)] == [
        max(a, 68) for a, b in visits if b >= 68
    ]
    assert stream.find("a cat") == []


def test_events_are_captioned_in_idle_time_and_a_search_can_be_ended(staged):
    stream = watched(staged, SCRIPT, range(50))
    deadline = time.monotonic() + 30
    while sum(bool(each.caption) for each in stream._journal.keyframes) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert [(each.start, each.end, each.caption) for each in stream.events()] == [
        (7, 19, "A woman."),
        (23, 44, "A man."),
    ]
    with pytest.raises(ZeroDivisionError):
        stream.find("a man", on_look=lambda: 1 / 0)
    with stream.ask_stream("How many times did someone come?") as pieces:
        assert pieces.result().text.startswith("2 times") and pieces.looks >= 2


def test_people_who_come_together_are_counted(staged):
    stream = watched(staged, {"a man": [(2, 5), (12, 15)], "a woman": [(2, 5)]}, range(20))
    assert chat(stream, "How many people came?") == "At least 3, at 0:02 and 0:12."
    assert chat(stream, "How many times did someone come?") == "2 times: at 0:02 and 0:12."


def test_an_act_is_timed_like_a_thing(staged, monkeypatch):
    monkeypatch.setattr("support.staged.THINGS", (*THINGS[:3], "a dog", "a dog eating", "a dog sleeping"))
    script = {"a dog": [(2, 30)], "a dog eating": [(5, 9)], "a dog sleeping": [(15, 22)]}
    stream = watched(staged, script, range(34))
    assert chat(stream, "When did the dog start eating?") == "At 0:05."
    assert chat(stream, "When did the dog wake up?") == "I saw the dog sleeping until 0:22."
    assert chat(stream, "Did the dog eat before sleeping?") == (
        "Yes. I saw the dog eating first, at 0:05, and the dog sleeping at 0:15."
    )


def test_a_claim_about_him_is_checked_within_his_own_stay(staged, monkeypatch):
    claims = ("a person wearing a hat", "a man with a dog")
    monkeypatch.setattr("support.staged.THINGS", (*THINGS[:3], *claims))
    stream = watched(staged, {"a man": [(2, 8), (20, 28)]} | dict.fromkeys(claims, ((20, 28),)), range(32))
    first, last = "When did the first person come?", "When did the last person come?"
    assert chat(stream, first, "Did he have a dog?") == "No. I saw no man with a dog between 0:02 and 0:08."
    assert chat(stream, last, "Did he have a dog?") == "Yes, from 0:20 to 0:28."
    assert chat(stream, first, "Was he wearing a hat?").startswith("No, I didn't see the man wearing a hat.")
    assert chat(stream, last, "Was he wearing a hat?").startswith("Yes, I saw the man wearing a hat.")
    assert chat(stream, "Did the first man have a hat on?").startswith("No,")
    assert chat(stream, "Did the man who just left have a hat on?").startswith("Yes,")


def test_anyone_else_is_not_the_one_who_was_spoken_of(staged, room):
    alone = watched(staged, {"a man": [(2, 8)]}, range(12))
    assert chat(alone, "Did a man come?", "Was anybody else there?") == "No. Just one, from 0:02 to 0:08."
    assert chat(room, "Did a man come?", "Was anybody else there?").startswith("Yes. I counted 3")


def test_a_thing_that_was_taken_is_gone(staged, room):
    assert chat(room, "Did anyone steal the van?") == "Yes. Last in view at 1:06."
    hidden_a_while = watched(staged, {"a van": [(0, 4), (20, 24)]}, range(25))
    assert chat(hidden_a_while, "Did anyone take the van?").startswith("No. Still in view")


def test_a_weak_yes_says_so(staged, monkeypatch):
    def judge(_, keyframe, thing):
        yield None
        return 0.7 if 2 <= keyframe.start <= 4 else -2.0

    stream = watched(staged, {"a dog": [(2, 4)]}, range(8))
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    assert chat(stream, "Did a dog come?") == "Yes, I think so, from 0:02 to 0:04."


def test_a_near_miss_is_not_the_act(staged, monkeypatch):
    def judge(_, keyframe, thing):
        yield None
        return 4.0 if 10 <= keyframe.start <= 12 else 1.0 if 2 <= keyframe.start <= 4 else -2.0

    monkeypatch.setattr("support.staged.THINGS", (*THINGS[:3], "a dog", "a dog yawning"))
    stream = watched(staged, {"a dog": [(2, 4), (10, 12)], "a dog yawning": [(10, 12)]}, range(16))
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    assert chat(stream, "When did the dog yawn?") == "At 0:10."


def test_an_act_that_the_index_cannot_see_is_found_and_timed_with_few_looks(staged, monkeypatch):
    looks = []

    def judge(_, keyframe, thing):
        looks.append(keyframe.start)
        return at_once(-3.0 if not 31 <= keyframe.start <= 62 else 0.0 if 44 <= keyframe.start <= 47 else 4.0)

    stream = watched(staged, {"a man": [(0, 90)]}, range(91))
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    assert chat(stream, "How long did the man kneel?") == "About 31 seconds, from 0:31 to 1:02."
    assert len(looks) < 45


@pytest.mark.parametrize(
    ("since", "answer"),
    [(0, "No. I saw the open door the whole time, from 0:00 on."), (4, "Yes, from 0:04 on.")],
)
def test_what_was_open_all_along_was_not_opened(staged, monkeypatch, since, answer):
    monkeypatch.setattr("support.staged.THINGS", ("a door that is open", *THINGS[1:]))
    stream = watched(staged, {"a door that is open": [(since, 9)]}, range(10))
    assert chat(stream, "Did anyone open the door?") == answer
    assert chat(stream, "Was the door ever open?").startswith("Yes")


def test_a_far_worse_match_is_something_else_and_a_detail_comes_from_the_better(staged, monkeypatch):
    def judge(_, keyframe, thing):
        return at_once(6.0 if keyframe.start in (2, 3) else 1.0 if keyframe.start in (20, 21) else -3.0)

    monkeypatch.setattr("support.staged.THINGS", ("a kite", *THINGS[1:]))
    stream = watched(staged, {"a kite": [(2, 3), (20, 21)]}, range(24))
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    assert chat(stream, "When did the kite appear?") == "At 0:02."
    monkeypatch.setattr(
        Looker,
        "scores",
        lambda _, keyframes, thing: at_once(
            [0.1 * (each.start in (2, 3)) + 0.2 * (each.start in (20, 21)) for each in keyframes]
        ),
    )
    monkeypatch.setattr(
        "longwatch.engine._answer.one_frame.look", lambda reply, seen: at_once(reply.cite([seen]))
    )
    assert stream.ask("What colour was the kite?").evidence[0].time in (2, 3)


@pytest.mark.parametrize(
    ("inside", "outside", "times"), [(4, -3, "from 0:09 to 0:22"), (-1, -1.6, "from 0:10 to 0:20")]
)
def test_the_referee_times_an_act_unless_it_does_not_see_it(staged, monkeypatch, inside, outside, times):
    def judge(_, keyframe, thing):
        return at_once(3.0 if 10 <= keyframe.start <= 20 else -3.0)

    def referees_odds(_, keyframe, thing):
        return at_once(inside if 9 <= keyframe.start <= 22 else outside)

    stream = watched(staged, {"a man": [(0, 30)]}, range(31))
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    monkeypatch.setattr("longwatch.engine._journal.act_search.referees_odds", referees_odds)
    monkeypatch.setattr("longwatch.engine._answer.claims.contrast", lambda *_: at_once(Contrast([], 3, 3, 0)))
    monkeypatch.setattr(stream._journal.index, "referee", object())
    assert chat(stream, "How long did the man kneel?").endswith(f"{times}.")


def test_one_misleading_frame_does_not_make_a_lone_visitor_someone_else(staged):
    stream = watched(staged, {"a person": [(2, 20)], "a woman": [(3, 3)]}, range(24))
    assert chat(stream, "Did a woman come?") == "No. I saw no woman."


def test_an_absence_needs_a_thing_and_a_camera_that_was_on(staged, room):
    assert room.ask("Is it gone?", max_tokens=2).scope == "now"
    assert room.ask("How long has the room been empty?", scope="now").text == "Yes, I see nobody now."
    stream = watched(staged, {"a man": [(0, 9)]}, [*range(20), *range(3620, 3630)])
    assert stream.ask("How long was the room empty?").text.startswith("About 18 seconds in all.")


def test_nobody_is_invented_for_an_empty_view(staged, monkeypatch):
    def phrase(_, keyframe, request, beginning):
        yield None
        return "a lawn" if "background" in request else "a person sitting on a bench"

    monkeypatch.setattr("longwatch.engine._journal.Looker.phrase", phrase)
    assert watched(staged, {}, range(2)).ask("What do you see?").text == "A lawn."


def test_a_time_gives_its_moment_and_back(room):
    assert (room.time_of(room.moment_at(30)), room.time_of(room.moment_at(3))) == (30, 0)
    assert (room.moment_at(500), room.time_of(10**6)) == (None, None)


def test_an_act_that_never_ended_has_no_time_of_ending():
    told = Phrases(Clock(0, 9), 9).departures(Subject("a man", act="wearing a hat"), [Visit(0, 9, None, 1)])
    assert told == "I saw the man wearing a hat until the newest frame."


def test_a_recap_does_not_list_someone_who_stays_as_coming_and_going(staged, monkeypatch):
    monkeypatch.setattr(Looker, "phrase", lambda *_: at_once("a man"))
    changes = [(10, 14), (30, 34)]  # to the index, but not to the captions
    stream = watched(staged, {"a man": [(0, 60)], "a cat": changes, "a van": changes}, range(61))
    assert len(stream.events()) == 2 and chat(stream, "What happened?") == "At 0:00: A man."
