import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark
from support.benchmark_files import (
    COLOURS,
    LETTERED,
    make_room,
    proactive_question,
    streamingbench_row,
    write_csv,
    write_json,
)
from support.benchmark_files import streamingbench_entry as entry
from support.benchmark_files import streamingbench_question as ask

SEQUENTIAL = "Sequential Question Answering"


@pytest.fixture
def read(load):
    return lambda *questions, video="sample_1_real": load("streamingbench", [entry(video, *questions)])


def only(benchmark):
    [question] = benchmark.questions()
    return question


def option_lines(question):
    return question.prompt.split("\n")[2:-1]


@pytest.mark.parametrize(
    ("stamp", "seconds"), [("0:07:40", 460), ("00:24", 24), ("00:00:8", 8), ("01:00:01", 3601)]
)
def test_stamps_are_read_from_the_right_in_base_60(read, stamp, seconds):
    benchmark = read(ask(stamp))
    assert (only(benchmark).time, benchmark.notes) == (seconds, ())


@pytest.mark.parametrize(
    ("video", "stamp", "seconds"),
    [
        ("sample_132_real", "00:12450", 12450),
        ("sample_32_Anomaly_Context_Understanding", "00:21:00", 1260),
        ("sample_32_Anomaly_Context_Understanding", "05:11:00", 18660),
        ("sample_242_real", "00:24:00", 1440),
    ],
)
def test_mistyped_stamps_are_read_as_the_publisher_reads_them_and_noted(read, video, stamp, seconds):
    benchmark = read(ask(stamp), video=video)
    assert only(benchmark).time == seconds
    assert f"{video}/1 at {stamp}" in benchmark.notes[0]


def test_questions_out_of_order_repeated_or_doubled_are_all_asked_in_time_order(load):
    entries = [
        entry("v", ask("00:09"), ask("00:02", question="Other?")),
        entry("v", ask("00:02"), ask("00:02")),
    ]
    [playback] = load("streamingbench", entries).playbacks
    assert [(each.id, each.time) for each in playback.questions] == [
        ("v/2", 2),
        ("v/3", 2),
        ("v/4", 2),
        ("v/1", 9),
    ]


def test_the_time_window_and_optional_fields_change_nothing(load):
    full = entry("v", ask("00:31", cause="x", effect="y", required_ability="z"))
    full |= {"captions": "The wall is grey.", "video_categories": "walls"}
    bare = {"video_path": "./videos/v.mp4", "questions": [ask("00:31")]}
    [playback] = load("streamingbench", [full]).playbacks
    assert (playback,) == load("streamingbench", [bare]).playbacks
    assert (playback.start, playback.end, playback.questions[0].time) == (0, None, 31)


@pytest.mark.parametrize(
    ("items", "shown", "options"),
    [
        pytest.param(COLOURS, LETTERED, COLOURS, id="no letters"),
        pytest.param(["A.a", "B.b", "C.c", "D.d"], None, "abcd", id="no space"),
        pytest.param(["A. a", "C. c", "B. b", "D. d"], None, "abcd", id="letters out of order"),
        pytest.param(["A. a", "B. b", "B. c", "D. d"], None, "abcd", id="letter repeated"),
        pytest.param(["A. a", "B. b", "C. c", "D. d", "E. .", "F. f"], None, "abcd", id="a real E and F"),
        pytest.param(
            ["A. a", "B. b", "C. c", "D. d", "B. b", "C. c", "D. d"], None, "abcd", id="items repeated"
        ),
        pytest.param(["A. a", "B. b", "C. a", "D. d"], None, "abad", id="text repeated"),
    ],
)
def test_options_are_shown_as_the_publisher_shows_them(read, items, shown, options):
    benchmark = read(ask(options=items))
    assert option_lines(only(benchmark)) == (shown or items[:4])
    assert (only(benchmark).options, only(benchmark).answer, benchmark.notes) == (tuple(options), "D", ())


