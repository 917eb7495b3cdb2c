"""The asking report's figures of accuracy against what it cost: lines disclosed, and questions to humans."""

from collections import defaultdict
from typing import Any

from ..figures import COLOURS, Figure, draw
from .scoring import averaged

_MOST_POINTS = 8
_COSTS = {
    "lines_disclosed": ("disclosure", "lines that reached somebody who had not heard them"),
    "human_questions": ("human-effort", "questions put to humans"),
}


def accuracy_figures(items: list[dict[str, Any]]) -> list[Figure]:
    marked = [item for item in items if item["score"] is not None]
    return [_against(cost, marked) for cost in _COSTS if any(item.get(cost) for item in marked)]


def _against(cost: str, items: list[dict[str, Any]]) -> Figure:
    name, label = _COSTS[cost]
    low, high = min(item[cost] for item in items), max(item[cost] for item in items)
    width, bins = (high - low) // _MOST_POINTS + 1, defaultdict[int, list[dict[str, Any]]](list)
    for item in items:
        bins[(item[cost] - low) // width].append(item)

    def paint(each: Any, within: Any) -> None:
        for binned in bins.values():
            marks, at = [item["score"] for item in binned], sum(item[cost] for item in binned) / len(binned)
            score, interval = averaged(marks)
            each.plot([at, at] if interval else [], interval or [], color=COLOURS[0], linewidth=1)
            each.plot(at, score, "o", color=COLOURS[0])
            each.annotate(str(len(marks)), (at, score), (5, 3), textcoords="offset points", color="grey")
        limits = range(high + 2)
        earned = [sum(item["score"] for item in items if item[cost] <= limit) / len(items) for limit in limits]
        within.step(limits, earned, where="post", color=COLOURS[1])
        each.set(
            xlabel=cost.replace("_", " "), ylabel="mean score", ylim=(-0.05, 1.1), xlim=(low - width, high + width)
        )
        within.set(xlabel=f"{cost.replace('_', ' ')}, at most", ylabel="score earned", ylim=(-0.05, 1.1))
        for axes in (each, within):
            axes.locator_params(axis="x", integer=True)

    caption = (
        f"Left: the mean score by the number of {label}, with 95% intervals and the number of questions. Right: the"
        " part of the run's score that was earned at that cost or less. Hard questions cost more, so this is no cause."
    )
    return draw(name, f"Accuracy against {label}", caption, paint, panels=2, height=2.4)
