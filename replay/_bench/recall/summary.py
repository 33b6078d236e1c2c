"""Outcomes as rates with intervals, and as a table."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from rich.table import Table

from longwatch.replay._bench.recall.methods import median
from longwatch.replay._bench.recall.quiz import KINDS, PAST_KINDS
from longwatch.replay._bench.recall.trial import Outcome, WatchOutcome
from longwatch.replay._scoring import wilson

AGE_BINS = 4


def rate(flags: Iterable[bool], size: float | None = None) -> dict[str, Any]:
    """In percent, with a 95% Wilson interval for `size` independent samples, by default all of them."""
    flags = list(flags)
    if not flags:
        return {"right": 0, "asked": 0, "percent": None, "interval": None}
    share = sum(flags) / len(flags)
    interval = [round(100 * bound, 1) for bound in wilson(share, size or len(flags))]
    return {"right": sum(flags), "asked": len(flags), "percent": round(100 * share, 1), "interval": interval}


def effective_size(outcomes: Sequence[Outcome]) -> float:
    """Questions about one event stand or fall together. This many independent ones would be as precise."""
    share = statistics.fmean(each.is_right for each in outcomes)
    residuals: defaultdict[object, float] = defaultdict(float)
    for each in outcomes:
        residuals[each.seed, each.background, each.age] += each.is_right - share
    variance = sum(residual**2 for residual in residuals.values()) / len(outcomes) ** 2
    return min(len(outcomes), share * (1 - share) / variance) if variance > 1e-12 else len(residuals)


def method_summary(method: str, outcomes: Sequence[Outcome], frames: int) -> dict[str, Any]:
    outcomes = [each for each in outcomes if each.method == method]
    past = [each for each in outcomes if each.kind in PAST_KINDS]
    width = frames / AGE_BINS
    return {
        "past": rate((each.is_right for each in past), effective_size(past)),
        "kinds": {kind: rate(each.is_right for each in outcomes if each.kind == kind) for kind in KINDS},
        "backgrounds": {
            name: rate(each.is_right for each in past if each.background == name)
            for name in dict.fromkeys(each.background for each in past)
        },
        "ages": [
            {"age": (index + 0.5) * width}
            | rate(each.is_right for each in past if each.age // width == index)
            for index in range(AGE_BINS)
        ],
        "event_held": rate(each.is_event_held for each in past),
        "event_in_evidence": rate(each.is_event_cited for each in past),
        "median_ttft": median(each.ttft for each in outcomes),
        "median_memory_ttft": median(each.memory_ttft for each in outcomes),
    }


def watch_summary(watches: Sequence[WatchOutcome]) -> dict[str, Any]:
    delays = [each.delay for each in watches if each.delay is not None]
    false_alarms = sum(each.false_alarms for each in watches)
    hours = sum(each.seconds for each in watches) / 3600
    return {
        "hits": rate(each.delay is not None for each in watches),
        "mean_delay_seconds": round(statistics.fmean(delays), 2) if delays else None,
        "false_alarms": false_alarms,
        "watch_hours": round(hours, 3),
        "false_alarms_per_hour": round(false_alarms / hours, 1),
    }


def recall_table(report: dict[str, Any]) -> Table:
    methods, caption = report["methods"], None
    if watches := report["watches"]:
        caption = (
            f"Watches: {watches['hits']['right']} of {watches['hits']['asked']} events caught, mean delay "
            f"{watches['mean_delay_seconds']} s, {watches['false_alarms_per_hour']} false alarms an hour"
        )
    result = Table("", *methods, title="Recall: right answers of those asked", caption=caption, box=None)
    result.add_row("past, %", *(str(method["past"]["percent"]) for method in methods.values()), style="bold")
    result.add_row(
        "95% interval", *("{:.0f}-{:.0f}".format(*each["past"]["interval"]) for each in methods.values())
    )
    rows = {kind: [method["kinds"][kind] for method in methods.values()] for kind in KINDS}
    for key in ("event_held", "event_in_evidence"):
        rows[key.replace("_", " ")] = [method[key] for method in methods.values()]
    for label, rates in rows.items():
        result.add_row(label, *(f"{each['right']}/{each['asked']}" for each in rates))
    for label, key in (("median TTFT, s", "median_ttft"), ("from KV memory", "median_memory_ttft")):
        result.add_row(label, *(seconds_cell(method[key]) for method in methods.values()))
    return result


def seconds_cell(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.2f}"
