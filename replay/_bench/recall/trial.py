"""One story shown to one kind of memory, and its questions asked."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from longwatch.engine import Alert, Engine, Stream
from longwatch.engine._base import Frame
from longwatch.replay._bench.recall.feature_cache import cache_features
from longwatch.replay._bench.recall.material import HEIGHT, WIDTH
from longwatch.replay._bench.recall.quiz import Probe, Quiz
from longwatch.replay._bench.recall.story import Story

RESEND_FRAMES = 4
CONTROLS = ("blind", "resend", "oracle")  # these keep no memory, and are shown a few frames afresh


@dataclass(frozen=True)
class Outcome:
    method: str
    background: str
    seed: int
    kind: str
    question: str
    answer: str
    is_right: bool
    age: int  # seconds from the oldest event asked about to the question
    is_event_held: bool  # some layer has a token of each such event
    is_event_cited: bool  # one of them is among the answer's evidence


@dataclass(frozen=True)
class WatchOutcome:
    condition: str
    delay: float | None  # seconds from the event's first frame; None for a miss
    false_alarms: int
    seconds: int


class Trial:
    def __init__(self, engine: Engine, story: Story, cache: Path, on_question: Callable[[], None]) -> None:
        self._engine, self._story, self._cache, self._on_question = engine, story, cache, on_question
        self._probes = Quiz(story).probes()
        self.watch_outcomes: list[WatchOutcome] = []

    def run_policy(self, policy: str, with_watches: bool) -> Iterator[Outcome]:
        story, shown, alerts = self._story, 0, []
        watched = {
            f"{event.name} appears": event for event in story.events if with_watches and not event.colour
        }
        with self._engine.open_stream(policy=policy) as stream:
            cache_features(stream, self._cache)
            for condition in watched:
                stream.add_watch(condition)
            for frame, probes in self._grouped(lambda probe: probe.asked_after):
                stream.add_frames(story.frames(range(shown, frame + 1)))
                stream.close_segment()  # every policy then holds at most the budget
                shown = frame + 1
                alerts += stream.take_alerts()
                yield from (self._ask(policy, stream, probe) for probe in probes)
        for condition, event in watched.items():
            self.watch_outcomes.append(self._judge_watch(condition, event.frames, alerts))

    def run_control(self, control: str) -> Iterator[Outcome]:
        def frames_for(probe: Probe) -> list[int]:
            if control == "resend":
                return list(range(max(0, probe.asked_after + 1 - RESEND_FRAMES), probe.asked_after + 1))
            return [frame for event in probe.events for frame in event.frames] if control == "oracle" else []

        for indices, probes in self._grouped(frames_for):
            frames: Iterable[Frame] = self._story.frames(indices)
            with self._engine.open_stream(policy="none", encoding="full", focus_present=False) as stream:
                cache_features(stream, self._cache)
                stream.add_frames(frames if indices else [(np.full((HEIGHT, WIDTH, 3), 128, np.uint8), 0.0)])
                yield from (self._ask(control, stream, probe) for probe in probes)

    def _grouped(self, key: Callable[[Probe], Any]) -> Iterable[tuple[Any, Iterable[Probe]]]:
        return itertools.groupby(sorted(self._probes, key=key), key)

    def _ask(self, method: str, stream: Stream, probe: Probe) -> Outcome:
        answer = stream.ask(probe.text, probe.max_tokens, prefill=probe.prefill, remember=False)
        self._on_question()
        held, cited = {moment.time for moment in stream.timeline()}, {each.time for each in answer.evidence}
        return Outcome(
            method=method,
            background=self._story.background,
            seed=self._story.seed,
            kind=probe.kind,
            question=probe.text,
            answer=answer.text,
            is_right=probe.is_right(answer.text),
            age=probe.asked_after - probe.events[0].frames[-1],
            is_event_held=all(held.intersection(event.frames) for event in probe.events),
            is_event_cited=any(cited.intersection(event.frames) for event in probe.events),
        )

    def _judge_watch(self, condition: str, frames: range, alerts: list[Alert]) -> WatchOutcome:
        times = [alert.time for alert in alerts if alert.condition == condition]
        hits = [time - frames[0] for time in times if frames[0] <= time <= frames[-1]]
        return WatchOutcome(condition, min(hits, default=None), len(times) - len(hits), self._story.length)
