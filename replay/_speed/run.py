"""The parts of the benchmark in order, and their table."""

import dataclasses
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from rich.table import Table

from longwatch.engine import Engine, InputError
from longwatch.engine._backbones.smolvlm import SmolVlm
from longwatch.engine._checkpoint import backbone_of, find_description
from longwatch.engine._config import EngineConfig
from longwatch.engine._device import Placement, choose_placement
from longwatch.replay._recall.material import FOLDER
from longwatch.replay._speed.attention import measure_attention
from longwatch.replay._speed.machine import measure_machine
from longwatch.replay._speed.ours import measure_ours, measure_resend
from longwatch.replay._speed.stock import least_work, measure_stock
from longwatch.replay._video import video_duration

logger = logging.getLogger(__name__)

PARTS = ("engine", "attention")
ROWS = {
    "ingest_fixed_camera": "Ingest a frame, fixed camera",
    "ingest_all_changing": "Ingest a frame, every pixel changing",
    "ttft": "TTFT",
    "tpot": "TPOT",
    "ttft_p95_while_ingesting": "TTFT while ingesting, 95th percentile",
}


@torch.no_grad()
def bench_speed(config: EngineConfig, parts: list[str], video: Path | None) -> dict[str, Any]:
    for part in set(parts) - set(PARTS):
        raise InputError(f"unknown part {part!r}: choose from {', '.join(PARTS)}")
    placement = choose_placement(config.device, config.precision)
    report: dict[str, Any] = {"format": "longwatch-speed", "version": 1, "engine": dataclasses.asdict(config)}
    if "engine" in parts:  # first, so that the process's memory is the engine's alone
        report |= _measure_engine(config, video or FOLDER / "campus.mp4")
    report["machine"] = measure_machine(placement)
    if "engine" in parts and backbone_of(config.model, folder := find_description(config.model)) is SmolVlm:
        logger.info("Timing stock transformers")
        sizes = report["longwatch"]["memory_tokens"], report["longwatch"]["question_tokens"]
        report["stock"] = measure_stock(folder, choose_placement(config.device, "exact"), *sizes)
        report["floor"] = _floor(least_work(folder, *sizes), report, placement)
    if "attention" in parts:
        logger.info("Timing attention")
        report["attention"] = measure_attention(placement)
    return report


def _measure_engine(config: EngineConfig, video: Path) -> dict[str, Any]:
    video_duration(video)  # refuses a bad file before the model loads
    if config.policy == "none":
        raise InputError("the speed benchmark needs a full memory, so it needs a bounded policy")
    logger.info("Timing Longwatch")
    with Engine(**dataclasses.asdict(config)) as engine:
        return {"longwatch": measure_ours(engine, video), "resend": measure_resend(engine, video)}


def _floor(work: dict[str, float], report: dict[str, Any], placement: Placement) -> dict[str, float]:
    machine = report["machine"]
    float_rate = machine["gigaflops"] * 1e9
    product_rate = (machine["int8_gigaops"] or machine["gigaflops"]) * 1e9
    read_bytes = (
        work["weights"] * (1 if placement.int8 else placement.dtype.itemsize)
        + report["longwatch"]["kv_bytes"]
    )
    tpot = read_bytes / (machine["gigabytes_per_second"] * 1e9)
    return {
        "ingest_all_changing": work["frame_products"] / product_rate + work["frame_attention"] / float_rate,
        "ttft": max(tpot, work["question_products"] / product_rate + work["question_attention"] / float_rate),
        "tpot": tpot,
    }


def tables(report: dict[str, Any]) -> Iterator[Table | str]:
    machine = report["machine"]
    yield (
        f"{machine['name']}, {machine['threads']} threads: {machine['gigaflops']:.0f} GFLOP/s, "
        f"{machine['gigabytes_per_second']:.0f} GB/s"
    )
    if ours := report.get("longwatch"):
        caption = (
            f"{ours['memory_tokens']} tokens in memory; process memory {ours['process_bytes'] / 1e9:.2f} GB"
        )
        table = Table(
            "Milliseconds", "Longwatch", "Stock", "Resend", "Floor", "Speed-up", caption=caption, box=None
        )
        for key, label in ROWS.items():
            figures = [report.get(name, {}).get(key) for name in ("longwatch", "stock", "resend", "floor")]
            speedup = f"{figures[1] / figures[0]:.2f}" if figures[0] and figures[1] else ""
            table.add_row(
                label, *("" if each is None else f"{1000 * each:,.0f}" for each in figures), speedup
            )
        yield table
    if "attention" in report:
        table = Table("Tokens", "Full attention, s", "PEVLM, s", "Speed-up", box=None)
        for row in report["attention"]:
            table.add_row(
                f"{row['tokens']:,}",
                *(f"{row[key]:.3g}" for key in ("full_seconds", "pevlm_seconds", "speedup")),
            )
        yield table
