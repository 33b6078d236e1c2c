"""MQTT and Home Assistant's discovery, with a real Mosquitto. The engine is scripted."""

import json
import re

import pytest

from longwatch.server._alerts.topics import Topics
from longwatch.server._api import certificate_files
from longwatch.server._options import ServerOptions
from longwatch.server._streams import stream
from support.receivers import Mosquitto
from support.serving import ScriptedBackend, door, eventually, free_port, raise_alerts, scripted_server

# What Home Assistant accepts.
DISCOVERY_TOPIC = re.compile(r"homeassistant/\w+/([a-zA-Z0-9_-]+/)?[a-zA-Z0-9_-]+/config")


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path).running() as broker:
        yield broker


@pytest.fixture
def home(broker):
    with broker.listening() as client:
        yield client


def discovered(home):
    """Each entity's settings, by its device's name and its own."""
    entities = (json.loads(each) for topic, each in home.retained.items() if DISCOVERY_TOPIC.fullmatch(topic))
    return {(entity["device"]["name"], entity["name"]): entity for entity in entities}


def mqtt_status(server):
    return server.status("door")["deliveries"][0]


def test_a_visit_turns_its_sensor_on_and_off_and_leaves_its_picture(broker, home):
    condition = 'a "dog" {{ 1 }} / + #'
    with scripted_server(mqtt=broker.url, streams=door(condition)) as server:
        eventually(lambda: len(discovered(home)) == 2)
        sensor, image = discovered(home)["door", condition], discovered(home)["door", "Last alert"]
        assert sensor["device"] == image["device"] and sensor["unique_id"] != image["unique_id"]
        eventually(lambda: home.on(sensor["state_topic"]))
        assert [home.retained[each["topic"]] for each in sensor["availability"]] == [b"online"] * 2

        raise_alerts(server)
        [sent], [alert] = eventually(lambda: home.on("longwatch/door/alert")), server.past_alerts()
        assert json.loads(sent) == alert and "longwatch/door/alert" not in home.retained
        assert home.retained[image["image_topic"]] == server.get(alert["picture"]).content
        topics = [topic for topic, _ in home.messages]
        assert topics[-3:] == [image["image_topic"], sensor["state_topic"], "longwatch/door/alert"]

        server.backend.probability = 0.1
        server.post_frame("door")
        eventually(lambda: home.on(sensor["state_topic"]) == [b"OFF", b"ON", b"OFF"])
    eventually(lambda: home.retained[image["availability_topic"]] == b"offline")


def test_a_stream_without_frames_is_unavailable(broker, home, monkeypatch):
    monkeypatch.setattr(stream, "WATCHING_SECONDS", 0.5)
    with scripted_server(mqtt=broker.url + "/attic", streams=door("a dog")) as server:
        eventually(lambda: home.retained.get("attic/door/status") == b"offline")
        server.post_frame("door")
        eventually(lambda: home.on("attic/door/status")[-3:] == [b"offline", b"online", b"offline"])
        assert home.retained["attic/status"] == b"online"


def test_names_that_differ_get_ids_that_differ(broker, home):
    names = ["a.b", "a_b", "a-b", "A_b", "a_-b", "a__b", "a_", "a", "a_1", "status", "config"]
    with scripted_server(mqtt=broker.url, max_streams=len(names)) as server:
        for name in names:
            server.watch(name)
        eventually(lambda: len(discovered(home)) == 2 * len(names))
    entities = discovered(home).values()
    assert len({each["unique_id"] for each in entities}) == 2 * len(names)
    assert len({each["device"]["identifiers"][0] for each in entities}) == len(names)
    for topic in filter(DISCOVERY_TOPIC.fullmatch, home.retained):
        assert Topics("longwatch").stream_in(topic) == json.loads(home.retained[topic])["device"]["name"]


def test_discovery_is_sent_again_when_home_assistant_comes_online(broker, home):
    with scripted_server(mqtt=broker.url, streams=door("a dog")):
        eventually(lambda: len(discovered(home)) == 2)
        home.publish("homeassistant/status", "online")
        topics = list(filter(DISCOVERY_TOPIC.fullmatch, home.retained))
        eventually(lambda: [len(home.on(topic)) for topic in topics] == [2, 2])


def test_what_is_removed_forgotten_or_deleted_leaves_the_broker(broker, home):
    with scripted_server(mqtt=broker.url) as server:
        cat, _ = server.watch("door", "a cat").json(), server.watch("door", "a dog")
        raise_alerts(server)
        eventually(lambda: len(discovered(home)) == 3 and "longwatch/door/picture" in home.retained)
        server.delete(f"/v1/streams/door/watches/{cat['id']}")
        eventually(
            lambda: f"longwatch/door/watches/{cat['id']}" not in home.retained and len(discovered(home)) == 2
        )
        server.post("/v1/streams/door/forget")
        eventually(lambda: "longwatch/door/picture" not in home.retained)
        assert home.on(next(topic for topic in home.retained if "binary_sensor" in topic)).count(b"") == 0
        server.delete("/v1/streams/door")
        eventually(lambda: list(home.retained) == ["longwatch/status"])


