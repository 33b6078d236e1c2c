"""The words that the tagger has marked as a name, or as looks, as a thing that can be looked for."""

import re
from collections.abc import Sequence
from dataclasses import replace

import longwatch.engine._wording.words as w
from longwatch.engine._base import PAIRS, plural, singular, with_article
from longwatch.engine._wording.subjects import TURNS, Subject, Turn, noun_of, read_subject

LAST_BUT_ONE = r"\b(?:(?:second|next)[- ](?:to[- ])?last|last but one)\b"
# The check knows "a woman with dark hair" better than "a dark-haired woman".
_NAMES = (
    (r"^(?:there |(?:any|one|some|each|either|both|all) )?of |^there | 's$| else$| and$", ""),
    (r"\bthe (?:very\b ?|most (?=recent))", "the "),
    (r" (?:besides|other than|apart from|except) .*", ""),
    (LAST_BUT_ONE, "penultimate"),
    (rf"^the ({'|'.join(w.ORDINALS)})(?: one)? of (?:(?:the|those|these|my|our) (?=\w))?", r"the \1 "),
    (rf"^(?:an?|the) ({'|'.join(w.ORDINALS)})(?: them| th[eo]se)?$", r"the \1 one"),
    (r"^(?:the|an?) (\w+er) of the two (?=\w)", r"the \1 "),
    (r"^any (?:earlier|later|more|others)$", "one"),
    (r"^the earlier (?=\w+$)", "the first "),
    (r"^the later (?=\w+$)", "the last "),
    (r"^the middle (?=one|person|visitor|customer)", "the second "),
    (r"^(?:(?:neither|none) of them|(?:th[eo]se|all) (?:three|four|five))$", "they"),
    (r"^an? (?:kind|sort|type)s? of |^(?:different )?(?:kind|sort|type)s of ", ""),
    (r"\b(?:no one|none)$", "nobody"),
    (r"^(?:(?:the )?(?:two|both|pair) of them|they (?:both|all|each))$", "they"),
    (r"^(?:both|multiple|a (?:couple|pair) of)\b(?! \w+ses| scissors)", "two"),
    (r"^a pair of (?=\w+ses|scissors)", ""),
    (r"^(?:(?:an?|the|that) (?:couple|pair)|(?:the|those|these) two)$", "two people"),
    (r"^(?:all )?(?:the|those|these) (?:six|seven|eight|nine|ten|\d\d?) (?=\w+s$|people$)", "the "),
    (r"^the one (?=\w+$)", "the "),
    (r"^the (?:class|crowd|audience|team)$", "the people"),
    (r"^.* 's (?=\w)", "the "),
    (r"(?<=\w) (?:i|he|she|they|we)$", ""),
    (r"\b(blonde?|brunette)(?: one)?$", r"\1 woman"),
    (r"\bredhead$", "woman with red hair"),
    (
        rf"\b(?<!-)(?!the |an? |t-)((?:light |dark )?\w+)[- ](hair|{'|'.join(sorted(w.CLOTHES))})(?:ed)? "
        r"(\w*man|guy|lady|person|girl|boy|kid|child|one)$",
        r"\3 with a \1 \2",
    ),
    (rf"^((?:the |that )?)({'|'.join(sorted(w.CLOTHES))}) (\w*man|guy|lady|girl|boy|kid)$", r"\1\3 in a \2"),
    (r"^((?:the |that )?)(ponytail|beard|backpack|umbrella) (\w*man|guy|lady|girl)$", r"\1\3 with a \2"),
)
_TRAITS = (
    (r"^(?:(?:who|that|which|is|was|are|were|dressed|all) )+| ,", ""),
    (r" (?:when|while|as|before|after|both times|on (?:his|her|their|the) way)\b.*", ""),
    (r"^(?:not (?:wear|carry|hold)ing|with no)\b", "without"),
    (r"^(?:wore|wears?|worn|(?:ha[sd]|have)(?: got)? on)\b", "wearing"),
    (r"^(?:ha[sd]|have|got)(?: got)? (.+) on$", r"wearing \1"),
    (r"^(?:ha[sd]|have|having|got|brought|bring\w*|carr(?:y|ie[sd])|held|holds?|w)\b(?: got)?", "with"),
    (
        r" on (?:his|her|their|the) (?:head|face)$| (?:at (?:any|some) point|first)$|^with (?:him|her|them)$",
        "",
    ),
    (r"^(?:entirely|completely|fully) |^in (?:his|her|their) \w+ies$", ""),
    (r"^as\b", "looking like"),
    (r" (?:on|away|off|(?:with|on) (?:him|her|them))$", ""),
    (r"(?<=\w )(?:the|my|our|his|her|their|that|those|any|some)\b", "a"),
)
_TIME_OF_VISIT = {"recent": -1, "recently": -1, "newest": -1, "initially": 0, "initial": 0, **w.ORDINALS}
_TIME_OF_VISIT |= {"penultimate": -2, "previous": -1, "current": -1}


