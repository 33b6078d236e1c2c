"""The questions asked about a story. Wrong options come from the same pool as right ones."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from longwatch.replay._bench.recall.story import Event, Story

PAST_KINDS = ("what", "word", "read", "order", "when")
SEEDED_KINDS = (*PAST_KINDS, "now", "never")  # one more here would change every later random choice
KINDS = (*SEEDED_KINDS, "ever", "chat")
CHAT_TOKENS = 24  # whole sentences, since they become the history
LETTERS = "ABCD"


@dataclass(frozen=True)
class Probe:
    kind: str
    text: str
    prefill: str
    expected: str
    events: tuple[Event, ...]  # what the oracle is shown
    asked_after: int  # frame

    @property
    def max_tokens(self) -> int:
        return CHAT_TOKENS if self.kind == "chat" else 4 if len(self.expected) > 3 else 1

    def is_right(self, answer: str) -> bool:
        if self.kind == "chat" and self.expected not in ("yes", "no"):
            return self.expected in re.findall(r"[A-Z]+", answer.upper())
        first_word = re.search(r"[A-Za-z]+", answer)
        return first_word is not None and first_word[0].upper() == self.expected.upper()


class Quiz:
    def __init__(self, story: Story) -> None:
        self._story, self._rng = story, story.rng("quiz")
        self._end = story.length - 1
        self._things = [event for event in story.events if event.colour is None]
        self._cards = [event for event in story.events if event.colour is not None]
        shown = {event.name for event in story.events}
        self._unseen_things = [name for name in story.footage.things if name not in shown]
        self._unseen_words = [word for word in story.footage.words if word not in shown]
        self._turns = {kind: itertools.count(self._rng.randrange(4)) for kind in SEEDED_KINDS}

    def probes(self) -> list[Probe]:
        kinds = (self._now, self._what_and_word, self._read, self._order, self._when, self._never)
        return [probe for kind in (*kinds, self._ever, self._chat) for probe in kind()]

    def _choice(
        self, kind: str, question: str, right: str, wrong: list[str], *events: Event, at: int | None = None
    ) -> Probe:
        options = self._rng.sample(wrong, min(3, len(wrong)))
        position = next(self._turns[kind]) % (len(options) + 1)  # the right option takes each place in turn
        options.insert(position, right)
        lines = "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))
        text = f"{question}\n{lines}\nAnswer with the letter."
        return Probe(kind, text, "Answer:", LETTERS[position], events, self._end if at is None else at)

    def _now(self) -> Iterator[Probe]:
        for event in self._things:  # things seen earlier are among the wrong options
            others = [thing.name for thing in self._things if thing is not event] + self._unseen_things[:1]
            yield self._choice(
                "now", "Which of these is in view right now?", event.name, others, event, at=event.frames[-1]
            )
        for event in self._cards:
            question = "What word is on the card right now?"
            yield Probe("now", question, 'The word is "', event.name, (event,), event.frames[-1])

    def _what_and_word(self) -> Iterator[Probe]:
        for kind, question, events, unseen in (
            ("what", "Which of these appeared in the video?", self._things, self._unseen_things),
            ("word", "Which word appeared on a card?", self._cards, self._unseen_words),
        ):
            yield from (self._choice(kind, question, event.name, unseen, event) for event in events * 2)

    def _read(self) -> Iterator[Probe]:
        for event in self._cards:
            question = f"What word was on the {event.colour} card?"
            lead = f'The word on the {event.colour} card was "'
            yield Probe("read", question, lead, event.name, (event,), self._end)

    def _order(self) -> Iterator[Probe]:
        for group in (self._things, self._cards):
            first, second = sorted(self._rng.sample(group, 2), key=lambda event: event.start)
            for _ in range(2):
                yield self._choice(
                    "order", "Which appeared first?", _called(first), [_called(second)], first, second
                )

    def _when(self) -> Iterator[Probe]:
        for event in self._rng.sample(self._story.events, 3):
            others = [_clock(other) for other in self._story.events if other is not event]
            yield self._choice("when", f"When did {_called(event)} appear?", _clock(event), others, event)

    def _never(self) -> Iterator[Probe]:
        for name, event in zip(self._unseen_things, self._things, strict=True):
            question = f"Did {name} appear in the video? Answer yes or no."
            yield Probe("never", question, "", "no", (event,), self._end)

    def _ever(self) -> Iterator[Probe]:
        for event in self._things:
            question = f"Did {event.name} appear in the video? Answer yes or no."
            yield Probe("ever", question, "", "yes", (event,), self._end)

    def _chat(self) -> Iterator[Probe]:
        """One conversation. The same question comes while an event shows, and a second after it."""
        for event in self._story.events:
            last = event.frames[-1]
            question = f"Can you see {f'a {event.colour} card' if event.colour else event.name} now?"
            yield Probe("chat", question, "", "yes", (event,), last)
            if event.colour:
                yield Probe("chat", "What word is on the card now?", "", event.name, (event,), last)
            yield Probe("chat", question, "", "no", (event,), last + 1)


def _called(event: Event) -> str:
    return f"the word {event.name}" if event.colour else event.name


def _clock(event: Event) -> str:
    return "{:02}:{:02}".format(*divmod(event.start, 60))
