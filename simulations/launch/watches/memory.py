"""Measures the memory of the nodes' processes on this machine, and names the one that grows.

A process's resident size is cheap to read, and counts the pages that it shares with its siblings again for each. Its
proportional size is right, and slow to read. So the first is followed, and the second is read only to confirm.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import psutil

from ...run_formats import NodeInfo
from ..supervisor import EarlyStop

_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_PER_PROCESS = 0.01
_MEGABYTE = 10**6
_SUSPECT_GROWTH = 1000 * _MEGABYTE


class MemoryWatch:
    """Together the processes of `nodes` may use `limit` bytes, or without one what is free now."""

    def __init__(self, nodes: Mapping[str, NodeInfo], limit: int | None, warn: Callable[[str], None]) -> None:
        self._nodes = nodes
        self._limit = limit or psutil.virtual_memory().available
        self._warn = warn
        self._next_look = 0.0
        self._first_sizes: dict[int, int] = {}
        self._counted_twice = 0
        """By how much the resident sizes overstated the total, when that was last read."""

    def look(self, now: float) -> None:
        """Measure, if that is due. Raises `EarlyStop` when the processes are over the limit."""
        if now < self._next_look:
            return
        nodes_of: dict[int, list[str]] = defaultdict(list)
        for node, about in self._nodes.items():
            if about.pid and not about.machine:
                nodes_of[about.pid].append(node)
        self._next_look = now + _SECONDS_BETWEEN_LOOKS + _SECONDS_PER_PROCESS * len(nodes_of)

        resident = _sizes(nodes_of, lambda process: process.memory_info().rss)
        for pid, size in resident.items():
            if size - self._first_sizes.setdefault(pid, size) > _SUSPECT_GROWTH:
                growth = _megabytes(_SUSPECT_GROWTH)
                self._warn(f"The memory of {_name(nodes_of[pid])} has grown by over {growth}. It may have a leak.")
        if sum(resident.values()) - self._counted_twice <= self._limit:
            return
        sizes = _sizes(resident, _proportional_size)
        total = sum(sizes.values())
        self._counted_twice = sum(resident.values()) - total
        if total > self._limit:
            largest = max(sizes, key=lambda pid: sizes[pid])
            reason = (
                f"The nodes use {_megabytes(total)}, and max_memory_bytes (by default what was free) allows"
                f" {_megabytes(self._limit)}. The largest is {_name(nodes_of[largest])}, with"
                f" {_megabytes(sizes[largest])}."
            )
            self._warn(reason)
            raise EarlyStop(reason)


def _sizes(pids: Iterable[int], measure: Callable[[psutil.Process], int]) -> dict[int, int]:
    sizes: dict[int, int] = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error):  # it has just ended
            sizes[pid] = measure(psutil.Process(pid))
    return sizes


def _proportional_size(process: psutil.Process) -> int:
    """Only Linux knows it. Elsewhere this is the memory that the process shares with no other."""
    sizes = process.memory_full_info()
    return getattr(sizes, "pss", sizes.uss)


def _name(nodes: list[str]) -> str:
    return f"node {nodes[0]}" if len(nodes) == 1 else f"the process of nodes {nodes[0]} to {nodes[-1]}"


def _megabytes(size: int) -> str:
    return f"{size / _MEGABYTE:,.0f} MB"
