"""A seeded stream: real footage looped without exact repeats, with known events cut into it."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from longwatch.engine._base import Frame, InputError, Pixels
from longwatch.replay._bench.recall.material import HEIGHT, WIDTH, FootageSet, pictures

BACKGROUNDS = ("fixed", "moving", "cuts")
EVENT_FRAMES = 2
THING_SHARES = (1.0, 0.25, 0.1)  # of the picture's area
CARD_SHARES = (0.4, 0.2, 0.1)
CARD_COLOURS = {"red": (235, 70, 60), "yellow": (250, 225, 60), "blue": (90, 160, 250)}
MIN_FRAMES, MAX_FRAMES = 48, 100_000
NOISE_LEVELS = 2.0  # standard deviation, out of 255


@dataclass(frozen=True)
class Event:
    name: str  # a thing, or the word on a card
    colour: str | None  # a card's
    start: int  # frame; there is one a second
    share: float
    corner: tuple[float, float]  # from 0 to 1 across the room that it leaves

    @property
    def frames(self) -> range:
        return range(self.start, self.start + EVENT_FRAMES)


class Story:
    def __init__(self, footage: FootageSet, background: str, length: int, seed: int) -> None:
        self.footage, self.background, self.length, self.seed = footage, background, length, seed
        rng = self.rng("events")
        things = zip(rng.sample(list(footage.things), 3), [None] * 3, THING_SHARES, strict=True)
        cards = zip(rng.sample(footage.words, 3), rng.sample(list(CARD_COLOURS), 3), CARD_SHARES, strict=True)
        shown: list[tuple[str, str | None, float]] = [*things, *cards]
        rng.shuffle(shown)
        gap = (length - 4) // len(shown)  # one event in each, so that their ages spread evenly
        self.events = [
            Event(name, colour, index * gap + rng.randint(2, gap - 3), share, (rng.random(), rng.random()))
            for index, (name, colour, share) in enumerate(shown)
        ]
        self._phases = [rng.uniform(0, math.tau) for _ in range(4)]
        self._cuts = np.cumsum([rng.randint(6, 24) for _ in range(length // 6)])

    def rng(self, purpose: object) -> random.Random:
        return random.Random(f"{self.seed} {self.background} {purpose}")

    def frames(self, indices: range | list[int]) -> Iterator[Frame]:
        return (Frame(self._frame(index), float(index)) for index in indices)

    def _frame(self, index: int) -> Pixels:
        picture = self._backdrop(index)
        for event in self.events:
            if index in event.frames:
                self._show(event, index - event.start, picture)
        light = self._light(index)
        noise = np.random.default_rng([self.seed, index]).standard_normal(picture.shape, np.float32)
        return np.asarray(np.clip(picture * np.float32(light) + noise * NOISE_LEVELS, 0, 255), np.uint8)

    def _light(self, index: int) -> float:
        return 1 + 0.08 * math.sin(index / 37 + self._phases[3])

    def _backdrop(self, index: int) -> Pixels:
        across, down, breath = (
            math.sin(index / period + phase)
            for period, phase in zip((9.7, 14.3, 23.1), self._phases, strict=False)
        )
        if self.background == "fixed":  # the mount creeps by a few pixels
            creep = math.sin(index / 211 + self._phases[0])
            return _view(_looped(self.footage.fixed, index), 0.98, creep, creep)
        if self.background == "moving":  # a pan and zoom on top of the footage's own motion
            return _view(_looped(self.footage.moving, index), 0.75 + 0.15 * breath, across, down)
        rng = self.rng(f"scene {np.searchsorted(self._cuts, index, side='right')}")
        scene = _looped(rng.choice(self.footage.scenes), index + rng.randrange(1000))
        return _view(scene, rng.uniform(0.55, 1), rng.uniform(-1, 1), rng.uniform(-1, 1))

    def _show(self, event: Event, step: int, picture: Pixels) -> None:
        aspect = 2.2 if event.colour else WIDTH / HEIGHT
        height = round(math.sqrt(event.share * WIDTH * HEIGHT / aspect))
        width = min(WIDTH, round(height * aspect))
        left, top = round(event.corner[0] * (WIDTH - width)), round(event.corner[1] * (HEIGHT - height))
        if event.colour:
            source = _card(event.name, CARD_COLOURS[event.colour])
        else:
            source = _view(_looped(self.footage.things[event.name], 2 * step), 1 - 0.06 * step, 0, 0)
        picture[top : top + height, left : left + width] = cv2.resize(
            source, (width, height), interpolation=cv2.INTER_AREA
        )


def check_length(frames: int) -> None:
    if not MIN_FRAMES <= frames <= MAX_FRAMES:
        raise InputError(f"--frames must be from {MIN_FRAMES} to {MAX_FRAMES}, not {frames}")


def _looped(name: str, index: int) -> Pixels:
    """Forwards, then backwards, so that the loop has no cut."""
    clip = pictures(name)
    phase = index % (2 * len(clip))
    return clip[min(phase, 2 * len(clip) - 1 - phase)]


def _view(picture: Pixels, zoom: float, across: float, down: float) -> Pixels:
    """`zoom` of each side, moved from the centre by -1 to 1 of the room that is left."""
    left, top = (1 - zoom) * WIDTH * (1 + across) / 2, (1 - zoom) * HEIGHT * (1 + down) / 2
    matrix = np.array([[zoom, 0, left], [0, zoom, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(picture, matrix, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE),
        np.uint8,
    )


def _card(word: str, colour: tuple[int, int, int]) -> Pixels:
    card = np.full((200, 440, 3), colour, np.uint8)
    font = cv2.FONT_HERSHEY_DUPLEX
    scale = 360 / cv2.getTextSize(word, font, 1, 6)[0][0]
    (width, height), _ = cv2.getTextSize(word, font, scale, 6)
    cv2.putText(card, word, ((440 - width) // 2, (200 + height) // 2), font, scale, (0, 0, 0), 6, cv2.LINE_AA)
    return card
