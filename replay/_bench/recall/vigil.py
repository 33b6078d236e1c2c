"""Watches on real videos, through noise and changing light: visits caught, and false alarms."""

import dataclasses
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.markup import escape
from rich.table import Table

from longwatch.engine import Alert, Engine
from longwatch.engine._base import EngineConfig, Frame, Pixels, check_count
from longwatch.replay._bench.recall.methods import JOURNAL, engine_for, median, stream_for
from longwatch.replay._bench.recall.real_footage import frames_of
from longwatch.replay._bench.recall.summary import rate
from longwatch.replay._bench.recall.watch_file import LabelledWatch, read_watches
from longwatch.replay._run import progress

PROMPT_SECONDS, EARLY_SECONDS = 3, 1  # around a visit's first frame
NOISE_LEVELS = 3.0  # standard deviation, out of 255
DRIFT_SECONDS, LAMP_SECONDS = 600, 100
LAMPLIGHT = np.array([0.75, 0.65, 0.5], np.float32)  # dimmer and warmer

Row = dict[str, Any]


def run_vigil(
    config: EngineConfig, videos: Path, watches: Path, hold: int, every: int, as_json: bool
) -> None:
    check_count("--hold", hold, least=0)
    check_count("--model-every", every)
    by_video = read_watches(watches, videos)
    rows: list[Row] = []
    with engine_for(config, [JOURNAL]) as engine, progress("videos", len(by_video)) as advance:
        for name, labelled in by_video.items():
            rows += [{"video": name, **row} for row in _watch(engine, videos / name, labelled, hold, every)]
            advance()
    delays = [delay for row in rows for delay in row["delays"]]
    hours = sum(row["seconds"] for row in rows) / 3600
    false_alarms = sum(len(row["false_alarms"]) for row in rows)
    report = {
        "format": "longwatch-watches",
        "version": 1,
        "engine": dataclasses.asdict(config),
        "options": {"hold": hold, "model_every": every},
        "caught": rate(delay is not None and delay <= PROMPT_SECONDS for delay in delays),
        "median_delay_seconds": median(delays),
        "false_alarms": false_alarms,
        "watch_hours": round(hours, 2),
        "watch_hours_of_footage": round(hours - len(rows) * hold / 3600, 2),
        "false_alarms_per_hour": round(false_alarms / hours, 2),
        "outcomes": rows,
    }
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        Console().print(_table(report))


def _watch(
    engine: Engine, video: Path, labelled: Sequence[LabelledWatch], hold: int, every: int
) -> list[Row]:
    alerts: list[Alert] = []
    waiting: list[Frame] = []
    with stream_for(engine, JOURNAL) as stream:
        watches = [stream.add_watch(each.watch.condition, zone=each.watch.zone) for each in labelled]
        for frame in _played(video, engine.fps, hold):
            waiting.append(frame)
            if len(waiting) == every:
                stream.add_newest(waiting.copy)
                alerts += stream.take_alerts()
                waiting.clear()
        stream.add_newest(waiting.copy)
        alerts += stream.take_alerts()
        seconds = stream.latest_time + 1 / engine.fps
    return [
        {"condition": watch.condition, "meaning": watch.meaning, "seconds": seconds}
        | judge(each, [alert.time for alert in alerts if alert.watch_id == watch.id], seconds - hold, hold)
        for each, watch in zip(labelled, watches, strict=True)
    ]


def judge(labelled: LabelledWatch, times: Sequence[float], length: float, hold: float) -> Row:
    """A visit's first alert gives its delay. Any other is false, unless it comes at an unclear second."""
    delays, unused = [], list(times)
    for first, last in labelled.visits:
        start = first
        while first - 1 in labelled.unclear:
            first -= 1
        while start in labelled.unclear:
            start += 1
        end = last + hold * (last >= length - 2)  # the last frame is held
        own = next((time for time in unused if first - EARLY_SECONDS <= time <= end + EARLY_SECONDS), None)
        delays.append(None if own is None else max(0.0, own - start))
        unused = [time for time in unused if time != own]
    return {
        "delays": delays,
        "false_alarms": [time for time in unused if round(time) not in labelled.unclear],
    }


def _played(video: Path, fps: float, hold: int) -> Iterator[Frame]:
    rng = np.random.default_rng(0)

    def as_seen(rgb: Pixels, time: float) -> Frame:
        light = np.float32(0.9 + 0.2 * math.sin(math.tau * time / DRIFT_SECONDS))
        lit = rgb * (light * LAMPLIGHT if time // LAMP_SECONDS % 2 else light)
        noisy = lit + NOISE_LEVELS * rng.standard_normal(rgb.shape, np.float32)
        return Frame(noisy.clip(0, 255).astype(np.uint8), time)

    with closing(frames_of(video, fps)) as frames:
        for last in frames:
            yield as_seen(*last)
    for count in range(1, round(hold * fps) + 1):
        yield as_seen(last.rgb, last.time + count / fps)


def _table(report: Row) -> Table:
    caption = (
        "{right} of {asked} visits caught".format_map(report["caught"])
        + f" within {PROMPT_SECONDS} s; "
        + "{false_alarms} false alarms in {watch_hours} watch-hours".format_map(report)
    )
    table = Table("video", "watch", "delays, s", "false alarms at", caption=caption, box=None)
    for row in report["outcomes"]:
        delays = " ".join("missed" if delay is None else f"{delay:g}" for delay in row["delays"])
        false_alarms = " ".join(f"{time:g}" for time in row["false_alarms"])
        table.add_row(escape(row["video"]), escape(row["condition"]), delays, false_alarms)
    return table
