"""Files for the servers that hold EgoSchema's and LongVideoBench's withheld answers."""

import csv
import io
import json
from pathlib import Path

from longwatch.engine import InputError
from longwatch.replay._datasets import LETTERS, refusing_to
from longwatch.replay._scoring.results import Run
from longwatch.replay._scoring.strict import chosen_letter

EGOSCHEMA_QUESTIONS = 5031


def write_submission(run: Run, path: Path) -> list[str]:
    """Returns what the user should know before sending it."""
    if path.resolve() in (source.resolve() for source in run.paths):
        raise InputError(f"--submission would overwrite the results in {path}")
    notes = []
    if run.header.benchmark == "egoschema":
        letters = {result.id: chosen_letter(result.reply or "", result.options) for result in run.results}
        text = _egoschema({uid: LETTERS.index(letter or "A") for uid, letter in letters.items()}, path)
        if unclear := sum(letter is None for letter in letters.values()):
            notes.append(f"replies that name no option, submitted as option 0: {unclear}")
        if len(letters) != EGOSCHEMA_QUESTIONS:
            notes.append(
                f"the submission has {len(letters)} of the full set's {EGOSCHEMA_QUESTIONS} questions"
            )
    elif run.header.benchmark == "longvideobench":
        text = json.dumps({result.id: result.reply or "" for result in run.results}, indent=1)
    else:
        raise InputError(f"{run.header.benchmark} takes no submission: only egoschema and longvideobench do")
    with refusing_to(f"write {path}"):
        path.write_text(text, encoding="utf-8")
    return notes


def _egoschema(choices: dict[str, int], path: Path) -> str:
    if path.suffix.lower() != ".csv":
        return json.dumps(choices, indent=1)
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([("q_uid", "answer"), *choices.items()])
    return table.getvalue()
