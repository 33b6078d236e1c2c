"""A question as it is put to the model about one picture."""

import re

_FIRST_PERSON = {
    "am i": "is the person",
    "was i": "is the person",
    "do i": "does the person",
    "my": "the person's",
}
_COLOUR = re.compile(r"what colou?r (is|are|was|were) ((?:the|his|her|their) [\w' -]+?)\W*", re.IGNORECASE)
_LOOKS = re.compile(
    r"\b(colou?r|wear(ing)?|wore|dressed|look(s|ed)? like|hair|carry(ing)?|hold(ing)?|make|breed|have on)\b"
)


def of_the_person(question: str) -> str:
    """Asked "What was I doing?", the model would make up a story about itself."""
    if not re.search(r"\b(am|was|do) i\b", question, re.IGNORECASE):
        return question
    pattern = rf"\b({'|'.join(_FIRST_PERSON)})\b"
    return re.sub(pattern, lambda found: _FIRST_PERSON[found[0].lower()], question, flags=re.IGNORECASE)


def beginning_for(question: str) -> str:
    """Of the answer, where the model would often say that it can't tell."""
    found = _COLOUR.fullmatch(question.strip())
    return f"{found[2][0].upper()}{found[2][1:]} {found[1].lower()}" if found else ""


def is_about_looks(question: str) -> bool:
    """Then the subject's surroundings don't matter, and it can be enlarged."""
    return bool(_LOOKS.search(question.lower()))
