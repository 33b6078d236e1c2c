"""Questions about a transcript that is written out here, so that no picture need be read."""

import json
import random
from pathlib import Path

import pytest

from longwatch.engine import InputError
from longwatch.engine._answer import AnswerDraft
from longwatch.engine._answer.from_words import answer_from_words, find_words
from longwatch.engine._answer.quoting import NO_SOUND
from longwatch.engine._base import finish
from longwatch.engine._journal import Journal, Keyframe
from longwatch.engine._reading import Question
from longwatch.engine._transcript import Cue, meaning
from longwatch.engine._transcript.ocr import Box
from longwatch.engine._transcript.transcript import Line
from longwatch.engine._wording import Clock
from support.cards import noise
from support.needs import need_model

LABELS = Path(__file__).parents[3] / "docs/labels"
SLIDES = [
    ["# Agenda", "Revenue", "Costs"],
    ["# Revenue", "Region|Q2|Q3", "Asia|905|990", "Total|2,245|2,465"],
    ["# Costs", "Hosting rose to $48,200"],
    ["# Costs", "Hosting rose to $48,200", "Travel was cut by 35%"],
    ["# Plan A", "Staff: 4"],
    ["# Plan A", "Staff: 47"],
    ["# Plan B", "Staff: 61", "A dog guards the gate"],
]
TERMINAL = [
    ["me@box:~$ gi"],
    ["me@box:~$ git pull", "Already up to date.", "me@box:~$ mkae"],
    ["me@box:~$ git pull", "Already up to date.", "me@box:~$ make test", "Error: no rule for test"],
    ["me@box:~$ make test", "Error: no rule for test", "me@box:~$ make check", "12 passed, 0 failed"],
    ["me@box:~$ make check", "12 passed, 0 failed", "me@box:~$ git pull", "me@box:~$ ["],
]
SPEECH = [
    (1, 3, "Welcome, all."),
    (21, 23, "Hosting is dear, so we"),
    (23, 25, "move it in June."),
    (50, 52, "Bye."),
]


@pytest.fixture(autouse=True)
def use_meaning(monkeypatch, tmp_path):
    """A test has no model of meaning until it names one."""

    def use(model):
        monkeypatch.setattr(meaning, "MEANING_MODEL", model)
        for loader in (meaning._download, meaning._folder, meaning._encoder):
            loader.cache_clear()

    use(str(tmp_path / "absent"))
    yield use
    use(str(tmp_path / "absent"))


def journal_of(screens=(), speech=(), seconds=None):
    """Each screen lasts ten seconds. A "#" marks a title, and a "|" parts cells."""
    journal, end = Journal(None, None), seconds or 10 * len(screens) - 1
    for at, rows in enumerate(screens):
        lines = [
            Line(
                cell.removeprefix("# "),
                Box(200 * column, 50 * row, 200 * column + 150, 50 * row + 20 + 15 * ("#" in cell)),
                0,
            )
            for row, text in enumerate(rows)
            for column, cell in enumerate(text.split("|"))
        ]
        journal.transcript.show(lines, 10 * at, 10 * at - 1)
        journal.transcript.keep_showing(10 * at + 9, 10 * at)
    journal.transcript.hear([Cue(*cue) for cue in speech], replace=True)
    journal.keyframes = [Keyframe(time, time, min(time + 9, end), None, b"") for time in range(0, end, 10)]
    return journal


def ask(journal, *conversation, **options):
    """None if the pictures are to answer."""
    *earlier, text = conversation
    question = Question(text, 128, [(each, "") for each in earlier], "", False, **options)
    clock, draft = Clock(0, journal.keyframes[-1].end), AnswerDraft(0, 128)
    return draft.text if finish(answer_from_words(journal, question, clock, draft)) else None


COSTS = "At 0:20: Costs\nHosting rose to $48,200\nTravel was cut by 35%"


