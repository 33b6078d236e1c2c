"""One stream's keyframes: which frames become one, and which stood for a given time."""

import bisect
import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from torch import Tensor

from longwatch.engine._backbones import Features
from longwatch.engine._base import Frame, JournalStats, NoFramesError, Pixels, Result, Steps
from longwatch.engine._journal.glimpse import Glimpse
from longwatch.engine._journal.index import Index
from longwatch.engine._journal.keyframe import (
    GAP_SECONDS,
    PICTURE_EDGE,
    SCREEN_EDGE,
    Keyframe,
    Packed,
    longest_pause,
)
from longwatch.engine._journal.light import Light
from longwatch.engine._journal.pictures import changed_cells, decoded, sketch_of
from longwatch.engine._journal.thinning import thinned
from longwatch.engine._journal.ticking import NO_TICKS, ticks_after
from longwatch.engine._memory import StreamState
from longwatch.engine._snapshots import Snapshot, StateDict
from longwatch.engine._transcript import LEAST_EDGE, Cue, ScreenReader, Transcript

SAME_SCENE = 0.93  # cosine of two index vectors
NEAR_SECONDS = 2.0  # a frame may stand for a time this far outside of what was watched
KEYFRAMES_PER_STEP = 64  # when restoring
SCREENS = ("a presentation slide with text", "a screenshot of a computer screen")
SCREEN_SCORE, STILL_SCREEN_SCORE = 0.05, 0.04  # the index's, to take a picture for one and to go on doing so
TRANSCRIPT_SHARE = 0.25  # of the bound, at most


class Gap(NamedTuple):
    start: float
    end: float
    cause: Literal["off", "thinned", "dark"]


