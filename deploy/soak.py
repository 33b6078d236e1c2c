"""Runs a server under load and faults for a while, and exits with status 1 unless it stayed healthy.

docs/operations.md describes the load and the checks.
"""

import argparse
import contextlib
import dataclasses
import json
import math
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import httpx
import psutil

from _soak.alerts import PassingWatches, Receiver, configuration
from _soak.publishers import Publishers
from _soak.questions import ask_steadily
from _soak.server import LONGWATCH, REPLY_SECONDS, Server, read_metric, serving
from _soak.verdict import MEGABYTE, Limits, Record, Sample, judge
from longwatch.engine._base import DEFAULT_MODEL

SAMPLE_SECONDS = 2
PROGRESS_SECONDS = 60
SAVE_SECONDS = 60
DELIVERY_SECONDS = 120  # past the longest pause between two tries


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name or a folder")
    parser.add_argument("--budget", type=int, default=1024, help="video tokens kept for each stream")
    parser.add_argument("--journal-mb", type=float, default=4, help="small, so that it fills in warm-up")
    parser.add_argument("--minutes", type=float, default=30, help="from the server's being ready")
    parser.add_argument(
        "--warm-up", type=float, default=1 / 3, help="the share of that in which memories fill"
    )
    parser.add_argument("--publishers", type=int, default=4, help="each has a stream of its own")
    parser.add_argument("--loss", type=float, default=0.03, help="the share of packets lost")
    parser.add_argument("--question-seconds", type=float, default=10, help="from one question to the next")
    parser.add_argument(
        "--pace",
        type=float,
        default=1,
        help="frames, questions, kills, watches and saves come this much faster",
    )
    parser.add_argument("--max-lag", type=float, default=20, help="seconds")
    parser.add_argument("--record", type=argparse.FileType("w"), help="write every sample to this JSON file")
    options = parser.parse_args(arguments)
    ceilings = dict.fromkeys(
        ("budget", "journal_mb", "minutes", "pace", "publishers", "question_seconds", "max_lag"), math.inf
    )
    for name, ceiling in (ceilings | {"warm_up": 1, "loss": 1}).items():
        if not 0 < getattr(options, name) < ceiling:
            parser.error(f"--{name.replace('_', '-')} must be above 0 and below {ceiling}")
    return options


def soak(
    server: Server, receiver: Receiver, names: list[str], options: argparse.Namespace, record: Record
) -> None:
    stop, pace = threading.Event(), options.pace
    with (
        server.client() as client,
        server.client() as asking_client,
        contextlib.closing(
            Publishers(server.url, server.token, names, options.loss, pace, record)
        ) as publishers,
    ):
        watches = PassingWatches(client, names, pace)
        asking = (asking_client, names, options.question_seconds / pace, record, stop)
        asker = threading.Thread(target=ask_steadily, args=asking, daemon=True)
        started_at, next_progress = time.monotonic(), PROGRESS_SECONDS
        try:
            shown = sample = server.sample(client, names, seconds := 0.0)
            while (seconds := time.monotonic() - started_at) < 60 * options.minutes:
                for part in (publishers, watches, receiver):
                    part.tend(seconds)
                if seconds >= sample.seconds + SAMPLE_SECONDS:
                    record.samples.append(sample := server.sample(client, names, seconds))
                if asker.ident is None and all(stream.frames for stream in sample.streams):
                    asker.start()  # a question before a stream's first frame is rightly refused
                if seconds >= next_progress:
                    next_progress += PROGRESS_SECONDS
                    print(progress_line(sample, record, receiver), file=sys.stderr)
                    print(work_line(shown, sample), file=sys.stderr)
                    shown = sample
                time.sleep(SAMPLE_SECONDS / pace)
        except (httpx.HTTPError, psutil.Error) as error:
            record.faults.append(f"the server stopped answering at {seconds:.0f} s: {error!r}")
        finally:
            stop.set()
        if asker.is_alive():
            asker.join(REPLY_SECONDS)
        if asker.is_alive():
            record.failed_answers.append("the last answer never ended")


