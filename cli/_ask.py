"""`longwatch ask` and `longwatch find`."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import engine_options
from longwatch.cli._terminal import plain
from longwatch.engine._base import Answer, EngineConfig, InputError

Video = Annotated[Path | None, typer.Argument(help="The video file. Leave it out to read --memory.")]
At = Annotated[float | None, typer.Option(help="Watch only up to this many seconds.")]
Memory = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep what was watched here, and go on from it the next time."),
]
Subtitles = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="SRT, WebVTT or ASS. By default, those beside the video or inside it."),
]


@engine_options()
def ask(
    config: EngineConfig,
    video: Video = None,
    questions: Annotated[
        list[str] | None,
        typer.Option(
            "--question", "-q", help="A question. Repeat it for more, or leave it out to type them."
        ),
    ] = None,
    at: At = None,
    memory: Memory = None,
    subtitles: Subtitles = None,
    scope: Annotated[str, typer.Option(help="What answers: auto, now, past or memory.")] = "auto",
    max_tokens: Annotated[int, typer.Option(help="The longest answer.")] = 128,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, one object a question.")] = False,
) -> None:
    """Stream a video file through the engine, and answer questions about it."""
    from longwatch.replay._run import Footage, ask_video

    footage, questions = Footage(video, memory, at, subtitles), questions or []
    is_typed = not questions and sys.stdin is not None and sys.stdin.isatty()
    if not (questions or is_typed or (video and memory)):
        raise InputError("give a question with -q, or type them in a terminal")
    rows = []
    with ask_video(footage, questions, config, max_tokens, scope) as answer_to:
        for question, answer in (
            _typed(answer_to) if is_typed else ((each, answer_to(each)) for each in questions)
        ):
            if as_json:
                rows.append({"question": question, **dataclasses.asdict(answer)})
            else:
                text = "\n".join(map(plain, answer.text.split("\n")))
                print(text if len(questions) <= 1 else f"Q: {question}\nA: {text}\n", flush=True)
    if as_json:
        print(json.dumps(rows, indent=2))


def _typed(answer_to: Callable[[str], Answer]) -> Iterator[tuple[str, Answer]]:
    """Ctrl-C ends an answer, and a question that is refused ends nothing."""
    with suppress(ImportError):
        import readline  # noqa: F401  # gives `input` its line editing and history

    print("Ask away. Ctrl-D or 'exit' leaves.", file=sys.stderr)
    while True:
        try:
            question = input("> " if sys.stdout.isatty() else "").strip()
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            return
        if question.lower() in ("exit", "quit"):
            return
        try:
            answer = answer_to(question) if question else None
        except (InputError, KeyboardInterrupt) as error:
            print(plain(error), file=sys.stderr)
        else:
            yield from [(question, answer)] if answer else []


@engine_options()
def find(
    config: EngineConfig,
    text: Annotated[
        str, typer.Option("--query", "-q", metavar="TEXT", help='A thing, such as "a dog", or words.')
    ],
    video: Video = None,
    at: At = None,
    memory: Memory = None,
    subtitles: Subtitles = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list, one object a sighting.")] = False,
) -> None:
    """List the times at which a thing was in view, or some words were shown or said."""
    from longwatch.replay._run import Footage, find_in_video

    sightings = find_in_video(Footage(video, memory, at, subtitles), text, config)
    if as_json:
        print(json.dumps([dataclasses.asdict(each) for each in sightings], indent=2))
        return
    lines = [
        f"{_clock(each.start)} to {_clock(each.end)}  {plain(each.text) or f'score {each.score:.2f}'}"
        for each in sightings
    ]
    print("\n".join(lines) or "Not seen.")


def _clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
