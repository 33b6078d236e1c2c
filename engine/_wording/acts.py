"""What a sentence says of its subject, as far as one picture could show it."""

import itertools
import re
from dataclasses import replace
from typing import NamedTuple

import longwatch.engine._wording.words as w
from longwatch.engine._base import PAIRS, singular, with_article
from longwatch.engine._wording.directions import is_of_changing_place, part_in
from longwatch.engine._wording.poses import held_pose, is_of_the_body
from longwatch.engine._wording.subjects import MOVING, Subject, read_subject

MAX_ACT_WORDS = 7  # more is a story, not a picture
_PARTICLES = w.word_set("up down off out in over back away around")
_NO_PLACE = w.word_set(
    "screen camera cam webcam video clip meeting session site "
    "left right way front back middle corner distance background end own"
)
_PLACING = w.word_set("on onto under in into inside behind across")
_WATCHED = re.compile(
    rf"\b(?!bed|sofa|couch|chair|pool)({w.PLACE}|{w.PARKING}|door\w*|morning|afternoon|evening|night)\b"
)
_ON_A_LAWN = re.compile(r"\b(?:on|onto|across|over|cross\w*) (?:the|my|our) (?:\w+ )?(grass|lawn)\b")
_A_WORKING_FLOOR = re.compile(r"(?:shop|factory|warehouse|sales) floor")
_AT_A_THING = re.compile(r"(?:at|by|in front of|next to) the (?!table|desk|counter|camera|gate|entrance)")
POSTURES = w.word_set("standing sitting lying kneeling crouching running")
_BEFORE_THE_VERB = w.BE | w.FILLERS | w.word_set("to seen")
# These say nothing of what a picture would show.
_UNSEEN = w.word_set(
    "leaving getting having starting beginning finishing ending stopping happening seeming "
    "needing wanting knowing liking forgetting missing saying telling asking seeing"
)
_NO_VERB = w.PREPOSITIONS | w.LINKS | w.DEFINITE | w.INDEFINITE | w.AUXILIARIES | {"not", "never"}
_NOT_IN_AN_ACT = (w.LINKS | w.NO_THING | set(w.PRONOUNS) | {","}) - w.word_set(
    "camera his her their its one something"
)
_UNMOVED = w.BE | w.FILLERS | w.STAYING | w.COMING | w.LEAVING
# Other verbs say more than that the two are together: to fall off a bike is not just to be with one.
_BRINGING = w.word_set(
    "leaving delivering riding driving pulling dragging wheeling putting placing having getting"
)
# A hand that is held to the camera is often all that is in view of its owner.
_SHOWN_ALONE = re.compile(
    r"^(?!.*\b(its|back)\b).*\b(screen|camera|cam|webcam|front|lens|view|frame|shot|picture)\b"
)
_STATE_AFTER = {"opening": "open", "closing": "closed", "shutting": "closed"}
_WORN = rf"(?:an?|the|my|his|her|their) (?:\w+ )?(?:{'|'.join(sorted(w.CLOTHES))})\b"
_TAKE = "(?:take[sn]?|took)"
_CUTTING_ACROSS = re.compile(r"(?:start\w* )?cut\w* (?:across|through) the ")
_MINE = r"(?:his|her|their|my)"
_POSTURE_AS_A_PLACE = {
    "sitting": rf"(?:all |still )*in {_MINE} (?:seats?|chairs?)$",
    "standing": rf"(?:all |still )*on {_MINE} feet$",
}
_TO_A_GOAL = re.compile(
    rf"\w+ (?:(?:down|up|over|back|right) )?(?:to|near|over|onto) (?:the|an?|its|{_MINE}) \w"
)
# A change is the start or the end of something that a picture shows.
_AS_SEEN = (
    (r"\b(?:f[ae]ll(?:s|en|ing)? asleep|(?:go|goes|went) to sleep|(?:doze|nod)s? off)\b", "start sleeping"),
    (r"\b(?:wakes?|woken?|waking)(?: up)?\b", "stop sleeping"),
    (r"\basleep\b", "sleeping"),
    (r"\b(?:gets?|got) up(?:(?=\W*$| from)| out of .*)", "stand up"),
    (rf"\b(?:puts? on ({_WORN})|puts? ({_WORN}) on(?=\W*$))", r"start wearing \1\2"),
    (rf"\b(?:(?:{_TAKE} off|remove[sd]?) ({_WORN})|{_TAKE} ({_WORN}) off\b)", r"stop wearing \1\2"),
    (r"^(?:get|gets|getting|got|ha[sd]|have) (?:into |in )?an? \w*fight\b.*", "fighting"),
    (r" at all$", ""),
    (
        r" (?:way|suddenly|right)(?= (?:over|back|up|down)\b)|(?: the)? (?:highest|lowest|widest|furthest)$",
        "",
    ),
    (
        r"^(?:go|goes|gone|went|turn\w*|c[oa]me|ben[dt]) (?:\w+ )?to (?=eat|drink|look|feed|pick|sleep|read)",
        "",
    ),
    (r"^(?:takes?|took) (?:a while|so long|ages|(?:his|her|their) time)\b.*", "stay"),
    (r"^(?:walk|r[au]n|ma[kd]e|making|go|went|dr[io]v)\w* (?:off|away|out) with\b", "carrying"),
    (r"^(hand|arm)s? (?:up|raised)$", r"raising their \1"),
    (r"^(?:gets?|got) down on(?:to)? (?=the (?:floor|ground))", "sitting on "),
    (r"^(?:t(?:ake|akes|ook)|ha(?:ve|s|d)) a (?:sip|drink|swig)\b.*", "drinking"),
    (r"^t(?:ake|akes|ook) a (?:photo|picture|selfie)\b.*", "photographing"),
    (r"^out of (?:his|her|their) (?:seat|chair)s?$", "standing"),
    (r"^(?:attend|chill)\w*\b.*", "stay"),
    (r"^stop\w* (?:to|for a) ", ""),
    (r"^awake$", "not sleeping"),
    (r"^(?:t(?:ake|akes|aking|ook) a seat|(?:stay\w* )?seated)\b", "sitting"),
    (r"^(?:\w+ )?(an?|one|his|her|their|my) (hand|arm)s? (?:up|raised)$", r"raising \1 \2"),
    (
        r"^(?:\w+ )?((?:both |his |her |their |my )+(?:hand|arm)s?) (?:up |raised )?(?:over|above)\b",
        r"raising \1 above",
    ),
    (r"^(?:\w+ )?(both (?:hands|arms)) (?:up|raised)$", r"raising \1"),
    (r"^(?:get|gets|getting|got|climb\w*) out of (?:the |his |her |their )?", "stop in the "),
    (r"^us(?:e|es|ed|ing) (?=the (?:\w+ )?(?:table|desk|\w*room)$)", "at "),
    (
        r"^(?:(?:have|has|had|keep\w*|hold\w*|puts?) (?:an?|his|her|their|my) )?hands? "
        r"(?:on|(?:at|to)(?= \w+ (?:face|chin|head|mouth)))\b",
        "touching",
    ),
    (
        rf"^(?:tak\w+|took|mov\w+|remov\w+) {_MINE} hands? (?:off|(?:away )?from)(?: of)?\b",
        "stop touching",
    ),
    (
        rf"^(?:gets?|got|tak\w+|took|pull\w*) (?:out {_MINE} (\w+[^s])|{_MINE} (?!hand)(\w+[^s]) out)$",
        r"holding a \1\2",
    ),
    (r"^(?:clos|shut)\w* ((?:his|her|their|its|my) (?:eyes|mouth))$", r"has \1 closed"),
    (r"^out of (?:the |his |her |their )?", "not in the "),
    (r"^(?:(?:start|beg[aiu]n|keep|kept|continue)\w* (?:to )?)", "start "),
    (r"^(?:stop|finish|quit)\w* (?=\w+ing\b)", "stop "),
)


