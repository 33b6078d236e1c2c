"""Frames of a screen through the real OCR into a stream. The random index is told what a screen is."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from longwatch.engine._journal import Journal
from longwatch.engine._transcript import ocr
from support.cards import noise
from support.needs import need_model

pytestmark = pytest.mark.slow

FOOTAGE = Path(__file__).parents[3] / "replay/_bench/footage"


def screen(*lines, caret=False, inset=None):
    """1080p, with a title and then text of 20 px."""
    picture = Image.new("RGB", (1920, 1080), "white")
    draw = ImageDraw.Draw(picture)
    for row, line in enumerate(lines):
        draw.text(
            (100, 150 + 34 * row if row else 60), line, "black", ImageFont.load_default(20 if row else 48)
        )
    if caret:
        draw.rectangle((100, 400, 112, 424), "black")
    if inset is not None:
        picture.paste(Image.fromarray(noise(inset, 8, 6)).resize((320, 240)), (1500, 760))
    return np.asarray(picture)


@pytest.fixture
def engine(make_engine, tiny_index, monkeypatch):
    def is_a_screen(_, rgb, vector, was_one):
        yield None
        return rgb.shape[1] == 1920

    monkeypatch.setattr(Journal, "_is_a_screen", is_a_screen)
    monkeypatch.setattr("longwatch.engine._worker.IDLE_SECONDS", 1e6)
    return make_engine(journal_mb=64, budget=200)


def watch(stream, frames, start=0):
    stream.add_frames((frame, time) for time, frame in enumerate(frames, start))
    return stream


def starts(stream):
    return [each.start for each in stream._journal.keyframes]


def test_one_digit_and_one_new_line_make_keyframes_but_a_caret_does_not(engine):
    first, second = ("Depot", "Orders: 18,430"), ("Depot", "Orders: 18,480")
    frames = [screen(*first), screen(*first, caret=True), screen(*first), *[screen(*second)] * 2]
    stream = watch(engine.open_stream(), [*frames, screen(*second, "Staff: 61")])
    assert starts(stream) == [0, 3, 5]
    assert [(each.start, each.end, each.text) for each in stream.find("18,480")] == [(3, 5, "Orders: 18,480")]
    answer = stream.ask("How many staff are there?")
    assert answer.text == 'At 0:05, under "Depot": Staff: 61'
    assert Image.open(io.BytesIO(stream.picture(answer.evidence[0].moment_id))).size == (1280, 720)


def test_a_presenter_in_a_corner_soon_makes_few_keyframes_and_hides_no_new_line(engine):
    frames = [screen("Plan", *["Ship in May"] * (time >= 10), inset=time) for time in range(42)]
    stream = watch(engine.open_stream(), frames)
    assert [time for time in starts(stream) if time > 5] == [10, 40]
    assert stream.find("ship")[0].start == 10


def test_words_are_saved_and_forgotten_and_a_slide_goes_on_after_a_restore(engine):
    stream = watch(engine.open_stream(), [screen("Costs", "Rent is fixed")] * 2)
    stream.set_subtitles([("The rent worries me.", 0.5, 1)])
    stream.save(file := io.BytesIO())
    file.seek(0)
    restored = watch(engine.restore(file), [screen("Costs", "Rent is fixed")], start=2)
    assert [(each.end, each.text) for each in restored.find("rent")] == [
        (2, "Rent is fixed"),
        (1, "The rent worries me."),
    ]
    restored.forget()
    assert restored.journal.num_bytes == 0
    assert "don't hear sound" in watch(restored, [noise(0)], start=3).ask("What did he say?").text


def test_a_slide_ends_when_the_camera_takes_over_which_reads_nothing(engine, monkeypatch):
    stream = watch(engine.open_stream(), [screen("Costs"), screen("Costs"), noise(0)])
    monkeypatch.setattr(ocr.Ocr, "find", lambda *_: pytest.fail("a camera's frame was read"))
    watch(stream, [noise(1), noise(1)], start=3)
    assert [(each.start, each.end) for each in stream.find("costs")] == [(0, 1)]


def test_without_the_ocr_package_a_screen_is_an_ordinary_picture(engine, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    monkeypatch.setattr("longwatch.engine._transcript.screen.load_ocr", ocr.load_ocr.__wrapped__)
    stream = watch(engine.open_stream(), [screen("Costs")] * 2)
    assert (starts(stream), stream._journal.transcript.pages) == ([0], [])
    assert "without the rapidocr package" in caplog.text


def test_onnx_runtime_keeps_no_record_of_its_use(tmp_path):
    """With its telemetry on, the first session stores a device id and a queue of events to upload."""
    program = "from longwatch.engine._transcript.ocr import Ocr; Ocr()"
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))


def test_a_missing_network_is_not_downloaded(monkeypatch):
    monkeypatch.setattr(ocr, "READER_FILE", "missing.onnx")
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: pytest.fail("it called out"))
    assert ocr.load_ocr.__wrapped__() is None


@pytest.mark.real_model
def test_the_real_index_tells_a_slide_from_a_photograph(make_engine):
    need_model("google/siglip-base-patch16-224")
    photograph = np.asarray(Image.open(FOOTAGE / "coffee.jpg").convert("RGB").resize((1280, 720)))
    stream = watch(make_engine(journal_mb=8).open_stream(), [photograph])
    assert stream._journal._reader is None
    watch(stream, [screen("Costs", "Rent is fixed until 2029", "Travel was cut by a third")], start=1)
    assert [each.start for each in stream.find("2029")] == [1]
