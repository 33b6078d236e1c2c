"""The bundled footage, in two sets that share nothing: one to tune on, one to report on."""

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from longwatch.engine._base import Pixels
from longwatch.replay._media import read_frames

WIDTH, HEIGHT = 512, 384
FOLDER = Path(__file__).parents[1] / "footage"


@dataclass(frozen=True)
class FootageSet:
    fixed: str
    moving: str
    scenes: tuple[str, ...]
    things: dict[str, str]  # what a question calls it: its file
    words: tuple[str, ...]


FOOTAGE = {
    "report": FootageSet(
        fixed="campus.mp4",
        moving="cockatoo.mp4",
        scenes=("campus.mp4", "cockatoo.mp4", "burrow.mp4"),
        things={
            "a dog": "dog.mp4",
            "a cat": "cat.jpg",
            "a cup of coffee": "coffee.jpg",
            "a rocket": "rocket.jpg",
            "an astronaut": "astronaut.jpg",
            "a set of coins": "coins.jpg",
        },
        words=("PIANO", "LEMON", "CLOUD", "TRAIN", "HONEY", "CHAIR", "OCEAN", "MAGIC", "BREAD", "STORM"),
    ),
    "tune": FootageSet(
        fixed="screencast.mp4",
        moving="box.mp4",
        scenes=("box.mp4", "screencast.mp4"),
        things={
            "a potted plant": "plant.mp4",
            "a man with a tripod": "photographer.jpg",
            "a horse": "horse.jpg",
            "a brick wall": "bricks.jpg",
            "a starry sky": "galaxies.jpg",
            "a patch of grass": "grass.jpg",
        },
        words=("APPLE", "TIGER", "RIVER", "HOUSE", "MONEY", "NIGHT", "DREAM", "SUGAR", "QUEEN", "FRUIT"),
    ),
}


@functools.cache
def pictures(name: str) -> list[Pixels]:
    if name.endswith(".jpg"):
        return [np.asarray(cv2.imread(str(FOLDER / name), cv2.IMREAD_COLOR_RGB), np.uint8)]
    return [frame.rgb for frame in read_frames(FOLDER / name)]
