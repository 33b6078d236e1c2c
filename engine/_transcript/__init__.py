"""Words in a video, on a screen or in its subtitles: how they are read, kept and searched."""

from longwatch.engine._transcript.matching import Terms
from longwatch.engine._transcript.ocr import Ocr, load_ocr
from longwatch.engine._transcript.passages import Contents, contents_of
from longwatch.engine._transcript.request import Request, read_request
from longwatch.engine._transcript.scene import SURELY_READ, WHOLE, Writing, legible, writing_at, writing_in
from longwatch.engine._transcript.screen import LEAST_EDGE, Screen, ScreenReader
from longwatch.engine._transcript.selection import Hit, by_meaning, select
from longwatch.engine._transcript.transcript import Cue, Transcript
from longwatch.engine._transcript.words import LABEL_A, is_a_name, keys_in, words_in
