"""Webhooks and Apprise, and the queue that each destination has. The engine is scripted."""

import base64
import datetime
import io
import itertools
import json
import logging
import time

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from longwatch.engine import InputError
from longwatch.server._alerts import check_destination, courier
from longwatch.server._api import certificate_files
from longwatch.server._base import limits
from longwatch.server._options import ServerOptions
from support.receivers import http_receiver, mail_receiver, silent_receiver
from support.serving import door, eventually, free_port, raise_alerts, scripted_server

SECRET = "whsec_" + base64.b64encode(b"s3cret" * 4).decode()
MARKUP = "<b>dog</b> *and* [cat](http://127.0.0.1) @everyone\r\nBcc: bob@example.com"


@pytest.fixture
def whole_log(caplog):
    """All that reaches the root logger, at any level. `caplog` also hears those that don't pass theirs on."""
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(handler := logging.StreamHandler(io.StringIO()))
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)


def hooked(*receivers, **options):
    webhooks = tuple(f"http://{each.address}/s3cret" for each in receivers)
    return scripted_server(streams=door("a dog", webhooks=webhooks), **options)


def first_destination(server):
    return server.status("door")["deliveries"][0]


@pytest.mark.parametrize("secret", [SECRET, None])
def test_a_webhook_follows_the_specification_and_gets_only_its_own_stream(secret):
    with http_receiver() as hook, hooked(hook, hook, webhook_secret=secret) as server:
        server.watch("gate")
        raise_alerts(server, stream="gate"), raise_alerts(server)
        eventually(lambda: first_destination(server)["delivered"])
        [request], alert = hook.received, server.past_alerts()[0]
        assert (len(server.status("door")["deliveries"]), server.status("gate")["deliveries"]) == (1, [])
        assert server.metric("deliveries_total", kind="webhook", outcome="delivered") == 1
    body = json.loads(request.body)
    assert (body["type"], body["data"]) == ("alert", alert)
    assert datetime.datetime.fromisoformat(body["timestamp"]).timestamp() == pytest.approx(
        alert["unix_time"], abs=0.01
    )
    assert request.headers["webhook-id"] and abs(int(request.headers["webhook-timestamp"]) - time.time()) < 60
    if secret:
        assert Webhook(secret).verify(request.body, dict(request.headers)) == body
        with pytest.raises(WebhookVerificationError):
            Webhook(b"another").verify(request.body, dict(request.headers))
    else:
        assert "webhook-signature" not in request.headers


def test_failed_tries_back_off_show_in_the_status_and_keep_their_order_and_id(caplog):
    with http_receiver(503) as hook, hooked(hook) as server:
        raise_alerts(server, 3)
        eventually(lambda: len(hook.received) >= 5)
        pauses = [later.at - each.at for each, later in itertools.pairwise(hook.received[:5])]
        assert all(pause >= least for pause, least in zip(pauses, (0.04, 0.08, 0.16, 0.32), strict=True))
        problem = "it answered 503 Service Unavailable"
        assert first_destination(server) == {
            **{"name": "webhook 1 of door", "kind": "webhook", "problem": problem},
            **{"pending": 3, "delivered": 0, "dropped": 0},
        }
        gauges = ("deliveries_pending", "destinations_failing")
        assert [server.metric(name, kind="webhook") for name in gauges] == [3, 1]
        assert server.metric("deliveries_total", kind="webhook", outcome="failed") >= 4

        hook.status = 200
        eventually(lambda: first_destination(server)["delivered"] == 3)
        assert [each["data"] for each in hook.accepted()] == server.past_alerts()[::-1]
        assert len({each.headers["webhook-id"] for each in hook.received}) == 3
        assert [server.metric(name, kind="webhook") for name in gauges] == [0, 0]
    assert caplog.text.count(problem) == 1


def test_a_redirect_is_a_failure_and_retry_after_is_heeded():
    with http_receiver() as elsewhere, http_receiver(307) as hook, hooked(hook) as server:
        hook.headers = {"Location": f"http://{elsewhere.address}/", "Retry-After": "1"}
        raise_alerts(server)
        eventually(lambda: len(hook.received) >= 2)
        assert hook.received[1].at - hook.received[0].at >= 1 and not elsewhere.received
        assert "redirects aren't followed" in first_destination(server)["problem"]


