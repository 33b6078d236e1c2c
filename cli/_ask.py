"""`longwatch ask` and `longwatch find`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import engine_options
from longwatch.engine._base import EngineConfig

Video = Annotated[Path | None, typer.Argument(help="The video file. Leave it out to read --memory.")]
At = Annotated[float | None, typer.Option(help="Watch only up to this many seconds.")]
Memory = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="With a video, save what was watched here. Without, read it."),
]


@engine_options()
def ask(
    config: EngineConfig,
    questions: Annotated[list[str], typer.Option("--question", "-q", help="A question. Repeat it for more.")],
    video: Video = None,
    at: At = None,
    memory: Memory = None,
    scope: Annotated[str, typer.Option(help="What answers: auto, now, past or memory.")] = "auto",
    max_tokens: Annotated[int, typer.Option(help="The longest answer.")] = 128,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, one object a question.")] = False,
) -> None:
    """Stream a video file through the engine, and answer questions about it."""
    from longwatch.replay._run import Footage, ask_video

    answers = ask_video(Footage(video, memory, at), questions, config, max_tokens, scope)
    answered = zip(answers, questions, strict=True)
    if as_json:
        rows = [{"question": question, **dataclasses.asdict(answer)} for answer, question in answered]
        print(json.dumps(rows, indent=2))
        return
    for answer, question in answered:
        print(answer.text if len(questions) == 1 else f"Q: {question}\nA: {answer.text}\n", flush=True)


@engine_options()
def find(
    config: EngineConfig,
    text: Annotated[str, typer.Option("--query", "-q", metavar="TEXT", help='A thing, such as "a dog".')],
    video: Video = None,
    at: At = None,
    memory: Memory = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, one object a sighting.")] = False,
) -> None:
    """List the times at which a thing was in view."""
    from longwatch.replay._run import Footage, find_in_video

    sightings = find_in_video(Footage(video, memory, at), text, config)
    if as_json:
        print(json.dumps([dataclasses.asdict(each) for each in sightings], indent=2))
        return
    lines = [f"{_clock(each.start)} to {_clock(each.end)}  score {each.score:.2f}" for each in sightings]
    print("\n".join(lines) or "Not seen.")


def _clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
