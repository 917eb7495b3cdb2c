"""The rules for delivering each message once and in order, over a transport that loses, repeats and reorders. No I/O.

`delivery` explains them and runs them. Here a stream is named by its receiver, and a node's log by `LOG`.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from pydantic_core import to_json

T = TypeVar("T")
LOG = ""


class Link(BaseModel):
    """What a sender and a reader tell each other on a `link` topic. Each table is keyed by stream."""

    # With factories, as pydantic would make a deep copy of each default for every ack.
    stored: dict[str, int] = Field(default_factory=dict)
    """An ack: the reader has stored every message up to this one."""
    missing: dict[str, list[tuple[int, int]]] = Field(default_factory=dict)
    """Part of an ack: the reader wants these ranges again, both ends included."""
    sent: dict[str, int] = Field(default_factory=dict)
    """A probe: this is the sender's last message so far."""
    again: dict[str, list[str]] = Field(default_factory=dict)
    """A resend: the payloads that were asked for."""
    back: bool = False
    """The reader has been away, and wants a probe now."""


class Stamps:
    """Says of each message that a node sends what must come before it in a trace that is merged from parts.

    A stamp is the message's place among all the node's own, and the last number that has come since the stamp before
    from each neighbour. It follows from the journal's order, so a restarted node makes the same again. A neighbour that
    is not among the `trusted` runs other code than ours, and must not learn whom else the node hears from.
    """

    def __init__(self, trusted: Container[str]) -> None:
        self._trusted = trusted
        self._sent = 0
        self._heard: dict[str, int] = {}

    def note(self, sender: str, seq: int | None) -> None:
        """A message has come."""
        if seq is not None:
            self._heard[sender] = seq

    def next_for(self, to: str | None) -> bytes:
        """The stamp of the node's next message, which goes to the neighbour `to` or to its log."""
        self._sent += 1
        if to is not None and to not in self._trusted:
            return to_json([self._sent, {}])
        stamp = to_json([self._sent, self._heard])
        self._heard.clear()
        return stamp


def stamped(payload: bytes, stamp: bytes | None) -> bytes:
    """An encoded message with the stamp, if there is one, as its last field."""
    return payload if stamp is None else b'%b,"order":%b}' % (payload[:-1], stamp)


@dataclass
class _OutgoingStream:
    """The payloads numbered `first` to `last`, which some reader has yet to store."""

    stored_by: dict[str, int]
    """How far each reader has stored the stream."""
    first: int
    last: int = 0
    payloads: dict[int, bytes] = field(default_factory=dict[int, bytes])

    def release_stored(self) -> None:
        """Drop the payloads that every reader has stored."""
        stored_by_all = min([self.last, *self.stored_by.values()])
        while self.first <= stored_by_all:
            del self.payloads[self.first]
            self.first += 1

    def between(self, first: int, last: int) -> list[bytes]:
        """The payloads from `first` to `last` that are still kept."""
        return [self.payloads[seq] for seq in range(max(first, self.first), min(last, self.last) + 1)]


