"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import contextlib
import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

logger = logging.getLogger(__name__)

_LOG_SECONDS = 30


@contextlib.contextmanager
def progress(
    unit: str, total: int | None, done: int = 0, log_seconds: float = _LOG_SECONDS
) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each unit of work."""
    console = Console(stderr=True)
    bar = Progress(
        unit,
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        "spent,",
        TimeRemainingColumn(),
        "left",
        console=console,
        disable=not console.is_terminal,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=math.inf,  # answers come in bursts, with long ingests between them
    )
    task = bar.add_task(unit, total=total, completed=done)
    count, started_at = done, time.monotonic()
    logged_at = started_at

    def advance() -> None:
        nonlocal count, logged_at
        count, now = count + 1, time.monotonic()
        bar.advance(task)
        if bar.disable and now - logged_at > log_seconds:
            logged_at = now
            if total is None:
                logger.info("%d %s", count, unit)
            else:
                left = max(total - count, 0) * (now - started_at) / (count - done)
                logger.info("%d of %d %s, %s left", count, total, unit, timedelta(seconds=round(left)))

    handlers = [each for each in logging.root.handlers if type(each) is logging.StreamHandler]
    handlers = [each for each in handlers if each.stream is sys.stderr]
    with bar, contextlib.ExitStack() as cleanup:
        for handler in handlers:  # The bar has replaced sys.stderr with a stream that prints above it.
            cleanup.callback(handler.setStream, handler.stream)
            handler.setStream(sys.stderr)
        yield advance
