"""Exactly-once, in-order delivery over a transport that loses, repeats and reorders. No I/O.

A stream is one sender's messages to one receiver, or its log. It is named by the receiver; the log is `LOG`.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
LOG = ""


class Link(BaseModel):
    """What two ends tell each other on a `link` topic. Each field is keyed by stream."""

    stored: dict[str, int] = {}
    """Reader to sender: I have stored every message up to this one."""
    missing: dict[str, list[tuple[int, int]]] = {}
    """Reader to sender: send these ranges again, both ends included."""
    sent: dict[str, int] = {}
    """Sender to reader: this is my last message so far. It is how a lost last message gets noticed."""
    again: dict[str, list[str]] = {}
    """Sender to reader: the payloads that were asked for."""


@dataclass
class _Kept:
    stored: dict[str, int]
    payloads: dict[int, bytes] = field(default_factory=dict[int, bytes])
    first: int = 1
    last: int = 0


class Outbox:
    """Keeps a sender's messages until every reader has stored them."""

    def __init__(self) -> None:
        self._streams: dict[str, _Kept] = {}

    def __len__(self) -> int:
        return sum(len(kept.payloads) for kept in self._streams.values())

    def keep(self, stream: str, seq: int, payload: bytes, readers: Iterable[str]) -> None:
        if stream not in self._streams:
            self._streams[stream] = _Kept(dict.fromkeys(readers, seq - 1), first=seq)
        self._streams[stream].payloads[seq] = payload
        self._streams[stream].last = seq

    def hear(self, reader: str, link: Link) -> list[tuple[str, bytes]]:
        """Take a reader's report. Returns what it asked for, as (stream, payload)."""
        for stream, seq in link.stored.items():
            if (kept := self._streams.get(stream)) and reader in kept.stored:
                kept.stored[reader] = max(kept.stored[reader], seq)
                self._release(kept)
        return [
            (stream, kept.payloads[seq])
            for stream, ranges in link.missing.items()
            if (kept := self._streams.get(stream)) and reader in kept.stored
            for first, last in ranges
            for seq in range(max(first, kept.first), min(last, kept.last) + 1)
        ]

    def forget(self, reader: str) -> None:
        """Stop waiting for a reader that will not come back."""
        for kept in self._streams.values():
            kept.stored.pop(reader, None)
            self._release(kept)

    def behind(self) -> dict[str, dict[str, int]]:
        """For each reader that has not stored everything: the streams concerned, and where they end."""
        readers: dict[str, dict[str, int]] = defaultdict(dict)
        for stream, kept in self._streams.items():
            for reader, seq in kept.stored.items():
                if seq < kept.last:
                    readers[reader][stream] = kept.last
        return readers

    def released(self) -> dict[str, int]:
        """How far every reader has stored each stream."""
        return {stream: kept.first - 1 for stream, kept in self._streams.items()}

    @staticmethod
    def _release(kept: _Kept) -> None:
        stored = min([kept.last, *kept.stored.values()])
        while kept.first <= stored:
            del kept.payloads[kept.first]
            kept.first += 1


@dataclass
class _Arriving(Generic[T]):
    early: dict[int, T]
    stored: int = 0
    known: int = 0
    asked: int = 0


class Inbox(Generic[T]):
    """Drops a reader's duplicates, restores order and notices gaps."""

    def __init__(self) -> None:
        self._streams: dict[tuple[str, str], _Arriving[T]] = defaultdict(lambda: _Arriving({}))
        self._due: set[tuple[str, str]] = set()

    def resume(self, sender: str, stream: str, stored: int) -> None:
        """Carry on from what an earlier process stored."""
        self._streams[sender, stream].stored = stored

    def accept(self, sender: str, stream: str, seq: int, item: T) -> list[T]:
        """Returns the items that are now next in order. Store them before asking for `reports`."""
        arriving = self._streams[sender, stream]
        self._due.add((sender, stream))
        if seq > arriving.stored:
            arriving.early[seq] = item
            arriving.known = max(arriving.known, seq)
        ready: list[T] = []
        while arriving.stored + 1 in arriving.early:
            arriving.stored += 1
            ready.append(arriving.early.pop(arriving.stored))
        return ready

    def hear(self, sender: str, link: Link) -> None:
        """Take a sender's word on where its streams end. Whatever is still missing will be asked for again."""
        for stream, last in link.sent.items():
            arriving = self._streams[sender, stream]
            arriving.known, arriving.asked = max(arriving.known, last), 0
            self._due.add((sender, stream))

    def reports(self) -> dict[str, Link]:
        """One report for each sender that has been heard from since the last call."""
        reports: dict[str, Link] = defaultdict(Link)
        for sender, stream in self._due:
            arriving = self._streams[sender, stream]
            reports[sender].stored[stream] = arriving.stored
            if gaps := _gaps(max(arriving.stored, arriving.asked), arriving.early, arriving.known):
                reports[sender].missing[stream] = gaps
            arriving.asked = arriving.known
        self._due.clear()
        return reports


def _gaps(after: int, present: Iterable[int], last: int) -> list[tuple[int, int]]:
    gaps: list[tuple[int, int]] = []
    for seq in [*sorted(present), last + 1]:
        if seq > after + 1:
            gaps.append((after + 1, seq - 1))
        after = max(after, seq)
    return gaps
