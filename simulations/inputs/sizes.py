"""The limits on how much a scenario may ask for, which are checked before anything of that size is built.

One number's limit is on its field. A product, such as teams times games, is checked where its factors are known.
"""

import math

from ..errors import InputError

MOST_NODES = 5_000_000
"""Of a run, and of people in a network."""
MOST_EDGES = 20_000_000
"""Of a run, and of one network."""

_BYTES_PER_PROCESS = 12 * 2**20
_BYTES_PER_FURTHER_NODE = 2**17
_GIB = 2**30


def check_size(what: str, size: float, limit: int) -> None:
    """Raise `InputError` if `size` is over `limit`. `what` names the keys that make it, as in `teams x games`."""
    if size > limit:
        raise InputError(f"{what} comes to {round(size):,}, and the limit is {limit:,}. Make it smaller.")


def check_memory(what: str, needed_bytes: float, max_memory_bytes: int | None) -> None:
    """Raise `InputError` if setting up `what` takes more memory than is free, and than `max_memory_bytes` allows."""
    limit = max(_free_bytes(), max_memory_bytes or 0)
    if needed_bytes > limit:
        raise InputError(
            f"Setting up {what} needs at least {needed_bytes / _GIB:.1f} GiB of memory, and {limit / _GIB:.1f} are"
            " to be had. Make it smaller, or raise max_memory_bytes to try all the same."
        )


def check_room_for_nodes(nodes: int, nodes_per_process: int, max_memory_bytes: int | None) -> None:
    """Raise `InputError` if so many nodes would take more than `max_memory_bytes`, or else than is free."""
    processes = math.ceil(nodes / nodes_per_process)
    needed_bytes = processes * _BYTES_PER_PROCESS + (nodes - processes) * _BYTES_PER_FURTHER_NODE
    limit = max_memory_bytes or _free_bytes()
    if needed_bytes > limit:
        raise InputError(
            f"{nodes:,} nodes in {processes:,} processes need about {needed_bytes / _GIB:.1f} GiB, and"
            f" max_memory_bytes (by default what is free) allows {limit / _GIB:.1f}. Use a smaller network or"
            " --nodes-per-process, or raise it."
        )


def _free_bytes() -> int:
    import psutil  # here, since a node's process may import a study

    return psutil.virtual_memory().available
