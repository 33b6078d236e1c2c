"""A brake for logs that repeat themselves for as long as a fault lasts."""

import logging
import math
import time

QUIET_SECONDS = 600


class LogLimit(logging.Filter):
    """Lets one warning or error through in each quiet spell. The next says how many were left out."""

    def __init__(self) -> None:
        super().__init__()
        self._shown_at = -math.inf
        self._num_left_out = 0

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if time.monotonic() - self._shown_at < QUIET_SECONDS:
            self._num_left_out += 1
            return False
        if self._num_left_out:
            record.msg = f"{record.msg} (and {self._num_left_out} more since the last such line)"
        self._shown_at, self._num_left_out = time.monotonic(), 0
        return True
