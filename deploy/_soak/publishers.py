"""WebRTC publishers, each a process, that lose packets and are killed in turn."""

import asyncio
import ctypes
import itertools
import math
import multiprocessing
import random
import signal
import time
from importlib.resources import files
from multiprocessing.process import BaseProcess

import av
import cv2
import numpy as np
from aioice import ice
from PIL import Image

from _soak.verdict import LONGEST_OUTAGE_SECONDS, Record
from longwatch.replay._media import Shown
from longwatch.replay._rtc import Pictures, sending

# Small and slow, since the model shares the machine.
WIDTH, HEIGHT, FPS = 320, 240, 10
SCENE_SECONDS = 30
KILL_SECONDS = 30
# After a short outage a new publisher replaces a session that looks alive; after a long one, a closed one.
SHORT_OUTAGE_SECONDS = 2
LONG_OUTAGE_EVERY_SECONDS = 90
LEAST_PACKETS = 50  # before a kill, or on a slow machine no publisher would get as far as its video
VISITOR = files("longwatch.replay") / "_bench" / "footage" / "cat.jpg"

# Forked from a process that has the imports, a new publisher costs almost nothing.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([sending.__module__, "cv2", "psutil"])


class _Packets(ctypes.Structure):
    """Shared memory, so that the counts outlive a kill."""

    _fields_ = (("sent", ctypes.c_int64), ("lost", ctypes.c_int64))


class Publishers:
    def __init__(
        self, url: str, token: str, names: list[str], loss: float, pace: float, record: Record
    ) -> None:
        self._pace = pace
        self._url, self._token, self._loss, self._record = url, token, loss, record
        self._running: dict[str, BaseProcess] = {}
        self._due = dict.fromkeys(names, 0.0)  # when each that isn't running starts
        self._packets = {name: _processes.RawValue(_Packets) for name in names}
        self._sent_before = dict.fromkeys(names, 0)  # each one's latest start
        self._victims = itertools.cycle(names)
        self._next_kill = KILL_SECONDS / pace
        self._next_long_outage: float = LONG_OUTAGE_EVERY_SECONDS

    def tend(self, seconds: float) -> None:
        for name, process in list(self._running.items()):
            if not process.is_alive():
                self._record.faults.append(f"publisher {name} ended by itself at {seconds:.0f} s")
                self._end(name, restart_at=seconds)
        if seconds >= self._next_kill:
            self._next_kill = seconds + KILL_SECONDS / self._pace
            name = next(self._victims)
            if name in self._running and self._packets[name].sent >= self._sent_before[name] + LEAST_PACKETS:
                outage = SHORT_OUTAGE_SECONDS / self._pace
                if seconds >= self._next_long_outage:
                    outage, self._next_long_outage = (
                        LONGEST_OUTAGE_SECONDS,
                        seconds + LONG_OUTAGE_EVERY_SECONDS,
                    )
                self._end(name, restart_at=seconds + outage)
                self._record.kills += 1
        for name in [name for name, due in self._due.items() if due <= seconds]:
            arguments = (f"{self._url}/whip/{name}", self._token, self._loss, self._pace, self._packets[name])
            process = _processes.Process(target=_publish, args=arguments, name=name, daemon=True)
            self._sent_before[name] = self._packets[name].sent
            process.start()
            self._running[name] = process
            del self._due[name]

    def close(self) -> None:
        for name in list(self._running):
            self._end(name, restart_at=math.inf)
        self._record.packets = sum(packets.sent for packets in self._packets.values())
        self._record.lost_packets = sum(packets.lost for packets in self._packets.values())

    def _end(self, name: str, restart_at: float) -> None:
        process = self._running.pop(name)
        process.kill()
        process.join()
        process.close()
        self._due[name] = restart_at


def _publish(url: str, token: str, loss: float, pace: float, packets: _Packets) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the soak's to handle
    send = ice.StunProtocol.send_data

    # All but ICE's own checks pass here on their way to the socket: DTLS, RTP, RTCP and retransmissions.
    async def send_or_lose(self: ice.StunProtocol, data: bytes, addr: tuple[str, int]) -> None:
        packets.sent += 1
        if random.random() < loss:
            packets.lost += 1
        else:
            await send(self, data, addr)

    async def play() -> None:
        async with sending(_pictures(url, pace), url, token) as track:
            await track.wait_until(math.inf)

    ice.StunProtocol.send_data = send_or_lose  # type: ignore[method-assign]
    asyncio.run(play())


def _pictures(seed: str, pace: float) -> Pictures:
    """A ball crosses a changing scene, as the engine would skip a still one. Every third scene is a cat."""
    cat = np.asarray(Image.open(str(VISITOR)).resize((WIDTH, HEIGHT)))
    for index in itertools.count():
        now = time.time() * pace
        scene = random.Random(f"{seed} {now // SCENE_SECONDS}")
        tiles = np.frombuffer(scene.randbytes(3 * 4 * 3), np.uint8).reshape(3, 4, 3)
        rgb = cv2.resize(tiles, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        rgb = cat.copy() if now // SCENE_SECONDS % 3 == 0 else rgb
        centre = (int(WIDTH * (0.5 + 0.4 * math.sin(now))), int(HEIGHT * (0.5 + 0.3 * math.sin(0.7 * now))))
        cv2.circle(rgb, centre, HEIGHT // 6, (255, 255, 255), cv2.FILLED)
        frame = av.VideoFrame.from_ndarray(rgb.astype(np.uint8), format="rgb24")
        yield frame, Shown(index / FPS, (index + 1) / FPS)
