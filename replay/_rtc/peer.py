"""Peer connections, and what we change in how aiortc and aioice connect.

These changes, like those in receiving.py, reach into both libraries, so pyproject.toml bounds their versions.
"""

import asyncio
import contextlib
import copy
import errno
import functools
import re
import socket
from dataclasses import dataclass
from typing import Any

from aioice import Candidate, ice, mdns, stun
from aioice.candidate import candidate_foundation, candidate_priority
from aiortc import RTCConfiguration, RTCDtlsTransport, RTCIceServer, RTCPeerConnection, RTCSessionDescription

from longwatch.replay._http import is_loopback

LOOPBACK = "127.0.0.1"
ICE_SERVER_SECONDS = 4  # OBS waits 8 s for the whole reply
SOCKET_BUFFER_BYTES = 4 * 1024 * 1024  # a key frame comes in one burst. Linux caps it at net.core.rmem_max
MAX_BURST_PACKETS = 4096
_MAX_DATAGRAM_BYTES = 65_535
_BASELINE = "42e01f"
_PROFILE = re.compile(r"(?im)^(?P<head>a=fmtp:(?P<type>\d+) .*?profile-level-id=)(?P<profile>[0-9a-f]{6})")
_REPAIR_GROUP = re.compile(r"(?m)^a=ssrc-group:FID (\d+) (\d+)\r?\n")


@dataclass(frozen=True)
class Reachability:
    """How the other side gets through to us, where a firewall or a NAT is in the way."""

    udp_ports: range | None = None
    announced_address: str | None = None  # an IPv4 address that forwards those ports to this machine
    ice_servers: tuple[RTCIceServer, ...] = ()


def create_peer(bind_host: str, reachability: Reachability | None = None) -> RTCPeerConnection:
    """A peer that stays on loopback if `bind_host` does, else uses every interface.

    It asks no STUN server but those named. It has no candidates if all of its `udp_ports` are taken.
    The caller sets a deadline for connecting: a peer whose other side never calls waits for ever.
    """
    return _Peer(is_loopback(bind_host), reachability or Reachability())


def _bind(addresses: list[str], port: int) -> list[socket.socket]:
    """A socket on each usable address, or none at all if the port is taken on one of them."""
    sockets: list[socket.socket] = []
    for address in addresses:
        udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            udp.bind((address, port))
        except OSError as error:
            udp.close()
            if error.errno == errno.EADDRINUSE:
                for bound in sockets:
                    bound.close()
                return []
        else:
            with contextlib.suppress(OSError):
                udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BUFFER_BYTES)
            sockets.append(udp)
    return sockets


class _Host(ice.StunProtocol):
    """Empties its socket before any packet is worked on. asyncio reads one for each turn of the loop."""

    def __init__(self, connection: ice.Connection, udp: socket.socket) -> None:
        super().__init__(connection)
        self._udp = udp

    def datagram_received(self, data: bytes | str, addr: tuple[Any, ...]) -> None:
        super().datagram_received(data, addr)
        with contextlib.suppress(OSError):  # it is empty
            for _ in range(MAX_BURST_PACKETS):
                super().datagram_received(*self._udp.recvfrom(_MAX_DATAGRAM_BYTES))


