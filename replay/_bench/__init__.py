"""The built-in benchmarks, which need no data set. Importing them loads torch."""

from longwatch.replay._bench.recall.run import RecallOptions, run_recall
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.run import SpeedOptions, run_speed
