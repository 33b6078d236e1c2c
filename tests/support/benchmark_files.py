"""Small benchmarks of our own, in each publisher's format and layout.

`WRITERS[name](folder)` writes one and returns its `Files`. Every video lasts `SECONDS` and is a flat grey
that `second_shown` turns back into its time. Pass `clip=` to write other videos, or `empty_clip` for speed.
"""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

SECONDS = 8
COLOURS = ["Red.", "Green.", "Blue.", "Grey."]
LETTERED = [f"{letter}. {colour}" for letter, colour in zip("ABCD", COLOURS, strict=True)]
QUESTION = "What colour is the wall?"


class Files(NamedTuple):
    annotations: Path
    videos: Path
    questions: int


def grey_frame(time):
    return np.full((48, 64, 3), 20 + 20 * int(time), np.uint8)


def second_shown(rgb):
    return round((float(rgb.mean()) - 20) / 20)


def grey_clip(path, seconds=SECONDS, fps=2):
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("libvpx" if path.suffix == ".webm" else "mpeg4", rate=fps)
        stream.width, stream.height, stream.pix_fmt = 64, 48, "yuv420p"
        for index in range(seconds * fps):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey_frame(index / fps), format="rgb24")))
        container.mux(stream.encode())


def empty_clip(path):
    path.touch()


def make_room(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_json(path, content):
    make_room(path).write_text(json.dumps(content), encoding="utf-8")
    return path


def write_csv(path, rows, encoding="utf-8"):
    with make_room(path).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_parquet(path, rows):
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), make_room(path))
    return path


def write_images(folder, names, fps=1):
    import cv2

    for index, name in enumerate(names):
        cv2.imwrite(str(make_room(folder / name)), grey_frame(index / fps))


def streamingbench_question(stamp="00:00:02", task="Object Recognition", **changes):
    question = {
        "task_type": task,
        "question": QUESTION,
        "time_stamp": stamp,
        "answer": "D",
        "options": LETTERED,
    }
    return question | changes


def proactive_question(stamp="00:00:01", target="00:00:03", output="Now"):
    return {
        "task_type": "Proactive Output",
        "question": 'When the wall turns lighter, output "Now".',
        "time_stamp": stamp,
        "ground_truth_time_stamp": target,
        "ground_truth_output": output,
    }


def streamingbench_entry(video, *questions):
    return {
        "time": "[0:00:00 - 0:00:08]",
        "video_path": f"./videos/{video}.mp4",
        "questions": list(questions),
    }


def write_streamingbench(folder, clip=grey_clip):
    """All four parts: 2 real-time, 2 omni-file, 2 sequential and 1 proactive question."""
    ask, entry, data = streamingbench_question, streamingbench_entry, folder / "data"
    sequential = "Sequential Question Answering"
    parts = {
        "real": [entry("sample_1_real", ask("00:00:05", "Counting"), ask("0:00:02"))],
        "omni": [
            entry("sample_1_Emotion_Recognition", ask(task="Emotion Recognition")),
            entry("sample_1_Anomaly_Context_Understanding", ask(task="Anomaly Context Understanding")),
        ],
        "sqa": [
            entry("sample_1_sqa", ask("00:00:02", sequential, options=COLOURS)),
            entry("sample_1_sqa", ask("00:00:04", sequential, question="And now?", answer="B")),
        ],
        "proactive": [entry("sample_1_proactive", proactive_question())],
    }
    for part, entries in parts.items():
        write_json(data / f"questions_{part}.json", [entries] if part == "sqa" else entries)
        for path in {each["video_path"] for each in entries}:
            clip(make_room(data / path))
    return Files(data, data / "videos", 7)


def streamingbench_row(question_id, **changes):
    question = streamingbench_question(task="Object Perception") | changes
    return {"question_id": question_id, **question, "options": repr(question["options"])}


def write_streamingbench_csv(folder, clip=grey_clip):
    """The Hugging Face edition, with its zip unpacked into a folder of the zip's name."""
    rows = [
        streamingbench_row("Real-Time Visual Understanding_sample_1_1"),
        streamingbench_row("Real-Time Visual Understanding_sample_1_2", time_stamp="00:00:05"),
    ]
    path = write_csv(folder / "StreamingBench" / "Real_Time_Visual_Understanding.csv", rows, "utf-8-sig")
    unpacked = folder / "Real-Time Visual Understanding_1-50"
    clip(make_room(unpacked / "sample_1" / "video.mp4"))
    make_room(unpacked / "__MACOSX" / "sample_1" / "._video.mp4").touch()
    return Files(path, folder, 2)


