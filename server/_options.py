"""The server's options, checked before anything heavy is loaded. No message repeats a password."""

import functools
import ipaddress
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from aiortc import RTCIceServer
from aiortc.rtcicetransport import parse_stun_turn_uri

from longwatch.engine import InputError, Watch
from longwatch.engine._base import check_count
from longwatch.replay._http import is_loopback
from longwatch.replay._rtc import Reachability


@dataclass(frozen=True)
class StreamSettings:
    """A stream that the configuration file declares."""

    source: str | None = field(default=None, repr=False)  # without one, clients send the video
    fps: float | None = None
    watches: tuple[Watch, ...] = ()
    webhooks: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 7860
    token: str | None = field(default=None, repr=False)
    allow_no_token: bool = False
    allowed_hosts: tuple[str, ...] = ()
    tls: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    sources: tuple[str, ...] = field(default=(), repr=False)  # each is NAME=ADDRESS
    udp_ports: str | None = None
    announce: str | None = None
    ice_servers: tuple[str, ...] = field(default=(), repr=False)
    max_streams: int = 8
    idle_seconds: float = 3600
    state_dir: Path | None = None
    save_seconds: float = 60
    expired_gb: float = 20
    ray: str | None = None
    ray_workers: int | None = None
    notify: tuple[str, ...] = field(default=(), repr=False)  # Apprise URLs, for every stream
    mqtt: str | None = field(default=None, repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    streams: Mapping[str, StreamSettings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise InputError(f"--port must be from 0 to 65535, not {self.port}")
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("--token must be printable ASCII with no spaces, and not empty")
        if self.token is None and not self.allow_no_token and not is_loopback(self.host):
            raise InputError(
                f"--host {self.host} lets other machines see your video: "
                "give a --token, or --allow-no-token if the network is trusted"
            )
        if self.tls_key is not None and self.tls_cert is None:
            raise InputError("--tls-key needs --tls-cert")
        for name in self.allowed_hosts:
            if not re.fullmatch(r"[\w.-]+", name):
                raise InputError(f"--allow-host takes a host name with no scheme or port, not {name!r}")
        check_count("--max-streams", self.max_streams)
        if len(self.sources) > self.max_streams:
            raise InputError(
                f"there are {len(self.sources)} sources, but --max-streams is {self.max_streams}"
            )
        self._check_amounts()
        _ = self.reachability  # which checks its options

    def _check_amounts(self) -> None:
        for flag, seconds in (("--idle-seconds", self.idle_seconds), ("--save-seconds", self.save_seconds)):
            if math.isnan(seconds) or seconds <= 0:
                raise InputError(f"{flag} must be above 0, not {seconds:g}")
        if math.isnan(self.expired_gb) or self.expired_gb < 0:
            raise InputError(f"--expired-gb must be 0 or more, not {self.expired_gb:g}")

    @functools.cached_property
    def reachability(self) -> Reachability:
        if self.announce is not None:
            try:
                ipaddress.IPv4Address(self.announce)
            except ValueError:
                raise InputError(f"--announce takes an IPv4 address, not {self.announce!r}") from None
        ports = None if self.udp_ports is None else _parse_ports(self.udp_ports)
        return Reachability(ports, self.announce, tuple(map(_parse_ice_server, self.ice_servers)))


def _parse_ports(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,5})\s*-\s*([0-9]{1,5})", text.strip())
    if match is None or not 0 < int(match[1]) <= int(match[2]) <= 65535:
        raise InputError(f"--udp-ports takes a range such as 50000-50019, not {text!r}")
    return range(int(match[1]), int(match[2]) + 1)


def _parse_ice_server(text: str) -> RTCIceServer:
    refusal = InputError("--ice-server takes stun:HOST[:PORT] or turn[s]:USER:PASSWORD@HOST[:PORT]")
    match = re.fullmatch(
        r"(stun|turns?):(?://)?(?:([^:]+):(.+)@)?([\w.-]+(?::\d+)?(?:\?transport=\w+)?)", text
    )
    if match is None or (match[1] == "stun") != (match[2] is None):
        raise refusal
    url = f"{match[1]}:{match[4]}"
    try:
        parsed = parse_stun_turn_uri(url)
    except ValueError:
        raise refusal from None
    if parsed["port"] > 65535 or parsed.get("transport", "udp") not in ("udp", "tcp"):
        raise refusal
    if match[2] is None:
        return RTCIceServer(url)
    username, password = unquote(match[2]), unquote(match[3])
    if not re.fullmatch(r"[ -~]+", username + password):  # they go into a header
        raise InputError("--ice-server: the user name and password must be printable ASCII")
    return RTCIceServer(url, username, password)
