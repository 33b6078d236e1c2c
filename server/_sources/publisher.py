"""The receiving end of one WebRTC publisher."""

import asyncio
import logging
import secrets

import av
from aiortc import MediaStreamTrack, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from aiortc.sdp import SessionDescription

from longwatch.engine import InputError
from longwatch.server._base import LogLimit, RefusalError
from longwatch.server._sources.inbox import Inbox
from longwatch.server._sources.pictures import Picture

SILENCE_SECONDS = 20  # the deadline for connecting, too
MAX_TRACKS = 4
MAX_CANDIDATES = 128

# It warns of every frame that packet loss has made undecodable.
logging.getLogger("aiortc.rtcrtpreceiver").addFilter(LogLimit())


class Publisher:
    kind = "webrtc"

    def __init__(self, peer: RTCPeerConnection) -> None:
        self.session = secrets.token_urlsafe(24)
        self._peer = peer
        self._inbox: Inbox | None = None
        self._task: asyncio.Task[None] | None = None

    async def answer(self, offer: bytes) -> str:
        try:
            sdp = offer.decode("utf-8-sig")
            _check_size(SessionDescription.parse(sdp))
            await self._peer.setRemoteDescription(RTCSessionDescription(sdp, "offer"))
            answer = await self._peer.createAnswer()
        except InputError:
            raise
        except Exception as error:  # aiortc reports a broken offer with whatever its parser tripped on
            raise InputError(
                f"The body is not a valid SDP offer: {str(error)[:200] or repr(error)}"
            ) from error
        media = SessionDescription.parse(answer.sdp).media
        if not any(each.kind == "video" and each.port and each.direction == "recvonly" for each in media):
            message = "The offer sends no video that can be decoded. Send VP8 or Baseline H.264."
            raise RefusalError(422, "unsupported_codec", message)
        await self._peer.setLocalDescription(answer)
        if "a=candidate:" not in self._peer.localDescription.sdp:
            raise RefusalError(503, "full", "Every UDP port that the server may use is taken.")
        return self._peer.localDescription.sdp

    def feed(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._task = asyncio.create_task(self._receive(inbox))

    async def _receive(self, inbox: Inbox) -> None:
        tracks = [each.receiver.track for each in self._peer.getTransceivers() if not each.stopped]
        video = next(track for track in tracks if track and track.kind == "video")
        # aiortc queues an unread track without limit.
        drains = [asyncio.create_task(_drain(track)) for track in tracks if track and track is not video]
        try:
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    frame = await video.recv()
                assert isinstance(frame, av.VideoFrame)
                inbox.offer(self, Picture.of_frame(frame))
        except (MediaStreamError, TimeoutError):
            inbox.detach(self)
            await asyncio.shield(self._peer.close())
        finally:
            for drain in drains:
                drain.cancel()

    async def stop(self) -> None:
        if self._inbox is not None:
            self._inbox.detach(self)
        await self._peer.close()
        if self._task is not None:
            self._task.cancel()


def _check_size(offer: SessionDescription) -> None:
    if not offer.media:
        raise InputError("The body is not a valid SDP offer: it describes no media.")
    if len(offer.media) > MAX_TRACKS or any(
        len(each.ice_candidates) > MAX_CANDIDATES for each in offer.media
    ):
        raise InputError(f"An offer has at most {MAX_TRACKS} tracks, with {MAX_CANDIDATES} candidates each.")


async def _drain(track: MediaStreamTrack) -> None:
    try:
        while True:
            await track.recv()
    except MediaStreamError:
        return
