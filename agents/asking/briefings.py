"""What a human and an assistant are told before a run starts."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from .messages import ChatLine, Question, Said

HISTORY_PHASE = "history"
"""Humans say their chats again, and tell their assistants."""
INDEX_PHASE = "index"
"""Assistants fill their fuzzy memories."""
WORK_PHASE = "work"
"""Humans ask their questions."""

PROMPT_FOLDER = Path(__file__).with_name("prompts")
"""The study's prompts. A briefing's `prompts` replace them by name."""
UNCHECKED_PROMPT_FOLDER = Path(__file__).with_name("baselines") / "prompts"
"""Those that are used only with `checks = false`."""


class ProtocolSettings(BaseModel):
    """The settings that every assistant follows. Each is a key of the scenario."""

    infonav: bool = True
    recursion: bool = True
    clear_memory: bool = True
    fuzzy_memory: bool = True
    consensus: bool = True
    ask_human: bool = True
    tools: bool = True
    privacy: bool = False
    stretch: int = Field(default=8, ge=2)
    """How many lines of chat one summary covers."""
    routing: Literal["memory", "random"] = "memory"
    max_depth: int = Field(default=3, ge=0)
    max_turns: int = Field(default=4, ge=1)
    max_people: int = Field(default=20, ge=1)
    max_lines: int = Field(default=30, ge=1)
    """How many lines of one search a model may read."""
    newcomer_deadline: float = Field(default=10, gt=0)
    """How many seconds an external client has for each answer."""


class SharedLines(BaseModel):
    """An index of lines that several people have, as a file in the assistant's folder."""

    file: str
    friends: list[str]
    """Those of its friends who have them too."""
    private: bool


class AssistantBriefing(BaseModel):
    """All that an assistant knows at the start."""

    person: str
    human: str | None = None
    """The node of its human. The one assistant of a pooled run has none."""
    friends: dict[str, str] = {}
    """Each friend's assistant, and the friend's name."""
    lines: list[ChatLine] = []
    """The person's history, where it is preloaded and not replayed."""
    shared: list[SharedLines] = []
    """The rest of it, where the chats are large."""
    knows_days: bool = False
    """Whether the lines have dates to search by. A briefing of format 1 lacks it."""
    looks_twice: bool = False
    """Whether fuzzy memory looks again at the lines of a person whom a search names. Format 1 lacks it too."""
    reranker: str | None = None
    reads_around: bool = False
    """Whether the reranker first reads each line among its neighbours. Older runs go on without."""
    protocol: ProtocolSettings = ProtocolSettings()
    model: str | None = None
    checks: bool = False
    """Whether code checks the model's replies. A briefing of format 1 lacks it."""
    embedder: str | None = None
    prompts: dict[str, str] = {}


class ChatScript(BaseModel):
    """A human's side of a chat to replay. A null in `script` is the friend's turn."""

    friend: str
    opens: bool
    """This human speaks first."""
    script: list[Said | None]


class AskingHumanBriefing(BaseModel):
    """All that a human knows at the start."""

    person: str
    assistant: str
    questions: dict[str, Question] = {}
    """By conversation."""
    chats: dict[str, ChatScript] = {}
    """By the friend's node. A chat with oneself is under one's own."""
    notes: list[str] = []
    """What this human knows that is in no chat."""
    patience: int = 3
    """How many of the assistant's questions they answer in one conversation."""
    lobby: str | None = None
    """The node through which a real person plays this human."""
    stand_ins: dict[str, str | None] = {}
    """The agents that may take that person's place, each with its model node, or with null for the rules."""
    model: str | None = None
    prompts: dict[str, str] = {}
