"""The built-in benchmarks, which need no data set. Importing them loads torch."""

from longwatch.replay._bench.recall.plot import recall_plot
from longwatch.replay._bench.recall.run import METHODS, RecallOptions, bench_recall
from longwatch.replay._bench.recall.story import BACKGROUNDS
from longwatch.replay._bench.recall.summary import recall_table
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.run import SpeedOptions, bench_speed
from longwatch.replay._bench.speed.tables import speed_tables

__all__ = [
    "BACKGROUNDS",
    "METHODS",
    "LlamaCpp",
    "RecallOptions",
    "SpeedOptions",
    "bench_recall",
    "bench_speed",
    "recall_plot",
    "recall_table",
    "speed_tables",
]
