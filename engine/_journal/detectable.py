"""The things that the detector knows, by the words that people use for them."""

import re
from typing import NamedTuple

from longwatch.engine._base import singular

_ANIMALS = "bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe"
_OWN_NAMES = (
    "bus train boat bench umbrella suitcase skateboard bottle fork knife spoon bowl banana apple sandwich "
    "carrot pizza cake chair bed toilet laptop keyboard microwave clock vase scissors toothbrush "
    "cat dog horse sheep cow elephant bear zebra giraffe"
)
# Whoever asks how many of these there are takes everyone in view for one.
ROLES = ("worker", "employee", "student", "pupil", "pedestrian", "player", "passenger", "participant")
DETECTED_AS = {"van": "truck", "bike": "bicycle", "kitten": "cat", "puppy": "dog"}  # most often
# The detector's classes, the words that mean just those, and the words for only some of those.
_KINDS = (
    ("person", "person", f"man woman child boy girl courier driver {' '.join(ROLES)}"),
    ("car", "car", "taxi cab sedan hatchback"),
    ("truck", "truck lorry", ""),
    ("car,truck,bus", "", "van minivan suv pickup ambulance"),
    ("car,truck,bus,motorcycle", "vehicle", ""),
    ("bicycle", "bicycle", "cyclist"),
    ("motorcycle", "motorcycle motorbike", "motorcyclist moped"),
    ("bicycle,motorcycle", "bike", "biker"),
    ("airplane", "airplane aeroplane plane", ""),
    ("bird", "bird", "pigeon crow gull seagull duck goose swan chicken hen parrot owl"),
    (_ANIMALS, "animal", "pet"),
    ("backpack", "backpack rucksack", ""),
    ("handbag", "handbag", ""),
    ("cup", "cup mug", ""),
    ("couch", "couch sofa", ""),
    ("cell phone", "phone smartphone", ""),
    *((name, name, "") for name in _OWN_NAMES.split()),
)
CLASSES_OF_KINDS = tuple(frozenset(classes.split(",")) for classes, _, _ in _KINDS)
SPECIES = {
    at: min(classes) for at, classes in enumerate(CLASSES_OF_KINDS) if classes < set(_ANIMALS.split(","))
}


def _kinds_among(classes: str) -> frozenset[int]:
    return frozenset(at for at, own in enumerate(CLASSES_OF_KINDS) if own <= set(classes.split(",")))


ANIMALS, MOTORS = _kinds_among(_ANIMALS), _kinds_among("car,truck,bus")
MOBILE = ANIMALS | _kinds_among("car,truck,bus,bicycle,motorcycle,airplane,train,boat,skateboard")


class Kind(NamedTuple):
    number: int  # its place in `CLASSES_OF_KINDS`
    is_exact: bool  # whatever the detector takes for this kind is the thing; otherwise it only may be


_BY_NOUN = {
    noun: Kind(number, is_exact)
    for number, (_, exact, partial) in enumerate(_KINDS)
    for is_exact, nouns in ((True, exact), (False, partial))
    for noun in nouns.split()
}
ANYONE = _BY_NOUN["person"]
_NO_MOVER = re.compile(
    r"\b(?:toy|model|stuffed(?: animal)?|teddy|cartoon|hot|(?:like|resembling) an?) \w+"
    r"|\b(?:in|inside|(?:seat|window) of) (?:an?|the) \w+"  # what someone sits in fills the picture
    r"|\w+ (?:stop|station|park|lane|rack|track|cage|feeder|bowl|bed|toy|food|seat|door)s?\b"
    r"|(?<!a )\b(?:chicken|duck)\b"
)
_LIKENESS = re.compile(r"\b(toy|model|stuffed|teddy|cartoon|paper|hot|word|letter|number|text)\b")


def movers_in(text: str) -> list[str]:
    """The words of a caption that name a vehicle or an animal."""
    words = re.findall(r"\w+", _NO_MOVER.sub("", text.lower()))
    return [word for word in words if is_a_vehicle(word) or is_an_animal(word)]


def is_a_vehicle(name: str) -> bool:
    return (kind := kind_of(name)) is not None and kind.number in MOBILE - ANIMALS


def is_an_animal(name: str) -> bool:
    return (kind := kind_of(name)) is not None and kind.number in SPECIES


def kind_of(name: str) -> Kind | None:
    """Of a thing's name with nothing after its noun, such as "a red car" or "chairs"."""
    *before, noun = re.sub(r"^(an?|the) ", "", name.lower()).split() or [""]
    kind = _BY_NOUN.get(noun) or _BY_NOUN.get(singular(noun))
    if kind is None or _LIKENESS.search(name):
        return None
    return kind._replace(is_exact=False) if before else kind
