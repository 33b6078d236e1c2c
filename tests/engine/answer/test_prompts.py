import pytest

from longwatch.engine._answer.prompts import for_the_referee, is_about_looks, prompt_for


@pytest.mark.parametrize(
    ("question", "prompt"),
    [
        ("What am I holding?", ("What is the person holding?", "The person is holding", "You are holding")),
        ("what was I doing", ("What is the person doing", "The person is", "You were")),
        ("What colour was her hat?", ("What colour was her hat?", "Her hat was", "Her hat was")),
        ("What color is his hat and why?", ("What color is his hat and why?", "", "")),
        ("Where is my cat?", ("Where is my cat?", "", "")),
    ],
)
def test_a_question_as_the_model_gets_it(question, prompt):
    assert prompt_for(question) == prompt


@pytest.mark.parametrize(
    ("question", "plain"),
    [
        ("Was I still smiling?", "is the person smiling?"),
        ("Did the man have a beard?", "does the man have a beard?"),
        ("Is he standing still?", "is he standing still?"),
        ("Tell me if the gate was open", "is the gate open"),
        ("Does the sign say stop?", None),
        ("Is it the EXIT?", None),
        ("Is that bus 42?", None),
    ],
)
def test_a_question_as_the_referee_gets_it(question, plain):
    assert for_the_referee(question) == plain


def test_only_one_subjects_looks_are_read_from_a_close_up():
    assert is_about_looks("What is the man wearing?")
    others = ("Is everyone wearing a helmet?", "What is the person on the left wearing?", "Where is he?")
    assert not any(map(is_about_looks, others))
