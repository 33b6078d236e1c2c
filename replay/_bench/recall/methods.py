"""What a method's name stands for, in every part of the benchmark."""

import dataclasses
import statistics
from collections.abc import Iterable, Sequence

from longwatch.engine import Engine, InputError, LongwatchError, Stream
from longwatch.engine._base import DEFAULT_POLICY, POLICIES, EngineConfig, check_choice, names_module
from longwatch.engine._policies import find_policy

JOURNAL = "journal"  # the default policy with the journal on; a policy's own name means it alone
CONTROLS = ("blind", "resend", "oracle")  # these keep no memory, and are shown a few frames afresh


def check_methods(methods: Iterable[str], controls: Sequence[str] = ()) -> None:
    for method in methods:
        if names_module(method):
            find_policy(method)  # or a fault in it would show only when its turn came
        else:
            check_choice("method", method, (JOURNAL, *controls, *POLICIES, "module:Class"))


def engine_for(config: EngineConfig, methods: Sequence[str]) -> Engine:
    if JOURNAL not in methods:
        config = dataclasses.replace(config, journal_mb=0)
    elif not config.journal_mb:
        raise InputError("the journal can't be measured with --journal-mb 0")
    return Engine(**dataclasses.asdict(config))


def stream_for(engine: Engine, method: str) -> Stream:
    if method in CONTROLS:
        return engine.open_stream(policy="none", encoding="full", focus_present=False, journal_mb=0)
    if method != JOURNAL:
        return engine.open_stream(policy=method, journal_mb=0)
    stream = engine.open_stream(policy=DEFAULT_POLICY)
    if not stream.journal.is_on:
        raise LongwatchError("the journal can't be measured, since its index could not be loaded")
    return stream


def median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.median(known), 4) if known else None
