"""One WHIP session (RFC 9725), from the sender's side."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

import httpx
from aiortc import RTCPeerConnection, RTCSessionDescription

from longwatch.engine._base import InputError, LongwatchError
from longwatch.replay._http import check_url, open_client, raise_for_refusal
from longwatch.replay._media import Pictures
from longwatch.replay._rtc.peer import create_peer
from longwatch.replay._rtc.track import HungUpError, PacedTrack

CONNECT_SECONDS = 30
SILENCE_SECONDS = 8  # a receiver reports every 1 to 7.5 s (RFC 3550); ICE would take 30 s to miss it
_REPLY_SECONDS = 5


@dataclass
class Session:
    track: PacedTrack
    peer: RTCPeerConnection
    client: httpx.AsyncClient
    address: httpx.URL

    async def play(self) -> None:
        """To the video's end. Raises `HungUpError` only if the server is still there, and so meant it."""
        listening = asyncio.create_task(self._notice_silence())
        try:
            await self.track.wait_until(math.inf)
        except HungUpError as error:
            with contextlib.suppress(httpx.HTTPError):
                if not (await self.client.get(self.address, timeout=_REPLY_SECONDS)).is_server_error:
                    raise HungUpError(f"{error}: has another sender taken the stream?") from None
            raise LongwatchError("the server has stopped") from None
        finally:
            listening.cancel()

    async def _notice_silence(self) -> None:
        count, heard_at = 0, time.monotonic()
        while time.monotonic() - heard_at < SILENCE_SECONDS:
            await asyncio.sleep(SILENCE_SECONDS / 16)
            stats = (await self.peer.getStats()).values()
            if (latest := sum(each.packetsReceived for each in stats if each.type == "transport")) != count:
                count, heard_at = latest, time.monotonic()
        self.track.finish(LongwatchError(f"the server has been silent for {SILENCE_SECONDS:g} s"))


@contextlib.asynccontextmanager
async def sending(pictures: Pictures, url: str, token: str | None = None) -> AsyncIterator[PacedTrack]:
    async with open_session(pictures, url, token) as session:
        yield session.track


@contextlib.asynccontextmanager
async def open_session(pictures: Pictures, url: str, token: str | None) -> AsyncIterator[Session]:
    """It is connected and playing. Leaving closes it, and `pictures`."""
    address = check_url(url)
    async with contextlib.AsyncExitStack() as cleanup:
        client = await cleanup.enter_async_context(open_client(address, token))
        track = PacedTrack(pictures)
        cleanup.push_async_callback(asyncio.to_thread, track.close_file)
        peer = create_peer(address.host)
        cleanup.push_async_callback(peer.close)
        peer.addTransceiver(track, direction="sendonly")
        await peer.setLocalDescription(await peer.createOffer())
        with raise_for_refusal(address):
            reply = await client.post(
                address, content=peer.localDescription.sdp, headers={"Content-Type": "application/sdp"}
            )
            reply.raise_for_status()
        session = Session(track, peer, client, address)
        if "Location" in reply.headers:
            with contextlib.suppress(httpx.InvalidURL):
                session.address = address.join(reply.headers["Location"])
                if (session.address.scheme, session.address.netloc) != (address.scheme, address.netloc):
                    client.headers.pop("Authorization", None)  # it is for the server that the user named
                cleanup.push_async_callback(_end, session)
        await _connect(peer, track, reply.text, str(address.copy_with(userinfo=b"")))
        yield session


async def _connect(peer: RTCPeerConnection, track: PacedTrack, answer: str, url: str) -> None:
    settled = asyncio.Event()

    def on_state_change() -> None:
        if peer.connectionState in ("connected", "failed", "closed"):
            settled.set()
        if peer.connectionState in ("failed", "closed"):
            track.stop()

    peer.on("connectionstatechange", on_state_change)
    try:
        await peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
    except Exception as error:  # aiortc's parser raises errors of many kinds
        raise InputError(f"{url} is not a WHIP URL: its reply is no usable SDP answer") from error
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(settled.wait(), CONNECT_SECONDS)
    if peer.connectionState != "connected":
        raise LongwatchError(f"{url} took the offer, but no WebRTC connection followed: is UDP blocked?")


async def _end(session: Session) -> None:
    with contextlib.suppress(httpx.HTTPError):
        await session.client.delete(session.address, timeout=_REPLY_SECONDS)