def named(words: list[str], is_described: bool = False) -> Subject | None:
    """All of `words` are the name. None if it is of no thing."""
    text = _rewritten(words, _NAMES)
    if text in w.PRONOUNS or text in ("those", "these", "this"):
        return Subject(w.PRONOUNS.get(text, ""), is_pronoun=True)
    if " or " in text:
        first, second = (named(each.split()) for each in text.split(" or ", 1))
        return first.having(f"or {second.thing}") if first and second else first or second
    if " and " in text and not w.COLOURS.intersection(text.split(" and ")[0].split()[-1:]):
        return named(re.sub(r" and (?:the |an? |my )?", " with a ", text, count=1).split())
    name, *trait = re.split(r" (?=(?:with|in|of|wearing) )", text, maxsplit=1)
    own = [
        word for word in name.split() if word not in w.DEFINITE | w.INDEFINITE | w.IDLE | {",", "'s", "all"}
    ]
    place = place_in(own[:1]) if own[1:] or name.startswith("the") else None
    own = own[place is not None :]
    turn: Turn = next(
        (each for each in TURNS if re.fullmatch(rf"the {each}(?: (?!door)\w*[^s\W])?", name)), ""
    )
    if own in ([], ["one"], ["ones"]) and not (trait or is_described):
        return Subject("", ordinal=place, turn=turn, is_pronoun=True)
    if own[1:] and own[0] in w.AMOUNTS and not name.startswith("a "):  # "a two year old"
        is_known = name.split()[0] in w.DEFINITE  # "the two men" are found by finding one
        noun = noun_of(own[1:]) if is_known else f"{w.AMOUNTS[own[0]]} {plural(noun_of(own[1:]))}"
    elif own and (own[-1] in w.NO_THING or w.is_abstract(own[-1])) and own[0] not in w.WRITTEN:
        return None
    else:
        noun = noun_of(
            [*own, "one"]
            if w.COLOURS.issuperset(own) and not (own and re.match(r"an? |.*light$|.*orange$", name))
            else own
        )
    turn = (
        turn if w.is_alive(noun) or turn != "other" or noun.split()[-1] in w.VEHICLES else ""
    )  # "the other door"
    is_in_view = name.startswith("this ") and noun.split()[-1] in w.PEOPLE
    subject = Subject(noun, ordinal=-1 if is_in_view else place, turn=turn, is_gone=" previous " in name)
    return with_trait(subject, " ".join(trait).split())


def with_trait(subject: Subject, words: list[str]) -> Subject:
    link, *rest = _rewritten(words, _TRAITS).split() or [""]
    if not link:
        return subject
    if not (link in w.PREPOSITIONS or link.endswith("ing")):  # "How many of them were women?", "... white?"
        return _of_a_sort(subject, [link, *rest])
    if link in ("at", "by", "near", "beside", "from"):  # where it is, the camera shows anyway
        return subject
    if rest[:1] in (["a"], ["an"]) and rest[1:]:
        if rest[1] in w.WRITTEN and rest[2:]:
            # The model reads writing well, but may not agree on what to call the thing that it is on.
            return replace(subject, noun=noun_of(rest[1:]), is_pronoun=False)
        name, last = " ".join(rest[1:]), rest[-1]
        is_one = "and" in rest or (singular(last) == last and last not in PAIRS | w.UNCOUNTED | {"hair"})
        rest = [with_article(name) if is_one else name]
    return subject.having(" ".join([link, *rest])) if set(rest) - w.INDEFINITE else subject


def _of_a_sort(subject: Subject, words: list[str]) -> Subject:
    """For looks that have no "in" or "with" before them."""
    if words[0].removesuffix("less") in w.CLOTHES and words[0].endswith("less"):
        return subject.having(f"without {with_article(words[0].removesuffix('less'))}")
    if words[0] in ("his", "her", "their") and words[1:]:
        return with_trait(subject, ["with", *words[1:]])
    sort = subject if words[0] in w.PRONOUNS else named(words) or subject
    if not subject.noun or subject.is_pronoun:
        return sort
    if w.is_someone(subject.noun) and not (w.COLOURS.issuperset(words) or w.is_someone(sort.noun)):
        return subject
    return replace(sort, noun=sort.noun.replace(" one", f" {subject.bare}"))


def is_a_trait(words: Sequence[str]) -> bool:
    return bool(re.match(r"(in|on|at|by|near|with|without|\w+ing)\b", _rewritten(words, _TRAITS)))


def place_in(words: list[str]) -> int | None:
    return next((_TIME_OF_VISIT[word] for word in words if word in _TIME_OF_VISIT), None)


def first_thing(words: Sequence[str]) -> Subject | None:
    """The first that the sentence takes for granted, and that doesn't fill the picture or mark another."""
    things = (read_subject(words[at:])[0] for at, word in enumerate(words) if word in w.DEFINITE)
    return next((each for each in things if each and each.noun and is_findable(each)), None)


def is_findable(subject: Subject) -> bool:
    return not (w.SURROUNDINGS | w.MARKINGS).intersection(subject.noun.split()[-1:])


def _rewritten(words: Sequence[str], rewrites: tuple[tuple[str, str], ...]) -> str:
    return w.rewritten(" ".join(words), rewrites).strip()
