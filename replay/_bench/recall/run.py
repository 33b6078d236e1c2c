"""The whole benchmark: every story shown to every method."""

import contextlib
import dataclasses
import json
import tempfile
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from longwatch.engine import InputError
from longwatch.engine._base import EngineConfig, check_choice, check_count
from longwatch.replay._bench.recall.material import FOOTAGE
from longwatch.replay._bench.recall.methods import CONTROLS, JOURNAL, check_methods, engine_for
from longwatch.replay._bench.recall.plot import recall_plot
from longwatch.replay._bench.recall.quiz import Quiz
from longwatch.replay._bench.recall.story import BACKGROUNDS, Story, check_length
from longwatch.replay._bench.recall.summary import method_summary, recall_table, watch_summary
from longwatch.replay._bench.recall.trial import Outcome, Trial, WatchOutcome
from longwatch.replay._run import FeatureStore, progress
from longwatch.replay._run.feature_cache import FeatureCache

METHODS = ("blind", "resend", "window", "hermes", "episodic", JOURNAL, "oracle")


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
    has_journal: InitVar[bool] = True

    def __post_init__(self, policy: str | None, has_journal: bool) -> None:
        defaults = [method for method in METHODS if has_journal or method != JOURNAL]
        self.backgrounds = list(dict.fromkeys(self.backgrounds or BACKGROUNDS))
        self.methods = list(dict.fromkeys([*(self.methods or defaults), *([policy] if policy else [])]))
        self.seeds = list(dict.fromkeys(self.seeds or [0]))
        check_choice("footage", self.footage, tuple(FOOTAGE))
        for background in self.backgrounds:
            check_choice("background", background, BACKGROUNDS)
        check_methods(self.methods, CONTROLS)
        check_length(self.frames)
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
        plot.write_text(recall_plot(report), encoding="utf-8")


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
        store = FeatureStore(folder)
        engine = stack.enter_context(engine_for(config, options.methods))
        features = FeatureCache(engine, store)
        advance = stack.enter_context(progress("questions", total))
        for story in stories:
            trial = Trial(engine, story, features, advance)
            for method in options.methods:
                if method in CONTROLS:
                    outcomes += trial.run_control(method)
                else:
                    is_chosen = method == JOURNAL if JOURNAL in options.methods else not trial.watch_outcomes
                    outcomes += trial.run_policy(method, options.watches and is_chosen)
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
