"""Asking across a network, as the launcher sees it."""

from collections.abc import Mapping

from rich.console import Console

from ..folder import Outcome, Run, Summary, Traced
from ..study import Cast, Scores, Study
from . import display, scoring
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
