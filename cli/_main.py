"""The entry point: gathers the commands, and turns refusals into one line and an exit status."""

import logging
import sys
from typing import Annotated

import typer

from longwatch.cli._ask import ask, find
from longwatch.cli._bench import bench
from longwatch.cli._publish import publish
from longwatch.cli._replay import replay
from longwatch.cli._score import report, score
from longwatch.cli._serve import serve
from longwatch.cli._status import status
from longwatch.cli._sweep import compare, sweep
from longwatch.cli._terminal import plain
from longwatch.engine import InputError, LongwatchError

BAD_INPUT = 2

app = typer.Typer(
    help="Watch video for hours in a fixed amount of memory, and ask questions about it.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(status)
app.command()(ask)
app.command()(find)
app.command()(publish)
app.command()(replay)
app.command()(sweep)
app.command()(score)
app.command()(compare)
app.command()(report)
app.add_typer(bench, name="bench")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"longwatch {version('longwatch')}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
]


@app.callback()
def _log_to_stderr(version: Version = False) -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    logging.getLogger("longwatch").setLevel(logging.INFO)


def _refuse(message: str, status: int) -> int:
    print(f"longwatch: {plain(message)}", file=sys.stderr)
    return status


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return app(arguments or ["--help"], prog_name="longwatch", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _refuse(error.format_message(), BAD_INPUT)
    except LongwatchError as error:
        return _refuse(str(error), BAD_INPUT if isinstance(error, InputError) else 1)
    except (typer.Abort, KeyboardInterrupt):
        return 130
