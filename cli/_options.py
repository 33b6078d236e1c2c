"""The engine options that every command shares."""

from typing import Annotated

import typer

from longwatch.engine._config import ENCODINGS, POLICIES, PRECISIONS


def option(panel: str, name: str, description: str, metavar: str | None = None) -> typer.models.OptionInfo:
    """`--name`, which a LONGWATCH_NAME variable can also give."""
    info: typer.models.OptionInfo = typer.Option(
        f"--{name}",
        envvar=f"LONGWATCH_{name.upper().replace('-', '_')}",
        help=description,
        metavar=metavar,
        rich_help_panel=panel,
    )
    return info


Model = Annotated[str, option("Engine", "model", "A Hugging Face name, or a folder.")]
Policy = Annotated[str, option("Engine", "policy", f"What stays when memory is full: {', '.join(POLICIES)}.")]
Encoding = Annotated[
    str, option("Engine", "encoding", f"What a new frame attends to: {', '.join(ENCODINGS)}.")
]
Budget = Annotated[int, option("Engine", "budget", "Video tokens kept for each stream.")]
Fps = Annotated[
    float | None, option("Engine", "fps", "Frames sampled a second. Default: the model's own rate.")
]
Device = Annotated[str, option("Engine", "device", "auto, cpu, mps, cuda or cuda:N.")]
Precision = Annotated[str, option("Engine", "precision", f"One of {', '.join(PRECISIONS)}.")]
