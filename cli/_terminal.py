"""Other people's text, made safe to print."""

import sys


def plain(text: object) -> str:
    """One line. What could drive the terminal, or is beyond its encoding, is spelt out."""
    line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in " ".join(str(text).split()))
    encoding = sys.stdout.encoding or "utf-8"
    return line.encode(encoding, "backslashreplace").decode(encoding)
