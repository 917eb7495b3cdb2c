"""The opening sentences of a report: who worked on what, and whether the human's effort paid."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...results.formats.sentences import counted, listed
from .analysis.effort import SummaryItem

_VERDICTS = {
    "ideal": "With the human's help, {agents} did better than {baseline}.",
    "unclear": "These tasks are too few to show that {agents} did better than {baseline}.",
    "futile": "Despite the human's effort, {agents} did no better than {baseline}.",
    "early stop": "With {agents}, at least half of the humans gave up or would have.",
}
_BASELINES = {"autonomous": "the agent that worked alone", "round 0": "before the human's first turn"}


def setup_of(items: Sequence[SummaryItem], details: Mapping[str, Any]) -> list[str]:
    """The agents and the tasks."""
    agents = details["agents"]
    if not agents:
        return []
    tasks = counted(len({item["task"] for item in items}), "task")
    noun = "agent" if len(agents) == 1 else "agents"
    return [
        f"The {noun} {listed(agents)} worked on {tasks}.",
        "An agent drafts, and the human may reply or edit. Each draft's quality, or utility, is scored from 0 to 1.",
    ]


def findings_of(details: Mapping[str, Any]) -> list[str]:
    """The agents grouped by the shape of their curves, and where each ended."""
    scored = {agent: about for agent, about in details["agents"].items() if about["curve"]}
    if not scored:
        return ["No task has a score."]
    findings: list[str] = []
    for shape, verdict in _VERDICTS.items():
        curves = {agent: about["curve"] for agent, about in scored.items() if about["shape"] == shape}
        if curves:
            baseline = _BASELINES[next(iter(curves.values()))["baseline"]]
            findings.append(verdict.format(agents=listed(curves), baseline=baseline))
    finals = (f"{about['curve']['by_round'][-1]['value']:.2f} for {agent}" for agent, about in scored.items())
    return [*findings, f"The mean quality at the end was {listed(finals)}."]
