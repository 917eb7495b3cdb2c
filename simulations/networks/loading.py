"""From a scenario's network and people to one checked graph, which is the same however they were saved."""

import itertools
import logging
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import networkx
from pydantic_core import to_jsonable_python

from ..errors import InputError, did_you_mean
from ..inputs.sizes import MOST_EDGES, MOST_NODES, check_memory, check_size
from ..inputs.text import MAX_BYTES, read_text
from .edge_list import read_edge_list
from .generators import GENERATORS, listing_of_table, size_of_table
from .graph_files import read_graph_file
from .listing import Listing
from .people import read_people
from .table_size import NetworkSize

_SERIAL_ID = re.compile(r"n?\d+")
_DIGITS = re.compile(r"(\d{1,30})")
# What loading takes at its peak, on the low side.
_BYTES_PER_PERSON = 400
_BYTES_PER_EDGE = 600

_log = logging.getLogger(__name__)


def load_network(
    network: Path | Mapping[str, Any] | None,
    people: Path | Mapping[str, Mapping[str, Any]] | None = None,
    *,
    directed: bool | None = None,
    seed: int = 0,
    size: int | None = None,
    max_bytes: int = MAX_BYTES,
    key: str = "network",
    max_memory_bytes: int | None = None,
) -> "networkx.Graph[str]":
    """What `NetworkScenario.graph` returns. `key` is the scenario's key, for errors.

    The graph's own attribute `aliases` has the name of each person under their id and their label.
    """
    table = read_people(people, max_bytes) if isinstance(people, Path) else people or {}
    if network is None:
        _check_fits(NetworkSize(len(table), math.comb(len(table), 2)), "people, all joined", max_memory_bytes)
        listing = _complete_listing(list(table))
    elif isinstance(network, Path):
        listing = _read_file(network, max_bytes, key)
    else:
        expected = size_of_table(network, key, size)
        if expected:
            _check_fits(expected, key, max_memory_bytes)
        listing = listing_of_table(network, key, seed, size)
    if all(edge.source == edge.target for edge in listing.edges):
        raise InputError(f"{listing.source} has no edges. A network needs at least one pair of people who are joined.")

    listed = _add_table(listing, table, str(people) if isinstance(people, Path) else "people")
    if isinstance(people, Path) and isinstance(network, Path):
        _refuse_strays(listing, listed, people)
    _warn_of_lookalikes(listing)
    return _graph_of(listing, directed)


def person_named(graph: "networkx.Graph[str]", name: str, where: str) -> str:
    """The person in a loaded graph with this name, id or label. Raises `InputError`, which starts with `where`."""
    return _look_up(name, graph.graph["aliases"], f"{where}: there is no person {name!r} in the network.")


def _check_fits(size: NetworkSize, what: str, max_memory_bytes: int | None) -> None:
    check_size(f"{what}: the number of people", size.people, MOST_NODES)
    check_size(f"{what}: the number of edges", size.edges, MOST_EDGES)
    needed = size.people * _BYTES_PER_PERSON + size.edges * _BYTES_PER_EDGE
    check_memory(f"{what} ({size.people:,} people, {size.edges:,} edges)", needed, max_memory_bytes)


def _read_file(path: Path, max_bytes: int, key: str) -> Listing:
    if path.name in GENERATORS and not path.exists():
        raise InputError(f'{key}: there is no file {path}. For a generated network write {{kind = "{path.name}"}}.')
    text = read_text(path, max_bytes)
    listing = read_graph_file(text, str(path))
    if listing is None and text.lstrip().startswith(("<", "{", "[")):
        raise InputError(f"{path} is not an edge list, GraphML, GEXF, GML or Pajek. Export it as one of those.")
    return listing or read_edge_list(text, str(path))


def _complete_listing(people: list[str]) -> Listing:
    listing = Listing("people")
    for one, other in itertools.combinations(people, 2):
        listing.add_edge(one, other, None, False, listing.source)
    return listing


def _tidy(name: object) -> str:
    """A Mac may write an accent as a character of its own, and a web page has other spaces."""
    return unicodedata.normalize("NFC", " ".join(str(name).split()))


def _labels(listing: Listing) -> dict[str, str]:
    """Each person's label, if they all have one and no two are alike. Gephi calls it `label`, and igraph `name`."""
    usable: list[dict[str, str]] = []
    for key in ("label", "name"):
        labels = {person: _tidy(attributes.get(key, "")) for person, attributes in listing.people.items()}
        if len(set(labels.values()) - {""}) == len(labels):
            usable.append(labels)
    return min(usable, key=lambda labels: _are_numbers(labels.values()), default=dict[str, str]())