def test_a_start_clears_what_no_longer_exists_but_not_a_saved_stream_or_a_neighbours(broker, home, tmp_path):
    state = tmp_path / "state"
    with scripted_server(mqtt=broker.url + "/attic", streams=door("a bat")):
        eventually(lambda: len(discovered(home)) == 2)
    with scripted_server(mqtt=broker.url, state_dir=state, idle_seconds=1) as server:
        for name in ("kept.1", "gone.1"):
            server.watch(name)
        eventually(lambda: not server.names() and home.retained.get("longwatch/kept.1/status") == b"offline")
    (state / "gone.1.snapshot").unlink()
    assert {name for name, _ in discovered(home)} == {"door", "kept.1", "gone.1"}

    (backend := ScriptedBackend()).may_load.clear()
    options = {"state_dir": state, "max_streams": 1, "streams": door()}  # no room to restore it
    with scripted_server(backend, mqtt=broker.url, **options):
        eventually(lambda: home.retained["longwatch/status"] == b"online")
        backend.may_load.set()
        eventually(lambda: not any("gone" in topic for topic in home.retained))
    assert {("door", "a bat"), ("kept.1", "a dog appears")} < set(discovered(home))


def test_a_broker_that_comes_back_empty_gets_everything_and_the_visit_that_it_missed(tmp_path):
    broker = Mosquitto(tmp_path)
    with scripted_server(mqtt=broker.url, streams=door("a dog")) as server:
        with broker.running(), broker.listening() as home:
            eventually(lambda: len(discovered(home)) == 2)
        eventually(lambda: mqtt_status(server)["problem"])
        raise_alerts(server)
        server.backend.probability = 0.1
        server.post_frame("door")
        assert mqtt_status(server)["pending"] == 1 and server.metric("destinations_failing", kind="mqtt") == 1
        with broker.running(), broker.listening() as home:
            eventually(lambda: mqtt_status(server)["delivered"] == 1)
            eventually(lambda: len(discovered(home)) == 2 and "longwatch/door/picture" in home.retained)
            assert mqtt_status(server)["problem"] is None


def test_a_visit_that_is_over_before_it_is_sent_still_turns_the_sensor_on(broker, home, monkeypatch):
    with scripted_server(mqtt=broker.url, streams=door("a dog")) as server:
        topic = eventually(lambda: discovered(home).get(("door", "a dog")))["state_topic"]
        monkeypatch.setattr(stream.ServedStream, "memory", property(lambda _: stream.MemoryStatus()))
        raise_alerts(server)
        eventually(lambda: home.on(topic) == [b"OFF", b"ON", b"OFF"])


def test_a_visit_that_follows_another_at_once_turns_the_sensor_on_again(broker, home):
    with scripted_server(mqtt=broker.url, streams=door("a dog")) as server:
        topic = eventually(lambda: discovered(home).get(("door", "a dog")))["state_topic"]
        eventually(lambda: home.on(topic))
        for count in (1, 2):
            raise_alerts(server)
            eventually(lambda count=count: len(home.on("longwatch/door/alert")) == count)
        assert home.on(topic) == [b"OFF", b"ON", b"OFF", b"ON"]


def test_a_picture_that_was_forgotten_while_the_broker_was_down_is_erased_later(tmp_path):
    broker = Mosquitto(tmp_path)
    with scripted_server(mqtt=broker.url, streams=door("a dog")) as server:
        with broker.running(is_persistent=True):
            raise_alerts(server)
            eventually(lambda: mqtt_status(server)["delivered"])
        assert b"JFIF" in (tmp_path / "mosquitto.db").read_bytes()
        eventually(lambda: mqtt_status(server)["problem"])
        server.post("/v1/streams/door/forget").raise_for_status()
        with broker.running(is_persistent=True), broker.listening() as home:
            eventually(
                lambda: (
                    home.retained.get("longwatch/status") == b"online" and not mqtt_status(server)["problem"]
                )
            )
            home.publish("marker", b"1", qos=1)  # it comes back after all that was retained
            eventually(lambda: home.on("marker"))
            eventually(lambda: "longwatch/door/picture" not in home.retained)
        assert b"JFIF" not in (tmp_path / "mosquitto.db").read_bytes()


def test_a_wrong_password_is_named_as_the_problem(broker):
    with scripted_server(mqtt=broker.url.replace("s3cret", "wrong"), streams=door()) as server:
        assert (
            eventually(lambda: mqtt_status(server)["problem"]) == "it refused the connection: not authorized"
        )


def test_mqtts_connects_only_to_a_broker_whose_certificate_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    certificate, key = certificate_files(ServerOptions(tls=True))
    settings = (
        f"listener {(port := free_port())} 127.0.0.1\ncertfile {certificate}\nkeyfile {key or certificate}"
    )
    with Mosquitto(tmp_path, settings).running() as broker, broker.listening() as home:
        url = broker.url.replace("mqtt:", "mqtts:").replace(str(broker.port), str(port))
        with scripted_server(mqtt=url, streams=door()) as server:
            assert eventually(lambda: mqtt_status(server)["problem"]) == "its certificate isn't trusted"
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            eventually(lambda: home.retained.get("longwatch/status") == b"online")
