"""The notes that every run's summary needs, from one pass over the trace."""

from collections import defaultdict
from collections.abc import Iterator

from pydantic import ValidationError

from ...agents.notes import Expired, Failure, NodeWarning, Result, UnreadMessage
from ..run_folder import BodyT, Run
from ..run_formats import Traced

_KINDS = (Failure.kind, Result.kind, NodeWarning.kind, UnreadMessage.kind, Expired.kind)


class RunNotes:
    """The failures, results, warnings, unread messages and expired deadlines that the nodes of `run` noted."""

    def __init__(self, run: Run) -> None:
        self._by_kind = defaultdict[str, list[Traced]](list)
        for message in run.trace(*_KINDS):
            if message.to is None:
                self._by_kind[message.kind].append(message)

    def of(self, kind: type[BodyT]) -> Iterator[tuple[Traced, BodyT]]:
        """What `Run.notes` gives for one of those kinds."""
        for note in self._by_kind[kind.kind]:
            try:
                body = kind.model_validate(note.body)
            except ValidationError:
                continue  # a node may log anything
            yield note, body
