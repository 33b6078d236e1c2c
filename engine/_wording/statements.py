"""A statement that asks to be confirmed, as a question: "The van was white, right?"."""

import re

import longwatch.engine._wording.words as w

_TAG = re.compile(
    r"(?:,? (?:right|correct|yeah)|, (?:yes|no|huh|eh|then"
    r"|i (?:guess|assume|presume|think|suppose|take it|hope)|am i right"
    r"|is that right|(?:is|was|are|were|has|have|had|does|do|did) (?:it|he|she|they|there)))\W*$"
)
_OPENING = re.compile(rf"^(?:(?:{w.INTERJECTION}|(?:and|so|but)\b)\W*)*")
_NO_NAME = "|".join(sorted(w.VERBS | w.LINKS | w.QUESTION_WORDS | w.AUXILIARIES | set(w.IRREGULAR_PAST)))
_STATEMENT = re.compile(
    rf"(there|s?he|it|they|(?:some|no)(?:one|body)|(?:the|my|that)(?: (?!(?:{_NO_NAME})\b)[\w-]+){{1,7}})"
    r" (is|was|are|were|has|had|did)(?: not)? (?!.*[,:] )(.+)"
)


def as_a_question(text: str) -> str:
    """`text` has been respelt. What is no such statement stays as it is."""
    said = _OPENING.sub("", _TAG.sub("?", text))
    if not (said.endswith("?") and (found := _STATEMENT.fullmatch(said))):
        return text
    who, verb, rest = found.groups()
    if re.search(
        r" or |\b(?:the|[io]n|his|her|(?:turn|go|mov|point|fac|look|head)(?:ing|ed))\?$", said
    ):  # "... on the right?"
        return text
    if verb in ("has", "had") and rest.split()[0] in w.INDEFINITE | w.DEFINITE | w.CLOTHES | w.COLOURS:
        verb, rest = "did" if verb == "had" else "does", f"have {rest}"
    # As "He was wearing what?" and "The first one was the nurse?" are.
    is_read_as_it_is = w.QUESTION_WORDS.intersection(re.findall(r"\w+", rest)) or (
        who != "there" and rest.split()[0] in w.INDEFINITE | w.DEFINITE
    )
    rest = (
        re.sub(r"^(been )?no ?(?:one|body)\b", r"\1anyone", rest) if who == "there" and verb != "is" else rest
    )
    return text if is_read_as_it_is else f"{verb} {'anyone' if who.startswith('no') else who} {rest}"
