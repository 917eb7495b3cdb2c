"""What the page is told of a group, a node or a message. No view grows with the run."""

from bisect import bisect_left
from collections.abc import Sequence
from heapq import nlargest, nsmallest
from itertools import islice
from typing import Any

from pydantic_core import to_json

from ...errors import InputError
from ...results.groups.grouping import Group
from ...run_formats import Traced
from ..observed_run import ObservedRun
from .traffic import Traffic

View = dict[str, Any]

_PAGE_LENGTH = 50
_MOST_LINKS = 300
_MOST_KINDS = 12
_MOST_MATCHES = 20
_GIST_LENGTH = 140
_LONGEST_BODY = 100_000
_FURTHEST_CAUSE = 2000
"""How many of its sender's earlier messages are read in search of a message's cause."""


class Views:
    """Views of the `observed` run, as far as `traffic` has read it. Each raises `InputError` for what is not there."""

    def __init__(self, observed: ObservedRun, traffic: Traffic) -> None:
        self._observed = observed
        self._traffic = traffic
        self._grouping = traffic.grouping

    def group(self, group_id: str) -> View:
        """A group with its parts, or else with its members, and the strongest links between them."""
        group = self._grouping.by_id.get(group_id)
        if group is None:
            raise InputError(f"This run has no group {group_id!r}.")
        edges = self._grouping.edges.between[group_id]
        messages = self._traffic.messages.between[group_id]
        strongest = nlargest(_MOST_LINKS, edges, key=lambda pair: (messages[pair], edges[pair]))
        return self._totals(group) | {
            "path": group.path,
            "parts": [self._totals(part) for part in group.parts],
            "members": [] if group.parts else self._node_rows(group.members),
            "links": [[*pair, edges[pair], messages[pair]] for pair in strongest],
            "allLinks": len(edges),
            "kinds": [] if group_id else self._traffic.kinds.most_common(_MOST_KINDS),
        }

    def node(self, node: str, first_neighbour: int, first_message: int) -> View:
        """A node with one page of its neighbours and one of its messages."""
        places = self._places_of(node)[first_message : first_message + _PAGE_LENGTH]
        neighbours = islice(self._grouping.graph[node], first_neighbour, first_neighbour + _PAGE_LENGTH)
        messages = zip(places, self._traffic.read(places), strict=False)
        return self._node_rows([node])[0] | {
            "path": self._grouping.homes[node].path,
            "pageLength": _PAGE_LENGTH,
            "neighbourRows": self._node_rows(list(neighbours)),
            "messageRows": [self._message_row(place, message) for place, message in messages],
        }

    def message(self, node: str, place: int) -> View:
        """One of a node's messages with its body, and its cause if that is found."""
        places = self._places_of(node)
        number = bisect_left(places, place)
        found = list(self._traffic.read([place])) if place in places[number : number + 1] else []
        if not found:
            raise InputError(f"Node {node} has no such message so far.")
        message = found[0]
        body = to_json(message.body, indent=2).decode()
        return self._message_row(place, message) | {
            "conversation": message.conversation,
            "body": body[:_LONGEST_BODY],
            "cut": max(len(body) - _LONGEST_BODY, 0),
            "cause": self._cause_of(message, place),
        }

    def matches(self, text: str) -> View:
        """The nodes with `text` in their id, in any case. The very id comes first, and then the shortest."""
        wanted = text.casefold()
        found = [node for node in self._grouping.roles if wanted in node.casefold()]
        best = nsmallest(_MOST_MATCHES, found, key=lambda node: (node != text, len(node), node))
        return {"count": len(found), "rows": self._node_rows(best)}

    def _places_of(self, node: str) -> Sequence[int]:
        if node not in self._grouping.roles:
            raise InputError(f"This run has no node {node!r}.")
        return self._traffic.places[node]

    def _totals(self, group: Group) -> View:
        edges = self._grouping.edges
        messages = self._traffic.messages
        return {
            "id": group.id,
            "size": len(group.members),
            "roles": group.roles.most_common(),
            "edges": [edges.inside[group.id], edges.leaving[group.id]],
            "messages": [messages.inside[group.id], messages.leaving[group.id]],
        }

    def _node_rows(self, nodes: Sequence[str]) -> list[View]:
        traffic = self._traffic
        have_spoken = [node for node in nodes if node in traffic.latest]
        latest = dict(zip(have_spoken, traffic.read(traffic.latest[node] for node in have_spoken), strict=False))
        return [
            {
                "id": node,
                "role": self._grouping.roles[node],
                "group": self._grouping.homes[node].id,
                "status": traffic.statuses.get(node),
                "neighbours": len(self._grouping.graph[node]),
                "messages": len(traffic.places[node]),
                "latest": self._observed.gist(latest[node], _GIST_LENGTH) if node in latest else "",
            }
            for node in nodes
        ]

    def _message_row(self, place: int, message: Traced) -> View:
        return {
            "place": place,
            "time": message.time,
            "from": message.sender,
            "to": message.to,
            "kind": message.kind,
            "gist": self._observed.gist(message, _GIST_LENGTH),
        }

    def _cause_of(self, message: Traced, place: int) -> View | None:
        """Guests choose their own ids, so a cause is looked for only among what the sender received."""
        if message.cause is None:
            return None
        places = self._traffic.places[message.sender]
        end = bisect_left(places, place)
        earlier = places[max(end - _FURTHEST_CAUSE, 0) : end][::-1]
        for earlier_place, candidate in zip(earlier, self._traffic.read(earlier), strict=False):
            if candidate.id == message.cause and candidate.to == message.sender:
                return self._message_row(earlier_place, candidate)
        return None
