"""What people leave out in a chat, put back, so that the tagger gets a whole sentence."""

import re

from longwatch.engine._wording.chat import Chat
from longwatch.engine._wording.completer import complete
from longwatch.engine._wording.subjects import Subject
from longwatch.engine._wording.tagger import parse
from longwatch.engine._wording.words import LINKS, ORDINALS, PLAIN_NOUNS, PREPOSITIONS, is_someone, rewritten

LIKELY, SURE = 0.25, 0.6  # the completer's certainty; the second to outweigh a plain repeat of the question
BARE_WORDS = 4
_OF_THE_SAME_VISIT = ("when", "long", "times", "next")
_PLAIN = re.compile(r"([a-z\d ,'-]|(?<=\d)[:.](?=\d)){1,100}[ ?!.]*")  # so that nothing is lost by copying
# These ask about the last answer, which the completer doesn't see.
_OF_THE_ANSWER = (
    (r"((what|which|its) )?colou?r", "what colour {be} it"),
    (r"(just|only|more than) (the )?once", "how many times"),
)
_DENIAL = re.compile(r"\b(not|no(?!,| i | the )|never|without)\b")  # and not "No, I meant the van"
_ANY_AT_ANY_TIME = re.compile(r"(and |or )?(any|an? )(?!.*\b(now|still|yet|moment|currently)\b)")
_THAT_PERSON = re.compile(
    r"(?<=[ds] )(that|the) (person|visitor|pedestrian|customer|shopper|man|guy|woman|lady)"
    rf"(?= (?!(?:{'|'.join(sorted(PREPOSITIONS | LINKS))}) |(?:wear|carry|hold)ing \w)\w)"
)
_A_PLACE_IN_TURN = re.compile(rf"(and |(what|how) about )?the ({'|'.join(ORDINALS)})( one)?\W*")
_A_NAME = re.compile(r"and \w+\W*")
_BY_SEX = {"a man": "he", "a woman": "she"}
_OBJECT = re.compile(  # of the verb itself, and not of a place, an order or another clause
    r"\b((?:he|she|they|i|who|(?:any|some)(?:one|body|thing))(?: ever| still)? "
    r"(?!is|was|do\b|doing|did|see|saw|think|know|mean)\w+ "
    r"(?:(?:from|into|out of|off|over|with) )?)(?:it\b(?! (?:is|was)\b)|that(?=( up| away| down)?\W*$))"
)


def completed(text: str, before: str, is_past: bool) -> str | None:
    """The whole question, if `text` is a fragment. `is_past` is of the last answer."""
    for fragment, question in _OF_THE_ANSWER:
        if re.fullmatch(rf"(and )?{fragment}\W*", text):
            return question.format(be="was" if is_past else "is")
    if not _PLAIN.fullmatch(text) or (whole := complete(text, before)) is None:
        return None
    is_reversed = _DENIAL.search(text) and not _DENIAL.search(whole.text)
    if is_reversed or whole.certainty < (SURE if parse(text).kind == "same" else LIKELY):
        return None
    is_one_word = len(text.split()) == 1 and re.match(r"(is|are) there ", whole.text) and "now" not in text
    # An answer about the past covers the present too.
    if is_past and (is_one_word or _ANY_AT_ANY_TIME.match(text)):
        return rewritten(whole.text, ((r"^is\b", "was"), (r"^are\b", "were"), (r"^does\b", "did")))
    return whole.text


def is_read_as_typed(text: str, chat: Chat) -> bool:
    """The tagger knows terse openings. And a bare "How long?" keeps the very visit, which words may not."""
    read = parse(text)
    is_bare = read.kind in _OF_THE_SAME_VISIT and not any(read.tags) and len(read.tokens) <= BARE_WORDS
    if not (chat.before or chat.spoken_of):
        return read.kind not in ("open", "same")
    is_of_another = _A_PLACE_IN_TURN.fullmatch(text) or (chat.previous.is_count and _A_NAME.fullmatch(text))
    return is_bare or bool(is_of_another and read.kind == "same" and len(chat.previous.subjects) == 1)


def _as_a_pronoun(found: re.Match[str], latest: Subject) -> str:
    """Of "that customer" or "the man", if he can be the one just spoken of."""
    sex, named_sex = latest.sex or latest.noun, f"a {PLAIN_NOUNS.get(found[2], found[2])}"
    is_the_same = named_sex not in _BY_SEX or named_sex == sex
    is_pointed_at = found[1] == "that" or (latest.is_one_visitor and named_sex in _BY_SEX)
    return _BY_SEX.get(sex, "they") if is_the_same and is_pointed_at else found[0]


def with_objects_named(text: str, spoken_of: list[Subject]) -> str:
    """Such as "who took the cake" for "who took it"."""
    if act := next((each.act for each in spoken_of[:2] if each.act), None):
        text = re.sub(r"\bstill doing (it|that)\b", lambda _: f"still {act}", text)
    if place := next((each.place for each in spoken_of[:2] if each.place.startswith("on ")), None):
        text = re.sub(r"\b(on|onto|off) it\b", lambda found: found[1] + place.removeprefix("on"), text)
    latest = next((each for each in spoken_of if not each.is_only_an_it), None)
    if latest and is_someone(latest.noun):
        text = _THAT_PERSON.sub(lambda found: _as_a_pronoun(found, latest), text)
    thing = next((each.called_it for each in spoken_of if not is_someone(each.called_it)), "it")
    return _OBJECT.sub(lambda found: found[1] + thing, text)
