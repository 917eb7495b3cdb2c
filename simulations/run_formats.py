"""What a run's folder stores. Each file carries a format version, and the field names here are that format."""

import contextlib
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationError

from ..broker.backends.rabbitmq import Cluster
from ..broker.messages import first_problem
from ..broker.signals import MaybeExternal, Neighbour
from .errors import InputError

VERSION = 1
"""The format that this release writes, and the newest that it reads."""

Status = Literal["starting", "running", "holding", "finished", "stopped", "failed"]
"""A `holding` run has done its work and keeps its nodes up. A `stopped` one can be resumed."""


class Stored(BaseModel):
    """A file, or a line of one, in a run's folder."""

    v: int = VERSION
    """The format that it was written in."""


StoredT = TypeVar("StoredT", bound=Stored)


class BrokerInfo(BaseModel):
    """Which broker a run uses, and where it listens."""

    kind: Literal["mosquitto", "embedded", "rabbitmq"]
    host: str
    port: int
    port_is_chosen: bool = False
    """Whether the user named the port, so that no other will do."""
    pid: int | None = None
    url: str | None = None
    """A cluster's, without the password."""
    cluster: InstanceOf[Cluster] | None = Field(default=None, exclude=True)
    """With the password, which only the launcher has."""


class NodeInfo(MaybeExternal):
    """What the launcher knows of one node."""

    role: str
    pid: int | None = None
    machine: str | None = None
    """Where its process and its journal are, if Ray placed it."""
    restarts: int = 0
    gone: str | None = None
    """Why the launcher gave up on it."""
    command: list[str] | None = None
    """The user's program that takes this seat."""
    gateway: str | None = None
    """The node that serves that program's model address."""
    left: bool = False
    """Whether the external client in this seat has left."""


class RunInfo(Stored):
    """`run.json`: a run's settings and state. The launcher keeps it up to date."""

    id: str
    """The run's part of every topic."""
    status: Status = "starting"
    reason: str | None = None
    """Why it stopped early, or what error the study's own methods raised."""
    scenario: dict[str, Any]
    """Every key, with the defaults and overrides applied."""
    seed: int
    versions: dict[str, str]
    started: str
    seconds: float = 0
    broker: BrokerInfo
    nodes: dict[str, NodeInfo]
    models: dict[str, dict[str, Any]] = {}
    """For each model node: the scenario's `name` for it, and its `endpoint`."""
    warnings: list[str] = []
    """What the launcher noticed, such as a stall. They are among the run's problems."""


class World(Stored):
    """`world.json`: what the launcher and the scorer know, and no node does. Most of it is the study's `Cast`."""

    phases: list[str]
    items: dict[str, str]
    """Each item's conversation, and the node that owns it."""
    edges: list[tuple[str, str]]
    one_way_edges: list[tuple[str, str]] = []
    """Those of the edges on which only the first node may write."""
    key: Any = None
    """What the study left in `Cast.key`, as JSON."""
    notices: dict[str, list[Neighbour]] = {}
    """What each node has been told of neighbours that joined or left during the run."""

    def neighbours(self, node: str) -> list[str]:
        """The nodes that share an edge with this one, in order of id."""
        ends = {end for edge in self.edges if node in edge for end in edge}
        return sorted(ends - {node})


class KeptFile(BaseModel):
    """One of the user's files that a run used."""

    origin: str
    """Where it was."""
    sha256: str | None = None
    """Its hash, if it was too large to copy."""


class Source(Stored):
    """`source/source.json`: the scenario as it was given, with its paths leading to the copies beside this file."""

    scenario: dict[str, Any]
    files: dict[str, KeptFile]
    """By the copy's path."""


class Summary(Stored):
    """A run's results, as stored in `summary.json`."""

    status: Status
    """`finished`, `failed` if a node, an item or the study's scoring failed, or `stopped` if the run ended early."""
    scenario: str
    """The scenario's name."""
    seed: int
    """The scenario's seed."""
    metrics: dict[str, float | None]
    """The figures for the whole run, by name. One that is undefined is None."""
    intervals: dict[str, tuple[float, float] | None] = {}
    """The 95% interval of each metric that has one."""
    items: list[dict[str, Any]]
    """One row for each item, with the study's own keys."""
    details: dict[str, Any] = {}
    """The study's own analyses."""
    usage: dict[str, Any] = {}
    """Prompts, tokens and cost: in `total`, by `models`, `nodes` and `items`, and of the `judge` and `embeddings`."""
    problems: list[str] = []
    """What to know before trusting the figures, such as failures, dropouts and expired deadlines."""


class Traced(Stored):
    """One line of `trace.jsonl`: a message between two nodes, or a note in a node's log."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    time: float
    """When the recorder received it, in seconds since 1970."""
    topic: str
    """The MQTT topic that it was published on."""
    sender: str = Field(alias="from")
    """The node that sent it. It is `from` in the file."""
    to: str | None
    """The node that it was sent to. None for a note."""
    kind: str
    """What type of message it is, such as `say`."""
    conversation: str | None
    """Its conversation. The name of a side conversation is its parent's, a slash, and more."""
    id: str | None
    """Its id, which an external client may leave out."""
    cause: str | None
    """The id of the message that led to it."""
    seq: int | None = None
    """Its number on its edge or in its log, if the sender numbers its messages."""
    body: dict[str, Any]
    """Its content, whose fields depend on `kind`."""

    @property
    def root(self) -> str:
        """The outermost conversation that it belongs to, which is usually an item's. Empty if it has none."""
        return (self.conversation or "").partition("/")[0]


def parse_stored(content: bytes, stored_class: type[StoredT], where: str) -> StoredT:
    """Read a stored file or line. Raises `InputError`, which names `where`, if it is damaged or too new."""
    try:
        parsed = stored_class.model_validate_json(content)
    except ValidationError as error:
        with contextlib.suppress(ValidationError):  # a newer format may have other fields, and is not damaged
            _check_version(Stored.model_validate_json(content), where)
        raise InputError(f"{where} is damaged: {first_problem(error)}.") from None
    _check_version(parsed, where)
    return parsed


def _check_version(stored: Stored, where: str) -> None:
    if stored.v > VERSION:
        raise InputError(f"{where} has format {stored.v}, from a newer sociobus. Upgrade to open it.") from None
