"""MVBench, Video-MME, EgoSchema and LongVideoBench."""

import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark
from longwatch.replay._datasets.model import Cue
from support import benchmark_files as files
from support.benchmark_files import (
    empty_clip,
    longvideobench_record,
    make_room,
    mvbench_record,
    videomme_row,
    write_json,
    write_parquet,
)


def test_mvbench_has_bounds_and_frame_folders_but_no_subtitles(tmp_path):
    annotations, videos, _ = files.write_mvbench(tmp_path, empty_clip)
    whole, bounded, episode = load_benchmark("mvbench", annotations, videos).playbacks
    assert [(each.start, each.end) for each in (whole, bounded, episode)] == [(0, None), (2, 5), (1, 3)]
    assert (episode.video.kind, episode.video.fps, episode.video.images[0].name) == ("images", 3, "00001.jpg")
    assert "Narrator" not in episode.questions[0].prompt and not episode.cues


@pytest.mark.parametrize("options", [["Grey."], ["l", "v", "e"], ["a", "b", "c", "d", "e"]])
def test_mvbench_finds_gold_by_text_among_any_number_of_options_even_single_letters(load, options):
    [question] = load(
        "mvbench", [mvbench_record(candidates=options, answer=options[-1])], "action_count.json"
    ).questions()
    assert question.answer == "ABCDE"[len(options) - 1]
    assert f"({question.answer}) {options[-1]}\n" in question.prompt
    assert question.prefill.endswith("(")


def test_mvbench_keeps_duplicate_rows_and_empty_spans_and_ignores_accurate_bounds(load):
    record = mvbench_record(start=7.5, end=7.5, accurate_start=1, accurate_end=2)
    [playback] = load("mvbench", [record, record], "object_interaction.json").playbacks
    assert (playback.start, playback.end) == (7.5, 7.5)
    assert [question.id for question in playback.questions] == [
        "object_interaction/0",
        "object_interaction/1",
    ]


@pytest.mark.parametrize(
    ("task", "video", "place", "end"),
    [
        ("moving_count", "same.mp4", "clevrer/video_validation/same.mp4", 5),
        ("action_count", "same.mp4", "perception/videos/same.mp4", 5),
        ("egocentric_navigation", "left/1.mp4", "vlnqa/left/1.mp4", 5),
        ("action_sequence", "new.mp4", "data0613/star/Charades_v1_480/new.mp4", 5),
        ("action_antonym", "1.webm", "ssv2_video_mp4/1.mp4", 5),
        ("fine_grained_pose", "1.avi", "nturgbd_convert/1.mp4", 5),
        ("action_localization", "cut.mp4", "sta/sta_video_segment/cut.mp4", None),
        ("episodic_reasoning", "show", "tvqa/video_fps3_hq_segment/show.mp4", None),
    ],
)
def test_mvbench_looks_in_its_tasks_folders_and_does_not_cut_a_cut_clip(
    tmp_path, load, task, video, place, end
):
    for path in (place, "same.mp4", "clevrer/video_validation/same.mp4", "perception/videos/same.mp4"):
        make_room(tmp_path / path).touch()
    [playback] = load("mvbench", [mvbench_record(video, start=2, end=5)], f"{task}.json").playbacks
    assert (playback.video.path, playback.start, playback.end) == (tmp_path / place, 2 if end else 0, end)


def test_mvbenchs_single_file_edition_names_its_own_folders(tmp_path, load):
    make_room(tmp_path / "star/Charades_segment/wall.mp4").touch()
    content = {"root": {"Action Sequence": "star/Charades_segment"}}
    content["meta"] = {"Action Sequence": [mvbench_record(start=2, end=5)]}
    [playback] = load("mvbench", content, "test.json").playbacks
    assert playback.video.path and (playback.end, playback.questions[0].task) == (None, "action_sequence")


def test_an_mvbench_file_of_another_name_is_refused(load):
    with pytest.raises(InputError, match="named after their tasks"):
        load("mvbench", [mvbench_record()], "mine.json")


def test_videomme_keeps_repeated_options_and_line_breaks_and_finds_any_suffix(tmp_path):
    row = videomme_row(
        question="Order these:\n(a) x\n(b) y", options=["A. 1", "B. 1", "C. 2\n3", "D. 4"], answer="B"
    )
    make_room(tmp_path / "video" / "-wall.mkv").touch()
    [playback] = load_benchmark("videomme", write_parquet(tmp_path / "a.parquet", [row]), tmp_path).playbacks
    [question] = playback.questions
    assert playback.video.path == tmp_path / "video" / "-wall.mkv"
    assert "Order these:\n(a) x\n(b) y\nA. 1\nB. 1\nC. 2\n3\nD. 4\n" in question.prompt
    assert (question.answer, question.groups["duration"]) == ("B", "short")


