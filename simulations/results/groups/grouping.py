"""Divides a network into groups of neighbours, and those into smaller ones, until a group is small enough to list.

Label propagation finds close-knit communities, and a depth-first walk over those puts the nodes in a row, in which most
stand near their neighbours. The row is cut into stretches of about one size, each time at a place that few edges pass
over, so a small team that has no edge to the others stays whole.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ....broker.topics import RECORDER
from ...cast import SERVICE_ROLES
from ...errors import InputError
from ...run_formats import RunInfo

if TYPE_CHECKING:
    import networkx

THRESHOLD_VARIABLE = "SOCIOBUS_GROUPS_ABOVE"

_DEFAULT_THRESHOLD = 2000
_MOST_PARTS = 36
_MOST_MEMBERS = 120
_USUAL_FULLNESS = 2 / 3
_SLACK = 1 / 5
"""How far a cut may move from its even place, as a share of a part's size."""
_LATE_GROUP = "late"

Pair = tuple[str, str]


def threshold() -> int:
    """The most nodes that are shown one by one. Raises `InputError` if the environment gives no such number."""
    text = os.environ.get(THRESHOLD_VARIABLE) or str(_DEFAULT_THRESHOLD)
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{THRESHOLD_VARIABLE} is {text!r}. Set it to a number of nodes, such as 2000.")
    return int(text)


def shown_roles(info: RunInfo) -> dict[str, str]:
    """The role of each node but the recorders."""
    return {node: about.role for node, about in info.nodes.items() if about.role != RECORDER}


def is_large(info: RunInfo) -> bool:
    """Whether the run is shown by groups."""
    return len(shown_roles(info)) > threshold()


@dataclass
class Group:
    """Some nodes. It has `parts` unless it is small enough to list them."""

    path: tuple[str, ...]
    """The ids from the whole network's, which is empty, down to its own: `("", "3", "3.12")`."""
    members: list[str]
    roles: Counter[str]
    parts: list["Group"] = field(default_factory=list["Group"])

    @property
    def id(self) -> str:
        """Its number, after those of the groups that it lies in."""
        return self.path[-1]


class Grouping:
    """The groups of the nodes in `roles`. The same nodes and `edges` always give the same ones."""

    def __init__(self, roles: Mapping[str, str], edges: Iterable[Pair]) -> None:
        import networkx

        self.roles = dict(roles)
        self.graph: networkx.Graph[str] = networkx.Graph()
        self.by_id: dict[str, Group] = {}
        self.homes: dict[str, Group] = {}
        """The smallest group of each node."""
        self.edges = Links(self.homes)
        self._most_members = min(_MOST_MEMBERS, threshold())

        # A model may be everybody's neighbour, and says nothing of who belongs together.
        agents = {node for node, role in roles.items() if role not in SERVICE_ROLES}
        known = [(one, other) for one, other in edges if one in roles and other in roles and one != other]
        social = [(one, other) for one, other in known if one in agents and other in agents]
        self.graph.add_nodes_from(roles)
        self.graph.add_edges_from(social)
        row = _row_of(self.graph)
        self.graph.add_edges_from(known)
        self.whole = self._divide(("",), row, _edges_passing(row, social))
        for one, other in self.graph.edges:
            self.edges.add(one, other)

    def admit(self, node: str, role: str) -> None:
        """Put a node that joined during the run in a group for those, so that the other groups stay as they are."""
        if node in self.roles:
            return
        if _LATE_GROUP not in self.by_id:
            self.by_id[_LATE_GROUP] = Group(("", _LATE_GROUP), [], Counter())
            self.whole.parts.append(self.by_id[_LATE_GROUP])
        self.roles[node] = role
        self.graph.add_node(node)
        self.homes[node] = self.by_id[_LATE_GROUP]
        for group in (self.whole, self.homes[node]):
            group.members.append(node)
            group.roles[role] += 1

    def connect(self, one: str, other: str) -> None:
        """Add an edge that came during the run, if it is new and both its nodes are shown."""
        if one in self.roles and other in self.roles and not self.graph.has_edge(one, other):
            self.graph.add_edge(one, other)
            self.edges.add(one, other)

    def _divide(self, path: tuple[str, ...], row: list[str], passing: NDArray[np.int64]) -> Group:
        group = Group(path, row, Counter(self.roles[node] for node in row))
        self.by_id[group.id] = group
        if len(row) <= self._most_members:
            self.homes.update(dict.fromkeys(row, group))
            return group
        parts = min(math.ceil(len(row) / (self._most_members * _USUAL_FULLNESS)), _MOST_PARTS, len(row))
        for number, (start, end) in enumerate(pairwise([0, *_cuts(passing, parts), len(row)]), 1):
            part_id = f"{group.id}.{number}".removeprefix(".")
            group.parts.append(self._divide((*path, part_id), row[start:end], passing[start:end]))
        return group


