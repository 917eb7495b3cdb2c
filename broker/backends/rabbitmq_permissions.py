"""The permission table, compiled into the definitions that RabbitMQ's HTTP API takes. No I/O.

Each run has a virtual host of its own, and each node a user whose rights are regular expressions.
"""

import base64
import hashlib
import itertools
import re
import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ..permissions import Permissions
from ..topics import Topics

_EXCHANGE = "amq.topic"  # all MQTT messages pass through it
_SALT_BYTES = 4
_MATCHES_NOTHING = "(?!)"


def virtual_host(table: Permissions) -> str:
    """The name of the virtual host of the run that `table` belongs to."""
    return f"sociobus-{table.run}"


def user_name(table: Permissions, node: str) -> str:
    """The name of the user of `node`. All runs on a cluster share one set of users."""
    return f"sociobus-{table.run}-{table.user_of(node)}"


def user(table: Permissions, node: str) -> dict[str, Any]:
    """The definition of the user of `node`, with its password hashed as RabbitMQ stores it."""
    salt = secrets.token_bytes(_SALT_BYTES)
    digest = hashlib.sha256(salt + table.accounts[node].password.encode()).digest()
    return {
        "name": user_name(table, node),
        "password_hash": base64.b64encode(salt + digest).decode(),
        "hashing_algorithm": "rabbit_password_hashing_sha256",
        "tags": [],
    }


def resource_permissions(table: Permissions, node: str) -> dict[str, str]:
    """The definition that lets `node` into the virtual host, to use the exchange and its own queues."""
    client_ids = "|".join(table.client_ids(node))
    own_queues = f"^mqtt-(subscription|will)-(?:{client_ids})"  # as the MQTT plugin names them
    queues_and_exchange = rf"{own_queues}|^{re.escape(_EXCHANGE)}\z"
    return {
        "user": user_name(table, node),
        "vhost": virtual_host(table),
        "configure": own_queues,
        "write": queues_and_exchange,
        "read": queues_and_exchange,
    }


def topic_permissions(table: Permissions, node: str) -> dict[str, str]:
    """The definition of the topics that `node` may read and write.

    RabbitMQ checks a subscription once, as the text of its filter. An observer may use any filter, since the virtual
    host holds only this run.
    """
    everything = Topics(table.run).everything
    prefix = everything.removesuffix("#")
    reads = table.reads(node)
    return {
        "user": user_name(table, node),
        "vhost": virtual_host(table),
        "exchange": _EXCHANGE,
        "read": ".*" if reads == [everything] else _pattern_for_topics(prefix, reads),
        "write": _pattern_for_topics(prefix, table.writes(node)),
    }


def _pattern_for_topics(prefix: str, filters: Iterable[str]) -> str:
    """RabbitMQ limits a pattern's size, so what a node's many edges share is written once."""
    nodes_between: dict[tuple[str, str], set[str]] = defaultdict(set)
    for topic_filter in filters:
        channel, node, *sender = topic_filter.removeprefix(prefix).split("/")
        ending = f"/{sender[0]}" if sender else ""
        nodes_between[channel, ending].add(node)
    options = [f"{channel}/{_pattern_for_names(nodes)}{ending}" for (channel, ending), nodes in nodes_between.items()]
    pattern = rf"^{prefix}(?:{'|'.join(options) or _MATCHES_NOTHING})\z"
    # RabbitMQ turns each `/` of a topic into `.`, and MQTT's wildcard `+` stands for one level.
    return pattern.replace("/", r"\.").replace("+", "[^.]+")


def _pattern_for_names(names: set[str]) -> str:
    """A prefix tree, in which first letters with the same continuation are one class: `ab, cb` gives `[ac]b`."""
    if len(names) == 1:
        return min(names)
    letters_before: dict[str, str] = defaultdict(str)
    # In sorted order a `-` comes first in its class, where it does not make a range.
    for letter, group in itertools.groupby(sorted(names - {""}), key=lambda name: name[0]):
        continuation = _pattern_for_names({name[1:] for name in group})
        letters_before[continuation] += letter
    options: list[str] = []
    for continuation, letters in letters_before.items():
        first_letter = f"[{letters}]" if len(letters) > 1 else letters
        options.append(first_letter + continuation)
    if "" in names:
        options.append("")
    return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"