class _Connection(ice.Connection):
    loopback_only: bool
    reachability: Reachability
    _has_hidden_candidates = False
    _packets_at_last_consent = 0

    async def get_component_candidates(
        self,
        component: int,
        addresses: list[str],
        timeout: int = 5,  # noqa: ASYNC109
    ) -> list[Candidate]:
        # aioice leaves loopback out, so a machine with no network would never connect.
        addresses = [LOOPBACK] if self.loopback_only else list(dict.fromkeys([*addresses, LOOPBACK]))
        hosts = await self._listen(component, addresses)
        if not hosts:
            return []
        reflexive, relayed = await asyncio.gather(
            self._ask_stun_server(hosts),
            super().get_component_candidates(component, [], ICE_SERVER_SECONDS),  # with no address: TURN only
        )
        return self._announce([host.local_candidate for host in hosts]) + reflexive + relayed

    async def _listen(self, component: int, addresses: list[str]) -> list[ice.StunProtocol]:
        attempts = (_bind(addresses, port) for port in self.reachability.udp_ports or [0])
        hosts: list[ice.StunProtocol] = []
        for udp in next(filter(None, attempts), []):
            _, host = await asyncio.get_running_loop().create_datagram_endpoint(
                functools.partial(_Host, self, udp), sock=udp
            )
            address, port = udp.getsockname()[:2]
            host.local_candidate = Candidate(
                foundation=candidate_foundation("host", "udp", address),
                component=component,
                transport="udp",
                priority=candidate_priority(component, "host"),
                host=address,
                port=port,
                type="host",
            )
            self._protocols.append(host)
            hosts.append(host)
        return hosts

    async def _ask_stun_server(self, hosts: list[ice.StunProtocol]) -> list[Candidate]:
        if self.stun_server is None:
            return []
        queries = [
            asyncio.wait_for(ice.server_reflexive_candidate(host, self.stun_server), ICE_SERVER_SECONDS)
            for host in hosts
            if ":" not in host.local_candidate.host
        ]
        replies = await asyncio.gather(*queries, return_exceptions=True)
        return [reply[0] for reply in replies if not isinstance(reply, BaseException)]

    def _announce(self, candidates: list[Candidate]) -> list[Candidate]:
        address = self.reachability.announced_address
        if address is None:
            return candidates
        announced = copy.copy(candidates[0])
        announced.host, announced.foundation = address, candidate_foundation("host", "udp", address)
        # It goes first because ffmpeg tries only the first candidate.
        return [announced, *(candidate for candidate in candidates if candidate.host != address)]

    async def add_remote_candidate(self, remote_candidate: Candidate | None) -> None:
        # Browsers hide their addresses behind mDNS names, and resolving one queries the whole local network.
        # The browser's own checks reveal its address, so we leave the list open and wait for those.
        if remote_candidate is not None and mdns.is_mdns_hostname(remote_candidate.host):
            self._has_hidden_candidates = True
        elif remote_candidate is not None or not self._has_hidden_candidates:
            await super().add_remote_candidate(remote_candidate)

    async def _pair_request(
        self, pair: ice.CandidatePair, request: stun.Message, consent: bool = False
    ) -> tuple[stun.Message, tuple[str, int]]:
        try:
            return await super()._pair_request(pair, request, consent)
        except stun.TransactionError:
            # ffmpeg sends media but answers no consent check, and aioice would cut it off after 30 s.
            if consent and pair.stats.packets_received > self._packets_at_last_consent:
                return request, pair.remote_addr  # the consent loop ignores the reply
            raise
        finally:
            self._packets_at_last_consent = pair.stats.packets_received


class _Peer(RTCPeerConnection):
    def __init__(self, loopback_only: bool, reachability: Reachability) -> None:
        # Always a list: None would mean a public STUN server.
        super().__init__(RTCConfiguration(iceServers=list(reachability.ice_servers)))
        self._loopback_only = loopback_only
        self._reachability = reachability
        self._offered_profiles: dict[str, str] = {}  # of H.264, by payload type

    def _RTCPeerConnection__createDtlsTransport(self) -> RTCDtlsTransport:
        # aiortc builds each ICE connection itself and has no hook, so ours takes over before it is used.
        parent: Any = super()
        transport: RTCDtlsTransport = parent._RTCPeerConnection__createDtlsTransport()
        connection: Any = transport.transport._connection
        connection.__class__ = _Connection
        connection.loopback_only = self._loopback_only
        connection.reachability = self._reachability
        return transport

    async def setRemoteDescription(self, sessionDescription: RTCSessionDescription) -> None:
        sdp = sessionDescription.sdp
        if sessionDescription.type == "offer":
            # aiortc matches only H.264's Baseline profile, though FFmpeg decodes them all.
            self._offered_profiles = {found["type"]: found["profile"] for found in _PROFILE.finditer(sdp)}
            sdp = _PROFILE.sub(rf"\g<head>{_BASELINE}", sdp)
            # It drops retransmissions whose source has no line of its own, as ffmpeg's hasn't.
            sdp = _REPAIR_GROUP.sub(r"\g<0>a=ssrc:\1 repaired\r\na=ssrc:\2 repairs\r\n", sdp)
        await super().setRemoteDescription(RTCSessionDescription(sdp, sessionDescription.type))

    @property
    def localDescription(self) -> RTCSessionDescription:
        """An answer has to repeat the offer's profile."""
        description, offered = super().localDescription, self._offered_profiles
        if description is not None:
            description.sdp = _PROFILE.sub(
                lambda found: found["head"] + offered.get(found["type"], found["profile"]), description.sdp
            )
        return description
