"""Things that cameras often see. The index's score means little until it is compared with theirs.

Encoding them would add seconds to every start, so `make common-things` writes their vectors to a file.
"""

from pathlib import Path

from longwatch.engine._base import with_article

VECTORS_FILE = Path(__file__).with_suffix(".safetensors")

# By the words that name a whole group. A bird is no rival of "an animal".
_GROUPS = {
    "person man woman child boy girl people worker driver cyclist courier": "person man woman child baby",
    "animal pet wildlife creature": "dog cat horse sheep cow pig goat deer fox rabbit squirrel mouse raccoon "
    "bear lion tiger elephant monkey zebra giraffe fish snake lizard frog turtle insect spider butterfly",
    "animal pet wildlife creature bird": "bird chicken duck parrot pigeon owl",
    "vehicle traffic": "car van truck bus train tractor motorcycle bicycle scooter boat airplane helicopter "
    "stroller wheelchair forklift",
    "food fruit vegetable": "apple orange banana tomato carrot sandwich pizza cake egg",
    "clothes clothing": "hat helmet jacket shirt shoe glove watch",
    "object item thing": "box bag backpack suitcase basket bucket bin bottle cup glass bowl plate pot kettle "
    "jar knife fork spoon scissors hammer wrench key pen book newspaper envelope sign phone laptop keyboard "
    "television camera clock lamp candle umbrella ladder broom ball balloon toy doll guitar piano drum "
    "racket flower",
}
# These lie behind or around a thing, so they are never its rivals.
_SURROUNDINGS = "hand face plant tree rock chair table sofa bed shelf door window wall floor fence road room"

_ALSO_CALLED = {
    "parcel": "box", "package": "box", "puppy": "dog", "kitten": "cat", "hen": "chicken", "bunny": "rabbit",
    "lorry": "truck", "bike": "bicycle", "cyclist": "bicycle", "motorbike": "motorcycle", "pram": "stroller",
    "plane": "airplane", "taxi": "car", "tv": "television", "mug": "cup", "cap": "hat", "coat": "jacket",
}  # fmt: skip

_NAMED = [(noun, {noun, *names.split()}) for names, nouns in _GROUPS.items() for noun in nouns.split()]
_NOUNS = (*(noun for noun, _ in _NAMED), *_SURROUNDINGS.split())
COMMON_THINGS = tuple(map(with_article, _NOUNS))


def rivals_of(thing: str) -> list[int]:
    """The places in `COMMON_THINGS` of what could be mistaken for it."""
    words = {form for word in thing.lower().split() for form in (word, word.removesuffix("s"))}
    words |= {_ALSO_CALLED.get(word, word) for word in words}
    return [at for at, (_, names) in enumerate(_NAMED) if not names & words]
