"""What a node is told, and the files in its folder."""

from operator import not_
from typing import Any

from pydantic import Field

from ..broker import Limits
from ..broker.delivery import ACK_DELAY
from ..broker.signals import MaybeExternal, Peer

BRIEFING_FILE = "briefing.json"
LOGIN_FILE = "login.json"
JOURNAL_FILE = "journal.jsonl"
LOG_FILE = "log.txt"


class Briefing(MaybeExternal):
    """All that a node is told before the run starts."""

    v: int = 1
    """The version of this format."""
    node: str
    """The node's id."""
    role: str
    """What the study calls this kind of node."""
    agent: str
    """The class to run, as `module:Class` or `file.py:Class`."""
    seed: int = 0
    """The run's seed."""
    neighbours: dict[str, Peer] = {}
    """The nodes that it has an edge to at the start."""
    model: str | None = None
    """The model node that the seat is to use, if it has one."""
    embedder: str | None = None
    """The model node that gives the seat embeddings, if it has one."""
    deadline: float = 1800
    """Seconds after which a wait gives up, unless it names its own."""
    pace: float = 0
    """Seconds to wait before each message, so that a person can watch."""
    heartbeat: float = 5
    """Seconds between the signs of life that the launcher expects."""
    ack_delay: float = ACK_DELAY
    """Seconds for which acknowledgements are gathered."""
    recorder: str | None = Field(default=None, exclude_if=not_)
    """The recorder that takes its messages, in a run with several."""
    limits: Limits = Limits()
    """How large a message may be."""
    files: list[str] = Field(default=[], exclude_if=not_)
    """The files in its folder that the study has given it, and that it only reads."""
    content: dict[str, Any] = {}
    """The role's own data."""
