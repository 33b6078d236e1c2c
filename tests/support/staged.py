"""A journal of a scripted scene, for the logic that lies above the two models. They are tested elsewhere."""

import zlib

import numpy as np
import torch

from longwatch.engine._journal import Index, Looker

THINGS = ("a person", "a man", "a woman", "a dog", "a van", "a cat")
WIDTH = 32


def picture(things):
    """Each thing in view is a white stripe of its own."""
    rgb = np.full((64, 64, 3), 100, np.uint8)
    for thing in things:
        rgb[:, 8 * THINGS.index(thing) : 8 * THINGS.index(thing) + 8] = 255
    return rgb


def frames(script, seconds):
    """`script` gives each thing's visits as (first, last) seconds. A man or a woman is a person too."""
    for time in seconds:
        things = {thing for thing, visits in script.items() if any(a <= time <= b for a, b in visits)}
        rgb = picture(things | ({"a person"} if things & {"a man", "a woman"} else set()))
        rgb[:8, 56:] = 40 * (time % 5) if things else 100  # they fidget
        yield rgb, time


def stage(monkeypatch):
    """From now on the index and the check read the stripes. Returns the list of keyframes looked at."""
    looks = []

    def see(_, rgb):
        yield None
        vector = torch.zeros(WIDTH)
        vector[: len(THINGS)] = 0.7 * torch.tensor(rgb[32, 4 : 8 * len(THINGS) : 8, 0] > 200)
        vector[-1] = 1
        return vector / vector.norm()

    def read(_, text):
        yield None
        thing = text.removeprefix("a photo of ")
        place = THINGS.index(thing) if thing in THINGS else 8 + zlib.crc32(thing.encode()) % 16
        return 0.1 * torch.eye(WIDTH)[place]

    def check(looker, keyframe, thing):
        looks.append(keyframe.start)
        looker._on_look()
        return 2.0 if float((yield from looker.vector(thing)) @ keyframe.vector) > 0 else -2.0

    def caption(_, keyframe):
        yield None
        seen = [thing for thing, value in zip(THINGS, keyframe.vector, strict=False) if value > 0]
        keyframe.caption = f"{(seen or ['a room'])[-1].capitalize()}."
        return keyframe.caption

    monkeypatch.setattr(Index, "picture", see)
    monkeypatch.setattr(Index, "text", read)
    for name, method in (("check", check), ("caption", caption), ("portrait", caption)):
        monkeypatch.setattr(Looker, name, method)
    return looks
