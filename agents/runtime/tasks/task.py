"""A conversation's task: its coroutine, with its waits and its side conversations.

There are two sorts. An `Agent`'s is stepped by hand (`stepped_task.py`), and a `TaskAgent`'s is an asyncio task
(`asyncio_task.py`). This is what they have in common, and all that `talk` needs of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import AbstractContextManager
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ....broker import Body, Malformed
from ..context import NodeContext
from ..journal import Entry, TaskHistory, apply_write
from .branches import CURRENT_BRANCH, Branch
from .calls import Call, CallResult
from .mailbox import Expectation, Mailbox

T = TypeVar("T")
B = TypeVar("B", bound=Body)


@dataclass(slots=True)
class Wait:
    """One thing that a coroutine is waiting for."""

    expiry: float
    on: Expectation[Any] | Call | None
    """None when it only waits for the time."""
    number: int
    """Counts all the node's waits, to tell which is the oldest."""


class ConversationTask(ABC):
    """`history` is what the journal says that it had done, if the node was restarted in the middle of it."""

    errors: tuple[type[BaseException], ...]
    """Those that end the conversation and leave the node running."""

    def __init__(self, node: NodeContext, name: str, history: TaskHistory) -> None:
        self.node = node
        self.name = name
        self.history = history
        self.root = Branch()
        self.mailbox = Mailbox(name, name, self.root)
        self.opened_as: str | None = None
        """The opener's own name for the conversation."""
        self.waits: dict[str, Wait] = {}
        self.has_ended = False
        self.branches_share_random = False
        """They did in format 1, and a conversation that began there is replayed that way."""
        node.mailboxes[name] = self.mailbox

    # What the engine calls.

    @abstractmethod
    def start(self, coroutine: Coroutine[Any, Any, None], context: Context) -> None:
        """Take charge of the conversation's coroutine. It first runs at `wake`, or soon after."""

    @abstractmethod
    def wake(self) -> None:
        """Let the coroutine see what has changed."""

    @abstractmethod
    def close(self) -> None:
        """Stop the coroutine, unless it is the caller."""

    @abstractmethod
    def turn(self) -> AbstractContextManager[object]:
        """Whatever the coroutine does to the node, it does inside this."""

    def doing(self) -> str | None:
        """What it is busy with, going on from the node's name. None if it only waits for messages."""
        for wait in self.waits.values():
            if isinstance(wait.on, Call):
                function = getattr(wait.on.function.func, "__name__", "a function")
                return f"is in a talk.call of {function} in {self.name!r}"
            if wait.on is None:
                return f"sleeps in {self.name!r}"
        return None

    @property
    def may_withdraw(self) -> bool:
        """Whether `converse` has done so little that it can be closed, and called afresh for a later message."""
        return False

    # What `talk` calls.

    @abstractmethod
    def now(self) -> float:
        """The time on the node's clock."""

    @abstractmethod
    def until(self, ready: Callable[[], T | None], expiry: float, on: Expectation[Any] | None) -> Awaitable[T | None]:
        """Wait until `ready` returns something. Returns None if the time `expiry` comes first."""

    @abstractmethod
    async def together(self, coroutines: Sequence[Coroutine[Any, Any, T]], needed: int) -> dict[int, T]:
        """Run coroutines side by side until `needed` have returned, and close the rest. Returns results by position."""

    @abstractmethod
    async def call(self, function: partial[Any], expiry: float) -> CallResult | None:
        """Carry out outside work. Returns None if the time `expiry` comes first."""

    @abstractmethod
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
        """Send a message in one of its conversations, unless that was done before a restart."""

    async def sleep(self, until: float) -> None:
        """Wait for a time on the node's clock."""
        await self.until(lambda: None, until, None)

    def take(self, expected: Expectation[B]) -> B | None:
        """Read the oldest message that fits, if any is there. One with an invalid body is dropped, with a note."""
        mailbox = expected.mailbox
        while message := expected.pop():
            try:
                body = expected.kinds[message.kind].read(message)
            except Malformed as error:
                self.node.drop(message, str(error))
                continue
            mailbox.cause = message.id
            mailbox.untouched = False
            return body
        return None

    def take_all(self, expected: Expectation[B]) -> list[B]:
        """Read every message that fits."""
        bodies: list[B] = []
        with self.turn():
            while (body := self.take(expected)) is not None:
                bodies.append(body)
        return bodies

    def open_side(self, parent: Mailbox) -> Mailbox:
        """The mailbox of a new side conversation."""
        with self.turn():
            branch = self.branch()
            name = self._side_name(parent, branch.next_label())
            mailbox = Mailbox(name, self.name, branch, cause=parent.cause)
            self.node.mailboxes[name] = mailbox
            return mailbox

    def close_side(self, mailbox: Mailbox) -> None:
        """End a side conversation, and note what was left unread in it."""
        with self.turn():
            if self.node.mailboxes.get(mailbox.name) is mailbox:
                del self.node.mailboxes[mailbox.name]
                for message in mailbox.unread:
                    self.node.drop(message, "its side conversation was closed first")

    def drawing_branch(self, mailbox: Mailbox) -> Callable[[], Branch | None]:
        """A function that gives the running branch, unless that is the one whose random stream is the mailbox's own."""

        def other_branch() -> Branch | None:
            branch = self.branch()
            return None if branch is mailbox.branch or self.branches_share_random else branch

        return other_branch

    def read_state(self, key: str | None) -> list[Any]:
        """A list of the key's value, which is empty if it has none. For None, a list of the keys."""
        with self.turn():
            earlier = self._earlier_access(Entry("read", 0, self.name, key))
            if earlier:
                return earlier.value
            state = self.node.state
            found: list[Any] = list(state) if key is None else []
            if key is not None and key in state:
                found.append(state[key])
            self.node.entries.append(Entry("read", self.node.now, self.name, key, value=found))
            return found

    def write_state(self, key: str, value: list[Any]) -> None:
        """Set a key to the one value in the list, or delete it if the list is empty."""
        with self.turn():
            entry = Entry("write", self.node.now, self.name, key, value=value)
            if not self._earlier_access(entry):
                apply_write(self.node.state, entry)
                self.node.entries.append(entry)

    # What the two sorts share.

    @abstractmethod
    def _earlier_access(self, access: Entry) -> Entry | None:
        """The journal's record of this use of the state, if it was made before a restart."""

    def branch(self) -> Branch:
        """The branch of this task that is running."""
        branch = CURRENT_BRANCH.get(None)
        return branch if branch and branch.root is self.root else self.root

    def _side_name(self, parent: Mailbox, label: str) -> str:
        return f"{parent.name}/{self.node.briefing.node}.{label}"

    def _begin_wait(self, label: str, expiry: float, on: Expectation[Any] | Call | None) -> None:
        node = self.node
        node.waits_begun += 1
        self.waits[label] = Wait(expiry, on, node.waits_begun)
        if expiry < node.earliest:
            node.earliest = expiry

    def _name_for(self, mailbox: Mailbox, to: str | None) -> str:
        """What the receiver calls the conversation."""
        if to and to == mailbox.opener:
            return self.opened_as or mailbox.name
        return mailbox.name
