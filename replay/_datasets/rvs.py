"""RVS-Ego and RVS-Movie in their publisher's format. ReKV's format of them is read by `rekv`."""

import re
from collections.abc import Iterator
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Playback, Video
from longwatch.replay._datasets.prompts import open_question
from longwatch.replay._datasets.reading import Reading, image_video
from longwatch.replay._datasets.records import read_records

EGO_FILES = [("vstream-realtime/test_qa_ego4d.json", "test_qa_ego4d.json", "ego4d_oe.json")]
MOVIE_FILES = [("vstream-realtime/test_qa_movienet.json", "test_qa_movienet.json", "movienet_oe.json")]

_FRAMES = ("ego4d_frames", "movienet_frames")
_FOLDERS = (*_FRAMES, *(f"vstream-realtime/{name}" for name in _FRAMES))
_SCENES = re.compile(r"(tt\d+)_(\d{1,6})_(\d{1,6})")


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    if path.absolute().parent.name == "vstream":
        raise InputError(
            f"{path} is the offline VStream-QA: RVS is the file of that name in vstream-realtime"
        )
    videos: dict[str, Video] = {}
    for record in read_records(path):
        name, text = record.text("video_id"), record.text("question")
        if name not in videos:
            videos[name] = _frames(name, reading)
        # The record's times locate the evidence, so they must not shape what the model sees.
        task = record.text("answer_type", "open")
        question = open_question(record.text("id"), task, text, record.text("answer"))
        yield Playback(videos[name], (question,))


def _frames(name: str, reading: Reading) -> Video:
    video = reading.video(name, [name], _FOLDERS)
    if video.path or reading.videos is None or not (wanted := _SCENES.fullmatch(name)):
        if video.path is None and reading.find([f"{name}.safetensors"], _FOLDERS):
            reading.note("videos that are here only as features, which can't be played", name)
        return video
    # A film's id can cover several folders, each named after its own first and last scene.
    folders = [
        folder
        for parent in ("", *_FOLDERS)
        for folder in sorted((reading.videos / parent).glob(f"{wanted[1]}_*"))
        if (held := _SCENES.fullmatch(folder.name))
        and int(wanted[2]) <= int(held[2]) <= int(held[3]) <= int(wanted[3])
    ]
    return image_video(name, folders)
