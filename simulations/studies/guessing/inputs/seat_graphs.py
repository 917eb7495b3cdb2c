"""Who sees whose guesses in a team, and who hears whom."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ValidationInfo

from ....errors import InputError, did_you_mean
from ....networks.setting import check_network

_SHAPES = ("all", "none", "ring", "star")


def _check_graph(value: Any, info: ValidationInfo) -> Any:
    if value in _SHAPES or isinstance(value, list | tuple):
        return value  # pyright: ignore[reportUnknownVariableType]
    network = check_network(value, info)
    if isinstance(network, Path) and not network.suffix and not network.exists():
        shapes = ", ".join(map(repr, _SHAPES))
        raise ValueError(f"give {shapes}, pairs of seats, or a network.{did_you_mean(network.name, _SHAPES)}")
    return network


def _check_talk(value: Any, info: ValidationInfo) -> Any:
    is_switch = isinstance(value, int | str) and str(value).lower() in (
        "true",
        "false",
        "yes",
        "no",
        "on",
        "off",
        "0",
        "1",
    )
    return value if is_switch else _check_graph(value, info)


SeatGraph = Literal["all", "none", "ring", "star"] | list[tuple[int, int]] | dict[str, Any] | Path
"""Which seats of a team are neighbours: a named shape, pairs of seats, or a network."""
Sees = Annotated[SeatGraph, BeforeValidator(_check_graph)]
Talk = Annotated[bool | SeatGraph, BeforeValidator(_check_talk)]


def heard_by_seat(
    graph: SeatGraph, key: str, players: int, seed: int, max_bytes: int, max_memory_bytes: int | None = None
) -> dict[int, list[int]]:
    """For each seat, the other seats whose edges lead to it, in order. Raises `InputError`, which names `key`."""
    seats = range(1, players + 1)
    if graph == "all":
        return {seat: [other for other in seats if other != seat] for seat in seats}
    if isinstance(graph, Path | dict):
        return _heard_in_network(graph, key, players, seed, max_bytes, max_memory_bytes)
    shapes = {
        "ring": [(seat, seat % players + 1) for seat in seats],
        "star": [(1, seat) for seat in seats],
        "none": [],
    }
    pairs = shapes[graph] if isinstance(graph, str) else graph
    joined = {seat: set[int]() for seat in seats}
    for one, other in pairs:
        joined[one].add(other)
        joined[other].add(one)
    return {seat: sorted(others - {seat}) for seat, others in joined.items()}


def _heard_in_network(
    network: Path | dict[str, Any], key: str, players: int, seed: int, max_bytes: int, max_memory_bytes: int | None
) -> dict[int, list[int]]:
    """People who are named by seat numbers have those seats. Others take the seats in order of name."""
    from ....networks.loading import load_network  # here, as networkx is slow to import and few runs need it

    graph = load_network(
        network, seed=seed, size=players, max_bytes=max_bytes, key=key, max_memory_bytes=max_memory_bytes
    )
    seat_of = {str(seat): seat for seat in range(1, players + 1)}
    if not seat_of.keys() >= set(graph):
        if len(graph) != players:
            raise InputError(f"{key} is a network of {len(graph)} people, but players = {players}. Make them agree.")
        seat_of = {person: seat for seat, person in enumerate(graph, 1)}
    heard: dict[int, list[int]] = {seat: [] for seat in range(1, players + 1)}
    for source, target in graph.to_directed().edges():
        heard[seat_of[target]].append(seat_of[source])
    return {seat: sorted(others) for seat, others in heard.items()}
