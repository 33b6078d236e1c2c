"""The one check of whether a thing is in a keyframe. Searches, questions and watches all use it."""

import math

from longwatch.engine._base import Steps
from longwatch.engine._journal.agreement import agreement, odds_of_trait
from longwatch.engine._journal.close_ups import best_region, close_up_of, enlarged, largest
from longwatch.engine._journal.detectable import ANYONE, kind_of
from longwatch.engine._journal.detectors_say import HOPELESS, SURE, detectors_say
from longwatch.engine._journal.index import surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.lighting import LIGHTS, TRUE_IN_THE_DARK, LightTest, light_test
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import HEAD_SLACK, odds_of_amount, odds_of_state, refereed
from longwatch.engine._journal.plain_things import odds_of_plain
from longwatch.engine._journal.spotting import LIKELY, PLAIN, spots
from longwatch.engine._journal.traits import (
    OTHER_SEX,
    Trait,
    act_question,
    alternatives_of,
    amount_of,
    colour_of,
    had_thing,
    head_of,
    mishaps_in,
    one_of,
    takes_reading,
    trait_of,
)
from longwatch.engine._journal.whereabouts import odds_of_whereabouts, whereabouts_in

MAX_PLACED = 12  # of those in one frame

# All in log-odds, but for the gain of the index's score.
MEASURED = 6.0  # of what the light shows, or hides
LEAST_GAIN, CLOSER_WEIGHT = 0.002, 2 / 3
PLAIN_UP_CLOSE = 2.0  # enlarged, much else earns a weaker yes
HOPELESS_IN_A_CROWD, BEYOND_DOUBT = -2.3, 5.0  # a description between these goes to the referee
SEX_WEIGHT = 0.5  # of "a man"'s lead over "a woman", or hers over his
HAD_SLACK = 0.5  # "a man with a dog" is at most this much likelier than "a dog"
HALF_TRUTH_DOUBT = 0.8  # of a description, that the referee doesn't judge
COLOUR_CREDIT, COLOUR_WEIGHT = 0.8, 1.5  # the right colour adds a little, and a wrong one decides


