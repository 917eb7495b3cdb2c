"""The asking study's part of a report: each answer with its plans and its path through the graph."""

from collections import Counter, defaultdict
from collections.abc import Container
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from .....agents.asking.inquiry.consensus import Consensus
from .....agents.asking.messages import Answer
from .....agents.asking.plan import Plan, Quote
from ....results.groups.grouping import is_large
from ....run_folder import Run
from ....run_formats import Summary
from ....study import Figure, Page
from ..answer_key import AskingKey
from .console import NO_ANSWER, answer_heading
from .plots import accuracy_figures, reach_figure
from .trace_reading import QuestionRoute, dialogues, given_answers, question_routes, supporting_quotes

_TEMPLATE = Path(__file__).parents[1] / "templates" / "answers.html"
_GRAPH_SIZE = (560, 340)
_MARGIN = 44
_MOST_NODES_NAMED = 20
_FEWEST_NODES_ON_A_CIRCLE = 500  # from here the spring layout needs scipy, and a picture of the whole shows little


def report_page(run: Run, summary: Summary) -> Page:
    """The figures of a finished run, and the values for the template that lists its answers."""
    key = AskingKey.of(run)
    edges = [(one, other) for one, other in run.world.edges if one in key.names and other in key.names]
    places = {} if is_large(run.info) else _places(list(key.names), edges)
    entries = _entries(run, summary, key, places)
    values = {
        "entries": entries,
        "names": key.names,
        "places": places,
        "edges": edges,
        "no_answer": NO_ANSWER,
        "size": _GRAPH_SIZE,
        "most_named": _MOST_NODES_NAMED,
    }
    return Page(_figures(summary, entries), _TEMPLATE, values)


def _entries(run: Run, summary: Summary, key: AskingKey, drawn: Container[str]) -> list[dict[str, Any]]:
    conversations = key.conversations()
    routes = question_routes(run)
    answers = given_answers(run)
    said = dialogues(run)
    plans, verdicts = _last_plans_and_verdicts(run)
    entries: list[dict[str, Any]] = []
    for item in summary.items:
        conversation = conversations[item["id"]]
        answer = answers.get(conversation, Answer())
        quotes = supporting_quotes(answer) if answer.text else []
        entry = {
            "item": item,
            "right": key.items[conversation].answers,
            "label": answer_heading(answer),
            "quotes": quotes,
            "used": {fact.value for fact in answer.facts if any(quote in quotes for quote in fact.sources)},
            "dialogue": said[conversation],
            "plans": {node: Plan.model_validate(body) for node, body in plans[conversation].items()},
            "verdicts": verdicts[conversation],
        }
        entries.append(entry | _graph_marks(routes[conversation], quotes, drawn))
    return entries


def _graph_marks(route: QuestionRoute, quotes: list[Quote], drawn: Container[str]) -> dict[str, Any]:
    """What one question's picture highlights among the `drawn` nodes. Arrows point from the asker to the asked."""
    hops = [hop for hop in route.hops if hop.receiver in drawn]
    return {
        "first": hops[0].receiver if hops else None,
        "asked": list(dict.fromkeys(hop.receiver for hop in hops)),
        "asks": list(dict.fromkeys((hop.sender, hop.receiver) for hop in hops if hop.sender in drawn)),
        "carried": {(asker, asked) for quote in quotes for asked, asker in pairwise(quote.path)},
        "holders": {quote.holder for quote in quotes},
    }


def _places(nodes: list[str], edges: list[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    """Where each node is drawn, in pixels."""
    if not nodes:
        return {}
    untyped_nx: Any = nx
    graph = untyped_nx.Graph(edges)
    graph.add_nodes_from(nodes)
    if len(nodes) >= _FEWEST_NODES_ON_A_CIRCLE:
        layout = untyped_nx.circular_layout(graph)
    else:
        layout = untyped_nx.spring_layout(graph, seed=0, iterations=200)
    points = np.array([layout[node] for node in nodes], dtype=float)
    extent = np.maximum(np.ptp(points, axis=0), 1e-9)
    as_laid_out = (points - points.min(axis=0)) / extent
    evenly_spaced = points.argsort(axis=0).argsort(axis=0) / max(len(nodes) - 1, 1)
    halfway = (evenly_spaced + as_laid_out) / 2  # which opens up the knot that hubs make
    pixels = _MARGIN + halfway * (np.array(_GRAPH_SIZE) - 2 * _MARGIN)
    return {node: (round(float(x)), round(float(y))) for node, (x, y) in zip(nodes, pixels, strict=True)}


def _last_plans_and_verdicts(run: Run) -> tuple[dict[str, dict[str, Any]], dict[str, Counter[str]]]:
    """By conversation: the last plan of every assistant that took part, as traced, and a count of the verdicts."""
    plans: dict[str, dict[str, Any]] = defaultdict(dict)
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    assistants = {node for node, about in run.info.nodes.items() if about.role == "assistant"}
    for note in run.trace(Plan.kind, Consensus.kind):
        if note.sender not in assistants:
            continue
        if note.kind == Plan.kind:
            plans[note.root][note.sender] = note.body
        else:
            verdicts[note.root].update(verdict for _, verdict in note.body["verdicts"])
    return plans, verdicts


def _figures(summary: Summary, entries: list[dict[str, Any]]) -> list[Figure]:
    if not summary.items:
        return []
    people = [len(item["people"]) for item in summary.items]
    hops = [max(len(quote.path) - 1 for quote in entry["quotes"]) for entry in entries if entry["quotes"]]
    return [reach_figure(people, hops), *accuracy_figures(summary.items)]
