"""A node's journal: what it was given and what it sent, and how much of that a restart still needs."""

import errno
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from ...broker import Message
from ...broker.sequencing import LOG, Stamps
from ...broker.storage import LineFile, whole_lines

VERSION = 2

Event = Literal[
    # Inputs. The engine is a function of these alone.
    "start",  # the launcher began a phase
    "neighbour",  # a neighbour came or went
    "begin",  # a conversation of the agenda began
    "in",  # a message came
    "held",  # a message came for a conversation of the agenda that had not begun
    "timeout",  # a wait ran out of time
    "called",  # a `talk.call` ended
    # What the engine did with them.
    "out",  # it sent a message
    "read",  # a conversation read `talk.state`
    "write",  # a conversation wrote to it
    "changed",  # a conversation changed an attribute of the agent
    "again",  # a `TaskAgent`'s conversation started again after a restart
    "end",  # a conversation's coroutine ended
    "delivered",  # the readers of the node's messages had stored so many
]
_INPUTS = frozenset(("start", "neighbour", "begin", "in", "held", "timeout", "called"))


@dataclass(slots=True)
class Entry:
    """One line of a journal."""

    event: Event
    t: float
    """The node's clock, which stands still while the run is paused or the node is down."""
    task: Annotated[str | None, Field(alias="thread")] = None
    """The conversation whose coroutine this concerns."""
    label: str | None = None
    """Which of that coroutine's waits or side conversations, which key of the state, or which attribute."""
    message: Message | None = None
    value: Any = None
    error: str | None = None
    call: str | None = None
    """At `called`: a hash of the function and its arguments."""
    held: list[Message] | None = None
    """At `end`: the unread messages that go on waiting, after the first `value` of those that waited before."""
    payload: Annotated[bytes, Field(exclude=True)] = field(default=b"", compare=False)
    """A send as it goes on the wire, so that it is encoded once."""
    version: Annotated[int, Field(exclude=True)] = VERSION
    """The format of the part of the journal that it is from."""

    @property
    def is_input(self) -> bool:
        """Whether the engine was given it, and did not make it."""
        return self.event in _INPUTS


_ENTRY = TypeAdapter(Entry)


def read_journal(path: Path) -> Iterator[Entry]:
    """Each whole entry. Raises `ValueError` if the file is damaged or from a newer release."""
    version = VERSION
    for number, line in enumerate(whole_lines(path), 1):
        if line.startswith(b'{"v"'):
            version = from_json(line)["v"]
            if version > VERSION:
                raise ValueError(f"{path} was written by a newer sociobus; upgrade to open it")
            continue
        try:
            entry = _ENTRY.validate_json(line)
        except ValidationError:
            raise ValueError(f"{path} line {number} is damaged") from None
        entry.version = version
        yield entry


class Journal(LineFile):
    """A journal open for appending. Each process says which format it writes before its first entry.

    One that has nothing to add leaves the file as it was, since the launcher takes growth for progress.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._header = [to_json({"v": VERSION})]
        if self.was_empty:
            self.write([])

    def write(self, entries: Iterable[Entry]) -> None:
        """Append the entries in one system call. Raises `OSError`."""
        encode = _ENTRY.serializer.to_json
        self.append(self._header + [encode(entry, exclude_none=True, by_alias=True) for entry in entries])
        self._header = []


def is_disk_full(error: BaseException) -> bool:
    """Whether this error, or one in this group, means that nothing more can be written."""
    inner: Sequence[BaseException] = getattr(error, "exceptions", ()) if isinstance(error, BaseExceptionGroup) else ()  # pyright: ignore[reportUnknownArgumentType]
    if any(map(is_disk_full, inner)):
        return True
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return getattr(error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")  # pyright: ignore[reportUnknownArgumentType]


@dataclass
class TaskHistory:
    """What one unfinished conversation had done, oldest first."""

    sends: deque[Message] = field(default_factory=deque[Message])
    state_accesses: deque[Entry] = field(default_factory=deque[Entry])
    restarts: int = 0
    """How often it has started again, if it is a `TaskAgent`'s."""


