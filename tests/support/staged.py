"""A journal of a scripted scene, for the logic that lies above the two models. They are tested elsewhere."""

import zlib

import numpy as np
import torch

from longwatch.engine._journal import Index, Looker

THINGS = ("a person", "a man", "a woman", "a dog", "a van", "a cat", "a parcel")
WIDTH = 32
SCRIPT = {"a woman": [(7, 19), (51, 60)], "a man": [(23, 44)], "a van": [(64, 66)], "a cat": [(72, 75)]}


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
        stripes = rgb[len(rgb) // 2, 4 : 8 * len(THINGS) : 8, 0]  # fewer in a close-up
        vector[: len(stripes)] = 0.7 * torch.tensor(stripes > 200)
        vector[-1] = 1
        return (vector / vector.norm()).expand(2, -1)

    def sought(_, thing):
        yield None
        place = THINGS.index(thing) if thing in THINGS else 8 + zlib.crc32(thing.encode()) % 16
        return 0.1 * torch.eye(WIDTH)[place]

    def judge(looker, keyframe, thing):
        looks.append(keyframe.start)
        looker._on_look()
        return 2.0 if (yield from looker.scores([keyframe], thing))[0] > 0 else -2.0

    def phrase(_, keyframe, request, beginning):
        yield None
        seen = [thing for thing, value in zip(THINGS, keyframe.vector, strict=False) if value > 0]
        return "a coat" if "wearing" in request else (seen or ["a room"])[-1]

    def next_token(looker, keyframe, question, prefill=""):
        """Only numbers are asked for in this way."""
        yield None
        number = max(1, int((keyframe.vector[1:3] > 0).sum())) if "people" in question else 1
        logits = torch.zeros(100_000)
        logits[looker.backbone.text.plain(str(number))[0]] = 1
        return logits

    monkeypatch.setattr(Index, "picture", see)
    monkeypatch.setattr(Index, "sought", sought)
    monkeypatch.setattr("longwatch.engine._journal.checking._judge", judge)
    monkeypatch.setattr(Looker, "phrase", phrase)
    monkeypatch.setattr(Looker, "next_token", next_token)
    return looks


def watched(staged, script, seconds):
    stream = staged[0].open_stream()
    stream.add_frames(frames(script, seconds))
    return stream


def chat(stream, *questions):
    history = []
    for question in questions:
        history.append((question, stream.ask(question, history=history).text))
    return history[-1][1]
