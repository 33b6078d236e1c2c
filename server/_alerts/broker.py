"""One connection to an MQTT broker. paho's own thread does the networking, and can't hold up an exit."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from longwatch.server._alerts.addresses import Broker
from longwatch.server._alerts.destination import DeliveryError
from longwatch.server._alerts.waiting import on_own_thread

KEEPALIVE_SECONDS = 20  # the broker sends the will after half as long again
TIMEOUT_SECONDS = 15
CONNECTING = 0  # stands in for a message's number, which is never 0


class Connection:
    """Used from the event loop, where `on_message` runs too. After any error it is of no more use."""

    def __init__(
        self, broker: Broker, will: tuple[str, str], on_message: Callable[[paho.MQTTMessage], None]
    ) -> None:
        self._broker, self._will = broker, will
        self._loop = asyncio.get_running_loop()
        self._replies: dict[int, asyncio.Future[None]] = {}  # that are awaited, by message number
        self._failure: DeliveryError | None = None
        self._client = client = paho.Client(
            CallbackAPIVersion.VERSION2, f"longwatch-{broker.prefix}", reconnect_on_failure=False
        )
        client.username_pw_set(broker.username, broker.password)
        client.will_set(*will, qos=1, retain=True)
        client.on_connect = lambda _c, _u, _f, reason, _p: self._on_loop(self._connected, reason)
        client.on_disconnect = lambda *_: self._on_loop(self._fail, "the connection was lost")
        client.on_publish = lambda _c, _u, number, _r, _p: self._on_loop(self._replied, number)
        client.on_message = lambda _c, _u, message: self._on_loop(on_message, message)

    async def open(self, subscriptions: list[str]) -> None:
        await on_own_thread(self._connect)
        self._client.loop_start()
        await self._reply(CONNECTING)
        self._client.subscribe([(topic, 0) for topic in subscriptions])

    def _connect(self) -> None:
        if self._broker.is_secure:
            self._client.tls_set()
        self._client.connect(self._broker.host, self._broker.port, KEEPALIVE_SECONDS)

    async def publish(self, topic: str, payload: str | bytes, retain: bool = True) -> None:
        """Returns once the broker has it."""
        self.check()
        await self._reply(self._client.publish(topic, payload, qos=1, retain=retain).mid)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """A broker drops the will of a client that says goodbye, so that is sent first."""
        self._fail("the connection is closed")
        client = self._client
        # They make a cycle, which would keep its sockets open until the next collection.
        client.on_connect = client.on_disconnect = client.on_publish = client.on_message = None
        client.publish(*self._will, retain=True)
        client.disconnect()

    async def _reply(self, number: int) -> None:
        self._replies[number] = reply = self._loop.create_future()
        try:
            if not (await asyncio.wait([reply], timeout=TIMEOUT_SECONDS))[0]:
                self._fail("it didn't answer in time")
        finally:
            del self._replies[number]
        self.check()

    def _on_loop(self, function: Callable[..., None], *arguments: Any) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def _connected(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._fail(f"it refused the connection: {str(reason).lower()}")
        self._replied(CONNECTING)

    def _replied(self, number: int) -> None:
        if (reply := self._replies.get(number)) and not reply.done():
            reply.set_result(None)

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or DeliveryError(cause)
        for number in self._replies:
            self._replied(number)
