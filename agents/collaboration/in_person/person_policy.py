"""The human as a real person, who sees the chat and the editor on a page that the lobby serves."""

import math
from collections.abc import Awaitable, Callable

from ....broker import Say
from ...agent import Briefing
from ...conversation import Conversation
from ...people import Attend, Move
from ..briefings import RULES, HumanMemberBriefing
from ..member import await_event
from ..messages import Action, Edit, Finish, Leave, StandIn, Wait
from ..view import View
from .line_changes import keep_own_changes
from .screen import Screen

_Choose = Callable[[Conversation, View], Awaitable[tuple[Action, int | None]]]


class PersonHumanPolicy:
    """Takes the human's actions from a person, until the lobby gives their seat to a stand-in.

    A person may speak at any moment, so this never tells the workspace that they wait. `simulated` makes a stand-in's
    policy from its model node, or from None for the rules.
    """

    def __init__(
        self,
        talk: Conversation,
        briefing: Briefing,
        settings: HumanMemberBriefing,
        simulated: Callable[[str | None], _Choose],
    ) -> None:
        self._settings = settings
        self._deadline = briefing.deadline
        self._screen = Screen(talk, briefing, settings)
        self._simulated = simulated
        self._stand_in: _Choose | None = None
        self._moves_made = 0

    async def __call__(self, talk: Conversation, view: View) -> tuple[Action, int | None]:
        """The person's next action, and their rating if they gave one."""
        if not self._stand_in:
            await self._screen.show(talk, view)
        while not self._stand_in:
            move = await self._next_move(talk, view)
            if move.action == "agent":
                self._hand_over(talk, view, move.text)
            elif action := self._action_of(move, view):
                return action, None if isinstance(action, Wait) else move.rating
        return await self._stand_in(talk, view)

    async def _next_move(self, talk: Conversation, view: View) -> Move:
        attend = Attend(desk=talk.id, number=self._moves_made)
        self._moves_made += 1
        # The workspace's deadline ends a task that the person is silent in.
        next_move = talk.request(self._settings.lobby or "", attend, Move, timeout=math.inf)
        return await talk.first(next_move, self._show_events_until_the_end(talk, view))

    async def _show_events_until_the_end(self, talk: Conversation, view: View) -> Move:
        while not view.end:
            await await_event(talk, view, self._deadline)
            await self._screen.show(talk, view)
        return Move(action="none")

    def _hand_over(self, talk: Conversation, view: View, name: str) -> None:
        model = self._settings.stand_ins.get(name)
        talk.log(StandIn(name=name if model else RULES, round=len(view.contributions)))
        self._stand_in = self._simulated(model)

    def _action_of(self, move: Move, view: View) -> Action | None:
        """None for an edit that changes nothing, as when Save was pressed twice."""
        if move.action == "say":
            return Say(text=move.text)
        if move.action == "edit" and self._settings.with_person:
            edit = _on_the_latest_version(move, view)
            return None if edit.text == view.draft else edit
        if move.action == "edit":
            return Edit(text=move.text, version=move.version)
        if move.action == "finish":
            return Finish()
        if move.action == "leave":
            return Leave()
        return Wait()


def _on_the_latest_version(move: Move, view: View) -> Edit:
    """A person types slowly, so changes that they began on an older version are carried over, and not refused."""
    texts = {0: ""} | {event.version: event.text for event in view.events if event.action == "edit"}
    if move.version == view.version or move.version not in texts:
        return Edit(text=move.text, version=move.version)
    return Edit(text=keep_own_changes(texts[move.version], move.text, view.draft), version=view.version)
