"""An MQTT connection that comes back by itself."""

import asyncio
import contextlib
import math
import random
from collections import deque
from collections.abc import Sequence
from typing import Self

from .client import Client, Lost, Packet, Rejected, frame
from .permissions import Login

_REFUSALS = 6  # a broker may still be reloading its table when a new login first knocks


class Refused(ConnectionError):
    """The broker turned down the login or a subscription."""


class Connected:
    """The connection is up and subscribed, for the first time or again."""


class Connection:
    """Iterate over it to connect and receive. What is published while it is down waits until it is back."""

    def __init__(self, login: Login, filters: Sequence[str], will: Packet | None = None) -> None:
        self._login = login
        self._addresses = deque([(login.host, login.port), *login.fallbacks])
        self._filters = filters
        self._will = will
        self._arrived: deque[Packet] = deque()
        self._frames: list[bytes] = []
        """What is written at the end of this turn of the event loop."""
        self._outgoing: asyncio.Queue[tuple[str, bytes, int]] = asyncio.Queue()
        """What has to wait: for the connection, for its acknowledgement, or behind one that does."""
        self._unsent = 0
        self._client: Client | None = None
        self._session = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._write_frames()
        if self._client:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._outgoing.join()
        await self._disconnect()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Packet | Connected:
        if self._client and not self._arrived:
            try:
                await self._client.arrival()
            except Lost:
                await self._disconnect()
        if self._arrived:
            return self._arrived.popleft()
        await self._connect()
        return Connected()

    @property
    def is_up(self) -> bool:
        return self._client is not None

    @property
    def has_more(self) -> bool:
        """Whether the next packet is here already, so that taking it lets no other task run."""
        return bool(self._arrived)

    def publish(self, topic: str, payload: bytes, qos: int = 0) -> None:
        if qos or self._unsent or not self._client:
            self._unsent += 1
            self._outgoing.put_nowait((topic, payload, qos))
            return
        if not self._frames:
            asyncio.get_running_loop().call_soon(self._write_frames)
        self._frames.append(frame(topic, payload))

    def _write_frames(self) -> None:
        frames, self._frames = self._frames, []
        if frames and self._client:
            self._client.write(frames)

    async def _connect(self) -> None:
        delay, refusals = 0.05, 0
        while True:
            try:
                return await self._attempt()
            except Lost as error:
                await self._disconnect()
                self._addresses.rotate(-1)
                refusals += isinstance(error, Rejected)
                if refusals == _REFUSALS:
                    raise Refused(f"the broker refused the login of {self._login.username}: {error}") from None
            await asyncio.sleep(delay * random.uniform(0.5, 1.5))
            delay = min(delay * 2, 1.0)

    async def _attempt(self) -> None:
        login = self._login
        # A reused client can seem connected when it is not, so each attempt has a new one.
        client = Client(login, self._addresses[0], self._will, self._arrived)
        await self._session.enter_async_context(client)
        granted = await client.subscribe([(topic, 1) for topic in self._filters])
        for topic, code in zip(self._filters, granted, strict=True):
            if code == 0x80:
                raise Refused(f"the broker refused {login.username} a subscription to {topic}")
        self._session.callback(asyncio.create_task(self._write(client)).cancel)
        self._client = client

    async def _write(self, client: Client) -> None:
        with contextlib.suppress(Lost):  # the reader meets the same error, and reconnects
            while True:
                topic, payload, qos = await self._outgoing.get()
                try:
                    if qos:
                        await client.publish(topic, payload, qos, timeout=math.inf)
                    else:
                        client.write([frame(topic, payload)])
                finally:
                    self._unsent -= 1
                    self._outgoing.task_done()

    async def _disconnect(self) -> None:
        self._client = None
        with contextlib.suppress(Lost, TimeoutError):
            async with asyncio.timeout(1):
                await self._session.aclose()
