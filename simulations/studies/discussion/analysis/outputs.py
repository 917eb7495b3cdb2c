"""The study's part of the report, its exported tables, and what the dashboard's panel is told."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .....agents.discussion.view import statement_lines
from ....results.judge import verdicts
from ....run_folder import Run
from ....run_formats import Summary
from ....scores import Page, Table
from ..inputs.answer_key import DiscussionKey
from .drawing import LOW_TO_HIGH_COLOURS, MOST_PEOPLE_DRAWN, colour_of_choice, places_of
from .facts import spread_of_facts
from .in_words import describe_people
from .plots import figures_of
from .record import Record, records_of, talk_of

_TEMPLATE = Path(__file__).parents[1] / "templates" / "discussions.html"
_MOST_DRAWN = 4
_MOST_LINES_SHOWN = 400


def report_page(run: Run, summary: Summary) -> Page:
    """Figures of the first few discussions, and the facts and the words of all."""
    records = talk_of(run)
    # A summary has no items if its scoring failed.
    positions = {item["node"]: item["positions"] for item in summary.items} or {
        node: record.positions(node) for record in records_of(run) for node in record.plan.members
    }
    page = Page(template=_TEMPLATE)
    for record in records[:_MOST_DRAWN]:
        page.figures += figures_of(record.name, record.plan, {node: positions[node] for node in record.plan.members})
    page.values = {
        "plans": {record.name: record.plan for record in records},
        "talk": {record.name: list(_lines_of(record)) for record in records},
        "describe_nodes": partial(describe_people, positions),
        "drawn": _MOST_DRAWN,
        "most_lines": _MOST_LINES_SHOWN,
    }
    return page


def export_tables(run: Run, summary: Summary) -> list[Table]:
    """The people, the discussions, the positions, what was said, and whom each private fact reached."""
    records = records_of(run)
    discussions = summary.details.get("discussions", [])
    measures = list(dict.fromkeys(name for discussion in discussions for name in discussion["measures"]))
    discussion_rows = [{"discussion": one["id"], **one, **one["measures"]} for one in discussions]
    fact_rows = [
        {"discussion": discussion["id"], "fact": number, "text": fact["text"], "person": person, **arrival}
        for discussion in discussions
        for number, fact in enumerate(discussion["facts"], 1)
        for person, arrival in fact["reached"].items()
    ]
    position_columns = ["discussion", "person", "policy", "committed", "round", "position", "why", "agent"]
    said_columns = ["discussion", "round", "person", "text", "asks", "offers", "agent"]
    fact_columns = ["discussion", "fact", "text", "person", "round", "from"]
    item_columns = ["discussion", "task", "person", "node", "policy", "committed", "before", "after"]
    item_rows = [{**item, "before": item["positions"][0], "after": item["positions"][-1]} for item in summary.items]
    return [
        Table("items", item_columns, item_rows, ["task"], ["person", "node"]),
        Table("discussions", ["discussion", "task", "group", *measures], discussion_rows, ["task"]),
        Table("positions", position_columns, _position_rows(records), ["why"], ["person"]),
        Table("statements", said_columns, _statement_rows(records), ["text", "asks", "offers"], ["person"]),
        Table("facts", fact_columns, fact_rows, ["text"], ["person", "from"]),
    ]


def panel_picture(run: Run, conversation: str) -> dict[str, Any] | None:
    """One discussion's network and colours, and when each private fact has reached whom so far."""
    key = DiscussionKey.of(run)
    plan = key.discussions.get(conversation)
    if plan is None:
        return None
    places = places_of(plan) if len(plan.members) <= MOST_PEOPLE_DRAWN else {}
    facts: list[dict[str, Any]] = []
    if plan.private_facts:
        record = next(record for record in records_of(run) if record.name == conversation)
        for fact, spread in zip(plan.private_facts, spread_of_facts(record, verdicts(run)), strict=True):
            facts.append({"text": fact.text, "reached": {node: arrival.round for node, arrival in spread.items()}})
    return {
        "title": plan.task or conversation,
        "people": {node: {**member.model_dump(), "place": places.get(node)} for node, member in plan.members.items()},
        "edges": plan.edges,
        "choices": [(choice, colour_of_choice(choice, plan.matter)) for choice in plan.matter.choices],
        "scale": plan.matter.scale,
        "shades": LOW_TO_HIGH_COLOURS,
        "facts": facts,
    }


def _lines_of(record: Record) -> Iterator[tuple[int, str]]:
    for utterance in record.utterances:
        for line in statement_lines(record.plan.members[utterance.speaker].name, utterance.statement):
            yield utterance.statement.round, line


def _position_rows(records: list[Record]) -> Iterator[dict[str, Any]]:
    for record in records:
        for node, member in record.plan.members.items():
            about = {"discussion": record.name, "person": member.name, **member.model_dump()}
            for _, stance in sorted(record.stances[node].items()):
                yield about | stance.model_dump() | ({"policy": "model"} if stance.agent else {})


def _statement_rows(records: list[Record]) -> Iterator[dict[str, Any]]:
    for record in records:
        for utterance in record.utterances:
            person = record.plan.members[utterance.speaker].name
            yield {"discussion": record.name, "person": person, **utterance.statement.model_dump()}
