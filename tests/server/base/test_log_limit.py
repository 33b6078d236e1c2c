import logging

from longwatch.server._base import log_limit


def test_the_next_line_counts_those_left_out(caplog, monkeypatch):
    logger = logging.getLogger(__name__)
    monkeypatch.setattr(logger, "filters", [log_limit.LogLimit()])
    for frame in range(4):
        logger.warning("frame %d is broken", frame)
    monkeypatch.setattr(log_limit, "QUIET_SECONDS", 0)
    for frame in (4, 5):
        logger.warning("frame %d is broken", frame)
    assert caplog.messages == [
        "frame 0 is broken",
        "frame 4 is broken (and 3 more since the last such line)",
        "frame 5 is broken",
    ]
