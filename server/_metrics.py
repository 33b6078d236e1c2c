"""What Prometheus scrapes. No label takes a stream's name, since clients choose those."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import get_args

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from longwatch.engine import Answer
from longwatch.engine._base import EngineStats, Scope
from longwatch.server._backends import WorkerCounts

STATES = ("connecting", "live", "stalled", "idle")
DROP_REASONS = ("busy", "loading", "too_large", "error")
OUTCOMES = ("answered", "cancelled", "refused", "failed")
SEARCH_KINDS = ("question", "sightings", "events")
SNAPSHOT_OUTCOMES = ("saved", "failed", "restored", "set_aside")
DESTINATION_KINDS = ("notify", "webhook", "mqtt")
DELIVERY_OUTCOMES = ("delivered", "failed", "dropped")

# OpenTelemetry's GenAI edges, extended to run from 1 ms to a minute.
TTFT_EDGES = (
    *(0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10),
    *(20, 40, 60),
)
TPOT_EDGES = (
    *(0.001, 0.0025, 0.005, 0.0075),
    *(0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5),
    *(5, 10, 30, 60),
)
NO_ENGINE = EngineStats(questions_waiting=0, busy_step_seconds=0, stage_seconds={}, gpus=())


@dataclass(frozen=True)
class DestinationState:
    kind: str
    num_pending: int
    is_failing: bool


@dataclass(frozen=True)
class Readings:
    """The server's state at one scrape."""

    is_ready: bool = False
    engine: EngineStats = NO_ENGINE
    workers: WorkerCounts = field(default_factory=WorkerCounts)
    stream_states: list[str] = field(default_factory=list)
    destinations: list[DestinationState] = field(default_factory=list)
    kv_bytes: int = 0
    kv_usage_ratio: float = 0
    journal_bytes: int = 0
    journal_seconds: float = 0


