"""One machine's share of a run, which Ray hosts as an actor: its nodes' folders, and a fork server to run them."""

import contextlib
import hashlib
import os
import secrets
import socket
from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from ...agents import Briefing
from ...agents.briefing import BRIEFING_FILE, LOG_FILE, LOGIN_FILE
from ...broker.storage import write_atomically
from .local import LocalRunner
from .runner import KILLED

FOLDER_VARIABLE = "SOCIOBUS_MACHINE_DIR"
"""The environment variable that says where a machine keeps its nodes' folders."""
_RETURNED_LOG_BYTES = 2**16


class NodeFiles(NamedTuple):
    """What a node needs in order to start on a machine that has no disk in common with the launcher."""

    node: str
    briefing: str
    login: str
    code: bytes | None
    """The file that the agent's class is in, if it is not in an installed module."""
    given: dict[str, bytes]
    """The files that the study has given it."""

    @classmethod
    def read(cls, folder: Path) -> "NodeFiles":
        """Return the files of the node with this folder."""
        briefing = (folder / BRIEFING_FILE).read_text(encoding="utf-8")
        login = (folder / LOGIN_FILE).read_text(encoding="utf-8")
        parsed = Briefing.model_validate_json(briefing)
        source = parsed.agent.rpartition(":")[0]
        code = Path(source).read_bytes() if source.endswith(".py") else None
        return cls(folder.name, briefing, login, code, {name: (folder / name).read_bytes() for name in parsed.files})


class RemoteExit(NamedTuple):
    """What the launcher learns of a process that has ended on another machine."""

    status: int
    journal_size: int
    end_of_log: bytes


class RayWorker:
    """Runs nodes of the run with this id on the machine that it is on. They get none of `secret_variables`."""

    def __init__(self, run_id: str, secret_variables: Collection[str]) -> None:
        home = Path(os.environ.get(FOLDER_VARIABLE) or Path.home() / ".local/share/sociobus")
        self._folder = home.absolute() / run_id
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._cleanup = contextlib.ExitStack()
        self._runner = self._cleanup.enter_context(LocalRunner(secret_variables))
        self._running: set[str] = set()

    def identify(self) -> tuple[str, str]:
        """Return the machine's name, as `HOST:DISK`, and its version of sociobus.

        `DISK` is a random id that is kept beside the journals, so that they are found again under any host name.
        """
        disk_file = self._folder / "disk"
        if not disk_file.exists():
            write_atomically(disk_file, secrets.token_hex(4))
        disk = disk_file.read_text(encoding="utf-8")
        return f"{socket.gethostname()}:{disk}", version("sociobus")

    def start(self, nodes: Sequence[NodeFiles], modules: Iterable[str]) -> int:
        """Preload `modules` and start one process for all these nodes, named after the first. Returns its pid."""
        folder, *other_folders = map(self._write_folder, nodes)
        self._runner.preload(modules)
        self._running.add(folder.name)
        return self._runner.start(folder.name, folder, other_folders=other_folders)

    def kill(self, name: str) -> None:
        """Kill the process of that name, if it is running."""
        self._runner.kill(name)

    def exits(self, expected: Iterable[str]) -> dict[str, RemoteExit]:
        """Return the processes that have ended. One that is `expected` and unknown was ended with an earlier actor."""
        ended = dict.fromkeys(set(expected) - self._running, KILLED)
        ended.update(self._runner.exits())
        self._running -= ended.keys()
        return {name: self._describe_exit(name, status) for name, status in ended.items()}

    def read(self, node: str, name: str, offset: int, size: int) -> bytes:
        """Return up to `size` bytes of a file in that node's folder."""
        return self._runner.read(self._folder / "nodes" / node, name, offset, size)

    def close(self) -> None:
        """End every process. The nodes' folders stay, for a resume."""
        self._cleanup.close()

    def _describe_exit(self, name: str, status: int) -> RemoteExit:
        folder = self._folder / "nodes" / name
        with (folder / LOG_FILE).open("rb") as log:
            size = log.seek(0, os.SEEK_END)
            log.seek(max(size - _RETURNED_LOG_BYTES, 0))
            return RemoteExit(status, self._runner.journal_size(folder), log.read())

    def _write_folder(self, files: NodeFiles) -> Path:
        folder = self._folder / "nodes" / files.node
        folder.mkdir(parents=True, exist_ok=True)
        briefing = Briefing.model_validate_json(files.briefing)
        if files.code is not None:
            source, _, class_name = briefing.agent.rpartition(":")
            path = self._write_code(Path(source).name, files.code)
            briefing.agent = f"{path}:{class_name}"
        write_atomically(folder / BRIEFING_FILE, briefing.model_dump_json())
        write_atomically(folder / LOGIN_FILE, files.login)
        for name, content in files.given.items():
            (folder / name).write_bytes(content)
        return folder

    def _write_code(self, file_name: str, code: bytes) -> Path:
        """Under its hash, as two agents' files may have one name."""
        path = self._folder / "code" / hashlib.sha256(code).hexdigest()[:16] / file_name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")  # two workers may share a disk
            draft.write_bytes(code)
            draft.replace(path)
        return path
