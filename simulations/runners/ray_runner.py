"""Places a run's nodes on the machines of a Ray cluster, and keeps each on the one that has its journal.

A lone recorder, the model nodes, the lobby and seats' commands stay with the launcher, and so do the trace and the
keys. Several recorders are spread over the machines.
"""

import contextlib
import importlib
import os
import signal
import threading
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from ...agents.briefing import LOG_FILE
from ...broker.backends.local import HOST, Backend
from ...broker.topics import RECORDER
from ..errors import InputError
from ..run_formats import BrokerInfo, NodeInfo
from ..study import SERVICE_ROLES
from .local import LocalRunner
from .ray_worker import NodeFiles, RayWorker, RemoteExit
from .runner import BROKER_PROCESS, Runner

_CALL_TIMEOUT = 120
_CLOSE_TIMEOUT = 10
_ACTOR_RETRIES = 3


def _import_ray() -> Any:
    """By name, as it is an extra."""
    try:
        return importlib.import_module("ray")
    except ImportError:
        raise InputError("--runner ray needs Ray. In sociobus's folder: pip install '.[ray]'") from None


def ray_machines(broker: BrokerInfo) -> list[dict[str, Any]]:
    """Connect to Ray, and return its description of each live machine that offers a processor.

    Raises `InputError` if there is no Ray, no cluster or no such machine, or if one could not reach `broker`.
    """
    ray = _import_ray()
    if not ray.is_initialized():
        _join_cluster(ray)
    machines = [machine for machine in ray.nodes() if machine["Alive"] and machine["Resources"].get("CPU")]
    if not machines:
        raise InputError("--runner ray: no node of the Ray cluster offers a CPU.")
    if not broker.url:
        addresses = {machine["NodeManagerAddress"] for machine in machines}
        if addresses - {HOST, ray.util.get_node_ip_address()}:
            raise InputError("--runner ray: a run's own broker listens on this machine only. Add --broker URL.")
    return machines


def _join_cluster(ray: Any) -> None:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=os.environ.get("RAY_ADDRESS") or "auto", log_to_driver=False, logging_level="error")
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(f"--runner ray: cannot join a cluster. Has `ray start` run here? {error}") from None
    finally:
        if on_terminate is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's own would end the launcher at once


@dataclass(eq=False)
class _WorkerHandle:
    """The launcher's end of one machine's `RayWorker`."""

    actor: Any
    cores: float
    machine: str
    nodes_placed: int = 0
    running: set[str] = field(default_factory=set[str])
    pending_exits: Any = None
    """The call for its exits that is under way."""


