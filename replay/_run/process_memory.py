"""The reading of a process's memory in which a leak shows."""

import psutil


def own_bytes(process: psutil.Process) -> int:
    """Resident, without mapped files: Linux drops their pages at will, which would hide a leak."""
    memory = process.memory_info()
    own: int = memory.rss - getattr(memory, "shared", 0)
    return own
