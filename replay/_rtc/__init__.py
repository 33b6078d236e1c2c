"""WebRTC peers, and a sender that plays pictures to a WHIP URL."""
