"""RapidOCR's two small networks: one finds lines of text, and the other reads a line."""

import functools
import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from longwatch.engine._base import Pixels

FINDER_FILE, READER_FILE = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"  # both come in its wheel
LEAST_SCORE = 0.6  # below it, a line is mostly an icon or a texture
MARKS = " \u2588\u25a0\u25aa\u2022\u00b7\u25cf"  # carets and bullets, which are read only now and then
STRIDE = 32  # the finder stretches a picture whose sides are no multiple of this

logger = logging.getLogger(__name__)


class Box(NamedTuple):
    """In pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def holds_middle_of(self, other: "Box") -> bool:
        across, down = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= across <= self.right and self.top <= down <= self.bottom


class Ocr:
    """RapidOCR is handed loaded networks, and so never reaches its code that downloads them."""

    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the runtime loads
        import rapidocr
        from rapidocr.ch_ppocr_det import TextDetector
        from rapidocr.ch_ppocr_rec import TextRecInput, TextRecognizer
        from rapidocr.utils.parse_parameters import ParseParams

        logging.getLogger("RapidOCR").setLevel(logging.ERROR)
        folder = Path(rapidocr.__file__).parent
        defaults = ParseParams.load(folder / "config.yaml")

        def options(part: Any, file: str, **changes: object) -> Any:
            session = _session(folder / "models" / file)
            return ParseParams.create({**part, **changes, "session": session}, flags={"allow_objects": True})

        self._finder = TextDetector(options(defaults.Det, FINDER_FILE, limit_side_len=STRIDE))
        self._reader = TextRecognizer(options(defaults.Rec, READER_FILE, font_path=None))
        self._input = TextRecInput

    def find(self, rgb: Pixels) -> list[Box]:
        height, width, _ = rgb.shape
        padded = np.pad(rgb[..., ::-1], ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), mode="edge")
        corners = self._finder(padded).boxes  # (lines, 4, 2)
        return [Box(*map(int, (*each.min(0), *each.max(0)))) for each in (() if corners is None else corners)]

    def read(self, rgb: Pixels, least_score: float = LEAST_SCORE) -> str:
        """The text in a picture of one line. Empty if it holds none."""
        result: Any = self._reader(self._input(np.ascontiguousarray(rgb[..., ::-1])))
        return " ".join(result.txts[0].strip(MARKS).split()) if result.scores[0] >= least_score else ""


@functools.cache
def load_ocr() -> Ocr | None:
    """At the first screen or question about writing, so that other cameras never pay for it."""
    try:
        return Ocr()
    except (ImportError, FileNotFoundError) as error:
        logger.warning("Small text on screens can't be read without the rapidocr package: %s", error)
        return None


def _session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3  # errors only
    options.enable_mem_pattern = False  # every line has another width
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the cores are the model's too
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
