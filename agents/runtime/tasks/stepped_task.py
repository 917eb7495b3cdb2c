"""An `Agent`'s conversation, stepped by hand so that the same inputs always take the same path."""

import asyncio
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import Context
from functools import partial
from typing import Any, TypeVar

from ....broker import Body
from ...notes import Failure
from ..context import envelope_of
from ..journal import Entry
from .calls import Call, CallResult, fingerprint
from .mailbox import Expectation, Mailbox
from .task import ConversationTask

T = TypeVar("T")

ONLY_TALK = (
    "an Agent's conversation can wait only through `talk`. Use talk.sleep, talk.gather, talk.first, the `timeout` of "
    "talk.expect, or talk.call for outside work; or extend TaskAgent, which may use all of asyncio"
)

_BLOCKED = object()
_NO_LOCK = nullcontext()


class Diverged(BaseException):
    """A replayed coroutine did not do what the journal says it did. An agent's `except Exception` must not hide it."""

    def __init__(self, task: str, how: str) -> None:
        super().__init__(
            f"the replay of {task!r} diverged from the journal: {how}. "
            "Has the agent's code changed, or does it use a clock, randomness or state outside `talk`?"
        )


@types.coroutine
def _blocked() -> Generator[object, None, None]:
    """Give way until the task's next input."""
    yield _BLOCKED


def _advance(coroutine: Coroutine[Any, Any, T]) -> tuple[T] | None:
    """Run a coroutine as far as it can go. Returns its result, in a tuple, once it has one."""
    try:
        waits_on = coroutine.send(None)
        while waits_on is not _BLOCKED:
            waits_on = coroutine.throw(RuntimeError(ONLY_TALK))
    except StopIteration as stop:
        return (stop.value,)
    return None


class SteppedTask(ConversationTask):
    """It runs only inside `wake`, and in a replay checks each thing that it does against its history."""

    errors = (Exception, Diverged)
    _coroutine: Coroutine[Any, Any, None]
    _context: Context
    _is_running = False

    def start(self, coroutine: Coroutine[Any, Any, None], context: Context) -> None:
        """Keep the coroutine for `wake`."""
        self._coroutine = coroutine
        self._context = context

    def wake(self) -> None:
        """Run the coroutine until it waits again."""
        self._outside_asyncio(_advance, self._coroutine)

    def close(self) -> None:
        """Its `finally` blocks run now."""
        if not self._is_running:
            self._outside_asyncio(self._coroutine.close)

    def _outside_asyncio(self, function: Callable[..., object], *arguments: object) -> None:
        """With the event loop hidden, `asyncio.timeout` and its like fail at once, and cannot reach the host's task."""
        loop = asyncio._get_running_loop()  # pyright: ignore[reportPrivateUsage]
        asyncio._set_running_loop(None)  # pyright: ignore[reportPrivateUsage]
        self._is_running = True
        try:
            self._context.run(function, *arguments)
        finally:
            self._is_running = False
            asyncio._set_running_loop(loop)  # pyright: ignore[reportPrivateUsage]

    def turn(self) -> AbstractContextManager[object]:
        """It only ever runs inside the engine's own turn."""
        return _NO_LOCK

    @property
    def may_withdraw(self) -> bool:
        """Nobody else can have noticed it yet."""
        return self.mailbox.untouched

    def now(self) -> float:
        """The time of the latest input, since that is in the journal."""
        return self.node.now

    def until(self, ready: Callable[[], T | None], expiry: float, on: Expectation[Any] | None) -> Awaitable[T | None]:
        """Ask `ready` again after each input."""
        return self._wait(self.branch().next_label(), ready, expiry, on)

    @types.coroutine
    def _wait(
        self, label: str, ready: Callable[[], T | None], expiry: float, on: Expectation[Any] | Call | None
    ) -> Generator[object, None, T | None]:
        found = ready()
        if found is not None:
            return found
        self._begin_wait(label, expiry, on)
        try:
            while True:
                yield _BLOCKED
                found = ready()
                if found is not None or label not in self.waits:
                    return found
        finally:
            self.waits.pop(label, None)

    async def together(self, coroutines: Sequence[Coroutine[Any, Any, T]], needed: int) -> dict[int, T]:
        """Step each in turn, in the order given."""
        contexts = [branch.new_context() for branch in self.branch().fork(len(coroutines))]
        running = list(range(len(coroutines)))
        results: dict[int, T] = {}
        try:
            while len(results) < needed:
                for index in list(running):
                    result = contexts[index].run(_advance, coroutines[index])
                    if result:
                        results[index] = result[0]
                        running.remove(index)
                    if len(results) == needed:
                        return results
                await _blocked()
            return results
        finally:
            for index in running:
                contexts[index].run(coroutines[index].close)

    async def call(self, function: partial[Any], expiry: float) -> CallResult | None:
        """Leave the work to the host, and wait for its result as an input."""
        label = self.branch().next_label()
        call = Call(self.name, label, function, expiry, fingerprint(function, self.node.folder))
        self.node.calls.append(call)
        try:
            return await self._wait(label, lambda: call.result, expiry, call)
        finally:
            call.is_wanted = False
            if call.result is None:
                call.cancel()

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
        """In a replay, check it against the one in the journal."""
        node = self.node
        is_failure = body.kind == Failure.kind
        if node.before_send and not is_failure:
            node.before_send()
        name = self._name_for(mailbox, to)
        envelope = envelope_of(name, cause, within, last, round)
        if not self.history.sends:
            if node.is_repeating and not is_failure:
                raise Diverged(self.name, f"it sent a {body.kind} that it had not sent before")
            node.post(self.name, to, body, envelope)
            return
        earlier = self.history.sends[0]
        _, payload = node.enclose(to, body, earlier.seq or 0, envelope | {"phase": earlier.phase})
        both_failures = is_failure and earlier.kind == Failure.kind  # whose tracebacks name lines of code
        if payload != earlier.encode(node.briefing.limits) and not both_failures:
            raise Diverged(self.name, f"it sent a {body.kind} that differs from {earlier.id}")
        self.history.sends.popleft()

    def _earlier_access(self, access: Entry) -> Entry | None:
        accesses = self.history.state_accesses
        if not accesses and not self.node.is_repeating:
            return None
        earlier = accesses.popleft() if accesses else None
        is_same = earlier and (earlier.event, earlier.label) == (access.event, access.label)
        if not (earlier and is_same) or (access.event == "write" and access.value != earlier.value):
            raise Diverged(self.name, f"it did not use talk.state[{access.label!r}] as it had before")
        return earlier
