"""llama.cpp's own programs doing the same job, with its better attention setting for each figure."""

import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import psutil
import torch

from longwatch.engine import InputError
from longwatch.replay._bench.speed.ours import ANSWER_TOKENS, ever_changing
from longwatch.replay._bench.speed.timing import Figures

PROGRAMS = ("llama-bench", "llama-mtmd-cli")
FLASH_ATTENTION = ("on", "off")
REPEATS = 2  # in a turn
PICTURE_SIDE = 512
TIMEOUT_SECONDS = 1800

_ENCODED = re.compile(r"(?:encoding done|slice encoded) in (\d+) ms")


@dataclass(frozen=True)
class LlamaCpp:
    programs: Path  # a folder
    text_weights: Path
    vision_weights: Path

    def __post_init__(self) -> None:
        for name in PROGRAMS:
            if shutil.which(name, path=self.programs) is None:
                raise InputError(f"{self.programs} has no program {name}")
        for weights in (self.text_weights, self.vision_weights):
            if not weights.is_file():
                raise InputError(f"{weights} is not a file")

    @contextlib.contextmanager
    def turns(
        self, rounds: int, memory_tokens: int, question_tokens: int, frame_tokens: int
    ) -> Iterator[Callable[[], Figures]]:
        """Gives a function that times one round.

        It has no eviction to pay for, and a fixed camera costs it the same as any other.
        """
        tests = (question_tokens, 0), (frame_tokens, 0), (0, ANSWER_TOKENS)
        command = self._command(
            "llama-bench", "-p", f"{question_tokens},{frame_tokens}", "-n", ANSWER_TOKENS,
            "-d", ",".join([str(memory_tokens)] * rounds), "-r", REPEATS, "-o", "jsonl",
        )  # fmt: skip

        def measure() -> Figures:
            by_setting = [bench.next_round(tests) for bench in benches]
            ttft, prefill, answer = map(min, zip(*by_setting, strict=True))
            ingest = prefill + min(map(self._vision_seconds, FLASH_ATTENTION))
            return {
                "ingest_fixed_camera": ingest,
                "ingest_all_changing": ingest,
                "ttft": ttft,
                "tpot": answer / ANSWER_TOKENS,
            }

        with contextlib.ExitStack() as stack:
            benches = [_PausingBench([*command, "-fa", setting], stack) for setting in FLASH_ATTENTION]
            yield measure

    def _vision_seconds(self, flash_attention: str) -> float:
        """The quickest slice: it may cut a picture into several, each the size of one of our frames."""
        with tempfile.TemporaryDirectory() as folder:
            picture = str(Path(folder, "frame.png"))
            cv2.imwrite(picture, cv2.resize(next(ever_changing()), (PICTURE_SIDE, PICTURE_SIDE)))
            command = self._command(
                "llama-mtmd-cli", "--mmproj", self.vision_weights, "--image", picture, "-p", "Describe.",
                "-n", 1, "-fa", flash_attention, "--chat-template", "smolvlm", "--offline", "-v",
            )  # fmt: skip
            try:
                done = subprocess.run(
                    command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                    timeout=TIMEOUT_SECONDS, env=_environment(),
                )  # fmt: skip
            except (OSError, subprocess.TimeoutExpired) as error:
                raise InputError(f"llama-mtmd-cli could not be run: {error}") from error
        _check_status("llama-mtmd-cli", done.returncode, done.stderr)
        if not (times := _ENCODED.findall(done.stderr)):
            raise InputError("this llama-mtmd-cli does not say how long it takes to encode a picture")
        return min(map(int, times)) / 1000

    def _command(self, program: str, *arguments: object) -> list[str]:
        command = [self.programs.resolve() / program, "-m", self.text_weights, "-t", torch.get_num_threads()]
        return [str(part) for part in (*command, *arguments)]


class _PausingBench:
    """One llama-bench for all rounds, since filling its memory takes longer than they do.

    It is paused after a round's last result, while it sets up its next test and no clock runs.
    """

    def __init__(self, command: list[str], stack: contextlib.ExitStack) -> None:
        self._log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        try:
            self._process = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=_environment(),
            )
        except OSError as error:
            raise InputError(f"llama-bench could not be run: {error}") from error
        stack.enter_context(self._process)
        stack.callback(self._signal, self._process.kill)
        self._signal(self._process.suspend)

    def next_round(self, tests: Sequence[tuple[int, int]]) -> list[float]:
        """Seconds for each of these numbers of prompt tokens and new tokens."""
        self._signal(self._process.resume)
        lines = [self._process.stdout.readline() for _ in tests]
        if not all(lines):
            status = self._process.wait()
            self._log.seek(0)
            _check_status("llama-bench", status, self._log.read())
        self._signal(self._process.suspend)
        try:
            samples = {
                (each["n_prompt"], each["n_gen"]): each["samples_ns"] for each in map(json.loads, lines)
            }
            return [statistics.median(samples[test]) / 1e9 for test in tests]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"this llama-bench prints its results in an unknown form: {error!r}") from error

    @staticmethod
    def _signal(send: Callable[[], None]) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            send()


def _environment() -> dict[str, str]:
    """Without the engine's setting for idle threads, which llama.cpp's would obey too."""
    return {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}


def _check_status(program: str, status: int, log: str) -> None:
    if status:
        last_line = log.strip().rpartition("\n")[2]
        raise InputError(f"{program} failed with status {status}: {last_line}")
