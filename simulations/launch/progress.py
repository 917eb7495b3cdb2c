"""How far a run has come, read from its trace as the recorder writes it."""

from collections.abc import Callable, Mapping

from ...agents.notes import Failure, Result
from ..run_folder import TraceTail
from ..run_formats import Traced


class RunProgress:
    """Follows `trace` and notes which of `items` have ended. `items` maps each item's conversation to its owner."""

    def __init__(self, trace: TraceTail, items: Mapping[str, str]) -> None:
        self.messages = 0
        """How many numbered messages the trace has. It grows as long as the run is getting anywhere."""
        self.unfinished = dict(items)
        """The items that have neither a result nor a failure yet, each with its owner."""
        self.last_failures: dict[str, str] = {}
        """For each node that has logged a failure, the error of its last."""
        self._trace = trace
        self._item_count = len(items)

    @property
    def finished_items(self) -> int:
        """How many items have a result or a failure."""
        return self._item_count - len(self.unfinished)

    def catch_up(self, show: Callable[[Traced], None] | None = None) -> bool:
        """Read the trace's new messages and pass each to `show`. Returns whether there were any."""
        has_grown = False
        for message in self._trace.new():
            has_grown = True
            self._count(message)
            if show:
                show(message)
        return has_grown

    def _count(self, message: Traced) -> None:
        if message.seq is not None:
            self.messages += 1
        is_logged_outcome = message.to is None and message.kind in (Result.kind, Failure.kind)
        conversation = message.conversation or ""
        if is_logged_outcome and self.unfinished.get(conversation) == message.sender:
            del self.unfinished[conversation]
        if is_logged_outcome and message.kind == Failure.kind:
            self.last_failures[message.sender] = str(message.body.get("error"))
