"""Real people in seats. Like a model, they are behind a node, the lobby, to which a `person` policy writes."""

from .messages import Ask, Response, Show
from .screens import Attend, Desk, Line, Move, TaskScreen

__all__ = ["Ask", "Attend", "Desk", "Line", "Move", "Response", "Show", "TaskScreen"]
