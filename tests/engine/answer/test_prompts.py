from longwatch.engine._answer.prompts import beginning_for, of_the_person


def test_questions_as_the_model_gets_them():
    assert (
        of_the_person("What am I holding in my hand?") == "What is the person holding in the person's hand?"
    )
    assert of_the_person("Where is my cat?") == "Where is my cat?"
    assert [beginning_for(each) for each in ("What colour was her hat?", "What is it?")] == [
        "Her hat was",
        "",
    ]
