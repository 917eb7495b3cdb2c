"""The notes that any node may put in its log, and that the launcher reads."""

from typing import Any

from ..broker import Body


class Result(Body):
    """An item is finished. Its owner logs this in the item's conversation."""

    outcome: dict[str, Any]


class Failure(Body):
    """A conversation ended in an error. Whoever opened it is told too, without the traceback."""

    error: str
    traceback: str | None = None
    own_work: bool = False
    """The conversation was on the node's agenda, not opened by a neighbour."""


class Expired(Body):
    """A deadline passed, so this run may differ from another with the same seed."""

    waiting_for: str
