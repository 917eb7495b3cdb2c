"""The asking study's tables for `sociobus export`."""

from dataclasses import asdict
from typing import Any

from ....run_folder import Run
from ....run_formats import Summary
from ....study import Table
from ..answer_key import AskingKey
from .disclosure import disclosures

_ITEM_COLUMNS = [
    "id",
    "asker",
    "question",
    "answer",
    "basis",
    "people",
    "score",
    "evidence_recall",
    "setbacks",
    "error",
    "judged_score",
    "human_questions",
    "lines_disclosed",
    "lines_quoted",
    "private_disclosed",
]
_DISCLOSURE_COLUMNS = ["id", "row", "speaker", "holder", "to", "hops", "quoted", "private", "source"]


def export_tables(run: Run, summary: Summary) -> list[Table]:
    """A row for each question, each cited row, each person who took part, and each disclosure."""
    items: list[dict[str, Any]] = []
    evidence: list[dict[str, Any]] = []
    people: list[dict[str, Any]] = []
    for item in summary.items:
        items.append(item | {"people": len(item["people"])})
        evidence += [{"id": item["id"], "rank": rank, "row": row} for rank, row in enumerate(item["evidence"], 1)]
        people += [{"id": item["id"], "person": person} for person in item["people"]]
    return [
        Table("items", _ITEM_COLUMNS, items, text=["question", "answer", "setbacks", "error"], names=["id", "asker"]),
        Table("evidence", ["id", "rank", "row"], evidence, names=["id"]),
        Table("people", ["id", "person"], people, names=["id", "person"]),
        Table(
            "disclosures",
            _DISCLOSURE_COLUMNS,
            _disclosure_rows(run),
            ["source"],
            names=["id", "speaker", "holder", "to"],
        ),
    ]


def _disclosure_rows(run: Run) -> list[dict[str, Any]]:
    key = AskingKey.of(run)
    rows: list[dict[str, Any]] = []
    for conversation, disclosed in sorted(disclosures(run, key).items()):
        item_id = key.items[conversation].id if conversation in key.items else conversation
        rows += [{"id": item_id} | asdict(disclosure) for disclosure in disclosed]
    return rows
