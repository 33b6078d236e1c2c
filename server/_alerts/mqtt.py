"""Sends alerts to an MQTT broker, and keeps its retained messages true to the streams."""

import asyncio
import json
import time
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from longwatch.server._alerts.addresses import read_broker
from longwatch.server._alerts.broker import Connection
from longwatch.server._alerts.courier import Courier, back_off
from longwatch.server._alerts.destination import DeliveryError, Destination
from longwatch.server._alerts.record import Record
from longwatch.server._alerts.store import AlertStore
from longwatch.server._alerts.topics import BIRTH_TOPIC, DISCOVERY, StreamView, Topics

TICK_SECONDS = 0.25
STEADY_SECONDS = 30  # a connection that ends sooner counts as a failure, and backs off further
MAX_FOUND_TOPICS = 10_000

Views = Callable[[], list[StreamView] | None]  # None while the model loads
Payload = str | Record  # a record stands for its picture


class Mqtt(Destination):
    kind = "mqtt"
    _courier: Courier  # these three once it runs
    _store: AlertStore
    _views: Views

    def __init__(self, url: str) -> None:
        super().__init__("mqtt", identity="")  # there is one, so a new password keeps what is owed
        self._broker = read_broker(url)
        self._topics = Topics(self._broker.prefix)
        self._connection: Connection | None = None
        self._retained: dict[str, Payload | None] = {}  # what the broker has; None if its content is unknown
        self._newly_on: set[str] = set()  # sensors whose alert is yet to be sent
        self._updating = asyncio.Lock()
        self._has_tried = asyncio.Event()

    async def send(self, record: Record, picture: bytes | None) -> None:
        await self._has_tried.wait()
        if (connection := self._connection) is None:
            raise DeliveryError(str(self._courier.problem))
        sensor = self._topics.of(record.stream, f"watches/{record.watch_id}")
        async with self._updating:
            if self._retained.get(sensor) == "ON" and sensor not in self._newly_on:  # for the visit before
                self._retained[sensor] = "OFF"
                await connection.publish(sensor, "OFF")
        await self._update(connection)  # so that the picture and the sensor come first
        self._newly_on.discard(sensor)
        if record.id in self._courier.queue:
            alert = json.dumps(record.describe())
            await connection.publish(self._topics.of(record.stream, "alert"), alert, retain=False)

    async def stay_connected(self, courier: Courier, store: AlertStore, views: Views) -> None:
        """Runs until cancelled."""
        self._courier, self._store, self._views = courier, store, views
        num_failures = 0
        while True:
            began_at = time.monotonic()
            try:
                await self._use_one_connection()
            except Exception as error:
                courier.report(str(DeliveryError.of(error)))
            self._has_tried.set()
            num_failures = 1 if time.monotonic() - began_at > STEADY_SECONDS else num_failures + 1
            await asyncio.sleep(back_off(num_failures))

    async def _use_one_connection(self) -> None:
        self._retained = {}  # the broker may have restarted
        connection = Connection(self._broker, (self._topics.status, "offline"), self._on_message)
        try:
            await connection.open([BIRTH_TOPIC, *self._topics.retained])
            await connection.publish(self._topics.status, "online")
            self._connection = connection
            self._courier.report(None)
            self._courier.retry_now()
            self._has_tried.set()
            while True:
                connection.check()
                await self._update(connection)
                await asyncio.sleep(TICK_SECONDS)
        finally:
            self._connection = None
            connection.close()

    def _on_message(self, message: MQTTMessage) -> None:
        if message.topic == BIRTH_TOPIC:
            if message.payload == b"online":
                self._retained |= {topic: None for topic in self._retained if topic.startswith(DISCOVERY)}
        elif message.retain and len(self._retained) < MAX_FOUND_TOPICS:
            self._retained.setdefault(message.topic, None)  # from an earlier connection, or an earlier run

    async def _update(self, connection: Connection) -> None:
        async with self._updating:
            if (views := self._views()) is None:
                return
            wanted, retained = self._wanted(views), self._retained
            unknown = {view.name for view in views if view.watches is None}
            for topic in retained.keys() - wanted.keys():
                if topic.endswith("/picture") or self._topics.stream_in(topic) not in unknown:
                    del retained[topic]
                    await connection.publish(topic, "")  # which erases it
            for topic, payload in wanted.items():
                if retained.get(topic) != payload:
                    retained[topic] = payload
                    if payload == "ON" and self._courier.queue:
                        self._newly_on.add(topic)
                    content = payload if isinstance(payload, str) else await self._store.picture(payload)
                    await connection.publish(topic, content or "")

    def _wanted(self, views: list[StreamView]) -> dict[str, Payload]:
        newest = {record.stream: record for record in self._store.log.of(None)}
        # A visit that was over before it could be sent still turns its sensor on.
        unsent = {(record.stream, record.watch_id) for record in self._courier.queue.values()}
        wanted: dict[str, Payload] = {}
        for view in views:
            name = view.name
            if view.watches is not None:
                wanted |= self._topics.discovery(name, view.watches)
            wanted[self._topics.of(name, "status")] = "online" if view.is_watching else "offline"
            if name in newest:
                wanted[self._topics.of(name, "picture")] = newest[name]
            for watch in view.watches or ():
                is_on = watch.is_on or (name, watch.id) in unsent
                wanted[self._topics.of(name, f"watches/{watch.id}")] = "ON" if is_on else "OFF"
        return wanted
