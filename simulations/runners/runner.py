"""The interface between the launcher and the place where a run's processes run."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, Self

from ...agents.briefing import JOURNAL_FILE
from ...broker.backends.local import Backend

BROKER_PROCESS = "the broker"
"""The name of the broker's process. Every other is named after a node, and no node id has a space."""
KILLED = -9
"""The exit status of a process that SIGKILL ended."""


class Runner(Protocol):
    """Starts and kills named processes, and notices their exits. It decides nothing: restarts are the launcher's job.

    It works inside a `with` block, and leaving the block ends every process. A runner that fails raises `OSError`.
    """

    broker_host: str
    """The name under which the launcher reaches a broker that this runner has started."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...

    def preload(self, modules: Iterable[str]) -> None:
        """Import these modules ahead of the nodes that need them, where that saves time and memory."""

    def start(
        self,
        name: str,
        folder: Path,
        command: list[str] | None = None,
        environment: Mapping[str, str] | None = None,
        other_folders: Sequence[Path] = (),
    ) -> int | None:
        """Start a process that runs `command` in `folder`, or without a command the node whose folder that is.

        `environment` has extra variables for it, and `other_folders` are those of further nodes to run in it.
        Returns its pid, unless it is in a container.
        """

    def reload_broker(self, backend: Backend, pid: int | None) -> None:
        """Have the broker apply its changed permission files. `pid` is what `start` returned for it."""

    def kill(self, name: str) -> None:
        """Kill the process if it is running. `exits` will report it."""

    def exits(self) -> dict[str, int]:
        """Return the processes that have ended since the last call, each with its exit status."""
        ...

    def read(self, folder: Path, name: str, offset: int, size: int) -> bytes:
        """Return up to `size` bytes of a file that the node with this folder writes. Empty if it has no more."""
        with contextlib.suppress(FileNotFoundError), (folder / name).open("rb") as file:
            file.seek(offset)
            return file.read(size)
        return b""

    def journal_size(self, folder: Path) -> int:
        """Return the size in bytes of the journal of the node with this folder, once its process has exited."""
        journal = folder / JOURNAL_FILE
        return journal.stat().st_size if journal.exists() else 0
