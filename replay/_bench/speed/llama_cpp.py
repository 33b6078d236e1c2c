"""llama.cpp's own programs doing the same job, with its better attention setting for each figure."""

import json
import re
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch

from longwatch.engine import InputError
from longwatch.replay._bench.speed.ours import ANSWER_TOKENS, ever_changing

PROGRAMS = ("llama-bench", "llama-mtmd-cli")
FLASH_ATTENTION = ("on", "off")
REPEATS = 3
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

    def measure(self, memory_tokens: int, question_tokens: int, frame_tokens: int) -> dict[str, float]:
        """It has no eviction to pay for, and a fixed camera costs it the same as any other."""
        printed = self._run(
            "llama-bench", "-p", f"{question_tokens},{frame_tokens}", "-n", ANSWER_TOKENS,
            "-d", memory_tokens, "-fa", ",".join(FLASH_ATTENTION), "-r", REPEATS, "-o", "json",
        ).stdout  # fmt: skip
        try:
            timings = [
                ((test["n_prompt"], test["n_gen"]), statistics.median(test["samples_ns"]) / 1e9)
                for test in json.loads(printed)
            ]
            ttft, prefill, answer = (
                min(seconds for shape, seconds in timings if shape == wanted)
                for wanted in ((question_tokens, 0), (frame_tokens, 0), (0, ANSWER_TOKENS))
            )
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"this llama-bench prints its results in an unknown form: {error!r}") from error
        ingest = prefill + min(map(self._vision_seconds, FLASH_ATTENTION))
        return {
            "ingest_fixed_camera": ingest,
            "ingest_all_changing": ingest,
            "ttft": ttft,
            "tpot": answer / ANSWER_TOKENS,
        }

    def _vision_seconds(self, flash_attention: str) -> float:
        """The quickest slice: it may cut a picture into several, each the size of one of our frames."""
        with tempfile.TemporaryDirectory() as folder:
            cv2.imwrite(picture := str(Path(folder, "frame.png")), next(ever_changing()))
            log = self._run(
                "llama-mtmd-cli", "--mmproj", self.vision_weights, "--image", ",".join([picture] * REPEATS),
                "-p", "Describe.", "-n", 1, "-fa", flash_attention, "--chat-template", "smolvlm",
                "--offline", "-v",
            ).stderr  # fmt: skip
        if not (times := _ENCODED.findall(log)):
            raise InputError("this llama-mtmd-cli does not say how long it takes to encode a picture")
        return min(map(int, times)) / 1000

    def _run(self, program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [self.programs.resolve() / program, "-m", self.text_weights, "-t", torch.get_num_threads()]
        try:
            done = subprocess.run(
                [str(part) for part in (*command, *arguments)],
                stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                timeout=TIMEOUT_SECONDS,
            )  # fmt: skip
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{program} could not be run: {error}") from error
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2]
            raise InputError(f"{program} failed with status {done.returncode}: {last_line}")
        return done
