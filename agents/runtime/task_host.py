"""The host of a `TaskAgent`. It also serves the seat's model address, and notices when the agent's code blocks."""

import asyncio
import contextlib
import time
from typing import Literal

from ...broker.signals import Order, Stop
from ..task_agent import TaskAgent
from .agent_loop import AgentLoop
from .commons import Commons
from .host import Host
from .journal import Past
from .task_engine import TaskEngine

_HEARTBEATS_UNTIL_BLOCKED = 6  # as long as the launcher gives a silent process
_SECONDS_TO_READ_LAST_MESSAGES = 1
_SECONDS_TO_CLEAN_UP = 1


class TaskHost(Host):
    """`agent_loop` is the one that the agent was made on."""

    def __init__(self, agent: TaskAgent, agent_loop: AgentLoop, commons: Commons) -> None:
        self._task_agent = agent
        self._agent_loop = agent_loop
        self._own_loop = asyncio.get_running_loop()
        self._engine_changed = asyncio.Event()
        super().__init__(agent, commons)

    async def run(self) -> None:
        """As for any node. The agent's loop ends with it."""
        try:
            await super().run()
        finally:
            self._task_engine.close()
            self._agent_loop.close(_SECONDS_TO_CLEAN_UP)

    def obey(self, order: Order) -> None:
        """At the end of a run, messages that have only just come get a moment to be read."""
        if isinstance(order, Stop) and order.finished and not self.stopping:
            give_up_at = time.monotonic() + _SECONDS_TO_READ_LAST_MESSAGES
            while self._task_engine.is_computing and time.monotonic() < give_up_at:
                time.sleep(0.01)
        super().obey(order)

    def _new_engine(self, past: Past) -> TaskEngine:
        self._task_engine = TaskEngine(self._task_agent, past, self._agent_loop.loop, self._clock.now, self._on_change)
        return self._task_engine

    def _serve(self) -> None:
        self.tasks.create_task(self._flush_changes())
        self.tasks.create_task(self._serve_agent())
        self.tasks.create_task(self._watch_for_blocking())
        if self.briefing.model or self.briefing.embedder:
            from ..gateway.server import serve_gateway  # aiohttp is large, and most nodes have no need of it

            address = self._task_agent.gateway_address
            self.tasks.create_task(serve_gateway(address, self.briefing, self._task_engine.request))

    def _on_change(self) -> None:
        with contextlib.suppress(RuntimeError):  # the host's loop is closed
            self._own_loop.call_soon_threadsafe(self._engine_changed.set)

    async def _flush_changes(self) -> None:
        while True:
            await self._engine_changed.wait()
            self._engine_changed.clear()
            with self._turn:
                pass

    async def _serve_agent(self) -> None:
        await asyncio.wrap_future(self._agent_loop.submit(self._task_agent.serve()))

    async def _watch_for_blocking(self) -> None:
        """A blocking client that waits for the seat's model is slow, not stuck."""
        heartbeat = self.briefing.heartbeat
        while True:
            answer = self._agent_loop.call(lambda: None)
            await asyncio.sleep(heartbeat)
            beats_missed = 0
            while not answer.done():
                beats_missed = 0 if self._task_engine.is_asking_model else beats_missed + 1
                if beats_missed == _HEARTBEATS_UNTIL_BLOCKED:
                    with self._turn:
                        text = f"has blocked all its conversations for {beats_missed * heartbeat:g} s"
                        self._engine.node.warn(text, stack=self._agent_loop.stack())
                await asyncio.sleep(heartbeat)

    def _alert(self, state: Literal["waiting", "halted"], reason: str | None) -> None:
        self._own_loop.call_soon_threadsafe(super()._alert, state, reason)
