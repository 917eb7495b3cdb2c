"""The rules of a workspace in one task: who hears what, which edits stand, and when it ends. No I/O."""

from collections import Counter
from typing import Any, NamedTuple

from ...broker import Say
from .messages import Acknowledge, Action, Edit, Ending, Event, Finish, Leave, Side, Use, Wait

BOTH_SIDES: tuple[Side, ...] = ("human", "agent")

_MAX_CHARACTERS = 20_000
_MAX_ACKNOWLEDGED_CHARACTERS = 1000
_ACKNOWLEDGEMENTS_PER_ACTION = 3
_NUDGE = "Everyone is waiting. Act, or the task ends."


class AddressedEvent(NamedTuple):
    """An event, and who is to be told of it."""

    event: Event
    audience: tuple[Side, ...]


class WorkspaceState:
    """Turns the members' actions into events, until `ended_by` is set.

    When both members wait they get one nudge, and if both wait again the task ends.
    """

    def __init__(self, max_actions: int) -> None:
        self.version = 0
        self.ended_by: Ending | None = None
        self.problems: list[str] = []
        """Each time that a member could not decide."""
        self._max_actions = max_actions
        self._actions_taken = Counter[Side]()
        self._acknowledgements_left = _ACKNOWLEDGEMENTS_PER_ACTION * max_actions
        self._event_count = 0
        self._last_told = dict.fromkeys(BOTH_SIDES, 0)
        """The number of the latest event that each member was sent."""
        self._waiting: dict[Side, Wait] = {}
        # Each of these happens at most once between two actions.
        self._nudged = False
        self._announced_agents_wait = False

    def apply(self, by: Side, action: Action | Acknowledge, result: str = "") -> list[AddressedEvent]:
        """Take a member's action, and return the events to send. `result` is the tool's, if the action calls one."""
        if isinstance(action, Wait):
            return self._wait(by, action)
        if isinstance(action, Acknowledge):
            return self._acknowledge(by, action)
        if isinstance(action, Finish | Leave):
            gave_up = isinstance(action, Leave) and by == "human"
            self.ended_by = "left" if gave_up else by
            return []
        self._count_action(by)
        if isinstance(action, Use):
            return [self._tell((by,), by=by, action="use", text=result, call=action)]
        if reason := self._reason_to_refuse(action):
            return [self._tell((by,), by=by, action="refusal", text=reason)]
        if isinstance(action, Edit):
            self.version += 1
        return [self._tell(BOTH_SIDES, by=by, action=action.kind, text=action.text)]

    def _acknowledge(self, by: Side, acknowledgement: Acknowledge) -> list[AddressedEvent]:
        """It is free, and so it is bounded."""
        if by != "agent" or not self._acknowledgements_left:
            return []
        self._acknowledgements_left -= 1
        text = acknowledgement.text[:_MAX_ACKNOWLEDGED_CHARACTERS]
        return [self._tell(("human",), by=by, action="say", text=text, acknowledges=True)]

    def _count_action(self, by: Side) -> None:
        self._actions_taken[by] += 1
        self._nudged = False
        self._announced_agents_wait = False
        if self._actions_taken[by] >= self._max_actions:
            self.ended_by = "max_actions"

    def _reason_to_refuse(self, action: Say | Edit) -> str | None:
        if len(action.text) > _MAX_CHARACTERS:
            return f"That text is over the limit of {_MAX_CHARACTERS:,} characters."
        if isinstance(action, Edit) and action.version != self.version:
            return f"That edit changes version {action.version}, but the editor is at version {self.version}."
        if isinstance(action, Say) and not action.text.strip():
            return "That message is empty."
        return None

    def _wait(self, by: Side, wait: Wait) -> list[AddressedEvent]:
        if wait.problem:
            self.problems.append(f"{by}: {wait.problem}")
        if wait.seen is not None and wait.seen < self._last_told[by]:  # an event is on its way, and will wake it
            return []
        self._waiting[by] = wait
        if by == "agent" and not self._announced_agents_wait:
            self._announced_agents_wait = True
            return [self._tell(("human",), by=by, action="wait")]
        if len(self._waiting) < len(BOTH_SIDES):
            return []
        if not self._nudged:
            self._nudged = True
            return [self._tell(BOTH_SIDES, by="workspace", action="nudge", text=_NUDGE)]
        could_not_decide = any(waiting.problem for waiting in self._waiting.values())
        self.ended_by = "model_failed" if could_not_decide else "stalled"
        return []

    def _tell(self, audience: tuple[Side, ...], **fields: Any) -> AddressedEvent:
        """The next event, with these fields. Whoever is told of it no longer waits."""
        self._event_count += 1
        for side in audience:
            self._last_told[side] = self._event_count
            self._waiting.pop(side, None)
        return AddressedEvent(Event(number=self._event_count, version=self.version, **fields), audience)
