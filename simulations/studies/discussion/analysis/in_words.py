"""Where some people began and ended, in a few words, for the groups in a large run's report."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from .....agents.discussion.messages import Position
from .plots import Positions

_ARROW = " \N{RIGHTWARDS ARROW} "


def describe_people(positions: Positions, nodes: Sequence[str]) -> str:
    """One person's first and last position, or several people's mean or commonest. Empty if none of `nodes` has any."""
    courses = [positions[node] for node in nodes if node in positions]
    if not courses:
        return ""
    if len(nodes) == 1:
        return _text(courses[0][0]) + _ARROW + _text(courses[0][-1])
    before = _summed_up([course[0] for course in courses])
    after = _summed_up([course[-1] for course in courses])
    return f"Positions: {before}{_ARROW}{after}."


def _text(position: Position | None) -> str:
    if position is None:
        return "none"
    return position if isinstance(position, str) else f"{position:.3g}"


def _summed_up(positions: Sequence[Position | None]) -> str:
    numbers = [position for position in positions if isinstance(position, int | float)]
    if numbers:
        return f"mean {_text(fmean(numbers))} ({_text(min(numbers))} to {_text(max(numbers))})"
    counts = Counter(position for position in positions if position is not None)
    if not counts:
        return "none"
    choice, count = counts.most_common(1)[0]
    return f'{count / counts.total():.0%} "{choice}"'