def ovobench_record(number=0, task="EPM", **changes):
    record = {
        "id": number,
        "task": task,
        "video": "Ego4D/clips/wall.mp4",
        "realtime": 2,
        "question": QUESTION,
    }
    return record | {"answer": "Grey.", "options": COLOURS, "gt": 3} | changes


def write_ovobench(folder, clip=grey_clip):
    """A question of each of the nine multiple-choice tasks, and two queries of each forward task."""
    tasks = ["EPM", "ASI", "HLD", "OCR", "ACR", "ATR", "STU", "FPD", "OJR"]
    records = [ovobench_record(n, task, realtime=4.5 if n % 2 else 2) for n, task in enumerate(tasks)]
    forward = {
        "REC": ({"activity": "waving"}, [{"count": 0}, {"count": 1}]),
        "SSR": ({"tutorial": "PaintAWall"}, [{"step": "paint the wall", "type": n} for n in (0, 1)]),
        "CRR": ({"question": QUESTION, "answer": "Grey.", "ask_time": 1}, [{"type": 0}, {"type": 1}]),
    }
    for task, (fields, queries) in forward.items():
        info = [{"realtime": time, **query} for time, query in zip((1, 3), queries, strict=True)]
        records.append(
            {"id": len(records), "task": task, "video": "COIN/paint.mp4", **fields, "test_info": info}
        )
    for path in {record["video"] for record in records}:
        clip(make_room(folder / "src_videos" / path))
    return Files(write_json(folder / "ovo_bench_new.json", records), folder / "src_videos", 15)


def _open_conversations():
    return [
        {"question": QUESTION, "answer": "Dark grey.", "start_time": 0, "end_time": 2},
        {"question": QUESTION, "answer": "Light grey.", "start_time": 3, "end_time": 6},
    ]


def write_rvs_ego(folder, clip=grey_clip):
    """ReKV's format, which HERMES uses too."""
    clip(make_room(folder / "videos" / "wall.mp4"))
    record = {"video_id": "wall", "video_path": "/data/rvs/ego/videos/wall.mp4", "duration": SECONDS}
    path = write_json(folder / "ego4d_oe.json", [record | {"conversations": _open_conversations()}])
    return Files(path, folder / "videos", 2)


def write_rvs_movie(folder, clip=None):
    """ReKV's format, with the frames in an array."""
    np.save(make_room(folder / "videos" / "tt01.npy"), np.stack([grey_frame(n) for n in range(SECONDS)]))
    record = {"video_id": "tt01", "video_path": "/data/rvs/movie/videos/tt01.npy", "duration": SECONDS}
    record |= {"clip_start_time": 1, "clip_end_time": 7, "conversations": _open_conversations()}
    return Files(write_json(folder / "movienet_oe.json", [record]), folder / "videos", 2)


def write_rvs_frames(folder, clip=None):
    """The publisher's format for RVS-Movie: one id over two folders of key frames."""
    shots = [(1, 9, 0), (1, 9, 1), (2, 10, 0), (2, 10, 1)]
    names = [f"tt01_{scene:04}_{scene:04}/shot_{shot:04}_img_{image}.jpg" for scene, shot, image in shots]
    write_images(folder / "movienet_frames", names)
    record = {"id": "q1", "video_id": "tt01_0001_0002", "question": QUESTION, "answer": "Grey."}
    record |= {"answer_type": "Scene Summary", "start_time": "shot_0009", "end_time": "shot_0009"}
    return Files(write_json(folder / "vstream-realtime" / "test_qa_movienet.json", [record]), folder, 1)


def mvbench_record(video="wall.mp4", **changes):
    return {"video": video, "question": QUESTION, "candidates": COLOURS, "answer": "Grey."} | changes


def write_mvbench(folder, clip=grey_clip):
    """A whole webm, a clip bounded to 2..5 s, and a 3 fps frame folder bounded to 1..3 s."""
    videos = folder / "video"
    write_json(folder / "json" / "action_antonym.json", [mvbench_record("1.webm")])
    clip(make_room(videos / "ssv2_video" / "1.webm"))
    write_json(folder / "json" / "action_sequence.json", [mvbench_record(start=2.0, end=5.0)])
    clip(make_room(videos / "star" / "Charades_v1_480" / "wall.mp4"))
    episode = mvbench_record("show_01", start=1.0, end=3.0, fps=3, subtitle="(Narrator:)It is grey.")
    write_json(folder / "json" / "episodic_reasoning.json", [episode])
    write_images(videos / "tvqa/frames_fps3_hq/show_01", [f"{n:05}.jpg" for n in range(1, 16)], fps=3)
    return Files(folder / "json", videos, 3)


