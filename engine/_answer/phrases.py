"""The sentences in which computed answers are given."""

import math
import re
from collections.abc import Sequence

from longwatch.engine._base import capitalised, with_article
from longwatch.engine._journal import Gap, Visit
from longwatch.engine._wording import AMOUNTS, PERSON, PLACES, Clock, Subject, When, is_alive, say_length

MAX_TIMES = 12
MAX_GAPS = 2
CAUSES = {
    "off": "I got no pictures",
    "thinned": "I have thinned out my pictures",
    "dark": "It was too dark to see",
}
OF_THE_LIGHT = {
    "a light that is on": ("the light", "on", "off"),
    "a light that is off": ("the light", "off", "on"),
    "a blackout": ("it", "dark", "not dark"),
}


class Phrases:
    def __init__(self, clock: Clock, seen_until: float) -> None:
        self._clock, self._seen_until = clock, seen_until
        self.watched = clock.first, seen_until

    def is_ongoing(self, visit: Visit) -> bool:
        return visit.end >= self._seen_until

    def is_all_along(self, visits: Sequence[Visit]) -> bool:
        return [each[:2] for each in visits] == [self.watched]

    def presence(self, subject: Subject, is_present: bool, when: str, is_yes_no: bool) -> str:
        verb, be = ("see", "is") if when == "now" else ("saw", "was")
        if is_yes_no and (state := OF_THE_LIGHT.get(subject.thing)):
            name, so, otherwise = state
            return f"Yes, {name} {be} {so} {when}." if is_present else f"No, {name} {be} {otherwise} {when}."
        if is_present:
            return f"Yes, I {verb} {self.some(subject)} {when}."
        return f"{'No, ' * is_yes_no}I {verb} {_none(subject)} {when}."

    def some(self, subject: Subject) -> str:
        return "someone" if subject.thing == PERSON.thing else _worded(subject.thing)

    def in_view(self, subject: Subject, visits: Sequence[Visit]) -> str:
        is_anyone = subject.thing == PERSON.thing or subject.noun.partition(" ")[0] in AMOUNTS
        name = self.some(subject) if is_anyone else _worded(subject.definite)
        return f"I saw {name} {self.stays(visits)}."

    def out_of_view(self, subject: Subject, gaps: Sequence[Visit]) -> str:
        return f"I saw {_none(subject)} {listed([self.stays([gap]) for gap in gaps])}."

    def not_seen(self, subject: Subject, when: When) -> str:
        if subject.turn:
            return f"I saw no {subject.turn} {subject.bare}{self.period(when)}."
        if subject.ordinal not in (None, 0, -1):
            return f"I saw no {self.name(subject).removeprefix('the ')}{self.period(when)}."
        if subject.claim:
            shown = re.sub(r"^some(?=one|body)", "any", subject.claim.shown)
            return f"I didn't see {shown}{self.period(when)}."
        return f"I saw {_none(subject)}{self.period(when)}."

    def stays(self, visits: Sequence[Visit]) -> str:
        if len(visits) > 1:
            return f"at {self._times([visit.start for visit in visits])}"
        (visit,) = visits
        start, end = self._clock.say(visit.start), self._clock.say(visit.end)
        if start == end:
            return f"at {start}"
        if not self.is_ongoing(visit):
            return f"from {start} to {end}"
        return f"{'the whole time, ' * (visit.start <= self._clock.first)}from {start} on"

    def arrivals(self, visits: Sequence[Visit]) -> str:
        opening = (
            " That is when the picture begins."
            if [each.start for each in visits] == [self._clock.first]
            else ""
        )
        return f"At {self._times([visit.start for visit in visits])}.{opening}"

    def departures(self, subject: Subject, visits: Sequence[Visit]) -> str:
        ended = [visit.end for visit in visits if not self.is_ongoing(visit)]
        if subject.act or subject.place or subject.is_a_state:  # it may have stayed in view
            ends = [self._times(ended)] if ended else []
            ends += ["the newest frame"] * self.is_ongoing(visits[-1])
            return f"I saw {_worded(subject.definite)} until {', and again in '.join(ends)}."
        sentences = [f"Last in view at {self._times(ended)}."] if ended else []
        if self.is_ongoing(visits[-1]):
            newest = self._clock.say(self._seen_until)
            sentences.append(f"{'Back' if ended else 'Still'} in view at {newest}, the newest frame.")
        return " ".join(sentences)

    def lengths(self, visits: Sequence[Visit], subject: Subject | None = None) -> str:
        total = say_length(sum(visit.seconds for visit in visits))
        if len(visits) == 1:
            return f"About {total}{' so far' * self.is_ongoing(visits[0])}, {self.stays(visits)}."
        is_of_a_visitor = subject is None or (is_alive(subject.noun) and not (subject.act or subject.claim))
        name = "visits" if is_of_a_visitor else "stretches"
        return f"About {total} in all, over {len(visits)} {name}: {self.each_length(visits)}"

    def each_length(self, visits: Sequence[Visit]) -> str:
        told = [f"{say_length(each.seconds)} at {self._clock.say(each.start, brief=True)}" for each in visits]
        return f"{listed(told)}."

    def count(self, visits: Sequence[Visit], is_leaving: bool, is_cut_short: bool) -> str:
        times = self._times([visit.end if is_leaving else visit.start for visit in visits])
        if len(visits) == 1:
            return f"Once, at {times}."
        return f"{'At least ' * is_cut_short}{len(visits)} times: at {times}."

    def individuals(self, visits: Sequence[Visit], numbers: Sequence[int], is_leaving: bool) -> str:
        """`numbers` are of one frame of each visit, so in a busy one more may have come and gone."""
        times = self._times([visit.end if is_leaving else visit.start for visit in visits])
        if max(numbers) == 1:
            if len({visit.start for visit in visits}) < len(visits) and not is_leaving:
                return f"I counted {len(visits)}, first seen at {times}."
            if len(visits) > 1:
                return f"I counted {len(visits)}, at {times}."
            return f"Just one, {f'at {times}' if is_leaving else self.stays(visits)}."
        return f"At least {sum(numbers)}, {f'at {times}' if is_leaving else self.stays(visits)}."

    def order(self, ranked: Sequence[tuple[Subject, float]], is_later: bool) -> str:
        """A time is infinite for the leaving of one who hasn't left."""
        if stayed := [each.definite for each, time in ranked if math.isinf(time)]:
            told = [self.event(each, time) for each, time in ranked if math.isfinite(time)]
            told.append(f"{listed(stayed)} {'are' if stayed[1:] else 'is'} still in view")
            return f"{capitalised(', and '.join(told))}."
        (winner, time), *others = ranked
        verbs, at = ("came", "left"), self._clock.say(time)
        if all(other == time for _, other in others):
            if any(each.claim for each, _ in ranked):
                return f"I first saw both at {at}."
            if time <= self._clock.first and not winner.is_leaving:
                return f"They were already there when the picture begins, at {at}."
            return f"They {verbs[winner.is_leaving]} together, at {at}."
        rest = [
            f"{_told(each)}{f' {verbs[each.is_leaving]}' * (each.is_leaving != winner.is_leaving)}"
            f" at {self._clock.say(other)}"
            for each, other in others
        ]
        is_seen = winner.claim or winner.act or winner.place
        lead = f"I saw {_told(winner)}" if is_seen else f"The {winner.bare} {verbs[winner.is_leaving]}"
        return f"{lead} {'later' if is_later else 'first'}, at {at}, and {listed(rest)}."

    def name(self, subject: Subject) -> str:
        place = "" if subject.ordinal is None else f"{(*PLACES, 'second last', 'last')[subject.ordinal]} "
        return "someone" if subject.thing == PERSON.thing and not place else f"the {place}{subject.bare}"

    def event(self, subject: Subject, time: float) -> str:
        name = self.name(subject)
        told = f"I saw {name}" if subject.act else f"{name} {'left' if subject.is_leaving else 'came'}"
        return f"{told} at {self._clock.say(time)}"

    def nothing_from(self, gaps: Sequence[Gap], when: When) -> str:
        if when.until < self._clock.first and not gaps:
            return f"I can't say: my pictures begin at {self._clock.say(self._clock.first)}."
        if when.since > self._seen_until:
            return f"I can't say: my pictures end at {self._clock.say(self._seen_until)}."
        return f"I can't say.{self.blind_spots(gaps) or ' I have no picture from then.'}"

    def blind_spots(self, all_gaps: Sequence[Gap]) -> str:
        """So that "no" can be told from "I wasn't looking"."""
        text, gaps = "", [gap for gap in all_gaps if gap.start < self._seen_until]
        for cause, lead in CAUSES.items():
            own = [gap for gap in gaps if gap.cause == cause]
            if len(own) > MAX_GAPS:
                text += f" {lead} for {say_length(sum(gap.end - gap.start for gap in own))} of that time."
            elif own:
                text += f" {lead}{' and'.join(self._between(gap.start, gap.end) for gap in own)}."
        if len(gaps) < len(all_gaps):  # the camera is off, or the model is behind
            text += f" My newest picture is from {self._clock.say(self._seen_until)}."
        return text

    def period(self, when: When) -> str:
        since, until = when.since > self._clock.first, when.until < self._clock.now
        if until and math.isfinite(when.since):
            return self._between(*when)
        return (
            f" since {self._clock.say(when.since)}"
            if since
            else f" before {self._clock.say(when.until)}"
            if until
            else ""
        )

    def _between(self, since: float, until: float) -> str:
        return f" between {self._clock.say(max(0, since))} and {self._clock.say(until)}"

    def _times(self, times: Sequence[float]) -> str:
        return listed([self._clock.say(time, brief=len(times) > 2) for time in dict.fromkeys(times)])


def listed(items: Sequence[str]) -> str:
    """The latest, if there are many."""
    earlier = len(items) - MAX_TIMES
    shown = [*items[-MAX_TIMES:], *([f"{earlier} earlier"] if earlier > 0 else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _told(subject: Subject) -> str:
    return subject.claim.shown if subject.claim else subject.definite


def _worded(thing: str) -> str:
    """The check is given "a door that is open", which people call "an open door"."""
    thing = re.sub(r"\b(?:a )?blackout$", "darkness", thing)
    thing = re.sub(r"^(\w+) (.+) that is (open|closed|empty|full)$", r"\1 \3 \2", thing)
    return re.sub(r"^an? (.+)", lambda match: with_article(match[1]), thing)


def _none(subject: Subject) -> str:
    if subject.thing == "two people":
        return "no second person"
    if subject.thing.partition(" ")[0] in AMOUNTS:
        return f"fewer than {subject.thing}"
    return re.sub(r"^no person\b", "nobody", _worded(f"no {re.sub(' or an? ', ' or ', subject.bare)}"))
