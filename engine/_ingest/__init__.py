"""A frame's way into memory."""

from longwatch.engine._ingest.checks import checked_cue, checked_frame
from longwatch.engine._ingest.intake import Ingest
