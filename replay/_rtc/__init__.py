"""WebRTC peers, a receiver that decodes only what is sampled, and a sender that plays to a WHIP URL."""

from longwatch.replay._media import Pictures
from longwatch.replay._rtc.peer import Reachability, create_peer
from longwatch.replay._rtc.publishing import publish
from longwatch.replay._rtc.receiving import ignore, sample_video
from longwatch.replay._rtc.session import sending
from longwatch.replay._rtc.track import PacedTrack
