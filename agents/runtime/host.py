"""Gives an agent's engine a connection, a journal and a clock."""

import asyncio
import math
from collections.abc import Callable, Mapping
from typing import Literal

from ...broker import Message
from ...broker.sequencing import Stamps, stamped
from ...broker.signals import Activity, Neighbour, Order, Pause, Peer, Resume, Start, Stop
from ..agent import Agent
from ..briefing import JOURNAL_FILE
from .commons import AwakeClock, Commons
from .engine import Engine
from .journal import Entry, Journal, Past, read_journal, stamp_of
from .node import Node
from .tasks.calls import Call, perform

_SENDS_BETWEEN_DELIVERED_ENTRIES = 200


class _Clock:
    """Seconds for which the node has been up and awake, and the run not paused."""

    def __init__(self, start: float, awake: AwakeClock) -> None:
        self._awake = awake
        self._before = start
        self._running_since: float | None = awake.now()

    def now(self) -> float:
        elapsed = 0 if self._running_since is None else self._awake.now() - self._running_since
        return round(self._before + elapsed, 4)

    def set_paused(self, paused: bool) -> None:
        self._before = self.now()
        self._running_since = None if paused else self._awake.now()


class _Turn:
    """Give the engine its inputs inside this context, and `flush` journals and sends what comes of them.

    After a turn that was cut short, as by a full disk, other tasks still run for a moment. They must not journal or
    acknowledge anything behind the gap, so `abandon` is called, and no further turn begins.
    """

    def __init__(self, engine: Engine, flush: Callable[[], None], abandon: Callable[[], None]) -> None:
        self._lock = engine.node.lock
        self._flush = flush
        self._abandon = abandon
        self._was_cut_short = False

    def __enter__(self) -> None:
        if self._was_cut_short:
            raise asyncio.CancelledError
        self._lock.acquire()

    def __exit__(self, error_kind: type[BaseException] | None, *_: object) -> None:
        is_whole = False
        try:
            if error_kind is None:
                self._flush()
                is_whole = True
        finally:
            self._lock.release()
            if not is_whole:
                self._was_cut_short = True
                self._abandon()


