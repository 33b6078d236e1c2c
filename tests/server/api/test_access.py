import asyncio
import socket
import ssl

import httpx
import pytest

from longwatch.engine import InputError
from longwatch.replay._rtc.publishing import publish
from longwatch.server._api.tls import certificate_files
from longwatch.server._options import ServerOptions
from support.serving import Client, encoded, scripted_server

TOKEN = "open-sesame"
OTHER_SITE = "http://other.test"
ROUTES = [
    *(("GET", path) for path in ("/", "/config", "/theme.css", "/gradio_api/info", "/gradio_api/queue/data")),
    *(
        ("GET", path)
        for path in ("/metrics", "/v1/models", "/v1/streams", "/v1/streams/door", "/not-a-route")
    ),
    *(("GET", f"/page/{path}") for path in ("status", "previews/door", "files/page.js", "chats/door")),
    *(("GET", f"/page/{path}") for path in ("pictures/door?at=0", "moments/door/0")),
    *(("GET", f"/v1/streams/door/{path}") for path in ("timeline", "thumbnails/0.jpg", "watches", "alerts")),
    *(("GET", path) for path in ("/v1/alerts", "/v1/alerts/1/picture")),
    *(("POST", f"/v1/streams/door/{path}") for path in ("forget", "watches")),
    *(("POST", path) for path in ("/whip/door", "/v1/streams/door/frames", "/v1/chat/completions")),
    *(("POST", path) for path in ("/page/uploads/door", "/page/chats/door", "/gradio_api/queue/join")),
    *(("DELETE", path) for path in ("/v1/streams/door", "/whip/door/session", "/v1/streams/door/watches/1")),
]


@pytest.fixture(scope="module")
def guarded():
    with scripted_server(token=TOKEN) as server:
        server.post_frame("door").raise_for_status()
        yield server


@pytest.fixture
def stranger(guarded):
    with Client(guarded.url) as client:
        yield client


def statuses(client, **headers):
    return {client.request(method, path, headers=headers).status_code for method, path in ROUTES}


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xe9"]
)
def test_every_route_needs_the_token(guarded, stranger, authorization):
    assert statuses(stranger, Authorization=authorization) == {401}
    assert guarded.status("door")["frames_ingested"] == 1


def test_probes_preflight_and_login_stay_open(stranger):
    assert [stranger.get(path).status_code for path in ("/healthz", "/readyz", "/login")] == [200] * 3
    asks = {"Origin": OTHER_SITE, "Access-Control-Request-Headers": "authorization"}
    preflight = stranger.options("/whip/door", headers=asks)
    assert preflight.is_success and preflight.headers["Access-Control-Allow-Headers"] == "authorization"
    assert "Access-Control-Allow-Credentials" not in preflight.headers


@pytest.mark.slow
def test_the_token_works_from_any_site_and_for_whip(guarded, clip):
    reply = guarded.get("/v1/streams", headers={"Origin": OTHER_SITE, "Host": "any.test"})
    assert reply.status_code == 200 and "Location" in reply.headers["Access-Control-Expose-Headers"]
    asyncio.run(publish(clip, f"{guarded.url}/whip/gate", token=TOKEN))
    assert guarded.wait_for("gate", "idle", frames=1)


def test_the_login_cookie_works_for_our_page_only(stranger):
    assert stranger.get("/?stream=door", headers={"Accept": "text/html"}).headers["Location"] == (
        "/login?stream=door"
    )
    assert stranger.post("/login", data={"token": "guess"}).status_code == 401
    assert not stranger.cookies
    reply = stranger.post("/login?stream=door", data={"token": TOKEN})
    assert reply.headers["Location"] == "/?stream=door"
    assert "HttpOnly" in reply.headers["Set-Cookie"] and TOKEN not in reply.headers["Set-Cookie"]
    assert stranger.get("/config", headers={"Origin": stranger.url}).status_code == 200
    assert statuses(stranger, Origin="http://127.0.0.1:1") == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": OTHER_SITE},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.test", "Origin": OTHER_SITE},
        {"Host": "localhost.other.test"},
        {"Host": "["},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
    ids=str,
)
def test_without_a_token_other_sites_are_still_refused(server, headers):
    server.post_frame("door")
    assert statuses(server, **headers) == {403}
    assert "Access-Control-Allow-Origin" not in server.options("/whip/door", headers=headers).headers
    assert server.status("door")["frames_ingested"] == 1


def test_our_own_page_and_links_to_it_are_welcome(server):
    own = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}  # as through an SSH tunnel
    assert server.post("/v1/streams/door/frames", content=encoded(), headers=own).status_code == 200
    page = server.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.status_code == 200 and page.headers["X-Frame-Options"] == "DENY"


def test_gradio_stores_serves_and_fetches_nothing(server, clip):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/clip"
        for path in (f"file={clip}", f"file={url}", f"proxy={url}"):
            assert server.get(f"/gradio_api/{path}").status_code == 404
        assert server.post("/gradio_api/upload", files={"files": b"notes"}).status_code == 404
        file = {"path": url, "meta": {"_type": "gradio.FileData"}}
        call = {"data": ["door", False, file, None], "fn_index": 0, "session_hash": "a"}
        assert server.post("/gradio_api/queue/join", json=call).status_code == 404
    for name, status in (("page.js", 200), ("login.html", 404), ("..%2Froutes.py", 404)):
        assert server.get(f"/page/files/{name}").status_code == status


@pytest.mark.slow
def test_publish_trusts_the_certificate_that_it_is_given(tmp_path, monkeypatch, clip):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    certificate = tmp_path / "longwatch/certificate.pem"
    with scripted_server(tls=True, verify=lambda: ssl.create_default_context(cafile=certificate)) as server:
        for trusted, fault in [
            ("", "CERTIFICATE_VERIFY_FAILED.*SSL_CERT_FILE"),
            (tmp_path / "gone.pem", "No such file"),
            (clip, "no PEM certificate"),
        ]:
            monkeypatch.setenv("SSL_CERT_FILE", str(trusted))
            with pytest.raises(InputError, match=fault):
                asyncio.run(publish(clip, f"{server.url}/whip/gate"))
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        asyncio.run(publish(clip, f"{server.url}/whip/gate"))
        assert server.wait_for("gate", "idle", frames=1)


def test_tls_with_a_generated_certificate_and_then_with_it_as_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    certificate, key = tmp_path / "longwatch/certificate.pem", tmp_path / "longwatch/key.pem"

    def trust():
        return ssl.create_default_context(cafile=certificate)

    with scripted_server(tls=True, token=TOKEN, allowed_hosts=("cams.test",), verify=trust) as server:
        assert server.url.startswith("https://")
        assert "Secure" in server.post("/login", data={"token": TOKEN}).headers["Set-Cookie"]
        with Client(server.url) as distrustful, pytest.raises(httpx.ConnectError, match="CERTIFICATE"):
            distrustful.get("/healthz")
    assert key.stat().st_mode & 0o077 == 0

    generated = certificate.read_bytes()
    assert certificate_files(ServerOptions(tls=True)) == (certificate, key)
    assert certificate.read_bytes() == generated
    certificate_files(ServerOptions(tls=True, allowed_hosts=("new.test",)))
    assert certificate.read_bytes() != generated

    with scripted_server(
        tls_cert=certificate, tls_key=key, allowed_hosts=("cams.test",), verify=trust
    ) as server:
        assert server.get("/v1/streams", headers={"Host": "cams.test"}).status_code == 200
        assert server.get("/v1/streams", headers={"Origin": "https://cams.test"}).status_code == 200
