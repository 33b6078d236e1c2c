"""What one person wears or holds, asked in fixed words. In the asker's own, the model often invents."""

import re

from longwatch.engine._answer.prompts import Prompt
from longwatch.engine._base import capitalised
from longwatch.engine._wording import CLOTHES, Query, Subject, is_someone

_OWN = r"(?:his|her|their|my)"
_IN_A_HAND = re.compile(rf"what (?:is|was|does|did|do|has|have)\b(?!.* doing).* in {_OWN} hands?\W*$")
_ON_A_PART = re.compile(
    rf"what (?:(?:is|was|does|did|has) .*\b(?:wear\w*|have|got)|is|was) "
    rf"on {_OWN} (head|face|legs|feet)\W*$"
)
_OF_CLOTHES = re.compile(
    r"\b(?:what (?:is|was|does|did|has|had)\b(?!.* doing).* (?:wear(?:ing)?|dressed in|(?:have|got) on)"
    r"|what (?!colou?r|kind|sort|type).* (?:wore|had on|has on)|how (?:is|was) .* dressed"
    r"|what (?:did|does|do) (?:he|she|they|th(?:e|at) [\w -]+) look like"
    r"|describe .* (?:outfit|clothes|clothing)(?: for me)?)\W*$"
)
_OF_HAIR = re.compile(r"\bhair (?:look )?like\W*$|\b(?:describe \w+|(?:kind|sort|type) of) hair\b")
_OF_ITS_COLOUR = re.compile(r"what colou?r (?:is|was|does|did) s?he(?: look(?: to you)?)?\W*")
_OF_ONE_COLOUR = re.compile(r"\bwh(?:at|ich) colou?r\b(?!.* and )")


def in_fixed_words(query: Query) -> Prompt | None:
    """For a picture that shows only whoever is meant. None for any other question."""
    text, who = query.text, _who(query)
    is_asker, is_now = who == "You", query.kind == "now"
    doer = f"{who} {('are' if is_now else 'were') if is_asker else 'is' if is_now else 'was'}"
    if _IN_A_HAND.match(text):
        return Prompt("What is the person holding?", "The person is holding", f"{doer} holding")
    if query.subjects and _OF_ITS_COLOUR.fullmatch(text) and not is_someone(noun := query.subjects[0].noun):
        name = Subject(noun).definite
        return Prompt(
            f"What color is {name}?",
            f"{capitalised(name)} is",
            f"{capitalised(name)} {'is' if is_now else 'was'}",
        )
    if query.is_yes_no or not (query.subjects and is_someone(query.subjects[0].noun)):
        return None
    if query.subjects[0].is_several and "they" in query.words:
        return None
    if part := _ON_A_PART.match(text):
        name = query.subjects[0].noun.split()[-1]  # on a cyclist it is a helmet, and not a hat
        return Prompt(
            f"What is the {name} wearing on their {part[1]}?", f"The {name} is wearing", f"{doer} wearing"
        )
    if _OF_CLOTHES.search(text):
        return Prompt("What is the person wearing?", "The person is wearing", f"{doer} wearing")
    if _OF_HAIR.search(text):
        return Prompt(
            "What color and length is the person's hair?",
            "The person has",
            f"{who} {'had' if not is_now else 'have' if is_asker else 'has'}",
        )
    known = query.subjects[0].thing.split()  # "the man in the cap" doesn't ask about the cap
    worn = [word for word in query.words if word in CLOTHES | {"hair"} and word not in known]
    if len(worn) != 1 or not _OF_ONE_COLOUR.search(text):
        return None
    is_pair, whose = worn[0].endswith("s") and worn[0] != "dress", {"You": "Your", "He": "His", "She": "Her"}
    be, been = ("are", "were") if is_pair else ("is", "was")
    shown = f"{whose.get(who, 'The')} {worn[0]} {be if is_now else been}"
    return Prompt(f"What color {be} the person's {worn[0]}?", f"The person's {worn[0]} {be}", shown)


def is_of_lasting_looks(query: Query) -> bool:
    return bool(in_fixed_words(query)) and not _IN_A_HAND.match(query.text)


def _who(query: Query) -> str:
    if query.is_about_the_asker or re.search(r"\bmy hands?\b", query.text):
        return "You"
    words = {*query.words, *(each.noun.rpartition(" ")[2] for each in query.subjects[:1])}
    is_he, is_she = words & {"he", "his", "man", "boy"}, words & {"she", "her", "woman", "girl"}
    return "The person" if bool(is_he) == bool(is_she) else "He" if is_he else "She"
