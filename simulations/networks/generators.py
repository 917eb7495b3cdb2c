"""The networks that a scenario gives as a table: generated, classic, or listed edge by edge."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, cast

import networkx
from pydantic import BaseModel, ConfigDict, ValidationError

from ...broker.messages import first_problem
from ..errors import InputError, did_you_mean
from .listing import CLASSIC_NETWORKS, Listing
from .table_size import NetworkSize, checked_size

_nx = cast("Any", networkx)


def _star(n: int) -> Any:
    """networkx's `n` leaves out the hub."""
    return _nx.star_graph(range(n))


def _grid(rows: int, columns: int) -> Any:
    return _nx.convert_node_labels_to_integers(_nx.grid_2d_graph(rows, columns))


_SAME_NAME_IN_NETWORKX = (
    *("complete", "cycle", "path", "watts_strogatz", "connected_watts_strogatz", "newman_watts_strogatz"),
    *("barabasi_albert", "powerlaw_cluster", "random_regular", "random_geometric", "connected_caveman"),
    *CLASSIC_NETWORKS,
)
GENERATORS: dict[str, Callable[..., Any]] = {
    **{kind: getattr(_nx, f"{kind}_graph") for kind in _SAME_NAME_IN_NETWORKX},
    "ring": _nx.cycle_graph,
    "star": _star,
    "grid": _grid,
    "erdos_renyi": _nx.fast_gnp_random_graph,
    "stochastic_block_model": _nx.stochastic_block_model,
}
"""Each kind's function. The other keys of the table are its arguments."""


class _ListedNetwork(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    edges: list[tuple[str, str] | tuple[str, str, float]]
    nodes: dict[str, dict[str, Any]] | list[str] = []
    directed: bool | None = None


def listing_of_table(table: Mapping[str, Any], key: str, seed: int, size: int | None) -> Listing:
    """The network of the scenario's `key`. `seed` and `size` stand in for a `seed` and an `n` that the table lacks."""
    listing = Listing(key)
    if _is_listed(table):
        _add_listed(listing, table)
    else:
        listing.add_graph(_generate(table, key, {"seed": seed, "n": size}))
    return listing


def size_of_table(table: Mapping[str, Any], key: str, size: int | None) -> NetworkSize | None:
    """How large `listing_of_table` would make a generated network. None for one that is listed or classic."""
    if _is_listed(table):
        return None
    kind, arguments = _call_in(table, key, {"n": size})
    return None if kind in CLASSIC_NETWORKS else checked_size(kind, arguments, key)


def _is_listed(table: Mapping[str, Any]) -> bool:
    return "edges" in table and "kind" not in table


def _add_listed(listing: Listing, table: Mapping[str, Any]) -> None:
    try:
        listed = _ListedNetwork.model_validate(table)
    except ValidationError as error:
        is_an_edge = error.errors()[0]["loc"][0] == "edges"
        problem = (
            'write each edge as ["ann", "bo"], or with a number after them' if is_an_edge else first_problem(error)
        )
        raise InputError(f"{listing.source}: {problem}.") from None
    nodes = listed.nodes
    listing.people = {name: dict(nodes[name]) if isinstance(nodes, dict) else {} for name in nodes}
    for source, target, *weight in listed.edges:
        for person in (source, target):
            if nodes and person not in listing.people:
                hint = did_you_mean(person, listing.people)
                raise InputError(f"{listing.source}: an edge names {person!r}, who is not among its nodes.{hint}")
        listing.add_edge(source, target, weight[0] if weight else None, listed.directed, listing.source)


def _generate(table: Mapping[str, Any], key: str, defaults: Mapping[str, int | None]) -> Any:
    kind, arguments = _call_in(table, key, defaults)
    checked_size(kind, arguments, key)
    try:
        return GENERATORS[kind](**arguments)
    except (networkx.NetworkXException, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{key}: networkx cannot make this {kind!r}: {str(error).rstrip('.')}.") from None


def _call_in(table: Mapping[str, Any], key: str, defaults: Mapping[str, int | None]) -> tuple[str, dict[str, Any]]:
    """The kind of generator, and its arguments by name."""
    arguments = dict(table)
    kind = str(arguments.pop("kind", "")).removesuffix("_graph").replace("-", "_")
    if kind not in GENERATORS:
        hint = did_you_mean(kind, GENERATORS) or f" Choose from: {', '.join(sorted(GENERATORS))}."
        raise InputError(f"{key}: there is no kind {kind!r}.{hint}" if kind else f"{key} needs a `kind`.{hint}")
    parameters = inspect.signature(GENERATORS[kind]).parameters
    known = [name for name in parameters if name not in ("create_using", "backend", "backend_kwargs")]
    required = [name for name in known if parameters[name].default is inspect.Parameter.empty]
    arguments = {name: value for name, value in defaults.items() if name in known and value is not None} | arguments
    takes = f"It takes {', '.join(required) or 'no numbers'}."
    for name in arguments.keys() - known:
        raise InputError(f"{key}: the kind {kind!r} has no {name!r}. {takes}")
    for name in sorted(set(required) - arguments.keys()):
        raise InputError(f"{key}: the kind {kind!r} needs {name!r}. {takes}")
    return kind, arguments
