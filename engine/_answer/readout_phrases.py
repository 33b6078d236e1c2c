"""What a display showed, in the sentences that answer a question about it."""

import itertools
import math
import statistics
from collections.abc import Sequence

from longwatch.engine._answer.phrases import MAX_TIMES, listed
from longwatch.engine._journal import BLINK_SECONDS, Spell, joined
from longwatch.engine._wording import TOLD, Clock, Readout, amount_in, say_length


class ReadoutPhrases:
    def __init__(self, asked: Readout, spells: list[Spell], clock: Clock, seen_until: float) -> None:
        since, until = asked.when
        if not asked.when.is_point:
            spells = [
                each._replace(start=max(each.start, since), until=min(each.until, until)) for each in spells
            ]
        self._asked, self._spells, self._clock, self._seen_until = asked, spells, clock, seen_until
        self._shown = [each for each in spells if each.value]
        self.cited = self._shown[-1:]

    def of_one_frame(self) -> str:
        asked, spell, last = self._asked, self._spells[-1], self._shown[-1]
        when = "now" if asked.when.since >= self._clock.now else f"at {self._clock.say(asked.when.since)}"
        is_decided = asked.pick in ("any", "blank", "code") or (asked.pick == "value" and bool(spell.value))
        verdict = ("Yes. " if self._fits(spell) else "No. ") * (asked.asks == "whether" and is_decided)
        if spell.value:
            return f"{verdict}{TOLD}{spell.value} {when}."
        return f"{verdict}I see no number {when}. {TOLD}{last.value} until {self._clock.say(last.end)}."

    def of_the_period(self) -> str:
        asked = self._asked
        if asked.asks == "all":
            return self._course()
        if asked.asks == "how many":
            values = list(dict.fromkeys(each.value for each in self._shown))
            return f"I counted {len(values)}: {listed(values)}."
        if asked.asks in ("gain", "spread", "average"):
            return self._computed() if self._numeric() else self._course()
        if asked.asks == "always":
            self.cited = others = [each for each in self._shown if not self._fits(each)]
            return f"No. {self._told(others)}" if others else f"Yes. {self._range()}"
        if asked.asks == "order":
            return self._order()
        picked = self._picked()
        self.cited = picked = picked if asked.place is None else picked[asked.place :][:1]
        if not picked:
            lead = "No. " if asked.asks == "whether" else "Never. " * (asked.asks == "how often")
            return f"{lead}{self._none()} {self._range()}{self._unread()}"
        if asked.asks in ("after", "before"):
            return self._neighbour(picked[0])
        if asked.asks == "what":
            return self._told(picked) + self._unread() * (asked.pick in ("highest", "lowest"))
        return self._timed(picked)

    def _picked(self) -> list[Spell]:
        pick, shown = self._asked.pick, self._shown
        if pick in ("highest", "lowest"):
            amounts = sorted(amount_in(each.value) for each in self._numeric())
            return [
                each for each in shown if amounts and amount_in(each.value) == amounts[-(pick == "highest")]
            ]
        if pick == "longest":
            return [max(shown, key=lambda each: each.seconds)]
        if pick in ("change", "rise", "fall"):
            return [after for before, after in itertools.pairwise(shown) if _went(pick, before, after)]
        if pick in ("", "any"):
            return shown[-1:] if self._asked.asks == "before" else shown
        fitting = [each for each in self._spells if self._fits(each)]
        return fitting if self._asked.asks == "whether" else joined(fitting, lambda *_: True)

    def _fits(self, spell: Spell, value: str | None = None) -> bool:
        asked, amount = self._asked, amount_in(spell.value)
        if asked.pick != "value":
            return (
                spell.value[:1].isalpha()
                if asked.pick == "code"
                else (asked.pick == "any") == bool(spell.value)
            )
        if asked.bounds:
            return asked.bounds.admit(amount)
        value = value or asked.values[0]
        return value == spell.value or amount_in(value) == amount

    def _timed(self, picked: list[Spell]) -> str:
        asked, say = self._asked, self._clock.say
        if asked.asks == "whether":
            return f"Yes. {self._told(picked)}"
        if asked.asks == "how long":
            total = say_length(sum(each.seconds for each in picked))
            return f"About {total}, {listed([self._span(each) for each in picked])}."
        if asked.asks == "how soon":
            since, until = self._spells[0].start, picked[0].start
            return f"About {say_length(until - since)}, from {say(since)} until {say(until)}."
        if asked.asks == "when" and asked.bounds and picked[1:] and picked[0].start == self._spells[0].start:
            picked = picked[1:]  # it didn't get there, but began there
        if asked.is_ending and not (picked := [each for each in picked if each.end < self._seen_until]):
            return f"It is still so at {say(self._seen_until)}, the newest frame."
        times = listed(
            [say(each.until if asked.is_ending else each.start, len(picked) > 2) for each in picked]
        )
        if asked.asks == "when":
            return f"At {times}."
        return f"{len(picked)} times: at {times}." if picked[1:] else f"Once, at {times}."

    def _neighbour(self, spell: Spell) -> str:
        is_after = self._asked.asks == "after"
        beyond = [
            each for each in self._shown if (each.start > spell.end if is_after else each.end < spell.start)
        ]
        self.cited = beyond[:1] if is_after else beyond[-1:]
        return self._told(self.cited) if beyond else f"I saw no number {self._asked.asks} that."

    def _order(self) -> str:
        asked, firsts = self._asked, []
        for value in asked.values:
            if (first := next((each for each in self._shown if self._fits(each, value)), None)) is None:
                return f"I never saw {value}. {self._range()}"
            firsts.append(first)
        self.cited = one, other = sorted(firsts, key=lambda each: each.start, reverse=asked.is_later)
        verdict = ("Yes. " if one is firsts[0] else "No. ") * asked.is_yes_no
        times = [self._clock.say(each.start) for each in (one, other)]
        place = "later" if asked.is_later else "first"
        return f"{verdict}{one.value} came {place}, at {times[0]}, and {other.value} at {times[1]}."

    def _computed(self) -> str:
        asked, shown = self._asked, self._numeric()
        if asked.asks == "average":
            weights = [each.seconds or 1 for each in shown]
            mean = statistics.fmean([amount_in(each.value) for each in shown], weights)
            return f"About {mean:.1f} on average. {self._range()}"
        if asked.asks == "spread":
            shown = sorted(shown, key=lambda each: amount_in(each.value))
        elif asked.pick in ("highest", "lowest"):
            shown = [self._picked()[-1], shown[-1]]
        elif {"previous", "before", "last"}.intersection(asked.words):
            shown = shown[-2:]
        self.cited = [first := shown[0], last := shown[-1]]
        gain = amount_in(last.value) - amount_in(first.value)
        verdict = ("Yes. " if _went(asked.pick, first, last) else "No. ") * asked.is_yes_no
        told = "A difference of" if asked.asks == "spread" else "Down by" if gain < 0 else "Up by"
        return f"{verdict}{f'{told} {abs(gain):.10g}' if gain else 'No change'}. {self._told([first, last])}"

    def _course(self) -> str:
        self.cited = shown = self._shown
        if len(shown) <= MAX_TIMES:
            return self._told(shown)
        return f"{self._told([shown[0], shown[-1]])} {self._range()}"

    def _told(self, spells: Sequence[Spell]) -> str:
        told = [f"{each.value or 'no number'} {self._span(each, len(spells) > 1)}" for each in spells]
        return f"{TOLD}{listed(told)}."

    def _span(self, spell: Spell, is_brief: bool = False) -> str:
        start, end = self._clock.say(spell.start, is_brief), self._clock.say(spell.end)
        if is_brief or start == end:
            return f"at {start}"
        return f"from {start} on" if spell.end >= self._seen_until else f"from {start} to {end}"

    def _unread(self) -> str:
        """Since what is asked for may have been on show then."""
        seconds = sum(each.seconds for each in self._spells if not each.value)
        return f" For {say_length(seconds)} I saw no number." if seconds > BLINK_SECONDS else ""

    def _none(self) -> str:
        pick = self._asked.pick
        name = f"it {pick}" if pick in ("blank", "rise", "fall", "change") else "that"
        return f"I didn't see {'a code' if pick == 'code' else name}."

    def _numeric(self) -> list[Spell]:
        return [each for each in self._shown if not math.isnan(amount_in(each.value))]

    def _range(self) -> str:
        values = list(dict.fromkeys(each.value for each in self._shown))
        if len(numbers := [each for each in values if not math.isnan(amount_in(each))]) <= 2:
            return f"It showed only {listed(values)}."
        return f"The lowest was {min(numbers, key=amount_in)}, and the highest {max(numbers, key=amount_in)}."


def _went(pick: str, before: Spell, after: Spell) -> bool:
    gain = amount_in(after.value) - amount_in(before.value)
    return gain > 0 if pick == "rise" else gain < 0 if pick == "fall" else before.value != after.value
