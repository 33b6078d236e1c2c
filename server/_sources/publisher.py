"""The receiving end of one WebRTC publisher."""

import asyncio
import logging
import secrets

import av
from aiortc import MediaStreamTrack, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from aiortc.sdp import SessionDescription

from longwatch.engine import InputError
from longwatch.replay._rtc import ignore, sample_video
from longwatch.server._base import LogLimit, RefusalError
from longwatch.server._sources.inbox import Inbox
from longwatch.server._sources.pictures import Picture

SILENCE_SECONDS = 20  # the deadline for connecting, too
MAX_TRACKS = 4
MAX_CANDIDATES = 128

# It warns of every frame that packet loss has made undecodable.
logging.getLogger("longwatch.replay._rtc.decoding").addFilter(LogLimit())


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
            message = "The offer sends no video that can be decoded. Send VP8 or H.264."
            raise RefusalError(422, "unsupported_codec", message)
        await self._peer.setLocalDescription(answer)
        if "a=candidate:" not in self._peer.localDescription.sdp:
            raise RefusalError(503, "full", "Every UDP port that the server may use is taken.")
        return self._peer.localDescription.sdp

    def feed(self, inbox: Inbox) -> None:
        self._inbox = inbox
        receivers = [each.receiver for each in self._peer.getTransceivers() if not each.stopped]
        video = next(each for each in receivers if each.track and each.track.kind == "video")
        sample_video(video, lambda: inbox.picture_seconds)
        for other in set(receivers) - {video}:
            ignore(other)
        self._task = asyncio.create_task(self._receive(video.track, inbox))

    async def _receive(self, video: MediaStreamTrack, inbox: Inbox) -> None:
        try:
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    frame = await video.recv()
                assert isinstance(frame, av.VideoFrame)
                inbox.offer(self, Picture.of_frame(frame))
                # Once cancelled, this task lingers until a full collection, and one frame would keep
                # all the buffers that its decoder ever had.
                del frame
        except (MediaStreamError, TimeoutError):
            inbox.detach(self)
            await asyncio.shield(self._peer.close())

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
