"""A process that runs one node from its folder, or several side by side."""

import asyncio
import contextlib
import faulthandler
import gc
import math
import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

import structlog

from ...broker.delivery import ACK_DELAY
from ...broker.eventloop import run_loop
from ..agent import Agent
from ..briefing import BRIEFING_FILE, Briefing
from ..class_names import import_source
from ..task_agent import TaskAgent
from .agent_loop import AgentLoop
from .commons import AwakeClock, Commons
from .host import Host
from .journal import is_disk_full
from .node import Node
from .task_host import TaskHost
from .tasks.unawaited import report_unawaited_calls

ALREADY_RUNNING = 73
"""The exit status of a process whose node another process is running."""
DISK_FULL = 74
"""The exit status of a process that could not write. As with the other, a restart would not help."""

_LOCK_WAIT = 3  # the process of a launcher that was just killed may still be ending
_LOCK_POLL = 0.05
_BEATS_PER_ROUND = 12
_MOST_BEATS_AT_ONCE = 8
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_MORE_OBJECTS_PER_NODE = 200
_HEARTBEATS_UNTIL_STACK = 4  # sooner than the launcher gives up on a silent process


def run_node(folder: str | os.PathLike[str], agent: str | None = None) -> int:
    """Run one node until its run stops.

    Args:
        folder: The node's folder, which holds all that it needs.
        agent: A class, as `FILE.py:Class`, to take the place of the one that the briefing names.

    Returns:
        An exit status, which is 0 if the launcher told it to stop.
    """
    return run_nodes([folder], agent)


def run_nodes(folders: Sequence[str | os.PathLike[str]], agent: str | None = None) -> int:
    """As `run_node`, for several. Each has its own topics and journal. If one crashes, they all end."""
    resolved = [Path(folder).resolve() for folder in folders]
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
        ],
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
    report_unawaited_calls()
    if len(folders) > 1:  # or the collector would go through every node's objects again and again
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS + _MORE_OBJECTS_PER_NODE * len(folders))
    try:
        with contextlib.ExitStack() as locks:
            for folder in resolved:
                if not _lock(folder / "lock", locks):
                    print(f"The node {folder.name} is already running. Stop that process first.", file=sys.stderr)
                    return ALREADY_RUNNING
            run_loop(_serve(resolved, agent))
    except asyncio.CancelledError:
        return 1
    except Exception as error:
        with contextlib.suppress(OSError):
            traceback.print_exception(_innermost(error))
        return DISK_FULL if is_disk_full(error) else 1
    return 0


def _lock(path: Path, held: contextlib.ExitStack) -> bool:
    """Lock the file for as long as `held` is open. Returns False if another process keeps it locked."""
    if sys.platform == "win32":
        from filelock import FileLock, Timeout

        with contextlib.suppress(Timeout):
            return bool(held.enter_context(FileLock(path, timeout=_LOCK_WAIT)))
        return False

    import fcntl  # what filelock would call, which costs each forked process 0.6 MB

    file = held.enter_context(path.open("ab", buffering=0))
    give_up_at = time.monotonic() + _LOCK_WAIT
    while time.monotonic() < give_up_at:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(_LOCK_POLL)
    return False


def _innermost(error: BaseException) -> BaseException:
    """Without the task groups around it, which would push its traceback out of the log's last lines."""
    inner: Sequence[BaseException] = getattr(error, "exceptions", ())
    return _innermost(inner[0]) if len(inner) == 1 else error


async def _serve(folders: Sequence[Path], agent: str | None) -> None:
    # Through the loop, so that it comes between two turns. That cannot be had on Windows or off the main thread.
    with contextlib.suppress(NotImplementedError, ValueError, RuntimeError):
        asyncio.get_running_loop().add_signal_handler(
            signal.SIGTERM, cast("asyncio.Task[None]", asyncio.current_task()).cancel
        )
    running: deque[Node] = deque()
    commons = Commons()

    async def serve(folder: Path) -> None:
        if len(folders) > 1:  # they share a log
            structlog.contextvars.bind_contextvars(node=folder.name)
        briefing = Briefing.model_validate_json((folder / BRIEFING_FILE).read_bytes())
        if not running:
            _log_stack_if_blocked(briefing)
        commons.clock.tick_for(briefing.deadline, briefing.heartbeat)
        node = _make_node(agent or briefing.agent, briefing, folder, commons)
        running.append(node)
        await node.run()
        running.remove(node)

    try:
        async with asyncio.TaskGroup() as tasks:
            serving = [tasks.create_task(serve(folder)) for folder in folders]
            beating = tasks.create_task(_beat(running, commons.clock))
            await asyncio.wait(serving)
            beating.cancel()
    finally:
        faulthandler.cancel_dump_traceback_later()


def _make_node(class_name: str, briefing: Briefing, folder: Path, commons: Commons) -> Node:
    source, _, name = class_name.rpartition(":")
    role = getattr(import_source(source), name)
    if isinstance(role, type) and issubclass(role, TaskAgent):
        agent_loop = AgentLoop()
        return TaskHost(agent_loop.make_agent(role, briefing, folder), agent_loop, commons)
    made = cast("Callable[..., Agent | Node]", role)(briefing, folder)
    return made if isinstance(made, Node) else Host(made, commons)


def _log_stack_if_blocked(briefing: Briefing) -> None:
    """Unless this is called again in time, each thread's stack goes to the log, even if one holds the GIL."""
    with contextlib.suppress(OSError, AttributeError, ValueError):  # the error stream is no file, as in a notebook
        slowness = briefing.ack_delay - ACK_DELAY  # of a large run, in which the launcher is more patient too
        faulthandler.dump_traceback_later(_HEARTBEATS_UNTIL_STACK * briefing.heartbeat + max(slowness, 0))


async def _beat(running: deque[Node], clock: AwakeClock) -> None:
    """Any node's heartbeat shows that the process lives. They take turns, since one also makes up for a lost status."""
    while running:
        _log_stack_if_blocked(running[0].briefing)
        await clock.sleep(running[0].briefing.heartbeat)
        turn = min(math.ceil(len(running) / _BEATS_PER_ROUND), _MOST_BEATS_AT_ONCE)
        for place, node in enumerate(running):
            if place < turn or node.beats_owed:
                node.beat()
        running.rotate(-turn)
