"""A file's stamps as a player's clock, which starts at zero and only rises."""

import heapq
import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
from av.container import InputContainer
from av.format import Flags
from av.video.stream import VideoStream

from longwatch.replay._media.base import Pictures, Shown
from longwatch.replay._media.decoder import Packet

FALLBACK_RATE = 25
JUMP_SECONDS = 10  # in a broadcast format, a longer gap is a new clock, as it is to FFmpeg
_JITTER_SECONDS = 0.5  # tracks that begin or end this close together are taken to do so at once
_REORDER_FRAMES = 8
_WITNESSES = 18  # more pictures than may be stored after one that is shown after them
_MAX_AHEAD_PACKETS = 4096
_FLV_PERIOD = 2**31  # milliseconds


class Clock:
    """Mends the stamps of packets, so that their times are known without decoding them."""

    def __init__(self, container: InputContainer, track: VideoStream) -> None:
        self.may_jump = Flags.ts_discont in Flags(container.format.flags)
        self._is_program_stream = container.format.name == "mpeg"
        self._container, self._track = container, track
        self._unit = float(track.time_base or Fraction(1, av.time_base))  # seconds; stamps count these
        self._step = max(1, round(1 / (track.guessed_rate or FALLBACK_RATE) / self._unit))
        self._offset = None if track.start_time is None else self._lead(track.start_time) - track.start_time
        self._ends: deque[int] = deque(maxlen=2 * _REORDER_FRAMES)  # of the latest packets
        self._previous: tuple[int, int] | None = None  # pts and dts
        self._has_stamps = self._has_reordered = False
        self._sound_seconds = 0.0  # since the last packet of video
        self._sound_end = 0.0

    def _lead(self, start: int) -> int:
        """How long sound plays before the first picture."""
        sounds = (each for each in self._container.streams.audio if each.start_time is not None)
        first = min((float((each.start_time or 0) * (each.time_base or 0)) for each in sounds), default=None)
        lead = 0.0 if first is None else start * self._unit - first
        is_real = lead > _JITTER_SECONDS and not (self.may_jump and lead > JUMP_SECONDS)
        return round(lead / self._unit) if is_real else 0

    @property
    def end(self) -> float:
        """Of what has been read. The last picture stays for as long as sound goes on."""
        end = max(self._ends, default=0) * self._unit
        return self._sound_end if self._sound_end > end + 2 * _JITTER_SECONDS and not self.may_jump else end

    @property
    def stamps_fit(self) -> bool:
        """If pictures are reordered and stamps never are, each stamp may belong to another packet."""
        return self._has_reordered or not self._track.codec_context.has_b_frames

    def seconds(self, stamp: int) -> float:
        return stamp * self._unit

    def seek(self, seconds: float) -> bool:
        if self._offset is None or self.may_jump:
            return False
        try:
            self._container.seek(int(seconds / self._unit) - self._offset, stream=self._track)
        except (av.FFmpegError, OverflowError):
            return False
        return True

    def packets(self) -> Iterator[Packet]:
        index = self._track.index
        packets = self._container.demux(self._track, *self._container.streams.audio[:1])
        if self._container.format.name == "flv":
            packets = _unwrapped(packets, _FLV_PERIOD)
        for packet in _without_stray_stamps(packets, index, JUMP_SECONDS / self._unit):
            if packet.stream_index != index:
                self._hear(packet)
                continue
            self._mend(packet)
            if packet.size:  # an empty one repeats the picture, but would end the decoder
                yield packet

    def _hear(self, packet: Packet) -> None:
        if packet.pts is not None:
            unit, duration = float(packet.time_base), packet.duration or 0
            self._sound_seconds += duration * unit
            self._sound_end = (packet.pts + duration) * unit + self.seconds(self._offset or 0)

    def _mend(self, packet: Packet) -> None:
        pts, dts = packet.pts, packet.dts
        self._has_stamps |= pts is not None
        if not self._has_stamps and dts is not None:
            pts = dts
        elif not self._has_stamps and packet.size:  # a bare stream
            pts, packet.duration = max(self._ends, default=0), self._step
        if pts is None:
            return
        if self._offset is None:
            self._offset = -pts
        if not packet.is_discard:  # an edit list hides it
            dts = pts if dts is None else dts
            if self._is_program_stream and abs(self.seconds(pts - dts)) > JUMP_SECONDS:
                pts = dts + self._step  # FFmpeg guessed it from a packet beyond a jump
            if self._is_new_clock(packet, pts, dts):
                self._offset = max(self._ends) - pts
            elif self._previous:
                self._has_reordered |= pts < self._previous[0]
            self._ends.append(pts + self._offset + (packet.duration or self._step))
            self._previous, self._sound_seconds = (pts, dts), 0.0
        packet.pts, packet.dts = pts + self._offset, None

    def _is_new_clock(self, packet: Packet, pts: int, dts: int) -> bool:
        if self._previous is None:
            return False
        last_pts, last_dts = self._previous
        longest = JUMP_SECONDS + self._sound_seconds  # sound that goes on shows that a gap is real
        if self.may_jump and not -_JITTER_SECONDS <= self.seconds(dts - last_dts) <= longest:
            return True
        # A key frame is shown after all that was stored before it.
        return packet.is_keyframe and self.seconds(last_pts - pts) > _JITTER_SECONDS

    def timed(self, pictures: Iterable[av.VideoFrame], *, from_beginning: bool) -> Pictures:
        """Each picture stays until the next. The header's rate is used only where stamps fail."""
        step = self.seconds(self._step)
        held: av.VideoFrame | None = None
        since = latest = shift = 0.0
        for picture, stamp in self._sorted_stamps(pictures):
            time = latest + step if stamp is None else self.seconds(stamp) + shift
            if held is None:
                # After a seek, a picture with no stamp can't be placed.
                since = 0.0 if from_beginning else float("inf") if stamp is None else time
                time = since if stamp is None else time
            elif time < latest:
                time, shift = latest + step, shift + latest + step - time
            if held is not None and time > since:
                yield held, Shown(since, time)
                since = time
            held, latest = picture, time
        if held is not None:
            yield held, Shown(since, end if (end := self.end + shift) > latest else latest + step)

    def _sorted_stamps(self, pictures: Iterable[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, int | None]]:
        """A decoder gives pictures in the right order, but some files attach the stamps in decoding order."""
        waiting: deque[av.VideoFrame] = deque()
        stamps: list[int] = []
        for picture in itertools.chain(pictures, [None]):
            stamp = None if picture is None else picture.pts
            # The end, a picture with no stamp and a clock that restarts each end the run being sorted.
            is_new_run = stamp is None or (len(stamps) == _REORDER_FRAMES and stamp < stamps[0])
            if stamp is not None and stamps and self.stamps_fit:  # so does a gap, to read no further ahead
                is_new_run |= self.seconds(stamp - max(stamps)) > _JITTER_SECONDS
            while len(waiting) > (0 if is_new_run else _REORDER_FRAMES - 1):
                yield waiting.popleft(), heapq.heappop(stamps)
            if picture is not None and stamp is not None:
                waiting.append(picture)
                heapq.heappush(stamps, stamp)
            elif picture is not None:
                yield picture, None


