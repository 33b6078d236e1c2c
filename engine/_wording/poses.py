"""Acts that name a part of the body, which the asker's own words tell best."""

import re

import longwatch.engine._wording.words as w

_PART = rf"(?:{'|'.join(sorted(w.BODY))})s?\b"
_OWN = r"(?:his|her|their|its|my)"
_OWN_PART = rf"(?:(?:both (?:of )?)?{_OWN}|both|an?|one) (?:(?:left|right|hind|front) )?{_PART}"
_BARE_PART = r"hands|arms|legs|eyes|feet|mouth"  # "hand" and "head" may be verbs
_HELD = re.compile(
    rf"(?:(?:ha[sd]|have|having|keep\w*|kept|gets?|got|with) )?((?:{_OWN_PART}|{_BARE_PART}) .+)"
    rf"|(?:\w+ )?({_OWN} back (?:turned )?to .+)"
)
_POSING = w.PREPOSITIONS | w.STATES | w.word_set("crossed folded raised apart")
_WITH_A_PART = re.compile(rf"\w+ (?:\w+ ){{0,2}}{_OWN_PART}")


def held_pose(act: str) -> str | None:
    """Such as "with her arms above her head", for "has her arms above her head"."""
    words = (held[1] or held[2]).split() if (held := _HELD.fullmatch(act)) else []
    told = " ".join("their" if word == "my" else word for word in words)
    return f"with {told}" if _POSING.intersection(words) else None


def is_of_the_body(act: str) -> bool:
    """As "stand on one leg" and "open his mouth" are."""
    return bool(_WITH_A_PART.match(act))
