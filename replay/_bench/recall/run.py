"""The whole benchmark: every story shown to every method."""

import contextlib
import dataclasses
import json
import tempfile
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from longwatch.engine import Engine, InputError
from longwatch.engine._base import POLICIES, EngineConfig, check_choice, check_count, names_module
from longwatch.engine._policies import find_policy
from longwatch.replay._bench.recall.material import FOOTAGE
from longwatch.replay._bench.recall.plot import recall_plot
from longwatch.replay._bench.recall.quiz import Quiz
from longwatch.replay._bench.recall.story import BACKGROUNDS, MIN_FRAMES, Story
from longwatch.replay._bench.recall.summary import method_summary, recall_table, watch_summary
from longwatch.replay._bench.recall.trial import CONTROLS, Outcome, Trial, WatchOutcome
from longwatch.replay._datasets import refusing_to
from longwatch.replay._run import progress

METHODS = ("blind", "resend", "window", "hermes", "episodic", "oracle")
MAX_FRAMES = 100_000


@dataclass
class RecallOptions:
    """An empty list stands for its default. `policy` is measured as well as the methods."""

    footage: str
    backgrounds: list[str]
    methods: list[str]
    frames: int
    seeds: list[int]
    watches: bool
    policy: InitVar[str | None]

    def __post_init__(self, policy: str | None) -> None:
        self.backgrounds = list(dict.fromkeys(self.backgrounds or BACKGROUNDS))
        self.methods = list(dict.fromkeys([*(self.methods or METHODS), *([policy] if policy else [])]))
        self.seeds = list(dict.fromkeys(self.seeds or [0]))
        check_choice("footage", self.footage, tuple(FOOTAGE))
        for background in self.backgrounds:
            check_choice("background", background, BACKGROUNDS)
        for method in self.methods:
            if names_module(method):
                find_policy(method)  # or a fault in it would show only when its turn came
            else:
                check_choice("method", method, (*CONTROLS, *POLICIES, "module:Class"))
        if not MIN_FRAMES <= self.frames <= MAX_FRAMES:
            raise InputError(f"--frames must be from {MIN_FRAMES} to {MAX_FRAMES}, not {self.frames}")
        for seed in self.seeds:
            check_count("--seed", seed, least=0)


def run_recall(
    config: EngineConfig, options: RecallOptions, cache: Path | None, plot: Path | None, as_json: bool
) -> None:
    if plot is not None and (plot.is_dir() or not plot.parent.is_dir()):
        raise InputError(f"--plot {plot} must be a file in a folder that exists")
    report = _measure(config, options, cache)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        Console().print(recall_table(report))
    if plot is not None:
        plot.write_text(recall_plot(report))


def _measure(config: EngineConfig, options: RecallOptions, cache: Path | None) -> dict[str, Any]:
    stories = [
        Story(FOOTAGE[options.footage], background, options.frames, seed)
        for seed in options.seeds
        for background in options.backgrounds
    ]
    total = sum(len(Quiz(story).probes()) for story in stories) * len(options.methods)
    outcomes: list[Outcome] = []
    watch_outcomes: list[WatchOutcome] = []
    with contextlib.ExitStack() as stack:
        folder = cache or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with refusing_to(f"use {folder} as the cache"):
            folder.mkdir(parents=True, exist_ok=True)
        engine = stack.enter_context(Engine(**dataclasses.asdict(config)))
        advance = stack.enter_context(progress("questions", total))
        for story in stories:
            trial = Trial(engine, story, folder, advance)
            # Whole streams go first, so that the cached features are those that a live stream would get.
            for method in sorted(options.methods, key=lambda method: method in CONTROLS):
                if method in CONTROLS:
                    outcomes += trial.run_control(method)
                else:
                    outcomes += trial.run_policy(method, options.watches and not trial.watch_outcomes)
            watch_outcomes += trial.watch_outcomes
    return {
        "format": "longwatch-recall",
        "version": 1,
        "engine": dataclasses.asdict(config),
        "options": dataclasses.asdict(options),
        "methods": {name: method_summary(name, outcomes, options.frames) for name in options.methods},
        "watches": watch_summary(watch_outcomes) if watch_outcomes else None,
        "outcomes": [dataclasses.asdict(outcome) for outcome in outcomes],
    }
