"""What alerts are sent to in tests, all on loopback."""

import contextlib
import email
import email.policy
import getpass
import http.server
import json
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from types import SimpleNamespace

import paho.mqtt.client as paho

from support.needs import need_program
from support.serving import eventually, free_port, is_listening, running


@contextlib.contextmanager
def _serving(handler, certificate=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.daemon_threads, server.address = True, f"127.0.0.1:{server.server_address[1]}"
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Http(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, at=time.monotonic())
        request.status = self.server.status(request) if callable(self.server.status) else self.server.status
        self.server.received.append(request)
        self.send_response(request.status)
        for name, value in {"Content-Length": "0", **self.server.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def http_receiver(status=200, certificate=None):
    """Has its `address` and the requests `received`. Set the `status` and `headers` of its replies."""
    with _serving(_Http, certificate) as server:
        server.status, server.headers = status, {}
        server.accepted = lambda: [json.loads(each.body) for each in server.received if each.status == 200]
        yield server


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                message = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(message, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def mail_receiver():
    return _serving(_Smtp)


@contextlib.contextmanager
def silent_receiver():
    """The address of something that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


class Mosquitto:
    """A real broker, with a password."""

    def __init__(self, folder, settings=""):
        self.port = free_port()
        self.url = f"mqtt://ann:s3cret%2F@127.0.0.1:{self.port}"
        self._folder, self._settings = folder, settings
        (folder / "passwords").touch(0o600)
        subprocess.run(
            [need_program("mosquitto_passwd"), "-b", folder / "passwords", "ann", "s3cret/"], check=True
        )

    @contextlib.contextmanager
    def running(self, is_persistent=False):
        (config := self._folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file {self._folder}/passwords\n"
            f"persistence {str(is_persistent).lower()}\npersistence_location {self._folder}/\n"
            f"listener {self.port} 127.0.0.1\n{self._settings}\n"
        )
        with running([need_program("mosquitto"), "-c", config], stderr=subprocess.DEVNULL) as process:
            eventually(lambda: is_listening(self.port))
            yield self
            process.terminate()  # so that it saves
            process.wait()

    @contextlib.contextmanager
    def listening(self):
        """A client of every topic. It has the `messages` so far, and what the broker has `retained`."""
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        client.messages, client.retained, is_subscribed = [], {}, threading.Event()
        client.on = lambda topic: [payload for each, payload in client.messages if each == topic]

        def on_message(_client, _data, message):
            if message.retain:
                changed = {**client.retained, message.topic: message.payload}
                client.retained = {topic: payload for topic, payload in changed.items() if payload}
            client.messages.append((message.topic, message.payload))

        client.on_message, client.on_subscribe = on_message, lambda *_: is_subscribed.set()
        client.username_pw_set("ann", "s3cret/")
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", options=paho.SubscribeOptions(qos=1, retainAsPublished=True))
        client.loop_start()
        try:
            assert is_subscribed.wait(60)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()
