"""What the nodes of one process have in common: a clock, and the connections of their shared logins."""

import asyncio
import math
import time
from collections.abc import Sequence

from ...broker import Login
from ...broker.connection import Connection
from ...broker.framing import Packet
from ...broker.shared_connection import ConnectionShare, SharedConnection

_TICKS_PER_DEADLINE = 20
_SHORTEST_TICK = 0.25
_LATEST_TICK = 1.0


class AwakeClock:
    """Seconds for which the process has been running. A machine that sleeps, or a stopped process, stops it.

    Some task must always be in its `sleep`. Then a gap between two readings that is far over a tick is a standstill.
    """

    def __init__(self) -> None:
        self._tick = math.inf
        self._reading = (time.monotonic(), 0.0)
        """The last one, and the time lost until then. One value, as threads read the clock too."""

    def tick_for(self, deadline: float, heartbeat: float) -> None:
        """Tick at each heartbeat, and so often that a standstill which is missed is a small part of `deadline`."""
        self._tick = min(self._tick, heartbeat, max(deadline / _TICKS_PER_DEADLINE, _SHORTEST_TICK))

    def now(self) -> float:
        """The seconds since some moment."""
        last, lost = self._reading
        real = time.monotonic()
        if real - last > self._tick + _LATEST_TICK:
            lost += real - last
        self._reading = (real, lost)
        return real - lost

    async def sleep(self, seconds: float) -> None:
        """Let real time pass, and keep the clock ticking."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, self._tick))
            self.now()


class Commons:
    """Made once for a process, and given to each of its nodes."""

    def __init__(self) -> None:
        self.clock = AwakeClock()
        self._connections: dict[str, SharedConnection] = {}

    def connect(self, node: str, login: Login, filters: Sequence[str], will: Packet) -> Connection | ConnectionShare:
        """A connection for `node`: its own, or a share of the one for all who have its login."""
        if not login.shared:
            return Connection(login, filters, will)
        if login.username not in self._connections:
            self._connections[login.username] = SharedConnection(login, will)
        return self._connections[login.username].join(node, filters)
