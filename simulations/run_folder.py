"""A run's folder: the files in it, and how to read them."""

import contextlib
import os
from collections.abc import Generator, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..broker import Body
from ..broker.storage import whole_lines, write_atomically
from .errors import InputError, did_you_mean
from .run_formats import (
    RunInfo,
    Source,
    Status,
    Stored,
    StoredT,
    Summary,
    Traced,
    World,
    parse_stored,
)

if TYPE_CHECKING:
    import networkx
    import pandas
    from filelock import FileLock

INFO_FILE = "run.json"
TRACE_FILE = "trace.jsonl"
REPORT_FILE = "report.html"
SOURCE_FILE = "source/source.json"

_LOCK_WAIT_SECONDS = 0.2  # long enough for `Run.is_live` in another process to let go


BodyT = TypeVar("BodyT", bound=Body)


class Outcome(BaseModel):
    """How an item ended: with its owner's result, an error, or both when another node crashed on the way."""

    result: dict[str, Any] | None = None
    """The `outcome` of the `Result` that the item's owner logged."""
    error: str | None = None
    """The first failure in the item's conversations, or why its owner logged no result."""


_FILE_NAMES: dict[type[Stored], str] = {
    RunInfo: INFO_FILE,
    World: "world.json",
    Summary: "summary.json",
    Source: SOURCE_FILE,
}


class Run:
    """A run's folder, live or finished. It can be passed wherever a path is wanted.

    Files are read on use. One that is missing, damaged or from a newer release raises `InputError` then.

    Args:
        folder: The folder that the run wrote, which `--out` names.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        """The folder's absolute path."""

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def info(self) -> RunInfo:
        """Its settings, nodes and state, read anew from `run.json`."""
        if not (self.folder / _FILE_NAMES[RunInfo]).is_file():
            runs_beside = [path.parent.name for path in self.folder.parent.glob(f"*/{_FILE_NAMES[RunInfo]}")]
            hint = did_you_mean(self.folder.name, runs_beside)
            raise InputError(f"{self.folder} is not a run's folder: it has no run.json.{hint}")
        return self._read(RunInfo)

    @property
    def status(self) -> Status:
        """`starting`, `running`, `holding`, `finished`, `stopped` or `failed`. A killed run keeps its last one."""
        return self.info.status

    @property
    def summary(self) -> Summary:
        """Its results, read anew from `summary.json`. A run has none until it ends or is stopped."""
        if not (self.folder / _FILE_NAMES[Summary]).exists():
            advice = f"Let it finish, or: sociobus resume {self.folder}"
            raise InputError(f"{self.folder} is {self.status} and has no results yet. {advice}")
        return self._read(Summary)

    @cached_property
    def world(self) -> World:
        """Its `phases`, `items`, `edges` and answer `key`, read once from `world.json`."""
        return self._read(World)

    @property
    def source(self) -> Source | None:
        """Its `scenario` as it was given, and the user's `files` that it keeps. None for a run of format 1."""
        return self._read(Source) if (self.folder / SOURCE_FILE).exists() else None

    def frame(self, name: str) -> "pandas.DataFrame":
        """Read one of the tables that `export` writes.

        Args:
            name: The file's name without `.csv`, such as `items`, `metrics` or `messages`.

        Returns:
            The table, with its text as it was written.

        Raises:
            InputError: There is no such table, the run has no results yet, or pandas is not installed.
        """
        return _views().frame_of_run(self, name)

    def graph(self) -> "networkx.Graph[str]":
        """Make the social graph, without the recorder, the models and the lobby.

        Returns:
            The nodes by id, each with its `role`. An edge has the number of `messages` sent on it, in both directions.
                A one-way edge also has its `sender`.
        """
        return _views().graph_of(self)

    def _repr_html_(self) -> str:
        return _views().notebook_html(self)

    def trace(self, *kinds: str) -> Iterator[Traced]:
        """Read the messages and notes so far.

        Args:
            *kinds: The kinds to keep, such as `"say"`. By default, all.

        Yields:
            Each one, in the order that they were recorded.

        Raises:
            InputError: A line of the trace is damaged.
        """
        path = self.folder / TRACE_FILE
        kind_fields = [f'"kind":"{kind}"'.encode() for kind in kinds]
        for number, line in enumerate(whole_lines(path), 1):
            if kinds and not any(kind_field in line for kind_field in kind_fields):
                continue  # a search costs far less than parsing the line
            message = parse_stored(line, Traced, f"{path} line {number}")
            if not kinds or message.kind in kinds:
                yield message

    def notes(self, kind: type[BodyT]) -> Iterator[tuple[Traced, BodyT]]:
        """Read the notes of one kind in the nodes' logs. Invalid ones are skipped, since a node may log anything.

        Args:
            kind: The notes' class, such as `Result`.

        Yields:
            Each note's line of the trace, and its body as that class.
        """
        for message in self.trace(kind.kind):
            if message.to is not None:
                continue
            try:
                body = kind.model_validate(message.body)
            except ValidationError:
                continue
            yield message, body

    def node(self, node: str) -> Path:
        """Find a node's own folder.

        Args:
            node: The node's id.

        Returns:
            The folder with its briefing, login, journal and log.
        """
        return self.folder / "nodes" / node

    def lock(self) -> "FileLock":
        """Make the lock that keeps two launchers out of one folder.

        Returns:
            The lock, not yet acquired. A launcher holds it for as long as it lives.
        """
        from filelock import FileLock  # not in the fork server, whose every child would run its hooks

        return FileLock(self.folder / "lock", timeout=_LOCK_WAIT_SECONDS, thread_local=False)

    def is_live(self) -> bool:
        """Tell a live run from a killed one, which `status` cannot.

        Returns:
            Whether a launcher holds the run's lock now.
        """
        try:
            with self.lock().acquire(blocking=False):
                return False
        except TimeoutError:
            return True

    def save(self, stored: RunInfo | World | Summary) -> None:
        """Replace one of the run's files in one step, so that a reader sees the old content or the new.

        Args:
            stored: The new content of `run.json`, `world.json` or `summary.json`.
        """
        indent = None if isinstance(stored, World) else 2
        write_atomically(self.folder / _FILE_NAMES[type(stored)], stored.model_dump_json(indent=indent) + "\n")

    def _read(self, stored_class: type[StoredT]) -> StoredT:
        path = self.folder / _FILE_NAMES[stored_class]
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        return parse_stored(content, stored_class, str(path))


