"""A scenario's keys for a network and its people."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import BeforeValidator, ValidationInfo
from pydantic_core import to_jsonable_python

from ..errors import InputError
from ..scenario import Scenario, locate
from .listing import CLASSIC_NETWORKS
from .table_size import NetworkSize

if TYPE_CHECKING:
    import networkx


def check_network(value: Any, info: ValidationInfo) -> Path | dict[str, Any]:
    """A file's whole path, or a table. A networkx graph becomes a table, so that the run can store it."""
    if isinstance(value, str | Path):
        is_classic = str(value).removesuffix("_graph") in CLASSIC_NETWORKS
        return {"kind": str(value)} if is_classic else locate(Path(value), info)
    if isinstance(value, dict):
        return cast("dict[str, Any]", value)
    if isinstance(value, list):
        return {"edges": value}
    if hasattr(value, "is_directed"):
        return _table_of(value)
    raise ValueError('give a file, or a table such as {kind = "ring", n = 10}')


def _table_of(graph: Any) -> dict[str, Any]:
    nodes = {str(person): attributes for person, attributes in graph.nodes(data=True)}
    if len(nodes) < len(graph):
        raise ValueError("two of the graph's nodes have the same name as text")
    edges = [[str(one), str(other), weight] for one, other, weight in graph.edges(data="weight", default=1)]
    table = {"nodes": nodes, "edges": edges, "directed": graph.is_directed()}
    return to_jsonable_python(table, fallback=_plain_value, inf_nan_mode="null")


def _plain_value(value: Any) -> object:
    """numpy's numbers and arrays become Python's."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _locate_if_file(value: Any, info: ValidationInfo) -> Any:
    return locate(Path(value), info) if isinstance(value, str | Path) else value


Network = Annotated[Path | dict[str, Any], BeforeValidator(check_network)]
"""A network in a scenario: a file, a generator's table, or a table of edges."""
People = Annotated[Path | dict[str, dict[str, Any]], BeforeValidator(_locate_if_file)]
"""A CSV file with a row for each person, or a table for each."""


class NetworkScenario(Scenario):
    """The settings of a study on the user's network. Name it, or a subclass, in `Study.settings`."""

    network: Network | None = None
    """A file, a table such as `{kind = "ring", n = 10}`, or a networkx graph. By default all `people` are joined."""
    people: People | None = None
    """A CSV file with an `id` column, or a `[people.NAME]` table for each. They add to the network's attributes."""
    directed: bool | None = None
    """Whether an edge's `target` hears its `source` and not the other way round. By default, as the file says."""

    @classmethod
    def network_keys(cls) -> tuple[str, ...]:
        """Name the keys that hold a network.

        Returns:
            `network`.
        """
        return ("network",)

    def graph(self, size: int | None = None) -> "networkx.Graph[str]":
        """Read or generate the network.

        Args:
            size: The `n` of a generator that is given none, and of a complete graph if no key is set.

        Returns:
            The people by name, in order of name, each with their attributes. Every edge has a `weight`. It is a
                `DiGraph` if any edge is one-way.

        Raises:
            InputError: There is no network, a file cannot be read, it has no edges or is too large, or a person is
                unknown.
        """
        from .loading import load_network  # here, since a node's process may import a study but needs no networkx

        return load_network(
            _network_of(self, size),
            self.people,
            directed=self.directed,
            seed=self.seed,
            size=size,
            max_bytes=self.max_file_bytes,
            max_memory_bytes=self.max_memory_bytes,
        )


def expected_size(scenario: NetworkScenario, size: int | None = None) -> NetworkSize | None:
    """How large `scenario.graph(size)` will be, if that can be told without making it. Raises `InputError`."""
    from .generators import size_of_table  # here, as in `graph`

    network = _network_of(scenario, size)
    return size_of_table(network, "network", size) if isinstance(network, dict) else None


def _network_of(scenario: NetworkScenario, size: int | None) -> Path | dict[str, Any] | None:
    if scenario.network is not None or scenario.people is not None:
        return scenario.network
    if size is None:
        raise InputError('The key "network" is missing. Give a file, or such as {kind = "ring", n = 10}.')
    return {"kind": "complete"}
