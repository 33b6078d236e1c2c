"""Playbacks built by hand, a user's policy, and the results of a run."""

from longwatch.replay._datasets.model import Playback, Question, Video
from longwatch.replay._scoring.results import read_run

OWN_POLICY = """
from longwatch.engine import Policy

BUDGETS_MET = []


class MyPolicy(Policy):
    def select(self, memory, budget):
        BUDGETS_MET.append(budget)
        return memory.keep(memory.moments[-1:])


class Endless(MyPolicy):
    is_bounded = False
"""


def question_at(time, name=None, **changes):
    name = name or f"at {time}"
    fields = {"id": name, "task": "task", "kind": "open", "text": name, "prompt": f"What is shown {name}?"}
    return Question(**fields | {"time": time, "max_tokens": 4} | changes)


def playback_of(video, *questions, **options):
    """`video` is a `Video` or a file's path, and each question a `Question` or its time."""
    video = video if isinstance(video, Video) else Video(video.name, video)
    questions = tuple(each if isinstance(each, Question) else question_at(each) for each in questions)
    return Playback(video, questions, **options)


def run_in(*folders):
    return read_run([file for folder in folders for file in sorted(folder.glob("results*.jsonl"))])
