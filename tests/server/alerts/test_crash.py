"""The real command, with a configuration file, a tiny model and every kind of destination."""

import time

import pytest

from support.cards import noise
from support.receivers import Mosquitto, http_receiver, silent_receiver
from support.serving import eventually, serve_command

CONFIG = """
notify = ["json://{phone}", "json://{silent}/?rto=600"]
mqtt = "{mqtt}"

[streams.door]
watches = [{{ condition = "a dog", threshold = 1e-9 }}]
webhooks = ["http://{hook}/s3cret"]
"""


@pytest.mark.slow
def test_alerts_outlast_kill_9_and_what_was_owed_goes_out(tiny_model, tmp_path):
    with (
        http_receiver(503) as hook,
        http_receiver() as phone,
        silent_receiver() as silent,
        Mosquitto(tmp_path).running() as broker,
        broker.listening() as home,
    ):
        config = tmp_path / "longwatch.toml"
        config.write_text(
            CONFIG.format(phone=phone.address, silent=silent, mqtt=broker.url, hook=hook.address)
        )
        options = ("--budget", 200, "--journal-mb", 0, "--config", config, "--state-dir", tmp_path / "state")
        with serve_command(tiny_model, *options) as server:
            server.post_frame("door", noise(0)).raise_for_status()
            [alert] = server.past_alerts()
            picture = server.get(alert["picture"]).content
            # The visit, and the two destinations that fail.
            eventually(lambda: hook.received and len(list(tmp_path.glob("state/alerts/*.pending"))) == 3)
            assert home.retained["longwatch/status"] == b"online" and "s3cret" not in server.log()
            server.process.kill()
        eventually(lambda: home.retained["longwatch/status"] == b"offline")  # the will

        hook.status = 200
        with serve_command(tiny_model, *options) as server:
            server.post_frame("door", noise(1)).raise_for_status()  # the visit goes on
            assert server.past_alerts() == [alert] and server.get(alert["picture"]).content == picture
            assert len(server.listed("door", "watches")) == 1
            assert [each["data"] for each in eventually(hook.accepted)] == [alert]
            stopped_at = time.monotonic()
            server.process.terminate()  # while one delivery hangs
            assert server.process.wait() == 0 and time.monotonic() - stopped_at < 60
            assert "Traceback" not in server.log()
        assert len({each.headers["webhook-id"] for each in hook.received}) == 1
        assert (len(phone.received), len(home.on("longwatch/door/alert"))) == (1, 1)
        assert home.retained["longwatch/door/picture"] == picture
