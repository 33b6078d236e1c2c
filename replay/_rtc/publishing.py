"""A video file sent to a WHIP URL (RFC 9725) over WebRTC, in real time."""

import asyncio
import contextlib
import fractions
import math
import threading
import time
from collections.abc import AsyncIterator, Generator
from pathlib import Path

import av
import httpx
from aiortc import MediaStreamTrack, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from av.video.frame import PictureType

from longwatch.engine._base import InputError, LongwatchError
from longwatch.replay._http import check_url, open_client, raise_for_refusal
from longwatch.replay._media import Shown, decode_pictures, upright_rgb, video_duration
from longwatch.replay._rtc.peer import create_peer

CONNECT_SECONDS = 30
_CLOCK_RATE = 90_000  # RTP's clock for video
_MAX_SIDE = 1280  # pixels; more only costs encoding time, since every model scales frames down
_REPEAT_SECONDS = 0.5  # a still picture is sent again this often, so that the server sees a live source
_MAX_GAP_SECONDS = 0.25  # a sender that is behind skips pictures, but never for longer than this

Pictures = Generator[tuple[av.VideoFrame, Shown], None, None]


async def publish(video: str | Path, url: str, *, loop: bool = False, token: str | None = None) -> None:
    """Send `video` until it ends, or with `loop` until cancelled. The session is closed either way."""
    await asyncio.to_thread(video_duration, video)
    async with sending(_repeated(video) if loop else decode_pictures(video), url, token) as track:
        await track.wait_until(math.inf)


class PacedTrack(MediaStreamTrack):
    """Gives each picture when its time comes. The clock starts with the first picture, once connected."""

    kind = "video"

    def __init__(self, pictures: Pictures) -> None:
        super().__init__()
        self.position = -math.inf  # the video's time of the picture sent last
        self._pictures = pictures
        self._decoding = threading.Lock()  # a cancelled `recv` leaves its thread running
        self._picture: av.VideoFrame | None = None
        self._shown = Shown(0.0, 0.0)
        self._started_at: float | None = None
        self._failure: Exception | None = None
        self._moved = asyncio.Event()

    async def recv(self) -> av.VideoFrame:
        due = self.position + _REPEAT_SECONDS
        if self._picture is None or due >= self._shown.end:
            try:
                await asyncio.to_thread(self._advance)
            except Exception as error:  # aiortc's sender would swallow it
                self._finish(error)
            due = self._shown.start
        if self._started_at is None:
            self._started_at = time.monotonic() - due
        await asyncio.sleep(self._started_at + due - time.monotonic())
        if self._picture is None or self.readyState != "live":
            self._finish()
            raise MediaStreamError
        self._picture.pts = round(due * _CLOCK_RATE)
        self._picture.time_base = fractions.Fraction(1, _CLOCK_RATE)
        self._picture.pict_type = PictureType.NONE  # else the encoder copies the file's key frames
        self.position = due
        self._moved.set()
        return self._picture

    async def wait_until(self, seconds: float) -> None:
        """Return when the video has played to `seconds` or has ended. Raises what stopped it early."""
        while self.position < seconds and self.readyState == "live":
            self._moved.clear()
            await self._moved.wait()
        if self._failure is not None:
            raise self._failure

    def _finish(self, failure: Exception | None = None) -> None:
        if self.readyState == "live":
            self._failure = failure
            super().stop()
            self._moved.set()

    def stop(self) -> None:
        self._finish(LongwatchError("the server ended the connection before the video's end"))

    def close_file(self) -> None:
        with self._decoding:
            self._pictures.close()

    def _advance(self) -> None:
        with self._decoding:
            began = time.monotonic()
            for picture, shown in self._pictures:
                now = time.monotonic()
                is_late = self._started_at is not None and shown.end < now - self._started_at
                if not is_late or now - began > _MAX_GAP_SECONDS:
                    self._picture, self._shown = _for_sending(picture), shown
                    return
            self._picture, self._shown = None, Shown(self._shown.end, self._shown.end)


@contextlib.asynccontextmanager
async def sending(pictures: Pictures, url: str, token: str | None = None) -> AsyncIterator[PacedTrack]:
    """A WHIP session that is playing `pictures`."""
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
        if "Location" in reply.headers:
            cleanup.push_async_callback(_end_session, client, address, reply.headers["Location"])
        await _connect(peer, track, reply.text, url)
        yield track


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


async def _end_session(client: httpx.AsyncClient, address: httpx.URL, location: str) -> None:
    with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL):
        session = address.join(location)
        if (session.scheme, session.netloc) != (address.scheme, address.netloc):
            client.headers.pop("Authorization", None)  # the token is for the server that the user named
        await client.delete(session, timeout=5)


def _repeated(video: str | Path) -> Pictures:
    offset = 0.0
    while True:
        with contextlib.closing(decode_pictures(video)) as pictures:
            for picture, shown in pictures:
                yield picture, Shown(offset + shown.start, offset + shown.end)
        offset += shown.end


def _for_sending(picture: av.VideoFrame) -> av.VideoFrame:
    if picture.side_data.get("DISPLAYMATRIX") is not None:
        picture = av.VideoFrame.from_ndarray(upright_rgb(picture), format="rgb24")
    scale = min(1.0, _MAX_SIDE / max(picture.width, picture.height))
    width, height = (max(2, int(side * scale) // 2 * 2) for side in (picture.width, picture.height))
    return picture.reformat(width, height, "yuv420p")  # which needs even sides
