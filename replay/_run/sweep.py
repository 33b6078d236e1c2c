"""One benchmark under several policies, budgets and seeds, with one model and one cache of features."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from longwatch.engine._base import EngineConfig, names_module
from longwatch.replay._datasets import Protocol
from longwatch.replay._run.feature_store import FeatureStore
from longwatch.replay._run.players import player_on, warm_engine
from longwatch.replay._run.policy_source import check_unedited
from longwatch.replay._run.replay import Replay

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SweptRun:
    name: str  # of its folder
    config: EngineConfig
    protocol: Protocol


def plan_sweep(
    config: EngineConfig,
    protocol: Protocol,
    policies: Sequence[str],
    budgets: Sequence[int],
    seeds: Sequence[int],
) -> list[SweptRun]:
    """Leaves out runs that could only repeat another, at a budget or seed that their policy ignores."""
    from longwatch.engine._policies import find_policy

    if len(seeds) > 1 and not any(map(names_module, policies)):
        logger.warning("the built-in policies draw no random numbers, so each runs once whatever the seeds")
    runs: dict[str, SweptRun] = {}
    for policy in policies:
        check_unedited(replace(config, policy=policy).policy)
        has_budget = find_policy(policy).is_bounded
        for budget in budgets if has_budget else [config.budget]:
            for seed in seeds if names_module(policy) else [None]:
                name = policy.replace(":", ".") + (f"-{budget}" if has_budget else "")
                name += "" if seed is None else f"-seed{seed}"
                own = replace(config, policy=policy, budget=budget)
                runs[name] = SweptRun(name, own, replace(protocol, seed=seed))
    return list(runs.values())


def run_sweep(replay: Replay, runs: Sequence[SweptRun], out: Path, store: FeatureStore | None) -> list[Path]:
    """Runs or resumes each in its folder under `out`, and returns their files of results."""
    from longwatch.replay._run.feature_cache import FeatureCache

    with warm_engine(runs[0].config) as engine:
        for run in runs:  # a budget that can't fit, or an edited policy, is refused before the hours of work
            with player_on(engine, run.config, run.protocol) as player:
                if (out / run.name).exists():
                    replay.open_results(player, out / run.name).close()
        cache, files = FeatureCache(engine, store) if store else None, []
        for number, run in enumerate(runs, 1):
            logger.info("run %d of %d: %s", number, len(runs), run.name)
            with player_on(engine, run.config, run.protocol, cache) as player:
                # A later method may fail where the baseline doesn't, as `none` does on long videos.
                files.append(replay.play(player, out / run.name, must_answer=number == 1))
    return files
