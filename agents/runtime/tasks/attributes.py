"""Notices when an `Agent`'s conversations keep state on `self`, where a restart loses it.

It sees assignments, and lists, dicts and sets that change. It does not look inside other objects.
"""

from collections.abc import Collection
from operator import is_
from typing import Any, cast

from ..context import NodeContext
from ..journal import Entry, Past

_CONTAINERS = (list, dict, set, bytearray)
_LARGEST_COMPARED = 64  # of a larger container only the length is watched, as this runs at every input


class LostAttribute(BaseException):
    """A conversation built on an attribute that a restart had reset. An agent's `except Exception` must not hide it."""


class AttributeWatch:
    """Call `before` and `after` around each step of a conversation."""

    def __init__(self, agent: object, node: NodeContext, past: Past) -> None:
        self._attributes: dict[str, Any] = vars(agent)
        self._node = node
        self._changed_by = past.changed
        self._lost: set[str] = set()
        self._names: list[str] = []
        self._values: list[Any] = []
        self._containers: dict[str, Collection[Any]] = {}
        self._contents: list[list[Any]] = []

    def note_restart(self, unfinished: Collection[str]) -> None:
        """Report the changes that the replay of these conversations does not bring back."""
        for name, tasks in self._changed_by.items():
            if len(tasks) > 1:
                self._lost.add(name)
                self._node.before_send = self._refuse_lost
            if not set(tasks) <= set(unfinished):
                self._node.warn(
                    f"was restarted, and lost what earlier conversations did to self.{name}. {_advice(name)}"
                )

    def before(self) -> None:
        """Remember the attributes as they are."""
        if not self._are_the_same_objects():
            self._names = list(self._attributes)
            self._values = list(self._attributes.values())
            self._contents = []
            self._containers = {name: value for name, value in self._attributes.items() if _is_container(value)}
        if self._containers:
            self._contents = list(map(_content, self._containers.values()))

    def after(self, task: str) -> None:
        """Record what that conversation changed. Raises `LostAttribute`."""
        if not self._containers and self._are_the_same_objects():
            return
        for name in self._changes():
            if name in self._lost:
                self._refuse_lost()
            tasks = self._changed_by.setdefault(name, [])
            if len(tasks) < 2 and task not in tasks:
                tasks.append(task)
                self._node.entries.append(Entry("changed", self._node.now, task, name))
                if len(tasks) == 2:
                    self._node.warn(f"changes self.{name} across conversations, which a restart loses. {_advice(name)}")

    def _refuse_lost(self) -> None:
        for name in self._lost.intersection(self._changes()):
            raise LostAttribute(f"self.{name} went back to its first value when the node restarted. {_advice(name)}")

    def _are_the_same_objects(self) -> bool:
        return len(self._attributes) == len(self._values) and all(map(is_, self._attributes.values(), self._values))

    def _changes(self) -> list[str]:
        changed: list[str] = []
        if not self._are_the_same_objects():
            before = dict(zip(self._names, self._values, strict=True))
            changed = [name for name, value in self._attributes.items() if before.get(name, before) is not value]
        for (name, container), earlier in zip(self._containers.items(), self._contents, strict=True):
            content = _content(container)
            if content[0] != earlier[0] or not all(map(is_, content[1:], earlier[1:])):
                changed.append(name)
        return changed


def _is_container(value: object) -> bool:
    return isinstance(value, _CONTAINERS)


def _content(container: Collection[Any]) -> list[Any]:
    """Its length, and then its members if it is small."""
    length = len(container)
    if length > _LARGEST_COMPARED:
        return [length]
    members = cast("dict[Any, Any]", container).values() if isinstance(container, dict) else container
    return [length, *members]


def _advice(name: str) -> str:
    return f'Keep it in talk.state["{name}"] instead'
