"""The benchmark's report, for people."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table

ROWS = {
    "ingest_fixed_camera": "Ingest, fixed camera",
    "ingest_all_changing": "Ingest, all changing",
    "ttft": "TTFT",
    "tpot": "TPOT",
    "tpot_four_at_once": "A token, four at once",
    "ttft_p95_while_ingesting": "TTFT p95, ingesting",
}
COLUMNS = {
    "longwatch": "Longwatch",
    "stock": "Stock",
    "llama_cpp": "llama.cpp",
    "resend": "Resend",
    "floor": "Floor",
}


def speed_tables(report: dict[str, Any]) -> Iterator[Table | str]:
    machine = report["machine"]
    yield (
        f"{machine['name']}, {machine['threads']} threads: {machine['gigaflops']:.0f} GFLOP/s, "
        f"{machine['gigabytes_per_second']:.0f} GB/s"
    )
    if "longwatch" in report:
        yield _engine(report)
    if "journal_adds" in report:
        table = Table("Milliseconds", "Journal on", "Journal off", "It adds", box=None)
        for key, share in report["journal_adds"].items():
            times = (_milliseconds(report[name][key]) for name in ("longwatch", "journal_off"))
            table.add_row(ROWS[key], *times, f"{share:+.0%}")
        yield table
    if "endurance" in report:
        yield _endurance(report["endurance"])
    if "attention" in report:
        table = Table("Tokens", "Full attention, s", "PEVLM, s", "Speed-up", box=None)
        for row in report["attention"]:
            figures = (f"{row[key]:.3g}" for key in ("full_seconds", "pevlm_seconds", "speedup"))
            table.add_row(f"{row['tokens']:,}", *figures)
        yield table


def _engine(report: dict[str, Any]) -> Table:
    ours, names = report["longwatch"], [name for name in COLUMNS if name in report]
    caption = f"{ours['memory_tokens']} tokens in memory; process memory {ours['process_bytes'] / 1e9:.2f} GB"
    if ours["tpot"] and ours["tpot_four_at_once"]:
        caption += f"; four answers write {ours['tpot'] / ours['tpot_four_at_once']:.2f} times as fast as one"
    if ours["gpu_peak_bytes"]:
        caption += f"; peak GPU memory {ours['gpu_peak_bytes'] / 1e9:.2f} GB"
    table = Table("Milliseconds", *map(COLUMNS.__getitem__, names), "Speed-up", caption=caption, box=None)
    for key, label in ROWS.items():
        figures = [report[name].get(key) for name in names]
        stock = report.get("stock", {}).get(key)
        speedup = f"{stock / ours[key]:.2f}" if stock and ours[key] else ""
        table.add_row(label, *map(_milliseconds, figures), speedup)
    return table


def _endurance(figures: dict[str, Any]) -> Table:
    caption = (
        f"A further stream adds {figures['further_stream_bytes'] / 1e6:.0f} MB, "
        f"of which {figures['kv_buffer_bytes'] / 1e6:.0f} MB are keys and values"
    )
    ages = (f"{count:,} frames" for count in figures["frames"])
    table = Table("After", *ages, "Change", caption=caption, box=None)
    rows = (("ingest", "Ingest, ms", 1e-3), ("ttft", "TTFT, ms", 1e-3), ("process_bytes", "Process, MB", 1e6))
    for key, label, unit in rows:
        young, old = figures[key]
        table.add_row(label, f"{young / unit:,.0f}", f"{old / unit:,.0f}", f"{old / young - 1:+.1%}")
    return table


def _milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}"
