"""Draws the displays of scenes.jsonl onto the clips in FOLDER, as new clips there: python draw.py FOLDER.

It needs the DejaVu and DSEG fonts, which Debian has as fonts-dejavu-core and fonts-dseg.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE, PANEL, RIM = (640, 480), (400, 220), 18  # pixels
BLUR, DIMMING, NOISE = 1.2, 0.92, 3  # so that it is no sharper than a camera's picture


def backgrounds(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (read := capture.read())[0]:
        yield cv2.resize(read[1], SIZE)[..., ::-1]


def panel(scene: dict[str, Any], value: str) -> np.ndarray:
    picture = Image.new("RGB", PANEL, tuple(scene["case"]))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((RIM, RIM, PANEL[0] - RIM, PANEL[1] - RIM), tuple(scene["face"]))
    for each in scene["texts"]:
        font = ImageFont.truetype(each["font"], each["size"])
        draw.text(each["place"], each["text"].format(value), tuple(each["colour"]), font, each["anchor"])
    return cv2.GaussianBlur(np.array(picture), (0, 0), BLUR)


def frames(scene: dict[str, Any], folder: Path) -> Iterator[np.ndarray]:
    (width, height), rng = PANEL, np.random.default_rng(0)
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    warp = cv2.getPerspectiveTransform(corners, np.float32(scene["corners"]))
    share = cv2.warpPerspective(np.ones((height, width), np.float32), warp, SIZE)[..., None]
    behind = itertools.cycle(backgrounds(folder / scene["background"]))
    for value, seconds in scene["values"]:
        shown = cv2.warpPerspective(panel(scene, value), warp, SIZE) * share * DIMMING
        for background in itertools.islice(behind, seconds):
            noise = rng.normal(0, NOISE, shown.shape)
            yield (background * (1 - share) + shown + noise).clip(0, 255).astype(np.uint8)


def draw(scene: dict[str, Any], folder: Path) -> None:
    with av.open(folder / scene["name"], "w") as clip:
        stream = clip.add_stream("libx264", 1, {"crf": "26"}, width=SIZE[0], height=SIZE[1])
        for rgb in frames(scene, folder):
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        clip.mux(stream.encode())


if __name__ == "__main__":
    for line in Path(__file__).with_name("scenes.jsonl").read_text(encoding="utf-8").splitlines():
        draw(json.loads(line), Path(sys.argv[1]))