def check(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The log-odds that `thing`, such as "a dog" or "a man in a red coat", is in the keyframe."""
    may_be_on_a_lamp = keyframe.id < 0 and not keyframe.light.is_black  # a zone, or a close-up
    is_for_a_look = may_be_on_a_lamp and LIGHTS.fullmatch(thing)
    if not is_for_a_look and (holds := (yield from deciding_light_test(looker, thing))):
        return MEASURED if holds(keyframe.light) else -MEASURED
    if keyframe.light.is_black and not TRUE_IN_THE_DARK.search(thing):
        return -MEASURED
    if (verdict := keyframe.verdicts.get(thing)) is None:
        verdict = yield from _by_parts(looker, keyframe, thing)
        keyframe.remember(thing, verdict)
    return verdict


def deciding_light_test(looker: Looker, thing: str) -> Steps[LightTest | None]:
    """In a stream whose light hasn't changed, "the light" may be a lamp in view, which takes a look."""
    keyframes = looker.journal.keyframes
    if (holds := light_test(looker.journal, thing)) is None:
        return None
    is_steady = LIGHTS.fullmatch(thing) and len({holds(each.light) for each in keyframes}) == 1
    return None if is_steady and (yield from check(looker, keyframes[0], "a light")) > 0 else holds


def is_plain_in(looker: Looker, keyframe: Keyframe, thing: str, region: int) -> Steps[bool]:
    """With one of the index's regions enlarged. A part of a door doesn't show whether it is open."""
    if trait_of(thing):
        return False
    closer = yield from looker.part(keyframe, surroundings_of(region))
    return (yield from check(looker, closer, thing)) >= PLAIN_UP_CLOSE


def _by_parts(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """Neither model follows "or" or "without", and both agree to a whole of which they see half."""
    owner, _, lacked = thing.partition(" without ")
    if lacked:
        verdict = yield from check(looker, keyframe, owner)
        return verdict if verdict <= 0 else min(verdict, -(yield from check(looker, keyframe, lacked)))
    if either := mishaps_in(thing) or alternatives_of(thing):
        verdicts = []
        for each in either:
            verdicts.append((yield from check(looker, keyframe, each)))
        return max(verdicts)
    return (yield from _judge(looker, keyframe, thing))


def _judge(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    if (placed := (yield from _in_its_place(looker, keyframe, thing))) is not None:
        return placed
    if trait := trait_of(thing):
        return (yield from _with_a_trait(looker, keyframe, thing, trait))
    if (plain := (yield from odds_of_plain(looker, keyframe, thing))) is not None:
        return plain
    verdict = yield from _weighed(looker, keyframe, thing)
    is_sex_in_doubt = thing in OTHER_SEX and HOPELESS_IN_A_CROWD < verdict < PLAIN_UP_CLOSE
    if is_sex_in_doubt and (close_up := (yield from close_up_of(looker, keyframe, thing))):
        return (yield from _by_sex(looker, keyframe, close_up, thing))
    verdict += (say := (yield from detectors_say(looker, keyframe, thing, verdict)))
    if say <= 0 and HOPELESS < verdict < SURE and looker.journal.index and head_of(thing) == thing:
        return (yield from _look_closer(looker, keyframe, thing, verdict))
    return verdict


def odds_in_place(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[list[float]]:
    """Of "a man on the lawn", for each one that the detector sees, likeliest first."""
    if (placed := whereabouts_in(thing)) is None:
        return []
    (one, grounds), kind, odds = placed, kind_of(head_of(thing)), []
    for spot in largest((yield from spots(looker.journal.index, keyframe, kind, LIKELY)) or [], MAX_PLACED):
        own = math.inf
        for ground in grounds:
            own = (
                min(own, (yield from odds_of_whereabouts(looker, keyframe, spot, ground))) if own > 0 else own
            )
        is_named = head_of(one) == one and (exact := kind_of(one)) and exact.is_exact
        if own > 0 and not (is_named and (spot.probability >= PLAIN or kind == ANYONE)):
            own = min(
                own, (yield from check(looker, (yield from enlarged(looker, keyframe, spot, one)), one))
            )
        odds.append(own)
    return sorted(odds, reverse=True)


def _in_its_place(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float | None]:
    """None unless a ground is named, and the detector sees the thing's kind."""
    least = amount[0] if (amount := amount_of(thing)) else 1
    odds = yield from odds_in_place(looker, keyframe, one_of(thing) or thing)
    return None if not odds else odds[least - 1] if least <= len(odds) else HOPELESS


def _with_a_trait(looker: Looker, keyframe: Keyframe, thing: str, trait: Trait) -> Steps[float]:
    bound = (yield from check(looker, keyframe, head_of(thing))) + HEAD_SLACK
    if bound > HOPELESS and (one := one_of(thing)):
        bound = min(bound, (yield from check(looker, keyframe, one)))
    return bound if bound <= HOPELESS else min(bound, (yield from _decided(looker, keyframe, thing, trait)))


def _by_sex(looker: Looker, keyframe: Keyframe, close_up: Keyframe, thing: str) -> Steps[float]:
    """The whole picture misleads about one who is small, or among others."""
    own = yield from agreement(looker, close_up, thing)
    lead = own - (yield from agreement(looker, close_up, OTHER_SEX[thing]))
    return min(SEX_WEIGHT * lead, (yield from check(looker, keyframe, "a person")))


def _look_closer(looker: Looker, keyframe: Keyframe, thing: str, verdict: float) -> Steps[float]:
    """Most doubts are about something small. Enlarged, it scores higher, and then the model decides."""
    closer, score = yield from best_region(looker, keyframe, thing)
    gain = (yield from looker.scores([closer], thing))[0] - score
    if verdict <= 0 and gain <= LEAST_GAIN:
        return verdict
    return verdict + CLOSER_WEIGHT * ((yield from _weighed(looker, closer, thing)) - verdict)


def _weighed(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The referee judges descriptions. It can't read."""
    agreed, head = (yield from agreement(looker, keyframe, thing)), head_of(thing)
    is_described = head != thing or (len(thing.split()) > 2 and kind_of(thing))  # as "a red car" is
    if agreed <= HOPELESS_IN_A_CROWD:
        return agreed
    is_in_doubt = agreed < BEYOND_DOUBT or act_question(thing)  # its doer alone can make the model sure
    if is_described and is_in_doubt and looker.referee and not takes_reading(thing):
        close_up = (yield from close_up_of(looker, keyframe, thing, is_needed=True)) or keyframe
        odds = yield from refereed(looker, keyframe, close_up, thing, agreed)
        if odds > 0 and (had := had_thing(thing)):  # both agree to a dog where people stroll
            seen = yield from check(looker, keyframe, had)
            seen = seen if seen > 0 else max(seen, (yield from check(looker, close_up, had)))
            return min(odds, seen + HAD_SLACK)
        return odds
    if head != thing and agreed < BEYOND_DOUBT:
        return min(agreed - HALF_TRUTH_DOUBT, (yield from check(looker, keyframe, head)) + HEAD_SLACK)
    if head == thing and agreed > HOPELESS and (colour := colour_of(thing)):
        odds = yield from odds_of_trait(looker, keyframe, colour)
        return min(agreed + min(max(odds, 0), COLOUR_CREDIT), COLOUR_WEIGHT * odds + COLOUR_CREDIT)
    return agreed


def _decided(looker: Looker, keyframe: Keyframe, thing: str, trait: Trait) -> Steps[float]:
    if (amount := amount_of(thing)) and not one_of(thing):  # not "people on the bench"
        odds = yield from odds_of_amount(looker, keyframe, amount[1], amount[0])
        if odds is not None:
            return odds
    odds = yield from odds_of_trait(looker, keyframe, trait)
    if amount or looker.referee is None:
        return odds
    return (odds + (yield from odds_of_state(looker, keyframe, trait))) / 2
