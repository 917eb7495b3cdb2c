"""The parent of every process in a run. It forks nodes cheaply, and ends them all when the launcher is gone.

It loads the roles' code once and forks each node from that, so hundreds of nodes share most of their memory. It holds
no run data, since each node inherits all that it has. It stands in for `multiprocessing`'s fork server because it also
starts without the API keys, never imports the user's script, and cleans up after a killed launcher.

It reads one JSON request a line, `[method, arguments]`, and writes one reply. The end of its input, which even
`kill -9` of the launcher causes, is the signal to clean up.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from pydantic_core import from_json

_SECONDS_TO_EXIT = 2.0
_POLL_EVERY = 0.01
_RUN_NODES = "import sys, sociobus.agents.runtime.process as p; sys.exit(p.run_nodes(sys.argv[1:]))"
_LOADED_ON_CONNECTING = ("encodings.idna", "concurrent.futures.thread")
_MOST_OPEN_FILES = 2**16
_OPEN_FILES_IF_UNLIMITED = 10240
# Hundreds of busy processes would leave the broker and the recorders too little time, and their queues would grow.
_MANY_NODES = 100
_NICENESS_OF_MANY_NODES = 15
_STDIN = 0
_STDOUT = 1
_STDERR = 2
_PR_SET_PDEATHSIG = 1
_M_ARENA_MAX = -8
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def _die_with_parent() -> None:
    """Covers the fork server and the launcher being killed together, where the system can."""
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class _ForkedNodes:
    """A forked process that runs the nodes of these folders, with as much of `Popen`'s interface as is used here."""

    def __init__(self, folders: list[str], log_descriptor: int, environment: dict[str, str]) -> None:
        from ...agents.runtime.process import run_nodes

        self.returncode: int | None = None
        self.pid = os.fork()
        if self.pid != 0:
            return
        status = 1
        try:
            _die_with_parent()
            os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
            os.dup2(log_descriptor, _STDOUT)
            os.dup2(log_descriptor, _STDERR)
            os.environ.update(environment)
            if len(folders) >= _MANY_NODES:
                os.nice(_NICENESS_OF_MANY_NODES)
            status = run_nodes(folders)
            sys.stdout.flush()
        finally:
            os._exit(status)  # the child must never return into the server's loop

    def poll(self) -> int | None:
        """Return the exit status, or None while it runs."""
        if self.returncode is None:
            ended_pid, wait_status = os.waitpid(self.pid, os.WNOHANG)
            if ended_pid:
                self.returncode = os.waitstatus_to_exitcode(wait_status)
        return self.returncode

    def terminate(self) -> None:
        """Send it SIGTERM."""
        os.kill(self.pid, signal.SIGTERM)

    def kill(self) -> None:
        """Send it SIGKILL."""
        os.kill(self.pid, signal.SIGKILL)


class _ForkServer:
    """The methods that a request can name."""

    def __init__(self) -> None:
        self._children: dict[str, _ForkedNodes | subprocess.Popen[bytes]] = {}

    def preload(self, modules: list[str]) -> None:
        """Import these modules, and do whatever else each node would otherwise do in memory of its own."""
        for module in [*_LOADED_ON_CONNECTING, *modules]:
            with contextlib.suppress(Exception):  # the node will meet the same error, and be named for it
                importlib.import_module(module)
        from_json(b'{"first use": "sets up a cache"}')
        if sys.version_info < (3, 12):  # else a child copies the page of each name that it pushes out of this cache
            sys._clear_type_cache()  # pyright: ignore[reportPrivateUsage]
        gc.freeze()  # else a child's first collection copies every page that it shares

    def start(self, name: str, folders: list[str], command: list[str] | None, environment: dict[str, str]) -> int:
        """Run `command` in the first folder, or without one the nodes of all the folders. Returns the pid."""
        with Path(folders[0], "log.txt").open("ab") as log:
            if command is None and hasattr(os, "fork"):
                child = _ForkedNodes(folders, log.fileno(), environment)
            else:
                child = subprocess.Popen(
                    command or [sys.executable, "-P", "-c", _RUN_NODES, *folders],
                    cwd=folders[0] if command else None,
                    env=os.environ | environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    preexec_fn=_die_with_parent if sys.platform == "linux" else None,
                )
        self._children[name] = child
        return child.pid

    def kill(self, name: str) -> None:
        """Kill that child, if there is one."""
        if name in self._children:
            self._children[name].kill()

    def exits(self) -> dict[str, int]:
        """Forget the children that have ended, and return the exit status of each."""
        ended: dict[str, int] = {}
        for name, child in list(self._children.items()):
            status = child.poll()
            if status is not None:
                ended[name] = status
                del self._children[name]
        return ended

    def end_all(self) -> None:
        """Ask every child to end, and kill those that do not."""
        for child in self._children.values():
            child.terminate()
        self._wait_for_exits()
        for child in self._children.values():
            child.kill()
        self._wait_for_exits()

    def _wait_for_exits(self) -> None:
        give_up = time.monotonic() + _SECONDS_TO_EXIT
        while self._children and time.monotonic() < give_up:
            time.sleep(_POLL_EVERY)
            self.exits()


def _allow_more_open_files() -> None:
    """The broker needs a socket per node, and the usual soft limit is 256 or 1,024."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = min(hard, _MOST_OPEN_FILES) if hard > 0 else _OPEN_FILES_IF_UNLIMITED
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _use_one_heap() -> None:
    """glibc gives each thread a heap of its own and keeps them all, which adds up over hundreds of nodes."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None
    if mallopt:
        mallopt(_M_ARENA_MAX, 1)


def _serve() -> None:
    _allow_more_open_files()
    _use_one_heap()
    server = _ForkServer()
    try:
        for line in sys.stdin.buffer:
            method, arguments = json.loads(line)
            reply: dict[str, Any]
            try:
                reply = {"value": getattr(server, method)(*arguments)}
            except OSError as error:
                reply = {"errno": error.errno, "error": error.strerror}
            print(json.dumps(reply), flush=True)
    except BrokenPipeError:
        pass  # the launcher died while it waited for a reply
    finally:
        server.end_all()


if __name__ == "__main__":
    _serve()
    os._exit(0)  # tearing down the preloaded modules takes longer than the rest of stopping
