"""Collaborative effort scaling, as the launcher and the `score` command see it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table as TerminalTable

from ....agents.collaboration.messages import Begin, End, Event, Finish, Leave, LookedUp, LookUp, Progress, Use, Wait
from ....agents.model import Prompt
from ....agents.people import Move, TaskScreen
from ...console.output import literal
from ...errors import InputError
from ...results.judge import verdicts
from ...results.rejudge import rejudge
from ...run_folder import Outcome, Run
from ...run_formats import Summary, Traced
from ...study import Cast, Condition, ExpectedUse, Figure, Observation, Page, Scores, Study, Table
from .analysis.cogym_logs import LOG_NAME
from .analysis.effort import SHARES, all_measures, is_scored
from .analysis.export_tables import export_tables
from .analysis.judge_prompts import JudgePrompts
from .analysis.model_labels import SessionLabels
from .analysis.scoring import score_sessions
from .analysis.sessions import sessions_of
from .analysis.travel.plan_files import score_plans
from .cast import cast_teams
from .expected_use import expected_use
from .inputs.answer_key import MarkFailed, key_of_run
from .inputs.settings import CollaborationScenario
from .inputs.task_files import write_tasks
from .metric_names import METRIC_NAMES
from .outside_scores import ScoresAndPage, scenario_for_scoring, score_logs, score_run, score_tables
from .page import TEMPLATES, effort_page
from .pooled import pooled_figures, pooled_tables, task_identities

_DECIMALS_IN_TERMINAL = {"first": 3, "final": 3, "drop_1": 3, "rounds": 1, "words_written": 1, "words_read": 1}
"""The metrics that the terminal shows for each agent."""
_FIELD_IN_FEED = {Begin.kind: "request", End.kind: "ended_by", Wait.kind: "problem"}
"""What the terminal's feed shows of the messages that have no `text`."""


