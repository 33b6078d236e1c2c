"""Whether an old stream costs more than a young one."""

import itertools
import statistics
from pathlib import Path
from typing import Any

from longwatch.engine import Engine, Stream
from longwatch.engine._base import SEGMENT_FRAMES
from longwatch.replay._bench.speed.ours import QUESTION, looped, process_bytes, timed_ingest
from longwatch.replay._run import progress

YOUNG_FRAMES, OLD_FRAMES = 200, 2000
TIMED_FRAMES = 2 * SEGMENT_FRAMES
TIMED_QUESTIONS = 21


def measure_endurance(engine: Engine, video: Path | None) -> dict[str, Any]:
    """The two streams are timed in turns, since a machine's speed drifts by more than they differ."""
    engine.warm_up()
    footage = looped(video, engine.fps)

    def age(stream: Stream, frames: int) -> int:
        with progress("frames", frames - stream.frames_ingested) as advance:
            while stream.frames_ingested < frames:
                timed_ingest(stream, footage, 1)
                advance()
        stream.close_segment()
        stream.ask(QUESTION, 1, remember=False, scope="memory")
        return process_bytes()

    with engine.open_stream() as old:
        young_bytes, old_bytes = age(old, YOUNG_FRAMES), age(old, OLD_FRAMES)
        with engine.open_stream() as young:
            both_bytes = age(young, YOUNG_FRAMES)
            ingests = [
                [timed_ingest(stream, iter([rgb]), 1) for stream in (young, old)]
                for rgb in itertools.islice(footage, 1 + TIMED_FRAMES)
            ][1:]  # until the first, they had seen different frames
            young.close_segment()
            old.close_segment()
            ttfts = [
                [stream.ask(QUESTION, 1, remember=False, scope="memory").ttft for stream in (young, old)]
                for _ in range(TIMED_QUESTIONS)
            ]
            return {
                "frames": [YOUNG_FRAMES, OLD_FRAMES],
                "ingest": [statistics.fmean(column) for column in zip(*ingests, strict=True)],
                "ttft": [statistics.median(column) for column in zip(*ttfts, strict=True)],
                "process_bytes": [young_bytes, old_bytes],
                "further_stream_bytes": both_bytes - old_bytes,
                "kv_buffer_bytes": 2 * young._state.memory.keys.nbytes,
            }
