"""A query with its pronouns explained. Its kind and words narrow down what they can stand for."""

import re
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import plural
from longwatch.engine._wording.clock import When
from longwatch.engine._wording.query import OPEN, Query
from longwatch.engine._wording.referents import HE_OR_SHE, explained
from longwatch.engine._wording.subjects import ANIMAL, PERSON, TWO_PEOPLE, Subject

_ANYONE_ELSE = re.compile(r"\b(any|some)(one|body) else\b|\bother (people|person|visitor|customer)")
_ANY_OF_THEM = re.compile(r"\b(any|one|either) of them\b")  # whoever that is, is then "he"
_OF_THEM = re.compile(r"\bof them\b|\bthey (all|both)\b")
_IN_VIEW = re.compile(r"\b(?:in (?:view|shot)|on (?:camera|screen)|visible|there)\b")
_IN_ALL = re.compile(r"\b(total|altogether|overall|in all)\b")
_ARE_BOTH_THERE = re.compile(r"(are|were) (they both|both of them) (still )?(t?here|in view)( now)?\W*$")
_COLOUR_OF_THAT = re.compile(r"(colou?r (?:is|was)) that(?: one)?(?=\W*$)")
_ITS_BODY = re.compile(
    r"\b(?:(?:its|his|her) (?:fur|feathers|beak|paws?|tail|wings?)|its (?:ears?|eyes?|nose|mouth|tongue))\b"
)
_A_PLACED_ONE = re.compile(rf"\bthe (({'|'.join(w.ORDINALS)}) one|one who)\b")
_OF_VISITS = w.word_set("visits arrival arrivals")
_PRESENT = w.word_set("now still currently moment where")


def with_subjects_explained(query: Query, previous: Query, spoken_of: list[Subject], is_timed: bool) -> Query:
    text = query.text
    if query.kind == "compare" and not query.subjects and not text.startswith("what"):
        things = {each.thing: replace(each, near=None, is_leaving=query.is_leaving) for each in spoken_of}
        latest_two = list(things.values())[:2]
        return replace(query, subjects=tuple(latest_two) if len(latest_two) == 2 else ())
    spoken_of = _candidates(query, spoken_of) or [ANIMAL] * bool(_ITS_BODY.search(text))
    if _is_of_anyone_else(query, spoken_of):
        is_past = query.kind == "ever"  # then whoever came at another time counts too
        subject = PERSON if is_past else Subject("two people")
        return replace(query, kind="count" if is_past else query.kind, subjects=(subject,), is_count=is_past)
    if other := _of_any_other(query, spoken_of):
        return other
    subjects = tuple(
        each if each.noun else _as_anyone(each, query) for each in _all_explained(query, spoken_of)
    )
    if _ARE_BOTH_THERE.match(text) and all(w.is_someone(each.noun) for each in spoken_of[:2]):
        return replace(query, subjects=(TWO_PEOPLE,), is_presence=query.kind in ("now", "at"))
    anchor = query.anchor and explained(
        query.anchor, [*subjects[: query.anchor.noun.endswith(" one")], *spoken_of, *subjects]
    )
    if query.kind == "doings" and not subjects[0].noun:  # "it" is then the recording
        return replace(query, kind="recap", subjects=())
    if any(not each.noun for each in subjects) or (anchor and not anchor.noun):
        return _unexplained(query)
    is_follow_up = (
        any(each.is_pronoun for each in query.subjects) and not is_timed and not previous.when.is_point
    )
    is_follow_up &= not {"first", "last", "ever"}.intersection(query.words)
    if subjects and not query.subjects[0].noun:
        if query.kind in ("when", "duration", "count") and not (query.is_coming or query.is_leaving):
            query = _of_the_same_absence(query, previous)
        text = re.sub(r"\bit\b", subjects[0].called_it, _COLOUR_OF_THAT.sub(r"\1 it", text))
        query = replace(query, is_reworded=True)
    when = previous.when if is_follow_up else query.when
    is_of_then = query.kind == "now" and previous.kind == "at" and not query.is_presence
    if (
        is_of_then
        and any(each.is_pronoun for each in query.subjects)
        and not _PRESENT.intersection(query.words)
    ):
        query, when = replace(query, kind="at"), previous.when  # "Who's that at 0:20?", "What's he holding?"
    return replace(query, subjects=subjects, anchor=anchor, text=text, when=when)


def _as_anyone(subject: Subject, query: Query) -> Subject:
    """No earlier question is needed for "Who was it?", "How many came?" or "the second one"."""
    if query.kind == "neighbour" and "this one" in query.text:
        return replace(PERSON, ordinal=-1)
    is_plain = query.asks_only_who or query.is_count or bool(_OF_VISITS.intersection(query.words))
    is_plain |= query.kind == "way" and "it" not in query.words
    return (
        replace(
            PERSON,
            extra=subject.extra if query.is_count else subject.place,
            ordinal=subject.ordinal,
            is_gone=subject.is_gone,
        )
        if is_plain or _A_PLACED_ONE.search(query.text)
        else subject
    )


def _unexplained(query: Query) -> Query:
    if query.kind in ("now", "at"):
        return replace(query, subjects=(), is_presence=False)
    if query.kind in ("when", "duration"):  # the KV memory would invent a time
        return Query("unsure")
    return OPEN


