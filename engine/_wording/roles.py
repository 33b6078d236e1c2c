"""A tagged sentence's subjects, each with its looks, its act, and whether it comes or goes."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._base import with_article
from longwatch.engine._wording.acts import POSTURES, doing, is_passive, undergoing
from longwatch.engine._wording.directions import closeness_in
from longwatch.engine._wording.names import LAST_BUT_ONE, is_a_trait, named, place_in, with_trait
from longwatch.engine._wording.poses import held_pose
from longwatch.engine._wording.subjects import CLOSE, EARLIER_THING, PERSON, STILL, Subject
from longwatch.engine._wording.tagger import Parse

_HAVING = re.compile(
    r"(?:not )?(?:wear\w*|wore|carr\w+|holding|ha[sd]|have|got) "
    r"(?!(?:up|on|in|into|out|off|to)\b|.*(?:thing|hand|arm)\b)"
)
_ENDS = w.LEAVING | w.word_set(
    "stop stops stopped finish finishes finished quit end ends ended cease done until till off out up"
)
_GOES_OUT = re.compile(r"\b(go|goes|gone|went) (out|off)\b")
_RANKED = re.compile(r"^(?:who|that) (?:came(?: in| by)?|arrived|(?:walked|got) in|entered) (\w+)")
_IN_VIEW_NOW = re.compile(
    r"(?:who|that) (?:is(?: \w+ing)?|\w+s) (?:t?here|in view|(?:in|at) the \w+) (?:right )?now"
    r"|(?:who|that) (?:has )?just (?:c[oa]me|walked|got) in|(?:who|that) (?:has )?just (?:arrived|entered)"
    r"|(?:(?:who|that) is )?presently|(?:who|that) is currently"
)
_STANDSTILL = re.compile(
    r"\b(?:stop\w* (?:walking|moving|driving)|(?:st(?:and|ood|ay)|s[ia]t|l(?:ie|ay)|ke(?:ep|pt))\w* still"
    r"|c[oa]me to a (?:stop|halt|standstill))\b"
)
_JUST_GONE = re.compile(
    r"(?:who|that) (?:has |had )?(?:just |last )(?:left|went|gone|walked (?:out|off|away))"
)
_REMOVAL = re.compile(rf"{w.REMOVED}|put away|(?:taken|removed)(?: (?:off|from)\b.*)")
_PUTTING_DOWN = re.compile(r"(?:placed|put|set|dropped off)(?: down)?( (?:on|onto|in|into) .*)?")
_BESIDE = w.word_set("past near by beside at to around behind")
_EMPTIED = re.compile(rf"\b({w.CONTAINER}) (?:\w+ ){{0,2}}(?:empty|bare)\b(?! of)")
_TIME_SINCE = re.compile(r"how (?:long|much time) (?:has it been |is it |has passed )?since\b.* last\b")
_WAY = w.word_set("past by through across in along")  # after any verb of coming
_ON, _OWNING = w.word_set("on onto into at to"), w.word_set("his its their my")
_SIZES = w.word_set("small little tiny big large huge")
_STARTS = w.word_set("start starts started begin begins began")


class Role(NamedTuple):
    subject: Subject
    event: str = ""  # "come", "leave" or "away", as the tagger's flags
    is_named: bool = True
    is_shown: bool = True  # False if one picture can't show its act, which is then left out
    is_plain: bool = True  # as an `Act` is


def role_of(parse: Parse, tag: str) -> Role:
    """`tag` is "a" or "b". One that isn't named is whatever was last spoken of."""
    parts = tag, f"{tag}+", f"{tag}!"
    name, trait, act = _spans(parse, tag)
    subject = named(name, is_described=bool(trait)) if name else None
    is_of_anyone = parse.kind in ("who", "list", "most") or (act and "any" in parse.span(""))  # "any dancing"
    unnamed = PERSON if tag == "a" and is_of_anyone else EARLIER_THING
    event = "" if act == ["move"] else _event(parse, tag)  # what moves need not go
    role = Role(with_trait(subject or unnamed, trait), event, subject is not None)
    if subject and w.SWITCHED.intersection(subject.noun.split()) and _GOES_OUT.search(" ".join(parse.tokens)):
        return Role(subject.having("that is off"))
    role = role._replace(subject=_with_its_visit(role.subject, parse, tag, bool(act)))
    if role.event == "away" and re.search(rf"\b({w.PLACE}|{w.PARKING})$", role.subject.noun):
        return Role(EARLIER_THING, "away", is_named=False)  # an empty place is nobody's being there
    if tag == "a" and subject and not role.event and (user := _user_of(subject, parse)):
        return Role(replace(user, ordinal=role.subject.ordinal))
    if followed := _followed(role, parse, tag):
        return followed
    if role.event == "away" and not role.is_named and (emptied := _EMPTIED.search(" ".join(parse.tokens))):
        return Role(Subject(with_article(emptied[1]), "that is empty"))
    if name and subject is None and parse.kind not in ("who", "list"):  # it is abstract
        return role._replace(is_shown=False)
    if act and is_passive(act) and (undergone := _undergone(role, act, parse, tag)):
        return undergone
    # In "What had he in his hand?" the place is what is asked about, and doesn't say who he is.
    return with_act(
        role, act, [] if parse.kind in ("look", "detail", "doings", "way") else parse.after(*parts)
    )