@pytest.mark.parametrize(
    ("items", "options"),
    [
        pytest.param(["A. a", "B. b", "more", "C. c", "D. d"], ("a", "b more", "c", "d"), id="split"),
        pytest.param(["A. a", "", "B. b", "C. c", "", "D. d"], tuple("abcd"), id="blank"),
        pytest.param(["A.Name.", "Two.", "Three.", "Four."], None, id="a name that looks lettered"),
    ],
)
def test_a_right_option_that_the_publishers_prompt_hides_is_noted(read, items, options):
    benchmark = read(ask(options=items))
    assert option_lines(only(benchmark)) == items[:4]
    assert only(benchmark).options == (options or tuple(items))
    assert "sample_1_real/1" in benchmark.notes[0]


def test_anomaly_and_misleading_questions_are_contextual_though_in_the_omni_file(load):
    tasks = [
        "Anomaly Context Understanding",
        "Misleading Context Understanding",
        "Scene Understanding",
        "Counting",
    ]
    benchmark = load(
        "streamingbench", [entry("v", *(ask(task=task) for task in tasks))], "questions_omni.json"
    )
    groups = [question.groups["group"] for question in benchmark.questions()]
    assert groups == ["contextual", "contextual", "omni-source", "real-time"]


SEQUENCE = [
    ask("00:02", SEQUENTIAL, question="First?", answer="A"),
    ask("00:09", SEQUENTIAL, question="Second?", answer="B"),
    ask("00:05", SEQUENTIAL, question="Third?", answer="C"),
]


def test_a_sequential_question_is_told_the_gold_letters_before_it_in_file_order(load):
    lists = [[entry("v", each) for each in SEQUENCE], [entry("w", SEQUENCE[1])]]
    benchmark = load("streamingbench", lists)
    first, third, second, other_video = (question.prompt for question in benchmark.questions())
    assert "Right answer" not in first + other_video
    assert f"At 00:02: First? Options: {' '.join(LETTERED)} Right answer: A." in second
    assert "Third?" not in second and "Right answer: B" not in second
    assert "Right answer: B" in third and "Right answer: C" not in third
    assert all(playback.independent for playback in benchmark.playbacks)


def test_the_stream_file_gives_a_sequential_question_the_models_own_replies_instead(read):
    [playback] = read(*SEQUENCE).playbacks
    assert not playback.independent
    assert not any("Right answer" in question.prompt for question in playback.questions)


@pytest.mark.parametrize(
    ("stamp", "target", "start", "polls"),
    [
        ("00:20", "00:22", 20, range(21, 27)),
        ("0:00:00", "00:01", 0, range(1, 6)),
        ("00:07", "00:07", 7, range(8, 12)),
    ],
)
def test_a_proactive_question_is_polled_from_its_stamp(read, stamp, target, start, polls):
    [playback] = read(proactive_question(stamp, target)).playbacks
    assert (playback.start, playback.questions[0].polling.times) == (start, tuple(polls))


def test_a_poll_names_the_expected_output_even_if_the_instruction_does_not(read):
    question = only(read(proactive_question(output="6-2")))
    assert '"6-2"' in question.polling.prompt
    assert (question.prompt, question.answer) == (question.text, "6-2")
    assert [question.polling.fires(reply) for reply in ("YES.", "Eyes", "No")] == [True, True, False]


def test_proactive_questions_keep_their_own_playbacks_under_any_context(load):
    entries = [entry("v", *[proactive_question("00:20", "00:29")] * 2)]
    assert [each.start for each in load("streamingbench", entries, context_seconds=2).playbacks] == [20, 20]


@pytest.mark.parametrize("target", ["00:01", "999:00:00"])
def test_a_target_that_cannot_be_polled_is_refused(read, target):
    with pytest.raises(InputError, match="field 'ground_truth_time_stamp'"):
        read(proactive_question("00:20", target))


