"""`longwatch ask`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import engine_options
from longwatch.engine._base import EngineConfig


@engine_options()
def ask(
    config: EngineConfig,
    video: Annotated[Path, typer.Argument(help="The video file.")],
    questions: Annotated[list[str], typer.Option("--question", "-q", help="A question. Repeat it for more.")],
    at: Annotated[float | None, typer.Option(help="Watch only up to this many seconds.")] = None,
    max_tokens: Annotated[int, typer.Option(help="The longest answer.")] = 128,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, one object a question.")] = False,
) -> None:
    """Stream a video file through the engine, and answer questions about it."""
    from longwatch.replay._run import ask_video

    answered = zip(ask_video(video, questions, config, at=at, max_tokens=max_tokens), questions, strict=True)
    if as_json:
        rows = [{"question": question, **dataclasses.asdict(answer)} for answer, question in answered]
        print(json.dumps(rows, indent=2))
        return
    for answer, question in answered:
        print(answer.text if len(questions) == 1 else f"Q: {question}\nA: {answer.text}\n", flush=True)