def test_videommes_subtitles_come_only_when_asked_for(tmp_path):
    annotations, videos, _ = files.write_videomme(tmp_path, empty_clip)
    assert not any(playback.cues for playback in load_benchmark("videomme", annotations, videos).playbacks)
    benchmark = load_benchmark("videomme", annotations, videos, subtitles=True)
    spoken, quiet = benchmark.playbacks
    assert spoken.cues == (Cue(1.5, 4.5, "The wall is grey."), Cue(5.1, 5.2, "Between two frames."))
    assert (quiet.cues, benchmark.notes) == ((), ("videos without subtitles: 1 (quiet)",))


def test_subrip_as_it_is_really_saved(tmp_path):
    annotations, videos, _ = files.write_videomme(tmp_path, empty_clip)
    path = tmp_path / "subtitle" / "-wall.srt"
    text = (
        "1\n0:00:01.5 --> 0:00:02,0 X1:0\n<i>Tea &amp; 2 < 3</i>\n42\n\n2\n00:00:03,000 --> 00:00:04,000\n\n"
    )
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    cues = load_benchmark("videomme", annotations, videos, subtitles=True).playbacks[0].cues
    assert cues == (Cue(1.5, 2, "Tea & 2 < 3 42"),)
    path.write_text("1\n00:01 --> soon\nHello")
    with pytest.raises(InputError, match=r"-wall\.srt, line 2: expected two times"):
        load_benchmark("videomme", annotations, videos, subtitles=True)


def test_egoschema_has_answers_for_its_subset_only_and_sees_whole_clips(tmp_path):
    benchmark = load_benchmark("egoschema", files.write_egoschema(tmp_path, empty_clip).annotations)
    asked = [(each.id, each.task, each.answer) for each in benchmark.questions()]
    assert asked == [("uid-1", "subset", "D"), ("uid-2", "subset", "A"), ("uid-3", "held-out", None)]
    assert {(playback.start, playback.end) for playback in benchmark.playbacks} == {(0, None)}


def test_egoschemas_parquet_has_lettered_options_and_answers_as_text_or_null(tmp_path):
    row = {"video_idx": "u", "question": "What?", "option": [f"{letter}. C waves." for letter in "ABCDE"]}
    path = write_parquet(
        tmp_path / "a.parquet", [row | {"answer": "4"}, row | {"video_idx": "v", "answer": None}]
    )
    known, withheld = load_benchmark("egoschema", path).questions()
    assert (known.options, known.answer, withheld.answer) == (("C waves.",) * 5, "E", None)


@pytest.mark.parametrize("options", [["a", "b", "c"], ["a", "b", "c", "d", "a"]])
def test_longvideobench_reads_json_and_padded_parquet_alike(tmp_path, load, options):
    record = longvideobench_record(candidates=options, correct_choice=len(options) - 1)
    [question] = load("longvideobench", [record]).questions()
    padded = {f"option{n}": option for n, option in enumerate([*record.pop("candidates"), "N/A", "N/A"][:5])}
    path = write_parquet(tmp_path / "a.parquet", [record | padded])
    assert list(load_benchmark("longvideobench", path).questions()) == [question]
    assert (question.options, question.answer) == (tuple(options), "ABCDE"[len(options) - 1])


def test_longvideobench_goes_by_its_annotated_path_duration_and_group(tmp_path, load):
    make_room(tmp_path / "videos" / "-71.mp4").touch()
    record = longvideobench_record("@cook-71", video_path="-71.mp4", duration=8.01, duration_group=60)
    del record["correct_choice"]
    [playback] = load("longvideobench", [record]).playbacks
    assert (playback.video.path, playback.end) == (tmp_path / "videos" / "-71.mp4", 8.01)
    assert (playback.questions[0].groups["duration group"], playback.questions[0].answer) == ("60", None)


def test_longvideobenchs_subtitles_of_either_shape_are_moved_by_their_offset(tmp_path):
    annotations, videos, _ = files.write_longvideobench(tmp_path, empty_clip)
    assert not any(
        playback.cues for playback in load_benchmark("longvideobench", annotations, videos).playbacks
    )
    playbacks = load_benchmark("longvideobench", annotations, videos, subtitles=True).playbacks
    assert [each.cues for each in playbacks] == [
        (Cue(1.5, 4.5, "The wall is grey."),),
        (Cue(1.5, 4.5, "Still grey."),),
    ]


def test_a_short_cue_is_widened_and_an_open_one_runs_to_the_duration(tmp_path, load):
    cues = [{"timestamp": [4.0, None], "text": "open"}, {"timestamp": [1.0, 1.5], "text": "short"}]
    write_json(tmp_path / "subtitles" / "wall_en.json", cues)
    benchmark = load(
        "longvideobench", [longvideobench_record(), longvideobench_record("mute")], subtitles=True
    )
    assert benchmark.playbacks[0].cues == (Cue(0.75, 1.75, "short"), Cue(4, 6, "open"))
    assert benchmark.notes == ("subtitle files that are missing: 1 (mute_en.json)",)
