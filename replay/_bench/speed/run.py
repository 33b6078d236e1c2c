"""The parts of the benchmark, in order."""

import contextlib
import dataclasses
import functools
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from rich.console import Console

from longwatch.engine import Engine, InputError
from longwatch.engine._backbones import backbone_of
from longwatch.engine._base import EngineConfig, check_choice
from longwatch.engine._model import Placement, choose_placement, find_description
from longwatch.engine._policies import find_policy
from longwatch.replay._bench.speed import random_weights, stock
from longwatch.replay._bench.speed.attention import measure_attention
from longwatch.replay._bench.speed.comparison import compare
from longwatch.replay._bench.speed.llama_cpp import LlamaCpp
from longwatch.replay._bench.speed.machine import floor, measure_machine
from longwatch.replay._bench.speed.tables import speed_tables

logger = logging.getLogger(__name__)

DEFAULT_PARTS = ("engine", "attention")
PARTS = (*DEFAULT_PARTS, "journal", "endurance")
FOOTAGE = Path(__file__).parents[1] / "footage" / "campus.mp4"


@dataclass(frozen=True)
class SpeedOptions:
    only: str | None = None
    video: Path | None = None
    llama_cpp: LlamaCpp | None = None
    random_weights: bool = False

    def __post_init__(self) -> None:
        if self.only is not None:
            check_choice("part", self.only, PARTS)
        if self.llama_cpp and (self.random_weights or not self.runs("engine")):
            raise InputError("--llama-cpp goes only with the engine part, and not with --random-weights")

    def runs(self, part: str) -> bool:
        return part == self.only if self.only else part in DEFAULT_PARTS


@torch.no_grad()
def run_speed(config: EngineConfig, options: SpeedOptions, as_json: bool) -> None:
    placement = choose_placement(config.device, config.precision)
    report: dict[str, Any] = {"format": "longwatch-speed", "version": 1, "engine": dataclasses.asdict(config)}
    if options.random_weights:
        report["engine"]["model"] = random_weights.NAME
    architecture = None
    if options.only != "attention":  # first, so that the process's memory is the engine's alone
        figures, architecture = _measure_engine(config, options, placement)
        report |= figures
    report["machine"] = measure_machine(placement)
    if architecture is not None:
        report["floor"] = floor(architecture, report["longwatch"], report["machine"], placement)
    if options.runs("attention"):
        logger.info("Timing attention")
        report["attention"] = measure_attention(placement, is_brief=not options.only)
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        for table in speed_tables(report):
            Console().print(table, end="\n\n")


def _measure_engine(
    config: EngineConfig, options: SpeedOptions, placement: Placement
) -> tuple[dict[str, Any], Any]:
    """Also gives transformers' configuration of the model, if stock transformers was timed."""
    # PyAV is imported only where it is needed, since a GPU box may lack it. LLaVA-OneVision reuses nothing
    # between frames, so with random weights noise costs what footage would.
    video = options.video or (None if options.random_weights else FOOTAGE)
    if video:
        from longwatch.replay._media import video_duration

        video_duration(video)  # refuses a bad file before the model loads
    if not find_policy(config.policy).is_bounded:
        raise InputError("the speed benchmark needs a full memory, so it needs a bounded policy")
    with contextlib.ExitStack() as stack:
        if options.random_weights:
            checkpoint = stack.enter_context(random_weights.random_checkpoint(placement))
            config = dataclasses.replace(config, model=checkpoint)
        logger.info("Timing Longwatch")
        if options.runs("endurance"):
            from longwatch.replay._bench.speed.endurance import measure_endurance

            with Engine(**dataclasses.asdict(config)) as engine:
                return {"endurance": measure_endurance(engine, video)}, None
        folder = find_description(config.model)
        if options.runs("journal"):
            return compare(config, video, without_journal=True), None
        if backbone_of(config.model, folder) not in stock.FAMILIES:
            return compare(config, video, llama_cpp=options.llama_cpp), None
        load_stock = functools.partial(stock.load, folder, choose_placement(config.device, "exact"))
        # A GPU's speed is steady, and it may have no room for both models.
        figures = compare(config, video, load_stock, placement.device.type == "cpu", options.llama_cpp)
        return figures, transformers.AutoConfig.from_pretrained(folder)
