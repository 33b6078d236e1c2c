"""Asks a file's questions about draw.py's recordings, and marks the answers: python mark.py FOLDER FILE

A right answer has one of each group of `words` and nothing of `never`, or the time, number, order, yes or no.
A question with `at` is asked at that second, and one that `follows` has those before as its history.
"""

import itertools
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

from longwatch.engine import Engine
from longwatch.replay._media import read_frames

SLACK_SECONDS = 3


def has_any(text: str, words: list[str]) -> bool:
    """A number counts only whole: "$290" doesn't hold "$29"."""
    return any(re.search(rf"(?<!\d){re.escape(word.lower())}(?!\d)", text) for word in words)


def is_right(row: dict[str, Any], answer: str) -> bool:
    text = answer.lower()
    times = [60 * int(minutes) + int(seconds) for minutes, seconds in re.findall(r"(\d+):(\d\d)", text)]
    quoted = re.sub(r"\bat \d+:\d\d", "", text)
    if "words" in row:
        return all(has_any(quoted, each) for each in row["words"]) and not has_any(
            quoted, row.get("never", [])
        )
    if "times" in row:
        return bool(times) and any(abs(times[0] - time) <= SLACK_SECONDS for time in row["times"])
    if "number" in row:
        return str(row["number"]) in re.findall(r"\d+", quoted)
    if "seconds" in row:
        length = re.search(r"(\d+) seconds", text)
        return bool(length and abs(int(length[1]) - row["seconds"]) <= SLACK_SECONDS)
    if "first" in row:
        named = re.search("|".join(row["first"] + row["other"]), text)
        return bool(named and named[0] in row["first"])
    return text.startswith("yes" if row["yes"] else "no")


def main(folder: Path, questions: Path) -> None:
    rows, num_right = list(map(json.loads, questions.read_bytes().splitlines())), 0
    with Engine() as engine:
        for video, own in itertools.groupby(rows, lambda row: row["video"]):
            frames, history = read_frames(folder / video, engine.fps), []
            with engine.open_stream() as stream:
                for row in own:
                    until = row.get("at", math.inf)
                    while (stream.seen_until or 0) < until and (frame := next(frames, None)):
                        stream.add_frames([frame])
                    history = history if "follows" in row else []
                    answer = stream.ask(row["question"], history=history).text
                    history.append((row["question"], answer))
                    num_right += (mark := is_right(row, answer))
                    print("right" if mark else "WRONG", row["question"], json.dumps(answer))
    print(f"{num_right} of {len(rows)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