@pytest.mark.parametrize(
    ("conversation", "answer"),
    [
        (["What was the total in Q3?"], 'At 0:10, under "Revenue": Total, Q3: 2,465'),
        (
            ["What was the total in Q3?", "And in the second quarter?"],
            'At 0:10, under "Revenue": Total, Q2: 2,245',
        ),
        (
            ["What was the total in Q5?"],
            'I found no "Q5" on the screen or in the subtitles. The nearest:\n'
            'At 0:10, under "Revenue": Total, Q2: 2,245; Q3: 2,465',
        ),
        (["What did the slide on costs say?"], COSTS),
        (["When was the revenue slide shown?", "What was on the next one?"], COSTS),
        (["What was on the screen at 0:25?"], "At 0:25: Costs\nHosting rose to $48,200"),
        (["When did travel come up?"], 'At 0:30, under "Costs": Travel was cut by 35%'),
        (["When was revennue shown?"], "At 0:10: Revenue"),
        (["How many staff has plan B?"], 'At 1:00, under "Plan B": Staff: 61'),
        (
            ["How many staff has Plan A?"],
            '- At 0:40, under "Plan A": Staff: 4\n- At 0:50, under "Plan A": Staff: 47',
        ),
        (["How long was the costs slide up?"], "About 19 seconds, from 0:20 to 0:39."),
        (["Did costs or revenue come first?"], '"Revenue" came first, at 0:10, and "Costs" at 0:20.'),
        (["What is the title of this slide?"], "At 1:00: Plan B"),
        (["Was there a slide about taxes?"], 'No. I read no "taxes" on the screen.'),
        (["What did he say about the hosting?"], 'Said at 0:21: "Hosting is dear, so we move it in June."'),
        (["What was said at 0:49?"], 'Said at 0:50: "Bye."'),
        (
            ["When was the costs slide shown?", "What did she say about it?"],
            'Said at 0:21: "Hosting is dear, so we move it in June."',
        ),
        (["Did he mention taxes?"], 'No. I found no "taxes" on the screen or in the subtitles.'),
        (["Did a dog come by?"], None),
        (["What colour is the title?"], None),
        (["What was the total in Q3?\nA. 2,465\nB. 990"], None),
    ],
)
def test_slides(conversation, answer):
    assert ask(journal_of(SLIDES, SPEECH), *conversation) == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (
            "What commands did he type?",
            "- At 0:10: git pull\n- At 0:20: make test\n- At 0:30: make check\n- At 0:40: git pull",
        ),
        ("When was the error shown?", 'At 0:20, after "make test": Error: no rule for test'),
        ("Which command failed?", "At 0:20: make test"),
        ("What did she run after the error?", "At 0:30: make check"),
        ("What did make check print?", "At 0:30: make check\n12 passed, 0 failed"),
        ("How many times did he run git pull?", "2 times: at 0:10 and 0:40."),
        ("Did he run rm?", 'No. I read no "rm" on the screen.'),
    ],
)
def test_a_terminal_that_is_typed_into_and_scrolls(question, answer):
    assert ask(journal_of(TERMINAL), question) == answer


MEETING = [
    ["# Delays", "Cause: a late delivery", "No-shows: 9", "Carpets (Ines)"],
    ["# Plans", "Next meeting: 3 May"],
]
BUILD = [
    ["$ ls", "3 files"],
    ["$ ls", "3 files", "$ make", "error: no such type", "at src/a.c:12"],
    ["$ make", "error: no such type", "at src/a.c:12", "$ vim src/a.c", "$ ls"],
]


@pytest.mark.parametrize(
    ("screens", "question", "answer"),
    [
        (MEETING, "What caused the delays?", 'At 0:00, under "Delays": Cause: a late delivery'),
        (MEETING, "How many no-shows?", 'At 0:00, under "Delays": No-shows: 9'),
        (MEETING, "When is the next meeting?", 'At 0:10, under "Plans": Next meeting: 3 May'),
        (MEETING, "What does he think of the carpets?", 'Said at 0:15: "The carpets are ugly."'),
        (
            MEETING,
            "Why is Ines away?",
            "- At 0:00: Delays\nCause: a late delivery\nNo-shows: 9\nCarpets (Ines)\n"
            '- Said at 0:05: "Ines has flu."',
        ),
        (BUILD, "Which file was the error in?", 'At 0:10, after "make": error: no such type / at src/a.c:12'),
        (BUILD, "Which command fixed the type?", "At 0:20: vim src/a.c"),
    ],
)
def test_a_meeting_and_a_build(screens, question, answer):
    speech = [(5, 6, "Ines has flu."), (15, 16, "The carpets are ugly.")]
    assert ask(journal_of(screens, speech), question) == answer


