"""What a workspace and its two members say to each other."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from ...broker import Body, Say

Side = Literal["human", "agent"]
"""Which of the two members."""
Ending = Literal["human", "agent", "left", "max_actions", "stalled", "model_failed", "deadline", "gone"]
"""Why a task ended. `human` and `agent` name the member who finished it."""

LOWEST_GOOD_RATING = 3
"""A round whose progress is rated below this is a bad one."""


class Tool(BaseModel):
    """A tool that a member may call with `Use`."""

    name: str
    about: str
    arguments: list[str]


class Begin(Body):
    """A task starts. Both members are told the same."""

    domain: str
    """`travel`, `analysis`, or the name of a researcher's own kind of task."""
    request: str
    form: str
    """How to write the result in the editor."""
    tools: list[Tool]
    max_actions: int


class Use(Body):
    """Call a tool."""

    tool: str
    arguments: dict[str, str] = {}

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self.arguments.items())
        return f"{self.tool}({arguments})"


class Edit(Body):
    """Replace the editor's text, if it is still at this version."""

    text: str
    version: int


class Wait(Body):
    """Nothing to do until the next event. It does not count if an event after `seen` is on its way."""

    seen: int | None = None
    problem: str | None = None
    """Why the member could not decide, if that is why it waits."""


class Finish(Body):
    """The result is good enough."""


class Leave(Body):
    """The human gives up."""


Action = Say | Use | Edit | Wait | Finish | Leave
"""What a member may send to its workspace."""


class Acknowledge(Body):
    """The agent tells a real person what it understood. This is no action, and the agent is sent no event for it."""

    text: str


class Event(Body):
    """Something happened in the workspace. Each `say`, `use` and `edit` brings its sender one, or a `refusal`."""

    number: int
    by: Side | Literal["workspace"]
    action: Literal["say", "use", "edit", "refusal", "wait", "nudge"]
    text: str = ""
    """The words, the tool's result, the editor's whole text, or the reason for a refusal."""
    version: int
    """Of the editor, after this event."""
    call: Use | None = None
    acknowledges: bool = Field(default=False, exclude_if=not_)
    """A `say` that passes on an `Acknowledge`."""


# The task is over. A docstring here would go into its published schema.
class End(Body):
    """The task is over. The workspace sends nothing after this."""

    ended_by: Ending


class LookUp(Body):
    """The human asks, on the side, for what it would look up about a draft. This is no action."""

    draft: str


class LookedUp(Body):
    """The workspace's answer to a `LookUp`."""

    text: str


class Progress(Body):
    """The human's private note on a round that it is closing. Rounds count from 0."""

    round: int = Field(ge=0)
    rating: int = Field(ge=1, le=5)


class StandIn(Body):
    """The human's note that the rules or a model have taken a person's place, for the rest of the task."""

    name: str
    round: int = Field(ge=0)
    """The one that was open. The stand-in rates it, and opens each later one."""


class Scratchpad(Body):
    """The agent's private notes, whenever they change."""

    text: str
