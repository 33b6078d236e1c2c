"""StreamingBench: the JSON edition on GitHub and the CSV edition on Hugging Face."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path, PurePosixPath

from longwatch.engine import InputError
from longwatch.replay._datasets.model import Playback, Polling, Question, Video
from longwatch.replay._datasets.prompts import LETTER_ONLY, option_lines, split_letter
from longwatch.replay._datasets.reading import Reading
from longwatch.replay._datasets.records import Record, as_records, read_json, read_records

# A folder gives the first file of each row that it holds.
FILES = [
    ("questions_real.json", "questions_real_stream.json", "Real_Time_Visual_Understanding.csv"),
    ("questions_omni.json", "questions_omni_stream.json", "Omni_Source_Understanding.csv"),
    ("questions_omni.json", "questions_omni_stream.json", "Contextual_Understanding.csv"),
    ("questions_sqa.json", "questions_sqa_stream.json", "Sequential_Question_Answering.csv"),
    ("questions_proactive.json", "questions_proactive_50.json", "Proactive_Output.csv"),
]
SEQUENTIAL = "Sequential Question Answering"
PROACTIVE = "Proactive Output"
OMNI_TASKS = ("Emotion Recognition", "Scene Understanding", "Source Discrimination", "Multimodal Alignment")
CONTEXT_TASKS = ("Anomaly Context Understanding", "Misleading Context Understanding", SEQUENTIAL, PROACTIVE)
CSV_TASKS = {
    "Object Perception": "Object Recognition",
    "Attribute Perception": "Attribute Recognition",
    "Action Perception": "Action Recognition",
    "Misleading Context Recognition": "Misleading Context Understanding",
}
SHOWN_OPTIONS = 4
POLLS_PAST_TARGET = 4
MAX_POLLS = 3600
# Well-formed stamps whose fields are known to be shifted.
SHIFTED_STAMPS = {
    "sample_32_Anomaly_Context_Understanding": ("00:21:00", "05:11:00", "00:11:00"),
    "sample_242_real": ("00:24:00",),
}
_BARE_FOLDERS = (
    "ambiguous layout: StreamingBench's archives reuse folder names and overwrite each other, so unpack each "
    "into a folder of its name. Videos taken for real-time ones unchecked"
)
ROLE = "You are an assistant that answers questions about a video as it plays."


def task_name(record: Record, name: str) -> str:
    return CSV_TASKS.get(record.text(name), record.text(name))


def groups_of(task: str) -> dict[str, str]:
    if task in OMNI_TASKS:
        return {"group": "omni-source"}
    return {"group": "contextual" if task in CONTEXT_TASKS else "real-time"}


def stamp_seconds(record: Record, name: str) -> int:
    if not re.fullmatch(r"\d{1,6}(:\d{1,6}){0,2}", stamp := record.text(name)):
        raise record.expected(name, "a time such as 00:07:40")
    return reduce(lambda total, part: total * 60 + int(part), stamp.split(":"), 0)


def entries(path: Path, content: object) -> list[Record]:
    """The sequential file has a list of entries for each video; the others are flat."""
    if isinstance(content, list) and content and all(isinstance(item, list) for item in content):
        lists = (as_records(path, item, f"list {number}, record") for number, item in enumerate(content, 1))
        return [entry for part in lists for entry in part]
    return as_records(path, content)


def read(path: Path, reading: Reading) -> Iterator[Playback]:
    if path.suffix.lower() == ".json":
        content = read_json(path)
        asked = [
            (_stem(entry), each) for entry in entries(path, content) for each in entry.children("questions")
        ]
        gives_answers = bool(content) and isinstance(content[0], list)  # the stream files' runner gives none
    else:
        asked, gives_answers = _csv_rows(path, reading), True
    unpacked = _unpacked_videos(reading.videos)
    earlier: dict[str, list[str]] = defaultdict(list)  # by video: each question so far, with its gold letter
    for stem, record in asked:
        found = reading.find([name := f"{stem}.mp4"], ("videos", "data/videos"))
        places = [found] if found else unpacked.get(_without_range(stem), [])
        video = Video(name, places[0] if places else None)
        if places and not found and not earlier[stem]:
            _note_doubts(name, places, reading)
        question = _question(f"{stem}/{len(earlier[stem]) + 1}", record, reading)
        if question.polling:
            playback = Playback(video, (question,), start=stamp_seconds(record, "time_stamp"))
            earlier[stem].append("")
        else:
            shown = _shown_options(question, record, reading)
            is_sequential = question.task == SEQUENTIAL
            context = earlier[stem] if is_sequential and gives_answers else []
            question = replace(question, prompt=_choice_prompt(question.text, shown, context))
            playback = Playback(video, (question,), independent=gives_answers or not is_sequential)
            asked_then = f"At {record.text('time_stamp')}: {question.text}"
            earlier[stem].append(f"{asked_then} Options: {' '.join(shown)} Right answer: {question.answer}.")
        yield playback


def _stem(entry: Record) -> str:
    return PurePosixPath(entry.text("video_path")).stem


def _question(key: str, record: Record, reading: Reading) -> Question:
    task, text = task_name(record, "task_type"), record.text("question")
    time, stamp = stamp_seconds(record, "time_stamp"), record.text("time_stamp")
    is_shifted = stamp in SHIFTED_STAMPS.get(key.partition("/")[0], ())
    if is_shifted or any(int(part) >= 60 for part in stamp.split(":")[1:]):
        reading.note("time stamps that look mistyped, read as written", f"{key} at {stamp}")
    question = Question(key, task, "choice", text, text, time, groups=groups_of(task))
    if task != PROACTIVE:
        options = _whole_options(record.options("options"))
        return replace(question, options=options, answer=record.one_of("answer", list("ABCD")))
    target, output = stamp_seconds(record, "ground_truth_time_stamp"), record.text("ground_truth_output")
    times = range(time + 1, target + POLLS_PAST_TARGET + 1)
    if not 0 < len(times) <= MAX_POLLS:
        raise record.expected("ground_truth_time_stamp", f"a time within an hour after {stamp}")
    poll = f'{ROLE} Your instruction is: {text}\nIs this the moment to output "{output}"? Reply yes or no.'
    polling = Polling(poll, tuple(times), target)
    return replace(question, kind="proactive", time=times[-1], max_tokens=64, polling=polling, answer=output)


def _whole_options(items: Sequence[str]) -> tuple[str, ...]:
    """The options by letter, with split ones joined, and blank and repeated items left out."""
    parts = [split_letter(item) for item in items if item]
    if sum(letter is not None for letter, _ in parts) < SHOWN_OPTIONS or parts[0][0] != "A":
        return tuple(items)
    options: list[tuple[str, str]] = []
    for letter, text in parts:
        if letter is None:
            options[-1] = (options[-1][0], f"{options[-1][1]} {text}")
        else:
            options.append((letter, text))
    options = options[:SHOWN_OPTIONS]
    if len(dict(options)) == SHOWN_OPTIONS:  # where a letter is repeated, only the order can be trusted
        options.sort()
    return tuple(text for _, text in options)


def _shown_options(question: Question, record: Record, reading: Reading) -> list[str]:
    """The publisher's lines, faults included, so that figures compare with its tables."""
    items = record.options("options")[:SHOWN_OPTIONS]
    shown = list(items) if items[0].startswith("A.") else option_lines(items)
    if not any(line.startswith(f"{question.answer}.") for line in shown):
        reading.note(
            "questions whose right option the publisher's prompt cuts off or leaves unlettered", question.id
        )
    return shown


