import pytest

from longwatch.replay._scoring.results import Header, Result
from longwatch.replay._scoring.rules import mark
from longwatch.replay._scoring.strict import chosen_letter
from support.benchmark_files import COLOURS


def marks(benchmark, prompts="publisher", **fields):
    result = Result(**{"id": "1", "task": "T", "kind": "choice"} | fields)
    marked = mark(Header(benchmark=benchmark, prompts=prompts), result)
    return marked.correct, marked.strictly_correct


@pytest.mark.parametrize(
    ("benchmark", "reply", "answer", "published", "strict"),
    [
        ("streamingbench", "B. Green.", "B", True, True),
        ("streamingbench", " B", "B", False, True),
        ("streamingbench", "b", "B", False, True),
        ("streamingbench", "Blue.", "B", True, False),
        ("streamingbench", "", "B", None, False),
        ("streamingbench", None, "B", None, False),
        ("ovobench", "Answer: B", "A", True, False),
        ("ovobench", "A, B, C or D", "C", True, False),
        ("ovobench", "", "A", False, False),
        ("ovobench", None, "A", False, False),
        ("mvbench", "(B) Green.\n(C) Blue.", "B", True, False),
        ("mvbench", "b.", "B", True, True),
        ("mvbench", "(", "B", True, False),
        ("mvbench", "", "B", True, False),
        ("mvbench", "Option:(B)", "B", True, True),
        ("mvbench", "The answer is (B)", "B", False, True),
        ("mvbench", None, "B", None, False),
        ("videomme", "Best answer: C", "B", True, False),
        ("videomme", "Best answer: C", "C", False, True),
        ("videomme", "Answer: C", "C", True, True),
        ("videomme", "It's a DVD", "D", True, False),
        ("videomme", "no idea", "A", None, False),
        ("videomme", None, "A", None, False),
        ("longvideobench", "Best answer: C", "C", True, True),
        ("longvideobench", "Answer: C", "A", True, False),
        ("longvideobench", "no idea", "A", False, False),
        ("longvideobench", None, "A", False, False),
        ("egoschema", "C paints the wall", "C", False, False),
        ("egoschema", "no idea", "A", False, False),
        ("custom", "green", "B", True, True),
        ("custom", None, "B", False, False),
    ],
)
def test_multiple_choice(benchmark, reply, answer, published, strict):
    assert marks(benchmark, reply=reply, answer=answer, options=COLOURS) == (published, strict)


@pytest.mark.parametrize(
    ("reply", "published"), [("B) Green.", True), ("A) Red.", False), (")", False), ("", True)]
)
def test_mvbench_reads_a_reply_after_its_prefilled_parenthesis(reply, published):
    assert marks("mvbench", reply=reply, answer="B", prefill="Best option: (")[0] is published


@pytest.mark.parametrize(
    ("reply", "right"), [("B) A map", True), ("So (B)", True), ("A) Blue", False), ("", False)]
)
def test_hermes_reads_the_letter_before_the_parenthesis(reply, right):
    assert marks("ovobench", "hermes", reply=reply, answer="B")[0] is right


@pytest.mark.parametrize(
    ("kind", "reply", "answer", "published", "strict"),
    [
        ("count", "2 times", "2", True, True),
        ("count", "1 or 2", "12", True, False),
        ("count", "2, yes 2", "2", False, True),
        ("count", "Two.", "2", False, True),
        ("count", "2.5", "2", False, False),
        ("count", "", "0", False, False),
        ("yes_no", "Yes, there is no doubt.", "Yes", True, True),
        ("yes_no", "yes", "Yes", False, True),
        ("yes_no", "N", "No", True, True),
        ("yes_no", "Not sure", "No", True, False),
        ("yes_no", "No idea", "No", True, False),
        ("yes_no", "Yes or No", "No", True, False),
        ("yes_no", "Yes or No", "Yes", True, False),
    ],
)
def test_ovobenchs_forward_tasks(kind, reply, answer, published, strict):
    assert marks("ovobench", kind=kind, reply=reply, answer=answer) == (published, strict)


@pytest.mark.parametrize(
    ("fired_at", "reply", "expected"),
    [
        (8, "Goal!", (True, True)),
        (12, "goal", (True, False)),
        (7, "Goal", (False, False)),
        (13, "Goal", (False, False)),
        (None, "", (False, False)),
    ],
)
def test_proactive_output_is_timed_and_then_read(fired_at, reply, expected):
    fields = {"kind": "proactive", "answer": "Goal", "target_time": 10, "fired_at": fired_at, "reply": reply}
    assert marks("streamingbench", **fields) == expected


@pytest.mark.parametrize(
    "reply",
    ["B", " b. ", "(B)", "B) Green.", "B) Gre", "**B**", "B: green", "B - Green", "B\nIt is green.", "Green",
     "The answer is B.", "Answer: (B)", "Option B", "It looks green, so the answer is B.",
     "B. A leaf's colour."],
)  # fmt: skip
def test_a_plain_reply_is_understood(reply):
    assert chosen_letter(reply, COLOURS) == "B"


@pytest.mark.parametrize(
    "reply",
    ["", " ", "(", "E", "AB", "A or B", "A, B", "A/B", "B) or C)", "B. Or maybe C.", "B. Red.",
     "A green wall", "a wall", "Not B", "A. Red.\nB. Green.", "The answer is A or B", "I don't know",
     "B, no, the answer is C"],
)  # fmt: skip
def test_an_empty_or_ambiguous_reply_names_no_option(reply):
    assert chosen_letter(reply, COLOURS) is None


@pytest.mark.parametrize(
    ("reply", "options", "letter"),
    [
        ("C washes up.", ["C washes up.", "C cooks.", "C reads."], "A"),
        ("C. Four", ["A. One", "B. Two", "D. Three", "C. Four"], "D"),
        ("C) D. Three", ["A. One", "B. Two", "D. Three", "C. Four"], "C"),
        ("e", ["l", "v", "e"], "C"),
        ("A", ["b", "a"], "A"),
        ("Same", ["Same", "Same"], None),
    ],
)
def test_options_that_look_like_letters(reply, options, letter):
    assert chosen_letter(reply, options) == letter
