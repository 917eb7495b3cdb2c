"""What participants say to each other, what they note for the researcher, and what they are told."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

from ...broker import Body

Position = str | FiniteFloat
"""One of the choices, or a number."""
RuleName = Literal["degroot", "voter", "majority", "threshold", "naming"]
PolicyName = RuleName | Literal["model", "person"]


class Offer(BaseModel):
    """A fact, word for word, in answer to a neighbour's question."""

    question: str
    fact: str


class Statement(Body):
    """What a participant tells its neighbours in one round. With nothing but the round, it is silence."""

    round: int
    text: str | None = Field(default=None, exclude_if=not_)
    position: Position | None = Field(default=None, exclude_if=lambda position: position is None)
    """Its position after the round before. A model or a person gives it only to neighbours who follow a rule."""
    words: list[str] = Field(default_factory=list, exclude_if=not_)
    """In the naming game: the speaker's word, or all that the listener has."""
    asks: list[str] = Field(default_factory=list, exclude_if=not_)
    """With InfoNav: the open questions of its plan."""
    offers: list[Offer] = Field(default_factory=list[Offer], exclude_if=not_)
    """With InfoNav: its answers to the questions of the round before."""
    agent: str | None = Field(default=None, exclude_if=not_)
    """The stand-in that speaks in a person's seat."""


class Stance(Body):
    """A note of a participant's position after a round, or before any in round 0."""

    round: int
    position: Position | None
    """Null if a model's call failed or a person gave none."""
    why: str | None = Field(default=None, exclude_if=not_)
    """Its private reason, or why there is no position."""
    agent: str | None = Field(default=None, exclude_if=not_)
    """The stand-in whose position it is, in a person's seat."""


class Told(Body):
    """A note that an intervention has told a participant something."""

    round: int
    text: str


class Inquiry(Body):
    """A note of a participant's InfoNav plan, whenever it changes."""

    slots: dict[str, list[str]]
    """Each question, and the facts that came in answer to it."""


class Ties(BaseModel):
    """Whom a participant talks with in a round."""

    hears: dict[str, float] = {}
    """Each node, and the weight of its edge."""
    speaks_to: list[str] = []
    is_speaker: bool = False
    """In the naming game, whether it is the one of its pair who says a word."""


class Matter(BaseModel):
    """What is being discussed."""

    question: str = ""
    choices: list[str] = []
    """Without any, positions are numbers."""
    scale: tuple[float, float] | None = None
    """The lowest and the highest number, if there are such."""


class ParticipantBriefing(BaseModel):
    """What one participant is told."""

    name: str
    discussion: str
    """The conversation."""
    ends_item: bool = False
    """Whether it logs the discussion's `Result`. It decides nothing for the others."""
    matter: Matter
    rounds: int
    """How many it takes part in."""
    policy: PolicyName
    position: Position | None = None
    """Its position at the start. Without one, a model or a person is asked."""
    committed: bool = False
    threshold: float = 0.5
    persona: str = ""
    facts: list[str] = []
    """Shared and private ones, shuffled together."""
    told: dict[int, list[str]] = {}
    """What it learns before each round."""
    ties: dict[int, Ties] = {}
    """By the first round in which they hold."""
    names: dict[str, str] = {}
    """Each neighbour's name, by node."""
    shows_position: bool = False
    """Whether its statements give its position."""
    infonav: bool = False
    memory: int | None = None
    """How many of the latest rounds a model is shown."""
    model: str | None = None
    lobby: str | None = None
    stand_ins: dict[str, str | None] = {}
    """The models that may take a person's place, each with its node."""
    heeds_dropouts: bool = False
    """Whether it states no position that it failed to take, and closes a person's seat. Older runs go on without."""
    prompts: dict[str, str] = {}
    """The scenario's own versions of the prompts, by name."""
