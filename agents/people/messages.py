"""What a seat and the lobby say to each other, and what the lobby's briefing holds."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...broker import Body


class Show(Body):
    """Text for the person in the sender's seat."""

    text: str
    confirm: bool = False
    """The lobby replies once it has stored this."""


class Ask(Body):
    """A question for the person in the sender's seat. With `whole_number`, the reply must be in that range."""

    text: str
    whole_number: tuple[int, int] | None = None
    seconds: float
    """How long they have, from when it is put to them."""


class Response(Body):
    """The reply to an `Ask`. Null text with the status `ok` means that the person chose to say nothing."""

    status: Literal["ok", "deadline", "left"]
    text: str | None = None
    seconds: float | None = None
    """How long the person took."""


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
    """The seconds for which a page may be closed before its person counts as gone."""
    wait: float = Field(default=1800, gt=0)
    """The seconds for which a seat waits for a person."""
    listen: str = "127.0.0.1"
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s?#]+(/[^\s?#]*)?$")


class PersonSeat(BaseModel):
    """A seat that a person takes."""

    group: str
    """Nobody in a group is asked anything until all its seats are taken."""
    label: str
    """The seat's name on the page."""
    token: str
    """The secret part of the seat's private link."""


class LobbyBriefing(BaseModel):
    """What the lobby is told: where to listen, and which seats are for people."""

    settings: LobbySettings
    host: str
    port: int
    token: str
    """Of the shared link, which hands out the free seats."""
    chairs: dict[str, PersonSeat]
    """The seats that people take, by node."""

    @property
    def url(self) -> str:
        """The address that every link starts with, without a slash at its end."""
        host = "127.0.0.1" if self.host == "0.0.0.0" else self.host
        return (self.settings.public_url or f"http://{host}:{self.port}").rstrip("/")
