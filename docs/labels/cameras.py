"""Makes clips as worse cameras would have taken them, and their questions: python cameras.py FOLDER.

Each of CLIPS in FOLDER gets a copy for each condition, and CONDITION.jsonl has the `reported` questions.
"""

import datetime
import json
import sys
from pathlib import Path

import av
import cv2
import numpy as np

CLIPS = ("one-by-one-person-detection.mp4", "person-bicycle-car-detection.gif", "people-detection.gif")
WIDTH = 768  # pixels
rng = np.random.default_rng(0)


def noisy(rgb: np.ndarray, levels: float) -> np.ndarray:
    return rgb + cv2.GaussianBlur(rng.normal(0, 2 * levels, rgb.shape), (0, 0), 0.7)


def plain(rgb: np.ndarray, second: int) -> np.ndarray:
    return rgb


def dim(rgb: np.ndarray, second: int) -> np.ndarray:
    return noisy(0.16 * rgb * (1.1, 1, 0.8) + 4, 2.5)


def night_vision(rgb: np.ndarray, second: int) -> np.ndarray:
    y, x = np.mgrid[-1 : 1 : rgb.shape[0] * 1j, -1 : 1 : rgb.shape[1] * 1j]
    grey = cv2.GaussianBlur(rgb @ (0.6, 0.3, 0.1), (0, 0), 1) * (1.1 - 0.45 * (x**2 + y**2))
    return noisy(grey, 5)[..., None].repeat(3, 2)


def clock(rgb: np.ndarray, second: int) -> np.ndarray:
    now = datetime.datetime(2026, 3, 14, 9, 41, 7) + datetime.timedelta(seconds=second)
    written = rgb.astype(np.uint8)
    for level, thickness in ((0, 4), (255, 2)):
        cv2.putText(written, f"{now:%m-%d-%Y %a %X}", (23, 35), 0, 0.7, (level,) * 3, thickness, cv2.LINE_AA)
    return written


def seconds_of(path: Path) -> list[np.ndarray]:
    """As `bench recall` plays it, where each frame of a GIF is a second."""
    with av.open(path) as clip:
        step = 1 if path.suffix == ".gif" else round(clip.streams.video[0].average_rate)
        frames = [each for at, each in enumerate(clip.decode(video=0)) if at % step == 0]
        height = frames[0].height * WIDTH // frames[0].width // 2 * 2
        return [each.to_ndarray(width=WIDTH, height=height, format="rgb24") for each in frames]


def write(path: Path, frames: list[np.ndarray]) -> None:
    with av.open(path, "w") as clip:
        stream = clip.add_stream("libx264", 1, {"crf": "23"}, width=WIDTH, height=len(frames[0]))
        for rgb in frames:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(rgb.clip(0, 255).astype(np.uint8), "rgb24")))
        clip.mux(stream.encode())


def main(folder: Path) -> None:
    files = sorted(Path(__file__).parent.glob("questions-reported*.jsonl"))
    asked = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    asked = sorted(
        (each for each in asked if not each.get("follows")), key=lambda each: each.get("at", np.inf)
    )
    for condition in (plain, dim, night_vision, clock):
        lines = []
        for clip in CLIPS:
            name = f"{condition.__name__}-{Path(clip).stem}.mp4"
            write(folder / name, [condition(rgb, at) for at, rgb in enumerate(seconds_of(folder / clip))])
            lines += [json.dumps(each | {"video": name}) + "\n" for each in asked if each["video"] == clip]
        (folder / f"{condition.__name__}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
