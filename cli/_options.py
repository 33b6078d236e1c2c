"""Options that commands share. The engine's are declared here and nowhere else."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from longwatch.engine._base import ENCODINGS, POLICIES, PRECISIONS, EngineConfig, names_module

Command = Callable[..., None]

# Each is a field of `EngineConfig`, which gives its type and its default.
ENGINE_OPTIONS = {
    "model": "A Hugging Face name, or a folder.",
    "policy": f"What stays when memory is full: {', '.join(POLICIES)}, or your own module:Class.",
    "encoding": f"What a new frame attends to: {', '.join(ENCODINGS)}.",
    "budget": "Video tokens kept for each stream.",
    "journal_mb": "Megabytes of keyframes kept for each stream. 0 turns the journal off.",
    "fps": "Frames sampled a second. Default: the model's own rate.",
    "device": "auto, cpu, mps, cuda or cuda:N.",
    "precision": f"One of {', '.join(PRECISIONS)}.",
}
ENGINE_FIELDS = {field.name: field for field in dataclasses.fields(EngineConfig)}

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Token = Annotated[str | None, typer.Option(envvar="LONGWATCH_TOKEN", help="The server's bearer token.")]


def option(panel: str, name: str, description: str, metavar: str | None = None) -> Any:
    """`--name`, which a LONGWATCH_NAME variable can also give."""
    variable = f"LONGWATCH_{name.upper().replace('-', '_')}"
    return typer.Option(
        f"--{name}", envvar=variable, help=description, metavar=metavar, rich_help_panel=panel
    )


def engine_options(**defaults: Any) -> Callable[[Command], Command]:
    """Adds the engine's options to a command, which gets them as its first parameter, `config`.

    A command that settles the configuration itself has no such parameter, and reads `given`.
    One that declares an option in its own way keeps that.
    """

    def decorate(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)
        takes_config = own.pop("config", None) is not None
        shared = [name for name in ENGINE_OPTIONS if name not in own]

        @functools.wraps(command)
        def configured(**arguments: Any) -> None:
            options = {name: arguments.pop(name) for name in shared}
            allow_own_modules([options.get("policy", "")])
            if takes_config:
                arguments["config"] = EngineConfig(**options)
            command(**arguments)

        added = [_engine_parameter(name, defaults) for name in shared]
        vars(configured)["__signature__"] = inspect.Signature([*own.values(), *added])  # what typer reads
        return configured

    return decorate


def allow_own_modules(policies: Iterable[str]) -> None:
    """Lets a policy's file be in the working directory. That goes last, so it shadows nothing installed."""
    if any(map(names_module, policies)) and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def given(context: typer.Context, names: Iterable[str], *, by_flag: bool = False) -> dict[str, Any]:
    """The options among `names` that the user set, by a flag or a variable, as opposed to their defaults."""
    sources = ("COMMANDLINE",) if by_flag else ("COMMANDLINE", "ENVIRONMENT")
    found = {name: context.get_parameter_source(name) for name in names}
    return {name: context.params[name] for name, source in found.items() if source and source.name in sources}


def _engine_parameter(name: str, defaults: dict[str, Any]) -> inspect.Parameter:
    field = ENGINE_FIELDS[name]
    annotation = Annotated[field.type, option("Engine", name.replace("_", "-"), ENGINE_OPTIONS[name])]  # type: ignore[name-defined]
    default = defaults.get(name, field.default)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
