"""What each node has reported, set against what the launcher wants of it. The difference is its orders. No I/O."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...broker.signals import Neighbour, Order, Pause, Resume, Start, Status, Stop
from ...broker.topics import RECORDER

READY = "ready"
"""The kind of the status that a node sends each time it connects."""

_REPEAT_AFTER = 2.0
_REPEAT_LATER_PER_NODE = 0.004  # a large network takes longer to confirm
_RESUME_AFTER = 1.0  # so that a model server's stop and go does not flood every node with orders


@dataclass
class NodeState:
    """What the launcher knows of one node."""

    process: str = ""
    """The name of the process that it runs in. Empty while it has none."""
    status: Status | None = None
    """None until its present process has reported."""
    unconfirmed: list[Order] = field(default_factory=list[Order])
    """The orders that it was last sent."""
    ordered_at: float = 0


class NodeStates:
    """The nodes that have a process, or are about to. Every `now` is a time on the launcher's clock.

    `notices` holds, for each node, the neighbours that have come or gone. It grows while the run goes on.
    A step costs as much as has changed since the last, however many nodes there are.
    """

    def __init__(
        self,
        nodes: Iterable[str],
        phases: Sequence[str],
        notices: Mapping[str, list[Neighbour]],
        recorders: Collection[str] = (RECORDER,),
    ) -> None:
        self.nodes = {node: NodeState() for node in nodes}
        self.phase = 0
        """The phase that the run is in, counted from 1. It is 0 before the first, and one too many after the last."""
        self.stop: Stop | None = None
        """The order that ends the launch, once it is due."""
        self.ready_count = 0
        """How many nodes have reported from their present process."""
        self.waiting: dict[str, str] = {}
        """The nodes that want the run's deadlines to stop for now, each with its reason."""
        self.halted: dict[str, str] = {}
        """The nodes that say that the run cannot go on, each with its reason."""
        self._phases = phases
        self._notices = notices
        self._recorders = recorders
        self._last_heard: dict[str, float] = {}
        """For each running process, when one of its nodes last reported."""
        self._paused_until = -1.0
        self._starting: set[str] = set()
        self._phases_done = Counter[int]()
        """How many of the ready nodes have finished each number of phases. Recorders have none."""
        self._any_has_started = False
        self._wanted_of_all: object = None
        self._to_look_at: dict[str, None] = {}
        self._to_look_at_again: deque[tuple[float, str]] = deque()

    @property
    def stopping(self) -> bool:
        """Whether the nodes are being stopped."""
        return self.stop is not None

    @property
    def all_ready(self) -> bool:
        """Whether every node has reported from its present process."""
        return self.ready_count == len(self.nodes)

    @property
    def all_done(self) -> bool:
        """Whether every node has finished its own work in the last phase."""
        return self.phase > len(self._phases)

    @property
    def starting_count(self) -> int:
        """How many nodes have a process, and have not reported from it yet."""
        return len(self._starting)

    def note_started(self, process: str, nodes: Iterable[str], now: float) -> None:
        """A process has been started for these nodes. Its silence counts from `now`."""
        self._last_heard[process] = now
        for node in nodes:
            self.nodes[node].process = process
            self._starting.add(node)

    def note_exited(self, process: str, nodes: Iterable[str]) -> None:
        """The process of these nodes has ended, so what they reported no longer holds."""
        self._last_heard.pop(process, None)
        for node in nodes:
            self.nodes[node].process = ""
            self._set_status(node, None)

    def note_alive(self, process: str, now: float) -> None:
        """A process has given a sign of life other than a status. One that is not running is ignored."""
        if process in self._last_heard:
            self._last_heard[process] = now

    def note_status(self, node: str, kind: str, status: Status, now: float) -> None:
        """Take in a node's status message of this `kind`."""
        state = self.nodes.get(node)
        if not state or state.process not in self._last_heard:
            return  # a status may outlive its process
        self._last_heard[state.process] = now
        self._set_status(node, status)
        self._to_look_at[node] = None
        if kind == READY:
            state.unconfirmed = []  # it has just connected, so it may have missed them

    def remove(self, nodes: Iterable[str]) -> None:
        """Stop waiting for these nodes, which will not be started again."""
        for node in nodes:
            self._set_status(node, None)
            self._last_heard.pop(self.nodes[node].process, None)
            del self.nodes[node]

    def silent_processes(self, now: float, seconds: float) -> list[str]:
        """Return the running processes that have not been heard from for that many seconds."""
        return [process for process, heard in self._last_heard.items() if now - heard > seconds]

    def have_all_notices(self, nodes: Iterable[str]) -> bool:
        """Whether these nodes know of every neighbour that has come or gone. Those that we do not run are left out."""
        for node in nodes:
            if node not in self.nodes:
                continue
            status = self.nodes[node].status
            if not status or status.notices < len(self._notices.get(node, ())):
                return False
        return True

    def have_started(self, nodes: Iterable[str], phase: int) -> bool:
        """Whether these nodes have started the phase of this number. Those that we do not run are left out."""
        statuses = [self.nodes[node].status for node in nodes if node in self.nodes]
        return all(status and status.started >= phase for status in statuses)

    def orders_due(self, now: float, seats_taken: bool) -> Iterator[tuple[str, Order]]:
        """Yield each node and order to send now: new orders, and those that no status has confirmed for a while.

        The first phase starts only once `seats_taken` says that no seat is waiting for an external client.
        """
        if self.all_ready and (self.phase or seats_taken):
            self._advance_phase()
        if self._should_pause():
            self._paused_until = now + _RESUME_AFTER
        paused = now < self._paused_until
        repeat_after = _REPEAT_AFTER + _REPEAT_LATER_PER_NODE * len(self.nodes)

        for node in self._nodes_to_look_at(now - repeat_after, paused):
            state = self.nodes[node]
            wanted = self._wanted_orders(node, state.status, paused) if state.status else []
            if not wanted:
                state.unconfirmed = []
                continue
            on_their_way = state.unconfirmed if state.ordered_at > now - repeat_after else []
            to_send = [order for order in wanted if order not in on_their_way]
            if to_send:
                state.unconfirmed = wanted
                state.ordered_at = now
                self._to_look_at_again.append((now, node))
            for order in to_send:
                yield node, order

    def _nodes_to_look_at(self, overdue_since: float, paused: bool) -> list[str]:
        """All, if what is wanted of them has changed. Else those with news, and those that were ordered long ago."""
        nodes = self._to_look_at
        self._to_look_at = {}
        while self._to_look_at_again and self._to_look_at_again[0][0] <= overdue_since:
            nodes[self._to_look_at_again.popleft()[1]] = None
        wanted_of_all = (self.phase, paused, self.stop)
        if wanted_of_all != self._wanted_of_all:
            self._wanted_of_all = wanted_of_all
            return list(self.nodes)
        nodes |= dict.fromkeys([*self._notices, *self._recorders])
        return [node for node in nodes if node in self.nodes]

    def _set_status(self, node: str, status: Status | None) -> None:
        """Keeps all that is counted over the statuses up to date."""
        earlier = self.nodes[node].status
        self.nodes[node].status = status
        self._starting.discard(node)
        self.waiting.pop(node, None)
        self.halted.pop(node, None)
        has_phases = node not in self._recorders
        if earlier:
            self.ready_count -= 1
            self._phases_done[earlier.done] -= has_phases
        if status:
            self.ready_count += 1
            self._phases_done[status.done] += has_phases
            self._any_has_started |= status.started > 0
            if status.waiting:
                self.waiting[node] = status.waiting
            if status.halted:
                self.halted[node] = status.halted

    def _advance_phase(self) -> None:
        done_by_all = min(+self._phases_done, default=len(self._phases))
        self.phase = max(self.phase, done_by_all + 1)

    def _should_pause(self) -> bool:
        """Deadlines stand still while a node that others may be waiting for is down, or is itself waiting."""
        if self.phase:
            return not self.all_ready or bool(self.waiting)
        # In a resumed run, the nodes that come up first are in the middle of their work.
        return self._any_has_started

    def _wanted_orders(self, node: str, status: Status, paused: bool) -> list[Order]:
        if self.stop:
            # The recorders go last, so that they store all that the others sent.
            may_stop = node not in self._recorders or all(other in self._recorders for other in reversed(self.nodes))
            return [self.stop] if may_stop else []
        wanted: list[Order] = [*self._notices.get(node, [])[status.notices :]]
        if node in self._recorders:
            return wanted
        if status.paused != paused:
            wanted.append(Pause() if paused else Resume())
        if status.started < min(self.phase, len(self._phases)):
            wanted.append(Start(phase=self._phases[status.started], number=status.started + 1))
        return wanted
