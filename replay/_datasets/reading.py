"""What the readers share: where the videos are, and what was odd in the annotations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longwatch.replay._datasets.model import Video

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")
VIDEO_SUFFIXES = (".mp4", ".MP4", ".mkv", ".webm", ".avi", ".mov")
NOTED_EXAMPLES = 3


@dataclass
class Reading:
    videos: Path | None
    subtitles: bool = False
    _oddities: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def note(self, oddity: str, example: str) -> None:
        self._oddities[oddity].append(example)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"{oddity}: {len(examples)} ({', '.join(examples[:NOTED_EXAMPLES])}"
            f"{', ...' if len(examples) > NOTED_EXAMPLES else ''})"
            for oddity, examples in self._oddities.items()
        )

    def find(self, places: Iterable[str], within: Sequence[str] = ()) -> Path | None:
        """The first of `places` that exists in the folder of videos, or in its subfolders `within`."""
        if self.videos is None:
            return None
        paths = (self.videos / folder / place for place in places for folder in ("", *within))
        return next(filter(exists, paths), None)

    def video(self, name: str, places: Iterable[str], within: Sequence[str] = (), fps: float = 1.0) -> Video:
        return video_at(name, self.find(places, within), fps)


def exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a name too long for any file, or a folder that is closed to us
        return False


def video_at(name: str, path: Path | None, fps: float = 1.0) -> Video:
    if path is not None and path.is_dir():
        return image_video(name, [path], fps)
    return Video(name, path, "array" if path is not None and path.suffix == ".npy" else "file", fps)


def image_video(name: str, folders: Sequence[Path], fps: float = 1.0) -> Video:
    images = [
        path
        for folder in folders
        for path in folder.glob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    images.sort(key=lambda path: ([int(digits) for digits in re.findall(r"\d+", path.stem)], path.name))
    return Video(name, folders[0] if images else None, "images", fps, tuple(images))


def with_any_suffix(stem: str) -> list[str]:
    return [stem + suffix for suffix in VIDEO_SUFFIXES]
