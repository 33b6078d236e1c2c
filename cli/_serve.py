"""`longwatch serve`"""

from pathlib import Path
from typing import Annotated

import typer

from longwatch.cli import _options
from longwatch.engine._config import EngineConfig


def _option(panel: str, name: str, description: str, metavar: str | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        f"--{name}",
        envvar=f"LONGWATCH_{name.upper().replace('-', '_')}",
        help=description,
        metavar=metavar,
        rich_help_panel=panel,
    )
    return option


Host = Annotated[str, _option("Access", "host", "The address to listen on.")]
Port = Annotated[int, _option("Access", "port", "The port to listen on; 0 picks a free one.")]
Token = Annotated[str | None, _option("Access", "token", "Require this token on the page and every route.")]
AllowNoToken = Annotated[bool, _option("Access", "allow-no-token", "Listen beyond loopback with no token.")]
AllowHosts = Annotated[
    list[str] | None, _option("Access", "allow-host", "A name by which the server is reached.", "NAME")
]
Tls = Annotated[bool, _option("Access", "tls", "Serve HTTPS with a self-signed certificate.")]
TlsCert = Annotated[Path | None, _option("Access", "tls-cert", "Serve HTTPS with this PEM certificate.")]
TlsKey = Annotated[Path | None, _option("Access", "tls-key", "Its key, if that is in another file.")]
Sources = Annotated[
    list[str] | None,
    _option("Sources", "source", "Watch an rtsp:// URL, camera:0 or a looping file.", "NAME=ADDRESS"),
]
UdpPorts = Annotated[str | None, _option("Sources", "udp-ports", "The ports for WebRTC.", "FIRST-LAST")]
Announce = Annotated[
    str | None, _option("Sources", "announce", "The address that forwards those ports here.", "IPV4")
]
IceServers = Annotated[
    list[str] | None, _option("Sources", "ice-server", "stun:HOST or turn:USER:PASSWORD@HOST.", "URL")
]
MaxStreams = Annotated[int, _option("Sources", "max-streams", "The most streams at a time.")]
IdleSeconds = Annotated[
    float, _option("Sources", "idle-seconds", "Drop a stream after this long without frames or questions.")
]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 7860,
    token: Token = None,
    allow_no_token: AllowNoToken = False,
    allow_hosts: AllowHosts = None,
    tls: Tls = False,
    tls_cert: TlsCert = None,
    tls_key: TlsKey = None,
    sources: Sources = None,
    udp_ports: UdpPorts = None,
    announce: Announce = None,
    ice_servers: IceServers = None,
    max_streams: MaxStreams = 8,
    idle_seconds: IdleSeconds = 3600,
    model: _options.Model = EngineConfig.model,
    policy: _options.Policy = EngineConfig.policy,
    encoding: _options.Encoding = EngineConfig.encoding,
    budget: _options.Budget = EngineConfig.budget,
    fps: _options.Fps = EngineConfig.fps,
    device: _options.Device = EngineConfig.device,
    precision: _options.Precision = EngineConfig.precision,
) -> None:
    """Run the server and its page."""
    config = EngineConfig(
        model=model,
        policy=policy,
        encoding=encoding,
        budget=budget,
        fps=fps,
        device=device,
        precision=precision,
    )
    from longwatch.server._local_backend import LocalBackend
    from longwatch.server._options import ServerOptions, parse_reachability
    from longwatch.server._serve import Server

    options = ServerOptions(
        host=host,
        port=port,
        token=token,
        allow_no_token=allow_no_token,
        allowed_hosts=tuple(allow_hosts or ()),
        tls=tls,
        tls_cert=tls_cert,
        tls_key=tls_key,
        sources=tuple(sources or ()),
        reachability=parse_reachability(udp_ports, announce, ice_servers or []),
        max_streams=max_streams,
        idle_seconds=idle_seconds,
    )
    server = Server(LocalBackend(config, max_streams), options)
    print(f"Longwatch is at {server.url}", flush=True)
    server.run_until_signal()