COURSE = [
    ["# Welcome", "Please sit down"],
    ["# Old towns", "Taught by Ada Byrne"],
    ["# The siege", "1453", "Led by Mehmed"],
    ["# Cats", "Fed: 40", "Average stay: 9 days"],
    ["# Tickets", "About $12", "Renew them every year"],
    ["# Tours", "Guide|Meets|Seats", "Ola|14:30|8", "Per|16:00|5"],
    ["# Next week", "Read chapter 3", "Write an essay"],
]
SIEGE = "At 0:20: The siege\n1453\nLed by Mehmed"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who is giving this lecture?", "At 0:10: Old towns\nTaught by Ada Byrne"),
        ("When was the siege?", SIEGE),
        ("When was the siege shown?", "At 0:20: The siege"),
        ("Which year did Mehmed attack?", SIEGE),
        ("Who led the siege?", 'At 0:20, under "The siege": Led by Mehmed'),
        ("How long do cats stay?", "At 0:30: Cats\nFed: 40\nAverage stay: 9 days"),
        ("What do tickets cost?", 'At 0:40, under "Tickets": About $12'),
        ("How often must I renew?", "At 0:40: Tickets\nAbout $12\nRenew them every year"),
        ("What is on at 14:30?", 'At 0:50, under "Tours": Ola, Meets: 14:30; Seats: 8'),
        ("When was the table of tours shown?", "At 0:50: Tours"),
        ("Did tours come before tickets?", '"Tickets" came first, at 0:40, and "Tours" at 0:50.'),
        ("Why was it cancelled?", 'I read no "cancelled" on the screen.'),
        ("Did taxes come up?", 'No. I read no "taxes" on the screen.'),
        ("What colour are the cats?", None),
        ("Who is giving her the book?", None),
    ],
)
def test_a_row_is_quoted_if_it_surely_answers_and_otherwise_its_slide(question, answer):
    assert ask(journal_of(COURSE), question) == answer


def test_a_line_that_is_reread_with_look_alike_letters_is_no_new_command():
    screens = [["$ ls", "$ grep POST log1", "7"], ["$ grep PoST logl", "7", "$ pwd", "/srv"]]
    assert (
        ask(journal_of(screens), "What commands did she run?")
        == "- At 0:00: ls\n- At 0:00: grep POST log1\n- At 0:10: pwd"
    )


@pytest.mark.parametrize(
    ("question", "plainly"),
    [
        ("Walk me through what he did in this recording.", "Summarise the recording."),
        ("Read me the writing on the screen.", "What is written on the screen?"),
    ],
)
def test_a_way_of_asking_is_not_searched_for(question, plainly):
    assert ask(journal_of(SLIDES), question) == ask(journal_of(SLIDES), plainly) is not None


def test_a_long_slide_is_not_quoted_whole_on_a_doubt():
    journal = journal_of([["# Staff", *(f"Desk {at}" for at in range(12)), "Ada has the keys"]])
    assert ask(journal, "Why does Ada have the keys?") == 'At 0:00, under "Staff": Ada has the keys'


def test_who_presents_camera_footage_is_left_to_the_pictures():
    assert ask(journal_of(COURSE, seconds=600), "Who is giving this lecture?") is None


def test_meaning_finds_what_shares_no_word(use_meaning):
    use_meaning(need_model("sentence-transformers/all-MiniLM-L6-v2"))
    journal = journal_of(COURSE)
    assert ask(journal, "What was the homework?") == (
        'I read no "homework" on the screen. The nearest:\nAt 1:00: Next week\nRead chapter 3\nWrite an essay'
    )
    assert ask(journal, "What was the voltage?") == 'I read no "voltage" on the screen.'
    assert ask(journal, "What is the woman studying?") is None
    assert ask(journal_of(COURSE, seconds=600), "What was the homework?") is None


@pytest.mark.parametrize("folder", ["absent", "damaged"])
def test_without_the_model_words_still_answer_and_the_log_says_so_once(use_meaning, tmp_path, caplog, folder):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/model.safetensors").write_text("no weights")
    use_meaning(str(tmp_path / folder))
    for _ in range(2):
        assert ask(journal_of(COURSE), "What was the homework?") == 'I read no "homework" on the screen.'
    assert caplog.text.count("not by its meaning") == 1


def test_a_slide_is_not_passed_off_as_speech():
    journal = journal_of(SLIDES)
    for question in ("What did he say about travel?", "Did he say travel?"):
        assert ask(journal, question).startswith(f"{NO_SOUND} On the screen:\nAt 0:30")
    assert ask(journal, "Did he say taxes?") == f'I read no "taxes" on the screen. {NO_SOUND}'


def test_a_slide_that_has_gone_is_not_what_is_in_view():
    assert ask(journal_of(SLIDES), "What words do you see?").startswith("At 1:00: Plan B")
    journal = journal_of(SLIDES, seconds=100)
    assert ask(journal, "What words do you see?") is ask(journal, "What does this slide say?") is None


def test_the_callers_period_wins():
    journal = journal_of(SLIDES)
    assert ask(journal, "How many staff?", since=50, until=55).endswith("Staff: 47")
    assert ask(journal, "How many staff?", scope="now").endswith("Staff: 61")


