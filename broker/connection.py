"""An MQTT connection that comes back by itself."""

import asyncio
import contextlib
import math
import random
import socket
from collections.abc import Sequence
from typing import NamedTuple, Self

import aiomqtt
from aiomqtt.exceptions import MqttConnectError

from .permissions import Login

_NO_DELAY = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
_REFUSALS = 6  # a broker may still be reloading its table when a new login first knocks


class Refused(ConnectionError):
    """The broker turned down the login or a subscription."""


class Packet(NamedTuple):
    topic: str
    payload: bytes


class Connected:
    """The connection is up and subscribed, for the first time or again."""


class Connection:
    """Iterate over it to connect and receive. What is published while it is down waits until it is back."""

    def __init__(self, login: Login, filters: Sequence[str], will: Packet | None = None) -> None:
        self._login = login
        self._filters = filters
        self._will = will and aiomqtt.Will(will.topic, will.payload)
        self._outgoing: asyncio.Queue[tuple[str, bytes, int]] = asyncio.Queue()
        self._client: aiomqtt.Client | None = None
        self._session = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._client:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._outgoing.join()
        await self._disconnect()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Packet | Connected:
        while self._client:
            try:
                message = await anext(self._client.messages)
            except aiomqtt.MqttError:
                await self._disconnect()
            else:
                if not message.retain:  # a retained copy would arrive again with every reconnection
                    return Packet(message.topic.value, message.payload)
        await self._connect()
        return Connected()

    @property
    def is_up(self) -> bool:
        return self._client is not None

    def publish(self, topic: str, payload: bytes, qos: int = 0) -> None:
        self._outgoing.put_nowait((topic, payload, qos))

    async def _connect(self) -> None:
        delay, refusals = 0.05, 0
        while True:
            try:
                return await self._attempt()
            except aiomqtt.MqttError as error:
                await self._disconnect()
                refusals += isinstance(error, MqttConnectError)
                if refusals == _REFUSALS:
                    raise Refused(f"the broker refused the login of {self._login.username}: {error}") from None
            await asyncio.sleep(delay * random.uniform(0.5, 1.5))
            delay = min(delay * 2, 1.0)

    async def _attempt(self) -> None:
        login = self._login
        # A reused client can seem connected when it is not, so each attempt has a new one.
        client = aiomqtt.Client(
            login.host,
            login.port,
            username=login.username,
            password=login.password,
            identifier=login.client_id,
            will=self._will,
            socket_options=[_NO_DELAY],
        )
        await self._session.enter_async_context(client)
        granted = await client.subscribe([(topic, 1) for topic in self._filters])
        for topic, code in zip(self._filters, granted, strict=True):
            if code == 0x80:
                raise Refused(f"the broker refused {login.username} a subscription to {topic}")
        self._session.callback(asyncio.create_task(self._write(client)).cancel)
        self._client = client

    async def _write(self, client: aiomqtt.Client) -> None:
        with contextlib.suppress(aiomqtt.MqttError):  # the reader meets the same error, and reconnects
            while True:
                topic, payload, qos = await self._outgoing.get()
                try:
                    await client.publish(topic, payload, qos, timeout=math.inf)
                finally:
                    self._outgoing.task_done()

    async def _disconnect(self) -> None:
        self._client = None
        with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
            async with asyncio.timeout(1):
                await self._session.aclose()
