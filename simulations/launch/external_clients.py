"""Which external clients are connected, and the orders that they get. No I/O.

An external client is any MQTT client that the launcher does not run as a node: an invited one, a joined agent, or
whoever fills a seat that is open or has a command. It keeps no sequence numbers, so it can come and go. It says
`ready` on its status topic when it comes, and its will says `lost` when it goes.
"""

from collections.abc import Callable, Iterator, Mapping

from ...broker.signals import GUEST, OBSERVER, WILL, Order, Peer, Start
from ...broker.topics import RECORDER
from ..run_formats import NodeInfo, World
from .node_states import READY, NodeStates


class ExternalClients:
    """Tracks the external ones among `nodes`. `announce` tells a client's neighbours that it has come or gone."""

    def __init__(self, nodes: Mapping[str, NodeInfo], world: World, announce: Callable[[str, Peer], None]) -> None:
        self._nodes = nodes
        self._world = world
        self._announce = announce
        self._seats = [node for node, about in nodes.items() if about.external and about.role not in (GUEST, OBSERVER)]
        self._phases_started: dict[str, int] = {}
        """For each connected client, how many phases it has been told to start."""

    @property
    def empty_seats(self) -> list[str]:
        """The scenario's own seats that no client has taken yet. The run does not start without them."""
        return [node for node in self._seats if not self.is_connected(node) and not self._nodes[node].left]

    def is_connected(self, node: str) -> bool:
        """Whether this client has said `ready`, and has not left since."""
        return node in self._phases_started

    def note_status(self, node: str, kind: str) -> None:
        """Take in a status message of this `kind` from a client."""
        if kind == READY:
            self._note_arrived(node)
        elif kind == WILL:
            self.note_left(node)

    def note_left(self, node: str) -> None:
        """Tell the client's neighbours, once, not to wait for it."""
        about = self._nodes[node]
        if about.left:
            return
        self._phases_started.pop(node, None)
        about.left = True
        self._announce(node, Peer(role=about.role, external=True, gone=True))

    def orders_due(self, node_states: NodeStates) -> Iterator[tuple[str, Order]]:
        """Yield each client and order to send now. No client confirms an order, so each is sent once."""
        phases = self._world.phases
        for node, started in list(self._phases_started.items()):
            if node_states.stop:
                del self._phases_started[node]
                yield node, node_states.stop
                continue
            if started >= min(node_states.phase, len(phases)):
                continue
            # It starts only when its neighbours know of it and have started themselves, so that they can answer.
            neighbours = self._world.neighbours(node)
            if node_states.have_all_notices(neighbours) and node_states.have_started(neighbours, started + 1):
                self._phases_started[node] += 1
                yield node, Start(phase=phases[started], number=started + 1)

    def _note_arrived(self, node: str) -> None:
        about = self._nodes[node]
        self._phases_started[node] = 0
        if about.left or not self._is_known_to_neighbours(node):
            about.left = False
            self._announce(node, Peer(role=about.role, external=True))

    def _is_known_to_neighbours(self, node: str) -> bool:
        if self._nodes[node].role != GUEST:
            return True  # a seat is in its neighbours' briefings
        told = (notices for to, notices in self._world.notices.items() if to != RECORDER)
        return any(notice.node == node for notices in told for notice in notices)
