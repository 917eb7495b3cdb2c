"""The social graph as a table of who may read and write which topics.

The broker enforces it, so no node has to be trusted to keep to the graph. Each back end compiles this one table.
"""

import secrets
from collections.abc import Iterable, Sequence
from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from .topics import LAUNCHER, RECORDER, Topics

Access = Literal["node", "guest", "observer", "recorder", "launcher"]
"""What an account is for. A `node` numbers and acknowledges messages. `guest` is the stored spelling of an external
client, which does neither. An `observer` is an external client that reads every topic."""


class Login(BaseModel):
    """All that a client needs in order to connect to a run's broker.

    Attributes:
        v: The version of this format.
        run: The run's id, which is part of every topic.
        host: The broker's host.
        port: The broker's MQTT port.
        username: On a run's own broker, the node's id.
        password: The node's own password.
        client_id: The MQTT client id. Keep it secret: a second connection with it cuts off the first.
        fallbacks: The other hosts and ports of a cluster.
        tls: Whether to connect with TLS.
        ca: The certificates to trust, as PEM, in place of the system's.
        shared: Whether other nodes have the same username and password.
    """

    v: int = 1
    run: str
    host: str
    port: int
    username: str
    password: str
    client_id: str
    fallbacks: list[tuple[str, int]] = []
    tls: bool = False
    ca: str | None = None
    shared: bool = Field(default=False, exclude_if=not_)


class Account(BaseModel):
    """One node's row of the table: what it is, whom it may write to, and its secrets."""

    access: Access
    neighbours: list[str] = []
    only_hears: list[str] = Field(default=[], exclude_if=not_)
    """The neighbours on one-way edges that lead to it."""
    recorder: str | None = Field(default=None, exclude_if=not_)
    """The one that takes its messages, in a run with several."""
    logs_in_as: str | None = Field(default=None, exclude_if=not_)
    """The node whose name and password it uses, if it shares them. It keeps its own client id."""
    shares_with: list[str] = Field(default=[], exclude_if=not_)
    """The other nodes that log in as this one."""
    password: str = Field(default_factory=lambda: secrets.token_hex(16))
    # Whoever names a client id can cut its owner off, so it is a secret too.
    client_id: str = Field(default_factory=lambda: secrets.token_hex(11))

    @property
    def writes_to(self) -> list[str]:
        """The neighbours that it may send messages to."""
        barred = set(self.only_hears)
        return [other for other in self.neighbours if other not in barred]


class Permissions(BaseModel):
    """One table for every back end. Whatever it does not grant is denied."""

    v: int = 1
    run: str
    accounts: dict[str, Account] = Field(
        default_factory=lambda: {LAUNCHER: Account(access="launcher"), RECORDER: Account(access="recorder")}
    )

    @classmethod
    def of_graph(
        cls,
        run: str,
        nodes: Iterable[str],
        edges: Iterable[tuple[str, str]],
        one_way_edges: Iterable[tuple[str, str]] = (),
    ) -> "Permissions":
        """The table of the run with the id `run`. Of `one_way_edges`, each has a sender and then a receiver."""
        table = cls(run=run)
        for node in nodes:
            table.add(node, "node")
        for one, other in edges:
            table.join(one, other)
        for sender, receiver in one_way_edges:
            table._allow(sender, receiver)
        return table

    def add(self, node: str, access: Access, knows: Iterable[str] = ()) -> None:
        """Give `node` an account, and an edge to each node that it `knows`. Raises `ValueError` if it has one."""
        if node in self.accounts:
            raise ValueError(f"there is already a node called {node!r}")
        self.accounts[node] = Account(access=access)
        for other in knows:
            self.join(node, other)

    def join(self, one: str, other: str) -> None:
        """Add a two-way edge between `one` and `other`, unless there is one."""
        if one != other and other not in self.accounts[one].neighbours:
            self.accounts[one].neighbours.append(other)
            self.accounts[other].neighbours.append(one)

    def _allow(self, sender: str, receiver: str) -> None:
        account = self.accounts[sender]
        if receiver in account.only_hears:
            account.only_hears.remove(receiver)
        elif receiver != sender and receiver not in account.neighbours:
            self.join(sender, receiver)
            self.accounts[receiver].only_hears.append(sender)

    def share_login(self, nodes: Sequence[str]) -> None:
        """Let these nodes all log in as the first, whose login then has the sum of their permissions."""
        first, *others = nodes
        self.accounts[first].shares_with = others
        for other in others:
            self.accounts[other].logs_in_as = first

    def user_of(self, node: str) -> str:
        """The node under whose name `node` logs in."""
        return self.accounts[node].logs_in_as or node

    def users(self) -> list[str]:
        """The nodes that the broker knows by name."""
        return [node for node, account in self.accounts.items() if not account.logs_in_as]

    def client_ids(self, user: str) -> list[str]:
        """Those of the nodes that log in as `user`."""
        return [self.accounts[node].client_id for node in (user, *self.accounts[user].shares_with)]

    def login(self, node: str, host: str, port: int) -> Login:
        """What `node` needs in order to connect to the broker at `host` and `port`."""
        user = self.user_of(node)
        return Login(
            run=self.run,
            host=host,
            port=port,
            username=user,
            password=self.accounts[user].password,
            client_id=self.accounts[node].client_id,
            shared=bool(self.accounts[user].shares_with),
        )

    def reads(self, user: str) -> list[str]:
        """The filters that cover what the login of `user` may receive."""
        return [topic for node in (user, *self.accounts[user].shares_with) for topic in self._reads_of(node)]

    def writes(self, user: str) -> list[str]:
        """The filters that cover what the login of `user` may send."""
        return [topic for node in (user, *self.accounts[user].shares_with) for topic in self._writes_of(node)]

    def _reads_of(self, node: str) -> list[str]:
        topics = Topics(self.run)
        access = self.accounts[node].access
        if access == "launcher":
            return [topics.status("+")]
        if access == "node":
            return [topics.edge(node, "+"), topics.link(node, "+"), topics.control(node)]
        if access == "guest":
            return [topics.edge(node, "+"), topics.control(node)]
        return [topics.everything]

    def _writes_of(self, node: str) -> list[str]:
        topics = Topics(self.run)
        account = self.accounts[node]
        if account.access == "launcher":
            return [topics.control("+"), topics.status(node)]
        if account.access == "recorder":
            return [topics.link("+", node), topics.status(node)]
        granted = [topics.edge(other, node) for other in account.writes_to]
        if account.access != "observer":
            granted += [topics.log(node), topics.status(node)]
        if account.access == "node":
            numbered = [other for other in account.neighbours if self.accounts[other].access == "node"]
            granted += [topics.link(other, node) for other in [*numbered, account.recorder or RECORDER]]
        return granted