class Collaboration(Study[CollaborationScenario]):
    """The study. Its scorer for outside files reads tables of rounds, and Co-Gym's logs."""

    settings = CollaborationScenario
    headline = None
    metric_names = METRIC_NAMES
    shares = SHARES

    def cast(self, scenario: CollaborationScenario, cast: Cast) -> None:
        """A workspace, a human and an agent for each team."""
        cast_teams(scenario, cast)

    def expected_use(self, scenario: CollaborationScenario, cast: Cast) -> list[ExpectedUse]:
        """From the number of tasks, and of actions that each may take."""
        return expected_use(scenario, cast)

    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        """An item for each task of each agent, and each agent's metrics and curve."""
        return score_sessions(sessions_of(run, outcomes), key_of_run(run), verdicts(run), run.info.scenario["patience"])

    def to_judge(self, run: Run) -> Mapping[str, Prompt]:
        """Each chat, and each draft that code cannot score."""
        return JudgePrompts(key_of_run(run)).about_sessions(sessions_of(run))

    def describe(self, message: Traced) -> str | None:
        """What a member does is shown as it is sent, and not again as the workspace passes it on."""
        kind = message.kind
        body = message.body
        if kind == Event.kind:
            return body["text"] if message.to and body["action"] in ("refusal", "nudge") else None
        if kind in (TaskScreen.kind, Move.kind, LookUp.kind, LookedUp.kind):
            return None
        if kind in (Finish.kind, Leave.kind):
            return ""
        if kind == Use.kind:
            return f"{body['tool']}({', '.join(body.get('arguments', {}).values())})"
        if kind == Progress.kind:
            return f"round {body['round']} gets {body['rating']} of 5"
        return body.get(_FIELD_IN_FEED.get(kind, "text"))

    def assess(self, run: Run, message: Traced) -> dict[str, Any] | None:
        """The utility of each edit that a workspace has accepted."""
        key = key_of_run(run)
        item = key.items.get(message.root)
        if not item or message.sender != item.workspace or message.body.get("action") != "edit":
            return None
        draft = str(message.body.get("text"))
        try:
            return {"utility": SessionLabels(key, verdicts(run)).utility(item.task, draft)}
        except MarkFailed as error:
            return {"utility": None, "problem": str(error)}

    def show(self, run: Run, summary: Summary, console: Console) -> None:
        """A row for each agent, with the shape of its curve and its main metrics."""
        agents = summary.details["agents"]
        table = TerminalTable("agent", "curve", box=None, pad_edge=False)
        for name in _DECIMALS_IN_TERMINAL:
            table.add_column(name, justify="right")
        for agent, details in agents.items():
            cells: list[str] = []
            for name, decimals in _DECIMALS_IN_TERMINAL.items():
                value = summary.metrics[f"{agent}.{name}"]
                cells.append("n/a" if value is None else f"{value:.{decimals}f}")
            table.add_row(literal(agent), details["shape"] or "n/a", *cells)
        console.print()
        console.print(table)
        if unscored := sum(details["unscored"] for details in agents.values()):
            console.print(f"{unscored} items had an error or lack a verdict, and have no utility.", style="yellow")
        unscored_items = [item for item in summary.items if not is_scored(item)]
        if problems := [problem for item in unscored_items for problem in item["problems"]]:
            console.print(literal(problems[-1]), style="yellow")

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        """Runs of one agent each are paired by task, and those of several by task and agent."""
        identities = task_identities(run)
        has_several_agents = len(summary.details["agents"]) > 1
        observations: list[Observation] = []
        for item, measured in zip(summary.items, all_measures(summary.items, summary.details["patience"]), strict=True):
            unit = item["agent"] if has_several_agents else ""
            observations.append(Observation(identities[item["task"]], unit, measured))
        return observations

    def page(self, run: Run, summary: Summary) -> Page:
        """The figures, each agent's metrics, and the chat of every task."""
        return effort_page(summary.items, summary.details, sessions_of(run))

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        """A table each of the items, their rounds and their events."""
        return export_tables(summary.items, summary.details["patience"], sessions_of(run))

    def sweep_tables(self, conditions: Sequence[Condition]) -> list[Table]:
        """Each agent's curve, pooled over seeds."""
        return pooled_tables(conditions)

    def sweep_figures(self, conditions: Sequence[Condition]) -> list[Figure]:
        """Those curves."""
        return pooled_figures(conditions)

    def settings_in_effect(self, settings: dict[str, Any]) -> dict[str, Any]:
        """`human_model` takes the place of a human's rules."""
        is_a_model = settings["human_model"] and settings["human"] == "rules"
        return settings | {"human": "model"} if is_a_model else settings

    def write_data(self, scenario: CollaborationScenario, folder: Path) -> list[Path]:
        """The tasks and their tables."""
        return write_tasks(scenario, folder)

    def score_files(self, files: Sequence[Path], settings: Mapping[str, Any], labels: Path | None) -> ScoresAndPage:
        """Score tables of rounds or Co-Gym's logs, or judge and mark one of our own runs again."""
        if labels:
            raise InputError("This study takes no --labels.")
        if len(files) == 1 and (files[0] / "run.json").is_file():
            return score_run(rejudge(Run(files[0]), "collaboration", settings))
        if "world" in settings or any(file.is_dir() or file.name == LOG_NAME for file in files):
            return score_logs(files, scenario_for_scoring(settings, labels))
        return score_tables(files, settings)


class TravelPlans(Collaboration):
    """The scorer behind `sociobus score travel`."""

    headline = ()
    prints_items = True

    def score_files(self, files: Sequence[Path], settings: Mapping[str, Any], labels: Path | None) -> ScoresAndPage:
        """Check files of plans against their tasks."""
        scenario = scenario_for_scoring(settings, labels)
        assert scenario.world and isinstance(scenario.tasks, Path)
        scores = score_plans(files, scenario.world, scenario.tasks, scenario.max_file_bytes)
        return scores, partial(Page, template=TEMPLATES / "plans.html")
