"""What real encoders send over WHIP: H.264 of every profile, and key frames of megabytes."""

import asyncio
import itertools
import random
import re
import subprocess

import av
import numpy as np
import pytest
from aioice import ice
from aiortc import MediaStreamTrack, RTCRtpSender, RTCSessionDescription
from PIL import Image

from longwatch.replay._media import upright_rgb
from longwatch.replay._rtc import create_peer
from support.clips import frame_number, numbered_frame
from support.encoding import encode
from support.serving import need_whip_ffmpeg, running


class Encoded(MediaStreamTrack):
    kind = "video"

    def __init__(self, packets):
        super().__init__()
        self._packets = itertools.cycle(packets)

    async def recv(self):
        await asyncio.sleep(1 / 30)
        return next(self._packets)


@pytest.mark.parametrize(
    ("profile", "identifier", "pixels"),
    [("main", "4d4028", "yuv420p"), ("high", "640833", "yuv420p"), ("high10", "6e003c", "yuv420p10le")],
)
def test_a_profile_with_b_frames_is_answered_in_kind_and_shown_in_order(server, profile, identifier, pixels):
    packets = encode(map(numbered_frame, range(900)), pixels=pixels, profile=profile, bf=2, b_strategy=0)
    assert packets[1].pts > packets[2].pts

    async def send():
        peer = create_peer("127.0.0.1")
        try:
            h264 = [each for each in RTCRtpSender.getCapabilities("video").codecs if each.name == "H264"]
            peer.addTransceiver(Encoded(packets), "sendonly").setCodecPreferences(h264[:1])
            await peer.setLocalDescription(await peer.createOffer())
            offer = peer.localDescription.sdp.replace("42001f", identifier)
            reply = server.post("/whip/door", content=offer, headers={"Content-Type": "application/sdp"})
            assert re.findall(r"profile-level-id=(\w+)", reply.raise_for_status().text) == [identifier]
            await peer.setRemoteDescription(
                RTCSessionDescription(reply.text.replace(identifier, "42001f"), "answer")
            )
            await asyncio.to_thread(server.wait_for, "door", "live", 5)
        finally:
            await peer.close()

    asyncio.run(send())
    numbers = [frame_number(rgb) for rgb, _ in server.backend.frames_of("door")]
    assert numbers == sorted(set(numbers))


@pytest.mark.slow
@pytest.mark.parametrize("loss", [0, 0.03])
def test_a_key_frame_of_megabytes_from_ffmpeg_arrives_whole(server, tmp_path, monkeypatch, loss):
    noise = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    ffmpeg, clip = [need_whip_ffmpeg(), "-v", "error"], tmp_path / "noise.mp4"
    Image.fromarray(noise).save(tmp_path / "noise.bmp")
    encoding = "-vf format=yuv420p,loop=29:1 -c:v libx264 -preset ultrafast -8x8dct 1 -qp 27"
    subprocess.run([*ffmpeg, "-i", tmp_path / "noise.bmp", *encoding.split(), clip], check=True)
    with av.open(clip) as container:
        key_frame = next(container.demux(video=0))
        assert container.streams.video[0].profile == "High" and key_frame.size > 1_200_000
        sent = upright_rgb(key_frame.decode()[0])
    receive, chance = ice.StunProtocol.datagram_received, random.Random(0)

    def receive_or_lose(self, data, sender):
        if data[0] < 128 or chance.random() >= loss:  # from 128 on it is media
            receive(self, data, sender)

    monkeypatch.setattr(ice.StunProtocol, "datagram_received", receive_or_lose)
    arguments = "-c copy -rtp_history 2048 -ts_buffer_size 4000000 -handshake_timeout 60000 -f whip"
    command = [*ffmpeg, "-re", "-stream_loop", "-1", "-i", clip, *arguments.split()]
    with running([*command, f"{server.url}/whip/door"]):
        server.wait_for("door", frames=1)
    # Noise can't be guessed, so any missing packet would leave rows far from it.
    errors = abs(server.backend.frames_of("door")[0][0].astype(int) - sent)
    assert errors.mean(axis=(1, 2)).max() < 10
