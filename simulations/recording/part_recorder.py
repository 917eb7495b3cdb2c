"""One of several recorders. It takes all that some of the nodes send, and writes that to a part of the trace."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...broker import Message
from ...broker.connection import Connection
from ...broker.signals import HEARTBEAT, Neighbour, Order
from ...broker.storage import whole_lines
from ..recorder import Recorded, Recorder
from .merging import Entry

PART_FILE = "part.jsonl"


class _StampedMessage(Message):
    order: Any = None


class PartRecorder(Recorder):
    """Its neighbours are its share of the nodes. It reads nothing of the run's folder, so it can run on any machine."""

    message_class = _StampedMessage
    _notices_taken = 0

    @property
    def file(self) -> Path:
        """Its part."""
        return self.folder / PART_FILE

    def filters(self) -> list[str]:
        """Its acknowledgements, and the topics of itself and of its share."""
        me = self.briefing.node
        shared = [topic for node in self.peers for topic in self._filters_for(node)]
        return [self.topics.link(me, "+"), self.topics.about(me), *shared]

    def obey(self, order: Order) -> None:
        """A client that is invited during the run is added to its share."""
        super().obey(order)
        if isinstance(order, Neighbour) and order.number == self._notices_taken + 1:
            self._notices_taken += 1
            self.tasks.create_task(self._take_on(order))

    def recorded(self) -> Iterator[Recorded]:
        """Those in its part."""
        for line in whole_lines(self.file):
            entry = Entry.decode(line[:-1])
            yield Recorded(entry.topic, entry.sender, entry.to, entry.seq)

    def line_for(self, topic: str, message: Message, time: float) -> bytes:
        """The trace's line, with what the merger needs in front of it."""
        stamp = message.order if isinstance(message, _StampedMessage) and message.seq is not None else None
        line = super().line_for(topic, message, time)
        return Entry(time, topic, message.sender, message.to, message.seq, stamp, line).encode()

    def _filters_for(self, node: str) -> list[str]:
        return [self.topics.edge("+", node), self.topics.about(node)]

    async def _take_on(self, notice: Neighbour) -> None:
        assert isinstance(self.connection, Connection)
        await self.connection.subscribe(self._filters_for(notice.node))
        self.status.notices = max(self.status.notices, notice.number)
        self.report(HEARTBEAT)
