"""HTTP to a server that the user named. It loads no WebRTC, so that short commands start quickly."""

from longwatch.replay._http.client import (
    UnavailableError,
    check_url,
    get_bounded,
    is_loopback,
    open_client,
    raise_for_refusal,
)
