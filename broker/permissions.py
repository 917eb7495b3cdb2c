"""The social graph as a table of who may read and write which topics."""

import secrets
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from .topics import LAUNCHER, RECORDER, Topics

Access = Literal["node", "guest", "observer", "recorder", "launcher"]
"""A `node` numbers its messages and acknowledges others'. A `guest` and an `observer` are plain MQTT clients."""


class Login(BaseModel):
    """All that a client needs in order to connect. On a run's own broker the username is its node id."""

    v: int = 1
    run: str
    host: str
    port: int
    username: str
    password: str
    client_id: str
    fallbacks: list[tuple[str, int]] = []
    """The other hosts and ports of a cluster."""
    tls: bool = False
    ca: str | None = None
    """The certificates to trust, as PEM, in place of the system's."""


class Account(BaseModel):
    access: Access
    neighbours: list[str] = []
    password: str = Field(default_factory=lambda: secrets.token_hex(16))
    # Whoever names a client id can cut its owner off, so it is a secret too.
    client_id: str = Field(default_factory=lambda: secrets.token_hex(11))


class Permissions(BaseModel):
    """One table for every back end. Whatever it does not grant is denied."""

    v: int = 1
    run: str
    accounts: dict[str, Account] = Field(
        default_factory=lambda: {LAUNCHER: Account(access="launcher"), RECORDER: Account(access="recorder")}
    )

    @classmethod
    def of_graph(cls, run: str, nodes: Iterable[str], edges: Iterable[tuple[str, str]]) -> "Permissions":
        table = cls(run=run)
        for node in nodes:
            table.add(node, "node")
        for one, other in edges:
            table.join(one, other)
        return table

    def add(self, node: str, access: Access, knows: Iterable[str] = ()) -> None:
        if node in self.accounts:
            raise ValueError(f"there is already a node called {node!r}")
        self.accounts[node] = Account(access=access)
        for other in knows:
            self.join(node, other)

    def join(self, one: str, other: str) -> None:
        if one != other and other not in self.accounts[one].neighbours:
            self.accounts[one].neighbours.append(other)
            self.accounts[other].neighbours.append(one)

    def login(self, node: str, host: str, port: int) -> Login:
        account = self.accounts[node]
        return Login(
            run=self.run, host=host, port=port, username=node, password=account.password, client_id=account.client_id
        )

    def reads(self, node: str) -> list[str]:
        """The filters that cover what `node` may receive."""
        topics, access = Topics(self.run), self.accounts[node].access
        if access == "launcher":
            return [topics.status("+")]
        if access == "node":
            return [topics.edge(node, "+"), topics.link(node, "+"), topics.control(node)]
        return [topics.edge(node, "+"), topics.control(node)] if access == "guest" else [topics.everything]

    def writes(self, node: str) -> list[str]:
        """The filters that cover what `node` may send."""
        topics, account = Topics(self.run), self.accounts[node]
        if account.access == "launcher":
            return [topics.control("+"), topics.status(node)]
        if account.access == "recorder":
            return [topics.link("+", node), topics.status(node)]
        granted = [topics.edge(other, node) for other in account.neighbours]
        if account.access != "observer":
            granted += [topics.log(node), topics.status(node)]
        if account.access == "node":
            linked = [other for other in account.neighbours if self.accounts[other].access == "node"]
            granted += [topics.link(other, node) for other in [*linked, RECORDER]]
        return granted