def _candidates(query: Query, spoken_of: list[Subject]) -> list[Subject]:
    """Those that the question's pronouns could mean."""
    if query.kind == "count" or _OF_THEM.search(query.text):  # all the visits, where "he" was one person's
        spoken_of = [replace(each, near=None, ordinal=None) for each in spoken_of]
    if query.kind == "duration" and _IN_ALL.search(query.text):  # the cat is always the cat
        spoken_of = [each if w.is_someone(each.noun) else replace(each, near=None) for each in spoken_of]
    if (
        query.is_count or query.kind == "way"
    ):  # nobody was seen doing it, so "How many were there?" is of everyone
        spoken_of = [
            replace(each, act="") if query.kind == "way" or (each.is_only_an_it and not each.owner) else each
            for each in spoken_of
        ]
    is_of_a_thing = query.kind == "now" or query.is_presence or query.is_leaving or query.is_coming
    if "it" in query.words and is_of_a_thing and spoken_of and w.is_someone(spoken_of[0].noun):
        spoken_of = [*filter(None, [spoken_of[0].handled]), *spoken_of]  # the bag that someone left
    if "it" in query.words:  # which is nobody who was only asked about
        spoken_of = [each for each in spoken_of if not (each.is_only_an_it and each.bare in w.PEOPLE)]
    pronouns = {w.PRONOUNS[word] for word in query.words if w.PRONOUNS.get(word)}
    if "it" in query.words and query.kind == "now" and query.is_yes_no and not pronouns:
        # "Is it still there?" is of the van, and not of whoever was sought in it.
        doers = [each for each in spoken_of if each.is_only_an_it or each.place]
        return [each for each in spoken_of if not (each in doers and w.is_someone(each.noun))]
    lone = [each for each in spoken_of if each.noun in HE_OR_SHE and not each.is_several]
    people = {each.noun for each in spoken_of if w.is_someone(each.noun) and not each.is_only_an_it}
    if pronouns != {PERSON.noun} or not lone or not (len(people) > 1 or _OF_THEM.search(query.text)):
        return spoken_of
    # "They" are more than he or she: a group that has been spoken of, or else everyone.
    is_passed_over = next(each for each in spoken_of if each in lone or not each.is_only_an_it) in lone
    return (
        [each for each in spoken_of if each.is_several and not each.is_only_an_it]
        if is_passed_over
        else spoken_of
    )


def _all_explained(query: Query, spoken_of: list[Subject]) -> tuple[Subject, ...]:
    is_ending = bool({"stop", "finish", "start", "begin"}.intersection(query.words[-1:]))
    is_ending |= query.kind == "when" and query.words[-1:] == ["time"]  # "When was the first time?"
    subjects: tuple[Subject, ...] = ()
    for each in query.subjects:
        named = [replace(one, act="") for one in subjects]
        if each.noun in HE_OR_SHE:  # who isn't "the cones"
            named = [one for one in named if plural(one.noun or "one").split()[-1] not in query.words]
        meant = explained(each, [*named, *spoken_of], is_ending)
        if replace(meant, is_leaving=False) in (replace(one, is_leaving=False) for one in subjects) and (
            meant in subjects or "it" in query.words
        ):  # "Before or after it?" sets it against another
            meant = explained(each, [one for one in spoken_of if one.noun != meant.noun])
        subjects += (replace(meant, owner=None) if _ANY_OF_THEM.search(query.text) else meant,)
    return subjects


def _of_any_other(query: Query, spoken_of: list[Subject]) -> Query | None:
    """The one that has been seen is no "other bird"."""
    subject = query.subjects[0] if len(query.subjects) == 1 else PERSON
    if not re.search(rf"\bany other {re.escape(plural(subject.noun or 'one'))}\b", query.text):
        return None
    was_denied = spoken_of and spoken_of[0].is_only_an_it
    if was_denied or w.is_someone(subject.noun) or subject.thing != subject.noun or not query.is_presence:
        return None
    return replace(query, subjects=(Subject(f"two {plural(subject.noun)}", is_only_an_it=True),))


def _is_of_anyone_else(query: Query, spoken_of: list[Subject]) -> bool:
    """Than someone who has been seen, and who would otherwise make it a yes."""
    is_asked = query.is_presence or (
        query.kind == "ever" and query.when == When()
    )  # a period may leave him out
    is_known = any(w.is_someone(each.noun) and not each.is_only_an_it for each in spoken_of[:3])
    is_known &= query.is_presence or "them" not in query.words  # then a second person is no news
    return bool(
        is_asked
        and _ANYONE_ELSE.search(query.text)
        and is_known
        and query.subjects == (PERSON,)
        and not (query.is_leaving or query.anchor)
    )


def _of_the_same_absence(query: Query, previous: Query) -> Query:
    """As "For how long?" is, after "Was the room empty?" or "Did he leave?"."""
    has_left = previous.kind == "ever" and previous.is_leaving and not _IN_VIEW.search(query.text)
    if has_left and query.kind != "duration":
        return replace(query, is_leaving=True)
    return replace(query, asks_if_empty=query.asks_if_empty or previous.asks_if_empty or has_left)
