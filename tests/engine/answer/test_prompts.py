import pytest

from longwatch.engine._answer.prompts import prompt_for


@pytest.mark.parametrize(
    ("question", "prompt"),
    [
        ("What am I holding?", ("What is the person holding?", "The person is holding", "You are holding")),
        ("what was I doing", ("What is the person doing", "The person is", "You were")),
        ("What colour was her hat?", ("What colour was her hat?", "Her hat was", "Her hat was")),
        ("Where is my cat?", ("Where is my cat?", "", "")),
    ],
)
def test_a_question_as_the_model_gets_it(question, prompt):
    assert prompt_for(question) == prompt
