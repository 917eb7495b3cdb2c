"""The launcher's clock, which runs only while the launcher could have heard the nodes. No network I/O."""

import math
import time

_PING_EVERY = 0.5
_LONGEST_ECHO = 2 * _PING_EVERY  # a broker that takes longer may be holding back the nodes' heartbeats too
_LONGEST_TICK = 0.5  # a longer gap means that the launcher itself was not running
_LEAST_BROKER_SILENCE = 5.0
_SHORTEST_STANDSTILL = 10


class ListeningClock:
    """Counts the seconds that can fairly be held against a silent node. A dead broker or a sleeping laptop stops it.

    The launcher pings itself through the broker. While nothing comes back, no node can be heard either.
    The broker is taken for stuck when that has lasted for `silence` seconds.
    """

    def __init__(self, silence: float) -> None:
        self.now = 0.0
        self._broker_silence = max(silence, _LEAST_BROKER_SILENCE)
        self._since_packet = 0.0
        self._since_ping = 0.0
        self._last_tick = time.monotonic()
        self._idle_at_last_tick = math.inf

    def tick(self) -> float:
        """Count the time since the last tick. Returns how long the launcher has stood still since, if that was long."""
        idle = time.time() - time.process_time()  # the monotonic clock stops while some systems sleep
        standstill = idle - self._idle_at_last_tick
        self._idle_at_last_tick = idle
        passed = min(time.monotonic() - self._last_tick, _LONGEST_TICK)
        self._last_tick = time.monotonic()
        self._since_packet += passed
        self._since_ping += passed
        if self._since_packet < _LONGEST_ECHO:
            self.now += passed
        return standstill if standstill >= _SHORTEST_STANDSTILL else 0

    def note_packet(self) -> None:
        """Something has come from the broker, so it works."""
        self._since_packet = 0

    @property
    def ping_is_due(self) -> bool:
        """Whether the launcher should ping itself now."""
        return self._since_ping > _PING_EVERY

    def note_ping(self) -> None:
        """The launcher has pinged itself."""
        self._since_ping = 0

    @property
    def broker_is_silent(self) -> bool:
        """Whether the broker has passed on nothing for so long that it must be stuck."""
        return self._since_packet > self._broker_silence

    def note_broker_restart(self) -> None:
        """Give a new broker its own time to answer. The clock stands still until it does."""
        self._since_packet = _LONGEST_ECHO