class Act(NamedTuple):
    subject: Subject
    event: str = ""  # "leave" if the act's end is meant, and "away" if its absence is
    is_plain: bool = True  # a state, a posture or a thing held, of which the check is surest


def doing(subject: Subject, words: list[str], rest: list[str]) -> Act | None:
    """`rest` follows the act's `words`, if it has any. None if no single picture shows the act."""
    said = " ".join([*words, *rest])
    if (part := part_in(said)) and _is_only_there(subject, words):
        return Act(subject.having(_place(said.split()) * bool(_ON_A_LAWN.search(said))).having(part))
    if not words or _CUTTING_ACROSS.match(said) or _posture_in(said):
        return Act(_placed(subject, said))
    is_cut_off = w.BODY.intersection([words[-1], *rest[2:3]])  # "her feet", "on the desk"
    if is_cut_off and len(rest) == 3 and (pose := held_pose(said)):
        return Act(replace(subject, act=pose))
    return _done(subject, words, rest)


def _done(subject: Subject, words: list[str], rest: list[str]) -> Act | None:
    phase, act = re.findall(r"^(?:(start|stop|not) )?(.+)", as_seen(words))[0]
    event = {"stop": "leave", "not": "away"}.get(phase, "")
    if is_of_changing_place(act):
        return Act(replace(subject, act=MOVING), event, is_plain=False)
    if pose := held_pose(act):
        return Act(replace(subject, act=pose), event)
    verb, *after = act.split()
    words = [verb if verb in w.PREPOSITIONS | w.AUXILIARIES | {"goes"} else singular(verb), *after]
    if w.BEYOND_A_PICTURE.intersection(words):
        return None
    if is_of_the_body(act) and not _SHOWN_ALONE.search(act) and (acting := _acting(subject, words)):
        return Act(acting, event, is_plain=False)
    if handled := _handling(subject, words):
        return Act(handled, event)
    if verb.removesuffix("less") in w.CLOTHES and verb.endswith("less"):  # "shirtless"
        return Act(subject.having(f"without {with_article(verb.removesuffix('less'))}"), event)
    if (state := _state(subject, words)) and not w.PEOPLE.intersection(subject.noun.split()[-1:]):
        return Act(subject.having(state), event)
    if _PARTICLES.union(["on"]).issuperset(words) or verb in w.CONDITIONS:  # "the stove is on", "... is wet"
        return None
    if set(_before_a_preposition(words)) <= _UNMOVED and words[:2] not in (
        ["turn", "back"],
        ["turn", "around"],
        ["turn", "round"],
    ):
        return Act(_heading(_posed(subject, [*words, *rest]), subject, words), event)
    acting = _acting(subject, words)
    return Act(acting, event, is_plain=False) if acting else None