class Outbox:
    """Keeps a sender's messages until every reader has stored them. Its length is the number that it holds."""

    def __init__(self) -> None:
        self._streams: dict[str, _OutgoingStream] = {}

    def __len__(self) -> int:
        return sum(len(outgoing.payloads) for outgoing in self._streams.values())

    def keep(self, stream: str, seq: int, payload: bytes, readers: Iterable[str]) -> None:
        """Add `payload` as the next message of `stream`, numbered `seq`. Its first message sets the `readers`."""
        if stream not in self._streams:
            self._streams[stream] = _OutgoingStream(stored_by=dict.fromkeys(readers, seq - 1), first=seq)
        outgoing = self._streams[stream]
        outgoing.payloads[seq] = payload
        outgoing.last = seq

    def take_ack(self, reader: str, ack: Link) -> list[tuple[str, bytes]]:
        """Note how far `reader` has stored. Returns the stream and payload of each message that its `ack` asks for."""
        for stream, seq in ack.stored.items():
            outgoing = self._stream_read_by(reader, stream)
            if outgoing:
                outgoing.stored_by[reader] = max(outgoing.stored_by[reader], seq)
                outgoing.release_stored()
        wanted: list[tuple[str, bytes]] = []
        for stream, gaps in ack.missing.items():
            outgoing = self._stream_read_by(reader, stream)
            if outgoing:
                for first, last in gaps:
                    wanted += [(stream, payload) for payload in outgoing.between(first, last)]
        return wanted

    def forget(self, reader: str) -> None:
        """Stop waiting for a `reader` that will not come back."""
        for outgoing in self._streams.values():
            outgoing.stored_by.pop(reader, None)
            outgoing.release_stored()

    def behind(self) -> dict[str, dict[str, int]]:
        """For each reader that has not stored everything: the streams concerned, and where they end."""
        stream_ends: dict[str, dict[str, int]] = defaultdict(dict)
        for stream, outgoing in self._streams.items():
            for reader, stored in outgoing.stored_by.items():
                if stored < outgoing.last:
                    stream_ends[reader][stream] = outgoing.last
        return stream_ends

    def still_behind(self, earlier: dict[str, dict[str, int]]) -> list[str]:
        """The readers that have not even got to where their streams ended at an `earlier` call of `behind`."""
        return [
            reader
            for reader, stream_ends in earlier.items()
            if any(self._streams[stream].stored_by.get(reader, end) < end for stream, end in stream_ends.items())
        ]

    def released(self) -> dict[str, int]:
        """For each stream, the number up to which every reader has stored it."""
        return {stream: outgoing.first - 1 for stream, outgoing in self._streams.items()}

    def _stream_read_by(self, reader: str, stream: str) -> _OutgoingStream | None:
        """None unless `reader` is one of the stream's own, so that no node can ask for another's messages."""
        outgoing = self._streams.get(stream)
        return outgoing if outgoing and reader in outgoing.stored_by else None


@dataclass
class _IncomingStream(Generic[T]):
    early: dict[int, T]
    """The messages that came after a gap, by number."""
    stored: int = 0
    """Every message up to this one has been handed on."""
    last_known: int = 0
    """The highest number that the sender is known to have used."""
    asked_up_to: int = 0
    """Gaps up to here have been asked for, and are not asked for again until the next probe."""


class Inbox(Generic[T]):
    """Drops a reader's duplicates, restores order and notices gaps."""

    def __init__(self) -> None:
        self._streams: dict[tuple[str, str], _IncomingStream[T]] = defaultdict(lambda: _IncomingStream({}))
        self._streams_to_ack: set[tuple[str, str]] = set()

    def resume(self, sender: str, stream: str, stored: int) -> None:
        """Carry on from an earlier process, which stored this `stream` of `sender` up to the number `stored`."""
        self._streams[sender, stream].stored = stored

    def accept(self, sender: str, stream: str, seq: int, message: T) -> list[T]:
        """Take `message`, numbered `seq` in a `stream` of `sender`. Returns the messages that are now next in order.

        They count as stored from here on, so store them before calling `due_acks`.
        """
        incoming = self._streams[sender, stream]
        self._streams_to_ack.add((sender, stream))
        if seq > incoming.stored:
            incoming.early[seq] = message
            incoming.last_known = max(incoming.last_known, seq)
        in_order: list[T] = []
        while incoming.stored + 1 in incoming.early:
            incoming.stored += 1
            in_order.append(incoming.early.pop(incoming.stored))
        return in_order

    def take_probe(self, sender: str, probe: Link) -> None:
        """Note where the streams of `sender` end. The next ack asks again for whatever is still missing."""
        for stream, last in probe.sent.items():
            incoming = self._streams[sender, stream]
            incoming.last_known = max(incoming.last_known, last)
            incoming.asked_up_to = 0
            self._streams_to_ack.add((sender, stream))

    def due_acks(self) -> dict[str, Link]:
        """One ack for each sender that has been heard from since the last call."""
        acks: dict[str, Link] = defaultdict(Link)
        for sender, stream in self._streams_to_ack:
            incoming = self._streams[sender, stream]
            acks[sender].stored[stream] = incoming.stored
            gaps = _gaps(max(incoming.stored, incoming.asked_up_to), incoming.early, incoming.last_known)
            if gaps:
                acks[sender].missing[stream] = gaps
            incoming.asked_up_to = incoming.last_known
        self._streams_to_ack.clear()
        return acks


def _gaps(after: int, present: Iterable[int], last: int) -> list[tuple[int, int]]:
    """The ranges of numbers above `after` and up to `last` that are not `present`."""
    gaps: list[tuple[int, int]] = []
    for seq in [*sorted(present), last + 1]:
        if seq > after + 1:
            gaps.append((after + 1, seq - 1))
        after = max(after, seq)
    return gaps
