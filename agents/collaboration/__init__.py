"""Collaborative effort scaling: a workspace, a human and an agent, and what they say to each other."""

from .member import Member
from .messages import Action, Begin, Edit, End, Event, Finish, Use, Wait
from .view import View

__all__ = ["Action", "Begin", "Edit", "End", "Event", "Finish", "Member", "Use", "View", "Wait"]