def _heading(posed: Subject, subject: Subject, words: list[str]) -> Subject:
    """With the goal of its going, if that is a thing and nothing else has been made of it."""
    said = " ".join(words)
    is_a_goal = posed == subject and _TO_A_GOAL.match(said) and not _WATCHED.search(said)
    going = _acting(subject, words) if is_a_goal else None
    return replace(posed, goal=going.act) if going else posed


def _is_only_there(subject: Subject, act: list[str]) -> bool:
    """And is something that the detector places."""
    is_placed = not subject.noun or w.is_alive(subject.noun) or subject.noun.split()[-1] in w.VEHICLES
    is_reaching = re.match(r"reach\w* the (left|right)", " ".join(act))
    return is_placed and bool(not act or act[0] in _UNMOVED | w.PREPOSITIONS | {"seated"} or is_reaching)


def _posture_in(said: str) -> str:
    return next((name for name, pattern in _POSTURE_AS_A_PLACE.items() if re.match(pattern, said)), "")


def _placed(subject: Subject, said: str) -> Subject:
    posture = _posture_in(said)
    return replace(subject, act=posture) if posture else subject.having(_place(said.split()))


def as_seen(words: list[str]) -> str:
    return w.rewritten(" ".join(words).replace(" 's", "'s"), _AS_SEEN)


def is_passive(words: list[str]) -> bool:
    is_done = re.search(r"[^e]ed$|^(put|held|hit|cut|made|done|\w+(?:k|d|z|v)en|\w+r[ao]wn)$", words[0])
    return bool(is_done) and not (w.STATES | {"seated", "parked", "on", "off"}).intersection(words)


