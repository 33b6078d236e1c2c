"""`serve --config`: what the file comes to, and how each mistake in it reads."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from longwatch.cli._main import app
from longwatch.engine._base import EngineConfig, checked_watch
from longwatch.server import _serve
from longwatch.server._options import ServerOptions, StreamSettings
from support.clips import numbered_clip
from support.serving import serve_command

EXAMPLE = """\
notify = ["ntfy://127.0.0.1/topic"]   # Apprise URLs, for every stream
mqtt = "mqtt://user:s3cret@127.0.0.1"

[streams.door]
source = "rtsp://ann:s3cret@127.0.0.1/cam"
fps = 1
watches = ["Tell me when a person appears", { condition = "a café sign", zone = [0.0, 0.5, 0.5, 1] }]
webhooks = ["https://127.0.0.1/s3cret"]
"""
EVERY_OPTION = {  # the value in TOML, and as a flag
    "host": ('"::1"', "::1"),
    "port": ("1", "1"),
    "token": ('"key"', "key"),
    "allow_no_token": ("true", None),
    "allow_host": ('["a.test"]', "a.test"),
    "tls": ("true", None),
    "tls_cert": ('"/a.pem"', "/a.pem"),
    "tls_key": ('"/b.pem"', "/b.pem"),
    "source": ('["a=camera:0"]', "a=camera:0"),
    "udp_ports": ('"1-2"', "1-2"),
    "announce": ('"127.0.0.1"', "127.0.0.1"),
    "ice_server": ('["stun:127.0.0.1"]', "stun:127.0.0.1"),
    "max_streams": ("3", "3"),
    "idle_seconds": ("inf", "inf"),
    "state_dir": ('"/state"', "/state"),
    "save_seconds": ("5", "5"),
    "expired_gb": ("2", "2"),
    "notify": ('["json://127.0.0.1"]', "json://127.0.0.1"),
    "mqtt": ('"mqtt://127.0.0.1"', "mqtt://127.0.0.1"),
    "webhook_secret": ('"whsec_c2VjcmV0"', "whsec_c2VjcmV0"),
    "ray": ('"127.0.0.1:1"', "127.0.0.1:1"),
    "ray_workers": ("2", "2"),
    "model": ('"some/name"', "some/name"),
    "policy": ('"window"', "window"),
    "encoding": ('"full"', "full"),
    "budget": ("64", "64"),
    "journal_mb": ("1.5", "1.5"),
    "fps": ("2", "2"),
    "device": ('"cpu"', "cpu"),
    "precision": ('"exact"', "exact"),
}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc/longwatch.toml"


@pytest.fixture
def settled(longwatch, file, monkeypatch):
    """What the server would be started with."""
    monkeypatch.delenv("LONGWATCH_JOURNAL_MB")
    started = []
    monkeypatch.setattr(_serve, "serve", lambda *arguments: started.append(arguments))

    def run(content, *flags):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        assert longwatch("serve", "--config", file, *flags) == (0, "", "")
        config, options = started.pop()
        return SimpleNamespace(config=config, options=options)

    return run


def test_the_example(settled):
    watches = (
        checked_watch("Tell me when a person appears"),
        checked_watch("a café sign", zone=(0, 0.5, 0.5, 1)),
    )
    door = StreamSettings("rtsp://ann:s3cret@127.0.0.1/cam", 1, watches, ("https://127.0.0.1/s3cret",))
    result = settled(EXAMPLE)
    assert result.config == EngineConfig()
    assert result.options == ServerOptions(
        notify=("ntfy://127.0.0.1/topic",), mqtt="mqtt://user:s3cret@127.0.0.1", streams={"door": door}
    )
    assert "s3cret" not in repr(result)


def test_a_watch_takes_every_setting_in_a_table_of_its_own(settled):
    text = '[[streams."a.b".watches]]\ncondition = "a dog"\nthreshold = 0.8\ndebounce = 2\ncooldown = 30'
    watches = (checked_watch("a dog", 0.8, 2, 30),)
    assert settled(text).options.streams == {"a.b": StreamSettings(watches=watches)}


def test_every_option_of_serve_means_the_same_in_the_file(settled):
    flags = {key: f"--{key.replace('_', '-')}" for key in EVERY_OPTION}
    command = typer.main.get_command(app).commands["serve"]
    assert {each.opts[0] for each in command.params} == {"--config", *flags.values()}
    words = [word for key, (_, value) in EVERY_OPTION.items() for word in (flags[key], value) if word]
    text = "\n".join(f"{key} = {value}" for key, (value, _) in EVERY_OPTION.items())
    assert settled(text) == settled("", *words) != settled("")


def test_a_flag_wins_over_a_variable_and_both_over_the_file(settled, monkeypatch):
    for name, value in {"PORT": "2", "BUDGET": "200", "MQTT": "mqtt://127.0.0.2"}.items():
        monkeypatch.setenv(f"LONGWATCH_{name}", value)
    monkeypatch.setenv("LONGWATCH_NOTIFY", "json://127.0.0.1/a json://127.0.0.1/b")
    monkeypatch.setenv("LONGWATCH_WEBHOOK_SECRET", "whsec_c2VjcmV0")
    result = settled(f"port = 1\nbudget = 100\nmax-streams = 2\n{EXAMPLE}", "--port", "7860")
    assert (result.options.port, result.config.budget, result.options.max_streams) == (7860, 200, 2)
    assert result.options.notify == ("json://127.0.0.1/a", "json://127.0.0.1/b")
    assert (result.options.mqtt, result.options.webhook_secret) == ("mqtt://127.0.0.2", "whsec_c2VjcmV0")


def test_the_source_flag_replaces_a_streams_source_and_keeps_its_watches(settled):
    text = '[streams.door]\nsource = "missing.mp4"\nwatches = ["a dog"]'
    options = settled(text, "--source", "door=camera:0").options
    assert options.sources == ("door=camera:0",)
    assert options.streams == {"door": StreamSettings(watches=(checked_watch("a dog"),))}


def test_a_token_from_a_variable_opens_the_files_host(settled, monkeypatch):
    monkeypatch.setenv("LONGWATCH_TOKEN", "key")
    assert settled('host = "0.0.0.0"').options.host == "0.0.0.0"


def test_paths_are_relative_to_the_file_and_a_flags_to_the_working_directory(settled, file):
    folder = file.parent
    clip = numbered_clip(folder / "clip.mp4", seconds=1, fps=2)
    (folder / "tiny").mkdir()
    text = """
        state_dir = "state"
        tls_cert = "~/a.pem"
        model = "tiny"
        source = ["a=clip.mp4", "b=/dev/video0"]
        streams.c.source = "clip.mp4"
    """
    result = settled(text)
    assert (result.options.state_dir, result.options.tls_cert) == (folder / "state", Path.home() / "a.pem")
    assert result.config.model == str(folder / "tiny")
    assert result.options.sources == (f"a={clip}", "b=/dev/video0")
    assert result.options.streams["c"].source == str(clip)
    assert settled(text, "--state-dir", "here").options.state_dir == Path("here")


def test_a_file_that_windows_saved_reads_the_same(settled):
    assert settled(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig")) == settled(EXAMPLE)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_as_the_cause(longwatch, file, encoding):
    file.write_text(EXAMPLE, encoding)
    assert "its encoding is not UTF-8" in longwatch("serve", "--config", file).refusal()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("notfy = []", "unknown key notfy: did you mean notify?"),
        ("allowed_hosts = []", "did you mean allow_host?"),
        ("[stream.door]", "unknown key stream: did you mean streams?"),
        ('config = "other.toml"', "unknown key config: the keys here are host, port"),
        ('watches = ["a dog"]', "unknown key watches: it belongs to a stream"),
        ("[streams.door]\nwatchs = []", "unknown key streams.door.watchs: did you mean watches?"),
        ('[streams.door]\nmqtt = "mqtt://a:s3cret@b"', "streams.door.mqtt: it is for the whole server"),
        ("[streams.door]\nzone = [0, 0, 1, 1]", "streams.door.zone: it belongs to a watch"),
        ('[streams]\nsource = "rtsp://a:s3cret@b"', "streams.source needs a stream's name"),
        ('[[streams]]\nname = "door"', "streams must be a table, not a list"),
        ('streams.door = "rtsp://a:s3cret@b"', "streams.door must be a table, not text"),
        ('port = "80"', "port must be a whole number, not text"),
        ("port = true", "port must be a whole number, not true or false"),
        ("port = 1.5", "port must be a whole number, not a number with a point"),
        ("port = 70000", "port must be from 0 to 65535"),
        ('tls = "no"', "tls must be true or false"),
        ("token = 2026-01-01", "token must be text in quotes, not a date"),
        ('token = "s3cret s3cret"', "token must be printable ASCII"),
        ('host = "0.0.0.0"', "host 0.0.0.0 lets other machines see your video: give a --token"),
        ('udp_ports = "9"', "udp_ports takes a range"),
        ('ice_server = ["turn:a:s3cret@b:99999"]', "ice_server takes"),
        ('tls_cert = "missing.pem"', "tls_cert and --tls-key can't be used"),
        ('state_dir = ""', "state_dir is empty"),
        ('state_dir = "a\\u0000"', "state_dir has a NUL"),
        ('state_dir = "longwatch.toml"', "can't be used: it is not a folder"),
        ("max_streams = 1\nmax-streams = 2", "max-streams is set twice"),
        ("ray_workers = 2", "ray_workers needs --ray"),
        ("budget = 0", "budget must be a whole number of at least 1"),
        ('model = ""', "model is empty"),
        ('policy = "best"', "unknown policy 'best'"),
        ('policy = "os:system"', "policy names a module"),
        ('notify = "ntfy://s3cret"', "notify must be a list in [ ], not text"),
        ("notify = [1]", "notify[1] must be text"),
        ('notify = ["json://127.0.0.1", "ntfi://s3cret"]', "notify[2] starts with ntfi://"),
        (f"notify = {['json://127.0.0.1'] * 17}", "notify has 17 URLs"),
        ('mqtt = "http://a:s3cret@b"', "mqtt must be mqtt[s]://"),
        ('webhook_secret = "s3cret!"', "webhook_secret must be whsec_"),
        ('source = ["rtsp://a:s3cret@b"]', "source takes NAME=ADDRESS"),
        ('source = ["a=camera:0"]\nstreams.a.source = "camera:1"', "streams.a.source is also set"),
        ('[streams."front door"]', 'streams."front door": A stream\'s name is'),
        ("max_streams = 1\n[streams.a]\n[streams.b]", "2 streams, but max_streams is 1"),
        ("streams.a.fps = 0", "streams.a.fps: fps must be a number above 0"),
        ("streams.a.fps = nan", "streams.a.fps: fps must be a number above 0"),
        ('streams.a.source = ""', "streams.a.source is empty"),
        ('streams.a.source = "missing.mp4"', "missing.mp4 does not exist"),
        ('streams.a.source = "rstp://a:s3cret@b"', "streams.a.source: source 'a' is no file"),
        ('streams.a.source = "http:/b/cam?key=s3cret"', "streams.a.source: "),
        ('streams.a.webhooks = ["b/s3cret"]', "streams.a.webhooks[1] must be an http"),
        ('streams.a.watches = "a dog"', "streams.a.watches must be a list"),
        ("streams.a.watches = [1]", "streams.a.watches[1] must be text in quotes, or a table"),
        ('streams.a.watches = [" "]', "streams.a.watches[1]: the condition is empty"),
        ('streams.a.watches = ["a dog", "a dog"]', "streams.a.watches[2] repeats"),
        (f"streams.a.watches = {list('abcdefghi')}", "streams.a.watches has 9 watches"),
        ("streams.a.watches = [{ zone = [0, 0, 1, 1] }]", "streams.a.watches[1].condition is missing"),
        ('streams.a.watches = [{ condition = "a dog", zones = [] }]', "[1].zones: did you mean zone?"),
        ('streams.a.watches = [{ condition = "a dog", zone = [0, 0, 640, 480] }]', "[1]: zone must be"),
        ('streams.a.watches = [{ condition = "a dog", zone = [1, 0, 0, 1] }]', "[1]: zone's right"),
        ('streams.a.watches = [{ condition = "a dog", threshold = 80 }]', "[1]: threshold must be"),
        (
            "port = 1\nmqtt = mqtt://a:s3cret@b",
            "not valid TOML (in UTF-8): Invalid value (at line 2",
        ),
        ("port =\u00a01", "(at line 1, column 7), where there is a no-break space"),
        ("token = \u201cs3cret\u201d", "left double quotation mark"),
        ('port = 1\ntoken = "s3cret', "the end of line 2"),
        pytest.param("port = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 300_000, "over the limit", id="long"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cause(longwatch, file, text, cause):
    file.write_text(text)
    line = longwatch("serve", "--config", file).refusal()
    assert line.startswith(f"longwatch: {file}: ")
    assert cause in line and "s3cret" not in line


def test_a_file_that_cant_be_read(longwatch, file):
    assert "No such file" in longwatch("serve", "--config", file).refusal()
    assert "Is a directory" in longwatch("serve", "--config", file.parent).refusal()


@pytest.mark.parametrize("flag", ["--notify", "--mqtt", "--webhook-secret"])
def test_a_bad_flag_is_not_blamed_on_the_file(longwatch, file, flag):
    file.write_text(EXAMPLE)
    line = longwatch("serve", "--config", file, flag, "s3cret!").refusal()
    assert line.startswith(f"longwatch: {flag}") and "s3cret" not in line


@pytest.mark.slow
def test_a_file_plays_as_a_camera_and_a_restart_doubles_no_watch(tiny_model, file, tmp_path):
    shutil.move(numbered_clip(tmp_path / "clip.mp4", seconds=1, fps=10), file.parent / "door.mp4")
    file.write_text("""
        state_dir = "state"
        journal_mb = 0
        device = "cpu"
        [streams.door]
        source = "door.mp4"
        fps = 2
        watches = ["a dog", { condition = "a parcel", zone = [0.0, 0.5, 0.5, 1.0] }]
        [streams.desk]
    """)
    watches = []
    for frames in (4, 5):  # more than the clip has
        with serve_command(tiny_model, "--config", file, cwd=tmp_path) as server:
            assert server.wait_for("door", "live", frames)["source"] == "file"
            assert server.post_frame("door").status_code == 409
            assert server.names() == {"door", "desk"} and server.post_frame("desk").is_success
            watches.append([(each["id"], each["zone"]) for each in server.listed("door", "watches")])
            server.process.terminate()
            assert server.process.wait(60) == 0
    assert watches[0] == watches[1] and [zone for _, zone in watches[0]] == [None, [0, 0.5, 0.5, 1]]
    assert (file.parent / "state/door.snapshot").exists()
