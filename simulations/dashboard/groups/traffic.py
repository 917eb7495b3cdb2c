"""Counts a large run's messages by group, and keeps where in the trace each node's are."""

import contextlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ....broker.signals import Neighbour
from ....broker.topics import LAUNCHER
from ...results.groups.grouping import Grouping, Links
from ...run_formats import Traced
from ..trace_index import TraceIndex


class Traffic(TraceIndex):
    """The index of the trace at `path`. A message goes by its place: the byte at which its line starts."""

    def __init__(self, path: Path, grouping: Grouping) -> None:
        self.grouping = grouping
        self.messages = Links(grouping.homes)
        self.places: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        """By node, what it sent, received and noted."""
        self.latest: dict[str, int] = {}
        """By node, what it last sent or noted."""
        self.statuses: dict[str, str] = {}
        """By node, the kind of its last status."""
        self.kinds = Counter[str]()
        super().__init__(path)

    @property
    def share_read(self) -> float:
        """How much of the trace is in the index, from 0 to 1."""
        size = self._size()
        return min(self.bytes_read / size, 1) if size else 1

    def read(self, places: Iterable[int]) -> Iterator[Traced]:
        """The message at each of these places."""
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            for place in places:
                file.seek(place)
                yield Traced.model_validate_json(file.readline())

    def _add(self, message: Traced, place: int) -> None:
        channel, _, owner = message.topic.split("/", 2)[-1].partition("/")  # after sociobus/<run>/
        if channel == "status":
            self.statuses[owner] = message.kind
        elif message.kind == Neighbour.kind and message.sender == LAUNCHER:
            notice = Neighbour.model_validate(message.body)
            if not notice.peer.gone:
                self.grouping.admit(notice.node, notice.peer.role)
                self.grouping.connect(notice.node, owner.partition("/")[0])
        elif channel in ("in", "log"):
            self._add_talk(message, place)

    def _add_talk(self, message: Traced, place: int) -> None:
        self.kinds[message.kind] += 1
        self.places[message.sender].append(place)
        self.latest[message.sender] = place
        if message.to and message.to != message.sender:
            self.places[message.to].append(place)
            self.messages.add(message.sender, message.to)
