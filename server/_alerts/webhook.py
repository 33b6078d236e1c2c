"""Webhooks, after https://www.standardwebhooks.com."""

import datetime
import json

import httpx
import standardwebhooks

from longwatch.replay._http import is_loopback
from longwatch.server._alerts.addresses import read_secret, read_webhook
from longwatch.server._alerts.destination import DeliveryError, Destination
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.waiting import on_own_thread

TIMEOUT_SECONDS = 15


class Webhook(Destination):
    kind = "webhook"

    def __init__(self, number: int, url: str, stream: str, secret: str | None) -> None:
        super().__init__(f"webhook {number} of {stream}", url, stream)
        self._url = url
        self._may_use_proxy = not is_loopback(str((parts := read_webhook(url)).hostname))
        self._is_secure = parts.scheme == "https"
        self._signer = None if secret is None else standardwebhooks.Webhook(read_secret(secret))

    async def send(self, record: Record, picture: bytes | None) -> None:
        await on_own_thread(lambda: self._post(record))

    def _post(self, record: Record) -> None:
        now = datetime.datetime.now(datetime.UTC)
        body = json.dumps(
            {"type": "alert", "timestamp": record.happened_at.isoformat(), "data": record.describe()}
        )
        headers = {
            "content-type": "application/json",
            "user-agent": "Longwatch",
            "webhook-id": record.message_id,
            "webhook-timestamp": str(int(now.timestamp())),
        }
        if self._signer:
            headers["webhook-signature"] = self._signer.sign(record.message_id, now, body)
        # Left to itself, httpx would ignore SSL_CERT_FILE wherever it ignores the proxy.
        trusted = httpx.create_ssl_context(trust_env=self._is_secure)
        with (
            httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=self._may_use_proxy, verify=trusted) as client,
            client.stream("POST", self._url, content=body, headers=headers) as reply,
        ):
            if not reply.is_success:  # its body is never read
                asked = reply.headers.get("retry-after", "")
                raise DeliveryError.of_status(reply.status_code, float(asked) if asked.isdecimal() else 0)
