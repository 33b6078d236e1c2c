import pytest

from longwatch.engine import InputError
from longwatch.replay._datasets import load_benchmark

TABLE = 'video,time,question,options,answer\na.mp4,65,"Tea, or café?",Tea|Café,B\na.mp4,70,Why?,,Thirst\n'
LINES = (
    '{"video": "a.mp4", "time": 65, "question": "Tea, or café?", "options": ["Tea", "Café"], "answer": "B"}'
    '\n\n{"Video": "a.mp4", " TIME": "1:10", "Question": "Why?", "options": null, "answer": "Thirst"}\n'
)
SEMICOLONS = (
    "Video; TIME ;Question;Options;Answer\na.mp4;1:05;Tea, or café?;Tea|Café;B\na.mp4;70,0;Why?;;Thirst"
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", file="questions.csv"):
        (tmp_path / file).write_bytes(text.encode(encoding))
        return list(load_benchmark("custom", tmp_path / file).questions())

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        pytest.param(TABLE, {}, id="plain"),
        pytest.param(TABLE.replace("\n", "\r\n"), {"encoding": "utf-8-sig"}, id="BOM and CRLF"),
        pytest.param(TABLE.replace("\n", "\r"), {}, id="CR"),
        pytest.param(SEMICOLONS, {}, id="semicolons and capitals"),
        pytest.param(
            SEMICOLONS.replace(";", "\t"), {"encoding": "utf-16", "file": "a.txt"}, id="Unicode text"
        ),
        pytest.param(f"sep=;\n{SEMICOLONS}", {}, id="Excel's hint"),
        pytest.param(f'[Draft] "My questions, May,,,\n\n{TABLE}', {}, id="title row"),
        pytest.param(TABLE.replace("\n", "\n\n,,,,\n"), {}, id="blank rows"),
        pytest.param(TABLE.replace("\n", ",,\n"), {}, id="blank columns"),
        pytest.param(LINES, {"file": "a.jsonl"}, id="JSON Lines"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, text, options):
    asked = [(q.id, q.time, q.kind, q.text, q.options, q.answer) for q in read(text, **options)]
    assert asked == [
        ("1", 65, "choice", "Tea, or café?", ("Tea", "Café"), "B"),
        ("2", 70, "open", "Why?", (), "Thirst"),
    ]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("0", 0),
        ("1:05", 65),
        ("0:01:05.5", 65.5),
        ("90:00", 5400),
        ("6,5", 6.5),
        ("65 s", 65),
        ("6.5E+01", 65),
        ("End", None),
    ],
)
def test_times(read, written, seconds):
    assert read(f"video;time;question\na;{written};Why?")[0].time == seconds


@pytest.mark.parametrize(
    ("options", "answer", "letter"),
    [
        ("Red|Green", "b", "B"),
        ("Red | Green|", "green.", "B"),
        ("A. Red|B. Green", "(B)", "B"),
        ("Red|Green", "B. Green", "B"),
        ("['Red', 'Green']", "Green", "B"),
        ("3|2|1", "1", "C"),
        ("B|A", "A", "B"),
    ],
)
def test_an_answer_is_an_options_text_or_its_letter(read, options, answer, letter):
    assert read(f"video;time;question;options;answer\na;1;Why?;{options};{answer}")[0].answer == letter


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,,Why?", "line 4, field 'time': is empty"),
        ("a,-1,Why?", "line 4, field 'time': expected seconds"),
        ("a,1:75,Why?", "line 4, field 'time': expected seconds"),
        ("a,1:05:00 AM,Why?", "line 4, field 'time': expected seconds"),
        ('a,"1,234",Why?', "could be 1234 or 1.2340"),
        ("a,1", "line 4, field 'question': is missing"),
        (",1,Why?", "line 4, field 'video': is empty"),
        ("a,1,Tea, or coffee?", "line 4, field 'options': expected two or more options joined by '|'"),
        ("a,1,Why?,x||y,A", "line 4, field 'options'"),
        ("a,1,Why?,x|y,C", "line 4, field 'answer': 'C' is neither an option nor a letter from A to B"),
        ("a,1,Why?,x|y,A. y", "line 4, field 'answer'"),
        ("a,1,Why?,x|y,A,more", "line 4: 6 cells under 5 headers"),
        ('a,1,"Why?\na,2,How?', "line 4: not valid CSV"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(read, row, message):
    with pytest.raises(InputError) as refusal:
        read(f'video,time,question,options,answer\na,1,"Two\nlines?"\n{row}\n')
    assert "questions.csv" in str(refusal.value) and message in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,when,question\na,1,Why?", "no header row has the column 'time'"),
        ("video,time,question,Time\na,1,Why?,2", "two columns named 'time'"),
        ("video,time,question\n", "holds no questions"),
    ],
)
def test_a_bad_header_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("门口是谁", "gbk"),
        ("Un café?", "cp1252"),
        ("Кто там?", "cp1251"),
        ("誰ですか", "shift_jis"),
        ("Who?", "utf-16-le"),
    ],
)
def test_another_encoding_than_utf_8_is_named_as_the_cause(read, question, encoding):
    table = f"video,time,question\na,1,{question}\n"
    assert read(table)[0].text == question
    with pytest.raises(InputError, match="its encoding is not UTF-8"):
        read(table, encoding=encoding)


def times_table(delimiter, times):
    rows = [("video", "time", "question"), *(("a", f'"{time}"', "Why?") for time in times)]
    return "\n".join(map(delimiter.join, rows))


@pytest.mark.parametrize(
    ("delimiter", "times"),
    [
        (";", ["65", "600,5", "1.250"]),
        (";", ["1.250"]),
        ("\t", ["1.250 s"]),
        (",", ["600,5", "1.250"]),
        (",", ["65", "1.250"]),
        (",", ["0.5", "1,250 s"]),
    ],
)
def test_a_separator_that_may_mark_thousands_is_refused(read, delimiter, times):
    with pytest.raises(InputError, match=rf"line {len(times) + 1}, field 'time': .* be 1250 or 1\.2500"):
        read(times_table(delimiter, times))


@pytest.mark.parametrize(
    ("delimiter", "times"),
    [(",", ["1.250", "12.000"]), (";", ["0.500", "1.250", "65"]), (";", ["1.2500", "1250"])],
)
def test_a_point_that_its_column_shows_to_be_decimal_is_read(read, delimiter, times):
    assert [each.time for each in read(times_table(delimiter, times))] == list(map(float, times))


def test_a_column_of_another_name_is_noted(tmp_path):
    (tmp_path / "a.csv").write_text("video,time,question,Choices\na,1,Who?,x|y")
    assert load_benchmark("custom", tmp_path / "a.csv").notes == ("columns that are not used: 1 ('choices')",)


def test_whole_numbers_saved_with_a_point_are_still_whole(read):
    line = '{"video": "a", "time": 1.0, "question": "How many?", "options": "2|3", "answer": 3.0}'
    assert read(line, file="a.jsonl")[0].answer == "B"


def test_a_video_may_be_named_as_windows_shows_it(tmp_path):
    (tmp_path / "day 1").mkdir()
    (tmp_path / "day 1" / "door.mov").touch()
    (tmp_path / "a.csv").write_text("video,time,question,task\nday 1\\door,1,Who?,people")
    [playback] = load_benchmark("custom", tmp_path / "a.csv", tmp_path).playbacks
    assert (playback.video.path, playback.questions[0].task) == (tmp_path / "day 1" / "door.mov", "people")
