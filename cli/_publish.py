"""`longwatch publish`."""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli._options import Token


def publish(
    video: Annotated[Path, typer.Argument(help="The video file.")],
    url: Annotated[str, typer.Argument(help="A WHIP URL, such as http://127.0.0.1:7860/whip/door.")],
    loop: Annotated[
        bool, typer.Option("--loop", help="Play the file again and again, until Ctrl-C.")
    ] = False,
    token: Token = None,
) -> None:
    """Send a video file to a WHIP URL over WebRTC, in real time."""
    import asyncio

    from longwatch.replay._rtc import publish

    asyncio.run(publish(video, url, loop=loop, token=token))
