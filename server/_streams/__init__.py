"""The streams that are served: the hub that names them, the owner of each, and the store on disk."""

from longwatch.server._streams.housekeeping import keep_house
from longwatch.server._streams.hub import Hub
from longwatch.server._streams.state_dir import StateDir
from longwatch.server._streams.stream import ServedStream