def _are_numbers(words: Iterable[str]) -> bool:
    return all(map(_SERIAL_ID.fullmatch, words))


def _names(listing: Listing) -> dict[str, str]:
    """Many programs number the nodes as they save them. Then the label is the name."""
    return (_are_numbers(listing.people) and _labels(listing)) or {person: _tidy(person) for person in listing.people}


def _aliases(listing: Listing) -> dict[str, str]:
    """Each person's id, under each word for them. A name wins over another person's id."""
    words = [{person: _tidy(person) for person in listing.people}, _labels(listing), _names(listing)]
    return {word: person for word_of in words for person, word in word_of.items()}


def _look_up(word: str, aliases: Mapping[str, str], problem: str) -> str:
    if _tidy(word) not in aliases:
        raise InputError(problem + did_you_mean(word, aliases))
    return aliases[_tidy(word)]


def _add_table(listing: Listing, table: Mapping[str, Mapping[str, Any]], source: str) -> set[str]:
    """Returns the ids of the people who have a row."""
    aliases = _aliases(listing)
    listed: set[str] = set()
    for word, attributes in table.items():
        person = _look_up(word, aliases, f"{source}: there is no person {word!r} in {listing.source}.")
        if person in listed:
            raise InputError(f"{source}: {word!r} is listed twice, by id and by label. Give each person one row.")
        listed.add(person)
        listing.people[person] |= attributes
    return listed


def _refuse_strays(listing: Listing, listed: set[str], people: Path) -> None:
    """A table may list a few special people. If it has most of them, the others are likely to be misspelt."""
    names = _names(listing)
    known = {names[person] for person in listed}
    strays = [person for person in listing.people if names[person] not in known]
    if 0 < len(strays) < len(listed):
        stray = strays[0]
        where = next((edge.where for edge in listing.edges if stray in (edge.source, edge.target)), listing.source)
        hint = did_you_mean(names[stray], known) or " Add a row for them, even if it is otherwise blank."
        raise InputError(f"{where}: there is no person {names[stray]!r} in {people}.{hint}")


def _warn_of_lookalikes(listing: Listing) -> None:
    first_spelling: dict[str, str] = {}
    for name in _names(listing).values():
        first = first_spelling.setdefault(name.casefold(), name)
        if first != name:
            _log.warning("%s: %r and %r are read as two people.", listing.source, first, name)


def _graph_of(listing: Listing, directed: bool | None) -> "networkx.Graph[str]":
    names = _names(listing)
    if directed and all(edge.is_one_way is False for edge in listing.edges):
        raise InputError(f"directed = true, but {listing.source} has two-way edges. Remove it, or give an edge list.")
    weights: dict[tuple[str, str], float] = {}
    has_one_way_edge = False
    for edge in listing.edges:
        is_one_way = directed is not False and (directed if edge.is_one_way is None else edge.is_one_way)
        has_one_way_edge |= bool(is_one_way)
        source, target = names[edge.source], names[edge.target]
        for pair in [(source, target)] if is_one_way else [(source, target), (target, source)]:
            if source != target and weights.setdefault(pair, edge.weight) != edge.weight:
                advice = "Keep one." if is_one_way else "Keep one, or set directed = true if each way has its own."
                raise InputError(f"{edge.where}: {source!r} and {target!r} are joined with two weights. {advice}")

    graph: networkx.Graph[str] = networkx.DiGraph() if has_one_way_edge else networkx.Graph()
    for person in sorted(listing.people, key=lambda person: _natural_order(names[person])):
        attributes = {key: value for key, value in listing.people[person].items() if value is not None}
        if attributes.get("label") == names[person]:
            del attributes["label"]
        graph.add_nodes_from([(names[person], to_jsonable_python(attributes, fallback=str, inf_nan_mode="null"))])
    place = {name: number for number, name in enumerate(graph)}
    for source, target in sorted(weights, key=lambda pair: (place[pair[0]], place[pair[1]])):
        graph.add_edge(source, target, weight=weights[source, target])
    graph.graph["aliases"] = {word: names[person] for word, person in _aliases(listing).items()}
    return graph


def _natural_order(name: str) -> tuple[list[int | str], str]:
    """`p2` comes before `p10`."""
    return [int(part) if at % 2 else part.casefold() for at, part in enumerate(_DIGITS.split(name))], name
