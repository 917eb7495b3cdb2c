"""Asking across a network, as the launcher sees it."""

from collections.abc import Mapping

from rich.console import Console

from ..folder import Outcome, Run, Summary, Traced
from ..study import Cast, Observation, Page, Scores, Study, Table
from . import display, page, scoring
from .casting import cast_network
from .settings import AskingScenario


class Asking(Study[AskingScenario]):
    settings = AskingScenario

    def cast(self, scenario: AskingScenario, cast: Cast) -> None:
        cast_network(scenario, cast)

    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        return scoring.score(run, outcomes)

    def describe(self, message: Traced) -> str | None:
        return display.describe(message)

    def show(self, run: Run, summary: Summary, console: Console) -> None:
        display.show(run, summary, console)

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        return [
            Observation(
                f"{item['asker']}: {item['question']}",
                item["id"],
                {
                    "evidence_recall": item["evidence_recall"],
                    "score": item["score"],
                    "answered": float(item["answer"] is not None),
                    "people": len(item["people"]),
                },
            )
            for item in summary.items
            if not item["error"]
        ]

    def page(self, run: Run, summary: Summary) -> Page:
        return page.page(run, summary)

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        items = summary.items
        columns = [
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
        ]
        rows = [item | {"people": len(item["people"])} for item in items]
        cited = [{"id": i["id"], "rank": rank, "row": row} for i in items for rank, row in enumerate(i["evidence"], 1)]
        people = [{"id": item["id"], "person": person} for item in items for person in item["people"]]
        return [
            Table("items", columns, rows, text=["question", "answer", "error"]),
            Table("evidence", ["id", "rank", "row"], cited),
            Table("people", ["id", "person"], people),
        ]
