"""The choice between the engine in this process and a pool on Ray."""

import contextlib
import logging
from collections.abc import Iterator

from longwatch.engine._base import EngineConfig
from longwatch.replay._cluster import connect
from longwatch.server._backends.base import Backend
from longwatch.server._backends.local import LocalBackend
from longwatch.server._options import ServerOptions

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def open_backend(config: EngineConfig, options: ServerOptions) -> Iterator[Backend]:
    if options.ray is None:
        yield LocalBackend(config, options.max_streams)
        return
    with connect(options.ray):
        from longwatch.server._backends.ray_pool import RayBackend

        backend = RayBackend(config, options.max_streams, options.ray_workers)
        if options.state_dir is None:
            logger.warning("without --state-dir, the streams of a worker that dies lose memory and watches")
        yield backend
