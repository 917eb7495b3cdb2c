"""Notices two nodes that answer each other without end. No I/O."""

from collections import Counter
from collections.abc import Mapping

from ....agents.model.messages import ChatRequest, Prompt
from ...cast import SERVICE_ROLES
from ...run_formats import NodeInfo, Traced

_MOST_WARNINGS = 3


class ExchangeWatch:
    """An exchange is too long at `limit` messages. With a model only the prompts count."""

    def __init__(self, nodes: Mapping[str, NodeInfo], limit: int) -> None:
        self._services = {node for node, about in nodes.items() if about.role in SERVICE_ROLES}
        self._limit = limit
        self._counts: Counter[tuple[str, str]] = Counter()
        self._milestone: object = None
        self._named: set[tuple[str, str]] = set()

    def count(self, message: Traced, milestone: object) -> str | None:
        """Count a message, and return a warning if one is due. The counts start again when `milestone` changes."""
        if milestone != self._milestone:
            self._milestone = milestone
            self._counts.clear()
        sender = message.sender
        to = message.to
        if to is None or sender in self._services:
            return None
        # A prompt that is to last works through a store of texts, and so has an end.
        is_prompt = message.kind in (Prompt.kind, ChatRequest.kind) and not message.body.get("lasting")
        if to in self._services and not is_prompt:
            return None
        pair = (sender, to) if sender < to else (to, sender)
        self._counts[pair] += 1
        if self._counts[pair] < self._limit or pair in self._named or len(self._named) == _MOST_WARNINGS:
            return None
        self._named.add(pair)
        if to in self._services:
            return (
                f"Node {sender} sent {self._limit} prompts to {to} while no item ended, the last in {message.root!r}."
                " It may be in a loop, which a budget would end. If it is not, raise long_exchange."
            )
        return (
            f"Nodes {pair[0]} and {pair[1]} exchanged {self._limit} messages while no item ended, the last a"
            f" {message.kind} in {message.root!r}. They may be answering each other for ever. If they are not, raise"
            " long_exchange."
        )
