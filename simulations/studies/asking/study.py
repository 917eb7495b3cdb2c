"""Asking across a network, as the launcher sees it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from ....agents.model import Prompt
from ...errors import InputError
from ...results.rejudge import rejudge
from ...run_folder import Outcome, Run
from ...run_formats import Summary, Traced
from ...study import Cast, Condition, ExpectedUse, Observation, Page, Scores, Study, Table
from .analysis.console import describe_message, show_results
from .analysis.export_tables import export_tables
from .analysis.leaderboard import leaderboard
from .analysis.outside_answers import score_answers
from .analysis.report_page import report_page
from .analysis.scoring import SHARES, item_measures, judge_prompts, score_run
from .answer_key import AskingKey
from .cast import cast_network
from .expected_use import expected_use
from .inputs.dataset import load_data, write_data
from .inputs.settings import AskingScenario
from .metric_names import METRIC_NAMES
from .opening import with_opening


class Asking(Study[AskingScenario]):
    """Assistants answer their humans' questions from facts that lie in other people's chats."""

    settings = AskingScenario
    headline = ("evidence_recall", "score", "judged_score", "answered", "people", "most_people")
    metric_names = METRIC_NAMES
    cluster = "question"
    shares = SHARES

    def cast(self, scenario: AskingScenario, cast: Cast) -> None:
        """A human and an assistant for each person."""
        cast_network(scenario, cast)

    def expected_use(self, scenario: AskingScenario, cast: Cast) -> list[ExpectedUse]:
        """From each question's kind, and the lines within its reach."""
        return expected_use(scenario, cast)

    def write_data(self, scenario: AskingScenario, folder: Path) -> list[Path]:
        """A chat file and a question file."""
        return write_data(load_data(scenario), folder)

    def to_judge(self, run: Run) -> Mapping[str, Prompt]:
        """The free-text answers that have right answers to be compared with."""
        return judge_prompts(run)

    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        """Each question's mark, evidence recall and cost."""
        return score_run(run, outcomes)

    def score_files(
        self, files: Sequence[Path], settings: Mapping[str, Any], labels: Path | None
    ) -> tuple[Scores, Callable[[], Page]]:
        """Mark another system's answers in `files`, or judge those in a run's folder again.

        Raises `InputError` for a bad file or setting, or if `labels` are given.
        """
        if labels:
            raise InputError("--labels: this study has none to compare. Put right answers in the question file.")
        if len(files) == 1 and files[0].is_dir():
            run = rejudge(Run(files[0]), "asking", settings)
            summary = run.summary
            scores = Scores(summary.items, summary.metrics, summary.intervals, summary.details)
            return scores, partial(self.page, run, summary)
        return score_answers(files, settings), Page

    def describe(self, message: Traced) -> str | None:
        """What was said, asked for or found."""
        return describe_message(message)

    def show(self, run: Run, summary: Summary, console: Console) -> None:
        """Each answer, with the tree of who asked whom."""
        show_results(run, summary, console)

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        """One for each question that did not fail, paired across runs by its asker and its text."""
        key = AskingKey.of(run)
        return [
            Observation(key.with_real_names(f"{item['asker']}: {item['question']}"), item["id"], item_measures(item))
            for item in summary.items
            if not item["error"]
        ]

    def sweep_tables(self, conditions: Sequence[Condition]) -> list[Table]:
        """Scores, ablations and plan behaviour, by set."""
        return leaderboard(conditions)

    def page(self, run: Run, summary: Summary) -> Page:
        """Each answer with its plans and its path through the graph."""
        return with_opening(report_page(run, summary), run, summary)

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        """The items, their evidence, their people and the disclosures."""
        return export_tables(run, summary)
