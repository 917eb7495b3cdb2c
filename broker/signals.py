"""What the launcher and the nodes tell each other on the `control` and `status` topics.

Orders are idempotent and each status is a whole state, so the launcher repeats an order until a status shows it.
"""

from operator import not_
from typing import Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from .messages import Body


class Start(Body):
    """Begin a phase. `number` counts the run's phases from 1."""

    phase: str
    number: int


class Pause(Body):
    """Stop the clock that deadlines run on. Messages keep flowing."""


class Resume(Body):
    """Start that clock again."""


class MaybeExternal(BaseModel):
    """A description of a node that says whether it is an external client. Files and messages spell that `plain`."""

    model_config = ConfigDict(serialize_by_alias=True)

    external: bool = Field(
        default=False, validation_alias=AliasChoices("plain", "external"), serialization_alias="plain"
    )
    """It is an MQTT client that the launcher does not run. It neither numbers nor acknowledges messages."""

    @property
    def plain(self) -> bool:
        """The older name of `external`."""
        return self.external

    @plain.setter
    def plain(self, external: bool) -> None:
        self.external = external


class Peer(MaybeExternal):
    """What a node knows of a neighbour."""

    role: str
    gone: bool = False
    """It has left or kept crashing, and nobody should wait for it."""
    only: Literal["hears", "speaks"] | None = Field(default=None, exclude_if=not_)
    """On a one-way edge, what the neighbour does."""

    @property
    def can_hear(self) -> bool:
        """Whether the node may write to it."""
        return self.only != "speaks"

    @property
    def can_speak(self) -> bool:
        """Whether it may write to the node."""
        return self.only != "hears"


class Neighbour(Body):
    """A neighbour has come or gone. `number` counts such notices to this node from 1."""

    node: str
    peer: Peer
    number: int


class Stop(Body):
    """Finish the trace and exit."""

    finished: bool = False
    """The run will not be resumed, so a message that is still unread never will be read."""


class Report(Body):
    """Send a status that has the node's `activity`, and probe the readers that are behind."""


Order = Start | Pause | Resume | Neighbour | Stop | Report
"""Whatever the launcher may send to a node."""
ORDERS: dict[str, type[Order]] = {order.kind: order for order in (Start, Pause, Resume, Neighbour, Stop, Report)}
"""Each order's class, by its kind."""


class OpenWait(BaseModel):
    """A message that a node is waiting for."""

    conversation: str
    kinds: list[str]
    sender: str | None
    """None if it may come from any neighbour."""


class Unread(BaseModel):
    """A message that has reached a node, and that nothing there has waited for yet."""

    conversation: str | None
    kind: str
    sender: str


class Activity(BaseModel):
    """What a node is doing at this moment. Each list has only the oldest few."""

    busy: str | None = None
    """What it will get on with even if no message comes, in words that go on from its name."""
    waits: list[OpenWait] = []
    unread: list[Unread] = []


class Status(BaseModel):
    """The body of every status message. Its kinds are `ready`, `done`, `waiting`, `halted` and `heartbeat`."""

    started: int = 0
    """How many phases the node has started."""
    done: int = 0
    """In how many it has finished its own work."""
    notices: int = 0
    """How many `Neighbour` notices it has taken."""
    paused: bool = False
    waiting: str | None = None
    """Why the run's deadlines should stop for now."""
    halted: str | None = None
    """Why the run cannot go on."""
    activity: Activity | None = None
    """Only in the answer to a `Report`."""


GUEST = "guest"
"""The role of an external client that was invited into a run and has no seat in its scenario."""
OBSERVER = "observer"
"""The role of an external client that reads every topic of a run."""
HEARTBEAT = "heartbeat"
"""The kind of the status that a process repeats to show that it is alive."""
WILL = "lost"
"""The kind of the status that the broker sends for a node whose connection has broken."""
