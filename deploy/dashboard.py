"""Prints the Grafana dashboard: python deploy/dashboard.py > deploy/grafana/dashboards/longwatch.json"""

from itertools import count

from grafana_foundation_sdk.builders import common, dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import DataSourceRef, LegendDisplayMode, TooltipDisplayMode
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync

PROMETHEUS = DataSourceRef(type_val="prometheus", uid="prometheus")
PROCESS = '{job="longwatch"}'

Queries = dict[str, str]  # PromQL, by legend


def rate(counter: str) -> str:
    return f"rate({counter}[$__rate_interval])"


def percentiles(histogram: str) -> Queries:
    buckets = f"sum by (le) ({rate(f'longwatch_{histogram}_bucket')})"
    return {f"p{percent}": f"histogram_quantile({percent / 100}, {buckets})" for percent in (50, 95, 99)}


def split(label: str, expression: str) -> Queries:
    return {"{{" + label + "}}": f"sum by ({label}) ({expression})"}


def graph(title: str, unit: str, meaning: str, queries: Queries) -> timeseries.Panel:
    panel = (
        timeseries.Panel()
        .title(title)
        .description(meaning)
        .datasource(PROMETHEUS)
        .unit(unit)
        .min(0)
        .span(8)
        .height(8)
        .fill_opacity(10)
        .legend(common.VizLegendOptions().show_legend(True).display_mode(LegendDisplayMode.LIST))
        .tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.MULTI))
    )
    for index, (legend, expression) in enumerate(queries.items()):
        query = prometheus.Dataquery().expr(expression).legend_format(legend).range()
        panel.with_target(query.ref_id(chr(ord("A") + index)))
    return panel


def answers() -> list[timeseries.Panel]:
    return [
        graph(
            "Time to first token (TTFT)",
            "s",
            "From a question's arrival, queueing included. Blank while nobody asks.",
            percentiles("time_to_first_token_seconds"),
        ),
        graph(
            "Time per output token (TPOT)",
            "s",
            "An answer's mean time for each token after the first.",
            percentiles("time_per_output_token_seconds"),
        ),
        graph(
            "Questions a minute",
            "short",
            "By how they ended.",
            split("outcome", f"60 * {rate('longwatch_questions_total')}"),
        ),
    ]


def video() -> list[timeseries.Panel]:
    panels = [
        graph(
            "Streams", "short", "A stalled stream's source is silent.", split("state", "longwatch_streams")
        ),
        graph(
            "Frames a second",
            "short",
            "Over all streams. A machine slower than --fps drops frames as busy, and stays current.",
            {
                "ingested": f"sum({rate('longwatch_frames_ingested_total')})",
                "dropped: {{reason}}": f"sum by (reason) ({rate('longwatch_frames_dropped_total')})",
            },
        ),
        graph(
            "Frame lag",
            "s",
            "From a frame's arrival to its being in memory.",
            percentiles("frame_lag_seconds"),
        ),
        graph(
            "Frames unchecked a minute",
            "short",
            "A watch had no time for them, so it can miss a visit. `longwatch status` names the stream.",
            {"unchecked": f"60 * sum({rate('longwatch_frames_unchecked_total')})"},
        ),
    ]
    return [panel.span(6) for panel in panels]


def memory() -> list[timeseries.Panel]:
    gpu = {
        "{{device}} " + kind: f"longwatch_gpu_memory_{kind}_bytes"
        for kind in ("allocated", "reserved", "peak", "total")
    }
    return [
        graph("GPU memory", "bytes", "Empty on a machine with no GPU.", gpu).no_value("No GPU"),
        graph(
            "Process and KV memory",
            "bytes",
            "On a CPU, the KV cache is a part of the process's memory.",
            {
                "process": f"sum(process_resident_memory_bytes{PROCESS})",
                "KV cache": "sum(longwatch_kv_cache_bytes)",
            },
        ),
        graph(
            "KV use",
            "percentunit",
            "Tokens over the budget. The open segment takes it above 100% until the next eviction.",
            {"fullest stream": "max(longwatch_kv_cache_usage_ratio)"},
        ),
    ]


def journal() -> list[timeseries.Panel]:
    panels = [
        graph("Journal size", "bytes", "Of all streams.", {"journals": "sum(longwatch_journal_bytes)"}),
        graph(
            "Journal reach",
            "s",
            "From its first frame to its last.",
            {"longest journal": "max(longwatch_journal_reach_seconds)"},
        ),
        graph(
            "Answers a minute",
            "short",
            "From the newest frame (now), the journal (past) or the KV memory.",
            split("scope", f"60 * {rate('longwatch_answers_total')}"),
        ),
        graph(
            "Search time",
            "s",
            "Of questions about the past, sightings and events.",
            percentiles("search_seconds"),
        ),
    ]
    return [panel.span(6).height(6) for panel in panels]


def alerts() -> list[timeseries.Panel]:
    deliveries = f"60 * sum by (kind, outcome) ({rate('longwatch_deliveries_total')})"
    panels = [
        graph(
            "Alerts a minute",
            "short",
            "Raised by all watches.",
            {"alerts": f"60 * sum({rate('longwatch_alerts_total')})"},
        ),
        graph(
            "Deliveries a minute",
            "short",
            "A try that failed is made again. An alert that is dropped never arrives.",
            {"{{kind}} {{outcome}}": deliveries},
        ),
        graph(
            "Deliveries pending",
            "short",
            "Alerts in the destinations' queues.",
            split("kind", "longwatch_deliveries_pending"),
        ),
        graph(
            "Destinations failing",
            "short",
            "Their last try failed. `longwatch status` gives names and causes.",
            split("kind", "longwatch_destinations_failing"),
        ),
    ]
    return [panel.span(6).height(6) for panel in panels]


def load() -> list[timeseries.Panel]:
    stages = rate('longwatch_stage_seconds_total{stage!="attention"}')  # attention is a part of prefill
    return [
        graph("Worker's time", "percentunit", "The share spent in each stage.", split("stage", stages)),
        graph(
            "Questions waiting",
            "short",
            "Queued or being answered.",
            {"waiting": "sum(longwatch_questions_waiting)"},
        ),
        graph(
            "Event loop lag",
            "s",
            "How late the server wakes for requests and packets.",
            percentiles("event_loop_lag_seconds"),
        ),
    ]


def build() -> dashboard.Dashboard:
    board = (
        dashboard.Dashboard("Longwatch")
        .uid("longwatch")
        .time("now-1h", "now")
        .refresh("15s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
    )
    ids = count(1)
    rows = {
        "Answers": answers(),
        "Video": video(),
        "Memory": memory(),
        "Journal": journal(),
        "Alerts": alerts(),
        "Load": load(),
    }
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)))
    return board


if __name__ == "__main__":
    print(JSONEncoder(sort_keys=True, indent=2).encode(build().build()))
