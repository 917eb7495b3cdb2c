"""The part of a large run's report that goes down from the groups to each node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...run_folder import Run
from ...run_formats import RunInfo
from ...scores import Page
from .grouping import Group, Grouping, shown_roles

MOST_LISTED = 50
"""The rows of a list of items or people in a large run's report."""

_MOST_CHARACTERS = 3_000_000

Describe = Callable[[Sequence[str]], str]
"""A few words on some nodes, or on one. A study may give it as `describe_nodes` among its page's values."""


@dataclass(frozen=True)
class GroupsPart:
    """What `_groups.html` shows."""

    grouping: Grouping
    describe: Describe
    lines: dict[str, str]
    """A line for each node. It is empty if even the ids would swell the page."""

    def members(self, group: Group) -> str:
        """One text for them all, since an element for each would make the page slow to open."""
        return "\n".join(self.lines[node] for node in group.members)


def groups_part(run: Run, info: RunInfo, page: Page) -> GroupsPart:
    """The groups of `run`, with as much on each node as fits."""
    grouping = Grouping(shown_roles(info), run.world.edges)
    describe: Describe = page.values.get("describe_nodes", lambda _: "")  # pyright: ignore[reportUnknownLambdaType]
    lines = {node: f"{node}: {describe([node]) or role}" for node, role in grouping.roles.items()}
    if not _fits(lines):
        lines = {node: node for node in lines}
    return GroupsPart(grouping, describe, lines if _fits(lines) else {})


def _fits(lines: dict[str, str]) -> bool:
    return sum(len(line) + 1 for line in lines.values()) <= _MOST_CHARACTERS
