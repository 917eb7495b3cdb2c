"""A task's screen, on which a person chats with an agent and edits a shared text, and their moves on it."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...broker import Body


class Line(BaseModel):
    """One line of the chat on a `TaskScreen`: by the person (`me`), by their partner (`them`), or a notice."""

    by: Literal["me", "them", "system"]
    text: str


class Change(BaseModel):
    """One line that a `Version` added, removed or reworded."""

    at: int
    """How many lines of the version come before it."""
    under: str = ""
    """The heading that it is under."""
    old: str | None = None
    new: str | None = None
    undoes: bool = Field(default=False, exclude_if=not_)
    """The partner dropped or changed a line of the person's, or brought back one that they had deleted."""


class Version(BaseModel):
    """One version of the shared text. Taking back its changes, the last first, gives the version before it."""

    number: int
    by: Literal["me", "them"]
    restores: int | None = None
    """The earlier version to which the person went back with it."""
    changes: list[Change] = []


class TaskScreen(Body):
    """A chat and a shared text, on which the person may act at any time. Each message is the screen's whole state."""

    model_config = ConfigDict(title="Desk")
    kind = "desk"

    id: str
    revision: int
    """Of two messages for one screen, the higher counts."""
    title: str
    advice: str = ""
    """What the person is asked to do."""
    private: list[str] = []
    """What only this person knows."""
    lines: list[Line] = []
    """The chat."""
    text: str = ""
    """The shared text."""
    saved: str | None = None
    """The person's last edit that stood. A page may miss that version, and must not take it for unsaved work."""
    version: int = 0
    """Of the shared text."""
    versions: list[Version] = Field(default=[], exclude_if=not_)
    """The latest ones up to `version`, oldest first."""
    editable: bool = False
    deadline: float | None = Field(default=None, exclude_if=not_)
    """The seconds without any action after which the task ends."""
    moves_left: int | None = Field(default=None, exclude_if=not_)
    """The task ends with the last of so many messages and edits of the person."""
    status: str = ""
    """A line under the chat, such as what the partner is doing."""
    closed: bool = False
    """The task is over, and takes no more moves."""
    last: bool = Field(default=False, exclude_if=not_)
    """No other task follows, so once this one is closed the person goes on to the closing page."""


Desk = TaskScreen
"""The older name of `TaskScreen`."""


class Attend(Body):
    """Asks for the person's move with this number on a screen, counting from 0, whenever they make it."""

    desk: str
    """The `id` of the `TaskScreen`."""
    number: int


class Move(Body):
    """What a person did on a `TaskScreen`, in reply to `Attend`.

    `none` means that the screen was closed first, and `agent` that the seat has gone to the stand-in named in `text`.
    """

    action: Literal["say", "edit", "finish", "leave", "none", "agent"]
    text: str = ""
    version: int = 0
    """Of the text that an edit changes."""
    rating: int | None = Field(default=None, ge=1, le=5)
    """The progress that the person saw since they last wrote."""
    seconds: float | None = None
    """Since the screen last changed."""
