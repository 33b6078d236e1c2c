"""Benchmarks: each publisher's files read into one form, the part to run, and the papers' protocols."""

from longwatch.replay._datasets.loading import BENCHMARKS, load_benchmark
from longwatch.replay._datasets.model import (
    OFFLINE_BENCHMARKS,
    Benchmark,
    Kind,
    Playback,
    Prompts,
    Question,
    Video,
)
from longwatch.replay._datasets.outputs import read_outputs, read_replies
from longwatch.replay._datasets.ovobench import OVOBENCH_GROUPS
from longwatch.replay._datasets.prompts import LETTERS
from longwatch.replay._datasets.protocol import PRESETS, Protocol, configure
from longwatch.replay._datasets.records import (
    PathLike,
    Record,
    read_bytes,
    read_records,
    read_text,
    refusing_to,
)
from longwatch.replay._datasets.selection import Shard, parse_shard, select