def read_totals(server: Server, receiver: Receiver, record: Record) -> None:
    """Once the alerts that are owed have been delivered."""
    receiver.come()
    deadline = time.monotonic() + DELIVERY_SECONDS
    try:
        with server.client() as client:
            while time.monotonic() < deadline:
                record.received_alerts = list(receiver.alert_ids)
                record.num_alerts = round(read_metric(client, "alerts_total")[""])
                if len(set(record.received_alerts)) == record.num_alerts:
                    break
                time.sleep(1)
            record.alert_delays = list(receiver.delays.values())
            record.failed_deliveries = round(read_metric(client, "deliveries_total", by="outcome")["failed"])
            record.answers_by_scope = read_metric(client, "answers_total", by="scope")
    except httpx.HTTPError as error:
        record.faults.append(f"the server gave no totals: {error!r}")


def progress_line(sample: Sample, record: Record, receiver: Receiver) -> str:
    return (
        f"{sample.seconds / 60:3.0f} min: {sample.memory_bytes / MEGABYTE:.0f} MiB, "
        f"{sample.threads} threads, {sample.sockets} sockets, "
        f"{sample.disk_bytes / MEGABYTE:.0f} MiB on disk, "
        f"frames {[stream.frames for stream in sample.streams]}, "
        f"lag {max(stream.lag_seconds for stream in sample.streams):.1f} s, {len(record.ttfts)} answers, "
        f"{len(receiver.alert_ids)} alerts, {record.kills} kills, "
        f"{len(record.failed_answers) + len(record.faults)} failures"
    )


def work_line(before: Sample, after: Sample) -> str:
    cores = (after.cpu_seconds - before.cpu_seconds) / (after.seconds - before.seconds)
    stages = (
        f"{name} {total - before.stage_seconds[name]:.1f} s" for name, total in after.stage_seconds.items()
    )
    return f"         meanwhile {cores:.2f} cores; {', '.join(stages)}"


def run(program: Sequence[str], options: argparse.Namespace, record: Record) -> str:
    """Returns the server's log."""
    names = [f"camera-{number}" for number in range(options.publishers)]
    with (
        tempfile.TemporaryDirectory(prefix="longwatch-soak-") as folder,
        contextlib.closing(Receiver(options.pace)) as receiver,
    ):
        (config := Path(folder, "longwatch.toml")).write_text(configuration(names, receiver.url))
        config.chmod(0o600)
        flags = {
            "config": config,
            "model": options.model,
            "budget": options.budget,
            "journal-mb": options.journal_mb,
            "max-streams": options.publishers,
            "fps": options.pace,
            "save-seconds": SAVE_SECONDS / options.pace,
        }
        with serving(Path(folder), program, [f"--{flag}={value}" for flag, value in flags.items()]) as server:
            soak(server, receiver, names, options, record)
            read_totals(server, receiver, record)
            record.state_bytes = server.state_bytes()
            record.faults += server.stop()
            return server.log()


def main(arguments: Sequence[str] | None = None, program: Sequence[str] = LONGWATCH) -> int:
    options, record = parse_options(arguments), Record()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the children are ended
    log = run(program, options, record)
    if options.record:
        with options.record:
            json.dump(dataclasses.asdict(record) | {"log": log}, options.record)
    warm_up_seconds = 60 * options.minutes * options.warm_up
    checks = judge(record, Limits(warm_up_seconds, options.budget, options.journal_mb * 1e6, options.max_lag))
    if record.faults or record.failed_answers:
        print("The server's log ends:", *log.splitlines()[-40:], sep="\n", file=sys.stderr)
    for check in checks:
        print(f"{'pass' if check.passed else 'FAIL'}  {check.name:28}  {check.figures}")
    return 0 if all(check.passed for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
