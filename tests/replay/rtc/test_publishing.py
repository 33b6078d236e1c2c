import asyncio
import itertools
import socket

import numpy as np
import pytest

from longwatch.engine import InputError, LongwatchError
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
