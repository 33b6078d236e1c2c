"""What a soak recorded, and whether that passes. No I/O."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median, quantiles

MEGABYTE = 1024 * 1024
FEWEST_SAMPLES = 15
LONGEST_OUTAGE_SECONDS = 25  # past the 20 s after which the server closes a silent publisher
RECONNECT_SECONDS = 15
FULL_JOURNAL = 0.9  # of its bound; thinning leaves some room
SCOPES = ("now", "past", "memory")


@dataclass(frozen=True)
class StreamSample:
    frames: int = 0
    memory_tokens: int = 0
    lag_seconds: float = 0
    journal_bytes: int = 0


@dataclass(frozen=True)
class Sample:
    seconds: float  # since the server became ready
    memory_bytes: int
    threads: int
    sockets: int
    open_files: int
    disk_bytes: int  # without past alerts, which take days to reach their bound
    disk_files: int
    streams: tuple[StreamSample, ...]
    # Running totals. They aren't judged, but tell a slower machine from a server that does more work.
    cpu_seconds: float = 0
    stage_seconds: dict[str, float] = field(default_factory=dict)


@dataclass
class Record:
    samples: list[Sample] = field(default_factory=list)
    ttfts: list[float] = field(default_factory=list)  # one for each whole answer, as its client timed it
    failed_answers: list[str] = field(default_factory=list)
    abandoned_answers: int = 0
    answers_by_scope: dict[str, float] = field(default_factory=dict)  # as the server counted them
    num_alerts: int = 0
    failed_deliveries: int = 0
    received_alerts: list[int] = field(default_factory=list)  # their ids; one may come twice
    alert_delays: list[float] = field(default_factory=list)  # from each one's frame until it was raised
    kills: int = 0
    packets: int = 0
    lost_packets: int = 0
    state_bytes: int = 0  # before the server was told to stop
    faults: list[str] = field(default_factory=list)  # whatever else went wrong


@dataclass(frozen=True)
class Limits:
    warm_up_seconds: float
    budget: int
    journal_bytes: float
    lag_seconds: float


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    figures: str


@dataclass(frozen=True)
class Resource:
    name: str
    read: Callable[[Sample], float]
    allowance: float  # it may grow by this much,
    share: float = 0  # plus this share of its early level


RESOURCES = (
    Resource("memory, MiB", lambda sample: sample.memory_bytes / MEGABYTE, 0, share=0.02),
    # One publisher more or fewer, at the median, is a thread and a socket or two.
    Resource("threads", lambda sample: sample.threads, 2),
    Resource("sockets", lambda sample: sample.sockets, 2),
    Resource("open files", lambda sample: sample.open_files, 2),
    # What is saved of a stream swings with its open segment. Files that are left behind show in the count.
    Resource("disk, MiB", lambda sample: sample.disk_bytes / MEGABYTE, 0, share=0.25),
    Resource("files on disk", lambda sample: sample.disk_files, 0),
    Resource("lag, s", lambda sample: max(each.lag_seconds for each in sample.streams), 1, share=0.5),
)


def judge(record: Record, limits: Limits) -> list[Check]:
    checks = [
        _answers(record),
        Check(
            "every scope answered",
            all(record.answers_by_scope.get(scope) for scope in SCOPES),
            ", ".join(f"{record.answers_by_scope.get(scope, 0):.0f} {scope}" for scope in SCOPES),
        ),
        Check(
            "every alert arrived",
            0 < len(set(record.received_alerts)) == record.num_alerts,
            f"{len(set(record.received_alerts))} of {record.num_alerts}, "
            f"in {len(record.received_alerts)} deliveries; "
            f"raised after {_spread(record.alert_delays or [0])}",
        ),
        Check("no other fault", not record.faults, _first_few(record.faults) or "none"),
        Check(
            "faults were injected",
            min(record.kills, record.abandoned_answers, record.lost_packets, record.failed_deliveries) > 0,
            f"{record.kills} publishers killed, {record.abandoned_answers} answers abandoned, "
            f"{record.lost_packets} of {record.packets} packets lost, "
            f"{record.failed_deliveries} deliveries refused",
        ),
        Check("streams were saved", record.state_bytes > 0, f"{record.state_bytes / MEGABYTE:.1f} MiB"),
    ]
    warming = [sample for sample in record.samples if sample.seconds < limits.warm_up_seconds]
    warm = record.samples[len(warming) :]
    if not warming or len(warm) < FEWEST_SAMPLES:
        return [*checks, Check("enough samples", False, f"{len(warming)} in warm-up, {len(warm)} after")]
    fullest = [max(each.memory_tokens for each in stream) for stream in _by_stream(warming)]
    return [
        *checks,
        Check(
            "memories filled in warm-up",
            min(fullest) >= limits.budget,
            f"{fullest} of {limits.budget} tokens",
        ),
        _journals(warming, warm, limits.journal_bytes),
        *(_growth(resource, warm) for resource in RESOURCES),
        _lag(warm, limits.lag_seconds),
        _flow(warm, LONGEST_OUTAGE_SECONDS + RECONNECT_SECONDS + limits.lag_seconds),
    ]


def _answers(record: Record) -> Check:
    figures = f"{len(record.ttfts)} answered, {len(record.failed_answers)} failed"
    if record.ttfts:
        figures += f"; first token {_spread(record.ttfts)}"
    if record.failed_answers:
        figures += f"; {_first_few(record.failed_answers)}"
    return Check("no failed answer", bool(record.ttfts) and not record.failed_answers, figures)


def _journals(warming: Sequence[Sample], warm: Sequence[Sample], bound: float) -> Check:
    """One that filled only later would pass for a leak."""
    least = min(max(each.journal_bytes for each in stream) for stream in _by_stream(warming))
    most = max(each.journal_bytes for sample in warm for each in sample.streams)
    figures = f"at least {least / bound:.0%} of the bound in warm-up, at most {most / bound:.0%} after"
    return Check("journals full and bounded", least >= FULL_JOURNAL * bound and most <= bound, figures)


def _growth(resource: Resource, samples: Sequence[Sample]) -> Check:
    """Medians of the first and last thirds, since every level jumps as publishers come and go."""
    levels, third = [resource.read(sample) for sample in samples], len(samples) // 3
    early, late = median(levels[:third]), median(levels[-third:])
    most = early * (1 + resource.share) + resource.allowance
    figures = f"{early:.1f} to {late:.1f} (limit {most:.1f}, peak {max(levels):.1f})"
    return Check(f"no growth in {resource.name}", late <= most, figures)


def _lag(samples: Sequence[Sample], most: float) -> Check:
    lags = [each.lag_seconds for sample in samples for each in sample.streams]
    return Check("lag bounded", max(lags) <= most, f"{_spread(lags)} (limit {most:g})")


def _flow(samples: Sequence[Sample], most: float) -> Check:
    """A frozen stream keeps its last lag, so lag alone would pass it."""
    seconds = [sample.seconds for sample in samples]
    pauses: list[float] = []
    frames = restarts = 0
    for stream in _by_stream(samples):
        steps = [later.frames - earlier.frames for earlier, later in pairwise(stream)]
        moved_at = [
            seconds[0],
            *(at for at, step in zip(seconds[1:], steps, strict=True) if step),
            seconds[-1],
        ]
        pauses += [later - earlier for earlier, later in pairwise(moved_at)]
        frames += sum(step for step in steps if step > 0)
        restarts += sum(step < 0 for step in steps)
    figures = (
        f"{frames} frames, {frames / (seconds[-1] - seconds[0]):.2f} a second in all; "
        f"longest pause {max(pauses):.0f} s (limit {most:g}); {restarts} memories lost"
    )
    return Check("every stream kept going", max(pauses) <= most and not restarts, figures)


def _by_stream(samples: Sequence[Sample]) -> Iterator[tuple[StreamSample, ...]]:
    return zip(*(sample.streams for sample in samples), strict=True)


def _spread(seconds: Sequence[float]) -> str:
    p95 = quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return f"median {median(seconds):.2f} s, p95 {p95:.2f} s, most {max(seconds):.2f} s"


def _first_few(messages: Sequence[str]) -> str:
    return "; ".join(messages[:3]) + (f"; and {len(messages) - 3} more" if len(messages) > 3 else "")
