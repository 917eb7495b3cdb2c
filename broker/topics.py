"""Node ids, and the topics that carry a run's messages."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

LAUNCHER = "launcher"
RECORDER = "recorder"
NODE_ID = re.compile(r"[a-z0-9_-]{1,64}")

_LONGEST_STEM = 40  # leaves room in an id for a number and a suffix

# An id is also a folder's name, and Windows keeps some of those for devices.
_WINDOWS_PORTS = [f"{port}{digit}" for port in ("com", "lpt") for digit in range(10)]
RESERVED_IDS = frozenset({LAUNCHER, RECORDER, "con", "prn", "aux", "nul", *_WINDOWS_PORTS})


class NodeIds:
    """Turns display names into node ids, and never gives one out twice."""

    def __init__(self) -> None:
        self._taken = set(RESERVED_IDS)

    def take(self, name: str, *suffixes: str) -> str:
        """A free id for `name`. The same id with each of `suffixes` is free too, and is taken with it."""
        stem = _id_stem(name)
        endings = ("", *suffixes)
        chosen = stem
        number = 1
        while any(chosen + ending in self._taken for ending in endings):
            number += 1
            chosen = f"{stem}-{number}"
        self._taken.update(chosen + ending for ending in endings)
        return chosen


def _id_stem(name: str) -> str:
    """`name` in lower case and without accents, with a dash for whatever else an id cannot hold."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    dashed = re.sub(r"[^a-z0-9_]+", "-", unaccented)
    return dashed[:_LONGEST_STEM].strip("-") or "node"


class Address(NamedTuple):
    """What a topic says about a message. The broker vouches for `sender`, as only that node may write there."""

    channel: str
    """`in`, `link`, `control`, `status` or `log`."""
    sender: str
    to: str | None
    """None for a status, and for a note in a log."""


@dataclass(frozen=True)
class Topics:
    """The topics of one run. Pass `+` for a node to get a filter."""

    run: str

    @property
    def everything(self) -> str:
        """The filter that matches every topic of the run."""
        return f"sociobus/{self.run}/#"

    def edge(self, to: str, sender: str) -> str:
        """Where `sender` writes its messages to the neighbour `to`."""
        return f"sociobus/{self.run}/in/{to}/{sender}"

    def link(self, to: str, sender: str) -> str:
        """Where `sender` writes its acks, probes and resends to `to`. It is not traced."""
        return f"sociobus/{self.run}/link/{to}/{sender}"

    def control(self, node: str) -> str:
        """Where the launcher writes its orders to `node`."""
        return f"sociobus/{self.run}/control/{node}"

    def status(self, node: str) -> str:
        """Where `node` writes its status to the launcher."""
        return f"sociobus/{self.run}/status/{node}"

    def log(self, node: str) -> str:
        """Where `node` writes its notes for the researcher."""
        return f"sociobus/{self.run}/log/{node}"

    def about(self, node: str) -> str:
        """The filter that matches the orders to `node`, its status and its log."""
        return f"sociobus/{self.run}/+/{node}"

    def of(self, sender: str, to: str | None) -> str:
        """Where a message from `sender` goes: along the edge to `to`, or to its log if that is None."""
        return self.log(sender) if to is None else self.edge(to, sender)


@lru_cache(maxsize=2**14)
def parse_topic(topic: str) -> Address:
    """The channel, sender and receiver of `topic`, which must be one that `Topics` makes."""
    _prefix, _run, channel, *nodes = topic.split("/")
    if channel in ("in", "link"):
        return Address(channel, sender=nodes[1], to=nodes[0])
    if channel == "control":
        return Address(channel, sender=LAUNCHER, to=nodes[0])
    return Address(channel, sender=nodes[0], to=None)
