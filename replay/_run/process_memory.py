"""Readings of a process's memory."""

import resource
import sys

import psutil


def own_bytes(process: psutil.Process) -> int:
    """Resident, without mapped files: Linux drops their pages at will, which would hide a leak."""
    memory = process.memory_info()
    own: int = memory.rss - getattr(memory, "shared", 0)
    return own


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
