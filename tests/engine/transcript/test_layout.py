import pytest

from longwatch.engine._transcript.layout import PROMPT, laid_out
from longwatch.engine._transcript.ocr import Box
from longwatch.engine._transcript.passages import FAULT
from longwatch.engine._transcript.transcript import Line


def rows_of(*placed):
    """Of lines given as (text, left, top), in letters of 8 by 20 pixels."""
    return laid_out(
        [Line(text, Box(left, top, left + 8 * len(text), top + 20), 0) for text, left, top in placed]
    )


def grid(*rows):
    return [
        (cell, 300 * at, 30 * row) for row, text in enumerate(rows) for at, cell in enumerate(text.split("|"))
    ]


def test_two_lists_are_read_one_after_the_other_under_their_headings():
    rows = rows_of(*grid("Build|Buy", "Takes 9 months|Takes 6 weeks"))
    assert [(row.over, row.text) for row in rows] == [
        ("", "Build"), ("Build", "Takes 9 months"), ("", "Buy"), ("Buy", "Takes 6 weeks")
    ]  # fmt: skip


def test_a_table_is_read_across():
    headings, row, _ = rows_of(*grid("Name|Role|City", "Imke|Tech lead|Porto", "Yuna|Analyst|Busan"))
    assert headings.is_headings
    assert row.cells == (("Name", "Imke"), ("Role", "Tech lead"), ("City", "Porto"))


def test_a_figure_goes_with_the_name_below_it():
    assert [row.text for row in rows_of(*grid("12,400|3.2%", "Users|Churn"))] == [
        "Users: 12,400",
        "Churn: 3.2%",
    ]


def test_text_below_tiles_is_no_part_of_their_columns():
    boxes = {
        "Users": Box(0, 0, 40, 20), "Churn": Box(300, 0, 340, 20), "12,400": Box(0, 25, 60, 55),
        "3.2%": Box(300, 25, 350, 55), "Owner: Imke": Box(0, 120, 90, 140),
    }  # fmt: skip
    rows = laid_out([Line("Overview", Box(0, -90, 150, -50), 0), *(Line(*each, 0) for each in boxes.items())])
    assert [row.text for row in rows] == ["Overview", "Users: 12,400", "Churn: 3.2%", "Owner: Imke"]


def test_a_title_in_a_tight_box_is_known_by_its_wide_letters_and_a_footer_by_staying():
    title, body = Line("Harbours", Box(0, 0, 80, 20), 10), Line("Tides differ", Box(0, 50, 72, 67), 10)
    rows = laid_out([title, body, Line("Coasts, week 2", Box(0, 500, 70, 517), 0)])
    assert [(row.is_title, row.is_margin) for row in rows] == [(True, False), (False, False), (False, True)]


@pytest.mark.parametrize(
    "prompt",
    ["\u279c app git:(main) ", "app git:(fix/a) \u2717 ", "\u2192 app git:(main) ", "me@box ~/app (main)> "],
)
def test_prompts_of_zsh_and_fish(prompt):
    assert PROMPT.match(f"{prompt}xargs ls")[0] == prompt


@pytest.mark.parametrize("prompt", ["~/app (main) $ ", "mac:app ann$ ", "bash-5.2# "])
def test_prompts_of_bash(prompt):
    assert PROMPT.match(f"{prompt}xargs ls")[0] == prompt


def test_a_sidebar_stays_out_of_the_text_beside_it():
    rows = rows_of(("app.py", 0, 0), ("import os", 300, 0), ("tests", 0, 30), ("LIMIT = 7", 300, 60))
    assert [row.text for row in rows] == ["app.py", "tests", "import os", "LIMIT = 7"]


def test_a_windows_name_is_no_column_beside_short_lines():
    rows = rows_of(("Terminal", 400, 0), ("$ make", 0, 30), ("Done", 0, 60))
    assert [row.text for row in rows] == ["Terminal", "$ make", "Done"]


def test_a_sentence_that_runs_on_is_one_row():
    rows = rows_of(("The old data centre closes in", 0, 0), ("late August", 0, 22), ("Rent falls", 0, 44))
    assert [row.text for row in rows] == ["The old data centre closes in late August", "Rent falls"]


@pytest.mark.parametrize(
    "text", ["KeyError: 'url'", "main.c:3: error: expected ;", "[ERROR] disk", "2 failed", "Error 404"]
)
def test_messages_of_failure(text):
    assert FAULT.search(text)


@pytest.mark.parametrize(
    "text", ["except ValueError:", "Every exception is logged", "Error rate: 2%", "0 failed"]
)
def test_talk_of_errors_is_none(text):
    assert not FAULT.search(text)
