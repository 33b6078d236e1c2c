"""One playback's questions, asked as their times pass. Plain data goes in, and results come out."""

import math
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from longwatch.engine._base import CapacityError, EngineConfig, Exchange, InputError
from longwatch.replay._datasets import Playback, Protocol, Question
from longwatch.replay._run.viewers import MemoryViewer, Outcome, Query, ResendViewer, Viewer
from longwatch.replay._scoring import Result

if TYPE_CHECKING:
    from longwatch.engine import Engine
    from longwatch.replay._run.feature_cache import FeatureCache


class _UnwatchableError(Exception):
    """The playback can go no further, so its later questions fail too."""


def run_playback(
    engine: "Engine",
    playback: Playback,
    protocol: Protocol,
    replies: Mapping[str, str],
    config: EngineConfig | None = None,
    cache: "FeatureCache | None" = None,
) -> Generator[Result, None, None]:
    """A result for each question that is not yet in `replies`, which is keyed by question id."""
    kind = MemoryViewer if protocol.resend is None else ResendViewer
    guides = protocol.as_hermes or not playback.independent
    viewer = kind(engine, playback, protocol, config or engine.config, cache)
    return ask_questions(viewer, playback, replies, guides=guides)


def ask_questions(
    viewer: Viewer, playback: Playback, replies: Mapping[str, str], *, guides: bool = False
) -> Generator[Result, None, None]:
    """`guides` lets each answer steer what the memory keeps. Closes `viewer`."""
    pending = {question.id: question for question in playback.questions if question.id not in replies}
    history: list[Exchange] = []
    with closing(viewer):
        for question in playback.questions:
            if not pending:
                return
            query = Query(question.prompt, question.max_tokens, question.prefill, tuple(history), guides)
            outcome: Outcome = {"reply": replies.get(question.id)}
            # An answered question that guided evictions is asked again, to rebuild the same memory.
            if question.id in pending or guides:
                try:
                    outcome = _ask(viewer, question, query)
                except _UnwatchableError as error:
                    yield from (Result.of(playback, each, error=str(error)) for each in pending.values())
                    return
                except (InputError, CapacityError) as error:
                    outcome = {"error": str(error)}
            reply = replies.get(question.id, outcome.get("reply"))
            if reply is not None and not playback.independent:
                history.append((question.prompt, question.prefill + reply))
            if pending.pop(question.id, None):
                yield Result.of(playback, question, **outcome)


def _ask(viewer: Viewer, question: Question, query: Query) -> Outcome:
    polling = question.polling
    if polling is None:
        _watch(viewer, math.inf if question.time is None else question.time)
        return viewer.ask(query)
    poll = replace(query, prompt=polling.prompt, max_tokens=polling.max_tokens, prefill="", remember=False)
    outcome: Outcome = {}
    for seconds in polling.times:
        _watch(viewer, seconds)
        outcome = viewer.ask(poll)
        if polling.fires(outcome["reply"]):
            return viewer.ask(query) | {"fired_at": seconds}
    return outcome | {"reply": ""}


def _watch(viewer: Viewer, seconds: float) -> None:
    try:
        viewer.watch_until(seconds)
    except InputError as error:
        raise _UnwatchableError(error) from error
    except CapacityError as error:
        raise _UnwatchableError(f"{error} (--max-frames shortens a video)") from error
