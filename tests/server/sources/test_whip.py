import asyncio
import contextlib
import gc
import re
import socket
import subprocess
import threading
from unittest import mock

import av
import pytest
from aioice import ice
from aiortc import AudioStreamTrack, RTCSessionDescription, VideoStreamTrack

from longwatch.engine import LongwatchError
from longwatch.replay._rtc import receiving
from longwatch.replay._rtc.decoding import SparingDecoder
from longwatch.replay._rtc.peer import create_peer
from longwatch.replay._rtc.publishing import publish
from longwatch.server._sources import inbox, publisher
from support.clips import frame_number
from support.needs import need_program
from support.serving import eventually, free_port, is_listening, need_whip_ffmpeg, running, scripted_server

SDP = {"Content-Type": "application/sdp"}


class Camera(VideoStreamTrack):
    is_frozen = False
    num_frames = 0

    async def recv(self):
        while self.is_frozen:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        self.num_frames += 1
        return await super().recv()


async def offer_of(peer, *tracks):
    for track in tracks:
        peer.addTransceiver(track, "sendonly")
    await peer.setLocalDescription(await peer.createOffer())
    return peer.localDescription.sdp


def an_offer(make_track=Camera):
    async def make():
        peer = create_peer("127.0.0.1")
        offer = await offer_of(peer, make_track())
        await peer.close()
        return offer

    return asyncio.run(make())


def firewall(peer, allowed):
    [udp] = peer.getTransceivers()[0].sender.transport.transport._connection._protocols
    receive = udp.datagram_received
    udp.datagram_received = lambda data, sender: sender in allowed and receive(data, sender)


@contextlib.asynccontextmanager
async def publishing(server, *tracks, keep_candidates=None):
    """With `keep_candidates`, a pattern, the only way through is by the server's candidates that match it."""
    peer = create_peer("127.0.0.1")
    try:
        offer = await offer_of(peer, *tracks)
        reply = server.post("/whip/door", content=offer, headers=SDP).raise_for_status()
        answer = re.sub(rf"a=candidate:(?!.*{keep_candidates or ''}).*\n", "", reply.text)
        if keep_candidates:
            firewall(peer, {(host, int(port)) for host, port in re.findall(r"(\S+) (\d+) typ", answer)})
        await peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
        yield reply
    finally:
        await peer.close()


async def wait_for(server, state=None, frames=0):
    return await asyncio.to_thread(server.wait_for, "door", state, frames)


@pytest.mark.slow
def test_a_published_file_arrives_in_order_and_its_memory_outlives_the_connection(server, clip):
    asyncio.run(publish(clip, f"{server.url}/whip/door"))
    first = server.wait_for("door", "idle", frames=1)
    numbers = [frame_number(rgb) for rgb, _ in server.backend.frames_of("door")]
    assert numbers == sorted(numbers) and numbers[-1] > numbers[0]
    assert server.ask("door").status_code == 200

    async def again():
        async with publishing(server, Camera()):
            return await wait_for(server, "live", first["frames_ingested"] + 2)

    assert asyncio.run(again())["seen_until"] > first["seen_until"]
    assert len(server.backend.frames) == 1


def test_a_session_follows_the_protocol(server):
    async def session():
        async with publishing(server, AudioStreamTrack(), Camera()) as reply:
            assert (reply.status_code, reply.headers["Content-Type"]) == (201, "application/sdp")
            location = reply.headers["Location"]
            assert re.fullmatch(r"/whip/door/[\w-]{32}", location)
            await wait_for(server, "live", frames=2)
            assert server.patch(location).status_code == 405
            assert server.get(location).status_code == 204
            assert server.delete("/whip/door/guess").status_code == 404
            assert [server.delete(location).status_code for _ in range(2)] == [200, 404]
            assert server.status("door")["state"] == "idle"

    asyncio.run(session())
    assert server.options("/whip/door").headers["Accept-Post"] == "application/sdp"


def test_frames_are_sampled_at_the_models_rate(server):
    async def watch():
        async with publishing(server, Camera()):  # 30 frames a second, against the model's 10
            await wait_for(server, frames=12)

    asyncio.run(watch())
    times = [time for _, time in server.backend.frames_of("door")]
    assert len(times) <= 2 + 10 * (times[-1] - times[0])


