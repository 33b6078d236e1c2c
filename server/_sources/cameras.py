"""Pictures from a camera or a stream on the network, as they come."""

import contextlib
import errno
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from longwatch.engine import InputError
from longwatch.replay._media import JUMP_SECONDS, Decoder, LiveSampler, Packet, main_track

OPEN_SECONDS = 15
READ_SECONDS = 8
POLL_SECONDS = 0.01
MAX_LATE_SECONDS = 1  # after a longer stall, play resumes and does not hurry to catch up
# The usual five seconds of probing are counted at 25 frames a second, however slowly JPEGs come.
BRIEF_PROBE = {"analyzeduration": "100000", "fpsprobesize": "0"}
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PART_HEADER_BYTES = 512

Frames = Generator[av.VideoFrame, None, None]


class Demand(NamedTuple):
    """What is wanted of a source, asked from its own thread."""

    stop: threading.Event
    interval: Callable[[], float]  # seconds between pictures


class _MisjudgedError(Exception):
    """Over HTTP, FFmpeg picks the wrong format for small boards' streams and snapshots of unstated length."""


def read_camera(address: str, driver: str | None, options: dict[str, str], demand: Demand) -> Frames:
    """Until the connection ends. One that ends after a single picture is a snapshot, and is made again."""
    while not demand.stop.is_set():
        asked_at = time.monotonic()
        try:
            with _connection(address, driver, options) as container:
                if (yield from _pictures(container, demand)) != 1:
                    return
        except _MisjudgedError:
            driver, options = _picture_driver(address), BRIEF_PROBE
        else:
            demand.stop.wait(asked_at + demand.interval() - time.monotonic())


def _picture_driver(address: str) -> str:
    """Either finds its pictures however they are wrapped."""
    head = b""
    with _connection(address, "data", {}) as container, contextlib.suppress(av.FFmpegError):
        for packet in container.demux():
            if len(head := head + bytes(packet)) >= PART_HEADER_BYTES:
                break
    return "png_pipe" if PNG_SIGNATURE in head else "mjpeg"


@contextlib.contextmanager
def _connection(address: str, driver: str | None, options: dict[str, str]) -> Iterator[InputContainer]:
    may_be_jpeg = driver is None and address.startswith("http")
    timeout, chosen = (OPEN_SECONDS, READ_SECONDS), None
    try:
        with av.open(address, "r", driver, options, timeout=timeout, metadata_errors="replace") as container:
            if (chosen := container.format.name) == "image2" and may_be_jpeg:
                raise _MisjudgedError
            yield container
    except (av.InvalidDataError, av.ExitError):  # a faulty boundary is rejected, or never found
        if may_be_jpeg and chosen in (None, "mpjpeg"):
            raise _MisjudgedError from None
        raise


def _pictures(container: InputContainer, demand: Demand) -> Generator[av.VideoFrame, None, int]:
    """Returns how many packets came."""
    track = main_track(container)
    for other in container.streams:
        other.discard = Discard.default if other is track else Discard.all  # or HLS fetches every variant
    sampler, packets = LiveSampler(Decoder(track)), _packets(container, track, demand.stop)
    if container.format.name == "png_pipe":
        packets = map(_bare_png, packets)
    if container.format.name in ("hls", "dash") or container.duration:
        packets = _in_real_time(packets, demand.stop)
    num_packets, has_picture = 0, False
    try:
        for packet in packets:
            num_packets += 1
            if picture := sampler.feed(packet, time.monotonic(), demand.interval()):
                has_picture = True
                yield picture
    except av.FFmpegError as error:
        if error.errno != errno.EIO or num_packets != 1:  # how a snapshot of unstated length ends
            raise
    if picture := sampler.finish():
        yield picture
    elif not has_picture:
        raise InputError("it sends no picture that can be decoded")
    return num_packets


def _packets(container: InputContainer, track: VideoStream, stop: threading.Event) -> Iterator[Packet]:
    heard_at = time.monotonic()
    while not stop.wait(POLL_SECONDS):
        with contextlib.suppress(av.BlockingIOError):  # EAGAIN: macOS's cameras have no frame ready yet
            for packet in container.demux(track):
                if stop.is_set():
                    return
                if packet.size:
                    yield packet
                heard_at = time.monotonic()
            return
        if time.monotonic() - heard_at > READ_SECONDS:
            raise InputError("it stopped sending")


def _bare_png(part: Packet) -> Packet:
    """Unlike JPEG's, its decoder doesn't skip a part's headers."""
    packet = av.Packet(PNG_SIGNATURE + bytes(part).partition(PNG_SIGNATURE)[2])
    packet.is_keyframe = True
    return packet


def _in_real_time(packets: Iterator[Packet], stop: threading.Event) -> Iterator[Packet]:
    """A playlist's segment, or a whole file, arrives at once."""
    zero_at = -float("inf")  # when stamp zero is due
    for packet in packets:
        if packet.dts is not None:
            stamp = float(packet.dts * packet.time_base)
            if -MAX_LATE_SECONDS < (early := zero_at + stamp - time.monotonic()) < JUMP_SECONDS:
                stop.wait(early)
            else:
                zero_at = time.monotonic() - stamp
        yield packet
