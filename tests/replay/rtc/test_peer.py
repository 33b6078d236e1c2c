import asyncio
import contextlib
import re

import pytest
from aioice import ice
from aiortc import RTCSessionDescription, VideoStreamTrack

from longwatch.replay._http import is_loopback
from longwatch.replay._rtc.peer import create_peer


def offered_addresses(bind_host):
    async def gather():
        peer = create_peer(bind_host)
        peer.addTransceiver("video")
        peer.addTransceiver("audio")
        await peer.setLocalDescription(await peer.createOffer())
        sdp = peer.localDescription.sdp
        await peer.close()
        return set(re.findall(r"a=candidate:\S+ \d udp \d+ (\S+) \d+ typ (\w+)", sdp))

    return asyncio.run(gather())


@contextlib.asynccontextmanager
async def call(edit_offer=str):
    """A sender, a receiver and the track between them, after its first frame."""
    sender, receiver = create_peer("127.0.0.1"), create_peer("127.0.0.1")
    try:
        sender.addTrack(VideoStreamTrack())
        await sender.setLocalDescription(await sender.createOffer())
        offer = RTCSessionDescription(edit_offer(sender.localDescription.sdp), "offer")
        await receiver.setRemoteDescription(offer)
        await receiver.setLocalDescription(await receiver.createAnswer())
        await asyncio.sleep(0.1)  # the answer's way back
        await sender.setRemoteDescription(receiver.localDescription)
        track = receiver.getReceivers()[0].track
        await asyncio.wait_for(track.recv(), 20)
        yield sender, receiver, track
    finally:
        await sender.close()
        await receiver.close()


def connection_of(peer):
    return peer.getTransceivers()[0].sender.transport.transport._connection


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "localhost", "LOCALHOST.", "::1", "[::1]"])
def test_loopback_names(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_other_names(host):
    assert not is_loopback(host)


def test_interfaces_are_offered_only_away_from_loopback(monkeypatch):
    monkeypatch.setattr(ice, "get_host_addresses", lambda **_: ["127.0.0.2"])  # stands for a network card
    assert offered_addresses("localhost") == {("127.0.0.1", "host")}
    assert offered_addresses("0.0.0.0") == {("127.0.0.1", "host"), ("127.0.0.2", "host")}


def test_no_stun_server_is_set():
    async def servers():
        peer = create_peer("127.0.0.1")
        peer.addTransceiver("video")
        connection = connection_of(peer)
        await peer.close()
        return connection.stun_server, connection.turn_server

    assert asyncio.run(servers()) == (None, None)


def test_a_browser_that_hides_its_address_connects_without_an_mdns_query(monkeypatch):
    async def refuse(subscriber):
        raise AssertionError("an mDNS socket was asked for")

    def hide(sdp):
        assert "a=end-of-candidates" in sdp
        return re.sub(r"(udp \d+) 127.0.0.1", r"\1 0c5f6b1e-3f7a-4d4e-9a53-7d2b1c9e8f10.local", sdp)

    async def state():
        async with call(hide) as (_, receiver, _):
            return receiver.connectionState

    monkeypatch.setattr(ice, "get_or_create_mdns_protocol", refuse)
    assert asyncio.run(state()) == "connected"


@pytest.mark.slow
def test_media_counts_as_consent_and_silence_does_not(monkeypatch):
    monkeypatch.setattr(ice, "CONSENT_INTERVAL", 0.05)
    monkeypatch.setattr(ice, "CONSENT_FAILURES", 2)

    async def scenario():
        async with call() as (sender, receiver, track):
            unanswered = []
            connection_of(sender).request_received = lambda *request: unanswered.append(request)
            while len(unanswered) <= 2 * ice.CONSENT_FAILURES:
                await asyncio.wait_for(track.recv(), 20)
            assert receiver.connectionState == "connected"

            for protocol in connection_of(sender)._protocols:
                protocol.transport.sendto = lambda *_: None
            async with asyncio.timeout(20):
                while receiver.connectionState == "connected":  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
            assert receiver.connectionState in ("closed", "failed")

    asyncio.run(scenario())
