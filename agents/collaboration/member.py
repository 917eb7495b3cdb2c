"""What the human and the agent have in common: each acts when it likes, and catches up on all that it missed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any

from ...broker import Say
from ..agent import Agent
from ..conversation import Conversation, NoReply
from ..model import ModelFailed
from .messages import Action, Begin, Edit, End, Event, Finish, Leave, Side, Wait
from .view import View

Policy = Callable[[Conversation, View], Coroutine[Any, Any, Action]]
"""Chooses the next action. One is made for each task, so it may keep state. It may raise `ModelFailed`."""


async def hear(talk: Conversation, view: View, deadline: float) -> None:
    """Wait for the next event, and merge it into the view with any that came behind it."""
    workspace = view.begin.envelope.sender
    # The teammate may spend a deadline on each of its actions without this member hearing of any.
    view.take(await talk.expect(Event, End, sender=workspace, timeout=deadline * (view.begin.max_actions + 2)))
    _catch_up(talk, view)


def _catch_up(talk: Conversation, view: View) -> None:
    for message in talk.arrived(Event, End, sender=view.begin.envelope.sender):
        view.take(message)


class Member(Agent, ABC):
    """Extend this to put your own agent in a workspace."""

    side: Side = "agent"

    @abstractmethod
    def policy(self, talk: Conversation, view: View) -> Policy:
        """Called as a task begins."""

    async def closing(self, talk: Conversation, view: View) -> None:
        """Called once the task has ended."""

    async def converse(self, talk: Conversation) -> None:
        view = View(await talk.expect(Begin), self.side)
        policy = self.policy(talk, view)
        try:
            while not view.end:
                try:
                    seen, action = view.seen, await policy(talk, view)
                except ModelFailed as error:
                    seen, action = view.seen, Wait(problem=str(error))
                await self._act(talk, view, action, seen)
        except NoReply:  # the workspace is gone, which the run records
            return
        await self.closing(talk, view)

    async def _act(self, talk: Conversation, view: View, action: Action, seen: int) -> None:
        _catch_up(talk, view)
        if view.end:
            return
        if isinstance(action, Say | Edit):
            view.answered = seen
        taken = view.actions
        action = action.model_copy(update={"seen": seen}) if isinstance(action, Wait) else action
        await talk.send(view.begin.envelope.sender, action)

        def settled() -> bool:
            if isinstance(action, Wait):
                return view.seen > seen
            return view.actions > taken and not isinstance(action, Finish | Leave)

        while not (view.end or settled()):
            await hear(talk, view, self.briefing.deadline)
