"""A run's broker: one that the run starts for itself, or a RabbitMQ cluster that is already running."""

import dataclasses
import os
from collections.abc import Collection
from pathlib import Path

from ...broker import Login
from ...broker.backends.local import HOST, Backend, BrokerKind, find_mosquitto, free_port, try_port, write_table
from ...broker.backends.rabbitmq import PASSWORD_VARIABLE, Cluster, ClusterError
from ...broker.permissions import Permissions
from ..errors import InputError, did_you_mean
from ..run_formats import BrokerInfo
from ..runners.runner import BROKER_PROCESS, Runner

BROKER_FOLDER = "broker"
"""The folder, inside a run's, with the permission table and the broker's own files."""

_HIGHEST_PORT = 65535


def broker_named(name: str, port: int = 0, chosen_port: int | None = None) -> BrokerInfo:
    """Return the broker that `--broker` names. A run's own broker must have `chosen_port`, or else prefers `port`.

    A cluster and a chosen port are tried out, so that a mistake raises `InputError` before anything is written.
    """
    if names_a_cluster(name):
        if chosen_port is not None:
            raise InputError("--broker-port is for a broker that the run starts. A cluster's port goes in its URL.")
        cluster = _checked_cluster(name)
        host, port = cluster.addresses[0]
        return BrokerInfo(kind="rabbitmq", host=host, port=port, url=cluster.url, cluster=cluster)
    kind = _own_broker_kind(name)
    if chosen_port is None:
        return BrokerInfo(kind=kind, host=HOST, port=port)
    _check_chosen_port(chosen_port)
    return BrokerInfo(kind=kind, host=HOST, port=chosen_port, port_is_chosen=True)


def names_a_cluster(name: str) -> bool:
    """Whether this value of `--broker` is meant as a URL."""
    return ":" in name or "@" in name


def _check_chosen_port(port: int) -> None:
    if type(port) is not int or not 1 <= port <= _HIGHEST_PORT:
        raise InputError(f"--broker-port is a whole number from 1 to {_HIGHEST_PORT}, not {port!r}.")
    try:
        _try_port(port)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _try_port(port: int) -> None:
    """Raise an `OSError` that says what to do, unless the broker could listen on `port`."""
    try:
        try_port(port)
    except OSError as error:
        problem = f"The broker cannot listen on {HOST}:{port}: {error.strerror}"
        raise OSError(error.errno, f"{problem}. Free that port, or give another as --broker-port") from None


def _own_broker_kind(name: str) -> BrokerKind:
    if name == "auto":
        return "mosquitto" if find_mosquitto() else "embedded"
    if name == "mosquitto" and not find_mosquitto():
        raise InputError("Mosquitto is not on PATH. Install it, or use --broker embedded.")
    if name not in ("mosquitto", "embedded"):
        nearest = did_you_mean(name, ["embedded", "mosquitto"])
        raise InputError(f"--broker is auto, embedded, mosquitto or a URL, not {name!r}.{nearest}")
    return name


def _checked_cluster(url: str) -> Cluster:
    try:
        cluster = Cluster.at(url)
        password = cluster.password or os.environ.get(PASSWORD_VARIABLE)
        if not password:
            raise ValueError(f"set {PASSWORD_VARIABLE} to the password of RabbitMQ's user {cluster.user}")
        cluster = dataclasses.replace(cluster, password=password)
        cluster.check()
    except (ValueError, ClusterError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"--broker: {cause}.") from None
    return cluster


def login_of(table: Permissions, broker: BrokerInfo, node: str, host: str = HOST) -> Login:
    """Return the node's login. `host` is the name under which the node reaches a run's own broker."""
    if broker.cluster:
        return broker.cluster.login(table, node)
    return table.login(node, host, broker.port)


class OwnBroker:
    """Mosquitto or the embedded broker, as one of the run's processes. It keeps the port and pid in `info` current."""

    def __init__(self, folder: Path, kind: BrokerKind, info: BrokerInfo, runner: Runner) -> None:
        self._folder = folder
        self._kind: BrokerKind = kind
        self._info = info
        self._runner = runner

    @property
    def _backend(self) -> Backend:
        return Backend(self._kind, self._folder, self._info.port)

    def open(self, table: Permissions) -> None:
        """Start the broker with the logins and permissions of `table`. Raises `OSError` if a chosen port is taken."""
        if self._info.port_is_chosen:
            _try_port(self._info.port)
        else:
            # The port that it had before, if that is free, so that invited logins outlive a resume.
            self._info.port = free_port(self._info.port)
        self._backend.write(table)
        self.start_process()

    def start_process(self) -> None:
        """Start the broker from the files that it has, as after a crash."""
        self._info.pid = self._runner.start(BROKER_PROCESS, self._folder, self._backend.command)

    def update(self, table: Permissions, changed: Collection[str]) -> None:
        """Apply a changed table. This broker reads all of it again, whichever accounts have `changed`."""
        self._backend.write(table)
        self._runner.reload_broker(self._backend, self._info.pid)

    def close(self, table: Permissions) -> None:
        """Do nothing: the broker ends with the run's other processes."""


class ClusterBroker:
    """A virtual host and users on a RabbitMQ cluster. Each method raises `ClusterError` if the cluster refuses."""

    def __init__(self, folder: Path, cluster: Cluster) -> None:
        self._folder = folder
        self._cluster = cluster

    def open(self, table: Permissions) -> None:
        """Create the virtual host, and a user for each account of `table`."""
        self._cluster.grant(table, table.accounts)

    def update(self, table: Permissions, changed: Collection[str]) -> None:
        """Store a changed table, and send the cluster the accounts that have `changed`."""
        write_table(self._folder, table)
        self._cluster.grant(table, changed)

    def close(self, table: Permissions) -> None:
        """Delete the virtual host and the users of `table`."""
        self._cluster.revoke(table)


RunBroker = OwnBroker | ClusterBroker


def broker_for(folder: Path, info: BrokerInfo, runner: Runner) -> RunBroker:
    """Return the broker that `info` describes, not yet open, with its files in `folder`."""
    if info.kind != "rabbitmq":
        return OwnBroker(folder, info.kind, info, runner)
    assert info.cluster
    return ClusterBroker(folder, info.cluster)
