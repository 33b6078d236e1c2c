import asyncio
import itertools
import socket
from fractions import Fraction

import av
import numpy as np
import pytest

from longwatch.engine import InputError, LongwatchError
from longwatch.replay._rtc import publishing, session
from longwatch.replay._rtc.publishing import publish
from support.clips import numbered_clip, numbered_frame, write_clip
from support.whip import WhipServer


def against_server(scenario, **options):
    async def run():
        async with asyncio.timeout(60), WhipServer(**options) as server:
            await scenario(server)
            return server

    return asyncio.run(run())


def test_frames_arrive_upright_in_order_and_the_session_is_closed(tmp_path):
    sideways = (np.rot90(numbered_frame(number), -1) for number in range(20))
    clip = write_clip(tmp_path / "clip.mp4", sideways, 10, rotation=90)
    server = against_server(lambda server: publish(clip, f"{server.url}/whip/door", token="k"), token="k")
    assert server.numbers == sorted(server.numbers)
    assert server.numbers[0] == 0
    assert 2 < len(server.numbers) <= server.numbers[-1] + 1 <= 20
    assert server.requests == [("POST", "/whip/door"), ("DELETE", "/sessions/1")]


def test_a_loop_plays_again_until_cancelled(tmp_path):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=0.6, fps=10)

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door", loop=True))
        await server.until(lambda: any(a > b for a, b in itertools.pairwise(server.numbers)))
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    assert against_server(scenario).requests[-1] == ("DELETE", "/sessions/1")


def test_a_still_picture_is_repeated_and_a_hang_up_is_reported(tmp_path):
    clip = write_clip(tmp_path / "slides.mkv", map(numbered_frame, [5, 6]), 30, stamps=[0, 600])

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door"))
        await server.until(lambda: len(server.numbers) >= 2)
        await server.peers[0].close()
        with pytest.raises(LongwatchError, match="ended the connection"):
            await task

    assert set(against_server(scenario).numbers) == {5}


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(publishing, "FIRST_PAUSE_SECONDS", 0.01)


async def go_away(server):
    await server.until(lambda: server.numbers)
    server.refusal = 503
    await server.peers[-1].close()


def num_offers(server):
    return sum(method == "POST" for method, _ in server.requests)


def test_a_restart_is_waited_out_and_the_slide_that_was_showing_goes_on(tmp_path, short_pauses, caplog):
    clip = write_clip(tmp_path / "slides.mkv", map(numbered_frame, [4, 5, 6]), 30, stamps=[0, 0.1, 600])

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door"))
        await server.until(lambda: 5 in server.numbers)
        await go_away(server)
        for refusal, offers in [(503, 4), (429, 6)]:
            server.refusal = refusal
            await server.until(lambda offers=offers: num_offers(server) >= offers)
        server.numbers, server.refusal = [], None
        await server.until(lambda: server.numbers)
        task.cancel()
        await asyncio.wait([task])

    caplog.set_level("INFO", "longwatch")
    assert set(against_server(scenario).numbers) == {5}
    lines = [each.message for each in caplog.records if each.name == publishing.__name__]
    for line, words in zip(lines, ["has stopped", "503", "429", "connected again"], strict=True):
        assert words in line


def test_a_server_that_dies_without_a_word_is_noticed(tmp_path, short_pauses, monkeypatch, caplog):
    monkeypatch.setattr(session, "SILENCE_SECONDS", 0.3)
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=1, fps=10)

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door", loop=True))
        await server.until(lambda: server.peers and server.peers[0].connectionState == "connected")
        for udp in server.peers[0].getReceivers()[0].transport.transport._connection._protocols:
            udp.transport.sendto = lambda *_: None
        await server.until(lambda: num_offers(server) > 1)
        task.cancel()
        await asyncio.wait([task])

    against_server(scenario)
    assert "has been silent" in caplog.text


@pytest.mark.parametrize(
    ("token", "patience", "error", "words"),
    [("new", 600, InputError, "401.*--token"), ("k", 0.05, LongwatchError, "gave up after.*503")],
)
def test_a_refusal_or_a_long_absence_ends_it(
    tmp_path, short_pauses, monkeypatch, token, patience, error, words
):
    monkeypatch.setattr(publishing, "PATIENCE_SECONDS", patience)
    clip = write_clip(tmp_path / "slides.mkv", map(numbered_frame, [5, 6]), 30, stamps=[0, 600])

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door", token="k"))
        await go_away(server)
        await server.until(lambda: num_offers(server) > 1)
        server.token = token
        with pytest.raises(error, match=words):
            await task

    against_server(scenario, token="k")


@pytest.mark.parametrize(("matrix", "levels"), [("bt709", "pc"), ("bt709", "tv"), ("smpte170m", "pc")])
def test_colours_arrive_as_a_player_shows_them(tmp_path, matrix, levels):
    colours = np.array([(200, 30, 30), (30, 160, 60), (10, 10, 10)], np.uint8)
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(width=96, height=64, format="rgb24", time_base=Fraction(1, 10)),
        graph.add("format", f"pix_fmts=yuv420p:color_spaces={matrix}:color_ranges={levels}"),
        graph.add("buffersink"),
    ).configure()
    graph.push(av.VideoFrame.from_ndarray(np.tile(colours.repeat(32, 0), (64, 1, 1)), format="rgb24"))
    frame = graph.pull()
    with av.open(clip := tmp_path / "clip.mkv", "w") as container:
        stream = container.add_stream("libx264", 10, width=96, height=64)
        stream.colorspace, stream.color_range = frame.colorspace, frame.color_range
        container.mux(stream.encode(frame) + stream.encode())

    async def scenario(server):
        task = asyncio.create_task(publish(clip, f"{server.url}/whip/door", loop=True))
        await server.until(lambda: server.numbers)
        task.cancel()
        await asyncio.wait([task])

    assert abs(against_server(scenario).last_picture[32, 16::32].astype(int) - colours).max() <= 5


def test_refusals(tmp_path):
    clip = numbered_clip(tmp_path / "clip.mp4", seconds=1)

    async def scenario(server):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            for video, url, token, fault in [
                (tmp_path / "gone.mp4", f"{server.url}/whip/a", "k", "does not exist"),
                (clip, "127.0.0.1/whip/a", "k", "not a URL"),
                (clip, f"{server.url}/whip/a", None, "401.*--token"),
                (clip, f"{server.url}/whip/a", "k\n", "printable"),
                (clip, f"{server.url}/other", "k", "404"),
                (clip, f"{server.url}/", "k", "not a WHIP URL"),
                (clip, f"http://127.0.0.1:{deaf.getsockname()[1]}/whip/a", "k", "can't reach"),
            ]:
                with pytest.raises(InputError, match=fault):
                    await publish(video, url, token=token)

    assert against_server(scenario, token="k").peers == []