def _undergone(role: Role, act: list[str], parse: Parse, tag: str) -> Role | None:
    """Where the act is done to it. To be collected is to leave, and to be put down is to come."""
    clause, said = parse.tokens if tag == "a" else parse.after("a", "a+", "a!"), " ".join(act)
    if role.is_named and (w.BE | {"get", "got"}).intersection(clause):
        if parse.kind in ("ever", "when") and _REMOVAL.fullmatch(said):
            return Role(replace(role.subject, ordinal=-1), "leave")
        if placing := _PUTTING_DOWN.fullmatch(said):
            return with_act(role._replace(event="come"), [], (placing[1] or "").split())
    if not w.BE.intersection(clause):
        return None
    is_lasting = parse.kind == "long" and "being" in clause
    undergone = undergoing(role.subject, act) if parse.kind == "ever" or act == ["moved"] else None
    undergone = replace(role.subject, act=f"being {said}") if is_lasting else undergone
    return role._replace(subject=undergone or role.subject, is_shown=bool(undergone), is_plain=False)


def _with_its_visit(subject: Subject, parse: Parse, tag: str, has_an_act: bool) -> Subject:
    said = " ".join(parse.after(tag, f"{tag}+", f"{tag}!")) if parse.span(tag) else ""
    if _IN_VIEW_NOW.match(said) or _JUST_GONE.match(said):
        return replace(subject, ordinal=-1, is_gone=bool(_JUST_GONE.match(said)))
    if parse.kind == "when" and "again" in parse.flags and subject.is_pronoun and not has_an_act:
        return replace(subject, turn="next")  # "When did she get back?"
    is_started = has_an_act and _STARTS.intersection(parse.tokens) and parse.kind == "when"
    ranked = _RANKED.findall(" ".join(parse.after("a", "a+")))
    placed = ["penultimate"] if re.search(LAST_BUT_ONE, " ".join(parse.tokens)) else parse.span("o")
    place = place_in(placed or ranked or ["first"] * bool(is_started)) if tag == "a" else None
    return subject if place is None else replace(subject, ordinal=place)


def _followed(role: Role, parse: Parse, tag: str) -> Role | None:
    """With an act that is found by following its doer."""
    start = next((at for at, each in enumerate(parse.tags) if each.startswith(tag)), 0)
    others = (at for at, each in enumerate(parse.tags) if at > start and each[:1] in {"a", "b"} - {tag})
    said = " ".join(parse.tokens[start : next(others, None)])
    is_timed = tag == "b" or parse.kind in ("ever", "when", "long", "times", "order", "which", "gap")
    if is_timed and (event := closeness_in(said, role.subject.noun)):
        return Role(
            replace(role.subject, act=CLOSE), event.removeprefix("come"), role.is_named, is_plain=False
        )
    if _STANDSTILL.search(
        " ".join([*parse.after(tag, f"{tag}+"), *parse.span(f"{tag}!"), *parse.after(f"{tag}!")])
    ):
        return Role(replace(role.subject, act=STILL), is_named=role.is_named, is_plain=False)
    return None


