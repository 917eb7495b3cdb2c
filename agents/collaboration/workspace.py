"""The workspace: it owns the editor and the tools, and puts the members' actions in the order that they arrive."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...broker import Say
from ..agent import Agent, Briefing, Work
from ..conversation import CallFailed, Conversation, NoReply
from ..notes import Result
from .briefings import Assignment, WorkspaceBriefing
from .messages import Acknowledge, Action, Begin, Edit, End, Event, Finish, Leave, LookedUp, LookUp, Side, Use, Wait
from .tasks.opening import instance_of
from .tasks.toolbox import Toolbox, as_text, describe_tool, refusal_of, use_tool
from .workspace_state import BOTH_SIDES, WorkspaceState

_MOST_BYTES_PER_CHARACTER = 7
"""Of a result in a message: six for an escape in JSON, and one to leave room for the rest."""


class Workspace(Agent):
    """Hosts each of its tasks for one human and one agent, and logs how it ended."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._settings = WorkspaceBriefing.model_validate(briefing.content)
        self._toolbox: Toolbox = instance_of(self._settings.domain_class or self._settings.domain)
        self._toolbox.shared = self._settings.data
        self._toolbox.folder = folder
        self._kinds: list[type[Action | Acknowledge]] = [Say, Use, Edit, Wait, Finish, Leave]
        if self._settings.with_person:
            self._kinds.append(Acknowledge)

    def agenda(self, phase: str) -> Mapping[str, Work]:
        """A conversation for each task."""
        return {conversation: partial(self._host, task) for conversation, task in self._settings.tasks.items()}

    async def converse(self, talk: Conversation) -> None:
        """Answers a `LookUp`. An action that crosses its task's `End` stays in the trace, and changes nothing."""
        conversation, is_aside, _ = talk.id.partition("/")
        task = self._settings.tasks.get(conversation)
        if task and is_aside:
            await self._look_up_for_the_human(talk, task)
        elif task:
            talk.arrived(*self._kinds)

    async def _host(self, task: Assignment, talk: Conversation) -> None:
        members = self._settings.members.values()
        begin = Begin(
            domain=self._settings.domain,
            request=task.request,
            form=self._toolbox.form,
            tools=[describe_tool(function) for function in self._toolbox.tools()],
            max_actions=self._settings.max_actions,
        )
        for node in members:
            await talk.send(node, begin)
        state = WorkspaceState(self._settings.max_actions)
        while not state.ended_by:
            await self._serve_next_action(talk, task, state)
        for node in members:
            await talk.send(node, End(ended_by=state.ended_by), last=True)
        talk.log(Result(outcome={"ended_by": state.ended_by, "problems": state.problems}))

    async def _serve_next_action(self, talk: Conversation, task: Assignment, state: WorkspaceState) -> None:
        expiry = talk.now + self.briefing.deadline
        try:
            side, action = await talk.first(*(self._next_action(talk, side) for side in BOTH_SIDES))
        except NoReply as error:
            state.ended_by = "deadline" if talk.now >= expiry else "gone"
            state.problems.append(str(error))
            return
        result = await self._call_tool(talk, task, action) if isinstance(action, Use) else ""
        for event, audience in state.apply(side, action, result):
            await self._publish(talk, event, audience)

    async def _next_action(self, talk: Conversation, side: Side) -> tuple[Side, Action | Acknowledge]:
        return side, await talk.expect(*self._kinds, sender=self._settings.members[side])

    async def _publish(self, talk: Conversation, event: Event, audience: tuple[Side, ...]) -> None:
        # A tool's result is in the trace once, in the copy that its caller is sent.
        logged = event.model_copy(update={"text": ""}) if event.call else event
        talk.log(logged)
        for side in audience:
            await talk.send(self._settings.members[side], event)

    async def _call_tool(self, talk: Conversation, task: Assignment, call: Use) -> str:
        if refusal := refusal_of(self._toolbox, call):
            return refusal
        try:
            return await talk.call(str, self._use_tool, task.data, call)
        except CallFailed as error:
            return f"Error: {error}".replace(self._use_tool.__name__, call.tool, 1)

    def _use_tool(self, data: Any, call: Use) -> str:
        result = use_tool(self._toolbox, data, call)
        return _within_limit(result, self.briefing.limits.max_message_bytes)

    async def _look_up_for_the_human(self, talk: Conversation, task: Assignment) -> None:
        request = await talk.expect(LookUp, sender=self._settings.members["human"])
        found = await talk.call(object, self._toolbox.look_up, task.data, request.draft)
        await talk.reply(request, LookedUp(text=as_text(found or "")), last=True)


def _within_limit(result: str, max_message_bytes: int) -> str:
    room = max_message_bytes // _MOST_BYTES_PER_CHARACTER
    return result if len(result) <= room else f"{result[:room]}\n[The rest is cut. Ask for less.]"
