"""Refuses discussions that are too large together, before any of their people is made."""

from collections.abc import Iterable

from ....inputs.sizes import MOST_EDGES, MOST_NODES, check_memory, check_size
from ....networks.table_size import NetworkSize
from .settings import DiscussionScenario

_MOST_POSITIONS = 200_000_000
_MOST_MEETINGS = 20_000_000

# What the cast takes at its peak, on the low side.
_BYTES_PER_PERSON = 3000
_BYTES_PER_EDGE = 200
_BYTES_PER_MEETING = 800


def check_discussions(scenario: DiscussionScenario, networks: Iterable[NetworkSize], plays_naming: bool) -> None:
    """Raise `InputError` if a group cannot be set up on each of `networks`, which has one for each task."""
    sizes = list(networks)
    times = "groups x tasks" if scenario.tasks else "groups"
    people = scenario.groups * sum(size.people for size in sizes)
    check_size(f"{times} x the network's people", people, MOST_NODES)
    check_size(f"rounds x {times} x the network's people", scenario.rounds * people, _MOST_POSITIONS)

    # Each round in which the network changes has a copy of it.
    copies = len({1, *(change.round for change in scenario.interventions if not change.tell)})
    edges = copies * scenario.groups * sum(size.edges for size in sizes)
    changes = " x the rounds in which interventions change them" if copies > 1 else ""
    check_size(f"{times} x the network's edges{changes}", edges, MOST_EDGES)

    # Who meets whom in each round is drawn ahead.
    meetings = scenario.rounds * people if plays_naming else 0
    check_size(f"For the policy naming, rounds x {times} x the network's people", meetings, _MOST_MEETINGS)

    needed = people * _BYTES_PER_PERSON + edges * _BYTES_PER_EDGE + meetings * _BYTES_PER_MEETING
    what = f"{people:,} people and {edges:,} edges ({times} x network) for {scenario.rounds:,} rounds"
    check_memory(what, needed, scenario.max_memory_bytes)
