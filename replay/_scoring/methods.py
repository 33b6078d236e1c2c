"""A comparison's runs, sorted into methods and budgets. Runs that differ only in their seed go together."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from longwatch.engine import InputError
from longwatch.replay._scoring.results import Run
from longwatch.replay._scoring.runs import benchmark_of, load_run

# These say where a run stands within its method, or which questions it asked.
_NOT_SETTINGS = ("budget", "seed", "tasks", "limit")


@dataclass
class Entry:
    """A row of the table."""

    settings: dict[str, Any]
    budget: int | None  # None for a method that has none
    runs: list[Run] = field(default_factory=list)  # one a seed
    method: str = ""

    @property
    def name(self) -> str:
        return self.method if self.budget is None else f"{self.method} at {self.budget:,}"


def load_runs(paths: Sequence[Path]) -> list[Run]:
    """A sweep's folder stands for all its runs. A run that is named twice keeps its first place."""
    places: dict[Path, Path] = {}
    for path in paths:
        inner = [] if any(path.glob("results*.jsonl")) else sorted(path.glob("*/results*.jsonl"))
        places |= {place.resolve(): place for place in [file.parent for file in inner] or [path]}
    runs: list[Run] = []
    for place in places.values():
        if (benchmark := benchmark_of(place)) is None:
            raise InputError(f"{place} is another tool's output, which only `score` and `report` read")
        runs.append(load_run(runs[0].header.benchmark if runs else benchmark, [place]))
    return runs


def entries_of(runs: Sequence[Run]) -> list[Entry]:
    """Methods in the order given, each from its smallest budget."""
    entries: list[Entry] = []
    # The weights tell apart only what one name stood for, and older files don't record them.
    models = {(run.header.config.get("model"), run.header.environment.get("weights")) for run in runs}
    names = [name for name, weights in models if weights]
    with_weights = len(names) > len(set(names))
    for run in runs:
        settings, budget, seed = _settings(run, with_weights), _budget(run), run.header.config.get("seed")
        twin = next((each for each in entries if (each.settings, each.budget) == (settings, budget)), None)
        if twin and any(each.header.config.get("seed") == seed for each in twin.runs):
            settings, twin = settings | {"folder": str(run.paths[0].parent)}, None
        if twin is None:
            entries.append(twin := Entry(settings, budget))
        twin.runs.append(run)
    for entry in entries:
        entry.method = _method(entry, entries)
    methods = [entry.method for entry in entries]
    return sorted(entries, key=lambda entry: (methods.index(entry.method), entry.budget or 0))


def differing(entries: Sequence[Entry]) -> list[str]:
    """The names of the settings that they don't all share."""
    names = dict.fromkeys(name for entry in entries for name in entry.settings)
    return [
        name
        for name in names
        if any(each.settings.get(name) != entries[0].settings.get(name) for each in entries)
    ]


def spelt(value: object) -> str:
    """A long value, such as a system prompt, is cut, and a checksum keeps two of them apart."""
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= 80 else f"{text[:40]}... #{zlib.crc32(ascii(text).encode()):08x}"


def _settings(run: Run, with_weights: bool) -> dict[str, Any]:
    config = run.header.config | {"weights": run.header.environment.get("weights") if with_weights else None}
    config["prompts"] = run.header.prompts
    return {name: value for name, value in config.items() if name not in _NOT_SETTINGS and value is not None}


def _budget(run: Run) -> int | None:
    config = run.header.config
    has_budget = run.header.environment.get("has_budget", config.get("policy") != "none")  # older files
    return config.get("budget") if has_budget else None


def _method(entry: Entry, entries: Sequence[Entry]) -> str:
    """Its kind, and whatever tells it from the other runs of that kind."""
    names = differing([each for each in entries if _kind(each) == _kind(entry)])
    details = [f"{name} {spelt(entry.settings[name])}" for name in names if name in entry.settings]
    return _kind(entry) + (f" ({', '.join(details)})" if details else "")


def _kind(entry: Entry) -> str:
    settings = entry.settings
    return f"resend {settings['resend']}" if "resend" in settings else spelt(settings.get("policy", "live"))