@pytest.mark.parametrize(
    "question", ["What did he say?", "What did Ann say at 0:10?", "Did they discuss money?"]
)
def test_speech_without_subtitles_is_not_made_up(question):
    assert "don't hear sound" in ask(journal_of(seconds=60), question)


@pytest.mark.parametrize("journal", [journal_of(seconds=200), journal_of(SLIDES, SPEECH, seconds=200)])
def test_questions_about_camera_footage_are_left_to_the_pictures(journal):
    rows = [
        json.loads(line)
        for path in LABELS.glob("questions-*.jsonl")
        for line in path.read_text().splitlines()
    ]
    questions = [row["question"] for row in rows if row["video"] != "movie-hello.mp4"]
    questions += ["What does the poster say?", "Did anyone come up to the door?", "I said the red car"]
    assert len(questions) > 250
    # These ask about the screen, so slides answer them if there are any.
    of_screens = {"How long does the title stay up?", "What was on screen at the ten second mark?"}
    of_screens |= {"How long was the title on screen?", "What was on screen at 0:08?"}
    of_screens |= {"How long did it stay on screen?", "Total time the box was on screen?"}
    of_screens |= {"What word was showing at 0:08?", "Headcount at 0:41?"}  # a slide gives "Staff: 4"
    of_screens |= {"How long has the caption been on the screen?", "how long has the caption been on screen"}
    of_screens |= {"How long was the toy on screen?", "How long did the 160 stay on the screen?"}
    of_screens |= {"What number is on the screen?", "What number is on the screen right now?"}
    of_screens |= {"What was on screen twenty seconds ago?", "How long did the title stay up?"}
    of_screens |= {f"How many different numbers {each} screen?" for each in ("popped up on the", "showed on")}
    quoted = {each for each in questions if ask(journal, each)}
    of_speech = {"What was the woman saying as she went out?"}
    assert quoted == of_speech | (of_screens if journal.transcript.pages else set())


def test_find_gives_every_place_and_leaves_things_to_the_pictures_too():
    def found(text):
        sightings, may_be_a_thing = finish(find_words(journal_of(SLIDES, SPEECH), text, 0, 100))
        return [(each.start, each.end) for each in sightings], may_be_a_thing

    assert found("costs") == ([(0, 9), (20, 39)], False)
    assert found("hosting") == ([(20, 39), (21, 25)], False)
    assert found("a dog") == ([(60, 69)], True)
    assert found("a person") == found("taxes") == ([], True)


def test_no_jumble_of_words_fails():
    rng = random.Random(0)
    words = (
        "what when did he say the slide next after before error command first last or at 0:15 and it A costs"
    )
    words += " how long many times ? output title summarise git Q3 now \u4e2d \ud800 % that ever slides"
    journals = [journal_of(SLIDES + TERMINAL, SPEECH), journal_of(TERMINAL), journal_of((), SPEECH, 60)]
    answers = set()
    for _ in range(1500):
        turns = [" ".join(rng.choices(words.split(), k=rng.randint(1, 7))) for _ in range(2)]
        answers.add(ask(journal := rng.choice(journals), *turns))
        finish(find_words(journal, turns[0], 0, 100))
    assert len(answers) > 50


def test_subtitles_stay_within_the_bound_and_an_answer_says_what_was_dropped(make_engine, tiny_index):
    stream = make_engine(journal_mb=1).open_stream()
    stream.add_frame(noise(0), 0)
    stream.set_subtitles((f"Item {time}.", time, time + 1) for time in range(5000))
    assert stream.journal.num_bytes < 0.3e6
    assert stream.ask("Did he say item 4999?").text.startswith("Yes.")
    assert "I have dropped the text from before 1:1" in stream.ask("Did he say item 7?").text
    with pytest.raises(InputError, match="before it starts"):
        stream.set_subtitles([("Fine.", 0, 1), ("Backwards.", 2, 1)])
    stream.add_text("Timed text is a subtitle too.", 6000)
    assert [each.start for each in stream.find("timed text")] == [6000]
    assert [each.text for each in stream.find("item 4999")] == ["Item 4999."]


TITLED_TERMINAL = [["# Demo", "ann@box:~$ ls /srv"], ["# Demo", "ann@box:~$ ls /srv", "mail www"]]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Walk me through what happened on the screen.", "- At 0:00: Demo\n- At 0:00: ls /srv"),
        ("Has anything been typed into the terminal?", "Yes. At 0:00: ls /srv"),
        (
            "When did the folders show up in the terminal?",
            'I read no "folders" on the screen. The nearest:\nAt 0:00: ls',
        ),
    ],
)
def test_a_terminal_under_a_title_is_told_by_its_commands(question, answer):
    assert ask(journal_of(TITLED_TERMINAL), question).startswith(answer)