def videomme_row(question_id="001-1", stem="-wall", **changes):
    row = {
        "video_id": question_id[:3],
        "duration": "short",
        "domain": "Life Record",
        "sub_category": "Daily Life",
    }
    row |= {"url": "", "videoID": stem, "question_id": question_id, "task_type": "Attribute Perception"}
    return row | {"question": QUESTION, "options": LETTERED, "answer": "D"} | changes


def write_videomme(folder, clip=grey_clip):
    """Two videos, of which the first has subtitles."""
    rows = [videomme_row(), videomme_row("001-2"), videomme_row("002-1", "quiet", duration="long")]
    for stem in ("-wall", "quiet"):
        clip(make_room(folder / "data" / f"{stem}.mp4"))
    make_room(folder / "subtitle" / "-wall.srt").write_text(
        '1\n00:00:01,500 --> 00:00:04,500\n<font color="white" size=".72c">The wall is grey.</font>\n\n'
        "2\n00:00:05,100 --> 00:00:05,200\n<font>Between two frames.</font>\n"
    )
    return Files(write_parquet(folder / "videomme" / "test-00000-of-00001.parquet", rows), folder / "data", 3)


def egoschema_record(uid):
    options = [f"C paints the wall {colour.lower()}" for colour in [*COLOURS, "White."]]
    record = {"q_uid": uid, "google_drive_id": "", "question": "What does c do?"}
    return record | {f"option {n}": option for n, option in enumerate(options)}


def write_egoschema(folder, clip=grey_clip):
    """Three questions, two of them with answers."""
    uids = ["uid-1", "uid-2", "uid-3"]
    for uid in uids:
        clip(make_room(folder / "videos" / f"{uid}.mp4"))
    write_json(folder / "subset_answers.json", {"uid-1": 3, "uid-2": 0})
    path = write_json(folder / "questions.json", [egoschema_record(uid) for uid in uids])
    return Files(path, folder / "videos", 3)


def longvideobench_record(stem="wall", number=0, **changes):
    record = {"id": f"{stem}_{number}", "video_id": stem, "question": QUESTION, "candidates": COLOURS}
    record |= {"correct_choice": 3, "video_path": f"{stem}.mp4", "subtitle_path": f"{stem}_en.json"}
    record |= {"question_category": "S2A", "level": "L1-Perception", "duration_group": 15, "duration": 6.0}
    return record | {"starting_timestamp_for_subtitles": 0} | changes


def write_longvideobench(folder, clip=grey_clip):
    """Annotated as 6 s long, with a subtitle file of each shape."""
    records = [longvideobench_record(), longvideobench_record("-late", starting_timestamp_for_subtitles=100)]
    for record in records:
        clip(make_room(folder / "videos" / record["video_path"]))
    cue = {"start": "00:00:01.500", "end": "00:00:04.500", "line": "The wall is grey."}
    write_json(folder / "subtitles" / "wall_en.json", [cue])
    write_json(folder / "subtitles" / "-late_en.json", [{"timestamp": [101.5, 104.5], "text": "Still grey."}])
    return Files(write_json(folder / "lvb_val.json", records), folder / "videos", 2)


def write_custom(folder, clip=grey_clip):
    """Two multiple-choice questions, and an open one with no answer."""
    clip(make_room(folder / "videos" / "wall.mp4"))
    row = {
        "video": "wall.mp4",
        "time": "0:02",
        "question": QUESTION,
        "options": "|".join(COLOURS),
        "answer": "D",
    }
    rows = [row, row | {"time": "5", "answer": "Grey."}, row | {"time": "6", "options": "", "answer": ""}]
    return Files(write_csv(folder / "questions.csv", rows), folder / "videos", 3)


def write_hermes(folder, clip=grey_clip):
    """HERMES's conversion of StreamingBench."""
    clip(make_room(folder / "videos" / "sample_1_real.mp4"))
    question = {"question": QUESTION, "answer": "Grey.", "choices": COLOURS, "task": "Object Recognition"}
    record = {"video_id": 1, "video_path": "/data/streamingbench/videos/sample_1_real.mp4"}
    record["conversations"] = [question | {"end_time": 2.0}, question | {"end_time": 5.0}]
    return Files(write_json(folder / "streamingbench_realtime.json", [record]), folder / "videos", 2)


WRITERS = {
    "streamingbench": write_streamingbench,
    "ovobench": write_ovobench,
    "rvs-ego": write_rvs_ego,
    "rvs-movie": write_rvs_movie,
    "mvbench": write_mvbench,
    "videomme": write_videomme,
    "egoschema": write_egoschema,
    "longvideobench": write_longvideobench,
    "custom": write_custom,
}
# Further formats, as (benchmark, writer).
OTHER_FORMATS = [
    ("streamingbench", write_streamingbench_csv),
    ("streamingbench", write_hermes),
    ("rvs-movie", write_rvs_frames),
]
