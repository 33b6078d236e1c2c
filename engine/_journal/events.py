"""What happened, with no thing to search for: the stretches in which the view was not its usual self."""

import collections
import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from longwatch.engine._base import Event, Steps
from longwatch.engine._journal.captions import caption
from longwatch.engine._journal.departures import PAUSE_SECONDS, departures
from longwatch.engine._journal.journal import Journal
from longwatch.engine._journal.keyframe import Keyframe, longest_pause
from longwatch.engine._journal.looking import Looker
from longwatch.engine._journal.same_scene import is_same_light, is_same_scene

SAME_VIEW, OTHER_VIEW = 0.94, 0.88  # cosines; between the two, a view has been neither kept nor left
OTHER_EVENT = 0.85  # between two steady views with no usual one between them
STEADY_SECONDS, STILL_SECONDS = 1.0, 10.0  # of a view, and of a keyframe
NEIGHBOURHOOD_SECONDS = 900.0  # the usual view changes with the light, so it is judged within this
MAX_VIEWS = 512  # that a keyframe is compared with
MAX_MOMENTS = 4  # of one long event
IDLE_KEYFRAMES = 300  # the newest, among which captions are made ahead of need


class Happening(NamedTuple):
    start: float
    end: float
    shown_by: Keyframe


class _Run(NamedTuple):
    """Neighbouring keyframes of one view."""

    view: int
    keyframes: list[Keyframe]
    is_return: bool  # the view comes back after something quite different

    @property
    def seconds(self) -> float:
        return self.keyframes[-1].end - self.keyframes[0].start

    @property
    def middle(self) -> Keyframe:
        return self.keyframes[len(self.keyframes) // 2]


class _View(NamedTuple):
    vector: Tensor  # the mean
    shown_by: Keyframe


def happenings(keyframes: Sequence[Keyframe]) -> Steps[list[Happening]]:
    pause = longest_pause(keyframes)
    runs = yield from _runs(keyframes, pause)
    usual_view = functools.cache(lambda period: _usual_view(runs, period * NEIGHBOURHOOD_SECONDS / 3))
    groups: list[list[_Run]] = [[]]
    backgrounds: list[list[Keyframe]] = [[]]  # stretches in which no event of the whole view begins or ends
    quiet: Keyframe | None = None  # the latest of no event
    for run in runs:
        usual = usual_view(round(3 * run.middle.start / NEIGHBOURHOOD_SECONDS))
        # Compression and light can split one view in two, so its mean decides and not its number.
        least = OTHER_VIEW if run is runs[0] else SAME_VIEW  # a connection's first frames are blurred
        is_usual = usual is not None and (
            float(run.middle.vector @ usual.vector) >= least
            or is_same_scene(run.middle, quiet or usual.shown_by)
        )
        is_relit = is_usual and backgrounds[-1] and not is_same_light(backgrounds[-1][0], run.middle)
        quiet = run.middle if is_usual else quiet
        is_another = not is_usual and _starts_another(groups[-1], run, pause)
        if is_another or is_relit or bool(groups[-1]) == is_usual:
            backgrounds.append([])
        if is_usual or usual is None:
            backgrounds[-1] += run.keyframes
        if is_usual or is_another:
            groups.append([])
        if not is_usual:
            groups[-1].append(run)
        yield None
    found = [
        Happening(group[0].keyframes[0].start, group[-1].keyframes[-1].end, _longest(group).middle)
        for group in filter(None, groups)
    ]
    for stretch in filter(None, backgrounds):
        found += yield from _small_events(stretch, is_ongoing=stretch[-1] is keyframes[-1])
    return sorted(found, key=lambda each: each.start)


def _small_events(stretch: list[Keyframe], is_ongoing: bool) -> Steps[list[Happening]]:
    """At the stretch's edges, it is a larger event that is coming or going."""
    since, until = (
        stretch[0].start + PAUSE_SECONDS,
        math.inf if is_ongoing else stretch[-1].end - PAUSE_SECONDS,
    )
    return [
        Happening(own[0].start, own[-1].end, own[len(own) // 2])
        for own in (yield from departures(stretch))
        if since <= own[0].start and own[-1].end <= until and not _is_noise(own, stretch)
    ]


def _is_noise(own: list[Keyframe], stretch: list[Keyframe]) -> bool:
    """Or the camera's clock. Something that moves may be too small for the pixels to tell."""
    is_still = own[-1].end - own[0].start >= STILL_SECONDS * len(own)
    before = stretch[stretch.index(own[0]) - 1]
    return (is_still or before.light.is_dim) and is_same_scene(own[len(own) // 2], before)


def happenings_between(journal: Journal, since: float, until: float) -> Steps[list[Happening]]:
    found = yield from happenings(
        journal.between(since - NEIGHBOURHOOD_SECONDS, until + NEIGHBOURHOOD_SECONDS)
    )
    return [each for each in found if each.end >= since and each.start <= until]


def events(looker: Looker, since: float, until: float) -> Steps[list[Event]]:
    found = []
    for start, end, keyframe in (yield from happenings_between(looker.journal, since, until)):
        found.append(Event(start, end, (yield from caption(looker, keyframe)), keyframe.id))
    return found


def caption_ahead(journal: Journal) -> Steps[None]:
    """For idle time. An event that is still going on may yet be shown by another keyframe."""
    looker, recent = Looker(journal), journal.keyframes[-IDLE_KEYFRAMES:]
    for happening in reversed((yield from happenings(recent))):
        if happening.end < recent[-1].start:
            yield from caption(looker, happening.shown_by)


def most_different(keyframes: Sequence[Keyframe], chosen: list[Keyframe]) -> list[Keyframe]:
    """`chosen` and a few more that show something else, oldest first."""
    chosen = list(chosen)
    while len(keyframes) > 2 and len(chosen) < MAX_MOMENTS:
        vectors = torch.stack([each.vector for each in keyframes])
        likeness = (vectors @ torch.stack([each.vector for each in chosen]).T).amax(1)
        lasting = likeness.unfold(0, 3, 1).amax(1)  # one frame may be a blur
        if lasting.min() >= OTHER_VIEW:
            break
        chosen.append(keyframes[int(lasting.argmin()) + 1])
    return sorted(chosen, key=lambda each: each.start)


def _runs(keyframes: Sequence[Keyframe], pause: float) -> Steps[list[_Run]]:
    runs: list[_Run] = []
    if not keyframes:
        return runs
    views: Tensor = torch.zeros(MAX_VIEWS, len(keyframes[0].vector))  # a ring, of each view's first vector
    names, numbers = [-1] * MAX_VIEWS, itertools.count()
    is_left = torch.zeros(MAX_VIEWS, dtype=torch.bool)
    for at, keyframe in enumerate(keyframes):
        likeness = views @ keyframe.vector
        if likeness[row := int(likeness.argmax())] < SAME_VIEW:
            name = next(numbers)
            row = name % MAX_VIEWS
            views[row], names[row], likeness[row], is_left[row] = keyframe.vector, name, 1, False
        if runs and runs[-1].view == names[row] and keyframe.start - keyframes[at - 1].end <= pause:
            runs[-1].keyframes.append(keyframe)
        else:
            runs.append(_Run(names[row], [keyframe], bool(is_left[row])))
            yield None
        is_left |= likeness < OTHER_VIEW
        is_left[row] = False
    return runs


def _usual_view(runs: list[_Run], time: float) -> _View | None:
    """The view that keeps coming back around this time."""
    since, until = time - NEIGHBOURHOOD_SECONDS, time + NEIGHBOURHOOD_SECONDS
    nearby = [run for run in runs if run.keyframes[-1].end >= since and run.keyframes[0].start <= until]
    returns: collections.Counter[int] = collections.Counter()
    seconds: collections.defaultdict[int, float] = collections.defaultdict(float)
    for run in nearby:
        returns[run.view] += run.is_return
        seconds[run.view] += run.seconds + 1
    if any(returns.values()):
        usual = max(seconds, key=lambda view: (returns[view], seconds[view]))
        return _mean([run for run in nearby if run.view == usual])
    # Nothing has come back yet, so only the opening view can be usual, and only if little moves in it.
    opening = nearby[0]
    is_still = len(opening.keyframes) <= 1 + opening.seconds * (1 / 4 if len(seconds) == 1 else 1 / 2)
    return _mean([opening]) if is_still and (len(seconds) == 1 or opening.seconds >= STEADY_SECONDS) else None


def _mean(runs: list[_Run]) -> _View:
    total = torch.stack([keyframe.vector for run in runs for keyframe in run.keyframes]).sum(0)
    return _View(total / float(total.norm()), _longest(runs).middle)


def _starts_another(group: list[_Run], run: _Run, pause: float) -> bool:
    if not group:
        return False
    first, last = run.keyframes[0], group[-1].keyframes[-1]
    if first.start - last.end > pause or first.light.is_black != last.light.is_black:
        return True
    main = _longest(group)
    is_steady = min(main.seconds, run.seconds) >= STEADY_SECONDS
    return is_steady and float(main.middle.vector @ run.middle.vector) < OTHER_EVENT


def _longest(group: list[_Run]) -> _Run:
    return max(group, key=lambda run: run.seconds)
