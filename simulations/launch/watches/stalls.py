"""Finds out why a run has gone quiet, and says who waits for what. No I/O.

Once the trace has stood still for a moment, each node is asked for its activity. While some are busy, only those are
asked again, so a slow model costs the others nothing. The answers are not taken at one instant, so they count only if
the trace is still quiet a little after the last.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ....broker.signals import OBSERVER, Activity
from ...cast import SERVICE_ROLES
from ...run_formats import NodeInfo, World
from ..progress import RunProgress

_QUIET_SECONDS = 2.0
_QUIET_SECONDS_PER_NODE = 0.005  # asking a large network is work for it
_SECONDS_TO_SETTLE = 1.0
_MOST_LINES = 8


@dataclass(frozen=True)
class Stall:
    """Why nothing is being sent."""

    text: str
    is_certain: bool
    """Only a deadline can end it. Otherwise somebody may just be slow."""


class StallWatch:
    """Every `now` is on the launcher's clock. Those who may just be slow are named after `patience` seconds."""

    def __init__(self, nodes: Mapping[str, NodeInfo], world: World, progress: RunProgress, patience: float) -> None:
        self._nodes = nodes
        self._world = world
        self._progress = progress
        self._patience = patience
        self._quiet_since = 0.0
        self._asked_at = 0.0
        self._answered_at = 0.0
        self._activities: dict[str, Activity] = {}
        self._unanswered: set[str] = set()
        self._has_told = False

    def note_motion(self, now: float) -> None:
        """Something was sent, or the run is not meant to move just now."""
        self._quiet_since = now
        self._asked_at = now
        self._activities.clear()
        self._unanswered.clear()
        self._has_told = False

    def to_ask(self, now: float, running: Collection[str]) -> Iterable[str]:
        """Those of the `running` nodes that should be sent a `Report` now."""
        if now - self._asked_at < _QUIET_SECONDS + _QUIET_SECONDS_PER_NODE * len(running):
            return ()
        self._asked_at = now
        self._unanswered = {node for node in running if node not in self._activities or self._activities[node].busy}
        return self._unanswered

    def note_activity(self, node: str, activity: Activity, now: float) -> None:
        """Take in a node's answer."""
        if node not in self._unanswered:
            return
        self._unanswered.remove(node)
        earlier = self._activities.get(node)
        if earlier and earlier.busy and not activity.busy:
            self._has_told = False
        self._activities[node] = activity
        self._answered_at = now

    def stall(self, now: float) -> Stall | None:
        """What to tell the user now, if anything. It is told once."""
        if self._has_told or self._unanswered or not self._activities or now - self._answered_at < _SECONDS_TO_SETTLE:
            return None
        busy = {node: activity.busy for node, activity in self._activities.items() if activity.busy}
        if any(self._nodes[node].role in SERVICE_ROLES for node in busy):
            return None  # a model is answering, or a person is thinking
        is_certain = not busy and not self._awaits_external_client()
        if not is_certain and now - self._quiet_since < self._patience:
            return None
        self._has_told = True
        lines = [f"{node} {doing}." for node, doing in busy.items()]
        lines += _first_few(self._failures()) + _first_few(self._waits()) + _first_few(self._unread())
        lines += _first_few(f"{owner} has logged no result in {item!r}." for item, owner in self._unfinished())
        opening = "The run stalled: no node has work left, and no message is on its way."
        if not is_certain:
            opening = f"Nothing has been sent for {self._patience:g} s."
        return Stall("\n  ".join([opening, *lines]), is_certain)

    def _awaits_external_client(self) -> bool:
        """Such a client does not say what it is doing."""
        clients = {
            node for node, about in self._nodes.items() if about.external and not about.left and about.role != OBSERVER
        }
        if not clients:
            return False
        awaited = {owner for _, owner in self._unfinished()}
        for node, activity in self._activities.items():
            for wait in activity.waits:
                awaited.update([wait.sender] if wait.sender else self._world.neighbours(node))
        return bool(awaited & clients)

    def _unfinished(self) -> Iterable[tuple[str, str]]:
        return self._progress.unfinished.items()

    def _failures(self) -> Iterator[str]:
        for node, error in self._progress.last_failures.items():
            yield f"{node} has failed: {error}"

    def _waits(self) -> Iterator[str]:
        """A wait for a node that waits for nothing comes first, as the others are likely to follow from it."""
        waits = [(node, wait) for node, activity in sorted(self._activities.items()) for wait in activity.waits]
        waiting = {node for node, _ in waits}
        for node, wait in sorted(waits, key=lambda pair: pair[1].sender in waiting):
            yield f"{node} waits for {' or '.join(wait.kinds)} from {wait.sender or 'anyone'} in {wait.conversation!r}."

    def _unread(self) -> Iterator[str]:
        for node, activity in sorted(self._activities.items()):
            for message in activity.unread:
                yield f"{node} has not read a {message.kind} from {message.sender} in {message.conversation!r}."


def _first_few(lines: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(lines))
    if len(distinct) <= _MOST_LINES:
        return distinct
    return [*distinct[:_MOST_LINES], f"And {len(distinct) - _MOST_LINES} more like these."]