CSV_VIDEOS = [  # the id's start, the task, the publisher's name for the video, and the zip that holds it
    ("Real-Time Visual Understanding", "Action Perception", "real", "Real-Time Visual Understanding_1-50"),
    (SEQUENTIAL, SEQUENTIAL, "sqa", f"{SEQUENTIAL}_26-50"),
    ("Scene Understanding", "Scene Understanding", "Scene_Understanding_26-50", "Scene Understanding_26-50"),
    (
        "Contextual",
        "Misleading Context Recognition",
        "Misleading_Context_Understanding",
        "Misleading Context Understanding",
    ),
]


@pytest.mark.parametrize("layout", ["videos/sample_30_{suffix}.mp4", "zips/{zip}/sample_30/video.mp4"])
def test_csv_rows_find_their_videos_although_sample_numbers_repeat(tmp_path, layout):
    rows = [streamingbench_row(f"{start}_sample_30_1", task_type=task) for start, task, *_ in CSV_VIDEOS]
    videos = [tmp_path / layout.format(suffix=suffix, zip=archive) for *_, suffix, archive in CSV_VIDEOS]
    for video in videos:
        make_room(video).touch()
        video.with_name(f"._{video.name}").touch()
    benchmark = load_benchmark("streamingbench", write_csv(tmp_path / "all.csv", rows, "utf-8-sig"), tmp_path)
    assert [playback.video.path for playback in benchmark.playbacks] == videos
    first, *_, last = benchmark.questions()
    assert (first.task, last.task) == ("Action Recognition", "Misleading Context Understanding")
    assert first.options == tuple(COLOURS)


def test_a_bare_sample_folder_is_taken_for_real_time_only(tmp_path, load):
    make_room(tmp_path / "sample_1" / "video.mp4").touch()
    benchmark = load("streamingbench", [entry("sample_1_real", ask()), entry("sample_1_sqa", ask())])
    assert [playback.video.path for playback in benchmark.playbacks] == [
        tmp_path / "sample_1/video.mp4",
        None,
    ]
    [note] = benchmark.notes
    assert note.startswith("ambiguous layout") and note.endswith(": 1 (sample_1)")


def test_a_folder_that_names_its_subset_wins_and_only_a_second_one_is_a_doubt(tmp_path, load):
    named = tmp_path / "Real-Time Visual Understanding_1-50/sample_1/video.mp4"
    for path in (named, tmp_path / "sample_1/video.mp4"):
        make_room(path).touch()
    benchmark = load("streamingbench", [entry("sample_1_real", ask(), ask())])
    assert (benchmark.playbacks[0].video.path, benchmark.notes) == (named, ())

    named.with_name("video_2.mp4").touch()
    [note] = load("streamingbench", [entry("sample_1_real", ask(), ask())]).notes
    assert f"several files could be: 1 (sample_1_real.mp4 is taken from {named})" in note


def test_the_short_proactive_csv_takes_its_videos_from_the_json_edition(tmp_path):
    row = {"question_id": "Proactive Output_sample_1_1", **proactive_question()}
    path = write_csv(tmp_path / "Proactive_Output_50.csv", [row])
    assert only(load_benchmark("streamingbench", path)).kind == "proactive"
    with pytest.raises(InputError, match=r"questions_proactive_50\.json beside it"):
        load_benchmark("streamingbench", path, tmp_path)
    write_json(tmp_path / "questions_proactive_50.json", [entry("sample_21_proactive", proactive_question())])
    assert (
        load_benchmark("streamingbench", path, tmp_path).playbacks[0].video.name == "sample_21_proactive.mp4"
    )


def test_a_folder_with_both_editions_of_a_part_is_read_once(tmp_path):
    write_json(tmp_path / "questions_real.json", [entry("v", ask(answer="C"))])
    write_json(tmp_path / "questions_real_stream.json", [entry("v", ask())])
    write_csv(
        tmp_path / "Real_Time_Visual_Understanding.csv", [streamingbench_row("R_sample_1_1", answer="A")]
    )
    assert only(load_benchmark("streamingbench", tmp_path)).answer == "C"