def test_a_new_publisher_replaces_the_old(server, clip):
    async def replace():
        old = asyncio.create_task(publish(clip, f"{server.url}/whip/door", loop=True))
        await wait_for(server, frames=1)
        async with publishing(server, Camera()):
            with pytest.raises(LongwatchError, match="ended the connection"):
                await asyncio.wait_for(old, 90)
            frames = server.backend.frames_of("door")
            await asyncio.to_thread(eventually, lambda: frames[-1][0].shape == (480, 640, 3))

    asyncio.run(replace())


def test_a_bad_offer_is_refused_and_harms_no_publisher(server):
    good = an_offer()
    refusals = [
        (good, {"Content-Type": "text/plain"}, 415, "application/sdp"),
        ("", SDP, 400, "SDP"),
        ("hello", SDP, 400, "SDP"),
        (b"\xff\xfe", SDP, 400, "SDP"),
        (good[: good.index("a=ice-ufrag")], SDP, 400, "SDP"),
        (re.sub(r"m=video \d+", "m=video many", good), SDP, 400, "SDP"),
        (good + good[good.index("m=video") :] * 4, SDP, 400, "at most 4 tracks"),
        (re.sub("VP8|H264", "AV1", good), SDP, 422, "VP8 or H.264"),
        (good.replace("a=sendonly", "a=recvonly"), SDP, 422, "no video"),
        (an_offer(AudioStreamTrack), SDP, 422, "no video"),
    ]

    async def refuse():
        async with publishing(server, Camera()) as session:
            await wait_for(server, frames=1)
            for body, headers, status, cause in refusals:
                for name in ("door", "new"):
                    reply = server.post(f"/whip/{name}", content=body, headers=headers)
                    assert reply.status_code == status and cause in reply.text, body
            assert server.get(session.headers["Location"]).status_code == 204

    asyncio.run(refuse())
    assert server.get("/v1/streams/new").status_code == 404


def test_a_frozen_publisher_is_stalled_until_it_moves(server, monkeypatch):
    monkeypatch.setattr(inbox, "STALL_SECONDS", 0.5)

    async def freeze():
        camera = Camera()
        async with publishing(server, camera):
            await wait_for(server, "live", frames=1)
            camera.is_frozen = True
            await wait_for(server, "stalled")
            await asyncio.to_thread(eventually, lambda: server.metric("streams", state="stalled") == 1)
            camera.is_frozen = False
            await wait_for(server, "live")

    asyncio.run(freeze())


def test_a_decoder_that_hangs_leaves_no_backlog_and_gets_a_key_frame(server, monkeypatch):
    may_decode, timestamps, add = threading.Event(), [], SparingDecoder.add

    def hang(decoder, frame, *times):
        may_decode.wait(90)
        timestamps.append(frame.timestamp)
        return add(decoder, frame, *times)

    async def run():
        async with publishing(server, camera := Camera()):
            await asyncio.to_thread(eventually, lambda: camera.num_frames > 30)
            may_decode.set()
            await wait_for(server, "live", frames=3)

    monkeypatch.setattr(SparingDecoder, "add", hang)
    monkeypatch.setattr(receiving, "MAX_UNDECODED_FRAMES", 5)
    asyncio.run(run())
    assert timestamps[1] - timestamps[0] > 4 * 3000  # a frame lasts 3,000 ticks, so some were skipped


def test_a_closed_session_keeps_no_frame_for_the_garbage_collector():
    async def run():
        sender, receiver = create_peer("127.0.0.1"), publisher.Publisher(create_peer("127.0.0.1"))
        camera, arrival = Camera(), asyncio.Event()
        answer = await receiver.answer((await offer_of(sender, camera)).encode())
        receiver.feed(mock.Mock(picture_seconds=1, offer=lambda *_: arrival.set()))
        await sender.setRemoteDescription(RTCSessionDescription(answer, "answer"))
        await asyncio.wait_for(arrival.wait(), 60)
        await sender.close()
        await receiver.stop()

    def frames():
        return {id(each) for each in gc.get_objects() if type(each) is av.VideoFrame and each.pts is None}

    gc.disable()
    try:
        before = frames()  # the camera's own have time stamps
        asyncio.run(run())
        assert frames() <= before
    finally:
        gc.enable()


