"""Video files as upright, timed pictures."""

from longwatch.replay._media.prefetch import prefetched
from longwatch.replay._media.video import (
    TIME_TOLERANCE,
    Shown,
    VideoError,
    decode_pictures,
    read_frames,
    sample,
    upright_rgb,
    video_duration,
)
