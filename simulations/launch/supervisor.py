"""Keeps a run's processes alive: starts them, restarts those that exit, and gives up on those that keep crashing."""

import json
import os
import signal
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...agents.briefing import LOG_FILE
from ...agents.gateway.address import ADDRESS_VARIABLE, new_key, proxy_exemption, url_of
from ...agents.model.messages import Endpoint
from ...agents.runtime.process import ALREADY_RUNNING, DISK_FULL
from ...broker.backends.local import free_port
from ...broker.signals import Peer
from ...broker.topics import RECORDER, Topics
from ..cast import GATEWAY_ROLE, LOBBY_ROLE, MODEL_ROLE, SERVICE_ROLES
from ..run_folder import TRACE_FILE, Run
from ..run_formats import NodeInfo, RunInfo
from ..runners.runner import BROKER_PROCESS, KILLED, Runner
from ..scenario import KEY_VARIABLE
from .brokers import BROKER_FOLDER, OwnBroker, RunBroker
from .external_clients import ExternalClients
from .membership import Membership
from .node_states import NodeStates
from .watches import logs

_PROCESSES_STARTED_PER_STEP = 32
_NODES_STARTING_AT_ONCE = 500  # any more would only wait for the processor, and be taken for silent
_KILLS_PER_CRASH = 10


class EarlyStop(Exception):
    """The run cannot go on for now, and can be resumed. The message says why, for the user."""


@dataclass(frozen=True)
class SupervisorSettings:
    """The scenario's keys of the same names."""

    silence: float
    max_restarts: int
    nodes_per_process: int


@dataclass
class _ExitStreak:
    """The exits of one node, or of the broker, since it last got anywhere."""

    crashes: int = 0
    kills: int = 0
    progress: int = -1

    def add(self, progress: int, was_killed: bool) -> None:
        """Count an exit. If `progress` has grown since the last one, it begins a new streak."""
        if progress > self.progress:
            self.progress = progress
            self.crashes = 0
            self.kills = 0
        if was_killed:
            self.kills += 1
        else:
            self.crashes += 1

    def exceeds(self, max_restarts: int) -> bool:
        """A kill from outside is seldom the node's fault, so it counts for less. It counts, as memory may be short."""
        return self.crashes + self.kills / _KILLS_PER_CRASH > max_restarts


