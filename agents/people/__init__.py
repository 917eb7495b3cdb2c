"""Real people in seats. Like a model, they are behind a node, the lobby, to which a `person` policy writes."""

from .messages import Ask, Response, Show

__all__ = ["Ask", "Response", "Show"]
