"""The group guessing game, as the launcher sees it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table as ConsoleTable

from ....agents.guessing.messages import GameOver, Guess, Sum, YourTurn
from ....agents.model import Prompt
from ...errors import InputError
from ...results.rejudge import rejudge
from ...run_folder import Outcome, Run
from ...run_formats import Summary, Traced
from ...study import Cast, Condition, ExpectedUse, Figure, Observation, Page, Scores, Study, Table
from .analysis import model_labels, scoring
from .analysis.exports import export_tables
from .analysis.metrics import game_measures
from .cast import cast_teams
from .expected_use import expected_use
from .inputs.design import design_of_recorded_games, design_of_run
from .inputs.games import Design
from .inputs.recorded_games import read_games
from .inputs.settings import GuessingScenario
from .metric_names import METRIC_NAMES
from .opening import with_opening
from .pooled import pooled_figures, pooled_tables


class Guessing(Study[GuessingScenario]):
    """Teams pick numbers that must add up to a hidden target. Each game is one item."""

    settings = GuessingScenario
    headline = (
        "success",
        "attempts_capped",
        "attempts_solved",
        "learning_slope",
        "reaction_slope",
        "stay",
        "within_variance",
        "between_variance",
        "fallbacks",
    )
    metric_names = METRIC_NAMES
    cluster = "team"
    seed_makes_clusters = True
    shares = ("success", "stay")

    def cast(self, scenario: GuessingScenario, cast: Cast) -> None:
        """A referee and players for each team."""
        cast_teams(scenario, cast)

    def expected_use(self, scenario: GuessingScenario, cast: Cast) -> list[ExpectedUse]:
        """From the number of games, and of attempts that each may take."""
        return expected_use(scenario, cast)

    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        """The games' metrics, with the judge's labels if there are any."""
        items = scoring.items_of(run, outcomes)
        return scoring.score_items(items, design_of_run(run), model_labels.label_shares(run))

    def to_judge(self, run: Run) -> Mapping[str, Prompt]:
        """A prompt for each private reason that a model player gave."""
        return model_labels.prompts_for_judge(run)

    def describe(self, message: Traced) -> str | None:
        """A sum, a turn, a guess or a verdict in a few words, and otherwise the message's text."""
        body = message.body
        if message.kind == Sum.kind:
            terms = " + ".join(map(str, body["guesses"]))
            return f"{terms} = {sum(body['guesses'])}, target {body['target']}"
        if message.kind == YourTurn.kind:
            last_verdict = f"{body['feedback']['verdict']}; " if body["feedback"] else ""
            return body["problem"] or f"{last_verdict}game {body['game']}, attempt {body['attempt']}"
        if message.kind == Guess.kind:
            return str(body["number"])
        if message.kind == GameOver.kind:
            return str(body["feedback"]["verdict"])
        return body.get("text") or body.get("why")

    def show(self, run: Run, summary: Summary, console: Console) -> None:
        """Print the verdicts on the five human patterns."""
        table = ConsoleTable("Human pattern", "Observed", "Differs from its null", box=None, pad_edge=False)
        for pattern in summary.details["patterns"]:
            differs = pattern["differs"]
            if pattern["direction"]:
                differs += f", {pattern['direction']}"
            table.add_row(pattern["claim"], pattern["observed"], differs)
        console.print()
        console.print(table)
        unplayed = summary.details["unplayed"]
        if unplayed:
            console.print(f"{unplayed} games had an error or not one real guess, and are left out.", style="yellow")

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        """One for each game that was played. Two runs' games are paired by team, number and target."""
        design = design_of_run(run)
        return [
            Observation(str(game.team), f"{game.game}: {game.target}", game_measures(game, design))
            for game in scoring.played_games(summary.items)
        ]

    def page(self, run: Run, summary: Summary) -> Page:
        """The figures, and the tables of patterns and games."""
        return with_opening(scoring.report_page(summary.items, design_of_run(run)), summary)

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        """The games, the guesses and the reasons."""
        return export_tables(run, summary.items)

    def sweep_tables(self, conditions: Sequence[Condition]) -> list[Table]:
        """The five human patterns and the attempts by game, pooled over seeds."""
        return pooled_tables(conditions)

    def sweep_figures(self, conditions: Sequence[Condition]) -> list[Figure]:
        """The learning curves."""
        return pooled_figures(conditions)

    def settings_in_effect(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A model takes the place of the `policy`, except in a seat that asks for rules."""
        if not settings["model"] or settings["policy"] == "person":
            return settings
        seats = [*settings["lineup"], *settings["seats"].values()]
        has_rule_seat = any(seat["model"] == "rules" for seat in seats)
        return settings | {
            "policy": f"model, or {settings['policy']} where a seat has rules" if has_rule_seat else "model"
        }

    def score_files(
        self, files: Sequence[Path], settings: Mapping[str, Any], labels: Path | None
    ) -> tuple[Scores, Callable[[], Page]]:
        """Score files of recorded games, or one run's folder again. `labels` goes only with a folder."""
        if len(files) == 1 and files[0].is_dir():
            scores, design = _score_run_again(files[0], settings, labels)
        elif labels:
            raise InputError("--labels goes with a run's folder, whose reasons a judge has coded.")
        else:
            scores, design = _score_recorded_games(files, settings)
        return scores, lambda: with_opening(scoring.report_page(scores.items, design), scores)


def _score_run_again(folder: Path, settings: Mapping[str, Any], labels: Path | None) -> tuple[Scores, Design]:
    run = rejudge(Run(folder), "guessing", settings)
    design = design_of_run(run)
    scores = scoring.score_items(run.summary.items, design, model_labels.label_shares(run))
    if labels:
        scores.details["agreement"] = model_labels.agreement(run, labels)
    return scores, design


def _score_recorded_games(files: Sequence[Path], settings: Mapping[str, Any]) -> tuple[Scores, Design]:
    games = read_games(files)
    design = design_of_recorded_games(games, settings)
    items = [scoring.item_of(game) for game in games]
    return scoring.score_items(items, design, None), design