class Supervisor:
    """Has `runner` start a run's processes, and keeps each node's pid, restarts and fate in `info` current.

    A process is named after its first node. `notify` tells the user of each restart.
    """

    def __init__(
        self,
        run: Run,
        info: RunInfo,
        settings: SupervisorSettings,
        *,
        runner: Runner,
        broker: RunBroker,
        membership: Membership,
        node_states: NodeStates,
        external_clients: ExternalClients,
        notify: Callable[[str], None],
    ) -> None:
        self.changed: list[str] = []
        """The nodes whose entries in `info` have changed, until its reader clears this."""
        self.gone = [node for node, about in info.nodes.items() if about.gone]
        """The nodes that have been given up."""
        self._run = run
        self._nodes = info.nodes
        self._models = info.models
        self._warnings = info.warnings
        self._settings = settings
        self._runner = runner
        self._broker = broker
        self._membership = membership
        self._node_states = node_states
        self._external_clients = external_clients
        self._notify = notify
        self._to_start = deque(group_into_processes(info.nodes, node_states.nodes, settings.nodes_per_process))
        self._running: dict[str, list[str]] = {}
        """The nodes of each process that has been started and has not exited since."""
        self._killed_for_silence: set[str] = set()
        self._log_sizes_at_start: dict[str, int] = {}
        self._gateway_addresses: dict[str, tuple[int, str]] = {}
        """Each gateway's port and key, from its first start."""
        self._streaks: dict[str, _ExitStreak] = defaultdict(_ExitStreak)

    def preload_roles(self) -> None:
        """Have the runner load the roles' code once, so that the nodes share its memory."""
        modules: set[str] = set()
        for briefing in self._membership.briefings():
            has_large_libraries = briefing.role in (MODEL_ROLE, LOBBY_ROLE)
            # A user's module may start threads or read data as it loads, so only ours are loaded before the fork.
            if briefing.agent.startswith("sociobus.") and not has_large_libraries:
                modules.add(briefing.agent.partition(":")[0])
        self._runner.preload(sorted(modules))

    def start_next_batch(self, now: float) -> None:
        """Start some of the processes that are due. `now` is on the launcher's clock."""
        if not self._to_start:
            return
        starting = self._node_states.starting_count
        most_starting = max(_NODES_STARTING_AT_ONCE, self._settings.nodes_per_process * (os.cpu_count() or 1))
        for _ in range(_PROCESSES_STARTED_PER_STEP):
            if not self._to_start or starting >= most_starting:
                return
            gateway = self._nodes[self._to_start[0][0]].gateway
            if gateway and not self._node_states.nodes[gateway].status:
                self._to_start.rotate(-1)  # a command may call its model in its first line
                continue
            nodes = self._to_start.popleft()
            starting += len(nodes)
            self._running[nodes[0]] = nodes
            self.changed += nodes
            if self._nodes[nodes[0]].command:
                self._start_command(nodes[0])
            else:
                self._start_nodes(nodes, now)

    def kill_silent(self, process: str) -> None:
        """Kill a process that has fallen silent, so that it is restarted. Raises `EarlyStop` for a silent cluster."""
        if process == BROKER_PROCESS and not isinstance(self._broker, OwnBroker):
            raise EarlyStop(f"The cluster has not answered for {self._settings.silence:g} s.")
        if process not in self._killed_for_silence:
            self._killed_for_silence.add(process)
            self._runner.kill(process)

    def handle_exits(self, traced_messages: int) -> None:
        """Restart whatever has exited. Raises `EarlyStop` on losing something that the run cannot do without.

        `traced_messages` shows whether the run has got anywhere since the broker last exited.
        """
        for process, status in self._runner.exits().items():
            if process in self._killed_for_silence:
                self._killed_for_silence.remove(process)
                how = f"fell silent for {self._settings.silence:g} s"
                was_killed = False
                self._note_block(process, how)
            else:
                how = _describe_exit(status)
                was_killed = status == KILLED

            if process == BROKER_PROCESS and isinstance(self._broker, OwnBroker):
                self._streaks[process].add(traced_messages, was_killed)
                self._restart_broker(self._broker, how)
            else:
                self._handle_node_exit(process, status, how, was_killed)

    def _start_command(self, node: str) -> None:
        login = self._membership.external_login(node)
        login["status"] = Topics(self._membership.table.run).status(node)
        about = self._nodes[node]
        environment = {"SOCIOBUS_LOGIN": json.dumps(login)}
        if about.gateway:
            port, key = self._gateway_addresses[about.gateway]
            environment |= {"OPENAI_BASE_URL": url_of(port), KEY_VARIABLE: key, **proxy_exemption()}
        about.pid = self._runner.start(node, self._run.node(node), about.command, environment)

    def _start_nodes(self, nodes: list[str], now: float) -> None:
        process = nodes[0]
        folder, *other_folders = map(self._run.node, nodes)
        self._log_sizes_at_start[process] = logs.size_of(self._log_of(process))
        pid = self._runner.start(process, folder, environment=self._secrets_for(process), other_folders=other_folders)
        self._node_states.note_started(process, nodes, now)
        for node in nodes:
            self._nodes[node].pid = pid

    def _secrets_for(self, node: str) -> dict[str, str]:
        """The variables with a model node's own secrets, or with a gateway's. No other node gets any."""
        if self._nodes[node].role == GATEWAY_ROLE:
            port, key = self._gateway_addresses.setdefault(node, (free_port(), new_key()))
            return {ADDRESS_VARIABLE: f"{port} {key}"}
        if node not in self._models:
            return {}
        variables = Endpoint.model_validate(self._models[node]["endpoint"]).secret_variables
        return {variable: os.environ[variable] for variable in variables if variable in os.environ}

    def _note_block(self, process: str, how: str) -> None:
        """Say where a silent process's code was, if its log shows that."""
        if process == BROKER_PROCESS:
            return
        stack = logs.blocked_at(self._log_of(process), self._log_sizes_at_start[process])
        nodes = self._running[process]
        who = f"Node {process}" if len(nodes) == 1 else f"The process of nodes {nodes[0]} to {nodes[-1]}"
        warning = "\n".join([f"{who} {how}. It was blocked here, innermost call first:", *stack])
        if stack and warning not in self._warnings:
            self._warnings.append(warning)
            self._notify(warning)

    def _restart_broker(self, broker: OwnBroker, how: str) -> None:
        if self._streaks[BROKER_PROCESS].exceeds(self._settings.max_restarts):
            raise EarlyStop(f"The broker {how}, too many times in a row.{self._end_of_log(BROKER_PROCESS)}")
        self._notify(f"The broker {how}. Restarting it.")
        broker.start_process()

    def _handle_node_exit(self, process: str, status: int, how: str, was_killed: bool) -> None:
        nodes = self._running.pop(process)
        self.changed += nodes
        for node in nodes:
            self._nodes[node].pid = None
        if self._nodes[process].command:
            self._go_on_without_command(process, how)
            return

        if process not in self._node_states.nodes:  # the launcher has stopped waiting for it
            return
        self._node_states.note_exited(process, nodes)
        if status == DISK_FULL:
            self._node_states.remove(nodes)
            raise EarlyStop(f"Node {process} could not write: the disk is full.")
        if status == ALREADY_RUNNING:
            self._node_states.remove(nodes)
            raise EarlyStop(f"Node {process} is still running from an earlier launch. End that process first.")
        if status == 0 and self._node_states.stopping:
            self._node_states.remove(nodes)
        elif len(nodes) > 1:
            self._restart_as_two(nodes, how)
        else:
            self._restart_or_give_up(process, how, was_killed)

    def _go_on_without_command(self, node: str, how: str) -> None:
        """A command has no journal to carry on from, so it is not restarted."""
        if not self._node_states.phase:
            raise EarlyStop(f"The command of seat {node} {how} before the run began.{self._end_of_log(node)}")
        if not self._node_states.stopping:
            self._notify(f"The command of seat {node} {how}. Going on without it.")
            self._external_clients.note_left(node)

    def _restart_as_two(self, nodes: list[str], how: str) -> None:
        """Nobody is blamed for a shared process. Halving it each time leaves a node that keeps crashing on its own."""
        self._notify(f"The process of {len(nodes)} nodes, {nodes[0]} to {nodes[-1]}, {how}. Restarting it as two.")
        for node in nodes:
            self._nodes[node].restarts += 1
        half = len(nodes) // 2
        self._to_start.extend([nodes[:half], nodes[half:]])

    def _restart_or_give_up(self, node: str, how: str, was_killed: bool) -> None:
        about = self._nodes[node]
        streak = self._streaks[node]
        streak.add(self._bytes_stored(node), was_killed)
        if not streak.exceeds(self._settings.max_restarts):
            self._notify(f"Node {node} {how}. Restarting it.")
            about.restarts += 1
            self._to_start.append([node])
            return

        times = streak.crashes + streak.kills
        reason = f"Node {node} {how}, {times} times in a row." if times > 1 else f"Node {node} {how}."
        self._node_states.remove([node])
        if about.role in SERVICE_ROLES:
            raise EarlyStop(reason + self._end_of_log(node))
        about.gone = reason + self._end_of_log(node)
        self.gone.append(node)
        self._notify(f"{reason} Going on without it.")
        self._membership.announce(node, Peer(role=about.role, gone=True))

    def _bytes_stored(self, node: str) -> int:
        """How far a node has come: the size of its journal, or for a recorder that of the trace."""
        trace = self._run.folder / TRACE_FILE
        if self._nodes[node].role == RECORDER and trace.exists():
            return trace.stat().st_size
        return self._runner.journal_size(self._run.node(node))

    def _log_of(self, process: str) -> Path:
        folder = self._run.folder / BROKER_FOLDER if process == BROKER_PROCESS else self._run.node(process)
        return folder / LOG_FILE

    def _end_of_log(self, process: str) -> str:
        """Where a process blocked, or else the last lines that it logged, to append to a message. It may be empty."""
        log = self._log_of(process)
        lines = logs.blocked_at(log, self._log_sizes_at_start.get(process, 0)) or logs.last_lines(log)
        if not lines:
            return ""
        return "\n".join([f" The end of {log.relative_to(self._run.folder)}:", *lines])


def group_into_processes(nodes: Mapping[str, NodeInfo], to_run: Iterable[str], size: int) -> Iterator[list[str]]:
    """Yield the nodes of each process: a service alone, up to `size` others together, and each seat's command."""
    # In a resumed run, only nodes whose journals are on one machine can share a process.
    by_machine: dict[str | None, list[str]] = defaultdict(list)
    for node in to_run:
        if nodes[node].role in SERVICE_ROLES:
            yield [node]
        else:
            by_machine[nodes[node].machine].append(node)
    for together in by_machine.values():
        for first in range(0, len(together), size):
            yield together[first : first + size]
    for node, about in nodes.items():
        if about.command and not about.left:
            yield [node]


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"was killed ({signal.strsignal(-status)})"
    if status > 0:
        return f"crashed with exit status {status}"
    return "exited"
