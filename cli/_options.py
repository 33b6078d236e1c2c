"""The engine options that every command shares."""

from typing import Annotated

import typer

from longwatch.engine._config import ENCODINGS, POLICIES, PRECISIONS


def _engine_option(name: str, description: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        f"--{name}", envvar=f"LONGWATCH_{name.upper()}", help=description, rich_help_panel="Engine"
    )
    return option


Model = Annotated[str, _engine_option("model", "A Hugging Face name, or a folder.")]
Policy = Annotated[str, _engine_option("policy", f"What stays when memory is full: {', '.join(POLICIES)}.")]
Encoding = Annotated[str, _engine_option("encoding", f"What a new frame attends to: {', '.join(ENCODINGS)}.")]
Budget = Annotated[int, _engine_option("budget", "Video tokens kept for each stream.")]
Fps = Annotated[
    float | None, _engine_option("fps", "Frames sampled a second. Default: the model's own rate.")
]
Device = Annotated[str, _engine_option("device", "auto, cpu, mps, cuda or cuda:N.")]
Precision = Annotated[str, _engine_option("precision", f"One of {', '.join(PRECISIONS)}.")]
