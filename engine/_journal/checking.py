"""The one check of whether a thing is in a keyframe. Searches, questions and watches all use it."""

from longwatch.engine._base import Steps
from longwatch.engine._journal.agreement import agreement, odds_of_trait
from longwatch.engine._journal.close_ups import close_up_of
from longwatch.engine._journal.detectable import ANYONE, SPECIES, Kind, kind_of
from longwatch.engine._journal.index import Index, surroundings_of
from longwatch.engine._journal.keyframe import Keyframe
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.opinions import HEAD_SLACK, odds_of_amount, odds_of_state, refereed
from longwatch.engine._journal.plain_things import best_region, odds_of_plain
from longwatch.engine._journal.spotting import CERTAIN, LIKELY, PLAIN, UNSEEN, spots
from longwatch.engine._journal.traits import (
    OTHER_SEX,
    Trait,
    act_question,
    alternatives_of,
    amount_of,
    colour_of,
    had_thing,
    head_of,
    one_of,
    species_among,
    takes_reading,
    trait_of,
)

# All in log-odds, but for the gain of the index's score.
HOPELESS, SURE = -1.5, 0.6  # a verdict between these gets a closer look
PLAINLY_ABSENT, PLAINLY_PRESENT = -2.8, 2.5
LEAST_GAIN, CLOSER_WEIGHT = 0.002, 2 / 3
PLAIN_UP_CLOSE = 2.0  # enlarged, much else earns a weaker yes
HOPELESS_IN_A_CROWD, BEYOND_DOUBT = -2.3, 5.0  # a description between these goes to the referee
SEX_WEIGHT = 0.5
HAD_SLACK = 0.5  # "a man with a dog" is at most this much likelier than "a dog"
HALF_TRUTH_DOUBT = 0.8  # of a description, that the referee doesn't judge
COLOUR_CREDIT, COLOUR_WEIGHT = 0.8, 1.5  # the right colour adds a little, and a wrong one decides
NAMED_OTHERWISE = ("bird", "elephant")  # after "It is a", the model says "parrot", or needs "an"
CERTAIN_CREDIT, MOST_PERSON_CREDIT, UNSEEN_DOUBT, OTHER_SPECIES_DOUBT = 1.6, 4.2, 1.2, 3.5  # the detector's


