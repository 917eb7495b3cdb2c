"""The slides' three tables, from a sweep that has cases called `set`: scores, ablations and plan behaviour."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ....results.intervals import Interval
from ....study import Condition, Table, mean
from ..answer_key import AskingKey
from .fixed_guess import fixed_guess
from .plan_behaviour import PLAN_MEASURES
from .scoring import mean_with_interval, plan_estimate

_SET = "set"
_LABEL = ""  # the first column has no heading
_COST_COLUMNS = ["tokens a question", "failed replies", "lines quoted"]
_SWITCHES = ("infonav", "recursion", "clear_memory", "fuzzy_memory", "consensus", "ask_human", "tools")
_HANDICAPS = ("privacy", "anonymise")
_SCORES_CAPTION = "Right answers in percent on each set of questions, with 95% intervals, and what they cost."
_ABLATIONS_CAPTION = "The same scores with parts of the method switched off."
_PLANS_CAPTION = "How the assistants' plans went, for right, wrong and all answers. Shares are in percent."

_Method = dict[str, Condition]
"""One way of answering: its condition on each set."""


def leaderboard(conditions: Sequence[Condition]) -> list[Table]:
    """The tables for a sweep's `conditions`, or none if they are not by set. Ablations come only if there are any."""
    if not all(_SET in condition.point for condition in conditions):
        return []
    methods: dict[str, _Method] = defaultdict(dict)
    for condition in conditions:
        methods[_label(condition)][str(condition.point[_SET])] = condition
    complete = {label: method for label, method in methods.items() if not _is_ablated(method, conditions)}
    # Any one condition of a set will do for its questions.
    sets = {name: condition for method in methods.values() for name, condition in method.items()}
    columns = [_LABEL, *sets, *_COST_COLUMNS]

    scores = [_score_row(label, method) for label, method in complete.items()]
    tables = [Table("scores", columns, [*scores, _fixed_guess_row(sets)], caption=_SCORES_CAPTION)]
    if len(complete) < len(methods):
        rows = [_score_row(label, method) for label, method in methods.items()]
        tables.append(Table("ablations", columns, rows, caption=_ABLATIONS_CAPTION))
    plans: list[dict[str, object]] = []
    for label, method in complete.items():
        if all(_settings(condition)["strategy"] == "network" for condition in method.values()):
            plans += _plan_rows(label, method)
    tables.append(Table("plans", [_LABEL, "answers", "questions", *PLAN_MEASURES], plans, caption=_PLANS_CAPTION))
    return tables


def _settings(condition: Condition) -> dict[str, Any]:
    return condition.infos[0].scenario


def _label(condition: Condition) -> str:
    varied = [str(value) for key, value in condition.point.items() if key not in (_SET, "model")]
    return ", ".join([_settings(condition)["model"] or "rules", *varied])


def _is_ablated(method: _Method, conditions: Sequence[Condition]) -> bool:
    """On some set it lacks an advantage that another condition has."""
    return any(
        _advantages(other) - _advantages(own)
        for own in method.values()
        for other in conditions
        if other.point[_SET] == own.point[_SET]
    )


def _advantages(condition: Condition) -> set[str]:
    settings = _settings(condition)
    switched_on = {name for name in _SWITCHES if settings[name]}
    spared = {name for name in _HANDICAPS if not settings[name]}
    return switched_on | spared


def _marked_items(*conditions: Condition) -> list[dict[str, Any]]:
    summaries = [summary for condition in conditions for summary in condition.summaries]
    return [item for summary in summaries for item in summary.items if item["score"] is not None]


def _percent(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "n/a"
    span = f" ({100 * interval[0]:.0f}-{100 * interval[1]:.0f})" if interval else ""
    return f"{100 * value:.1f}{span}"


def _decimal(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "n/a"
    span = f" ({interval[0]:.1f}-{interval[1]:.1f})" if interval else ""
    return f"{value:.1f}{span}"


def _fixed_guess_row(sets: dict[str, Condition]) -> dict[str, str]:
    cells = {_LABEL: "fixed guess"}
    for name, condition in sets.items():
        items = [item for run in condition.runs for item in AskingKey.of(run).items.values()]
        cells[name] = _percent(fixed_guess(items))
    return cells


def _score_row(label: str, method: _Method) -> dict[str, str]:
    cells = {_LABEL: label}
    for name, condition in method.items():
        score, interval = mean_with_interval(_marked_items(condition), "score")
        cells[name] = _percent(score, interval)
    questions = sum(len(summary.items) for condition in method.values() for summary in condition.summaries)
    tokens = _total_usage(method, "prompt_tokens", "completion_tokens")
    failed = _total_usage(method, "failed") or 0
    prompts = _total_usage(method, "prompts")
    cells["tokens a question"] = "n/a" if tokens is None else f"{tokens / questions:.0f}"
    cells["failed replies"] = f"{100 * failed / prompts:.1f}%" if prompts else "n/a"
    cells["lines quoted"] = _decimal(mean(item["lines_quoted"] for item in _marked_items(*method.values())))
    return cells


def _total_usage(method: _Method, *fields: str) -> float | None:
    """None if any part is unknown."""
    values = [condition.usage(field) for condition in method.values() for field in fields]
    known = [value for value in values if value is not None]
    return sum(known) if len(known) == len(values) else None


def _plan_rows(label: str, method: _Method) -> list[dict[str, object]]:
    items = _marked_items(*method.values())
    groups = {
        "right": [item for item in items if item["score"] == 1],
        "wrong": [item for item in items if item["score"] != 1],
        "all": items,
    }
    rows: list[dict[str, object]] = []
    for answers, group in groups.items():
        row: dict[str, object] = {_LABEL: label, "answers": answers, "questions": len(group)}
        for name in PLAN_MEASURES:
            value, interval = plan_estimate(group, name)
            row[name] = _percent(value, interval) if name.endswith("share") else _decimal(value, interval)
        rows.append(row)
    return rows
