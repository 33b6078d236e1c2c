"""What people leave out in a chat, put back, so that the tagger gets a whole sentence."""

import re

import longwatch.engine._wording.words as w
from longwatch.engine._wording.names import named
from longwatch.engine._wording.pronouns import is_someone
from longwatch.engine._wording.query import Query
from longwatch.engine._wording.sentence import OPENER
from longwatch.engine._wording.subjects import PERSON, Subject, read_subject

_TOPIC = re.compile(r"(?:(?:go(?:ing)? )?back to |about |as for )?((?:the|that|those|my|our) [^,]+), (.+)")
_STANDS_IN = re.compile(r"\b(he|she|it|they|him|her|them|his|its|their|one|any there)\b")
_OBJECT = re.compile(  # of the verb itself, and not of a place, an order or another clause
    r"\b((?:he|she|they|i|who|(?:any|some)(?:one|body))(?: ever)? (?!is|was|did|see|saw|think|know|mean)\w+ "
    r"(?:(?:from|into|out of|off|over|with) )?)it\b(?! (?:is|was)\b)"
)
_OWN = {"he": "his", "she": "her", "they": "their", "it": "its"}
_WORN = rf"(?:an? |any )?(?!(?:the|his|her|their|my|with|in) )(?:\w+ )?(?:{'|'.join(sorted(w.CLOTHES))})"
_DOING = r"\w*[aeiouy]\w*ing"
# Each fragment, and its sentence.
_OF_ANYTHING = (
    (r"(?:(?:what|which|its) )?colou?r(?: again| exactly)?", "what colour {be_one} it"),
    (r"still (?!is|no)(.+)", r"{be_now} {doer} still \1"),
    (rf"({_DOING}) what", r"what {be} {doer} \1"),
    (rf"({_DOING} anything.*)", r"{be} {doer} \1"),
    (r"(any(?:one|body) else)", r"{be_one} \1 there"),
    (r"(?:just |only |more than )(?:the )?once", "how many times"),
    (r"(?:just|only|more than) (?:the )?one", "how many"),
)
_OF_SOMEONE = (
    (rf"(?:what|which) colou?r (hair|{_WORN})", r"what colour {be_one} {own} \1"),
    (r"got (.+) on", r"{be} {doer} wearing \1"),
    (r"got ((?:an?|any) .+)", r"{do} {doer} have \1"),
    (rf"({_WORN})(?: on| too)?", r"{be} {doer} wearing \1"),
    (r"(?:he|she|they) (have|got) (.+)", r"{do} {doer} have \2"),
)


def topic_of(text: str) -> tuple[Subject, str] | None:
    """Of "the van, when did it go?": the van, and the rest."""
    if not (found := _TOPIC.fullmatch(_bare(text))):
        return None
    name, asked = ["the", *found[1].split()[1:]], found[2]
    topic, rest = read_subject(name)
    if not (topic and topic.noun) or topic.noun.split()[-1] in w.TIMES or set(rest[:1]) - w.PREPOSITIONS:
        return None
    is_of_it = _STANDS_IN.search(asked) or any(
        re.fullmatch(each, asked) for each, _ in _OF_ANYTHING + _OF_SOMEONE
    )
    return (named(name) or topic, asked) if is_of_it else None


def completed(text: str, previous: Query, spoken_of: list[Subject]) -> str:
    """`text` itself, unless it is a fragment such as "colour?", or something is done to an "it"."""
    if not spoken_of:
        return text
    if act := next((each.act for each in spoken_of[:2] if each.act), None):
        text = re.sub(r"\bstill doing (it|that)\b", lambda _: f"still {act}", text)
    bare, doer = _bare(text), _pronoun(spoken_of)
    is_plural, is_past = doer == "they", previous.kind not in ("now", "open")
    words = {
        "doer": doer,
        "own": _OWN[doer],
        "be": (("is", "are"), ("was", "were"))[is_past][is_plural],
        "be_one": "was" if is_past else "is",
        "be_now": "are" if is_plural else "is",
        "do": "did" if is_past else "do" if is_plural else "does",
    }
    for fragment, sentence in (*_OF_ANYTHING, *(_OF_SOMEONE if doer != "it" else ())):
        if found := re.fullmatch(fragment, bare):
            return found.expand(sentence.format_map(words))
    if previous.kind == "ever" and re.match(r"(or|and) \w+ \w", text) and bare.split()[0] in w.DOING:
        asked = previous.subjects[0]
        return f"did {'anyone' if asked.noun == PERSON.noun and not asked.owner else doer} {bare}"
    thing = next((each.called_it for each in spoken_of if not is_someone(each.called_it)), "it")
    return _OBJECT.sub(lambda found: found[1] + thing, text)


def _pronoun(spoken_of: list[Subject]) -> str:
    noun = next((each for each in spoken_of if not each.is_only_an_it), spoken_of[0]).noun
    if not is_someone(noun):
        return "it"
    return "they" if noun == PERSON.noun else "she" if noun.endswith(("woman", "girl")) else "he"


def _bare(text: str) -> str:
    return OPENER.sub("", text.strip(" ?!.")).strip()
