"""Starts a run's nodes, restarts them and waits. It never decides whose turn it is.

**What it starts from.** `run_setup` has written the run's folder: a briefing for each node, and one permission table
made from the graph. The work is in the briefings, so the launcher knows nothing of any study. It opens the broker,
gives each node's folder a login, and has a *runner* start the processes: on this machine, on a Ray cluster or in
containers. A resumed run is launched in the same way, and its nodes carry on from their journals.

**Orders and statuses.** The launcher sends orders on each node's `control` topic (start a phase, pause, resume, a
neighbour has come or gone, stop), and reads statuses from its `status` topic. Orders are idempotent and each status is
a whole state. So the launcher compares what a node reports with what it wants, and repeats an order until a status
shows it (`node_states`). A lost order or a restarted node needs no special case, and the launcher needs no journal.

**The loop.** Several times a second, `_step` restarts what has exited (`supervisor`), reads the new lines of the trace
(`progress`), kills what has fallen silent, sends the orders that are due and saves `run.json`. Everything else is
"step until": until all nodes are ready, until all have finished the last phase, until every item has a result.
Between steps it answers `invitations`, by which external clients get a login (`membership`, `external_clients`).

**Failures.** While a node is down the others are paused, which stops only their deadlines: a restart must not look like
a late reply. A node that keeps crashing is given up and its neighbours are told. If it is one that the run cannot do
without, the run stops early and can be resumed. Silence is measured on a `clock` that runs only while the broker
works, so that a dead broker is not blamed on the nodes.

**Agents with a bug.** The `watches` name a stall, a runaway exchange and a leak. What they find is printed at once, and
kept in `run.json` for the run's problems.

**Stopping.** Each node leaves once its recorder has all that it sent, and the recorders leave last, so the trace is
whole. The runner then ends whatever is left. Judging and scoring come afterwards, from the run's folder alone.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from ...broker import Limits, Malformed, Message
from ...broker.connection import Connected, Connection
from ...broker.signals import HEARTBEAT, WILL, Peer, Report, Status, Stop
from ...broker.topics import LAUNCHER, RECORDER, Topics, parse_topic
from ..recording.info_file import InfoFile
from ..recording.trace_writer import TraceWriter
from ..run_folder import Run, TraceTail
from ..run_formats import RunInfo, Traced
from ..runners.runner import BROKER_PROCESS, Runner
from .brokers import BROKER_FOLDER, broker_for
from .clock import ListeningClock
from .external_clients import ExternalClients
from .invitations import Invitation, InvitationServer
from .membership import Membership
from .node_states import NodeStates
from .progress import RunProgress
from .supervisor import EarlyStop, Supervisor, SupervisorSettings
from .watches.exchanges import ExchangeWatch
from .watches.memory import MemoryWatch
from .watches.stalls import StallWatch

_SHORTEST_SLEEP = 0.04
_LONGEST_SLEEP = 0.2
_SLEEP_PER_NODE = 0.0005  # a large run needs the processor more than it needs a quick launcher
_SILENCES_TO_STOP = 4
_SILENCE_PER_NODE = 0.005  # in a large run a process waits longer for its turn at the processor
_SECONDS_TO_STOP_EARLY = 5.0
_NODES_NAMED = 5
_MOST_WARNINGS = 20
# Mosquitto does not say when it has reloaded its permissions, and looks for the signal every tenth of a second.
_BROKER_RELOAD_SECONDS = 0.3


@dataclass(frozen=True)
class LaunchSettings(SupervisorSettings):
    """All that the launcher needs of a scenario."""

    deadline: float
    limits: Limits
    long_exchange: int
    max_memory_bytes: int | None


class Watcher:
    """Is told how a run is going. This one ignores it all; a subclass shows it."""

    def notice(self, text: str) -> None:
        """Something has happened that the user should know of, such as a restart."""

    def message(self, message: Traced) -> None:
        """The trace has a new message."""

    def progress(self, ready: int, nodes: int, items: int) -> None:
        """`ready` of the `nodes` are up, and so many `items` have ended."""


class Launcher:
    """One launch of a new or resumed run. It keeps `info` current, and saves it as `run.json`.

    `interrupts` counts the user's Ctrl-Cs. If `on_hold` is given, it is called when the work is done, and the nodes
    stay up until the next Ctrl-C.
    """

    def __init__(
        self,
        run: Run,
        info: RunInfo,
        settings: LaunchSettings,
        *,
        runner: Runner,
        watcher: Watcher,
        interrupts: Callable[[], int],
        on_hold: Callable[[], None] | None,
    ) -> None:
        self._run = run
        self._info = info
        self._settings = settings
        self._runner = runner
        self._watcher = watcher
        self._interrupts = interrupts
        self._on_hold = on_hold

        world = run.world
        to_run = [node for node, about in info.nodes.items() if not about.external and not about.gone]
        self._topics = Topics(info.id)
        self._silence = settings.silence + _SILENCE_PER_NODE * len(to_run)
        self._clock = ListeningClock(self._silence)
        recorders = [node for node, about in info.nodes.items() if about.role == RECORDER]
        self._trace_writer = TraceWriter(run, recorders, runner) if len(recorders) > 1 else None
        self._progress = RunProgress(TraceTail(run), world.items)
        self._node_states = NodeStates(to_run, world.phases, world.notices, recorders)
        self._broker = broker_for(run.folder / BROKER_FOLDER, info.broker, runner)
        self._membership = Membership(run, info.nodes, info.broker, self._broker)
        self._external_clients = ExternalClients(info.nodes, world, self._announce)
        self._invitations = InvitationServer(run.folder, self._admit, self._working_login)
        self._supervisor = Supervisor(
            run,
            info,
            settings,
            runner=runner,
            broker=self._broker,
            membership=self._membership,
            node_states=self._node_states,
            external_clients=self._external_clients,
            notify=watcher.notice,
        )
        self._stalls = StallWatch(info.nodes, world, self._progress, patience=settings.silence)
        self._exchanges = ExchangeWatch(info.nodes, settings.long_exchange)
        self._memory = MemoryWatch(info.nodes, settings.max_memory_bytes, self._warn)

        self._has_connected = False
        self._sleep = min(max(_SHORTEST_SLEEP, _SLEEP_PER_NODE * len(to_run)), _LONGEST_SLEEP)
        self._last_admission = 0.0
        self._reported_waiting: set[tuple[str, str]] = set()
        self._info_file = InfoFile(run, info)

    async def launch(self) -> str | None:
        """Run to the end, and return why the run stopped early, or None if it did not. No process is left after it.

        Raises `OSError` if the disk, the cluster or the runner fails.
        """
        self._progress.catch_up()  # a resumed run's earlier messages are counted, and not shown again
        with self._runner:
            try:
                self._broker.open(self._membership.table)
                self._membership.write_logins()
                self._supervisor.preload_roles()
                return await self._connect_and_run()
            finally:
                self._close_broker()

    async def _connect_and_run(self) -> str | None:
        login = self._membership.login(LAUNCHER, self._runner.broker_host)
        async with Connection(login, [self._topics.status("+")]) as self._connection:
            self._listener = asyncio.create_task(self._listen())
            try:
                reason = await self._run_phases()
                trouble_stopping = await self._stop_nodes(early=reason is not None)
                return reason or trouble_stopping
            finally:
                self._listener.cancel()
                if self._trace_writer:
                    self._trace_writer.finish()
                self._progress.catch_up(self._watcher.message)

    def _close_broker(self) -> None:
        try:
            self._broker.close(self._membership.table)
        except OSError as error:
            self._watcher.notice(f"The virtual host and users named sociobus-{self._info.id} remain: {error.strerror}.")

    async def _run_phases(self) -> str | None:
        """Returns why the run must stop early, if it must."""
        try:
            await self._step_until(lambda: self._node_states.all_ready)
            await self._wait_for_seats()
            self._info.status = "running"
            await self._step_until(lambda: self._node_states.all_done)
            give_up = self._clock.now + self._settings.deadline
            await self._step_until(lambda: not self._results_may_come() or self._clock.now > give_up)
            if self._on_hold:
                self._on_hold()
                self._info.status = "holding"
                await self._step_until(lambda: self._interrupts() > 0)
        except EarlyStop as stop:
            return str(stop)
        return None

    async def _wait_for_seats(self) -> None:
        """An open seat is waited for without end. A seat's command has as long as a node may be silent."""
        for node in self._external_clients.empty_seats:
            if not self._info.nodes[node].command:
                self._watcher.notice(
                    f"Seat {node} is open. To take it: sociobus join {self._run.folder} {node} FILE.py:Class"
                )
        give_up = self._clock.now + self._settings.silence
        await self._step_until(lambda: self._clock.now > give_up or not self._commands_not_ready())
        late = self._commands_not_ready()
        if late:
            raise EarlyStop(f"The command of seat {late[0]} did not publish `ready` to its status topic.")
        await self._step_until(lambda: self._node_states.phase > 0)

    def _commands_not_ready(self) -> list[str]:
        return [node for node in self._external_clients.empty_seats if self._info.nodes[node].command]

    def _results_may_come(self) -> bool:
        """Whether an unfinished item has an owner that is still there to finish it."""
        return any(
            owner in self._node_states.nodes or self._external_clients.is_connected(owner)
            for owner in self._progress.unfinished.values()
        )

    async def _stop_nodes(self, early: bool) -> str | None:
        """Order every node to stop, and wait for it. Returns what went wrong, if anything did."""
        self._node_states.stop = Stop(finished=not early)
        interrupts_before = self._interrupts()
        give_up = self._clock.now + _SILENCES_TO_STOP * self._silence
        # In real time, because the cause of an early stop may be a dead broker, which stops the launcher's clock.
        give_up_early = time.monotonic() + _SECONDS_TO_STOP_EARLY
        try:
            while self._node_states.nodes:
                if self._node_states.waiting and not early:  # as the lobby does, for the closing questions
                    if self._interrupts() > interrupts_before:  # it has sent all that it will, and the runner ends it
                        interrupts_before += 1
                        self._node_states.remove(list(self._node_states.waiting))
                    give_up = self._clock.now + _SILENCES_TO_STOP * self._silence
                is_late = self._clock.now > give_up or (early and time.monotonic() > give_up_early)
                if is_late or self._interrupts() > interrupts_before:
                    remaining = ", ".join(list(self._node_states.nodes)[:_NODES_NAMED])
                    return f"{remaining} did not stop, so the trace may not be whole."
                await self._step()
        except EarlyStop as stop:
            return str(stop)
        return None

    async def _step_until(self, reached: Callable[[], bool]) -> None:
        while not reached():
            if self._interrupts():
                raise EarlyStop("Interrupted.")
            for node, reason in self._node_states.halted.items():
                raise EarlyStop(f"Node {node}: {reason}.")
            await self._step()
            if self._node_states.all_ready:
                self._invitations.poll()
                self._memory.look(self._clock.now)
            self._look_for_stall()

    def _look_for_stall(self) -> None:
        now = self._clock.now
        if self._info.status != "running" or self._node_states.waiting or not self._node_states.all_ready:
            self._stalls.note_motion(now)
            return
        stall = self._stalls.stall(now)
        if stall and stall.is_certain:
            self._warn(stall.text)
            self._watcher.notice(f"Waiting for up to deadline = {self._settings.deadline:g} s. Ctrl-C stops the run.")
        elif stall:
            self._watcher.notice(stall.text)
        for node in self._stalls.to_ask(now, self._node_states.nodes):
            self._publish(self._topics.control(node), Report().enclose(id=secrets.token_hex(8)))

    def _note_traced(self, message: Traced) -> None:
        self._watcher.message(message)
        runaway = self._exchanges.count(message, milestone=(self._progress.finished_items, self._node_states.phase))
        if runaway:
            self._warn(runaway)

    def _warn(self, text: str) -> None:
        """Tell the user now, and in the run's problems."""
        if text in self._info.warnings:
            return
        self._watcher.notice(text)
        if len(self._info.warnings) < _MOST_WARNINGS:
            self._info.warnings.append(text)

    async def _step(self) -> None:
        is_behind = self._trace_writer and self._trace_writer.is_behind
        await asyncio.sleep(_SHORTEST_SLEEP if is_behind else self._sleep)
        self._check_broker()
        now = self._clock.now
        self._supervisor.handle_exits(self._progress.messages)
        if self._has_connected:
            self._supervisor.start_next_batch(now)
        self._follow_trace(now)

        for process in self._node_states.silent_processes(now, self._silence):
            self._supervisor.kill_silent(process)
        self._send_orders(now)
        self._tell_watcher()
        self._info_file.note_changed(self._supervisor.changed)
        self._supervisor.changed.clear()
        self._info_file.save_if_due()

    def _follow_trace(self, now: float) -> None:
        writing = self._trace_writer.catch_up(self._supervisor.gone) if self._trace_writer else []
        if self._progress.catch_up(self._note_traced) or writing:
            self._stalls.note_motion(now)
            for recorder in writing if self._trace_writer else [RECORDER]:
                self._node_states.note_alive(recorder, now)  # its heartbeat may be queued behind its acks to every node

    def _check_broker(self) -> None:
        """Advance the clock, ping through the broker, and kill the broker if it has fallen silent."""
        if self._listener.done():
            raise EarlyStop(f"The launcher lost the broker: {self._listener.exception()}.")
        standstill = self._clock.tick()
        if standstill:
            self._warn(
                f"The launcher stood still for {standstill:.0f} s, as when a machine sleeps. The time for which a node"
                " stands still counts against none of its deadlines."
            )
        if self._clock.ping_is_due:
            self._clock.note_ping()
            self._publish(self._topics.status(LAUNCHER), Message(kind=HEARTBEAT))
        if self._clock.broker_is_silent:
            self._clock.note_broker_restart()
            self._supervisor.kill_silent(BROKER_PROCESS)

    def _send_orders(self, now: float) -> None:
        seats_taken = not self._external_clients.empty_seats
        orders = list(self._node_states.orders_due(now, seats_taken))
        orders += self._external_clients.orders_due(self._node_states)
        for node, order in orders:
            self._publish(self._topics.control(node), order.enclose(id=secrets.token_hex(8)))

    def _publish(self, topic: str, message: Message) -> None:
        self._connection.publish(topic, message.encode(self._settings.limits))

    def _tell_watcher(self) -> None:
        waiting = self._node_states.waiting.items()
        paused = "" if self._node_states.stopping else " Deadlines are paused."
        for node, reason in waiting - self._reported_waiting:
            self._watcher.notice(f"Node {node}: {reason}.{paused}")
        self._reported_waiting = set(waiting)
        node_count = len(self._node_states.nodes)
        self._watcher.progress(self._node_states.ready_count, node_count, self._progress.finished_items)

    async def _listen(self) -> None:
        async for packet in self._connection:
            self._clock.note_packet()
            if isinstance(packet, Connected):
                self._has_connected = True
                continue
            with contextlib.suppress(Malformed, ValidationError):  # an external client may publish anything
                sender = parse_topic(packet.topic).sender
                self._note_status(sender, Message.decode(packet.payload, sender, None, self._settings.limits))

    def _note_status(self, sender: str, message: Message) -> None:
        about = self._info.nodes.get(sender)
        if about and about.external:
            if not self._node_states.stopping:
                self._external_clients.note_status(sender, message.kind)
        elif message.kind != WILL:  # the runner reports the exit of a node that it started
            status = Status.model_validate(message.body)
            self._node_states.note_status(sender, message.kind, status, self._clock.now)
            if status.activity:
                self._stalls.note_activity(sender, status.activity, self._clock.now)

    def _admit(self, invitation: Invitation) -> None:
        self._membership.admit(invitation, self._external_clients.is_connected(invitation.node))
        self._info_file.note_changed([invitation.node])
        self._last_admission = self._clock.now

    def _announce(self, node: str, peer: Peer) -> None:
        """An external client has come or gone."""
        self._membership.announce(node, peer)
        self._info_file.note_changed([node])

    def _working_login(self, invitation: Invitation) -> dict[str, Any] | None:
        has_reloaded = self._clock.now - self._last_admission > _BROKER_RELOAD_SECONDS
        if has_reloaded and self._node_states.have_all_notices([*invitation.knows, RECORDER]):
            return self._membership.external_login(invitation.node, invitation.host)
        return None
