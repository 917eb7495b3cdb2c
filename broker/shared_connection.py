"""One connection for all the nodes of a process that have the same login. Each reads only what is addressed to it."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from .connection import Connected, Connection
from .framing import Packet
from .permissions import Login
from .topics import parse_topic

T = TypeVar("T")


class SharedConnection:
    """Connects with `login` once its members have joined, and closes when the last has left."""

    def __init__(self, login: Login, will: Packet) -> None:
        self.connection = Connection(login, [], will)
        self._members: dict[str, ConnectionShare] = {}
        self._reading: asyncio.Task[None] | None = None

    def join(self, node: str, filters: Sequence[str]) -> "ConnectionShare":
        """The part of it that `node` uses. Every node must join before the event loop next runs the connection."""
        self.connection.filters += filters
        self._members[node] = ConnectionShare(self, node)
        return self._members[node]

    def open(self) -> None:
        """Start reading, unless that has been done."""
        self._reading = self._reading or asyncio.create_task(self._read())

    async def leave(self, node: str) -> None:
        """Whatever comes for `node` from now on is ignored, as the broker would without a subscription."""
        del self._members[node]
        if self._reading and not self._members:
            self._reading.cancel()
            await self.connection.__aexit__()

    async def _read(self) -> None:
        try:
            async for packet in self.connection:
                if isinstance(packet, Connected):
                    self._tell_all(packet)
                elif member := self._members.get(parse_topic(packet.topic).to or ""):
                    member.put(packet)
        except Exception as error:
            self._tell_all(error)

    def _tell_all(self, news: Connected | Exception) -> None:
        for member in self._members.values():
            member.put(news)


class ConnectionShare:
    """One node's part of a `SharedConnection`, which it uses as it would a `Connection` of its own."""

    def __init__(self, shared: SharedConnection, node: str) -> None:
        self._shared = shared
        self._node = node
        self._arrived: deque[Packet | Connected | Exception] = deque()
        self._arrival: asyncio.Future[None] | None = None

    async def __aenter__(self) -> Self:
        self._shared.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._shared.leave(self._node)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Packet | Connected:
        while not self._arrived:
            self._arrival = asyncio.get_running_loop().create_future()
            await self._arrival
        arrived = self._arrived.popleft()
        if isinstance(arrived, Exception):
            raise arrived
        return arrived

    @property
    def is_up(self) -> bool:
        """As for a `Connection`."""
        return self._shared.connection.is_up

    @property
    def has_more(self) -> bool:
        """Whether this node's next packet is here already."""
        return bool(self._arrived)

    def put(self, arrived: Packet | Connected | Exception) -> None:
        """Hand the node what has come for it, or an error to raise."""
        self._arrived.append(arrived)
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)

    def publish(self, topic: str, payload: bytes, qos: int = 0) -> None:
        """As for a `Connection`."""
        self._shared.connection.publish(topic, payload, qos)

    def answer(self, handle: Callable[[T], None], received: T) -> None:
        """Call `handle` with `received`. What all the members publish in this turn of the loop goes in one write."""
        handle(received)
