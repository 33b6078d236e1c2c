"""Bad options to `longwatch serve` end it at once, with one line."""

import socket
import subprocess
import sys

import pytest

from longwatch.cli._main import main
from longwatch.server._options import ServerOptions
from longwatch.server._sources import parse_sources


def refusal(capsys, *arguments):
    assert main(["serve", "--port", "0", *arguments]) == 2
    output = capsys.readouterr()
    [line] = output.err.splitlines()
    assert not output.out
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--host 0.0.0.0", "--token"),
        ("--token=", "--token"),
        ("--port 70000", "--port"),
        ("--policy best", "policy"),
        ("--max-streams 0", "--max-streams"),
        ("--idle-seconds nan", "--idle-seconds"),
        ("--save-seconds 0", "--save-seconds"),
        ("--state-dir=", "--state-dir is empty"),
        (f"--state-dir {__file__}", "not a folder"),
        ("--ray-workers 2", "needs --ray"),
        ("--ray auto", "HOST:PORT"),
        ("--allow-host https://a.test", "--allow-host"),
        ("--udp-ports 9-1", "--udp-ports"),
        ("--udp-ports 50000", "--udp-ports"),
        ("--announce a.test", "--announce"),
        ("--ice-server turn:127.0.0.1", "--ice-server"),
        ("--ice-server turn:ann:s3cret@127.0.0.1:99999", "--ice-server"),
        ("--tls-key key.pem", "--tls-cert"),
        ("--tls-cert missing.pem", "No such file"),
        (f"--tls-cert {__file__}", "not a PEM certificate"),
        ("--source rtsp://ann:s3cret@127.0.0.1/cam", "NAME=ADDRESS"),
        ("--source rtsp://ann:s3cret@127.0.0.1/cam?channel=1", "NAME=ADDRESS"),
        ("--source a=rstp://ann:s3cret@127.0.0.1/cam", "no URL that starts with rtsp"),
        ("--source a=ann:s3cret@127.0.0.1/cam", "no URL that starts with rtsp"),
        ("--source a=missing.mp4", "does not exist"),
        (f"--source a={__file__}", "not a video"),
        ("--source a/b=camera:0", "letters, digits"),
        ("--source a=camera:0 --source a=camera:1", "two sources"),
        ("--source a=camera:0 --source b=camera:1 --max-streams 1", "--max-streams"),
    ],
)
def test_a_bad_option(capsys, arguments, cause):
    line = refusal(capsys, *arguments.split())
    assert cause in line and "s3cret" not in line


def test_the_last_check_comes_before_anything_heavy_is_imported():
    program = """
import socket, sys
from longwatch.cli._main import main
with socket.create_server(("127.0.0.1", 0)) as taken:
    status = main(["serve", "--port", str(taken.getsockname()[1])])
print(status, *{"gradio", "ray", "torch"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "2\n"


def test_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal(capsys, "--port", str(taken.getsockname()[1]))


def test_options_that_are_accepted():
    assert ServerOptions(host="0.0.0.0", token="t").host == ServerOptions("0.0.0.0", allow_no_token=True).host
    relay = "turns:ann:a:b@c@relay.test?transport=tcp"
    reachability = ServerOptions(udp_ports="50000-50002", ice_servers=(relay,)).reachability
    [server] = reachability.ice_servers
    assert (server.urls, server.username, server.credential) == (
        "turns:relay.test?transport=tcp",
        "ann",
        "a:b@c",
    )
    assert list(reachability.udp_ports) == [50000, 50001, 50002]
    inputs = parse_sources(("a=camera:0", "b=/dev/video2", "c=RTSP://ann:s3cret@127.0.0.1/cam?x=1"))
    assert [each.kind for each in inputs.values()] == ["camera", "camera", "network"]
    assert "s3cret" not in repr(inputs)
