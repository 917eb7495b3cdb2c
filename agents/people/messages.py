"""What a seat and the lobby say to each other, and what the lobby's briefing holds."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...broker import Body


class Show(Body):
    """Text for the person in the sender's seat."""

    text: str


class Ask(Body):
    """A question for that person. With `whole_number`, the reply must be one in that range."""

    text: str
    whole_number: tuple[int, int] | None = None
    seconds: float
    """How long they have, from when it is put to them."""


class Response(Body):
    """Null text with the status `ok` means that they chose to say nothing."""

    status: Literal["ok", "deadline", "left"]
    text: str | None = None
    seconds: float | None = None


class Responded(Body):
    """The lobby's note on one question."""

    node: str
    question: str
    response: Response


class LobbySettings(BaseModel):
    """The `[lobby]` table of a scenario."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    instructions: str = ""
    consent: str = ""
    grace: float = Field(default=60, gt=0)
    wait: float = Field(default=1800, gt=0)
    listen: str = "127.0.0.1"
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s?#]+(/[^\s?#]*)?$")


class Chair(BaseModel):
    """A seat that a person takes."""

    group: str
    """Nobody in a group is asked anything until all its chairs are taken."""
    label: str
    token: str


class LobbyBriefing(BaseModel):
    settings: LobbySettings
    host: str
    port: int
    token: str
    """Of the shared link, which hands out the free chairs."""
    chairs: dict[str, Chair]

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host == "0.0.0.0" else self.host
        return (self.settings.public_url or f"http://{host}:{self.port}").rstrip("/")
