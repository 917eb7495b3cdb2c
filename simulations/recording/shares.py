"""Which recorder takes which nodes. No I/O."""

import heapq
from collections.abc import Sequence

from ...broker.permissions import Permissions


def share_out(table: Permissions, nodes: Sequence[str], recorders: Sequence[str]) -> dict[str, str]:
    """Each node's recorder. A node is taken to send as much as it has edges, and the busiest are placed first."""
    loads = [(0, recorder) for recorder in sorted(recorders)]
    weights = {node: len(table.accounts[node].neighbours) + 1 for node in nodes}
    shares: dict[str, str] = {}
    for node in sorted(nodes, key=weights.__getitem__, reverse=True):
        load, shares[node] = loads[0]
        heapq.heapreplace(loads, (load + weights[node], shares[node]))
    return shares