class Links:
    """Counts edges or messages for the groups in `homes`, at every level at once."""

    def __init__(self, homes: Mapping[str, Group]) -> None:
        self.between = defaultdict[str, Counter[Pair]](Counter)
        """By a group's id, the count for each sorted pair of its parts, or of its members if it has no parts."""
        self.inside = Counter[str]()
        """By a group's id, those with both ends in it."""
        self.leaving = Counter[str]()
        """By a group's id, those with one end in it."""
        self._homes = homes

    def add(self, one: str, other: str) -> None:
        """Count one between these nodes. It is left out if either has no group."""
        if one not in self._homes or other not in self._homes:
            return
        path = self._homes[one].path
        other_path = self._homes[other].path
        shared = 0
        for group_id, other_id in zip(path, other_path, strict=False):
            if group_id != other_id:
                one, other = group_id, other_id
                break
            self.inside[group_id] += 1
            shared += 1
        for group_id in path[shared:] + other_path[shared:]:
            self.leaving[group_id] += 1
        self.between[path[shared - 1]][(one, other) if one < other else (other, one)] += 1


def _row_of(graph: "networkx.Graph[str]") -> list[str]:
    """Community by community, each followed by the one that it has most edges to, if that is not yet in the row."""
    import networkx

    library: Any = networkx
    communities = library.community.fast_label_propagation_communities(graph, seed=0)
    community_of: dict[str, int] = {node: number for number, nodes in enumerate(communities) for node in nodes}
    ties = Counter(frozenset((community_of[one], community_of[other])) for one, other in graph.edges)
    of_communities = library.empty_graph(dict.fromkeys(community_of[node] for node in graph))
    of_communities.add_edges_from(sorted(pair) for pair, _ in ties.most_common() if len(pair) > 1)
    ranks: dict[int, int] = {number: rank for rank, number in enumerate(library.dfs_preorder_nodes(of_communities))}
    walk: list[str] = list(library.dfs_preorder_nodes(graph))  # which orders the nodes within a community
    return sorted(walk, key=lambda node: ranks[community_of[node]])


def _edges_passing(row: list[str], edges: list[Pair]) -> NDArray[np.int64]:
    """For each place in the row, how many edges a cut just before it would part."""
    places = {node: place for place, node in enumerate(row)}
    ends = np.array([(places[one], places[other]) for one, other in edges], dtype=np.int64).reshape(-1, 2)
    opened = np.bincount(ends.min(axis=1) + 1, minlength=len(row) + 1)
    closed = np.bincount(ends.max(axis=1) + 1, minlength=len(row) + 1)
    return np.cumsum(opened - closed, dtype=np.int64)[:-1]


def _cuts(passing: NDArray[np.int64], parts: int) -> Iterator[int]:
    """Near each even place, the one that parts the fewest edges."""
    slack = int(len(passing) / parts * _SLACK)
    for number in range(1, parts):
        even = len(passing) * number // parts
        nearest_first = sorted(range(even - slack, even + slack + 1), key=lambda place: abs(place - even))
        yield nearest_first[int(passing[nearest_first].argmin())]