def undergoing(subject: Subject, words: list[str]) -> Subject | None:
    """Such as "a chair knocked over". None if that leaves nothing to see, as being used or checked does."""
    words = [word for word in words if word not in w.FILLERS]
    if words == ["moved"] or words[:2] == ["moved", "around"]:
        return replace(subject, act=MOVING)
    is_seen = words[1:] and _is_plain(words[1:]) and not re.match(w.REMOVED, words[0])
    return replace(subject, act=" ".join(words)) if is_seen and subject.noun else None


def _is_plain(words: list[str]) -> bool:
    return len(words) <= MAX_ACT_WORDS and not any(
        word in _NOT_IN_AN_ACT or w.is_abstract(word) for word in words
    )


def _state(subject: Subject, rest: list[str]) -> str:
    """Such as "that is open"."""
    said = [word for word in rest if word not in w.FILLERS | w.BE]
    if w.SWITCHED.intersection(subject.noun.split()[-1:]) or _is_switched(subject, said):
        for word, after in itertools.pairwise([*said, ""]):
            if word in ("on", "off") and after not in w.DEFINITE | w.INDEFINITE:
                return f"that is {word}"
    state = next((word for word in _before_a_preposition(said) if word in w.STATES), None)
    state = "closed" if said == ["close"] else state  # but not "close to"
    return f"that is {w.STATES_SAID_AS.get(state, state)}" if state else ""


def _is_switched(subject: Subject, said: list[str]) -> bool:
    return not subject.noun and len(said) == 2 and said[0].startswith(("switch", "turn"))


def _posed(subject: Subject, rest: list[str]) -> Subject:
    """Such as "a cat lying on the sofa", which one picture can tell from one standing on the floor."""
    verb, after = _verb(rest)
    place = _place(rest)
    # One who "stands there" or "sits at the desk" is only said to be there.
    is_meant = (
        place
        or verb not in ("standing", "sitting", "running")
        or (verb == "running" and bool(w.PEOPLE.intersection(subject.noun.split())))
        or after[:1] in (["up"], ["down"])
        or (verb == "standing" and _AT_A_THING.match(said := " ".join(after)) and not _WATCHED.search(said))
        or not (w.PREPOSITIONS | w.HERE).intersection(after)
    )
    is_a_thing = w.THINGS.intersection(subject.noun.split()[-1:])  # a box that "sits" there is just there
    posture = verb if verb in POSTURES and is_meant and not (is_a_thing and verb != "lying") else ""
    return replace(subject, act=f"{posture} {place}".strip()) if posture else subject.having(place)


def _handling(subject: Subject, rest: list[str]) -> Subject | None:
    """Who pushes, walks or drops off a thing is seen with it; a door that is opened is seen open."""
    verb, after = _verb(rest)
    if verb in ("showing", "flashing") and (shown := _shown(after)):
        return shown
    if verb == "walking" and _PARTICLES.intersection(after[:1]):  # down the hall, and not with it
        return None
    after = list(itertools.dropwhile(_PARTICLES.__contains__, after))
    thing, more = read_subject(["the", *after[1:]] if after[1:] and after[0] in w.DEFINITE else after)
    if (
        not (verb and thing and thing.noun)
        or thing.is_pronoun
        or after[0] in w.STATES
        or w.LINKS.intersection(more)
    ):
        return None
    if thing.noun.split()[-1] in w.BODY:
        return Subject(thing.noun) if _SHOWN_ALONE.search(" ".join(rest)) else None
    if verb in _STATE_AFTER:
        return replace(thing, extra=f"that is {_STATE_AFTER[verb]}")
    state = _state(thing, [*{"on", "off"}.intersection(rest[1:2]), *more])
    if state and verb in ("leaving", "turning", "switching", "putting"):
        return replace(thing, extra=state)
    is_new = after[0] in w.INDEFINITE or (verb in w.TAKING and after[0] in w.DEFINITE)
    is_had = verb in (w.TAKING | _BRINGING) - {"using"} or (verb == "dropping" and "off" in rest)
    if not (is_new and is_had) or w.PEOPLE.intersection(thing.noun.split()[-1:]):
        return None
    is_told_apart = subject.extra or subject.is_pronoun or subject.noun.split()[-1] in w.PEOPLE
    if not (subject.noun and (is_told_apart or verb in w.TAKING | {"leaving"})):
        return None
    held = f"{'holding' if verb in ('picking', 'grabbing') else 'with'} {thing.thing}"
    return replace(subject, act=held) if subject.is_pronoun or subject.extra else subject.having(held)


