"""Which of the things that have been spoken of one "he", "it" or "the next one" stands for."""

from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._wording.subjects import PERSON, Subject

HE_OR_SHE = ("a man", "a woman")


def explained(subject: Subject, spoken_of: list[Subject], is_ending: bool = False) -> Subject:
    """With `is_ending`, as in "When did she stop?", an earlier act is meant too."""
    if subject.turn:
        return _in_turn(subject, spoken_of)
    if subject.noun.split()[-1:] == ["one"]:
        return _of_the_same_sort(subject, spoken_of)
    if not subject.is_pronoun:
        return subject
    if earlier := _antecedent(subject, spoken_of, is_ending):
        return _standing_for(subject, earlier, is_ending)
    is_a_claim = subject.noun and (subject.extra or subject.act)
    return replace(subject, owner=replace(subject, extra="", act="")) if is_a_claim else subject


def _in_turn(subject: Subject, spoken_of: list[Subject]) -> Subject:
    """For "the next person" and "the other one", which go on from the latest of their sort."""
    for earlier in (each for each in spoken_of[:2] if each.noun and not each.is_only_an_it):
        if subject.is_pronoun:
            extra = earlier.unplaced.extra * bool(subject.noun)  # "the next one" needn't look like this one
            return replace(subject, noun=earlier.noun, extra=extra, is_pronoun=False).in_turn_after(earlier)
        if subject.noun == earlier.noun or (w.is_someone(subject.noun) and w.is_someone(earlier.noun)):
            return subject.in_turn_after(earlier)
    return explained(replace(subject, turn=""), spoken_of)


def _of_the_same_sort(subject: Subject, spoken_of: list[Subject]) -> Subject:
    """For "the red car or the white one". But "the one in red" is someone."""
    is_dressed = (w.CLOTHES | w.LASTING_LOOKS).intersection(subject.extra.split())
    is_someone = is_dressed or subject.extra.removeprefix("in ") in w.COLOURS
    sort = spoken_of[0].noun if spoken_of and spoken_of[0].noun and not is_someone else PERSON.noun
    return replace(subject, noun=subject.noun.removesuffix("one") + sort.split()[-1])


def _antecedent(pronoun: Subject, spoken_of: list[Subject], is_ending: bool) -> Subject | None:
    has_people = any(w.is_alive(each.noun) for each in spoken_of if not each.is_only_an_it)
    is_they = pronoun.noun == PERSON.noun
    needs_someone = has_people if is_they else pronoun.noun or pronoun.ordinal not in (None, -1)
    is_human = False  # once a person has been passed over, "she" is no cat
    for earlier in spoken_of:
        if not earlier.noun or (earlier.is_only_an_it and needs_someone and not (is_ending and earlier.act)):
            continue
        noun = earlier.noun.split()[-1]
        is_lifeless = has_people and not w.is_alive(noun)
        is_switched = noun in w.PEOPLE and pronoun.extra.startswith("that is")  # nobody is open, or on
        if is_switched or (is_they and is_lifeless and not earlier.is_several):
            continue
        if pronoun.noun not in HE_OR_SHE:
            return earlier
        is_other_sex = _is_of_the_other_sex(pronoun, earlier, spoken_of)
        is_a_thing = is_lifeless or noun in w.THINGS or earlier.extra.startswith("that is")
        if not (is_other_sex or is_a_thing or (is_human and noun not in ("man", "woman", "person"))):
            return earlier
        is_human |= is_other_sex
    return None


def _is_of_the_other_sex(pronoun: Subject, earlier: Subject, spoken_of: list[Subject]) -> bool:
    """An answer may have had the sex wrong, so that counts only if another fits."""
    if {pronoun.noun, f"a {earlier.noun.split()[-1]}"} == set(HE_OR_SHE):
        return True
    fits_another = any(pronoun.noun in (each.noun, each.sex) for each in spoken_of)
    return fits_another and {pronoun.noun, earlier.sex} == set(HE_OR_SHE)


def _standing_for(pronoun: Subject, earlier: Subject, is_ending: bool) -> Subject:
    is_vague = earlier.thing == PERSON.thing and earlier.near is None and earlier.ordinal is None
    found = replace(pronoun, extra="", act="") if is_vague and pronoun.noun else earlier
    if pronoun.extra or pronoun.act:  # "Did she sit down?" may be of any moment of her stay
        owner = found.owner or replace(found.unplaced, act="", is_only_an_it=False)
        is_sexed = pronoun.noun in HE_OR_SHE and owner.thing == PERSON.thing
        claim = replace(owner, noun=pronoun.noun if is_sexed else owner.noun).having(pronoun.extra)
        found = replace(claim, near=None, ordinal=None, act=pronoun.act, owner=owner)
    elif pronoun.noun and not (is_ending and earlier.act):
        found = replace(found, act="")
    sex = pronoun.noun if pronoun.noun in HE_OR_SHE else found.sex
    found = replace(found, is_leaving=pronoun.is_leaving, is_only_an_it=False, sex=sex)
    if pronoun.ordinal is None:
        return found
    return replace(found, ordinal=pronoun.ordinal, near=None, is_gone=pronoun.is_gone)
