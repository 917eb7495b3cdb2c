"""What the workspace, the human and the agent are each told before a run starts."""

from operator import not_
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from .messages import Side
from .tasks.task import HiddenFact

STRATEGIES = ("autonomous", "one-stage", "two-stage", "selective")
"""The bundled agents, which differ in whether and when they talk to the human."""

MAX_OPTIONS = 20
"""How many restaurants, attractions and stays of a city a guided model is shown, unless the scenario says."""

FORMAT = 2
"""Of the members' briefings."""

RULES = "rules"
"""The name of the scripted human as a stand-in for a person."""

Persona = Literal["answers", "feedback", "edits"]
"""How much the human does: only answers questions, also gives feedback, or also edits the draft."""

COLUMN_TOPIC = "column"
"""In analysis, the topic of a fact that describes a column. Its value is the column's name."""
TABLE_TOPIC = "table"
"""In analysis, the topic of a fact that describes a table."""
KNOWLEDGE_TOPIC = "knowledge"
"""In analysis, the topic of a fact about the field that the data come from."""


class Assignment(BaseModel):
    """A task, as its workspace knows it."""

    request: str
    data: Any = Field(default=None, validation_alias=AliasChoices("data", "tables"))
    """The task's own, for the tools. Format 1 calls it `tables`."""


class WorkspaceBriefing(BaseModel):
    """A workspace's members, its tasks and the data behind its tools."""

    domain: str
    domain_class: str | None = None
    """For a kind of task that is not bundled, its `Domain`."""
    members: dict[Side, str]
    """The node on each side."""
    max_actions: int
    tasks: dict[str, Assignment]
    """By conversation."""
    data: Any
    """What the tools search in every task."""
    with_person: bool = Field(default=False, exclude_if=not_)
    """Whether it passes on the agent's `Acknowledge`."""


class MemberBriefing(BaseModel):
    """What either member is told of who decides for it."""

    format: int = 1
    """A member of format 1 keeps to that format's policy, so that its journal can be replayed."""
    domain_class: str | None = None
    """For the rules, in a kind of task that is not bundled: its `Domain`."""
    model: str | None = None
    prompts: dict[str, str] = {}
    with_person: bool = Field(default=False, exclude_if=not_)
    """Whether the human is a real person, who gets all of `in_person`. False in the runs of earlier releases."""


class HumanMemberBriefing(MemberBriefing):
    """What the human knows, how it behaves, and who decides for it: a person, a model or else the rules."""

    facts: dict[str, list[HiddenFact]] = {}
    """By conversation."""
    persona: Persona | None = None
    """None beside an autonomous agent, where the human takes no part."""
    patience: int | None = None
    """The human leaves after this many bad rounds in a row."""
    lobby: str | None = None
    stand_ins: dict[str, str | None] = Field(default={}, exclude_if=not_)
    """Who may take a person's place, by name: a model node, or None for the rules."""


class AgentMemberBriefing(MemberBriefing):
    """The agent's strategy, and the model that follows it. Without a model, the rules do."""

    strategy: str
    guided: bool = False
    """Whether the model drafts a travel plan by choosing among what the tools found."""
    max_options: int = MAX_OPTIONS
