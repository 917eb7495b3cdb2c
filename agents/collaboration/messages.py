"""What a workspace and its two members say to each other, and what their briefings hold."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ...broker import Body, Say

Domain = Literal["travel", "analysis"]
Side = Literal["human", "agent"]
Persona = Literal["answers", "feedback", "edits"]
Ending = Literal["human", "agent", "left", "max_actions", "stalled", "model_failed", "deadline", "gone"]

AGENTS = ("autonomous", "one-stage", "two-stage", "selective")
BAD_BELOW = 3


class Tool(BaseModel):
    name: str
    about: str
    arguments: list[str]


class Begin(Body):
    """A task starts. Both members are told the same."""

    domain: Domain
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
        return f"{self.tool}({', '.join(f'{name}={value}' for name, value in self.arguments.items())})"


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


class End(Body):
    ended_by: Ending


class Progress(Body):
    """The human's private note on a round that it is closing. Rounds count from 0."""

    round: int = Field(ge=0)
    rating: int = Field(ge=1, le=5)


class Scratchpad(Body):
    """The agent's private notes, whenever they change."""

    text: str


class Fact(BaseModel):
    """One thing that only the human knows."""

    topic: str
    text: str
    plainly: str | None = None
    """The same in other words, for when it was not understood."""
    value: Any = None


class Assignment(BaseModel):
    """A task, as its workspace knows it."""

    request: str
    tables: dict[str, str] = {}
    """For analysis: each table's name in SQL, and its key in the workspace's data."""


class WorkspaceBriefing(BaseModel):
    domain: Domain
    members: dict[Side, str]
    max_actions: int
    tasks: dict[str, Assignment]
    """By conversation."""
    data: dict[str, Any]
    """What the tools search."""


class HumanBriefing(BaseModel):
    facts: dict[str, list[Fact]] = {}
    """By conversation."""
    persona: Persona | None = None
    """None beside an autonomous agent, where the human takes no part."""
    patience: int | None = None
    model: str | None = None
    lobby: str | None = None
    prompts: dict[str, str] = {}


class AgentBriefing(BaseModel):
    strategy: str
    model: str | None = None
    prompts: dict[str, str] = {}
