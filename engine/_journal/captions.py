"""One line about a keyframe."""

import re

from longwatch.engine._base import Steps, capitalised, singular, with_article
from longwatch.engine._journal.checking import check
from longwatch.engine._journal.close_ups import PLAIN_AREA, enlarged, largest
from longwatch.engine._journal.detectable import (
    ANYONE,
    MOTORS,
    SPECIES,
    is_an_animal,
    kind_of,
    movers_in,
)
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import is_borne_out
from longwatch.engine._journal.spotting import PLAIN, UNSEEN, spots

PEOPLE = ("a man", "a woman", "a child")
PEOPLE_MARGIN = 0.02  # of the index's score
CHECK_MARGIN, CHILD_ODDS = 1.0, 2.0  # log-odds
LEAST_AREA = 0.02  # of the picture; of someone smaller, sex and age would be a guess
MAX_PORTRAYED = 3
WRITING, PLAIN_WRITING = "a written word", 0.5  # log-odds
MOMENT_SECONDS = 6.0
BRAND = re.compile(r' of "[^"]*" brand\b[^.,]*')
OF_THE_PHOTO = re.compile(r" (is|are) ((shown|depicted|displayed)\b|taken( \w+)?$)")
OF_THE_VIDEO = re.compile(r"(?i)^(?:the|this) (?:video|image) (?:shows|features|captures|depicts) ")
VAGUE_CREATURE = re.compile(r"an? (?:cartoon |animated )?(?:character|creature|animal)\b")
FURTHER_ACT = re.compile(r" (?:(?:and|while) \w+ing|with (?:his|her|their|its))\b.*")
NAMES_AN_ANIMAL = re.compile(rf"\ban? ({'|'.join(SPECIES.values())})\b")
TELLS_NOBODY_APART = re.compile(r"an? (person|man|woman) (standing|walking|is|from)\b|a person$")
NAMES_PEOPLE = re.compile(
    r"\b(person|people|(wo)?m[ae]n|child(ren)?|boy|girl|individual|student|worker|player|cyclist)s?\b"
)


