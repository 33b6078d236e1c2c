"""What holds for every benchmark's reader."""

import copy
import json
import shutil

import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import BENCHMARKS, Playback, Video, load_benchmark
from longwatch.replay._datasets.model import Cue
from longwatch.replay._scoring import Header
from support import benchmark_files as files
from support.benchmark_files import OTHER_FORMATS, WRITERS, empty_clip, write_json

FORMATS = pytest.mark.parametrize(("name", "write"), [*WRITERS.items(), *OTHER_FORMATS])


def test_every_benchmark_has_a_fixture():
    assert tuple(WRITERS) == BENCHMARKS


@FORMATS
def test_the_publishers_layout_is_read_as_it_is(tmp_path, name, write):
    written = write(tmp_path, empty_clip)
    benchmark = load_benchmark(name, written.annotations, written.videos)
    assert len(list(benchmark.questions())) == written.questions
    assert all(playback.video.path.exists() for playback in benchmark.playbacks)
    assert all(question.text in question.prompt for question in benchmark.questions())
    assert Header(benchmark=name).streaming == (
        name not in ("mvbench", "videomme", "egoschema", "longvideobench")
    )


@FORMATS
def test_missing_videos_leave_the_questions_as_they_are(tmp_path, name, write):
    written = write(tmp_path / "whole", empty_clip)
    (tmp_path / "none").mkdir()
    loads = [
        load_benchmark(name, written.annotations, at) for at in (written.videos, tmp_path / "none", None)
    ]
    assert list(loads[0].questions()) == list(loads[1].questions()) == list(loads[2].questions())
    assert {playback.video.path for each in loads[1:] for playback in each.playbacks} == {None}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_folder_of_a_download_serves_for_annotations_and_videos(tmp_path, name):
    written = WRITERS[name](tmp_path, empty_clip)
    benchmark = load_benchmark(name, tmp_path, written.videos if name == "custom" else tmp_path)
    assert len(list(benchmark.questions())) == written.questions
    assert all(playback.video.path for playback in benchmark.playbacks)


def fields(node, trail=()):
    items = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, value in items:
        yield (*trail, key)
        yield from fields(value, (*trail, key))


@pytest.mark.parametrize(("name", "write"), [*WRITERS.items(), *OTHER_FORMATS[1:]])
def test_no_damaged_field_gives_anything_but_a_refusal_that_names_the_file(tmp_path, name, write):
    written = write(tmp_path, empty_clip)
    if name in ("custom", "videomme"):
        row = files.videomme_row() | {"video": "a", "time": 1}
        paths = [write_json(tmp_path / "rows.json", [row])]
    else:
        paths = sorted(written.annotations.glob("*.json")) or [written.annotations]
    refusals = 0
    for path in paths:
        content = json.loads(path.read_text())
        content = content[-4:] if name == "ovobench" else content[:1]
        for *trail, last in fields(content):
            for damage in (None, -1, [], {"x": [{}]}, "\ud800"):
                damaged = node = copy.deepcopy(content)
                for key in trail:
                    node = node[key]
                node[last] = damage
                try:
                    load_benchmark(name, write_json(path, damaged), written.videos)
                except InputError as error:
                    refusals += 1
                    assert str(path) in str(error)
    assert refusals >= 15


