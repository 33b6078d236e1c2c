"""Questions about real videos, in people's own words."""

import dataclasses
import json
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.table import Table

from longwatch.engine import Stream
from longwatch.engine._base import EngineConfig, Exchange, Frame
from longwatch.replay._bench.recall.methods import check_methods, engine_for, median, stream_for
from longwatch.replay._bench.recall.question_file import VideoQuestion, read_questions
from longwatch.replay._bench.recall.summary import rate, seconds_cell
from longwatch.replay._media import TIME_TOLERANCE, read_frames
from longwatch.replay._run import progress

Row = dict[str, Any]


def run_videos(
    config: EngineConfig, videos: Path, questions: Path, methods: Sequence[str], as_json: bool
) -> None:
    methods = list(dict.fromkeys(methods))
    check_methods(methods)
    by_video, rows = read_questions(questions, videos), []
    total = len(methods) * sum(map(len, by_video.values()))
    with engine_for(config, methods) as engine, progress("questions", total) as advance:
        engine.warm_up()
        for method in methods:
            for name, asked in by_video.items():
                frames = frames_of(videos / name, engine.fps)
                with closing(frames), stream_for(engine, method) as stream:
                    for row in _converse(stream, frames, asked):
                        rows.append({"method": method, "video": name} | row)
                        advance()
    report = {
        "format": "longwatch-recall-videos",
        "version": 1,
        "engine": dataclasses.asdict(config),
        "methods": {name: _summary([row for row in rows if row["method"] == name]) for name in methods},
        "outcomes": rows,
    }
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        Console().print(_table(report))


def frames_of(video: Path, fps: float) -> Generator[Frame, None, None]:
    """A GIF is taken to hold a frame for each second, at whatever speed it plays."""
    is_gif = video.suffix.lower() == ".gif"
    with closing(read_frames(video, None if is_gif else fps)) as frames:
        for index, frame in enumerate(frames):
            yield Frame(frame.rgb, float(index)) if is_gif else frame


def _converse(stream: Stream, frames: Iterator[Frame], questions: Sequence[VideoQuestion]) -> Iterator[Row]:
    waiting = next(frames, None)

    def until(time: float) -> Iterator[Frame]:
        nonlocal waiting
        while waiting is not None and waiting.time <= time + TIME_TOLERANCE:
            yield waiting
            waiting = next(frames, None)

    history: list[Exchange] = []
    for question in questions:
        stream.add_frames(until(question.at))
        history = history if question.follows else []
        with stream.ask_stream(question.text, history=history, remember=False) as pieces:
            answer = pieces.result()
        history = [*history, (question.text, answer.text)]
        failed = question.checks.failed(answer.text, is_recap=question.kind == "recap")
        yield {
            "at": None if question.at == math.inf else question.at,
            "kind": question.kind,
            "question": question.text,
            "answer": answer.text,
            "is_right": not failed,
            "failed": failed,
            "scope": answer.scope,
            "looks": pieces.looks,
            "ttft": answer.ttft,
        }


def _summary(rows: Sequence[Row]) -> dict[str, Any]:
    kinds = dict.fromkeys(row["kind"] for row in rows)
    return {
        "all": rate(row["is_right"] for row in rows),
        "kinds": {kind: rate(row["is_right"] for row in rows if row["kind"] == kind) for kind in kinds},
        "median_ttft": median(row["ttft"] for row in rows),
    }


def _table(report: dict[str, Any]) -> Table:
    methods = list(report["methods"].values())
    table = Table("", *report["methods"], title="Real footage: right answers", box=None)
    table.add_row("all, %", *(str(each["all"]["percent"]) for each in methods), style="bold")
    table.add_row("all", *("{right}/{asked}".format_map(each["all"]) for each in methods))
    for kind in methods[0]["kinds"]:
        table.add_row(escape(kind), *("{right}/{asked}".format_map(each["kinds"][kind]) for each in methods))
    table.add_row("median TTFT, s", *(seconds_cell(each["median_ttft"]) for each in methods))
    return table
