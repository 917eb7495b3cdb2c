"""The figures of a comparison."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

from ...scores import Figure
from ..figures import COLOURS, NULL_COLOUR, draw
from ..formats.metric_names import name_of
from ..intervals import Interval
from .comparison import Comparison, Effect

_LABEL_WIDTH = 28  # characters
_MARGIN_INCHES = 1.1
_MARK_INCHES = 0.2
_ROW_INCHES = 0.42
_MARKERS = "osD^v<>P"
_GROUP_WIDTH = 0.6  # of the distance between two rows

Curve = Sequence[tuple[float, float | None, Interval | None]]
"""Points from left to right, each with its x, its y and the interval of its y."""


def measure_figure(comparison: Comparison, measure: str) -> Figure:
    """The conditions' means, grouped by factor, beside the effects of the factors."""
    named = name_of(measure, comparison.study)
    colour_factor = _colour_factor(comparison.levels)
    colour_levels = comparison.levels[colour_factor] if colour_factor else [""]
    effects = [effect for effect in comparison.effects if effect.measure == measure]
    marks: list[tuple[str, int, float | None, Interval | None]] = []
    for condition in comparison.conditions:
        point = comparison.point_of(condition)
        others = [level for factor, level in point.items() if factor != colour_factor and _varies(comparison, factor)]
        found = comparison.mean(condition, measure)
        colour = colour_levels.index(point[colour_factor]) if colour_factor else 0
        marks.append((", ".join(others) or condition.name, colour, found.value, found.interval))
    groups = list(dict.fromkeys(group for group, *_ in marks))

    def paint(mean_axes: Any, effect_axes: Any = None) -> None:
        handles: dict[str, Any] = {}
        for group, colour, value, interval in marks:
            row = groups.index(group) + _GROUP_WIDTH * ((colour + 0.5) / len(colour_levels) - 0.5)
            handles[colour_levels[colour]] = _mark(mean_axes, row, value, interval, COLOURS[colour], _MARKERS[colour])
        _label_rows(mean_axes, groups)
        mean_axes.set_xlabel(fill(named.name, _LABEL_WIDTH))
        mean_axes.set_ylabel(", ".join(f for f in comparison.levels if f != colour_factor and _varies(comparison, f)))
        if colour_factor:
            place = {"loc": "outside upper left", "ncols": min(len(handles), 4), "alignment": "left"}
            mean_axes.figure.legend(handles.values(), handles.keys(), title=colour_factor, **place)
        if effect_axes:
            _plot_effects(effect_axes, effects)

    caption = (
        f"{named.meaning} Means with 95% intervals over {comparison.cluster}s, and each factor's effect with the"
        " others held equal. An effect is black if it stands after the correction."
    ).lstrip()
    rows_inches = max(_MARK_INCHES * len(marks), _ROW_INCHES * max(len(groups), len(effects)))
    return draw(measure, named.name, caption, paint, panels=2 if effects else 1, height=_MARGIN_INCHES + rows_inches)


def curves_figure(name: str, caption: str, axis_labels: tuple[str, str], curves: Mapping[str, Curve]) -> Figure:
    """A line for each of the `curves`, by its label, over whole numbers."""

    def paint(axes: Any) -> None:
        handles: list[Any] = []
        for number, points in enumerate(curves.values()):
            shift = 0.4 * ((number + 0.5) / len(curves) - 0.5)  # so that no bar hides another
            round_of_colours, colour = divmod(number, len(COLOURS))
            pen = {"color": COLOURS[colour], "linewidth": 1}
            marker = _MARKERS[round_of_colours % len(_MARKERS)]
            xs = [x + shift for x, _, _ in points]
            handles += axes.plot(xs, [y for _, y, _ in points], marker=marker, markersize=3, **pen)
            for x, (_, _, interval) in zip(xs, points, strict=True):
                if interval:
                    axes.plot([x, x], interval, alpha=0.5, **pen)
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        axes.set_xlabel(axis_labels[0])
        axes.set_ylabel(axis_labels[1])
        axes.figure.legend(handles, curves.keys(), loc="outside lower center")

    return draw(name, name.replace("-", " ").capitalize(), caption, paint, height=2.8 + _MARK_INCHES * len(curves))


def _varies(comparison: Comparison, factor: str) -> bool:
    return len(comparison.levels[factor]) > 1


def _colour_factor(levels: Mapping[str, Sequence[str]]) -> str | None:
    """Of two or more factors, the one with the fewest levels, if there are colours enough."""
    varying = [factor for factor, names in levels.items() if len(names) > 1]
    fewest = min(varying, key=lambda factor: len(levels[factor]), default=None)
    return fewest if fewest and len(varying) > 1 and len(levels[fewest]) <= len(COLOURS) else None


def _plot_effects(axes: Any, effects: Sequence[Effect]) -> None:
    for row, effect in enumerate(effects):
        colour = "black" if effect.is_significant else NULL_COLOUR
        _mark(axes, row, effect.difference.value, effect.difference.interval, colour, "o")
    axes.axvline(0, color="black", linewidth=0.6)
    _label_rows(axes, [f"{effect.factor}: {effect.level} \N{MINUS SIGN} {effect.baseline}" for effect in effects])
    axes.set_xlabel("difference")


def _mark(axes: Any, row: float, value: float | None, interval: Interval | None, colour: str, marker: str) -> Any:
    """Draw a dot on a line that spans its interval, and return the dot."""
    if interval:
        axes.plot(interval, [row, row], color=colour)
    (dot,) = axes.plot([value], [row], marker, color=colour, markersize=5)
    return dot


def _label_rows(axes: Any, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), [fill(label, _LABEL_WIDTH, max_lines=3) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