def _spans(parse: Parse, tag: str) -> tuple[list[str], list[str], list[str]]:
    """A subject's name, looks and act, with the tagger's common slips put right."""
    parts, parse = (tag, f"{tag}+", f"{tag}!"), _completed(parse)
    name, trait, act = map(parse.span, parts)
    if trait[1:2] in (["a"], ["an"], ["the"]) and not is_a_trait(trait):
        return name, [], trait  # "push a cart"
    if trait[:1] in (["a"], ["an"], ["the"]) and parse.tokens[parse.tags.index(parts[1]) - 1] in _BESIDE:
        trait = []  # "past a bicycle" is where, and not who
    if act[:1] in (["the"], ["a"]) or (act == ["out"] and trait):  # "on the floor", "out walking a dog"
        act = []
    if act == ["on"] and name and w.is_alive(name[-1]):  # on the screen
        act = []
    if tag == "a" and not (name or act) and parse.tokens[0] == "who" and _is_a_deed(parse.tokens[1:2]):
        said = re.sub(r" (?:the )?(?:longest|most)$", "", " ".join(parse.tokens[1:])).split()
        return name, trait, list(itertools.takewhile(lambda word: word not in w.PREPOSITIONS, said))
    if not act and [word for word in parse.after(*parts) if word not in w.FILLERS] == ["move"]:
        return name, trait, ["move"]
    is_open = tag == "a" and name and parse.kind in ("ever", "is") and not parse.flag("leave", "away")
    return name, trait, act or (_passed_over(parse) if is_open else [])


def _is_a_deed(words: Sequence[str]) -> bool:
    return any(word.endswith("ed") and word not in w.VERBS | {"used", "followed"} for word in words)


def with_act(role: Role, words: list[str], rest: Sequence[str] = ()) -> Role:
    """`rest` follows the act's words, and may name a place."""
    if words and re.fullmatch(
        "(do|did|doing) (that|it|this|so)", " ".join(words if words[1:] else [*words, *rest])
    ):
        return Role(EARLIER_THING, role.event, is_named=False)
    if words[1:] and _HAVING.match(" ".join(words)) and not held_pose(" ".join([*words, *rest[:3]])):
        return role._replace(subject=with_trait(role.subject, words))
    if not words and rest[1:2] in (["a"], ["an"]) and rest[0] in ("leave", "left", "walk", "walked"):
        words, role = list(rest), role._replace(event="")  # "... leave a box", "... walk a dog"
    if not words and rest[1:] and rest[0] in _STARTS:
        words = list(rest)
    if not words and role.event == "leave":  # the place that it left doesn't say who it is
        return role
    if (act := doing(role.subject, words, list(rest))) is None:
        return role._replace(is_shown=False)
    return Role(act.subject, act.event or role.event, role.is_named, is_plain=act.is_plain)


def of_anyone(role: Role) -> Role:
    """For a question that leaves its subject out only because it means people: "Who sat down?"."""
    if role.subject.noun:
        return role
    return role._replace(subject=replace(role.subject, noun=PERSON.noun, is_pronoun=False))


def is_nobody(parse: Parse) -> bool:
    return parse.span("a")[:1] in (["nobody"], ["no"], ["no-one"], ["none"])


def is_everyone(parse: Parse) -> bool:
    return bool(w.EVERYONE.intersection(parse.span("a")[:1])) or "they all " in " ".join(parse.tokens)


def _user_of(thing: Subject, parse: Parse) -> Subject | None:
    """Who is in view, if the question is of the thing's being in use."""
    rest = parse.tokens[max(at for at, tag in enumerate(parse.tags) if tag == "a") + 1 :]
    said = " ".join(word for word in rest if word not in w.BE | w.FILLERS)
    is_parking = re.search(rf"\b{w.PARKING}$", thing.noun)
    is_a_place = is_parking or re.search(rf"\b({w.PLACE}|table)$", thing.noun)
    is_in_use = re.match(
        r"(in use|being used|occupied|staffed|manned)\b" + r"|taken\b" * bool(is_a_place), said
    )
    if not is_in_use or parse.kind not in ("is", "ever", "when", "long", "times"):
        return None
    if is_a_place:  # which the camera shows anyway
        return Subject("a car") if is_parking else PERSON
    return replace(PERSON, act=f"using {thing.definite}" if thing.noun else "")


