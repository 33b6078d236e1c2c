"""Videos and pictures as a player shows them, at the times that it shows them."""

from longwatch.replay._media.base import TIME_TOLERANCE, Pictures, Shown, VideoError
from longwatch.replay._media.clock import JUMP_SECONDS
from longwatch.replay._media.decoder import Decoder, Packet, main_track
from longwatch.replay._media.filters import upright_rgb, upright_yuv
from longwatch.replay._media.live import LiveSampler
from longwatch.replay._media.prefetch import prefetched
from longwatch.replay._media.stills import Still, picture_format
from longwatch.replay._media.ticks import Ticks, sample
from longwatch.replay._media.video import (
    check_media,
    decode_pictures,
    measured_duration,
    open_media,
    read_frames,
    video_duration,
)
