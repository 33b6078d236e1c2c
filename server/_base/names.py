"""A stream's name goes into URLs and file names as it is."""

import re

from longwatch.engine import InputError


def is_stream_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name))


def check_stream_name(name: str) -> None:
    if not is_stream_name(name):
        raise InputError(
            "A stream's name is 1 to 64 letters, digits, dots, dashes and underscores, "
            "and starts with a letter or digit."
        )