def _passed_over(parse: Parse) -> list[str]:
    """An act that the tagger has left unmarked. To say yes for its doer's being there would be a lie."""
    said = [word for word in parse.after("a", "a+") if word not in w.FILLERS | w.BE]
    is_known = w.VERBS - w.SHOWING | w.PREPOSITIONS | w.AUXILIARIES | w.LINKS | w.DEFINITE | w.INDEFINITE
    # Of an animal, running is only its way of coming.
    if said[:1] in (["run"], ["running"]) and w.ANYONE.intersection(parse.span("a")):
        return said
    if not said or said[0] in is_known - POSTURES or (parse.flag("come") and _WAY.intersection(said[1:3])):
        return []
    if parse.tokens[0] in w.BE and (said[0].endswith(("ing", "less")) or is_passive(said)):
        return said
    return said if said[1:] and (said[0].endswith("ed") or parse.tokens[0] == "did") else []


def _completed(parse: Parse) -> Parse:
    """With the words that can't stand outside a span, where the tagger has left them there."""
    tokens, tags = parse.tokens, list(parse.tags)
    if parse.kind == "which" and "or" in parse.span("a!") and not {"b", "b!"}.intersection(tags):
        split = tokens.index("or")  # "Did he sit or eat first?"
        tags[split:] = ["", *("b!" if tag == "a!" else tag for tag in tags[split + 1 :])]
    for at in range(1, len(tags)):
        before, own = tags[at - 1 : at + 1]
        is_object = before in ("a!", "b!") and own in ("a+", "b+") and not is_a_trait(tokens[at : at + 1])
        is_cut_off = tokens[at - 1] in _OWNING or (tokens[at - 1] in _ON and tokens[at] in w.DEFINITE)
        is_cut_off &= tokens[at + 1 : at + 2] not in (("whole",), ("entire",))
        is_object |= before in ("a!", "b!") and not own and is_cut_off
        is_object |= before in ("a", "b") and tokens[at - 1] in _SIZES and tokens[at] not in w.AUXILIARIES
        is_object |= before in ("a", "b") and tokens[at - 1] in w.COLOURS and tokens[at] == "thing"
        if is_object or (before and tokens[at - 1] in ("a", "an", "any", "the")):
            tags[at] = before
        elif not before and own == "a!" and _is_no_verb(tokens[at - 1], tokens[at]):
            tags[at] = ""
        elif not before and _belongs_to(tokens[at - 1], tokens[at], own):
            tags[at - 1] = own
    return replace(parse, tags=tuple(tags))


def _is_no_verb(before: str, word: str) -> bool:
    return before in ("a", "an", "the", "their") or (before, word) in (("on", "top"), ("on", "the"))


def _belongs_to(word: str, first: str, tag: str) -> bool:
    """To the span that begins after it, with `first`."""
    if first in ("a", "an") and tag in ("a+", "a!") and re.fullmatch(r"ha(ve|s|d)|bring|brought", word):
        return True
    if tag == "a!":
        is_an_object = first in ("him", "her", "them", "it") and word not in w.BE  # which needs its verb
        return is_an_object or (first in _OWNING and word in ("in", "on"))
    if "+" in tag:
        return word == "not" or (first in w.INDEFINITE and bool(_HAVING.match(f"{word} {first}")))
    return tag == "a" and word in w.AMOUNTS


def _event(parse: Parse, tag: str) -> str:
    if tag == "b":
        return parse.flag("b-leave").removeprefix("b-")
    event = parse.flag("come", "leave", "away")
    if parse.kind == "long" and parse.span("a!") and _TIME_SINCE.match(" ".join(parse.tokens)):
        return "away"
    if event == "leave" and parse.span("a!") and not _ENDS.intersection(parse.tokens):
        return ""  # an act's end is meant only if some word says so
    if (
        parse.kind == "when"
        and not (event or parse.span("a!"))
        and parse.after("a", "a+")[:1] in (["left"], ["leave"])
    ):
        return "leave"
    is_empty = is_nobody(parse) and not (event or parse.span("a!"))
    return "away" if is_empty or (is_everyone(parse) and event == "leave") else event