def test_a_publisher_that_never_connects_is_dropped(server, monkeypatch):
    monkeypatch.setattr(publisher, "SILENCE_SECONDS", 0.5)
    offer = re.sub(r"a=(candidate:|end-of-candidates).*\n", "", an_offer())
    location = server.post("/whip/door", content=offer, headers=SDP).headers["Location"]
    refusal = server.ask("door")
    assert refusal.status_code == 409 and "no frames yet" in refusal.text
    server.wait_for("door", "idle")
    assert server.get(location).status_code == 404


@pytest.mark.slow
def test_ffmpeg_streams_on_past_the_consent_deadline(server, monkeypatch):
    # The deadline is shortened from 30 s to about 2 s, and 60 frames take at least 6 s.
    monkeypatch.setattr(ice, "CONSENT_INTERVAL", 0.1)
    monkeypatch.setattr(ice, "CONSENT_FAILURES", 3)
    arguments = (
        "-v error -re -f lavfi -i testsrc=size=160x120:rate=15 -f lavfi -i sine -pix_fmt yuv420p "
        "-c:v libx264 -tune zerolatency -g 30 -c:a libopus -ar 48000 -ac 2 -f whip"
    )
    with running([need_whip_ffmpeg(), *arguments.split(), f"{server.url}/whip/door"]):
        assert server.wait_for("door", "live", frames=60)["source"] == "webrtc"


class Forwarder(asyncio.DatagramProtocol):
    """Stands for Docker's port mapping: a port of 127.0.0.2 leads to the same port of 127.0.0.1."""

    def connection_made(self, transport):
        self.transport, self.inside = transport, ("127.0.0.1", transport.get_extra_info("sockname")[1])

    def datagram_received(self, data, sender):
        if sender != self.inside:
            self.outside = sender
        self.transport.sendto(data, self.outside if sender == self.inside else self.inside)


def test_video_crosses_a_nat_by_the_announced_address_and_port_range():
    port = free_port(socket.SOCK_DGRAM)
    with scripted_server(udp_ports=f"{port}-{port}", announce="127.0.0.2") as server:
        spare_offer = an_offer()

        async def cross():
            loop = asyncio.get_running_loop()
            nat, _ = await loop.create_datagram_endpoint(Forwarder, local_addr=("127.0.0.2", port))
            with contextlib.closing(nat):
                for frames in (2, 8):  # twice, since the one port must come free again
                    async with publishing(
                        server, AudioStreamTrack(), Camera(), keep_candidates="127.0.0.2"
                    ) as reply:
                        assert re.search(r"udp \d+ (\S+ \d+)", reply.text)[1] == f"127.0.0.2 {port}"
                        await wait_for(server, "live", frames)
                        full = server.post("/whip/gate", content=spare_offer, headers=SDP)
                        assert full.status_code == 503 and "UDP port" in full.text
                        server.delete(reply.headers["Location"])

        asyncio.run(cross())


@pytest.mark.slow
def test_video_goes_through_a_turn_server(tmp_path):
    port = free_port()
    command = [
        need_program("turnserver"),
        *f"-n -L 127.0.0.1 -E 127.0.0.1 -p {port} -a -r test -u ann:p@ss --allow-loopback-peers".split(),
        *["--no-cli", "--no-tls", "--no-dtls", "--no-multicast-peers", "-m", "1", "-l", "stdout"],
        *["--db", tmp_path / "turn.db", "--pidfile", tmp_path / "turn.pid"],
    ]
    ice_servers = (f"stun:127.0.0.1:{port}", f"turn:ann:p%40ss@127.0.0.1:{port}")
    with running(command, stdout=subprocess.DEVNULL), scripted_server(ice_servers=ice_servers) as server:
        eventually(lambda: is_listening(port))

        async def relay():
            async with publishing(server, Camera(), keep_candidates="typ relay") as reply:
                await wait_for(server, "live", frames=2)
                return reply

        reply = asyncio.run(relay())
        assert "typ srflx" in reply.text
        assert reply.headers.get_list("Link")[1].endswith(
            'rel="ice-server"; username="ann"; credential="p@ss"'
        )
        assert server.get("/page/status").json()["ice_servers"][1]["urls"] == f"turn:127.0.0.1:{port}"