class Host(Node):
    """A node that runs an `Agent`."""

    def __init__(self, agent: Agent, commons: Commons | None = None) -> None:
        super().__init__(agent.briefing, agent.folder, commons)
        agent.alert = self._alert
        self._agent = agent
        self._stamps = None
        if self.briefing.recorder and not self.briefing.external:
            self._stamps = Stamps({node for node, peer in self.briefing.neighbours.items() if not peer.external})
        self._past = Past.of(read_journal(self.folder / JOURNAL_FILE), self._stamps)
        self._clock = _Clock(self._past.now, self.commons.clock)
        self._engine = self._new_engine(self._past)
        self.note_peers()
        self._journal = Journal(self.folder / JOURNAL_FILE)
        self.is_restarted = not self._journal.was_empty
        self._alarm: asyncio.Task[None] | None = None
        self._alarm_at = math.inf
        self._sends = 0
        self._turn = _Turn(self._engine, self._flush, self.delivery.close)

    @property
    def peers(self) -> Mapping[str, Peer]:
        """Its neighbours, with those that came during the run."""
        return self._engine.node.neighbours

    def filters(self) -> list[str]:
        """Its own inbox, links and orders."""
        me = self.briefing.node
        links = [] if self.briefing.external else [self.topics.link(me, "+")]  # RabbitMQ throws out a guest that asks
        return [self.topics.edge(me, "+"), *links, self.topics.control(me)]

    def recover(self) -> None:
        """Tell the delivery layer what the journal holds, and carry on from the replay."""
        past = self._past
        self._past = Past()
        for sender in past.stored.keys() | past.unnumbered.keys():
            self.delivery.resume(sender, self.briefing.node, past.stored.get(sender, 0), past.unnumbered[sender])
        for stream in past.undelivered.values():
            for message in stream:
                self.delivery.keep(message, stamped(message.encode(self.briefing.limits), past.stamps.get(message.id)))
        self._serve()
        with self._turn:
            pass

    def store(self, messages: list[Message]) -> None:
        """Give them to the engine, and journal them with all that they lead to."""
        with self._turn:
            for message in messages:
                self._engine.receive(self._clock.now(), message)

    def skip(self, sender: str, reason: str) -> None:
        """Note it in the node's log, where the run's problems come from."""
        with self._turn:
            self._engine.node.drop_payload(sender, reason)

    def obey(self, order: Order) -> None:
        """Carry out an order, which may be a repeat."""
        with self._turn:
            if isinstance(order, Start | Neighbour):
                self._engine.obey(self._clock.now(), order)
                if isinstance(order, Neighbour):
                    self.note_peers()
                    if order.peer.gone:
                        self.delivery.outbox.forget(order.node)
            elif isinstance(order, Pause | Resume):
                self.status.paused = isinstance(order, Pause)
                self._clock.set_paused(self.status.paused)
            elif isinstance(order, Stop) and not self.stopping:
                self.stopping = True
                self._agent.ending = "finished" if order.finished else "early"
                self.delivery.accepting = False
                if order.finished:
                    self._engine.drop_unread()
        if isinstance(order, Stop):
            self.delivery.probe(only=self.delivery.recorder)

    def activity(self) -> Activity:
        """The engine's account. A message that its reader has not stored yet counts as work."""
        with self._engine.node.lock:
            activity = self._engine.activity()
        behind = self.delivery.outbox.behind()
        if behind and not activity.busy:
            activity.busy = f"has messages on the way to {min(behind)}"
        return activity

    def _new_engine(self, past: Past) -> Engine:
        return Engine(self._agent, past)

    def _serve(self) -> None:
        self.tasks.create_task(self._agent.serve())

    def _flush(self) -> None:
        """Journal what the engine has done, and only then let it out."""
        engine = self._engine
        entries = engine.take_entries()
        sends: list[tuple[Message, bytes]] = []
        for entry in entries:
            stamp = stamp_of(entry, self._stamps) if self._stamps else None
            if entry.event == "out" and entry.message:
                sends.append((entry.message, stamped(entry.payload, stamp)))
        self._sends += len(sends)
        if self._sends >= _SENDS_BETWEEN_DELIVERED_ENTRIES:  # so that a restart need not hold the whole past in memory
            entries.append(Entry("delivered", engine.node.now, value=self.delivery.outbox.released()))
            self._sends = 0
        if entries:
            self._journal.write(entries)
        for message, payload in sends:
            self.delivery.send(message, payload)
        for call in engine.take_calls():
            call.cancel = self.tasks.create_task(self._call(call), context=call.context).cancel
        status = self.status
        alarm_at = math.inf if status.paused or self.stopping else engine.node.earliest
        if alarm_at != self._alarm_at:
            self._set_alarm(alarm_at)
        if status.started != engine.phases_started or status.notices != engine.notices_heard:
            status.started = engine.phases_started
            status.notices = engine.notices_heard
        if engine.phases_done > status.done:
            status.done = engine.phases_done
            self.report("done")

    def _set_alarm(self, at: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = self.tasks.create_task(self._ring(at)) if at < math.inf else None
        self._alarm_at = at

    async def _ring(self, at: float) -> None:
        while self._clock.now() < at:
            await asyncio.sleep(max(at - self._clock.now(), 0.001))
        self._alarm = None
        self._alarm_at = math.inf
        with self._turn:
            self._engine.expire(self._clock.now())

    async def _call(self, call: Call) -> None:
        result = await perform(call.function)
        if not self.stopping:
            with self._turn:
                self._engine.finish(self._clock.now(), call, result)

    def _alert(self, state: Literal["waiting", "halted"], reason: str | None) -> None:
        if getattr(self.status, state) != reason:
            setattr(self.status, state, reason)
            self.report(state)
