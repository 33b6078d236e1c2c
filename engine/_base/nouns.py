"""English nouns with and without their article and plural ending."""

import re

PAIRS = frozenset(
    ("glasses", "sunglasses", "jeans", "trousers", "pants", "shorts", "scissors", "headphones", "stairs",
     "news", "clothes")
)  # fmt: skip
_PLURALS = {"person": "people", "man": "men", "woman": "women", "child": "children", "taxi": "taxis"}
_PLURALS |= {"mouse": "mice", "goose": "geese", "knife": "knives", "shelf": "shelves", "sheep": "sheep"}
_PLURALS |= {"loaf": "loaves", "leaf": "leaves", "calf": "calves", "wolf": "wolves", "scarf": "scarves"}
_SINGULARS = {many: one for one, many in _PLURALS.items()}


def with_article(name: str) -> str:
    is_vowel = re.match(r"(?!uni|us[eu]|eu|one\b)[aeiou]|hour|suv\b", name)  # as it is spoken
    return f"{'an' if is_vowel else 'a'} {name}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def plural(name: str) -> str:
    """Without its article: "red buses" for "a red bus"."""
    *before, last = re.sub(r"^(an?|the) ", "", name).split()
    regular = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", last)) + "s"
    return " ".join([*before, last if last in PAIRS else _PLURALS.get(last, regular)])


def singular(name: str) -> str:
    """Such as "red bus" for "red buses"."""
    before, space, noun = name.rpartition(" ")
    if noun in _SINGULARS:
        noun = _SINGULARS[noun]
    elif noun.endswith("ies") and len(noun) > 4:
        noun = f"{noun[:-3]}y"
    elif noun.endswith(("xes", "ches", "shes", "sses", "buses")):
        noun = noun[:-2]
    elif len(noun) > 3 and not noun.endswith(("ss", "us", "is", "lens")):
        noun = noun.removesuffix("s")
    return before + space + noun
