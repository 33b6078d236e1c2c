"""Longwatch beside stock transformers and the `resend` baseline."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from longwatch.engine import Engine
from longwatch.engine._base import EngineConfig
from longwatch.replay._bench.speed import timing
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.ours import Ours, measure_resend
from longwatch.replay._bench.speed.stock import Stock
from longwatch.replay._bench.speed.timing import Turn, medians

logger = logging.getLogger(__name__)

LoadModel = Callable[[], Any]  # transformers' own


def compare(
    config: EngineConfig,
    video: Path | None,
    load_stock: LoadModel | None = None,
    in_turns: bool = False,
    llama_cpp: LlamaCpp | None = None,
    without_journal: bool = False,
) -> dict[str, Any]:
    """Unless they go `in_turns`, the two models are never held at once.

    `without_journal` also times a second stream that has none.
    """
    with Engine(**dataclasses.asdict(config)) as engine:
        engine.warm_up()
        figures = _time_ours(engine, video, load_stock if in_turns else None, llama_cpp, without_journal)
        figures["resend"] = measure_resend(engine, video)
    if load_stock and not in_turns:
        logger.info("Timing stock transformers")
        stock = Stock(load_stock(), *shape(figures["longwatch"]))
        figures |= medians([("stock", stock.ingest), ("stock", stock.answers)])
    return figures


def shape(sizes: dict[str, Any]) -> tuple[int, int, int]:
    """The work that a baseline is given."""
    return sizes["memory_tokens"], sizes["question_tokens"], sizes["frame_tokens"]


def _time_ours(
    engine: Engine,
    video: Path | None,
    load_stock: LoadModel | None,
    llama_cpp: LlamaCpp | None,
    without_journal: bool,
) -> dict[str, Any]:
    with engine.open_stream() as stream, contextlib.ExitStack() as stack:
        ours = Ours(engine, stream, video)
        sizes = ours.sizes()
        turns: list[Turn] = [("longwatch", ours.fixed_camera), ("longwatch", ours.all_changing)]
        if without_journal and stream.journal.is_on:
            plain = Ours(engine, stack.enter_context(engine.open_stream(journal_mb=0)), video)
            turns.insert(1, ("journal_off", plain.fixed_camera))
            turns.append(("journal_off", plain.all_changing))
        if load_stock:
            logger.info("Timing stock transformers in turns with it")
            # On the engine's thread, since a second OpenMP pool would slow both.
            stock = engine._call(lambda: Stock(load_stock(), *shape(sizes)))
            turns.insert(len(turns) // 2, ("stock", lambda: engine._call(stock.ingest)))
            turns.append(("stock", lambda: engine._call(stock.answers)))
        turns.append(("longwatch", ours.answers))
        if llama_cpp:
            logger.info("Timing llama.cpp in turns with it")
            turns.append(("llama_cpp", stack.enter_context(llama_cpp.turns(timing.ROUNDS, *shape(sizes)))))
        figures: dict[str, Any] = medians(turns)
    figures["longwatch"] |= sizes
    if off := figures.get("journal_off"):
        figures["journal_adds"] = {row: figures["longwatch"][row] / off[row] - 1 for row in off}  # a share
    return figures
