"""A `TaskAgent`'s conversation: an asyncio task, whose `talk` works from any task, loop or thread."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from contextvars import Context
from functools import partial
from pathlib import PurePath
from typing import Any, TypeVar

from ....broker import Body
from ..context import NodeContext, envelope_of
from ..journal import Entry, TaskHistory
from .calls import CallResult, fingerprint, perform
from .first_attempt import FirstAttempt
from .mailbox import Expectation, Mailbox
from .task import ConversationTask

T = TypeVar("T")
B = TypeVar("B", bound=Body)

Turn = Callable[[], AbstractContextManager[object]]
"""Locks the node, brings its clock up to date, and afterwards has the host journal what was done."""


class AsyncioTask(ConversationTask):
    """It runs on `loop`, beside the host. After a restart it begins again, and `first_attempt` spares it repeats."""

    errors = (Exception, asyncio.CancelledError, SystemExit)

    def __init__(
        self, node: NodeContext, name: str, history: TaskHistory, loop: asyncio.AbstractEventLoop, turn: Turn
    ) -> None:
        super().__init__(node, name, TaskHistory(restarts=history.restarts))
        self.first_attempt = FirstAttempt(node, self.mailbox, history)
        self.running: asyncio.Task[None] | None = None
        self._loop = loop
        self._turn = turn
        self._sleepers: dict[str, Future[None]] = {}
        self._live_branches = 1

    @property
    def is_computing(self) -> bool:
        """Whether it is doing anything but waiting through `talk`, as far as that can be seen from here."""
        return len(self._sleepers) < max(self._live_branches, len(self.waits))

    def doing(self) -> str | None:
        """Says which line of the agent's code it has got to."""
        if not self.is_computing:
            return super().doing()
        return f"is working in {self.name!r}{_place_in_code(self.running)}"

    def start(self, coroutine: Coroutine[Any, Any, None], context: Context) -> None:
        """Hand the coroutine to the agent's loop."""

        def create() -> None:
            self.running = self._loop.create_task(coroutine, name=self.name, context=context)

        self._loop.call_soon_threadsafe(create)

    def wake(self) -> None:
        """Each of its waits looks again."""
        while self._sleepers:
            _, sleeper = self._sleepers.popitem()
            if sleeper.set_running_or_notify_cancel():
                sleeper.set_result(None)

    def close(self) -> None:
        """Cancel it if it still runs. A task that it left behind gets an error from its wait."""
        self.first_attempt.close()
        self._loop.call_soon_threadsafe(lambda: self.running and self.running.cancel())
        self.wake()

    def turn(self) -> AbstractContextManager[object]:
        """The engine's lock."""
        return self._turn()

    def now(self) -> float:
        """The time at this moment."""
        with self.turn():
            return self.node.now

    async def until(self, ready: Callable[[], T | None], expiry: float, on: Expectation[Any] | None) -> T | None:
        """Nothing is awaited between taking a message and returning it, so a cancelled wait loses none."""
        with self.turn():
            label = self.branch().next_label()
            self._begin_wait(label, expiry, on)
        try:
            while True:
                with self.turn():
                    self._refuse_if_ended("wait")
                    found = ready()
                    if found is not None or label not in self.waits:
                        return found
                    sleeper = self._sleepers[label] = Future[None]()
                await asyncio.wrap_future(sleeper)
        finally:
            with self.turn():
                self.waits.pop(label, None)
                self._sleepers.pop(label, None)

    async def together(self, coroutines: Sequence[Coroutine[Any, Any, T]], needed: int) -> dict[int, T]:
        """Each gets an asyncio task."""
        results: dict[int, T] = {}
        errors: list[BaseException] = []

        async def run(index: int) -> None:
            try:
                results[index] = await coroutines[index]
            except Exception as error:
                errors.append(error)
            if errors or len(results) == needed:  # at once, before a loser can take a message that nobody would get
                _cancel_others(tasks)

        def count_out(task: asyncio.Task[None]) -> None:
            with self.turn():
                unfinished.remove(task)
                self._live_branches -= bool(unfinished)  # the caller takes the place of the last

        with self.turn():
            branches = self.branch().fork(len(coroutines))
            self._live_branches += max(len(branches) - 1, 0)
        tasks = [asyncio.create_task(run(index), context=branch.new_context()) for index, branch in enumerate(branches)]
        unfinished = set(tasks)
        for task in tasks:
            task.add_done_callback(count_out)
        try:
            await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            for coroutine, task in zip(coroutines, tasks, strict=True):
                if task.done():
                    coroutine.close()  # it may never have started
        if errors:
            raise errors[0]
        return results

    async def call(self, function: partial[Any], expiry: float) -> CallResult | None:
        """The result is journalled, for the same call after a restart."""
        with self.turn():
            label = self.branch().next_label()
        call = fingerprint(function, self.node.folder)
        earlier = self.first_attempt.results.get((label, call))
        if earlier:
            self.branch().next_label()  # the one that `together` takes
            return earlier
        finished = await self.together([perform(function), self.sleep(expiry)], 1)
        result = finished.get(0)
        with self.turn():
            if result and result.error is None and not self.has_ended:
                self.node.entries.append(
                    Entry("called", self.node.now, self.name, label, value=result.value, call=call)
                )
        return result

    def send(
        self,
        mailbox: Mailbox,
        to: str | None,
        body: Body,
        cause: str | None,
        within: float | None = None,
        last: bool = False,
        round: int | None = None,
    ) -> None:
        """Journal it, unless the first attempt sent it."""
        with self.turn():
            self._refuse_if_ended(f"send a {body.kind}")
            name = self._name_for(mailbox, to)
            if not self.first_attempt.has_sent(mailbox, name, to, body, cause, round):
                self.node.post(self.name, to, body, envelope_of(name, cause, within, last, round))

    def take(self, expected: Expectation[B]) -> B | None:
        """`converse` is never withdrawn, so its opener is whoever it first reads from."""
        mailbox = expected.mailbox
        was_untouched = mailbox.untouched
        body = None if self.has_ended else super().take(expected)
        if body is not None and was_untouched:
            mailbox.opener = body.envelope.sender
        return body

    def write_state(self, key: str, value: list[Any]) -> None:
        """As for any task, while the conversation lasts."""
        with self.turn():
            self._refuse_if_ended(f"set talk.state[{key!r}]")
            super().write_state(key, value)

    def read_state(self, key: str | None) -> list[Any]:
        """As for any task, while the conversation lasts."""
        with self.turn():
            self._refuse_if_ended("read talk.state")
            return super().read_state(key)

    def _side_name(self, parent: Mailbox, label: str) -> str:
        return self.first_attempt.unused_name(super()._side_name(parent, label))

    def _earlier_access(self, access: Entry) -> Entry | None:
        return self.first_attempt.earlier_access(access)

    def _refuse_if_ended(self, action: str) -> None:
        """The error may be raised in a task that nobody awaits, so the researcher is told too."""
        if self.has_ended:
            problem = f"tried to {action} in {self.name!r} after it had ended. Await each task that uses talk"
            self.node.warn(problem)
            raise RuntimeError(f"{self.node.briefing.node} {problem}")


def _cancel_others(tasks: Sequence[asyncio.Task[None]]) -> None:
    for task in tasks:
        if task is not asyncio.current_task():
            task.cancel()


def _place_in_code(task: asyncio.Task[None] | None) -> str:
    """The line that `converse`, or the agenda's coroutine, has got to."""
    life = task.get_coro() if task else None
    frame = getattr(getattr(life, "cr_await", None), "cr_frame", None)
    return f", at {PurePath(frame.f_code.co_filename).name} line {frame.f_lineno}" if frame else ""
