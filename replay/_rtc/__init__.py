"""WebRTC peers, and a sender that plays pictures to a WHIP URL."""

from longwatch.replay._rtc.http import check_url, open_client, raise_for_refusal
from longwatch.replay._rtc.peer import Reachability, create_peer, is_loopback
from longwatch.replay._rtc.publishing import PacedTrack, Pictures, publish, sending
