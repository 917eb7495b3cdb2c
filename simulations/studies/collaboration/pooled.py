"""The study's analyses of a sweep: each agent's curve in each condition, from all its seeds together."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...results.comparing.plots import curves_figure
from ...results.formats.tables import ends_of, labelled
from ...run_folder import Run
from ...study import Condition, Figure, Table
from .analysis.curves import EffortCurve, curve_of
from .analysis.effort import is_scored
from .analysis.scoring import AUTONOMOUS, by_agent
from .inputs.answer_key import key_of_run

_COLUMNS = ["agent", "shape", "lift", "low", "high", "over", "driven_off", "tasks"]
_CAPTION = (
    'The lift is the quality at the end minus that of the baseline under "over". The shape is ideal if the lift is'
    " clearly above 0, unclear if the tasks are too few to tell, and futile if there is none. It is an early stop if"
    " half of the humans are driven off, and autonomous if none takes part."
)


def task_identities(run: Run) -> dict[str, str]:
    """By id, a name that only the same task has: one id may be another task under another seed or generator."""
    contents = {name: task.model_dump_json().encode() for name, task in key_of_run(run).tasks.items()}
    return {name: f"{name}/{hashlib.sha256(content).hexdigest()[:16]}" for name, content in contents.items()}


def pooled_tables(conditions: Sequence[Condition]) -> list[Table]:
    """The shape of each curve, and how far it rises above its baseline."""
    rows = [
        (
            condition.point,
            {"agent": agent, "shape": curve.shape, "lift": curve.lift.value, **ends_of(curve.lift.interval)}
            | {"over": curve.baseline, "driven_off": curve.driven_off, "tasks": curve.reached[0]},
        )
        for condition in conditions
        for agent, curve in _curves_of(condition)
    ]
    return [replace(labelled("curves", list(conditions[0].point), _COLUMNS, rows), caption=_CAPTION)]


def pooled_figures(conditions: Sequence[Condition]) -> list[Figure]:
    """Utility by round."""
    curves = {
        condition.name if "agent" in condition.point else f"{condition.name}: {agent}": [
            (number, found.value, found.interval) for number, found in enumerate(curve.by_round)
        ]
        for condition in conditions
        for agent, curve in _curves_of(condition)
    }
    caption = "Mean utility after each round, over the tasks of all seeds, with 95% intervals."
    return [curves_figure("utility-by-round", caption, ("Round", "Utility"), curves)] if curves else []


def _curves_of(condition: Condition) -> Iterator[tuple[str, EffortCurve]]:
    items = by_agent(
        [
            item | {"task": identities[item["task"]]}
            for identities, summary in zip(map(task_identities, condition.runs), condition.summaries, strict=True)
            for item in filter(is_scored, summary.items)
        ]
    )
    for agent, own in items.items():
        yield agent, curve_of(own, items.get(AUTONOMOUS, []), condition.infos[0].scenario["patience"])