def caption(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    if keyframe.light.is_black:
        return "Nothing but darkness."
    if keyframe.caption is None:
        phrase = yield from _with_its_name(looker, keyframe, (yield from briefly(looker, keyframe)))
        phrase = yield from _with_its_species(looker, keyframe, phrase)
        if (yield from invents_someone(looker, keyframe, phrase)):
            phrase = yield from looker.phrase(keyframe, "What is in the background?", "The background is")
            phrase = "nobody in view" if NAMES_PEOPLE.search(phrase) else phrase
        phrase = OF_THE_PHOTO.sub("", without_brands(phrase)).replace(" shows ", " with ", 1)
        phrase = yield from _without_inventions(looker, keyframe, phrase)
        scene = f"{capitalised(phrase)}."
        if TELLS_NOBODY_APART.match(phrase):
            keyframe.caption = yield from portrait(looker, keyframe)
        elif not NAMES_PEOPLE.search(phrase) and (yield from _shows_people(looker, keyframe)):
            keyframe.caption = f"{scene} {(yield from portrait(looker, keyframe))}"
        else:
            keyframe.caption = scene + (yield from _writing(looker, keyframe, scene))
    return keyframe.caption


def sentence_about(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    """It tells more of what is done than a caption, and invents more."""
    begun = yield from _two_pets(looker, keyframe)
    said = yield from looker.phrase(
        keyframe, "What is happening in this video? Answer in one sentence.", begun
    )
    said = OF_THE_VIDEO.sub("", without_brands(f"{begun} {said}".strip()))
    return "" if said.startswith("In ") else said  # it was cut off at its first comma


def doing_in(looker: Looker, keyframe: Keyframe, name: str) -> Steps[str]:
    be = "are" if name == "people" else "is"
    return looker.phrase(keyframe, f"What {be} the {name} doing?", said_of(name, ""))


def said_of(name: str, act: str) -> str:
    return f"The {name} {'are' if name == 'people' else 'is'} {act}".strip()


def names_the_unseen(looker: Looker, keyframe: Keyframe, text: str) -> Steps[bool]:
    """A vehicle or an animal that the detector doesn't see."""
    for kind in filter(None, map(kind_of, movers_in(text))):
        like = kind_of("van") if kind.number in MOTORS else kind  # far off, it mixes those up
        if (yield from spots(looker.journal.index, keyframe, like, UNSEEN)) == []:
            return True
    return False


def invents_anything(looker: Looker, keyframe: Keyframe, text: str) -> Steps[bool]:
    is_unseen = yield from names_the_unseen(looker, keyframe, text)
    return is_unseen or (yield from invents_someone(looker, keyframe, text))


def activity(looker: Looker, keyframe: Keyframe, noun: str) -> Steps[str | None]:
    """None if the referee disputes it."""
    name = re.sub(r"^(an?|the) ", "", noun)
    doing = yield from doing_in(looker, keyframe, name)
    for part in dict.fromkeys((doing, FURTHER_ACT.sub("", doing))):
        told = f"{said_of(name, part)}."
        if looker.referee is None or (yield from is_borne_out(looker, keyframe, told)):
            return told
    return None


def invents_someone(looker: Looker, keyframe: Keyframe, text: str) -> Steps[bool]:
    """The model likes to put a person, or an animal, into an empty scene."""
    if NAMES_PEOPLE.search(text := text.lower()):
        return (yield from check(looker, keyframe, "a person")) <= 0
    animal = next(filter(is_an_animal, movers_in(text)), None)
    if animal is None or (yield from check(looker, keyframe, with_article(singular(animal)))) > 0:
        return False
    lately = looker.journal.between(keyframe.start - MOMENT_SECONDS, keyframe.start)
    for each in (keyframe, *reversed(lately)):  # it may be too near by now
        if (yield from spots(looker.journal.index, each, kind_of(animal), UNSEEN)) != []:
            return False
    return True


def portrait(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    """Of the person whom the keyframe shows, or of the nearest few."""
    found = (yield from spots(looker.journal.index, keyframe, ANYONE, UNSEEN)) or []
    found = [spot for spot in found if spot.probability >= PLAIN] or found[:1]
    if not found or (len(found) == 1 and found[0].area >= PLAIN_AREA):
        return f"{(yield from _described(looker, keyframe)).capitalize()}."
    each = []
    for spot in largest(found, MAX_PORTRAYED):
        area = spot.area / 2 if spot.is_at_an_edge else spot.area  # half out of view, it tells less
        each.append((yield from _described(looker, (yield from enlarged(looker, keyframe, spot)), area)))
    if len(found) == 1:
        return f"{each[0].capitalize()}."
    return f"{len(found)} people{':' if len(found) == len(each) else ', among them'} {'; '.join(each)}."


def without_brands(text: str) -> str:
    """The model makes one up for any package."""
    return BRAND.sub("", text)


def _with_its_name(looker: Looker, keyframe: Keyframe, phrase: str) -> Steps[str]:
    """For "a creature". The model may have known it a moment before, in another pose."""
    if not VAGUE_CREATURE.match(phrase):
        return phrase
    earlier = looker.journal.between(keyframe.start - MOMENT_SECONDS, keyframe.start)[:-1]
    told = (yield from briefly(looker, earlier[0])) if earlier else phrase
    return phrase if VAGUE_CREATURE.match(told) else told


def _without_inventions(looker: Looker, keyframe: Keyframe, phrase: str) -> Steps[str]:
    """A vehicle that the detector doesn't see is most often a guess at something else."""
    is_a_close_up = looker.journal.get(keyframe.id) is not keyframe  # whose detections aren't its own
    if (
        is_a_close_up
        or any(map(is_an_animal, movers_in(phrase)))
        or not (yield from names_the_unseen(looker, keyframe, phrase))
    ):
        return phrase
    other = yield from sentence_about(looker, keyframe)
    if not other or (yield from invents_anything(looker, keyframe, other)):
        return "a person" if NAMES_PEOPLE.search(phrase) else phrase  # who is then portrayed
    return f"{other[0].lower()}{other[1:]}"


def _two_pets(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    """The beginning of a sentence, since the model takes them for two of one kind."""
    for name in ("a cat", "a dog"):
        if not (yield from spots(looker.journal.index, keyframe, kind_of(name))):
            return ""
    return "A cat and a dog are"


def briefly(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    return looker.phrase(keyframe, "Describe this image briefly.", "A photo of")


def _with_its_species(looker: Looker, keyframe: Keyframe, phrase: str) -> Steps[str]:
    """From very near, one animal looks like another. The detector saw what it was a moment before."""
    index, named = looker.journal.index, NAMES_AN_ANIMAL.search(phrase)
    if not named or (yield from spots(index, keyframe, kind_of(named[1]))) != []:
        return phrase
    for earlier in reversed(looker.journal.between(keyframe.start - MOMENT_SECONDS, keyframe.start)):
        for name in (named[1], *SPECIES.values()):
            if (yield from spots(index, earlier, kind_of(name))):
                return phrase.replace(named[0], with_article(name), 1)
    return phrase


def _writing(looker: Looker, keyframe: Keyframe, scene: str) -> Steps[str]:
    """Only what is plain to see, or the model would make some up."""
    if '"' in scene or (yield from check(looker, keyframe, WRITING)) <= PLAIN_WRITING:
        return ""
    said = yield from looker.phrase(keyframe, "What is written in this image?", 'It says "')
    words = said.partition('"')[0].strip(" .,")
    return f' It says "{words}".' if words and words.lower() not in scene.lower() else ""


def _shows_people(looker: Looker, keyframe: Keyframe) -> Steps[bool]:
    is_detected = yield from spots(looker.journal.index, keyframe, ANYONE, UNSEEN)
    return bool(is_detected) and (yield from check(looker, keyframe, "a person")) > 0


def _described(looker: Looker, keyframe: Keyframe, area: float = 1) -> Steps[str]:
    clothes = yield from looker.phrase(keyframe, "What is the person wearing?", "The person is wearing")
    is_vague = looker.journal.index is None or area < LEAST_AREA
    noun = "a person" if is_vague else (yield from _sort_of_person(looker, keyframe))
    if noun == "a child" and (area < PLAIN_AREA or (yield from check(looker, keyframe, noun)) < CHILD_ODDS):
        noun = "a person"  # anyone far off, or half in view, looks like one to the index
    elif (
        area < PLAIN_AREA and noun != "a person" and (yield from check(looker, keyframe, noun)) < CHECK_MARGIN
    ):
        noun = "a person"
    return f"{noun} wearing {clothes}"


def _sort_of_person(looker: Looker, keyframe: Keyframe) -> Steps[str]:
    scores = []
    for noun in PEOPLE:
        scores.append(((yield from looker.scores([keyframe], noun))[0], noun))
    (best, noun), (second, rival), _ = sorted(scores, reverse=True)
    if best - second >= PEOPLE_MARGIN or (odds := (yield from check(looker, keyframe, rival))) <= 0:
        return noun
    lead = (yield from check(looker, keyframe, noun)) - odds
    return noun if lead > CHECK_MARGIN else rival if lead < -CHECK_MARGIN else "a person"
