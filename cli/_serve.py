"""`longwatch serve`"""

from pathlib import Path
from typing import Annotated

from longwatch.cli._options import engine_options, option
from longwatch.engine import InputError
from longwatch.engine._base import EngineConfig
from longwatch.server import _run_server

Host = Annotated[str, option("Access", "host", "The address to listen on.")]
Port = Annotated[int, option("Access", "port", "The port to listen on; 0 picks a free one.")]
Token = Annotated[str | None, option("Access", "token", "Require this token on the page and every route.")]
AllowNoToken = Annotated[bool, option("Access", "allow-no-token", "Listen beyond loopback with no token.")]
AllowHosts = Annotated[
    list[str] | None, option("Access", "allow-host", "A name by which the server is reached.", "NAME")
]
Tls = Annotated[bool, option("Access", "tls", "Serve HTTPS with a self-signed certificate.")]
TlsCert = Annotated[Path | None, option("Access", "tls-cert", "Serve HTTPS with this PEM certificate.")]
TlsKey = Annotated[Path | None, option("Access", "tls-key", "Its key, if that is in another file.")]
Sources = Annotated[
    list[str] | None,
    option("Sources", "source", "Watch an rtsp:// URL, camera:0 or a looping file.", "NAME=ADDRESS"),
]
UdpPorts = Annotated[str | None, option("Sources", "udp-ports", "The ports for WebRTC.", "FIRST-LAST")]
Announce = Annotated[
    str | None, option("Sources", "announce", "The address that forwards those ports here.", "IPV4")
]
IceServers = Annotated[
    list[str] | None, option("Sources", "ice-server", "stun:HOST or turn:USER:PASSWORD@HOST.", "URL")
]
MaxStreams = Annotated[int, option("Sources", "max-streams", "The most streams at a time.")]
IdleSeconds = Annotated[
    float, option("Sources", "idle-seconds", "Drop a stream after this long without frames or questions.")
]
StateDir = Annotated[
    str | None, option("State", "state-dir", "Save streams here, and restore them at start-up.", "FOLDER")
]
SaveSeconds = Annotated[float, option("State", "save-seconds", "How often a stream that changed is saved.")]
Ray = Annotated[str | None, option("Ray", "ray", "Run the engines on this Ray cluster.", "ADDRESS")]
RayWorkers = Annotated[int | None, option("Ray", "ray-workers", "How many. Default: one a GPU.")]


@engine_options()
def serve(
    config: EngineConfig,
    host: Host = "127.0.0.1",
    port: Port = 7860,
    token: Token = None,
    allow_no_token: AllowNoToken = False,
    allowed_hosts: AllowHosts = None,
    tls: Tls = False,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    sources: Sources = None,
    udp_ports: UdpPorts = None,
    announce: Announce = None,
    ice_servers: IceServers = None,
    max_streams: MaxStreams = 8,
    idle_seconds: IdleSeconds = 3600,
    state_dir: StateDir = None,
    save_seconds: SaveSeconds = 60,
    ray: Ray = None,
    ray_workers: RayWorkers = None,
) -> None:
    """Run the server and its page."""
    given = dict(locals())  # each option is a field of `ServerOptions`, under the same name
    if state_dir == "":  # a Path would read it as the working directory
        raise InputError("--state-dir is empty: name a folder")
    if ray_workers is not None and ray is None:
        raise InputError("--ray-workers needs --ray")
    given |= {name: tuple(given[name] or ()) for name in ("allowed_hosts", "sources", "ice_servers")}
    given["state_dir"] = None if state_dir is None else Path(state_dir)
    _run_server(**given)
