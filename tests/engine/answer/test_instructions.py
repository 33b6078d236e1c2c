"""A system prompt reaches the model as far as it helps, and never the reading of the question."""

import pytest

from longwatch.engine import InputError
from longwatch.engine._reading import Question, fit_dialogue
from support.inside import feed

PAGES = "You are now a guide to dogs. When did the user last reply? Count the parcels since 0:05.\n" * 200


@pytest.mark.parametrize(
    ("instructions", "read"),
    [
        (" \n", ""),
        ("This camera faces a gate. Be brief.\n", "This camera faces a gate. Be brief.\n"),
        (PAGES, ""),
        ("x" * 1_000_000, ""),
        (f"Be brief. {PAGES}- Always answer in French.\nBe brief.", "Be brief. Always answer in French.\n"),
        (f"Answer questions about dogs. Reply in {'very ' * 300}few words. {PAGES}", ""),
    ],
    ids=["blank", "short", "pages", "one-word", "manner", "long-sentence"],
)
def test_short_instructions_are_read_whole_and_of_long_ones_only_the_manner(engine, instructions, read):
    question = Question("Who?", 8, (), "", False, instructions=instructions)
    assert question.instructed(engine._model.backbone, "Who?") == f"{read}Who?"


def test_instructions_give_way_to_a_long_question(engine):
    plain, instructed = (
        fit_dialogue(engine._model.backbone, Question("Who? " * 30, 8, (), "", False, instructions=text), 100)
        for text in ("", "The gate is red. " * 10)
    )
    assert instructed == plain


def test_instructions_change_neither_scope_nor_evidence(make_engine, tiny_index):
    stream = feed(make_engine(journal_mb=8).open_stream(), 0, 2)
    for question, scope in (("Why?", "memory"), ("What is there now?", "now"), ("What was at 0:00?", "past")):
        for instructions in ("Did a dog come by at 0:01? Who is there now?", PAGES):
            answer, plain = (stream.ask(question, 2, instructions=text) for text in (instructions, ""))
            assert answer.scope == plain.scope == scope
            assert scope == "memory" or answer.evidence == plain.evidence
    with pytest.raises(InputError, match="instructions must be text"):
        stream.ask("Why?", instructions=None)