@dataclass
class Past:
    """A journal, boiled down to what is unfinished. Reading it takes no memory for what is finished."""

    now: float = 0
    inputs: list[Entry] = field(default_factory=list[Entry])
    """The orders, and the inputs of unfinished conversations, in order."""
    last_input: Entry | None = None
    """The only one whose effects may be missing from the journal."""
    last_notes: list[Message] = field(default_factory=list[Message])
    """The runtime's own notes since that input."""
    histories: dict[str, TaskHistory] = field(default_factory=dict[str, TaskHistory])
    held: dict[str, list[Message]] = field(default_factory=dict[str, list[Message]])
    """The messages that wait for their conversation."""
    state: dict[str, Any] = field(default_factory=dict[str, Any])
    changed: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """For an attribute of the agent, the first conversations that changed it."""
    begun: int = 0
    """How many conversations of the node's agenda have begun."""
    told_of_phase: set[str] = field(default_factory=set[str])
    sent: Counter[str] = field(default_factory=Counter[str])
    """The last number on each outgoing stream."""
    undelivered: dict[str, deque[Message]] = field(default_factory=lambda: defaultdict(deque))
    """By stream, the sends that a reader may still ask for."""
    stamps: dict[str | None, bytes] = field(default_factory=dict[str | None, bytes])
    """Of those sends, by id, in a run that has stamps."""
    stored: dict[str, int] = field(default_factory=dict[str, int])
    """The last number from each sender."""
    unnumbered: Counter[str] = field(default_factory=Counter[str])
    """How many messages came from each external client."""

    @classmethod
    def of(cls, entries: Iterable[Entry], stamps: Stamps | None = None) -> Self:
        """Read a journal's entries once, in order. That brings `stamps` up to date."""
        past = cls()
        inputs: dict[str | None, list[tuple[int, Entry]]] = defaultdict(list)
        for index, entry in enumerate(entries):
            past.now = entry.t
            if stamps and entry.message and (stamp := stamp_of(entry, stamps)):
                past.stamps[entry.message.id] = stamp
            if not entry.is_input:
                past._add_effect(entry)
            else:
                past._add_input(entry)
                if entry.event != "held":
                    inputs[entry.task].append((index, entry))
            if entry.event == "end":
                inputs.pop(entry.task, None)
        numbered = [pair for pairs in inputs.values() for pair in pairs]
        past.inputs = [entry for _, entry in sorted(numbered)]
        return past

    def _add_input(self, entry: Entry) -> None:
        self.last_input = entry
        self.last_notes = []
        message = entry.message
        if entry.event == "start":
            self.told_of_phase.clear()
        elif entry.event == "begin":
            self.begun += 1
        elif message:
            if message.seq is None:
                self.unnumbered[message.sender] += 1
            else:
                self.stored[message.sender] = message.seq
            if entry.event == "held":
                self.held.setdefault(entry.task or "", []).append(message)

    def _add_effect(self, entry: Entry) -> None:
        task = entry.task or ""
        if entry.message:
            self._add_send(entry.task, entry.message)
        elif entry.event in ("read", "write"):
            self.histories.setdefault(task, TaskHistory()).state_accesses.append(entry)
            if entry.event == "write":
                apply_write(self.state, entry)
        elif entry.event == "again":
            self.histories.setdefault(task, TaskHistory()).restarts += 1
        elif entry.event == "changed":
            self.changed.setdefault(entry.label or "", []).append(task)
        elif entry.event == "end":
            self.histories.pop(task, None)
            apply_end(self.held, entry)
        elif entry.event == "delivered":
            for stream, seq in entry.value.items():
                kept = self.undelivered[stream]
                while kept and kept[0].seq <= seq:
                    self.stamps.pop(kept.popleft().id, None)

    def _add_send(self, task: str | None, message: Message) -> None:
        stream = message.to or LOG
        self.sent[stream] += 1
        self.undelivered[stream].append(message)
        if message.phase:
            self.told_of_phase.add(stream)
        if task is None:
            self.last_notes.append(message)
        else:
            self.histories.setdefault(task, TaskHistory()).sends.append(message)


def stamp_of(entry: Entry, stamps: Stamps) -> bytes | None:
    """The stamp of a send. Each entry of a journal must come here once, in order."""
    if entry.message is None:
        return None
    if entry.event == "out":
        return stamps.next_for(entry.message.to)
    stamps.note(entry.message.sender, entry.message.seq)
    return None


def apply_write(state: dict[str, Any], entry: Entry) -> None:
    """Carry out a `write` entry, whose value is a list of the new value, or empty to delete the key."""
    key = entry.label or ""
    if entry.value:
        state[key] = entry.value[0]
    else:
        state.pop(key, None)


def apply_end(held: dict[str, list[Message]], entry: Entry) -> None:
    """Bring the messages that wait for a conversation up to date with its `end` entry."""
    name = entry.task or ""
    earlier = held.pop(name, [])
    if entry.value or entry.held:
        held[name] = earlier[: entry.value or 0] + (entry.held or [])