def _shown(after: list[str]) -> Subject | None:
    """To the camera, which may see no more of whoever shows it."""
    words = after[after[:1] == ["you"] :]
    thing = read_subject(words)[0] if set(words[:1]) & (w.DEFINITE | w.INDEFINITE) else None
    return thing if thing and thing.noun and thing.noun.split()[-1] not in w.BODY else None


def _acting(subject: Subject, rest: list[str]) -> Subject | None:
    """Such as "a cat eating"."""
    verb, after = _verb(rest)
    if after[:1] in (["and"], ["or"]):  # "slip and fall"
        verb, after = _verb(after[1:])
    is_own = any(word.removesuffix("s") in w.BODY | w.CLOTHES or word in PAIRS for word in after)
    own = {"a man": "his", "a woman": "her"}.get(subject.noun, "their") if is_own else "the"
    reworded = dict.fromkeys(w.DEFINITE - {"the", "its", *(("his", "her") * is_own)}, own) | {
        "anything": "something",
        "them": "something",
    }
    after = (
        [*after[:-1], "a", {"her": "woman", "him": "man"}[after[-1]]]
        if after[-1:] in (["her"], ["him"])
        else after
    )
    after = [reworded.get(word, word) for word in after if word not in w.FILLERS]
    has_an_object = after and not (w.NO_THING | w.PREPOSITIONS).intersection(after[:2])
    is_empty = verb in _UNSEEN or (verb in ("making", "doing") and not has_an_object)
    is_seen = verb and not is_empty and _is_plain(after)
    return replace(subject, act=" ".join([verb, *after])) if is_seen else None


def _before_a_preposition(words: list[str]) -> list[str]:
    return list(itertools.takewhile(lambda word: word not in w.PREPOSITIONS, words))


def _verb(rest: list[str]) -> tuple[str, list[str]]:
    """The first verb in its form with -ing, and the words after it."""
    verb, *after = list(itertools.dropwhile(_is_before_the_verb, rest)) or [""]
    is_stated = (
        not verb.endswith("ing") and verb not in w.VERBS and w.BE.intersection(rest[: -len(after) or None])
    )
    if not re.fullmatch(r"[a-z]+([^s]|ss)", verb) or is_stated or verb in _NO_VERB:
        return "", []
    return w.with_ing(verb), after


def _is_before_the_verb(word: str) -> bool:
    return word in _BEFORE_THE_VERB or (word.endswith("ly") and not word.endswith(("fly", "ply")))


def _place(words: list[str]) -> str:
    """A thing that it is on or in. The place that the camera watches goes without saying."""
    if lawn := _ON_A_LAWN.search(" ".join(words)):
        return f"on the {lawn[1]}" + " in the foreground" * bool(re.search(r" near(er|est)? ", lawn[0]))
    said = re.sub(r" (?:that|which) (?:is|'s|was) .*", "", " ".join(words))  # which is of another thing
    words = re.sub(r"\w+ 's ", "", said).split()  # "in the baby's room"
    for at, word in enumerate(words[:-2]):
        if word == "on" and words[at + 1] in w.PRONOUNS and words[at + 2] in ("back", "side", "front"):
            return f"on their {words[at + 2]}"
        if (
            word in _PLACING
            and words[at + 1] in w.DEFINITE
            and words[at + 2] not in _NO_PLACE | set(w.PRONOUNS)
        ):
            place, _ = read_subject(["the", *words[at + 2 :]])
            link = "on" if word == "across" else word.removesuffix("to")
            is_within = word.startswith(("in", "across"))
            name = " ".join(words[at + 2 : at + 4])
            is_watched = (is_within and _WATCHED.search(name)) or _A_WORKING_FLOOR.fullmatch(name)
            is_opposite = word == "across" and w.STAYING.intersection(words)  # "sitting across the table"
            return (
                f"{link} {place.definite}" if place and place.noun and not (is_watched or is_opposite) else ""
            )
    return ""