@pytest.mark.parametrize(
    ("name", "record", "message"),
    [
        (
            "ovobench",
            files.ovobench_record(1, gt=4),
            "field 'gt': expected a whole number from 0 to 3, not 4",
        ),
        ("ovobench", files.ovobench_record(1, realtime="soon"), "field 'realtime': expected a number"),
        ("ovobench", files.ovobench_record(1, realtime=float("nan")), "field 'realtime': expected a number"),
        ("ovobench", files.ovobench_record(1, "XYZ"), "field 'task': expected one of EPM"),
        ("ovobench", files.ovobench_record(1, options="Red"), "field 'options': expected a list"),
        ("ovobench", files.ovobench_record(1, question=" "), "field 'question': is empty"),
        ("mvbench", files.mvbench_record(answer="Pink."), "field 'answer': 'Pink.' is not among the options"),
        ("mvbench", files.mvbench_record(start=3, end=2), "field 'end': comes before the start"),
        ("mvbench", files.mvbench_record(start=3), "field 'end': is missing"),
        ("videomme", files.videomme_row(answer="E"), "field 'answer': expected one of A, B, C, D"),
        ("egoschema", {"q_uid": "x", "question": "What?"}, "field 'option 0': is missing"),
        ("longvideobench", files.longvideobench_record(correct_choice=1.5), "field 'correct_choice'"),
        ("rvs-ego", {"id": 1, "video_id": "x", "question": "What?"}, "field 'answer': is missing"),
        (
            "streamingbench",
            files.streamingbench_entry("x", files.streamingbench_question("1m5s")),
            "questions 1, field 'time_stamp': expected a time",
        ),
    ],
)
def test_a_malformed_record_is_named_with_its_file_and_field(load, name, record, message):
    with pytest.raises(InputError) as refusal:
        load(name, [record], "action_count.json")
    assert f"action_count.json, record 1, {message}" in str(refusal.value)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.json", b'[{"id": 1},\n {"id": ]', "line 2, column 9: not valid JSON"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.json", b"[]", "holds no questions"),
        ("a.json", b"[3]", "record 1: expected an object, not 3"),
        ("a.csv", b"", "is empty"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\x00", "is not a text file"),
        ("a.parquet", b"PAR1 cut short", "not a readable parquet file"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_an_unreadable_file_is_refused(tmp_path, file, content, message):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_benchmark("videomme", tmp_path / file)


def test_wrong_arguments_are_refused(tmp_path):
    annotations, videos, _ = files.write_videomme(tmp_path / "mme", empty_clip)
    shutil.rmtree(tmp_path / "mme" / "subtitle")
    for arguments, options, message in [
        (("mme", annotations), {}, "unknown benchmark 'mme'"),
        (("videomme", tmp_path / "gone"), {}, "does not exist"),
        (("videomme", videos), {}, "holds no annotations"),
        (("videomme", annotations, annotations), {}, "is not a folder of videos"),
        (("videomme", annotations, videos), {"subtitles": True}, "a folder named 'subtitle'"),
        (("ovobench", annotations), {"subtitles": True}, "ovobench has no subtitles"),
        (("videomme", annotations), {"context_seconds": 60}, "needs questions with times"),
        (("videomme", annotations), {"context_seconds": 0}, "above 0"),
    ]:
        with pytest.raises(InputError, match=message):
            load_benchmark(*arguments, **options)


def test_a_repeated_id_is_refused(load):
    with pytest.raises(InputError, match="2 records have the id '7'"):
        load("ovobench", [files.ovobench_record(7)] * 2)


def test_a_short_context_gives_each_starting_point_its_own_playback(load):
    records = [files.ovobench_record(n, realtime=time) for n, time in enumerate([10, 60, 100, 100, 130])]
    playbacks = load("ovobench", records, context_seconds=60).playbacks
    times = {playback.start: [question.time for question in playback.questions] for playback in playbacks}
    assert times == {0: [10, 60], 40: [100, 100], 70: [130]}


def test_a_cue_goes_in_at_its_middle_if_a_sampled_frame_is_inside_it():
    cues = [Cue(-2, 1, "early"), Cue(1.5, 2.5, "on a frame"), Cue(2, 4, "between"), Cue(3, 4.5, "ahead")]
    playback = Playback(Video("v"), (), cues=(*cues, Cue(3.5, 9, "last"), Cue(20, 21, "after the end")))
    gaps = [(None, 0), (0, 2), (2, 4), (4, None)]
    assert [playback.cues_between(*gap) for gap in gaps] == [
        [("early", 0)],
        [],
        [("on a frame", 2), ("ahead", 3.75)],
        [("last", 6.25)],
    ]