class Journal:
    """The worker changes it; other threads may read `keyframes`. With no index it just keeps what it has."""

    def __init__(self, state: StreamState, index: Index | None) -> None:
        self.state = state
        self.index = index
        self.keyframes: list[Keyframe] = []  # oldest first; appended to or replaced, never changed otherwise
        self.transcript = Transcript()
        self._keyframe_bytes = 0
        self._times_forgotten = 0
        self._newest: Glimpse | None = None  # of the newest keyframe
        self._reader: ScreenReader | None = None
        self._scene: Tensor | None = None  # the vector of the frame that began this scene

    @property
    def can_answer(self) -> bool:
        return self.index is not None and bool(self.keyframes)

    @property
    def num_bytes(self) -> int:
        return self._keyframe_bytes + self.transcript.num_bytes

    def stats(self) -> JournalStats:
        keyframes = self.keyframes
        seconds = keyframes[-1].end - keyframes[0].start if keyframes else 0.0
        return JournalStats(self.index is not None, len(keyframes), self.num_bytes, seconds)

    def glance(self, frames: Sequence[Frame]) -> Steps[list[Glimpse | None]]:
        """For each frame, None if a keyframe can stand for it. Nothing changes until `note`."""
        glimpses: list[Glimpse | None] = []
        before, last_time = self._newest, self.keyframes[-1].end if self.keyframes else 0.0
        for rgb, time in frames if self.index else ():
            glimpses.append((yield from self._glimpse(rgb, time, before, time - last_time > GAP_SECONDS)))
            before, last_time = glimpses[-1] or before, time
        return glimpses

    def _glimpse(
        self, rgb: Pixels, time: float, before: Glimpse | None, is_due: bool
    ) -> Steps[Glimpse | None]:
        """A screen is compared by its text, since a sketch misses one digit and sees a caret."""
        assert self.index is not None
        screen = None
        if before and before.screen and self._reader:
            screen = yield from self._reader.read(rgb, time)
            is_due |= screen is not before.screen and screen.text != before.screen.text
            if not (is_due or self._reader.has_moved(screen, before.screen)):
                return None
        light = Light.of(sketch := sketch_of(rgb))
        if not is_due and before and before.stands_for(sketch, light, time):
            return None
        vectors = yield from self.index.picture(rgb if screen else light.brightened(rgb))
        if not (yield from self._is_a_screen(rgb, vectors[0], was_one=screen is not None)):
            screen = None
        elif screen is None and (reader := ScreenReader.if_installed()):
            self._reader, screen = reader, (yield from reader.read(rgb, time))
        is_new_scene = self._scene is None or float(vectors[0] @ self._scene) < SAME_SCENE
        ticks = ticks_after(before.ticks, changed_cells(sketch, before.sketch)) if before else NO_TICKS
        return Glimpse(sketch, vectors, is_new_scene, screen, time, light, ticks)

    def _is_a_screen(self, rgb: Pixels, vector: Tensor, was_one: bool) -> Steps[bool]:
        """And large enough to read."""
        return max(rgb.shape) >= LEAST_EDGE and (yield from self.is_of_a_screen(vector, was_one))

    def is_of_a_screen(self, vector: Tensor, was_one: bool = False) -> Steps[bool]:
        assert self.index is not None
        for name in SCREENS:
            if float(vector @ (yield from self.index.sought(name))) > (
                STILL_SCREEN_SCORE if was_one else SCREEN_SCORE
            ):
                return True
        return False

    def stands_for(self, frame: Frame) -> bool:
        """Whether the newest keyframe does."""
        sketch = sketch_of(frame.rgb)
        return self._newest is not None and self._newest.stands_for(sketch, Light.of(sketch), frame.time)

    def note(
        self,
        frames: Sequence[Frame],
        glimpses: Sequence[Glimpse | None],
        moment_id: int | None,
        features: Features | None,
    ) -> None:
        """One moment's frames, with its id if it entered the KV memory. The last were glanced at."""
        for (rgb, time), glimpse in zip(frames[len(frames) - len(glimpses) :], glimpses, strict=True):
            last_time = self.keyframes[-1].end if self.keyframes else -math.inf
            if glimpse is None:
                self.transcript.keep_showing(time, last_time)
                self.keyframes[-1].end = time
                continue
            is_unused = moment_id is not None and (not self.keyframes or moment_id > self.keyframes[-1].id)
            own_id = moment_id if moment_id is not None and is_unused else self.state.moments.take_id()
            edge = SCREEN_EDGE if glimpse.screen else PICTURE_EDGE
            light = Light() if glimpse.screen else glimpse.light  # a dark theme is no night
            keyframe = Keyframe.of(own_id, light.brightened(rgb), time, glimpse.vectors, edge)
            keyframe.light = light
            if glimpse.screen:
                self.transcript.show(
                    glimpse.screen.lines, time, last_time if time - last_time <= GAP_SECONDS else None
                )
            self._newest = glimpse
            self._scene = keyframe.vector if glimpse.is_new_scene else self._scene
            self.keyframes.append(keyframe)
            self._grow(keyframe.num_bytes)
        # Not a pair's, and not those of a frame that has since been brightened.
        is_own = glimpses and len(frames) == 1 and not self.keyframes[-1].light.is_dim
        if features and is_own and (newest := self.keyframes[-1]).features is None:
            newest.features = Packed.of(features)
            self._grow(newest.feature_bytes)

    def hear(self, cues: Iterable[Cue], replace: bool = False) -> None:
        if self.index:
            self.transcript.hear(cues, replace)
            self._grow(0)

    def features(self, keyframe: Keyframe) -> Steps[Features]:
        backbone = self.state.model.backbone
        if (packed := keyframe.features) is None:
            packed = Packed.of((yield from backbone.see_each([decoded(keyframe.picture)]))[0])
            is_growth = keyframe.features is None and self.get(keyframe.id) is keyframe
            keyframe.features = packed
            self._grow(keyframe.feature_bytes * is_growth)
        return packed.unpacked(backbone.decoder.device, backbone.decoder.dtype)

    def get(self, moment_id: int) -> Keyframe | None:
        keyframes = self.keyframes
        at = bisect.bisect_left(keyframes, moment_id, key=lambda each: each.id)
        return keyframes[at] if at < len(keyframes) and keyframes[at].id == moment_id else None

    def between(self, since: float, until: float) -> list[Keyframe]:
        return [each for each in self.keyframes if each.end >= since and each.start <= until]

    def nearest(self, time: float) -> Keyframe:
        keyframes = self.keyframes
        at = bisect.bisect_right(keyframes, time, key=lambda each: each.start)
        return min(keyframes[max(0, at - 1) : at + 1], key=lambda each: each.distance(time))

    def at(self, time: float) -> Keyframe | None:
        """None if the journal has nothing from about then."""
        nearest = self.nearest(time)
        is_missed = any(gap.cause != "dark" for gap in self.gaps(time, time))
        is_watched = self.keyframes[0].start <= time <= self.keyframes[-1].end and not is_missed
        return nearest if is_watched or nearest.distance(time) <= NEAR_SECONDS else None

    def gaps(self, since: float, until: float) -> list[Gap]:
        """The stretches in this period in which nothing could be seen."""
        first, records = self.keyframes[0], self.state.moments.records
        began = min((each.moment.time for each in records.values() if each.thumbnail), default=first.start)
        ends = [0.0 if first.follows_thinning else began, *(each.end for each in self.keyframes)]
        gaps = [
            Gap(end, each.start, "thinned" if each.follows_thinning else "off")
            for end, each in zip(ends, self.keyframes, strict=False)
        ]
        gaps.append(Gap(ends[-1], until, "off"))
        gaps += (Gap(run[0].start, run[-1].end, "dark") for run in self.spells(lambda light: light.is_black))
        pause = longest_pause(self.keyframes)
        real = (gap for gap in sorted(gaps) if gap.cause == "thinned" or gap.end - gap.start > pause)
        return [gap for gap in real if gap.end > since and gap.start < until]

    def goes_dark_after(self, time: float) -> bool:
        at = bisect.bisect_right(self.keyframes, time, key=lambda each: each.start)
        return any(each.light.is_black for each in self.keyframes[at : at + 1])

    def spells(self, holds: Callable[[Light], bool]) -> list[list[Keyframe]]:
        """The runs of keyframes that have such a light."""
        runs = itertools.groupby(self.keyframes, lambda each: holds(each.light))
        return [list(run) for is_so, run in runs if is_so]

    def unless_forgotten(self, steps: Steps[Result]) -> Steps[Result]:
        """The same work, which ends if the stream is forgotten between two of its steps."""
        times_forgotten = self._times_forgotten
        with contextlib.closing(steps):
            while times_forgotten == self._times_forgotten:
                try:
                    condition = next(steps)
                except StopIteration as stop:
                    result: Result = stop.value
                    return result
                yield condition
        raise NoFramesError("the stream was forgotten while it was being searched")

    def forget(self) -> None:
        self.keyframes, self._keyframe_bytes, self.transcript = [], 0, Transcript()
        self._newest = self._scene = self._reader = None
        self._times_forgotten += 1

    def state_dict(self) -> StateDict:
        saved = [keyframe.state_dict() for keyframe in self.keyframes]
        tensors = itertools.chain.from_iterable(named.items() for _, named in saved)
        return {"keyframes": [fields for fields, _ in saved], **dict(tensors), **self.transcript.state_dict()}

    def load_state_dict(self, saved: Snapshot) -> Steps[None]:
        for count, fields in enumerate(saved["keyframes"] if "keyframes" in saved else (), 1):  # noqa: SIM401
            self.keyframes.append(Keyframe.from_state_dict(fields, saved))
            if count % KEYFRAMES_PER_STEP == 0:
                yield None
        self._keyframe_bytes = sum(keyframe.num_bytes for keyframe in self.keyframes)
        self.transcript.load_state_dict(saved)

    def _grow(self, num_bytes: int) -> None:
        bound = self.state.config.journal_mb * 1e6
        self._keyframe_bytes += num_bytes
        self.transcript.trim(bound * TRANSCRIPT_SHARE)
        if self.num_bytes > bound:
            self.keyframes = thinned(self.keyframes, bound - self.transcript.num_bytes)
            self._keyframe_bytes = sum(keyframe.num_bytes for keyframe in self.keyframes)
