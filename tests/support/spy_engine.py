"""A stand-in for the engine that notes what each question was shown. For tests of protocol only."""

from dataclasses import dataclass
from types import SimpleNamespace

from longwatch.engine import Answer, CapacityError, InputError
from longwatch.engine._base import EngineConfig
from support.clips import frame_number


@dataclass
class Asked:
    prompt: str
    shown: list  # what `read` made of each frame, and each text, in order
    times: list
    history: tuple
    remember: bool
    segments_closed: int


class SpyEngine:
    config = EngineConfig()

    def __init__(
        self, fps=1.0, reply=lambda asked: f"saw {asked.shown[-1]}", read=frame_number, capacity=10**6
    ):
        self.fps, self.reply, self.read, self.capacity = fps, reply, read, capacity
        self.streams, self.asked = [], []

    def open_stream(self, *, policy, budget):
        self.streams.append(SpyStream(self))
        return self.streams[-1]

    def stats(self):
        return SimpleNamespace(gpus=())


class SpyStream:
    memory_tokens = kv_bytes = 0

    def __init__(self, engine):
        self.engine = engine
        self.shown, self.times = [], []
        self.frames_ingested = self.segments_closed = 0
        self.stage_seconds = {"answer": 0.0}
        self.is_closed = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_closed = True

    def add_frames(self, frames):
        for rgb, time in frames:
            if self.frames_ingested == self.engine.capacity:
                raise CapacityError("the positions are used up")
            self.add_text(self.engine.read(rgb), time)
            self.frames_ingested += 1

    def add_text(self, text, time):
        assert not self.times or time >= self.times[-1]
        self.shown.append(text)
        self.times.append(round(time, 3))

    def close_segment(self):
        self.segments_closed += 1

    def ask(self, question, *, max_tokens, history, prefill, remember, instructions):
        if not question:
            raise InputError("the question is empty")
        asked = Asked(question, [*self.shown], [*self.times], history, remember, self.segments_closed)
        self.engine.asked.append(asked)
        self.stage_seconds["answer"] += 1.0
        return Answer(self.engine.reply(asked), 0.0, None, self.times[-1], 1, 1, "stop")
