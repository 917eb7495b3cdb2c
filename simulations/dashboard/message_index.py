"""A short row for each traced message, and the place in the trace where the rest of it is."""

from array import array
from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json, to_json

from ...broker.signals import Neighbour
from ...broker.topics import LAUNCHER
from ..run_folder import TRACE_FILE
from ..run_formats import Traced
from .observed_run import ObservedRun
from .trace_index import TraceIndex

_GIST_LENGTH = 140


class MessageIndex(TraceIndex):
    """The index of the `observed` run's trace. Messages are numbered from 0 in its order, and bodies stay on disk."""

    def __init__(self, observed: ObservedRun) -> None:
        self.rows: list[bytes] = []
        """Each message's row, as the JSON that a page is sent."""
        self.joined_at: dict[str, int] = {}
        """For each node that came late, the number of the first notice of that."""
        self.gone_at: dict[str, int] = {}
        """For each node that has gone, the number of the first notice of that."""
        super().__init__(observed.run.folder / TRACE_FILE)
        self._observed = observed
        self._offsets = array("q")
        """The byte at which each message's line starts."""

    def lines(self, numbers: Iterable[int]) -> list[bytes]:
        """The trace's whole line for each of the messages with these numbers."""
        found: list[bytes] = []
        with self._path.open("rb") as file:
            for number in numbers:
                file.seek(self._offsets[number])
                found.append(file.readline())
        return found

    def search(self, text: str, numbers: range) -> list[int]:
        """Those of `numbers` whose message has `text` in the JSON of its body, in any case."""
        if not numbers:  # there may be no trace to open yet
            return []
        without_quotes = _lowercase_json(text)[1:-1]
        bodies = (from_json(line)["body"] for line in self.lines(numbers))
        return [number for number, body in zip(numbers, bodies, strict=True) if without_quotes in _lowercase_json(body)]

    def _add(self, message: Traced, offset: int) -> None:
        if message.kind == Neighbour.kind and message.sender == LAUNCHER:
            notice = Neighbour.model_validate(message.body)
            first_notices = self.gone_at if notice.peer.gone else self.joined_at
            first_notices.setdefault(notice.node, len(self.rows))
        self.rows.append(to_json(self._row(message)))
        self._offsets.append(offset)

    def _row(self, message: Traced) -> list[Any]:
        """In the order in which `static/trace.js` reads it."""
        topic = message.topic.split("/", 2)[-1]  # without sociobus/<run>/
        gist = self._observed.gist(message, _GIST_LENGTH)
        row: list[Any] = [message.time, topic, message.kind, message.conversation, message.id, message.cause, gist]
        # The page works out the nodes' states from these bodies, which are small.
        if topic.startswith(("control/", "status/")):
            row.append(message.body)
        return row


def _lowercase_json(value: object) -> str:
    return to_json(value).decode().lower()
