"""Whether a snapshot fits this engine, and with which options its stream goes on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from longwatch.engine._backbones import Model
from longwatch.engine._base import MEMORY_OPTIONS, EngineConfig, SnapshotError
from longwatch.engine._model import rotary_sines
from longwatch.engine._snapshots.file import Snapshot, StateDict

ROTARY_TOLERANCE = 0.01  # wider than 16-bit rounding


def provenance(model: Model, config: EngineConfig) -> StateDict:
    """What `config_for` reads."""
    return {
        "model": {"name": config.model, "fingerprint": model.fingerprint},
        "rotary_sines": rotary_sines(model.decoder),
        "options": {name: getattr(config, name) for name in MEMORY_OPTIONS},
    }


def config_for(saved: Snapshot, model: Model, current: EngineConfig) -> EngineConfig:
    """A memory keeps the options that built it. Only a larger budget can be taken on without loss."""
    if saved["model"]["fingerprint"] != model.fingerprint:
        raise SnapshotError(f"the snapshot is from another model, {saved['model']['name']!r}")
    if not np.allclose(saved["rotary_sines"], rotary_sines(model.decoder), ROTARY_TOLERANCE, atol=0):
        raise SnapshotError(
            "the snapshot is from another model: the weights are the same, but not the rotary positions"
        )
    if not saved["moments"] and saved["cursor"]["length"] == saved["prompt_tokens"]:
        return current
    config = replace(current, **{name: saved["options"][name] for name in MEMORY_OPTIONS})
    is_alike = (config.policy, config.block_tokens) == (current.policy, current.block_tokens)
    return replace(config, budget=max(config.budget, current.budget)) if is_alike else config


@contextmanager
def blaming_the_snapshot() -> Iterator[None]:
    """For code that reads one. Other errors, such as a full device, mean that it may open later."""
    try:
        yield
    except SnapshotError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise SnapshotError(f"the snapshot doesn't fit this model ({cause})") from error