def test_a_webhook_on_this_machine_is_trusted_by_ssl_cert_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    certificate = certificate_files(ServerOptions(tls=True))
    with (
        http_receiver(certificate=certificate) as hook,
        scripted_server(streams=door("a dog", webhooks=(f"https://{hook.address}",))) as server,
    ):
        raise_alerts(server)
        assert eventually(lambda: first_destination(server)["problem"]) == "its certificate isn't trusted"
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        eventually(hook.accepted, 30)


def test_an_alert_that_is_refused_does_not_block_the_next():
    with http_receiver(lambda _: 422 if len(hook.received) < 3 else 200) as hook, hooked(hook) as server:
        raise_alerts(server, 2)
        eventually(lambda: first_destination(server)["delivered"])
        assert [each["data"] for each in hook.accepted()] == server.past_alerts()[:1]
        assert first_destination(server)["dropped"] == 1


def test_a_queue_is_bounded_in_length_and_in_age(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PENDING_DELIVERIES", 2)
    with http_receiver(500) as hook, hooked(hook) as server:
        raise_alerts(server, 5)
        assert [first_destination(server)[key] for key in ("pending", "dropped")] == [2, 3]
        eventually(
            lambda: hook.received and json.loads(hook.received[-1].body)["data"] == server.past_alerts()[1]
        )
        monkeypatch.setattr(limits, "MAX_DELIVERY_SECONDS", 0)
        eventually(lambda: server.metric("deliveries_total", kind="webhook", outcome="dropped") == 5)
        assert len(server.past_alerts()) == 5


def test_after_a_restart_each_destination_gets_only_what_it_is_owed(tmp_path, caplog):
    with http_receiver() as well, http_receiver(500) as ill, http_receiver(500) as removed:
        with hooked(well, ill, removed, state_dir=tmp_path) as server:
            raise_alerts(server, 2)
            eventually(lambda: first_destination(server)["delivered"] == 2 and ill.received)
        ill.status = 200
        with hooked(ill, well, state_dir=tmp_path) as server:
            eventually(lambda: first_destination(server)["delivered"] == 2)
    assert ill.accepted() == well.accepted()
    assert {each.headers["webhook-id"] for each in ill.received} == {
        each.headers["webhook-id"] for each in well.received
    }
    assert [path.suffixes[0] for path in tmp_path.glob("alerts/*.pending")] == [".visit"]
    assert caplog.text.count("were owed") == 1 and "2 alerts were owed" in caplog.text


@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("POST", "/forget")])
def test_erasing_calls_off_what_is_owed(tmp_path, method, route):
    with http_receiver(500) as hook, hooked(hook, state_dir=tmp_path) as server:
        hook.headers = {"Retry-After": "2"}  # so that no try is under way below
        raise_alerts(server, 2)
        eventually(lambda: first_destination(server)["problem"])
        server.request(method, f"/v1/streams/door{route}").raise_for_status()
        assert first_destination(server)["pending"] == 0 and not (tmp_path / "alerts").exists()
        hook.status = 200
        raise_alerts(server)
        eventually(hook.accepted)
        assert [each["data"] for each in hook.accepted()] == server.past_alerts()


def test_hanging_receivers_hold_up_neither_video_answers_others_nor_shutdown(monkeypatch):
    monkeypatch.setattr(courier, "SLOW_SECONDS", 0.1)
    with silent_receiver() as silent, http_receiver() as hook:
        webhooks = (*(f"http://{silent}/{number}" for number in range(40)), f"http://{hook.address}")
        options = {"notify": (f"json://{silent}/?rto=60",), "mqtt": f"mqtts://{silent}"}
        with scripted_server(streams=door("a dog", webhooks=webhooks), **options) as server:
            began_at = time.monotonic()
            raise_alerts(server, 3)
            assert server.ask("door").is_success
            eventually(lambda: len(hook.received) == 3)
            eventually(
                lambda: sum(bool(each["problem"]) for each in server.status("door")["deliveries"]) == 42
            )
        assert time.monotonic() - began_at < 12  # the shortest time-out is 15 s


