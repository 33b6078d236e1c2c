"""A frame's way into memory."""

from longwatch.engine._ingest.checks import checked_frame, checked_time
from longwatch.engine._ingest.intake import Ingest
