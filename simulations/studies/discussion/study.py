"""Discussion on a network, as the launcher sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....agents.discussion.messages import Stance, Statement, Told
from ....agents.discussion.view import position_text
from ....agents.model import Prompt
from ...run_folder import Outcome, Run
from ...run_formats import Summary, Traced
from ...study import Cast, Condition, ExpectedUse, Figure, Observation, Page, Scores, Study, Table
from .analysis import outputs
from .analysis.facts import prompts_for_judge
from .analysis.record import records_of
from .analysis.scoring import SHARES, score_run
from .cast import cast_discussions
from .expected_use import expected_use
from .inputs.answer_key import DiscussionKey
from .inputs.settings import DiscussionScenario
from .metric_names import METRIC_NAMES
from .opening import with_opening
from .pooled import pooled_figures


class Discussing(Study[DiscussionScenario]):
    """People talk with their neighbours for some rounds, and privately state a position before and after each."""

    settings = DiscussionScenario
    metric_names = METRIC_NAMES
    cluster = "discussion"
    shares = SHARES

    def cast(self, scenario: DiscussionScenario, cast: Cast) -> None:
        """A node for each person in each discussion."""
        cast_discussions(scenario, cast)

    def expected_use(self, scenario: DiscussionScenario, cast: Cast) -> list[ExpectedUse]:
        """From the number of rounds and of neighbours."""
        return expected_use(scenario, cast)

    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        """From the participants' notes, so a run that stopped early has the rounds that it got through."""
        return score_run(run)

    def to_judge(self, run: Run) -> Mapping[str, Prompt]:
        """For each thing that was said, which private facts it states."""
        overrides = DiscussionKey.of(run).prompts
        return {name: asked for one in records_of(run) for name, asked in prompts_for_judge(one, overrides).items()}

    def describe(self, message: Traced) -> str | None:
        """A statement, a position or an intervention in a few words."""
        body = message.body
        if message.kind == Statement.kind:
            statement = Statement.model_validate(body)
            position = None if statement.position is None else position_text(statement.position)
            offers = [offer.fact for offer in statement.offers]
            parts = [statement.text or position, " / ".join(statement.words), *offers, *statement.asks]
            return f"round {statement.round}: {' '.join(filter(None, parts)) or '(silence)'}"
        if message.kind == Stance.kind:
            position = "no position" if body["position"] is None else position_text(body["position"])
            return f"after round {body['round']}: {position}. {body.get('why', '')}".rstrip(". ")
        if message.kind == Told.kind:
            return f"is told: {body['text']}"
        return body.get("text")

    def assess(self, run: Run, message: Traced) -> Any:
        """The picture of the discussion that a message belongs to."""
        return outputs.panel_picture(run, message.root)

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        """One for each discussion. The groups on one task count as one cluster."""
        observations: list[Observation] = []
        for one in summary.details.get("discussions", []):
            measures = dict(one["measures"])
            if "share_3" not in measures:
                measures.pop("share_2", None)  # it would be a second test of `share_1`
            observations.append(
                Observation(one["task"] or f"{summary.seed}/{one['group']}", str(one["group"]), measures)
            )
        return observations

    def page(self, run: Run, summary: Summary) -> Page:
        """The network and the positions over the rounds, the spread of each fact, and what was said."""
        return with_opening(outputs.report_page(run, summary), run, summary)

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        """The discussions, positions, statements and facts."""
        return outputs.export_tables(run, summary)

    def sweep_figures(self, conditions: Sequence[Condition]) -> list[Figure]:
        """Each condition's course over the rounds."""
        return pooled_figures(conditions)

    def settings_in_effect(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A model takes the place of the `policy`. A network that is listed edge by edge is only counted."""
        in_effect = dict(settings)
        in_effect["policy"] = settings["policy"] or (
            "majority" if settings["choices"] or settings["tasks"] else "degroot"
        )
        if settings["model"] and settings["policy"] != "person":
            in_effect["policy"] = "model"
        if isinstance(settings["network"], dict) and "edges" in settings["network"]:
            in_effect["network"] = f"{len(in_effect['network']['edges']):,} edges"
        return in_effect
