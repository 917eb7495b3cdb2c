"""What the lobby stores: each seat with all that was sent to it, and each person who came."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from .messages import Ask, Response
from .screens import Move, TaskScreen
from .settings import Answers

STATE_FILE = "room.json"

WhyGone = Literal["left", "absent", "silent", "removed"]
"""A person pressed Leave, kept their page closed, let questions pass, or was removed by the experimenter."""
Ending = Literal["finished", "early"]
"""How a run stopped."""

# Stored runs have these fields under other names.
_STORED_NAMES = {
    "seats": "sitters",
    "started_groups": "started",
    "last_seen": "seen",
    "messages": "postings",
    "screens": "places",
    "screen": "desk",
}


class _Record(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda field: _STORED_NAMES.get(field, field), validate_by_name=True, serialize_by_alias=True
    )


class SeatMessage(_Record):
    """A text for the person in a seat. With `ask`, it is a question."""

    id: str
    text: str
    ask: Ask | None = None
    since: float | None = None
    """When the question was first there for the person to see, moved on by any time for which its clock stood."""
    response: Response | None = None


class ScreenState(_Record):
    """A task's screen as it is now, and the moves that the person has made on it."""

    screen: TaskScreen
    since: float
    """When the screen last changed."""
    moves: list[Move] = []
    posted: list[str] = []
    """The page's own keys for those moves, so that one that is posted twice counts once."""


class Participant(_Record):
    """Someone who agreed or declined to take part."""

    agreed: bool
    came_at: float
    node: str | None = None
    """Someone who declined at the shared link has no seat."""
    id: str | None = None
    """From their link."""
    posted: str | None = None
    """The page's own key for their agreement."""
    before: Answers | None = None
    after: Answers | None = None
    gone: WhyGone | None = None
    gone_at: float | None = None
    returns: int = 0
    """How often they were gone, were waited for and came back."""
    code: str | None = None
    """Their completion code, once they have reached the closing page."""
    was_away: bool = False
    """Their page was closed when they did, though not yet for long enough to lose the seat."""


class SeatState(_Record):
    """One seat: whether a person has it, and all that has been sent to it."""

    token: str
    """The secret part of the seat's link."""
    handed_out: bool = False
    """The shared link gave this seat to someone."""
    arrived: bool = False
    left: bool = False
    """Its person is gone, or none came."""
    is_awaited: bool = False
    """Its person is gone, and the group waits for them."""
    is_away: bool = False
    """Its page has stopped asking, as when a phone is locked."""
    is_over: bool = False
    """It will be sent nothing more that its person is to see."""
    stand_in: str | None = None
    """The agent that has taken it over."""
    missed: int = 0
    """How many questions in a row have passed while its page was open."""
    last_seen: float = 0
    messages: list[SeatMessage] = []
    screens: dict[str, ScreenState] = {}

    @property
    def is_free(self) -> bool:
        """Whether the seat is still waiting for a person."""
        return not (self.arrived or self.left)

    @property
    def is_occupied(self) -> bool:
        """Whether a person has arrived and is still there."""
        return self.arrived and not self.left

    @property
    def open_questions(self) -> list[SeatMessage]:
        """Those without a response, oldest first."""
        return [message for message in self.messages if message.ask and not message.response]

    def find_message(self, message_id: str) -> SeatMessage | None:
        """The message with this id, if the seat has been sent it."""
        return next((message for message in self.messages if message.id == message_id), None)


class LobbyState(_Record):
    """It is stored after each change, so that a restarted lobby has everyone in their seat."""

    v: int = 1
    seats: dict[str, SeatState]
    """By node, in order of group."""
    participants: dict[str, Participant] = {}
    """By the token of their link, in order of coming."""
    started_groups: set[str] = set()
    ended_groups: set[str] = set()
    """Those that a dropout has ended."""
    ending: Ending | None = None
    last_tick: float | None = None
    """When the clocks were last looked at."""
    version: int = 0
    """Grows with each change that must be stored or shown."""

    def person_in(self, node: str) -> Participant | None:
        """Whoever has or last had the seat, unless it has been made free again."""
        return self.participants.get(self.seats[node].token)
