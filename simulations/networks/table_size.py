"""Checks the numbers in a generator's table, and reckons from them how large its network will be."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from ..errors import InputError
from ..inputs.sizes import MOST_EDGES, MOST_NODES, check_size

_LIMITS = {
    **dict.fromkeys(("n", "k", "m", "d", "l", "rows", "columns"), MOST_NODES),
    "dim": 1000,
    "tries": 10_000,
}
_MOST_PEOPLE_IN_BLOCKS = 100_000  # networkx goes through every pair, however few it joins
_MOST_COORDINATES = 50_000_000
_PEOPLE_KEYS = ("n", "l", "rows", "columns")
_KINDS_WITH_ANOTHER_P = ("stochastic_block_model", "random_geometric")


class NetworkSize(NamedTuple):
    """How large a network is, or is expected to be."""

    people: int
    edges: int


def checked_size(kind: str, arguments: Mapping[str, Any], key: str) -> NetworkSize:
    """The size that a generator's `arguments` ask for, or nearly nothing for a kind that takes no numbers.

    Raises `InputError`, which names the scenario's `key`, for a number that is of the wrong sort or too large.
    """
    _check_numbers(kind, arguments, key)
    if kind == "stochastic_block_model":
        size = _size_of_blocks(arguments, key)
    else:
        people = math.prod(arguments.get(name, 1) for name in _PEOPLE_KEYS)
        if kind == "connected_caveman":
            people *= arguments["k"]
        size = NetworkSize(people, round(people * _neighbours_each(kind, arguments, people) / 2))

    given = ", ".join(f"{name} = {value}" for name, value in arguments.items() if _is_a_size(name, value))
    network = f"this {kind!r} ({given})" if given else f"this {kind!r}"
    check_size(f"{key}: the number of people in {network}", size.people, MOST_NODES)
    check_size(f"{key}: the number of edges in {network}", size.edges, MOST_EDGES)
    check_size(f"{key}: n x dim", size.people * arguments.get("dim", 1), _MOST_COORDINATES)
    return size


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _is_a_size(name: str, value: object) -> bool:
    return name != "seed" and _is_number(value)


def _is_chance(value: Any) -> bool:
    return _is_number(value) and 0 <= value <= 1


def _check_numbers(kind: str, arguments: Mapping[str, Any], key: str) -> None:
    """networkx would take a text as `n` for a list of people, and any number for a chance."""
    for name in sorted(arguments.keys() & _LIMITS.keys()):
        number = arguments[name]
        if type(number) is not int or not 1 <= number <= _LIMITS[name]:
            raise InputError(f"{key}: {name} = {number!r} must be a whole number from 1 to {_LIMITS[name]:,}.")
    chance = arguments.get("p", 1)
    if kind not in _KINDS_WITH_ANOTHER_P and not _is_chance(chance):
        raise InputError(f"{key}: p = {chance!r} must be a number from 0 to 1.")


def _neighbours_each(kind: str, arguments: Mapping[str, Any], people: int) -> float:
    """On average. Somebody who is joined both ways by one-way edges counts twice."""
    others = people - 1
    match kind:
        case "complete":
            return others
        case "erdos_renyi":
            return others * arguments["p"] * (2 if arguments.get("directed") else 1)
        case "random_geometric":
            return others * _share_within_reach(arguments)
        case "watts_strogatz" | "connected_watts_strogatz":
            return arguments["k"]
        case "newman_watts_strogatz":
            return arguments["k"] * (1 + arguments["p"])
        case "barabasi_albert" | "powerlaw_cluster":
            return 2 * arguments["m"]
        case "random_regular":
            return arguments["d"]
        case "connected_caveman":
            return arguments["k"] - 1
        case "grid":
            return 4
        case _:
            return 2


def _share_within_reach(arguments: Mapping[str, Any]) -> float:
    """The volume of a ball of that `radius` in the `p`-norm. It is too much for those near a side of the unit cube."""
    radius = arguments["radius"]
    norm = arguments.get("p", 2)
    dimensions = arguments.get("dim", 2)
    if not (_is_number(radius) and _is_number(norm) and radius > 0 and norm >= 1):
        return 0  # networkx refuses it, or joins nobody
    log_of_cube = dimensions * (math.log(2) + math.log(radius))
    log_of_share = dimensions * math.lgamma(1 + 1 / norm) - math.lgamma(1 + dimensions / norm)
    return math.exp(min(log_of_cube + log_of_share, 0))


def _size_of_blocks(arguments: Mapping[str, Any], key: str) -> NetworkSize:
    sizes = _items_of(arguments["sizes"])
    if not sizes or not all(type(size) is int and size >= 0 for size in sizes):
        raise InputError(f"{key}: sizes must be a list of whole numbers, one for each block.")
    check_size(f"{key}: the sum of sizes", sum(sizes), _MOST_PEOPLE_IN_BLOCKS)
    ends = 0.0
    # A table of chances that does not fit the blocks is left for networkx to refuse.
    for size, chances in zip(sizes, _items_of(arguments["p"]), strict=False):
        for other_size, chance in zip(sizes, _items_of(chances), strict=False):
            ends += size * other_size * chance if _is_chance(chance) else 0
    return NetworkSize(sum(sizes), round(ends if arguments.get("directed") else ends / 2))


def _items_of(value: Any) -> list[Any]:
    """Those of a list, a tuple or an array. Anything else has none."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(cast("list[Any]", value)) if isinstance(value, list | tuple) else []