class TraceTail:
    """Follows a trace as it grows."""

    def __init__(self, run: Run) -> None:
        self._path = run.folder / TRACE_FILE
        self._offset = 0

    def new(self) -> Iterator[Traced]:
        """The messages recorded since the last call. A line that is still being written waits for the next."""
        if not self._path.exists() or self._path.stat().st_size <= self._offset:
            return
        with self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                yield parse_stored(line, Traced, str(self._path))


@contextlib.contextmanager
def locked(run: Run) -> Generator[None]:
    """Hold a run's lock while changing its folder. Raises `InputError` if the run is live."""
    try:
        lock = run.lock().acquire()
    except TimeoutError:
        raise InputError(f"{run.folder} is running now. Stop its launcher first, or let it finish.") from None
    with lock:
        yield


def kept_class(run: Run, name: str) -> str:
    """The class `name`, or the same in the run's copy of its file if that has gone from its place."""
    file, _, class_name = name.rpartition(":")
    source = run.source if file.endswith(".py") and not Path(file).exists() else None
    origin = str(Path(file).resolve())
    copies = [copy for copy, kept in source.files.items() if kept.origin == origin] if source else []
    return f"{(run.folder / SOURCE_FILE).parent / copies[0]}:{class_name}" if copies else name


def _views() -> ModuleType:
    """Imported by name and on use, since it needs the studies, and they need this module."""
    return import_module(".results.run_tables", __package__)
