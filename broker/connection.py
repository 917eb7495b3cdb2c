"""An MQTT connection that reconnects by itself, to the next member of a cluster if there is one."""

import asyncio
import contextlib
import math
import random
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from .client import ConnectionLost, LoginRejected, MqttClient
from .framing import Packet, frame
from .permissions import Login

T = TypeVar("T")

_MOST_REJECTIONS = 6  # a broker may still be reloading its table when a new login is first tried
_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 1.0
_CLOSING_SECONDS = 1
_SUBSCRIPTION_QOS = 1
_SUBSCRIPTION_FAILED = 0x80
_FILTERS_AT_ONCE = 200


class Refused(ConnectionError):
    """The broker turned down the login or a subscription."""


class Connected:
    """The connection is up and subscribed, for the first time or again."""


class Connection:
    """A connection with `login`, subscribed to `filters`. The broker publishes `will` whenever it breaks.

    Iterate over it to connect and receive. It yields `Connected` each time that it comes up and a `Packet` for each
    message, and raises `Refused`. What is published while it is down waits until it is back. What was under way when
    it broke is lost, which `delivery` repairs.
    """

    def __init__(self, login: Login, filters: Sequence[str], will: Packet | None = None) -> None:
        self._login = login
        self._addresses = deque([(login.host, login.port), *login.fallbacks])
        self.filters = list(filters)
        """What it subscribes to each time that it connects."""
        self._will = will
        self._arrived: deque[Packet] = deque()
        self._frames: list[bytes] = []
        """What is written at the end of this turn of the event loop."""
        self._is_gathering = False
        self._queue: asyncio.Queue[tuple[str, bytes, int]] = asyncio.Queue()
        """What has to wait: for the connection, for its acknowledgement, or behind one that does."""
        self._queued_count = 0
        """The length of the queue, and the one that is being published."""
        self._client: MqttClient | None = None
        self._cleanup = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._write_frames()
        if self._client:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await self._queue.join()
        await self._disconnect()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Packet | Connected:
        if self._client and not self._arrived:
            try:
                await self._client.wait_for_packet()
            except ConnectionLost:
                await self._disconnect()
        if self._arrived:
            return self._arrived.popleft()
        await self._connect()
        return Connected()

    @property
    def is_up(self) -> bool:
        """Whether it is connected and subscribed, as far as it knows."""
        return self._client is not None

    @property
    def has_more(self) -> bool:
        """Whether the next packet is here already, so that taking it lets no other task run."""
        return bool(self._arrived)

    def publish(self, topic: str, payload: bytes, qos: int = 0) -> None:
        """Send `payload` on `topic` at `qos`, without waiting. Messages leave in the order of these calls."""
        if qos or self._queued_count or not self._client:
            self._queued_count += 1
            self._queue.put_nowait((topic, payload, qos))
            return
        if not self._frames and not self._is_gathering:
            asyncio.get_running_loop().call_soon(self._write_frames)
        self._frames.append(frame(topic, payload))

    async def subscribe(self, filters: Sequence[str]) -> None:
        """Add to `filters`. Returns once the broker has them, or at once if they go with the next connection."""
        self.filters += filters
        if self._client:
            with contextlib.suppress(ConnectionLost):
                await self._subscribe(self._client, filters)

    def answer(self, handle: Callable[[T], None], received: T) -> None:
        """Call `handle` with `received`, and write what it publishes at once, which saves a turn of the event loop."""
        self._is_gathering = True
        try:
            handle(received)
        finally:
            self._is_gathering = False
            self._write_frames()

    def _write_frames(self) -> None:
        frames = self._frames
        self._frames = []
        if frames and self._client:
            self._client.write(frames)

    async def _connect(self) -> None:
        delay = _FIRST_RETRY_SECONDS
        rejections = 0
        while True:
            try:
                return await self._connect_once()
            except ConnectionLost as error:
                await self._disconnect()
                self._addresses.rotate(-1)
                if isinstance(error, LoginRejected):
                    rejections += 1
                if rejections == _MOST_REJECTIONS:
                    raise Refused(f"the broker refused the login of {self._login.username}: {error}") from None
            await asyncio.sleep(delay * random.uniform(0.5, 1.5))  # so that the nodes do not all return at once
            delay = min(delay * 2, _LONGEST_RETRY_SECONDS)

    async def _connect_once(self) -> None:
        login = self._login
        # A reused client can seem connected when it is not, so each attempt has a new one.
        client = MqttClient(login, self._addresses[0], self._will, self._arrived)
        await self._cleanup.enter_async_context(client)
        await self._subscribe(client, self.filters)
        publishing = asyncio.create_task(self._publish_queued(client))
        self._cleanup.callback(publishing.cancel)
        self._client = client

    async def _subscribe(self, client: MqttClient, filters: Sequence[str]) -> None:
        """`filters` may grow in the meantime."""
        done = 0
        while batch := filters[done : done + _FILTERS_AT_ONCE]:
            done += len(batch)
            wanted = [(topic, _SUBSCRIPTION_QOS) for topic in batch]
            granted = await client.subscribe(wanted)
            for topic, code in zip(batch, granted, strict=True):
                if code == _SUBSCRIPTION_FAILED:
                    raise Refused(f"the broker refused {self._login.username} a subscription to {topic}")

    async def _publish_queued(self, client: MqttClient) -> None:
        with contextlib.suppress(ConnectionLost):  # the reader meets the same error, and reconnects
            while True:
                topic, payload, qos = await self._queue.get()
                try:
                    if qos:
                        await client.publish(topic, payload, qos, timeout=math.inf)
                    else:
                        client.write([frame(topic, payload)])
                finally:
                    self._queued_count -= 1
                    self._queue.task_done()

    async def _disconnect(self) -> None:
        self._client = None
        with contextlib.suppress(ConnectionLost, TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await self._cleanup.aclose()
