"""The bus: messages, topics, permissions, reliable delivery and the broker back ends."""

from .messages import Body, Limits, Malformed, Message, Say
from .permissions import Login

__all__ = ["Body", "Limits", "Login", "Malformed", "Message", "Say"]
