"""Live sources, the HTTP API, the page and the metrics. No name in this package is public."""

from typing import Any

from longwatch.engine._base import EngineConfig, without_full_collections


def _run_server(config: EngineConfig, **options: Any) -> None:
    """For the command line. `options` are the fields of `ServerOptions`."""
    # Not at the top: `--help` and Ray's workers import this package, and need neither HTTP nor WebRTC.
    with without_full_collections():
        from longwatch.server._options import ServerOptions
        from longwatch.server._serve import serve

    serve(config, ServerOptions(**options))
