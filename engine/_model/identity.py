"""What ties a snapshot to its model. Neither the model's name nor the precision it runs at plays a part."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import safe_open

from longwatch.engine._model.checkpoint import weight_files
from longwatch.engine._model.decoder import Decoder

# Stored snapshots hold the result, so the sampling can never change.
RUNS = 8
RUN_VALUES = 256


def fingerprint(folder: Path) -> str:
    """A hash of evenly spaced runs of values from every weight, however the checkpoint is sharded."""
    digests = {}
    for path in weight_files(folder):
        with safe_open(path, "pt") as weights:
            for name in weights.keys():  # noqa: SIM118
                values = weights.get_tensor(name).flatten()  # mapped, so only the runs are read
                starts = (len(values) * run // RUNS for run in range(RUNS))
                sample = torch.cat([values[start : start + RUN_VALUES] for start in starts])
                digests[name] = hashlib.sha256(sample.float().numpy().tobytes()).hexdigest()
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def rotary_sines(decoder: Decoder) -> list[float]:
    """How far one position turns each pair of channels. The configuration sets this, not the weights."""
    sines = decoder.rotary.at(torch.ones(decoder.position_axes, 1, dtype=torch.long)).sin[0]
    return sines[len(sines) // 2 :].tolist()
