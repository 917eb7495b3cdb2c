"""The brokers that a run can start: their files, their command and how they learn of a changed table."""

import os
import random
import shutil
import signal
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..permissions import Permissions
from ..storage import write_atomically
from . import mosquitto

HOST = "127.0.0.1"
TABLE_FILE = "permissions.json"
BrokerKind = Literal["mosquitto", "embedded"]

# Below the ephemeral range, so that no outgoing connection takes a broker's port while it restarts.
_PORTS = range(20000, 32000)


def find_mosquitto() -> str | None:
    """The path of the Mosquitto program, or None if it is not on PATH."""
    return shutil.which("mosquitto")


def free_port(preferred: int = 0) -> int:
    """A loopback port that nothing listens on: `preferred` if it is given and free, or else a random one."""
    port = preferred
    while not (port and _is_free(port)):
        port = random.SystemRandom().choice(_PORTS)
    return port


def try_port(port: int) -> None:
    """Raise `OSError` unless a broker could listen on this loopback port."""
    with socket.socket() as trial:
        # As the brokers do, to get past an earlier run's closed connections. On Windows it would share a port in use.
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        trial.bind((HOST, port))


def _is_free(port: int) -> bool:
    try:
        try_port(port)
    except OSError:
        return False
    return True


def write_table(folder: Path, table: Permissions) -> None:
    """Store `table` in the broker's `folder`, where the embedded broker and a resumed run read it."""
    folder.mkdir(exist_ok=True)
    write_atomically(folder / TABLE_FILE, table.model_dump_json())


@dataclass(frozen=True)
class Backend:
    """A broker whose files are in `folder`. Its command is run from there."""

    kind: BrokerKind
    folder: Path
    port: int

    @property
    def command(self) -> list[str]:
        """The program and arguments that start the broker."""
        if self.kind == "mosquitto":
            return [find_mosquitto() or "mosquitto", "-c", "mosquitto.conf"]
        return [sys.executable, "-P", "-m", f"{__package__}.embedded", TABLE_FILE, HOST, str(self.port)]

    def write(self, table: Permissions) -> None:
        """Write the files that make the broker enforce `table`."""
        write_table(self.folder, table)
        if self.kind == "mosquitto":
            write_atomically(self.folder / "mosquitto.conf", mosquitto.configuration(".", HOST, self.port))
            write_atomically(self.folder / "passwords", mosquitto.passwords(table))
            write_atomically(self.folder / "acl", mosquitto.acl(table))

    def reload(self, pid: int) -> None:
        """Make the process `pid` apply what `write` changed. The embedded broker does so itself at an unknown login."""
        if self.kind == "mosquitto":
            os.kill(pid, signal.SIGHUP)
