"""Large chats: who needs a node, who is whose friend, and one index for each set of people who share lines.

A line that is said to a room would otherwise be copied for each member, and a room of thousands would need millions of
edges. All members of a room hold the same lines, so asking one of them is only a way into that one's other rooms.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from ....broker.topics import NodeIds
from ...inputs.sizes import MOST_EDGES, check_size
from .inputs.dataset import AskingData
from .inputs.readers.chats import Chats, Row
from .inputs.settings import AskingScenario

_MOST_COPIES = 20_000
_GO_BETWEENS = 10


@dataclass
class Audience:
    """Rows that the same people could read."""

    people: frozenset[str]
    rows: list[Row] = field(default_factory=list[Row])


class Rooms:
    """A room of over `largest_room` people makes no friendships. The `wanted` people have nodes in any case."""

    def __init__(self, chats: Chats, largest_room: int, wanted: Collection[str]) -> None:
        self._largest_room = largest_room
        in_rooms = [row for row in chats.rows if len(row.receivers) > 1]
        sizes = [len(row.receivers) for row in in_rooms]
        is_large = sum(sizes) > _MOST_COPIES or max(sizes, default=0) >= largest_room
        shared_lines = {row.line for row in in_rooms} if is_large else set[int]()
        self.copied = [row for row in chats.rows if row.line not in shared_lines]
        """The rows that go into each receiver's briefing."""
        self._audiences = _audiences_of(row for row in chats.rows if row.line in shared_lines)

        self._members = defaultdict[str, set[str]](set)
        """Of each room that is too large."""
        self._activity = defaultdict[str, Counter[str]](Counter)
        needed = {*wanted, *(person for row in self.copied for person in row.audience)}
        for audience in self._audiences:
            if len(audience.people) <= largest_room:
                needed |= audience.people
                continue
            for row in audience.rows:
                self._activity[row.channel or row.room or ""][row.sender] += 1
            for room in {row.channel or row.room or "" for row in audience.rows}:
                self._members[room] |= audience.people
        self._go_betweens = self._choose_go_betweens()
        needed.update(*self._go_betweens.values())
        self.people = [person for person in chats.people if person in needed]
        """Those who get nodes."""

    def friendships(self) -> list[tuple[str, str]]:
        """The pairs that the shared rows make friends, each in both orders."""
        present = set(self.people)
        joined = [audience for audience in self._audiences if len(audience.people) <= self._largest_room]
        for audience in joined:
            senders = len({row.sender for row in audience.rows})
            friendships = math.comb(senders, 2) + senders * (len(audience.people) - senders)
            what = f"With largest_room = {self._largest_room}, the number of friendships in one room"
            check_size(what, friendships, MOST_EDGES)
        pairs = {
            (sender, other)
            for audience in joined
            for sender in {row.sender for row in audience.rows}
            for other in audience.people
        }
        for room, go_betweens in self._go_betweens.items():
            pairs.update(itertools.product(go_betweens, self._members[room] & present))
        return sorted({pair for one, other in pairs if one != other for pair in ((one, other), (other, one))})

    def shared(self) -> Iterator[Audience]:
        """The shared rows, by who among those with nodes could read them. Private rows are apart from the rest."""
        present = frozenset(self.people)
        rows = defaultdict[tuple[frozenset[str], bool], list[Row]](list)
        for audience in self._audiences:
            readers = audience.people & present
            for row in audience.rows:
                rows[readers, row.private].append(row)
        for (readers, _), own in rows.items():
            if readers:
                yield Audience(readers, sorted(own, key=lambda row: row.number))

    def _choose_go_betweens(self) -> dict[str, set[str]]:
        """Each large room's most active people, and one who is in both for any two rooms that these do not join."""
        chosen = {room: {person for person, _ in own.most_common(_GO_BETWEENS)} for room, own in self._activity.items()}
        for one, other in itertools.combinations(chosen, 2):
            in_both = self._members[one] & self._members[other]
            if in_both and in_both.isdisjoint(chosen[one] | chosen[other]):
                activity = self._activity[one] + self._activity[other]
                chosen[one].add(max(sorted(in_both), key=activity.__getitem__))
        return chosen


def rooms_of(scenario: AskingScenario, data: AskingData) -> Rooms:
    """Whoever asks, or is named in the scenario, has a node."""
    wanted = {data.keyboard or "", *data.notes, *(person for pair in data.cut for person in pair)}
    wanted.update(person for item in data.items for person in (item.asker, item.partner) if person)
    seated = {node.removesuffix("-agent") for node in scenario.seats}
    wanted.update(person for person in data.chats.people if seated and NodeIds().take(person) in seated)
    return Rooms(data.chats, scenario.largest_room, wanted)


def _audiences_of(rows: Iterable[Row]) -> list[Audience]:
    """A line that a table gives in several rows, each to some of its hearers, counts once, with all of them."""
    by_identity: dict[int, tuple[object, frozenset[str]]] = {}  # an export's rows share their tuple of members
    distinct: dict[frozenset[str], frozenset[str]] = {}
    audiences: dict[frozenset[str], Audience] = {}
    for _, copies in itertools.groupby(rows, key=lambda row: row.line):
        first, *others = copies
        members = first.audience
        if id(members) not in by_identity:
            by_identity[id(members)] = (members, distinct.setdefault(frozenset(members), frozenset(members)))
        people = by_identity[id(members)][1]
        if others:
            people = people.union(*(row.audience for row in others))
        audiences.setdefault(people, Audience(people)).rows.append(first)
    return list(audiences.values())
