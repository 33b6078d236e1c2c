"""`longwatch serve`"""

import inspect
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Annotated, get_args, get_origin

import typer

from longwatch.cli._options import ENGINE_OPTIONS, engine_options, given, option
from longwatch.engine import InputError
from longwatch.engine._base import EngineConfig
from longwatch.server import _run_server

if TYPE_CHECKING:
    from longwatch.server._config import Option

ConfigFile = Annotated[
    Path | None,
    option("Options", "config", "A TOML file of streams, watches and any of these options.", "FILE"),
]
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
ExpiredGb = Annotated[
    float, option("State", "expired-gb", "Delete the oldest expired streams beyond this many gigabytes.")
]
Notify = Annotated[
    list[str] | None, option("Alerts", "notify", "Send every alert to this Apprise URL.", "URL")
]
Mqtt = Annotated[
    str | None, option("Alerts", "mqtt", "Publish to this broker: mqtt://USER:PASSWORD@HOST.", "URL")
]
WebhookSecret = Annotated[
    str | None, option("Alerts", "webhook-secret", "Sign webhooks with this whsec_ secret.", "SECRET")
]
Ray = Annotated[str | None, option("Ray", "ray", "Run the engines on this Ray cluster.", "ADDRESS")]
RayWorkers = Annotated[int | None, option("Ray", "ray-workers", "How many. Default: one a GPU.")]


@engine_options()
def serve(
    context: typer.Context,
    config_file: ConfigFile = None,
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
    expired_gb: ExpiredGb = 20,
    notify: Notify = None,
    mqtt: Mqtt = None,
    webhook_secret: WebhookSecret = None,
    ray: Ray = None,
    ray_workers: RayWorkers = None,
) -> None:
    """Run the server and its page."""
    from longwatch.server._config import Configuration

    configuration = Configuration(_options_of(context), config_file)
    values = configuration.values  # each is a field of `EngineConfig` or `ServerOptions`
    config = EngineConfig(**{name: values.pop(name) for name in ENGINE_OPTIONS})
    with configuration.naming_keys():
        if values["state_dir"] == "":  # a Path would read it as the working directory
            raise InputError("--state-dir is empty: name a folder")
        if values["ray_workers"] is not None and values["ray"] is None:
            raise InputError("--ray-workers needs --ray")
        values |= {name: tuple(values[name] or ()) for name in ("allowed_hosts", "sources", "ice_servers")}
        values |= {name: values[name] and Path(values[name]) for name in ("state_dir", "tls_cert", "tls_key")}
        _run_server(config, **values)


def _options_of(context: typer.Context) -> "list[Option]":
    """From the command itself, so that the file can hold every option that it ever gets."""
    from longwatch.server._config import Option

    hints, chosen = inspect.signature(serve).parameters, given(context, context.params)
    options = []
    for each in context.command.params:
        if (name := each.name) in hints and name != "config_file":
            hint = get_args(hints[name].annotation)[0]
            kind = get_args(hint)[0] if isinstance(hint, UnionType) else hint  # less its `| None`
            kind = Path if each.metavar == "FOLDER" else get_origin(kind) or kind
            options.append(Option(name, each.opts[0], kind, context.params[name], is_given=name in chosen))
    return options
