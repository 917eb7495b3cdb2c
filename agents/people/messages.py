"""What a seat and the lobby say to each other, and what the lobby's briefing holds."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from ...broker import Body
from .settings import LobbySettings


class Show(Body):
    """Text for the person in the sender's seat."""

    text: str
    confirm: bool = False
    """The lobby replies once it has stored this."""
    closes: bool = Field(default=False, exclude_if=not_)
    """Nothing more will come, so the person goes on to the closing page. Otherwise they do when the run ends."""


class Ask(Body):
    """A question for the person in the sender's seat. With `whole_number`, the reply must be in that range."""

    text: str
    whole_number: tuple[int, int] | None = None
    seconds: float
    """How long they have, from when it is put to them."""


class Response(Body):
    """The reply to an `Ask`. Null text with the status `ok` means that the person chose to say nothing."""

    status: Literal["ok", "deadline", "left", "ended", "agent"]
    """`ended` means that a dropout has ended the seat's group, and `agent` that the seat has gone to a stand-in."""
    text: str | None = None
    seconds: float | None = None
    """How long the person took."""
    agent: str | None = Field(default=None, exclude_if=not_)
    """The stand-in's name, from `Cast.stand_ins`."""


class Responded(Body):
    """The lobby's note on one question."""

    node: str
    question: str
    response: Response


class PersonSeat(BaseModel):
    """A seat that a person takes."""

    group: str
    """Nobody in a group is asked anything until all its seats are taken."""
    label: str
    """The seat's name on the page."""
    token: str
    """The secret part of the seat's private link."""
    agents: list[str] = []
    """The names of those who may stand in for the person."""
    knows: list[str] | None = None
    """The seats of its group whose names the person may be told. By default, all."""


class LobbyBriefing(BaseModel):
    """What the lobby is told: where to listen, and which seats are for people."""

    settings: LobbySettings
    host: str
    port: int
    token: str
    """Of the shared link, which hands out the free seats."""
    experimenter_token: str | None = None
    """Of the experimenter's page. Older runs have none."""
    chairs: dict[str, PersonSeat]
    """The seats that people take, by node."""

    @property
    def url(self) -> str:
        """The address that every link starts with, without a slash at its end."""
        host = "127.0.0.1" if self.host == "0.0.0.0" else self.host
        return (self.settings.public_url or f"http://{host}:{self.port}").rstrip("/")

    def link(self, token: str) -> str:
        """The whole address of the page with this token."""
        return f"{self.url}/{token}/"

    def group_of(self, node: str) -> list[str]:
        """The seats of `node`'s group, with its own."""
        group = self.chairs[node].group
        return [other for other, seat in self.chairs.items() if seat.group == group]

    def name_for(self, viewer: str, node: str) -> str | None:
        """What the person in the seat `viewer` is told to call the seat `node`, if they may know it."""
        knows = self.chairs[viewer].knows
        return self.chairs[node].label if knows is None or node in knows else None
