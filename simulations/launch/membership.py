"""Who belongs to a live run: the permission table, the logins, and telling nodes of neighbours that come or go."""

from collections.abc import Iterator
from typing import Any

from ...agents import Briefing
from ...agents.briefing import BRIEFING_FILE, LOGIN_FILE
from ...broker import Login
from ...broker.backends.local import HOST, TABLE_FILE
from ...broker.permissions import Permissions
from ...broker.signals import GUEST, OBSERVER, Neighbour, Peer
from ...broker.storage import write_atomically
from ...broker.topics import NODE_ID, RECORDER, RESERVED_IDS, Topics
from ..cast import MODEL_ROLE
from ..errors import InputError, did_you_mean
from ..run_folder import Run
from ..run_formats import BrokerInfo, NodeInfo
from .brokers import BROKER_FOLDER, RunBroker, login_of
from .invitations import Invitation


class Membership:
    """The only writer of a live run's permission table. It adds invited clients to `nodes` and to the run's world."""

    def __init__(self, run: Run, nodes: dict[str, NodeInfo], broker_info: BrokerInfo, broker: RunBroker) -> None:
        self.table = Permissions.model_validate_json((run.folder / BROKER_FOLDER / TABLE_FILE).read_bytes())
        self._run = run
        self._nodes = nodes
        self._broker_info = broker_info
        self._broker = broker

    def login(self, node: str, host: str = HOST) -> Login:
        """Return the node's login. `host` is the name under which the node reaches a run's own broker."""
        return login_of(self.table, self._broker_info, node, host)

    def external_login(self, node: str, host: str = HOST) -> dict[str, Any]:
        """Return the login as an external client gets it: JSON, with its topics spelt out."""
        topics = Topics(self.table.run)
        account = self.table.accounts[node]
        login = self.login(node, host).model_dump(mode="json", exclude={"run"}, exclude_defaults=True)
        login["inbox"] = topics.everything if account.access == "observer" else topics.edge(node, "+")
        login["outboxes"] = {other: topics.edge(other, node) for other in account.writes_to}
        return login

    def briefings(self) -> Iterator[Briefing]:
        """Yield the briefing of every node that has a folder. A client that was only invited has none."""
        return (self._briefing(node) for node in self._nodes if self._has_folder(node))

    def write_logins(self) -> None:
        """Put a login in each node's folder. The broker must be open, as only then is its port known."""
        for node in self._nodes:
            if self._has_folder(node):
                self._write_login(node)

    def admit(self, invitation: Invitation, is_connected: bool) -> None:
        """Let an external client in: as a new node, into an open seat, or back into its own.

        `is_connected` says whether a client with that id is here now. Raises `InputError` to refuse.
        """
        about = self._nodes.get(invitation.node)
        is_for_a_client = about is not None and about.external and not about.command
        if is_for_a_client and self._has_folder(invitation.node) and not is_connected:
            self._admit_to_existing_node(invitation)
        else:
            self._check_new_node(invitation)
            self._add_node(invitation)

    def announce(self, node: str, peer: Peer) -> None:
        """Queue a notice for each of the node's neighbours that it is now as `peer` describes it."""
        for neighbour in self.table.accounts[node].neighbours:
            self._queue_notice(neighbour, node, peer)
        self._run.save(self._run.world)

    def _queue_notice(self, to: str, node: str, peer: Peer) -> None:
        notices = self._run.world.notices.setdefault(to, [])
        notices.append(Neighbour(node=node, peer=peer, number=len(notices) + 1))

    def _admit_to_existing_node(self, invitation: Invitation) -> None:
        node = invitation.node
        not_neighbours = set(invitation.knows) - set(self.table.accounts[node].neighbours)
        if not_neighbours:
            raise InputError(f"--knows: {node} has its neighbours already, and {min(not_neighbours)} is not one.")
        self._write_login(node, invitation.host)

    def _check_new_node(self, invitation: Invitation) -> None:
        node = invitation.node
        accounts = self.table.accounts
        if not NODE_ID.fullmatch(node):
            raise InputError(f"{node!r} is not a node id. Use up to 64 of a-z, 0-9, _ and -.")
        if node in accounts or node in RESERVED_IDS:
            raise InputError(f"The id {node!r} is taken in this run. Choose another.")
        knowable = [other for other, account in accounts.items() if account.access in ("node", "guest", "observer")]
        for other in invitation.knows:
            if other not in knowable:
                raise InputError(f"--knows: this run has no node {other!r}.{did_you_mean(other, knowable)}")

    def _add_node(self, invitation: Invitation) -> None:
        node = invitation.node
        role = OBSERVER if invitation.observer else GUEST
        self.table.add(node, role, invitation.knows)
        self._nodes[node] = NodeInfo(role=role, external=True)
        self._broker.update(self.table, {node, *invitation.knows})
        self._run.world.edges.extend((node, other) for other in invitation.knows)
        if self.table.accounts[RECORDER].recorder:  # one of several, which hears only the nodes that it is told of
            self._queue_notice(RECORDER, node, Peer(role=role, external=True))
        if invitation.joins:
            self._write_briefing(node)
            self._write_login(node, invitation.host)
            self._run.save(self._run.world)
        else:
            # A client that is only invited need never say that it is ready, so its neighbours hear of it now.
            self.announce(node, Peer(role=role, external=True))

    def _write_briefing(self, node: str) -> None:
        """Brief a joining agent. The settings that all nodes share come from the recorder, which every run has."""
        neighbours: dict[str, Peer] = {}
        for other in sorted(self.table.accounts[node].neighbours):
            about = self._nodes[other]
            neighbours[other] = Peer(role=about.role, gone=bool(about.gone))
        models = [other for other in neighbours if neighbours[other].role == MODEL_ROLE]
        embedders = {briefing.embedder for briefing in self.briefings()} if models else set[str]()
        own = {
            "node": node,
            "role": GUEST,
            "agent": "sociobus.agents:Agent",
            "neighbours": neighbours,
            "model": next((model for model in models if model not in embedders), None),
            "embedder": next((model for model in models if model in embedders), None),
            "external": True,
        }
        briefing = self._briefing(RECORDER).model_copy(update=own)
        self._run.node(node).mkdir(0o700, exist_ok=True)
        write_atomically(self._run.node(node) / BRIEFING_FILE, briefing.model_dump_json())

    def _briefing(self, node: str) -> Briefing:
        return Briefing.model_validate_json((self._run.node(node) / BRIEFING_FILE).read_bytes())

    def _has_folder(self, node: str) -> bool:
        return (self._run.node(node) / BRIEFING_FILE).exists()

    def _write_login(self, node: str, host: str = HOST) -> None:
        write_atomically(self._run.node(node) / LOGIN_FILE, self.login(node, host).model_dump_json())
