"""The tables that `sociobus export` writes for this study."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....study import Table
from .effort import SummaryItem, all_measures, has_stand_in
from .sessions import Session

_PER_ROUND = ("utility", "progress", "written", "read", "asked", "agent_actions")
"""The fields of an item that list a value for each round."""


def export_tables(items: Sequence[SummaryItem], patience: int | None, sessions: Sequence[Session]) -> list[Table]:
    """A table with a row for each item, one for each round, and one for each event of the sessions."""
    measured = all_measures(items, patience)
    metric_names = list(measured[0]) if measured else []
    item_rows = [item | measures for item, measures in zip(items, measured, strict=True)]
    item_columns = ["task", "agent", "ended_by", *metric_names, "failed", "error"]
    round_columns = ["task", "agent", "round", *_PER_ROUND, "drafted"]
    event_columns = ["task", "agent", "round", "by", "action", "version", "text"]
    if any("stand_in" in item for item in items):  # as in each run with people
        item_columns += ["dropped_out", "stand_in", "stand_in_round"]
        round_columns += ["stand_in"]
        event_columns += ["stand_in"]
    return [
        Table("items", item_columns, item_rows, text=["failed", "error"]),
        Table("rounds", round_columns, _round_rows(items)),
        Table("events", event_columns, _event_rows(sessions), text=["text"]),
    ]


def _round_rows(items: Sequence[SummaryItem]) -> Iterator[dict[str, Any]]:
    for item in items:
        for number in range(len(item["utility"])):
            values = {name: item[name][number] for name in _PER_ROUND}
            drafted = item["first_draft"] is not None and number >= item["first_draft"]
            if has_stand_in(item) and number >= item["stand_in_round"]:
                values["stand_in"] = item["stand_in"]
            yield {"task": item["task"], "agent": item["agent"], "round": number, **values, "drafted": drafted}


def _event_rows(sessions: Sequence[Session]) -> Iterator[dict[str, Any]]:
    for session in sessions:
        stand_in = session.stand_in
        for number, current in enumerate(session.rounds):
            stand_in_name = stand_in.name if stand_in and number > stand_in.round else None
            for event in current.events:
                yield {
                    "task": session.task,
                    "agent": session.agent,
                    "round": number,
                    "by": event.by,
                    "action": "acknowledge" if event.acknowledges else event.action,
                    "version": event.version,
                    "text": str(event.call or event.text),
                    "stand_in": stand_in_name if event.by == "human" else None,
                }
