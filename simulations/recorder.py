"""The node that writes `trace.jsonl`: every message once, and each edge's in order."""

import contextlib
import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from ..agents import Briefing
from ..agents.model.vectors import Vectors
from ..agents.runtime.node import Node
from ..broker import Malformed, Message
from ..broker.client import Packet
from ..broker.signals import HEARTBEAT, Order, Peer, Report, Stop
from ..broker.storage import LineFile
from ..broker.topics import RECORDER, parse_topic
from .run_folder import TRACE_FILE, Run
from .run_formats import VERSION

_SMALL_BATCH = 50
_REST_AFTER_SMALL_BATCH = 0.005  # so that the next is larger; a `time` in the trace can be this late

_Stream = tuple[str, str | None]
"""A sender and a receiver, whose messages are numbered together. A log has no receiver."""


class Recorded(NamedTuple):
    """What a restarted recorder needs to know of a message that it has stored."""

    topic: str
    sender: str
    to: str | None
    seq: int | None


class Recorder(Node):
    """Reads the whole run and acknowledges what it has stored. Each sender keeps a message until then.

    It has no agent and no journal: after a restart, the trace itself says how far each stream had come.
    """

    message_class = Message

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self.delivery.message_class = self.message_class
        self.note_peers()
        self._trace = LineFile(self.file)
        self.is_restarted = not self._trace.was_empty

    @property
    def file(self) -> Path:
        """What it writes."""
        return self.folder.parents[1] / TRACE_FILE

    @property
    def peers(self) -> Mapping[str, Peer]:
        """Every other node of the scenario."""
        return self.briefing.neighbours

    def filters(self) -> list[str]:
        """Every topic of the run, except the acknowledgements between other nodes."""
        topics = self.topics
        return [
            topics.edge("+", "+"),
            topics.log("+"),
            topics.control("+"),
            topics.status("+"),
            topics.link(RECORDER, "+"),
        ]

    def recover(self) -> None:
        """Find in the trace where each stream left off."""
        last_number: dict[_Stream, int] = {}
        unnumbered: Counter[_Stream] = Counter()
        for message in self.recorded():
            if message.seq is not None:
                last_number[message.sender, message.to] = message.seq
            elif parse_topic(message.topic).channel in ("in", "log"):
                unnumbered[message.sender, message.to] += 1
        for stream in last_number.keys() | unnumbered.keys():
            self.delivery.resume(*stream, last_number.get(stream, 0), unnumbered[stream])

    def recorded(self) -> Iterator[Recorded]:
        """The messages that it has stored."""
        for message in Run(self.file.parent).trace():
            yield Recorded(message.topic, message.sender, message.to, message.seq)

    def store(self, messages: list[Message]) -> None:
        """Append messages that delivery has put in order."""
        now = _now()
        lines = [self.line_for(self.topics.of(message.sender, message.to), message, now) for message in messages]
        self._trace.append(lines)
        if len(messages) < _SMALL_BATCH and not self.connection.has_more:
            # Not through the event loop, which each message would wake. No node waits for the recorder.
            time.sleep(_REST_AFTER_SMALL_BATCH)

    def overhear(self, packet: Packet) -> None:
        """Append an order or a status, which has no number. Heartbeats and requests for one are left out."""
        _, sender, to = parse_topic(packet.topic)
        with contextlib.suppress(Malformed):
            message = Message.decode(packet.payload, sender, to, self.briefing.limits)
            if message.kind not in (HEARTBEAT, Report.kind):
                unnumbered = message.model_copy(update={"seq": None})
                self._trace.append([self.line_for(packet.topic, unnumbered, _now())])

    def obey(self, order: Order) -> None:
        """Heed only `Stop`, as it has no phases and no deadlines."""
        if isinstance(order, Stop):
            self.stopping = True

    def line_for(self, topic: str, message: Message, time: float) -> bytes:
        """What to write for a message that came at that time."""
        fields = {
            "v": VERSION,
            "time": time,
            "topic": topic,
            "from": message.sender,
            "to": message.to,
            "kind": message.kind,
            "conversation": message.conversation,
            "id": message.id,
            "cause": message.cause,
            "seq": message.seq,
            "body": _with_vectors_hashed(message.body) if message.kind == Vectors.kind else message.body,
        }
        return to_json(fields, inf_nan_mode="null")


def _with_vectors_hashed(body: dict[str, Any]) -> dict[str, Any]:
    """Vectors would be most of a trace, and nobody reads them there."""
    rest = dict(body)
    data = rest.pop("data", None)
    if not isinstance(data, str):
        return body
    return rest | {"sha256": hashlib.sha256(data.encode()).hexdigest()}


def _now() -> float:
    return round(time.time(), 4)
