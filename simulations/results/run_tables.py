"""A run as tidy tables, as a graph, and in a notebook."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...agents.model.messages import ModelCall
from ..cast import SERVICE_ROLES
from ..registry import STUDIES, study_of
from ..run_folder import Run
from ..run_formats import Summary
from ..scores import Table
from .formats.pages import render
from .formats.tables import ends_of, frame_of
from .responses import people_tables

if TYPE_CHECKING:
    import networkx
    import pandas

_METRIC_COLUMNS = ("metric", "value", "low", "high")
_MESSAGE_COLUMNS = ("time", "from", "to", "kind", "conversation", "id", "cause", "text", "body")
_REQUEST_COLUMNS = (
    "model",
    "node",
    "conversation",
    "request",
    "cached",
    "prompt_tokens",
    "completion_tokens",
    "usable",
    "problem",
    "raw",
    "cached_tokens",
    "reasoning_tokens",
    "served_by",
    "fingerprint",
    "reasoning",
)
_ASKER_COLUMNS = ("node", "conversation")


def tables_of(run: Run) -> list[Table]:
    """The study's tables, and then those that every run has. Raises `InputError` if the run has no results."""
    summary = run.summary
    return [*study_of(run).tables(run, summary), *_tables_of_every_run(run, summary)]


def frame_of_run(run: Run, name: str) -> "pandas.DataFrame":
    """What `Run.frame` returns."""
    return frame_of(tables_of(run), name)


def notebook_html(run: Run) -> str:
    """The run's state and headline metrics. It loads no code of the user's own."""
    info = run.info
    summary = run.summary if (run.folder / "summary.json").exists() else None
    headline = study_of(run, info).headline if info.scenario["study"] in STUDIES else ()
    return render("run_in_notebook.html", info=info, summary=summary, headline=headline or ())


def graph_of(run: Run) -> "networkx.Graph[str]":
    """What `Run.graph` returns."""
    import networkx

    graph: networkx.Graph[str] = networkx.Graph()
    for node, about in run.info.nodes.items():
        if about.role not in SERVICE_ROLES:
            graph.add_node(node, role=about.role)
    graph.add_edges_from((edge for edge in run.world.edges if all(end in graph for end in edge)), messages=0)
    for sender, receiver in run.world.one_way_edges:
        if graph.has_edge(sender, receiver):
            graph.add_edge(sender, receiver, sender=sender)
    for message in run.trace():
        if message.to and message.sender in graph and message.to in graph:  # a guest's edges are in the trace alone
            so_far = graph.get_edge_data(message.sender, message.to, {"messages": 0})["messages"]
            graph.add_edge(message.sender, message.to, messages=so_far + 1)
    return graph


def _tables_of_every_run(run: Run, summary: Summary) -> Iterator[Table]:
    yield Table("metrics", _METRIC_COLUMNS, _metric_rows(summary))
    ids = ["from", "to", "conversation", "id", "cause"]
    yield Table("messages", _MESSAGE_COLUMNS, _message_rows(run), text=["text", "body"], names=ids)
    replies = ["problem", "raw", "reasoning"]
    yield Table("model_requests", _REQUEST_COLUMNS, _request_rows(run), text=replies, names=_ASKER_COLUMNS)
    yield from people_tables(run)


def _metric_rows(summary: Summary) -> Iterator[dict[str, Any]]:
    for name, value in summary.metrics.items():
        yield {"metric": name, "value": value, **ends_of(summary.intervals.get(name))}


def _message_rows(run: Run) -> Iterator[dict[str, Any]]:
    for message in run.trace():
        yield message.model_dump() | {"text": message.body.get("text")}


def _request_rows(run: Run) -> Iterator[dict[str, Any]]:
    """One row for each request to a server. A prompt takes several when a reply is unusable."""
    model_nodes = run.info.models
    for note in run.trace(ModelCall.kind):
        if note.sender not in model_nodes:
            continue
        call = ModelCall.model_validate(note.body)
        prompt = {"model": note.sender, "node": call.node, "conversation": note.conversation, "cached": call.cached}
        for number, attempt in enumerate(call.attempts, 1):
            yield prompt | attempt.model_dump() | {"request": number, "usable": attempt.problem is None}
