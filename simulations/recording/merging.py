"""Puts the parts that several recorders write into one causal order. No I/O.

Each recorder has all that some of the nodes send, and they run at different speeds. So a sender stamps each message
with its place among its own, and with how far it had read each neighbour (`Stamps`). A message goes into the trace once
the sender's one before it is there, and all that the sender had read by then. That holds however late one is resent.

What has no stamp goes in as it comes: orders, statuses, and what external clients send.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pydantic_core import from_json, to_json

from ..run_formats import VERSION, Traced

_START = b'{"v":%d,"order":' % VERSION
_BEFORE_LINE = b',"line":'
_AFTER_TIME = b',"topic":'


class Entry(NamedTuple):
    """One line of a part."""

    time: float
    topic: str
    sender: str
    to: str | None
    seq: int | None
    stamp: tuple[int, dict[str, int]] | None
    line: bytes
    """As the trace is to have it."""

    def encode(self) -> bytes:
        """JSON, whose first fields can be read without the message."""
        return _START + to_json(self[:-1]) + _BEFORE_LINE + self.line + b"}"

    @classmethod
    def decode(cls, stored: bytes) -> "Entry":
        """Read a line that has no line break. Raises `ValueError` if it is damaged."""
        end = stored.index(_BEFORE_LINE + b"{")  # a stamp may name a node `line`, but has a number behind that
        start = stored[:end]
        line = stored[end + len(_BEFORE_LINE) :]
        time, topic, sender, to, seq, stamp = from_json(start.removeprefix(_START))
        return cls(time, topic, sender, to, seq, stamp, line[:-1])


class Merger:
    """Takes the parts' entries from their beginnings, and gives each once that `traced` does not have yet."""

    def __init__(self, traced: Iterable[Traced] = ()) -> None:
        self._last_seq: dict[tuple[str, str | None], int] = {}
        self._counts = Counter[str]()
        """How many stamped messages of each sender are in the trace."""
        self._unstamped_to_skip = Counter[str]()
        self._waiting: dict[str, dict[int, Entry]] = {}
        """By sender and place."""
        self._given_up: set[str] = set()
        self._time = 0.0
        self._lines: list[bytes] = []
        for message in traced:
            self._time = message.time
            if message.seq is None:
                self._unstamped_to_skip[message.topic] += 1
            else:
                self._last_seq[message.sender, message.to] = message.seq
                self._counts[message.sender] += 1

    @property
    def waiting_senders(self) -> list[str]:
        """Those with a message that waits for an earlier one."""
        return list(self._waiting)

    def add(self, entries: Iterable[Entry]) -> list[bytes]:
        """The lines that can follow in the trace, now that these entries have come."""
        for entry in entries:
            if entry.stamp is None or entry.seq is None:
                self._add_unstamped(entry)
            elif entry.seq > self._last_seq.get((entry.sender, entry.to), 0):
                self._waiting.setdefault(entry.sender, {})[entry.stamp[0]] = entry
                self._release([entry.sender])
        return self._take_lines()

    def give_up_on(self, senders: Iterable[str]) -> list[bytes]:
        """The lines that can follow once nothing waits for what these senders have not got recorded."""
        self._given_up.update(senders)
        self._release(self.waiting_senders)
        return self._take_lines()

    def _add_unstamped(self, entry: Entry) -> None:
        if self._unstamped_to_skip[entry.topic]:
            self._unstamped_to_skip[entry.topic] -= 1
        else:
            self._append(entry)

    def _release(self, senders: list[str]) -> None:
        """Only a message to a node can let one of that node's go."""
        while senders:
            sender = senders.pop()
            while entry := self._take_next(sender):
                self._counts[sender] += 1
                self._last_seq[sender, entry.to] = entry.seq or 0
                self._append(entry)
                if entry.to in self._waiting:
                    senders.append(entry.to)

    def _take_next(self, sender: str) -> Entry | None:
        waiting = self._waiting.get(sender)
        if not waiting:
            return None
        place = min(waiting) if sender in self._given_up else self._counts[sender] + 1
        entry = waiting.get(place)
        if entry is None or entry.stamp is None:
            return None
        had_read = entry.stamp[1]
        while had_read:
            neighbour, seq = had_read.popitem()
            if self._last_seq.get((neighbour, sender), 0) < seq and neighbour not in self._given_up:
                had_read[neighbour] = seq
                return None
        del waiting[place]
        if not waiting:
            del self._waiting[sender]
        return entry

    def _append(self, entry: Entry) -> None:
        """A message that waited takes the time of the one before it, so that time never runs backwards."""
        line = entry.line
        if entry.time < self._time:
            line = b'{"v":%d,"time":%r' % (VERSION, self._time) + line[line.index(_AFTER_TIME) :]
        self._time = max(self._time, entry.time)
        self._lines.append(line)

    def _take_lines(self) -> list[bytes]:
        lines = self._lines
        self._lines = []
        return lines
