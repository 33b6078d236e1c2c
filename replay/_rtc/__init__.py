"""WebRTC peers, and a sender that plays pictures to a WHIP URL."""

from longwatch.replay._rtc.peer import Reachability, create_peer
from longwatch.replay._rtc.publishing import PacedTrack, Pictures, publish, sending