class RayRunner(Runner):
    """Spreads a run's nodes over a Ray cluster by its machines' cores, and notes each one's machine in `nodes`."""

    broker_host = HOST

    def __init__(
        self, run_id: str, nodes: Mapping[str, NodeInfo], broker: BrokerInfo, secret_variables: Collection[str]
    ) -> None:
        self._ray = _import_ray()
        self._run_id = run_id
        self._nodes = nodes
        self._has_one_recorder = sum(about.role == RECORDER for about in nodes.values()) == 1
        self._broker = broker
        self._secret_variables = {*secret_variables, "RAY_AUTH_TOKEN"}
        self._local = LocalRunner(self._secret_variables)
        self._workers: list[_WorkerHandle] = []
        self._modules: list[str] = []
        self._folders: dict[str, Path] = {}
        """For each remote process, the folder on this machine that its log is copied to."""
        self._journal_sizes: dict[str, int] = {}
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(self._local)
            cleanup.callback(self._close_workers)
            self._start_workers()
            self._identify_workers()
            self._check_journals_are_reachable()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def preload(self, modules: Iterable[str]) -> None:
        """Note them for the workers. The services on this machine need only the runtime."""
        self._modules = list(modules)
        self._local.preload(["sociobus.agents"])

    def start(
        self,
        name: str,
        folder: Path,
        command: list[str] | None = None,
        environment: Mapping[str, str] | None = None,
        other_folders: Sequence[Path] = (),
    ) -> int:
        """Start a service or a command here, and other nodes on the least loaded machine that they may run on."""
        if command or name == BROKER_PROCESS or self._stays_here(name):
            return self._local.start(name, folder, command, environment)
        node_files = [NodeFiles.read(path) for path in (folder, *other_folders)]
        worker = min(self._workers_for(name), key=lambda worker: worker.nodes_placed / worker.cores)
        for files in node_files:
            self._nodes[files.node].machine = worker.machine
        worker.nodes_placed += len(node_files)
        with self._naming_failures(worker):
            pid = self._ray.get(worker.actor.start.remote(node_files, self._modules), timeout=_CALL_TIMEOUT)
        worker.running.add(name)
        self._folders[name] = folder
        return pid

    def reload_broker(self, backend: Backend, pid: int | None) -> None:
        """Signal the broker, which runs on this machine."""
        self._local.reload_broker(backend, pid)

    def kill(self, name: str) -> None:
        """Kill it on whichever machine it runs."""
        self._local.kill(name)
        for worker in self._workers:
            if name in worker.running:
                worker.actor.kill.remote(name)

    def exits(self) -> dict[str, int]:
        """Wait for no machine: a slow one's answer is taken in a later call."""
        ended = self._local.exits()
        for worker in self._workers:
            if worker.pending_exits is not None:
                answered, _ = self._ray.wait([worker.pending_exits], timeout=0)
                if not answered:
                    continue
                ended.update(self._take_exits(worker))
            worker.pending_exits = worker.actor.exits.remote(list(worker.running)) if worker.running else None
        return ended

    def read(self, folder: Path, name: str, offset: int, size: int) -> bytes:
        """Fetch it from the node's machine."""
        if not self._nodes[folder.name].machine:
            return self._local.read(folder, name, offset, size)
        worker = self._workers_for(folder.name)[0]
        with self._naming_failures(worker):
            return self._ray.get(worker.actor.read.remote(folder.name, name, offset, size), timeout=_CALL_TIMEOUT)

    def journal_size(self, folder: Path) -> int:
        """Use the size that the node's machine reported with its exit."""
        return self._journal_sizes.get(folder.name) or self._local.journal_size(folder)

    def _stays_here(self, node: str) -> bool:
        role = self._nodes[node].role
        return self._has_one_recorder if role == RECORDER else role in SERVICE_ROLES

    def _take_exits(self, worker: _WorkerHandle) -> dict[str, int]:
        with self._naming_failures(worker):
            exits: dict[str, RemoteExit] = self._ray.get(worker.pending_exits)
        for name, ended in exits.items():
            self._journal_sizes[name] = ended.journal_size
            (self._folders[name] / LOG_FILE).write_bytes(ended.end_of_log)
            worker.running.discard(name)
        return {name: ended.status for name, ended in exits.items()}

    def _start_workers(self) -> None:
        strategies = importlib.import_module("ray.util.scheduling_strategies")
        as_actor = self._ray.remote(num_cpus=0, max_restarts=_ACTOR_RETRIES, max_task_retries=_ACTOR_RETRIES)
        actor_class = as_actor(RayWorker)
        for machine in ray_machines(self._broker):
            only_there = strategies.NodeAffinitySchedulingStrategy(machine["NodeID"], soft=False)
            actor = actor_class.options(scheduling_strategy=only_there).remote(self._run_id, self._secret_variables)
            self._workers.append(_WorkerHandle(actor, machine["Resources"]["CPU"], machine["NodeManagerHostname"]))

    def _identify_workers(self) -> None:
        our_version = version("sociobus")
        for worker in self._workers:  # in turn, as two may share a disk
            with self._naming_failures(worker):
                worker.machine, its_version = self._ray.get(worker.actor.identify.remote(), timeout=_CALL_TIMEOUT)
            if its_version != our_version:
                raise OSError(0, f"Machine {worker.machine} has sociobus {its_version}, and this one {our_version}")

    def _check_journals_are_reachable(self) -> None:
        for node, about in self._nodes.items():
            if not about.gone and not self._workers_for(node):
                raise OSError(0, f"Node {node} has its journal on {about.machine}, which is not in the Ray cluster")

    def _workers_for(self, node: str) -> list[_WorkerHandle]:
        """Where it may run: anywhere the first time, and from then on beside its journal."""
        machine = self._nodes[node].machine
        if not machine:
            return self._workers
        disk = machine.rpartition(":")[2]
        return [worker for worker in self._workers if worker.machine.endswith(disk)]

    @contextlib.contextmanager
    def _naming_failures(self, worker: _WorkerHandle) -> Generator[None]:
        """Turn Ray's errors into an `OSError` that names the machine."""
        try:
            yield
        except self._ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1].rstrip(".")
            raise OSError(0, f"Machine {worker.machine} was lost or failed: {cause}") from None

    def _close_workers(self) -> None:
        closing = [worker.actor.close.remote() for worker in self._workers]
        self._ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_TIMEOUT)
        for worker in self._workers:
            self._ray.kill(worker.actor)
