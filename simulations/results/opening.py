"""The opening sentences of a run's report that any study has: who took part, and the first of its metrics."""

from collections import Counter
from dataclasses import replace
from typing import Any

from ..cast import LOBBY_ROLE, SERVICE_ROLES
from ..run_folder import Run
from ..run_formats import RunInfo, Summary
from ..scores import Page
from ..study import Study
from .formats.metric_names import name_of
from .formats.sentences import counted, listed, percent, rounded, with_interval

_MOST_FINDINGS = 3


def with_opening(page: Page, study: Study[Any], run: Run, info: RunInfo, summary: Summary) -> Page:
    """The study's `page` with who played the parts, and with a setup and findings if it has none of its own."""
    setup = page.setup or [_size(info, summary)]
    return replace(page, setup=[*setup, *_players(run, info, summary)], findings=findings_of(page, study, summary))


def findings_of(page: Page, study: Study[Any], summary: Summary) -> list[str]:
    """The page's own, or else the first headline metrics that have a value."""
    if page.findings:
        return page.findings
    findings: list[str] = []
    for key in study.headline or summary.metrics:
        value = summary.metrics.get(key)
        if value is None:
            continue
        is_share = key in (study.shares or ())
        text = percent(value) if is_share else rounded(value)
        findings.append(f"{name_of(key, study).name}: {with_interval(text, summary.intervals.get(key), is_share)}.")
    return findings[:_MOST_FINDINGS] or ["No metric has a value."]


def _size(info: RunInfo, summary: Summary) -> str:
    roles = Counter(node.role for node in info.nodes.values() if node.role not in (*SERVICE_ROLES, "observer"))
    by_role = listed(f"{count:,} as {role}" for role, count in roles.items())
    return f"{counted(roles.total(), 'agent')} took part ({by_role}), with {counted(len(summary.items), 'result')}."


def _players(run: Run, info: RunInfo, summary: Summary) -> list[str]:
    """Whether the figures are of real people, models, other programs or rules."""
    lobbies = [node for node, about in info.nodes.items() if about.role == LOBBY_ROLE]
    people = sum(len(run.world.neighbours(lobby)) for lobby in lobbies)
    outside = sum(about.external and about.role != "observer" for about in info.nodes.values())
    models = {name: used for name, used in summary.usage.get("models", {}).items() if used["prompts"]}
    sentences: list[str] = []
    if people:
        sentences.append(f"The run had {counted(people, 'seat')} for real people.")
    if outside:
        sentences.append(f"{counted(outside, 'outside program')} had a seat or an invitation.")
    if models:
        prompts = counted(sum(used["prompts"] for used in models.values()), "prompt")
        failed = sum(used["failed"] for used in models.values())
        which = "model" if len(models) == 1 else "models"
        sentences.append(f"The language {which} {listed(models)} got {prompts}, of which {failed:,} failed.")
    return sentences or ["Code played every part: the run had no language model and no seat for a real person."]