def check(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The log-odds that `thing`, such as "a dog" or "a man in a red coat", is in the keyframe."""
    if (verdict := keyframe.verdicts.get(thing)) is None:
        verdict = yield from _by_parts(looker, keyframe, thing)
        keyframe.remember(thing, verdict)
    return verdict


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
    if either := alternatives_of(thing):
        first = yield from check(looker, keyframe, either[0])
        return max(first, (yield from check(looker, keyframe, either[1])))
    return (yield from _judge(looker, keyframe, thing))


def _judge(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    if trait := trait_of(thing):
        bound = (yield from check(looker, keyframe, head_of(thing))) + HEAD_SLACK
        if bound > HOPELESS and (one := one_of(thing)):
            bound = min(bound, (yield from check(looker, keyframe, one)))
        return (
            bound if bound <= HOPELESS else min(bound, (yield from _decided(looker, keyframe, thing, trait)))
        )
    if (index := looker.journal.index) and (yield from _is_a_plain_doubt(looker, keyframe, thing)):
        return (yield from odds_of_plain(looker, index, keyframe, thing, (yield from agreement(looker, keyframe, thing))))
    verdict = yield from _weighed(looker, keyframe, thing)
    is_sex_in_doubt = thing in OTHER_SEX and HOPELESS_IN_A_CROWD < verdict < PLAIN_UP_CLOSE
    if is_sex_in_doubt and (close_up := (yield from close_up_of(looker, keyframe, thing))):
        return (yield from _by_sex(looker, keyframe, close_up, thing))
    verdict += (say := (yield from _detectors_say(looker, keyframe, thing, verdict)))
    if say <= 0 and HOPELESS < verdict < SURE and index and head_of(thing) == thing:
        return (yield from _look_closer(looker, index, keyframe, thing, verdict))
    return verdict


def _is_a_plain_doubt(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[bool]:
    """Of what the detector knows, only if it sees one where the model doesn't."""
    kind = kind_of(thing)
    if head_of(thing) != thing or takes_reading(thing) or (kind and (kind == ANYONE or not kind.is_exact)):
        return False
    agreed = yield from agreement(looker, keyframe, thing)
    if kind is None:
        return PLAINLY_ABSENT < agreed < PLAINLY_PRESENT
    is_missed = PLAINLY_ABSENT < agreed <= SURE - CERTAIN_CREDIT
    return is_missed and bool((yield from spots(looker.journal.index, keyframe, kind)))


def _by_sex(looker: Looker, keyframe: Keyframe, close_up: Keyframe, thing: str) -> Steps[float]:
    """The whole picture misleads about one who is small, or among others."""
    own = yield from agreement(looker, close_up, thing)
    lead = own - (yield from agreement(looker, close_up, OTHER_SEX[thing]))
    return min(SEX_WEIGHT * lead, (yield from check(looker, keyframe, "a person")))


def _detectors_say(looker: Looker, keyframe: Keyframe, thing: str, verdict: float) -> Steps[float]:
    """It misses what fills the picture, and takes several looks' time, so it only tips a doubt."""
    index, kind = looker.journal.index, kind_of(head_of(thing))
    if 0 < verdict < OTHER_SPECIES_DOUBT and (yield from _is_another_animal(looker, keyframe, kind)):
        return -OTHER_SPECIES_DOUBT
    is_anyone = kind == ANYONE
    hopeless = SURE - MOST_PERSON_CREDIT if is_anyone else HOPELESS
    if kind is None or head_of(thing) != thing or not hopeless < verdict < UNSEEN_DOUBT + SURE:
        return 0
    if not (found := (yield from spots(index, keyframe, kind, UNSEEN))):
        return 0 if found is None else -UNSEEN_DOUBT
    if is_anyone:  # whom it knows best, in noise and dim light too
        return min(max(found[0].odds + 1, 0), MOST_PERSON_CREDIT)
    return CERTAIN_CREDIT * (kind.is_exact and found[0].probability >= CERTAIN)


def _is_another_animal(looker: Looker, keyframe: Keyframe, kind: Kind | None) -> Steps[bool]:
    """Where the detector sees none of this species. To the model, any fur or feathers may be a dog."""
    index = looker.journal.index
    if kind is None or kind.number not in SPECIES or (yield from spots(index, keyframe, kind, UNSEEN)) != []:
        return False
    name = SPECIES[kind.number]
    least = PLAIN if name == "bird" else LIKELY  # birds differ so much that it takes some for beasts
    for number in SPECIES:
        if (yield from spots(index, keyframe, Kind(number, is_exact=True), least)):
            return True
    if name in NAMED_OTHERWISE:
        return False
    return (yield from odds_of_trait(looker, keyframe, species_among(name, SPECIES.values()))) < 0


def _look_closer(
    looker: Looker, index: Index, keyframe: Keyframe, thing: str, verdict: float
) -> Steps[float]:
    """Most doubts are about something small. Enlarged, it scores higher, and then the model decides."""
    closer, score = yield from best_region(looker, index, keyframe, thing)
    gain = (yield from looker.scores([closer], thing))[0] - score
    if verdict <= 0 and gain <= LEAST_GAIN:
        return verdict
    return verdict + CLOSER_WEIGHT * ((yield from _weighed(looker, closer, thing)) - verdict)


def _weighed(looker: Looker, keyframe: Keyframe, thing: str) -> Steps[float]:
    """The referee judges descriptions. It can't read, and knows few things beyond the detector's."""
    agreed, head = (yield from agreement(looker, keyframe, thing)), head_of(thing)
    is_described = head != thing or (len(thing.split()) > 2 and kind_of(thing))  # as "a red car" is
    if agreed <= HOPELESS_IN_A_CROWD:
        return agreed
    is_in_doubt = agreed < BEYOND_DOUBT or act_question(thing)  # its doer alone can make the model sure
    if is_described and is_in_doubt and looker.referee and not takes_reading(thing):
        close_up = (yield from close_up_of(looker, keyframe, thing, is_needed=True)) or keyframe
        odds = yield from refereed(looker, keyframe, close_up, thing, agreed)
        if odds > 0 and (had := had_thing(thing)) and kind_of(had):  # both agree to a dog where people stroll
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
    if (amount := amount_of(thing)) and head_of(amount[1]) == amount[1]:  # not "people on the bench"
        odds = yield from odds_of_amount(looker, keyframe, amount[1], amount[0])
        if odds is not None:
            return odds
    odds = yield from odds_of_trait(looker, keyframe, trait)
    if amount or looker.referee is None:
        return odds
    return (odds + (yield from odds_of_state(looker, keyframe, trait))) / 2
