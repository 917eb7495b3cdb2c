"""What humans and assistants say to each other, and what their briefings hold."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ...broker import Body
from .plan import Fact, Slot

HISTORY, INDEX, WORK = "history", "index", "work"
"""The phases of a run."""

Basis = Literal["retrieved", "computed", "reasoned"]


class Line(BaseModel):
    """One row of the chat file, as one of the two people in it knows it."""

    row: int
    line: int
    chat: str
    """Whom the chat is with."""
    speaker: str
    text: str
    time: str | None = None
    to: str = ""
    room: str | None = None
    """A channel or a thread. By default each chat is a room."""
    private: bool = False


class Said(Body):
    """A line of the history, said again by its speaker."""

    kind = "say"

    text: str
    row: int
    line: int
    time: str | None = None
    room: str | None = None
    private: bool = False


class Tell(Body):
    """A human passes lines on to their own assistant."""

    lines: list[Line]


class Noted(Body):
    """The lines are in the assistant's memory."""


class Question(Body):
    """Any neighbour of an assistant may ask. `partner` is another assistant to work it out with."""

    text: str = Field(pattern=r"\S", max_length=10_000)
    partner: str | None = None
    relayed: bool = False
    """A human passes it on for somebody else, who will see the answer."""


class Answer(Body):
    """The reply to a question. `text` is null when nothing supports an answer."""

    text: str | None = None
    evidence: list[Any] = []
    """Rows of the chat file, best first."""
    facts: list[Fact] = []
    basis: Basis | None = None
    limits: list[str] = []
    """The settings that ended the search somewhere while a friend was still unasked."""


class Reach(BaseModel):
    """How far a request may spread."""

    path: list[str]
    """The nodes that it has come through, the sender last."""
    depth: int
    budget: int
    """How many more requests the receiver may cause."""
    asked: dict[str, int] = {}
    """Assistants that have had these slots, and at what depth. A shorter path may ask one again, to get further."""


class Request(Body):
    """To a friend's assistant: only the slots that are missing, not the question behind them."""

    slots: list[Slot]
    reach: Reach


class Findings(Body):
    """The reply to a request or a turn."""

    slots: list[Slot]
    spent: int = 0
    limits: list[str] = []
    asked: dict[str, int] = {}


class Turn(Body):
    """To the partner: the plan so far. The last turn has a `reach`, for slots that neither could fill."""

    question: str
    slots: list[Slot]
    reach: Reach | None = None


class Setback(Body):
    """A note: a step gave nothing because a model or a friend did not reply."""

    step: str
    reason: str


class Protocol(BaseModel):
    """The settings that every assistant follows."""

    infonav: bool = True
    recursion: bool = True
    clear_memory: bool = True
    fuzzy_memory: bool = True
    consensus: bool = True
    ask_human: bool = True
    tools: bool = True
    privacy: bool = False
    stretch: int = Field(default=8, ge=2)
    routing: Literal["memory", "random"] = "memory"
    max_depth: int = Field(default=3, ge=0)
    max_turns: int = Field(default=4, ge=1)
    max_people: int = Field(default=20, ge=1)
    newcomer_deadline: float = Field(default=10, gt=0)


class AssistantBriefing(BaseModel):
    person: str
    human: str | None = None
    friends: dict[str, str] = {}
    """Each friend's assistant, and the friend's name."""
    lines: list[Line] = []
    protocol: Protocol = Protocol()
    model: str | None = None
    embedder: str | None = None
    prompts: dict[str, str] = {}


class Chat(BaseModel):
    """A human's side of a chat to replay. A null in `script` is the friend's turn."""

    friend: str
    opens: bool
    script: list[Said | None]


class HumanBriefing(BaseModel):
    person: str
    assistant: str
    questions: dict[str, Question] = {}
    """By conversation."""
    chats: dict[str, Chat] = {}
    """By the friend's node. A chat with oneself is under one's own."""
    notes: list[str] = []
    patience: int = 3
    lobby: str | None = None
    model: str | None = None
    prompts: dict[str, str] = {}
