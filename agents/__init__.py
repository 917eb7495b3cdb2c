"""What runs inside a node: the runtime and its journal, the model node and every role."""

from ..broker import Body, Say
from .agent import Agent, Briefing
from .conversation import CallFailed, Conversation, NoReply
from .host import run_node
from .notes import Result

__all__ = ["Agent", "Body", "Briefing", "CallFailed", "Conversation", "NoReply", "Result", "Say", "run_node"]
