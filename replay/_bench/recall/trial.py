"""One story shown to one kind of memory, and its questions asked."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from longwatch.engine import Alert, Engine, Stream
from longwatch.engine._base import Exchange, Frame
from longwatch.replay._bench.recall.material import HEIGHT, WIDTH
from longwatch.replay._bench.recall.methods import JOURNAL, stream_for
from longwatch.replay._bench.recall.quiz import Probe, Quiz
from longwatch.replay._bench.recall.story import Story
from longwatch.replay._run.feature_cache import FeatureCache

RESEND_FRAMES = 4
COMPARE_EVERY = 5  # of the journal's questions, one in so many is also timed on the KV memory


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
    is_event_held: bool  # some layer has a token of each such event, or the journal a keyframe
    is_event_cited: bool  # one of them is among the answer's evidence
    scope: str = "memory"
    ttft: float | None = None
    memory_ttft: float | None = None  # of the same question with scope "memory"


@dataclass(frozen=True)
class WatchOutcome:
    condition: str
    delay: float | None  # seconds from the event's first frame; None for a miss
    false_alarms: int
    seconds: int


class Trial:
    def __init__(
        self, engine: Engine, story: Story, cache: FeatureCache, on_question: Callable[[], None]
    ) -> None:
        self._engine, self._story, self._cache, self._on_question = engine, story, cache, on_question
        self._probes = Quiz(story).probes()
        self._chats: defaultdict[str, list[Exchange]] = defaultdict(list)  # by method
        self.watch_outcomes: list[WatchOutcome] = []

    def run_policy(self, policy: str, with_watches: bool) -> Iterator[Outcome]:
        story, shown, alerts = self._story, 0, []
        watched = {
            f"{event.name} appears": event for event in story.events if with_watches and not event.colour
        }
        with stream_for(self._engine, policy) as stream:
            if policy != JOURNAL:  # which encodes a new scene afresh
                self._cache.attach(stream, lambda: story.frames(range(story.length)))
            for condition in watched:
                stream.add_watch(condition)
            for frame, probes in self._grouped(lambda probe: probe.asked_after):
                stream.add_frames(story.frames(range(shown, frame + 1)))
                if policy != JOURNAL and any(probe.kind != "chat" for probe in probes):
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
            if control == "oracle" and probe.kind == "chat":
                return [probe.asked_after]
            return [frame for event in probe.events for frame in event.frames] if control == "oracle" else []

        def shown(indices: list[int]) -> Iterable[Frame]:
            blank = Frame(np.full((HEIGHT, WIDTH, 3), 128, np.uint8), 0.0)
            return self._story.frames(indices) if indices else [blank]

        for indices, probes in self._grouped(frames_for):
            with stream_for(self._engine, control) as stream:
                self._cache.attach(stream, functools.partial(shown, indices))
                stream.add_frames(shown(indices))
                yield from (self._ask(control, stream, probe) for probe in probes)

    def _grouped(self, key: Callable[[Probe], Any]) -> Iterable[tuple[Any, list[Probe]]]:
        return ((at, list(own)) for at, own in itertools.groupby(sorted(self._probes, key=key), key))

    def _ask(self, method: str, stream: Stream, probe: Probe) -> Outcome:
        history = self._chats[method] if probe.kind == "chat" else []
        ask = functools.partial(
            stream.ask, probe.text, history=[*history], prefill=probe.prefill, remember=False
        )
        answer = ask(probe.max_tokens)
        history.append((probe.text, answer.text))
        is_compared = method == JOURNAL and self._probes.index(probe) % COMPARE_EVERY == 0
        self._on_question()
        held, cited = {moment.time for moment in stream.timeline()}, {each.time for each in answer.evidence}
        held |= {keyframe.start for keyframe in stream._journal.keyframes}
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
            scope=answer.scope,
            ttft=answer.ttft,
            memory_ttft=ask(1, scope="memory").ttft if is_compared else None,
        )

    def _judge_watch(self, condition: str, frames: range, alerts: list[Alert]) -> WatchOutcome:
        times = [alert.time for alert in alerts if alert.condition == condition]
        hits = [time - frames[0] for time in times if frames[0] <= time <= frames[-1]]
        return WatchOutcome(condition, min(hits, default=None), len(times) - len(hits), self._story.length)
