"""Videos played to an engine or a server, and questions asked as their times pass."""

from longwatch.replay._run.command import run
from longwatch.replay._run.feature_store import FeatureStore
from longwatch.replay._run.footage import Footage
from longwatch.replay._run.one_video import ask_video, find_in_video
from longwatch.replay._run.process_memory import own_bytes
from longwatch.replay._run.progress_bar import progress
from longwatch.replay._run.replay import Choice, Replay
from longwatch.replay._run.sweep import plan_sweep, run_sweep