def _choice_prompt(question: str, shown: Sequence[str], earlier: Sequence[str]) -> str:
    context = ["Earlier questions about this video:", *earlier] if earlier else []
    return "\n".join(
        [f"{ROLE} {LETTER_ONLY}", *context, f"Question: {question}", *shown, "The best option is:"]
    )


def _csv_rows(path: Path, reading: Reading) -> list[tuple[str, Record]]:
    rows = read_records(path, ("question_id", "task_type", "question", "time_stamp"))
    if path.stem != "Proactive_Output_50":
        return [(_csv_stem(row), row) for row in rows]
    # This file's ids don't name its samples. Its rows line up with the JSON edition's entries.
    guide = path.with_name("questions_proactive_50.json")
    if not guide.exists() and reading.videos is None:
        return [(row.text("question_id"), row) for row in rows]
    if not guide.exists():
        raise InputError(f"{path} does not name its videos: put the publisher's {guide.name} beside it")
    stems = [_stem(entry) for entry in entries(guide, read_json(guide))]
    if len(stems) != len(rows):
        raise InputError(f"{path} has {len(rows)} rows, but {guide.name} has {len(stems)} entries")
    return list(zip(stems, rows, strict=True))


def _csv_stem(row: Record) -> str:
    if not (match := re.fullmatch(r".+_sample_(\d{1,6})_\d+", row.text("question_id"))):
        raise row.expected("question_id", "an id that ends like _sample_1_1")
    sample, task = int(match[1]), task_name(row, "task_type")
    suffix = _folder_suffix(task) if task in OMNI_TASKS + CONTEXT_TASKS else "real"
    if task == "Scene Understanding":
        suffix += "_1-25" if sample <= 25 else "_26-50"
    return f"sample_{sample}_{suffix}"


def _folder_suffix(folder: str) -> str:
    """The suffix that the publisher's renaming gives the videos of a zip, without any range of samples."""
    name = _without_range(folder).replace("_", " ")
    short = {"Real-Time Visual Understanding": "real", SEQUENTIAL: "sqa", PROACTIVE: "proactive"}
    return short.get(name, CSV_TASKS.get(name, name)).replace(" ", "_")


def _without_range(name: str) -> str:
    return re.sub(r"_\d+-\d+$", "", name)


def _names_a_subset(folder: Path) -> bool:
    return _folder_suffix(folder.name) in {"real", *map(_folder_suffix, OMNI_TASKS + CONTEXT_TASKS)}


def _unpacked_videos(videos: Path | None) -> dict[str, list[Path]]:
    """Videos left as their zips unpack. Sample numbers repeat, so the folder above tells them apart."""
    found: dict[str, list[Path]] = defaultdict(list)
    for depth in range(4):
        for path in sorted(videos.absolute().glob("*/" * depth + "sample_*/[!.]*.mp4")) if videos else ():
            above = path.parent.parent
            suffix = _folder_suffix(above.name) if depth or _names_a_subset(above) else "real"
            found[f"{path.parent.name}_{suffix}"].append(path)
    return {  # a folder that names its subset is the surer
        key: sorted(paths, key=lambda path: not _names_a_subset(path.parent.parent))
        for key, paths in found.items()
    }


def _note_doubts(name: str, places: Sequence[Path], reading: Reading) -> None:
    taken, *others = places
    if not _names_a_subset(taken.parent.parent):
        reading.note(_BARE_FOLDERS, taken.parent.name)
    elif any(_names_a_subset(other.parent.parent) for other in others):
        reading.note("ambiguous layout: videos that several files could be", f"{name} is taken from {taken}")
