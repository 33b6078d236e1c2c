"""The built-in benchmarks, which need no data set. Importing them loads torch."""

from longwatch.replay._bench.recall.day import run_day
from longwatch.replay._bench.recall.real_footage import run_videos
from longwatch.replay._bench.recall.run import RecallOptions, run_recall
from longwatch.replay._bench.recall.vigil import run_vigil
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.run import SpeedOptions, run_speed