def _unwrapped(packets: Iterator[Packet], period: int) -> Iterator[Packet]:
    """FLV's writers wrap their clock after 31 bits or after 32, and FFmpeg reads both as 32."""
    last: int | None = None
    for packet in packets:
        if packet.pts is not None and packet.dts is not None:
            shift = 0 if last is None else period * round((last - packet.dts) / period)
            packet.pts, packet.dts = packet.pts + shift, (last := packet.dts + shift)
        yield packet


def _without_stray_stamps(packets: Iterator[Packet], index: int, far: float) -> Iterator[Packet]:
    """Removes a damaged stamp of track `index`: one `far` from the last, which the next ones don't follow."""
    ahead: deque[Packet] = deque()
    last: int | None = None
    while (packet := ahead.popleft() if ahead else next(packets, None)) is not None:
        if packet.stream_index == index and (pts := packet.pts) is not None:
            if last is not None and abs(pts - last) > far:
                later = _next_stamps(ahead, packets, index)
                if len(later) == _WITNESSES and all(abs(each - last) < abs(each - pts) for each in later):
                    packet.pts = packet.dts = None
            last = last if packet.pts is None else pts
        yield packet


def _next_stamps(ahead: deque[Packet], packets: Iterator[Packet], index: int) -> list[int]:
    stamps = [each.pts for each in ahead if each.stream_index == index and each.pts is not None]
    while len(stamps) < _WITNESSES and len(ahead) < _MAX_AHEAD_PACKETS:
        if (packet := next(packets, None)) is None:
            break
        ahead.append(packet)
        if packet.stream_index == index and packet.pts is not None:
            stamps.append(packet.pts)
    return stamps