class Metrics(Collector):
    def __init__(self) -> None:
        self._registry = prometheus.CollectorRegistry()
        self._readings = Readings()
        self.ttft = self._histogram(
            "time_to_first_token_seconds", "From a question's arrival to its first token.", TTFT_EDGES
        )
        self.tpot = self._histogram(
            "time_per_output_token_seconds",
            "An answer's mean time for each token after the first.",
            TPOT_EDGES,
        )
        self.search = self._histogram(
            "search_seconds",
            "From a request's arrival to its search's result.",
            TTFT_EDGES,
            kind=SEARCH_KINDS,
        )
        self.frame_lag = self._histogram(
            "frame_lag_seconds", "From a frame's arrival to its being in memory.", TTFT_EDGES
        )
        self.event_loop_lag = self._histogram(
            "event_loop_lag_seconds", "How late the event loop woke from a sleep.", TTFT_EDGES
        )
        self.frames_ingested = self._counter("frames_ingested", "Frames taken into memory.")
        self.frames_dropped = self._counter(
            "frames_dropped", "Frames that were due but never reached memory.", reason=DROP_REASONS
        )
        self.frames_unchecked = self._counter("frames_unchecked", "Frames that a watch had no time for.")
        self.questions = self._counter("questions", "Questions, by how they ended.", outcome=OUTCOMES)
        self.answers = self._counter("answers", "Questions answered, by scope.", scope=get_args(Scope))
        self.alerts = self._counter("alerts", "Alerts that watches have raised.")
        self.alert_save_failures = self._counter("alert_save_failures", "Failures to save alerts.")
        self.deliveries = self._counter(
            "deliveries",
            "Alerts delivered or dropped, and tries that failed.",
            kind=DESTINATION_KINDS,
            outcome=DELIVERY_OUTCOMES,
        )
        self.source_failures = self._counter("source_failures", "Failures to open or read a --source.")
        self.snapshots = self._counter(
            "snapshots", "Saves and restores in --state-dir, by how they ended.", outcome=SNAPSHOT_OUTCOMES
        )
        self._registry.register(self)
        prometheus.ProcessCollector(registry=self._registry)

    def count_answer(self, answer: Answer, ttft: float) -> None:
        """`ttft` is the server's, with all the waiting."""
        self.answers.labels(answer.scope).inc()
        if answer.scope == "past":
            self.search.labels("question").observe(ttft)
        if answer.tpot is not None:
            self.tpot.observe(answer.tpot)

    def _histogram(
        self, name: str, meaning: str, edges: tuple[float, ...], **labels: tuple[str, ...]
    ) -> prometheus.Histogram:
        histogram = prometheus.Histogram(
            f"longwatch_{name}", meaning, list(labels), buckets=edges, registry=self._registry
        )
        _start_at_zero(histogram, labels)
        return histogram

    def _counter(self, name: str, meaning: str, **labels: tuple[str, ...]) -> prometheus.Counter:
        counter = prometheus.Counter(f"longwatch_{name}", meaning, list(labels), registry=self._registry)
        _start_at_zero(counter, labels)
        return counter

    def render(self, readings: Readings) -> bytes:
        self._readings = readings
        return prometheus.generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        readings, engine = self._readings, self._readings.engine
        for name, meaning, value in (
            ("ready", "1 when /readyz passes.", readings.is_ready),
            ("kv_cache_bytes", "KV memory of all streams.", readings.kv_bytes),
            ("kv_cache_usage_ratio", "The fullest stream's tokens over its budget.", readings.kv_usage_ratio),
            ("journal_bytes", "The journals of all streams.", readings.journal_bytes),
            ("journal_reach_seconds", "The longest journal, first frame to last.", readings.journal_seconds),
            ("questions_waiting", "Questions queued or being answered.", engine.questions_waiting),
            ("worker_step_seconds", "How long the worker's current step has run.", engine.busy_step_seconds),
        ):
            yield GaugeMetricFamily(f"longwatch_{name}", meaning, value)

        streams = GaugeMetricFamily("longwatch_streams", "Streams, by state.", labels=["state"])
        for state in STATES:
            streams.add_metric([state], readings.stream_states.count(state))
        yield streams

        pending = GaugeMetricFamily("longwatch_deliveries_pending", "Alerts yet to go out.", labels=["kind"])
        failing = GaugeMetricFamily(
            "longwatch_destinations_failing", "Their last try failed.", labels=["kind"]
        )
        for kind in DESTINATION_KINDS:
            of_kind = [each for each in readings.destinations if each.kind == kind]
            pending.add_metric([kind], sum(each.num_pending for each in of_kind))
            failing.add_metric([kind], sum(each.is_failing for each in of_kind))
        yield from (pending, failing)

        workers = GaugeMetricFamily("longwatch_workers", "Engines, by state.", labels=["state"])
        workers.add_metric(["ready"], readings.workers.ready)
        workers.add_metric(["starting"], readings.workers.starting)
        yield workers
        yield CounterMetricFamily("longwatch_worker_deaths", "Ray workers lost.", readings.workers.deaths)

        stages = CounterMetricFamily("longwatch_stage_seconds", "The worker's time.", labels=["stage"])
        for stage, seconds in engine.stage_seconds.items():
            stages.add_metric([stage], seconds)
        yield stages

        for kind, meaning in (
            ("allocated", "GPU memory held by tensors."),
            ("reserved", "GPU memory held by the allocator."),
            ("peak", "The most GPU memory that tensors have held."),
            ("total", "All the memory that the GPU has."),
        ):
            memory = GaugeMetricFamily(f"longwatch_gpu_memory_{kind}_bytes", meaning, labels=["device"])
            for gpu in engine.gpus:
                memory.add_metric([gpu.device], getattr(gpu, f"{kind}_bytes"))
            yield memory


def _start_at_zero(
    metric: prometheus.Counter | prometheus.Histogram, labels: dict[str, tuple[str, ...]]
) -> None:
    """Such a series shows its first increase."""
    for values in itertools.product(*labels.values()) if labels else ():
        metric.labels(*values)
