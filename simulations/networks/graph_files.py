"""Reads GraphML, GEXF, GML and Pajek through networkx, and refuses what it would misread."""

import io
import re
import shlex
import warnings
from collections.abc import Callable
from typing import Any, cast
from xml.etree import ElementTree

import networkx

from ..errors import InputError, did_you_mean
from ..inputs.sizes import MOST_NODES, check_size
from .listing import Listing

_nx = cast("Any", networkx)

_GEXF_NAMESPACE = "{http://www.gexf.net/1.2draft}"
_PAJEK_SECTION = re.compile(r"^[ \t]*\*(\w+)(.*)$", re.MULTILINE)
_PAJEK_COMMENT = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_GML_START = re.compile(r'(?:^|")[ \t]*graph\s*\[', re.MULTILINE)
# Gephi writes an id as it is, and GML allows only a number there without quotes.
_BARE_GML_ID = re.compile(r'^([ \t]*(?:id|source|target)) (?![+-]?\d+\s*$)([^"\[\]\n]+?)[ \t]*$', re.MULTILINE)


def read_graph_file(text: str, source: str) -> Listing | None:
    """The network in a file's text, whatever the file is called. None if it is in none of these formats.

    Raises `InputError`, which names `source`, if it is damaged or an edge names somebody who is not in it.
    """
    for name, mark, read in _FORMATS:
        if mark.search(text):
            listing = Listing(source)
            try:
                with warnings.catch_warnings(action="ignore"):  # of details that are not used, such as ports
                    read(text.strip(), listing)
            except (networkx.NetworkXException, ElementTree.ParseError, ValueError, LookupError, TypeError) as error:
                reason = " ".join(str(error).split()).rstrip(".")
                raise InputError(f"{source} cannot be read as {name}: {reason}. Export it again.") from None
            return listing
    return None


def _read_graphml(text: str, listing: Listing) -> None:
    _check_xml_edges(ElementTree.fromstring(text), listing.source)
    _add_with_defaults(_nx.parse_graphml(text), listing)


def _read_gexf(text: str, listing: Listing) -> None:
    """Gephi's releases name their namespace in more ways than networkx knows. What is read here is alike in all."""
    root = ElementTree.fromstring(text)
    _check_xml_edges(root, listing.source)
    for element in root.iter():
        element.tag = _GEXF_NAMESPACE + element.tag.rpartition("}")[2]
    _add_with_defaults(_nx.read_gexf(io.BytesIO(ElementTree.tostring(root))), listing)


def _check_xml_edges(root: ElementTree.Element, source: str) -> None:
    """networkx would make a new person of a misspelt id."""
    declared = {node.get("id", "") for node in root.iterfind(".//{*}node")}
    for edge in root.iterfind(".//{*}edge"):
        for person in (edge.get("source", ""), edge.get("target", "")):
            if person not in declared:
                raise _unknown(person, source, did_you_mean(person, declared))


def _add_with_defaults(graph: Any, listing: Listing) -> None:
    for _, _, edge in graph.edges(data=True):
        edge.update(graph.graph.get("edge_default", {}) | edge)
    for _, attributes in graph.nodes(data=True):
        attributes.update(graph.graph.get("node_default", {}) | attributes)
    listing.add_graph(graph)


def _read_gml(text: str, listing: Listing) -> None:
    """Gephi calls a weight `value`, and says of each edge whether it is directed."""
    text = _BARE_GML_ID.sub(r'\1 "\2"', text)
    graph = _nx.parse_gml(_GML_START.sub(r"\g<0> multigraph 1 ", text, count=1), label=None)
    for person, attributes in graph.nodes(data=True):
        listing.people[str(person)] = {key: value for key, value in attributes.items() if key != "graphics"}
    for one, other, edge in graph.edges(data=True):
        is_one_way = graph.is_directed() and bool(edge.get("directed", True))
        listing.add_edge(str(one), str(other), edge.get("weight", edge.get("value")), is_one_way, listing.source)


def _read_pajek(text: str, listing: Listing) -> None:
    """networkx reads one list of edges to the end of the file, so it is given each section alone."""
    _, *parts = _PAJEK_SECTION.split(_PAJEK_COMMENT.sub("", text))
    vertices: list[str] = []
    for name, rest_of_line, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = [line for line in body.split("\n") if line.strip()]
        section = name.lower()
        if section == "vertices" and not vertices:
            vertices = _pajek_vertices(int(rest_of_line.split()[0]), lines, listing)
        elif section == "matrix":  # networkx takes only whole numbers there
            for one, row in zip(list(listing.people), lines, strict=True):
                for other, weight in zip(list(listing.people), map(float, row.split()), strict=True):
                    if weight:
                        listing.add_edge(one, other, weight, True, listing.source)
        elif section in ("edges", "arcs"):
            graph = _nx.parse_pajek([*vertices, f"*{section}", *lines])
            for person in sorted(set(graph) - listing.people.keys()):
                raise _unknown(person, listing.source, "")
            for one, other, weight in graph.edges(data="weight"):
                listing.add_edge(one, other, weight, section != "edges", listing.source)
        elif section in ("edgeslist", "arcslist"):
            raise ValueError(f"*{name} is not supported, only *Edges, *Arcs and *Matrix")


def _pajek_vertices(count: int, lines: list[str], listing: Listing) -> list[str]:
    """Add the people, and return a section that has only their numbers. Their lines are optional, and so are labels."""
    check_size(f"{listing.source}: *Vertices", count, MOST_NODES)
    listing.people = {str(number): {} for number in range(1, count + 1)}
    for line in lines:
        number, *rest = shlex.split(line)
        if number not in listing.people:
            raise ValueError(f"it has {count} vertices, and a line for {number!r}")
        labelled = {"label": rest[0]} if rest else {}
        listing.people[number] = labelled | dict(zip(rest[4::2], rest[5::2], strict=False))
    return [f"*vertices {count}", *(f"{number} {number}" for number in listing.people)]


def _unknown(person: str, source: str, hint: str) -> InputError:
    return InputError(f"{source}: an edge names {person!r}, who is not among its nodes.{hint}")


_FORMATS: list[tuple[str, re.Pattern[str], Callable[[str, Listing], None]]] = [
    ("GraphML", re.compile(r"<graphml[\s>]"), _read_graphml),
    ("GEXF", re.compile(r"<gexf[\s>]"), _read_gexf),
    ("Pajek", re.compile(r"^[ \t]*\*vertices\s", re.IGNORECASE | re.MULTILINE), _read_pajek),
    ("GML", _GML_START, _read_gml),
]
