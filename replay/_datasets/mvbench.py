"""MVBench: a file for each task, or the one `test.json` of the edition whose clips are already cut."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Playback
from longwatch.replay._datasets.prompts import choice_question, letter_of, prefilled
from longwatch.replay._datasets.reading import Reading, video_at
from longwatch.replay._datasets.records import Record, as_records, read_json

# The first folder is the original release's. The second holds its clips cut or converted to mp4.
_STAR = ("star/Charades_v1_480", "star/Charades_segment")
_CLEVRER = ("clevrer/video_validation",)
_PERCEPTION = ("perception/videos",)
TASK_FOLDERS: dict[str, tuple[str, ...]] = {
    "action_antonym": ("ssv2_video", "ssv2_video_mp4"),
    "action_count": _PERCEPTION,
    "action_localization": ("sta/sta_video", "sta/sta_video_segment"),
    "action_prediction": _STAR,
    "action_sequence": _STAR,
    "character_order": _PERCEPTION,
    "counterfactual_inference": _CLEVRER,
    "egocentric_navigation": ("vlnqa",),
    "episodic_reasoning": ("tvqa/frames_fps3_hq", "tvqa/video_fps3_hq_segment"),
    "fine_grained_action": ("Moments_in_Time_Raw/videos",),
    "fine_grained_pose": ("nturgbd", "nturgbd_convert"),
    "moving_attribute": _CLEVRER,
    "moving_count": _CLEVRER,
    "moving_direction": _CLEVRER,
    "object_existence": _CLEVRER,
    "object_interaction": _STAR,
    "object_shuffle": _PERCEPTION,
    "scene_transition": ("scene_qa/video",),
    "state_change": _PERCEPTION,
    "unexpected_action": ("FunQA_test/test",),
}
FILES = [(f"{task}.json", "test.json") for task in TASK_FOLDERS]
FRAME_FOLDER_FPS = 3.0
INSTRUCTION = (
    "Watch closely for causes, the order of events, the details of objects, their movement and people's "
    "poses. Then choose the option that answers the question best."
)
_PARENTS = ("video", "data0613", "video/data0613")  # data0613 is a later archive of further videos


def bounds(record: Record) -> tuple[float, float | None]:
    if not record.has("start") and not record.has("end"):
        return 0.0, None
    if record.number("end") < record.number("start"):
        raise record.fault("end", "comes before the start")
    return record.number("start"), record.number("end")


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    match read_json(path):
        case {"root": dict() as roots, "meta": dict() as tasks}:
            for name, content in tasks.items():
                task, folder = name.lower().replace(" ", "_"), Record(path, "root", roots).text(name)
                yield from _task(task, as_records(path, content, f"{name}, record"), [folder], reading)
        case content if path.stem in TASK_FOLDERS:
            yield from _task(path.stem, as_records(path, content), TASK_FOLDERS[path.stem], reading)
        case _:
            raise InputError(f"{path}: MVBench's files are named after their tasks, as in action_count.json")


def _task(
    task: str, records: Sequence[Record], folders: Sequence[str], reading: Reading
) -> Iterator[Playback]:
    for row, record in enumerate(records):
        file, text, options = record.text("video"), record.text("question"), record.options("candidates")
        question = choice_question(f"{task}/{row}", task, text, options, letter_of(record, "answer", options))
        start, end = bounds(record)
        path, folder = _find(file, folders, reading)
        if "segment" in folder:
            start, end = 0.0, None
        video = video_at(f"{folders[0]}/{file}", path, FRAME_FOLDER_FPS)
        yield Playback(video, (prefilled(question, INSTRUCTION),), start, end)


def _find(file: str, folders: Sequence[str], reading: Reading) -> tuple[Path | None, str]:
    """Always under the task's own folder: two collections use the same file names."""
    converted = f"{file.removesuffix(PurePosixPath(file).suffix)}.mp4"
    for folder in folders:
        if path := reading.find([f"{folder}/{file}", f"{folder}/{converted}"], _PARENTS):
            return path, folder
    return None, folders[0]