def test_no_secret_reaches_a_log_or_the_status(whole_log):
    dead = f"127.0.0.1:{free_port()}"
    with http_receiver(401) as receiver:
        places = [f"ann:s3cret@{address}/s3cret?key=s3cret" for address in (dead, receiver.address)]
        with scripted_server(
            streams=door("a dog", webhooks=tuple(f"http://{each}" for each in places)),
            notify=tuple(f"json://{each}" for each in places),
            mqtt=f"mqtt://ann:s3cret@{dead}",
            webhook_secret=SECRET,
        ) as server:
            raise_alerts(server)
            eventually(lambda: all(each["problem"] for each in server.status("door")["deliveries"]))
            problems = {each["name"]: each["problem"] for each in server.status("door")["deliveries"]}
            metrics = server.get("/metrics").text
    assert problems == {
        "notify 1 (JSON)": "it can't be reached, or didn't answer in time",
        "notify 2 (JSON)": "it answered 401 Unauthorized",
        "webhook 1 of door": "connection refused",
        "webhook 2 of door": "it answered 401 Unauthorized",
        "mqtt": "connection refused",
    }
    assert all(name in whole_log() for name in problems)
    assert "s3cret" not in whole_log() + metrics and SECRET[6:] not in whole_log()


@pytest.mark.parametrize(
    ("kind", "url", "cause"),
    [
        ("notify", "s3cret", "must be an Apprise URL"),
        ("notify", "pigeon://s3cret", "no service that Apprise knows"),
        ("notify", "tgram://s3cret", "not a complete Telegram URL"),
        ("notify", "https://127.0.0.1/s3cret", "webhooks"),
        ("mqtt", "tcp://ann:s3cret@127.0.0.1", "must be mqtt"),
        ("mqtt", "mqtt://ann:s3cret/@127.0.0.1", "%2F"),
        ("mqtt", "mqtt://ann:s3cret@127.0.0.1/a/+", "prefix"),
        ("webhook", "ftp://127.0.0.1/s3cret", "http://"),
        ("webhook", "http://127.0.0.1:99999/s3cret", "port"),
        ("webhook", "http://127.0.0.1/s3cret\n", "control character"),
        ("webhook_secret", "my s3cret", "base64"),
        ("webhook_secret", "whsec_", "base64"),
    ],
)
def test_a_bad_destination_is_refused_by_its_cause_alone(kind, url, cause, whole_log):
    with pytest.raises(InputError, match=cause) as refusal:
        check_destination(kind, url)
    assert "s3cret" not in str(refusal.value) + whole_log()


def notified(url, is_done):
    """The picture of one alert, whose condition is markup, once it has gone to `url`."""
    with scripted_server(notify=(url,)) as server:
        server.watch("door", MARKUP)
        raise_alerts(server)
        eventually(is_done)
        return server.get(server.past_alerts()[0]["picture"]).content


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("text", "<b>dog</b> *and* [cat]("),
        ("html", "&lt;b&gt;dog&lt;/b&gt;"),
        ("markdown", r"\*and\* \[cat\]\("),
    ],
)
def test_a_notification_has_the_picture_and_users_words_as_text(form, expected):
    with http_receiver() as phone:
        picture = notified(f"json://{phone.address}/?format={form}", phone.accepted)
    [message] = phone.accepted()
    assert (
        message["title"] == "Longwatch: door"
        and expected in message["message"]
        and "grey" in message["message"]
    )
    [attachment] = message["attachments"]
    assert (attachment["mimetype"], base64.b64decode(attachment["base64"])) == ("image/jpeg", picture)


@pytest.mark.parametrize("takes_pictures", [True, False])
def test_ntfy_gets_the_picture_or_else_the_words_and_no_icon_from_outside(takes_pictures):
    with http_receiver(
        lambda request: 400 if "filename" in request.path and not takes_pictures else 200
    ) as ntfy:
        picture = notified(f"ntfy://{ntfy.address}/door", lambda: len(ntfy.received) == 2 - takes_pictures)
    assert ntfy.received[0].body == picture and "X-Icon" not in ntfy.received[0].headers
    assert takes_pictures or "dog" in ntfy.accepted()[0]["message"]


def test_mail_has_the_picture_and_no_header_of_the_users_making():
    with mail_receiver() as smtp:
        url = f"mailto://{smtp.address}?from=door@example.com&to=ann@example.com"
        picture = notified(url, lambda: smtp.received)
    [mail] = smtp.received
    assert (mail["subject"], mail["bcc"]) == ("Longwatch: door", None)
    assert (
        mail.get_body().get_content_type() == "text/plain" and "<b>dog</b>" in mail.get_body().get_content()
    )
    assert [each.get_content() for each in mail.iter_attachments()] == [picture]


def test_a_chat_that_reads_all_text_as_markdown_gets_it_quoted_and_mentions_nobody():
    with http_receiver() as chat:
        notified(f"mmost://{chat.address}/token", chat.accepted)
    words = chat.accepted()[0]["text"].splitlines()[1]
    assert words.startswith("`<b>dog") and words.endswith("`") and "@everyone" not in words
