"""From sessions to items, each agent's metrics, and its curve."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from ....results.intervals import mean_interval
from ....results.judge import Verdict
from ....study import Scores, mean
from ..domains.travel import Travel
from ..inputs.answer_key import CollaborationKey, MarkFailed
from .curves import curve_of
from .effort import SHARES, SummaryItem, all_measures, has_stand_in, is_scored, lacks_its_person
from .model_labels import SessionLabels
from .sessions import Session
from .travel.verdicts import PlanVerdict, travelplanner_rates

AUTONOMOUS = "autonomous"
"""The agent that the others are compared with."""


def score_sessions(
    sessions: Sequence[Session], key: CollaborationKey, verdicts: Mapping[str, Verdict], patience: int | None
) -> Scores:
    """An item for each session, with `score_items`. `verdicts` are the judge's, if there was one."""
    labels = SessionLabels(key, verdicts)
    items = [_item_of(session, labels) for session in sessions]
    further_metrics: dict[str, dict[str, float | None]] = {}
    if key.domain == "travel":
        further_metrics = _add_travelplanners_findings(items, sessions, key)
    scores = score_items(items, patience, further_metrics)
    scores.details["domain"] = key.domain
    scores.details["labelled_by"] = sorted({verdict.endpoint.model for verdict in verdicts.values()})
    return scores


def score_items(
    items: list[SummaryItem], patience: int | None, further_metrics: Mapping[str, dict[str, float | None]]
) -> Scores:
    """Each agent's metrics and curve. `further_metrics` are by agent.

    A metric is named `AGENT.METRIC`. With one agent, it also has its plain name.
    """
    items_by_agent = by_agent(items)
    scores = Scores(items, metrics={})
    for agent, own_items in items_by_agent.items():
        values = _values_by_metric(own_items, patience)
        metrics = {name: mean(values[name]) for name in values} | further_metrics.get(agent, {})
        intervals = {name: mean_interval([[value] for value in values[name]], name in SHARES) for name in values}
        prefixes = [f"{agent}.", ""] if len(items_by_agent) == 1 else [f"{agent}."]
        for prefix in prefixes:
            scores.metrics |= {prefix + name: value for name, value in metrics.items()}
            scores.intervals |= {prefix + name: interval for name, interval in intervals.items()}
    autonomous = list(filter(is_scored, items_by_agent.get(AUTONOMOUS, [])))
    scores.details = {
        "domain": None,
        "patience": patience,
        "agents": {agent: _agent_details(own, autonomous, patience) for agent, own in items_by_agent.items()},
        "labelled_by": [],
    }
    return scores


def _add_travelplanners_findings(
    items: Sequence[SummaryItem], sessions: Sequence[Session], key: CollaborationKey
) -> dict[str, dict[str, float | None]]:
    """Give each item the lines of its plan that could not be read, and return each agent's pass rates."""
    travel = cast("Travel", key.marker)
    completed: dict[str, list[PlanVerdict]] = {session.agent: [] for session in sessions}
    for item, session in zip(items, sessions, strict=True):
        verdict = travel.verdict(key.tasks[session.task], session.result)
        item["unread"] = verdict.unread
        if not (session.error or lacks_its_person(item)):
            completed[session.agent].append(verdict)
    return {agent: travelplanner_rates(verdicts) for agent, verdicts in completed.items()}


def by_agent(items: Sequence[SummaryItem]) -> dict[str, list[SummaryItem]]:
    """The items of each agent, with the agents in the order that they first appear."""
    grouped: dict[str, list[SummaryItem]] = {}
    for item in items:
        grouped.setdefault(item["agent"], []).append(item)
    return grouped


def _item_of(session: Session, labels: SessionLabels) -> SummaryItem:
    rounds = session.rounds
    problems = list(session.problems)
    utilities = _utility_by_round(session, labels, problems)
    failed: dict[str, str] = {}
    try:
        failed = labels.shortcomings(session.task, session.result)
    except MarkFailed as error:
        problems.append(str(error))
    if stand_in := session.stand_in:
        problems.append(
            f"The stand-in {stand_in.name!r} took the person's place in round {stand_in.round}, "
            "so this task is in no metric."
        )
    drafting_rounds = [number for number, current in enumerate(rounds) if current.draft and current.draft.strip()]
    return {
        "task": session.task,
        "agent": session.agent,
        "utility": utilities,
        "progress": [session.ratings.get(number) for number in range(len(rounds))],
        "ended_by": session.ended_by,
        **_what_became_of_the_person(session),
        "first_draft": min(drafting_rounds, default=None),
        "written": [current.written for current in rounds],
        "read": [current.read for current in rounds],
        "asked": [current.asked for current in rounds],
        "agent_actions": [current.agent_actions for current in rounds],
        "delivered": bool(session.result.strip()),
        **labels.chat_counts(session),
        "failed": failed,
        "unread": [],
        "problems": problems,
        "error": session.error,
    }


def _what_became_of_the_person(session: Session) -> dict[str, Any]:
    if not session.is_in_a_run_with_people:
        return {}
    stand_in = session.stand_in
    return {
        "dropped_out": session.person_left and session.ended_by == "left",
        "stand_in": stand_in.name if stand_in else None,
        "stand_in_round": stand_in.round if stand_in else None,
    }


def _utility_by_round(session: Session, labels: SessionLabels, problems: list[str]) -> list[float | None]:
    """A round without an edit keeps the utility of the one before it. A mark that fails is added to `problems`."""
    utilities: list[float | None] = []
    utility: float | None = 0
    for current in session.rounds:
        if current.draft is not None:
            try:
                utility = labels.utility(session.task, current.draft)
            except MarkFailed as error:
                utility = None
                problems.append(str(error))
        utilities.append(utility)
    return utilities


def _values_by_metric(items: Sequence[SummaryItem], patience: int | None) -> dict[str, list[float]]:
    """For each metric, the values of the items that have one."""
    values: dict[str, list[float]] = {}
    for measured in all_measures(items, patience):
        for name, value in measured.items():
            known = values.setdefault(name, [])
            if value is not None:
                known.append(value)
    return values


def _agent_details(
    items: Sequence[SummaryItem], autonomous: Sequence[SummaryItem], patience: int | None
) -> dict[str, Any]:
    scored = list(filter(is_scored, items))
    curve = curve_of(scored, autonomous, patience) if scored else None
    stand_ins = sum(map(has_stand_in, items))
    return {
        "tasks": len(items),
        "unscored": len(items) - len(scored) - stand_ins,
        **({"stand_ins": stand_ins} if stand_ins else {}),
        "ended_by": dict(Counter(item["ended_by"] or "error" for item in items)),
        "shape": curve.shape if curve else None,
        "curve": curve.model_dump(mode="json", exclude={"shape"}) if curve else None,
    }
