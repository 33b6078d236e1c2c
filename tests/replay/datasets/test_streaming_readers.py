"""OVO-Bench, RVS, and the files that HERMES has converted."""

import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark
from support import benchmark_files as files
from support.benchmark_files import empty_clip, make_room, ovobench_record


@pytest.mark.parametrize(
    ("changes", "answer"),
    [
        pytest.param({"options": ["Yes", "No"], "gt": 1}, "B", id="two options"),
        pytest.param({"options": list("vwxyz"), "gt": 4}, "E", id="five options"),
        pytest.param({"answer": "None of these"}, "D", id="answer matches no option"),
        pytest.param({"answer": "Red."}, "D", id="answer matches another option"),
        pytest.param({"options": ["Grey.", "Red.", "Blue.", "Grey."]}, "D", id="repeated text"),
        pytest.param({"options": ["A. One", "B. Two", "D. Three", "C. Four"], "gt": 2}, "C", id="names"),
    ],
)
def test_ovobench_takes_its_gold_letter_from_gt_and_letters_every_option(load, changes, answer):
    record = ovobench_record(**changes)
    [question] = load("ovobench", [record]).questions()
    assert question.answer == answer
    lettered = [f"{letter}. {option}" for letter, option in zip("ABCDE", record["options"], strict=False)]
    assert "; ".join(lettered) in question.prompt


def test_ovobench_rounds_times_up_and_asks_in_time_order(load):
    [playback] = load(
        "ovobench", [ovobench_record(0, realtime=268.73), ovobench_record(1, realtime=9.0)]
    ).playbacks
    assert [(question.id, question.time) for question in playback.questions] == [("1", 9), ("0", 269)]
    assert playback.independent


def test_forward_queries_out_of_order_or_at_one_time_are_all_kept(load):
    steps = [{"realtime": time, "step": f"step {time}", "type": time % 2} for time in (27, 30, 26)]
    counts = [{"realtime": 34, "count": 1}, {"realtime": 34.0, "count": 2}]
    records = [
        {"id": 1, "task": "SSR", "video": "v.mp4", "test_info": steps},
        {"id": 2, "task": "REC", "video": "v.mp4", "activity": "waving", "test_info": counts},
    ]
    asked = [(each.id, each.time, each.answer) for each in load("ovobench", records).questions()]
    assert asked == [
        ("1_2", 26, "No"),
        ("1_0", 27, "Yes"),
        ("1_1", 30, "No"),
        ("2_0", 34, "1"),
        ("2_1", 34, "2"),
    ]


def test_a_clue_query_never_shows_the_answer(tmp_path):
    benchmark = load_benchmark("ovobench", files.write_ovobench(tmp_path, empty_clip).annotations)
    prompts = [question.prompt for question in benchmark.questions() if question.task == "CRR"]
    assert len(prompts) == 2 and not any("Grey" in prompt for prompt in prompts)


def test_ovobenchs_chunks_stand_in_for_its_source_videos(tmp_path, load):
    forward = {"id": 8, "task": "REC", "video": "v.mp4", "activity": "waving"}
    chunks = [make_room(tmp_path / "chunked_videos" / name) for name in ("7.mp4", "8_0.mp4", "8_1.mp4")]
    for chunk in chunks:
        chunk.touch()
    records = [ovobench_record(7), forward | {"test_info": [{"realtime": 1, "count": 0}] * 2}]
    assert [playback.video.path for playback in load("ovobench", records).playbacks] == chunks


def test_rvs_streams_from_the_first_frame_to_each_end_time_and_keeps_repeated_wording(tmp_path):
    annotations, videos, _ = files.write_rvs_movie(tmp_path)
    [playback] = load_benchmark("rvs-movie", annotations, videos).playbacks
    assert (playback.start, playback.end, playback.video.kind, playback.video.fps) == (0, None, "array", 1)
    asked = [(each.id, each.time, each.prompt, each.max_tokens) for each in playback.questions]
    assert asked == [("0/0", 2, files.QUESTION, 256), ("0/1", 6, files.QUESTION, 256)]


def test_rvs_movies_frames_span_folders_in_order_of_shot_and_its_evidence_times_stay_hidden(tmp_path):
    annotations, videos, _ = files.write_rvs_frames(tmp_path)
    for name in (
        "tt01_0002_0002/shot_0010_img_10.jpg",
        "tt01_0002_0002/._x.jpg",
        "tt01_0003_0003/shot_0011.jpg",
    ):
        make_room(videos / "movienet_frames" / name).touch()
    [playback] = load_benchmark("rvs-movie", annotations, videos).playbacks
    shots = [image.stem.removeprefix("shot_00") for image in playback.video.images]
    assert shots == ["09_img_0", "09_img_1", "10_img_0", "10_img_1", "10_img_10"]
    assert (playback.start, playback.end, playback.questions[0].time) == (0, None, None)


RVS_RECORD = {"id": 1, "video_id": "000001", "question": "What?", "answer": "That."}


def test_the_offline_vstream_file_of_the_same_name_is_refused(load):
    with pytest.raises(InputError, match="offline VStream-QA"):
        load("rvs-ego", [RVS_RECORD], "vstream/test_qa_ego4d.json")


def test_rvs_features_are_noted_as_unplayable(tmp_path, load):
    (tmp_path / "000001.safetensors").touch()
    benchmark = load("rvs-ego", [RVS_RECORD])
    assert benchmark.playbacks[0].video.path is None
    assert "only as features" in benchmark.notes[0]


TURN = {"question": "Which?", "choices": ["Grey.", "Red.", "Grey."], "answer": "Grey."}


def test_a_hermes_file_gets_hermess_prompt_and_the_first_of_repeated_options(load):
    record = {
        "video_path": "/data/ovobench/videos/a/v.mp4",
        "task": "EPM",
        "conversations": [TURN | {"end_time": 2.5}],
    }
    benchmark = load("ovobench", [record])
    [question] = benchmark.questions()
    assert (benchmark.prompts, question.answer, question.time) == ("hermes", "A", 2.5)
    assert (question.task, question.groups) == ("EPM", {"group": "backward"})
    assert "(B) Red.\n" in question.prompt and question.prefill.endswith("(")


def test_hermess_mvbench_keeps_folders_and_only_the_bounds_that_it_has(tmp_path, load):
    files.write_images(tmp_path / "tvqa/frames_fps3_hq/show", ["00001.jpg"])
    make_room(tmp_path / "perception/videos/v.mp4").touch()
    root = "/data/mvbench/videos"
    records = [
        {
            "video_path": f"{root}/tvqa/frames_fps3_hq/show",
            "fps": 3,
            "clip": [1.0, 2.5],
            "conversations": [TURN],
        },
        {"video_path": f"{root}/perception/videos/v.mp4", "conversations": [TURN]},
    ]
    episode, clip = load("mvbench", records).playbacks
    assert (episode.video.kind, episode.video.fps, episode.start, episode.end) == ("images", 3, 1.0, 2.5)
    assert (clip.video.path, clip.end, clip.questions[0].time) == (
        tmp_path / "perception/videos/v.mp4",
        None,
        None,
    )


def test_hermess_prompts_can_be_asked_of_a_publishers_file(tmp_path):
    annotations = files.write_ovobench(tmp_path, empty_clip).annotations
    benchmark = load_benchmark("ovobench", annotations, hermes_prompts=True)
    assert benchmark.prompts == "hermes"
    assert all(bool(question.prefill) == (question.kind == "choice") for question in benchmark.questions())
