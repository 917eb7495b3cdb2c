"""The versions of one task's draft: what each changed, and where an agent's undid the person's work."""

from collections.abc import Iterable

from ...people.screens import Change, Version
from ..messages import Event
from .line_changes import align, lines_of, with_headings


class DraftHistory:
    """Follows the edits of one task. A line is the person's from when they write it until the agent changes it."""

    def __init__(self) -> None:
        self.texts = [""]
        """By version."""
        self.versions: list[Version] = []
        self._is_persons: list[bool] = []
        """For each line of the latest text."""
        self._deleted_by_person: set[tuple[str, str]] = set()
        """Lines, each after its heading."""

    @property
    def persons_line_count(self) -> int:
        """How many lines of the latest text are the person's."""
        return sum(self._is_persons)

    def follow(self, events: Iterable[Event]) -> None:
        """Take in those edits among all the events so far that it has not seen."""
        for event in events:
            if event.action == "edit" and event.version >= len(self.texts):
                self._add(event)

    def _add(self, edit: Event) -> None:
        by_person = edit.by == "human"
        is_restored = by_person and bool(edit.text) and edit.text in self.texts[:-1]
        version = Version(
            number=edit.version,
            by="me" if by_person else "them",
            restores=self.texts.index(edit.text) if is_restored else None,
            changes=self._trace_lines(lines_of(self.texts[-1]), lines_of(edit.text), by_person),
        )
        self.versions.append(version)
        self.texts.append(edit.text)

    def _trace_lines(self, before: list[str], after: list[str], by_person: bool) -> list[Change]:
        """Work out whose each new line is, and return the changes."""
        pairs = align(before, after)
        placed_before = with_headings(before)
        placed_after = with_headings(after)
        brought_in = {
            after[new] for old, new in pairs if new is not None and (old is None or before[old] != after[new])
        }
        moved: set[str | None] = set()
        is_persons: list[bool] = []
        changes: list[Change] = []
        for old, new in pairs:
            removed = None if old is None else before[old]
            added = None if new is None else after[new]
            was_persons = old is not None and self._is_persons[old]
            if removed == added:
                is_persons.append(was_persons)
                continue
            placed = placed_before[old or 0] if new is None else placed_after[new]
            is_moved = was_persons and removed in brought_in
            if is_moved:
                moved.add(removed)
            comes_back = old is None and placed in self._deleted_by_person
            undoes_mine = not by_person and (comes_back or (was_persons and not is_moved))
            changes.append(Change(at=len(is_persons), under=placed[0], old=removed, new=added, undoes=undoes_mine))
            if added is not None:
                is_persons.append(by_person and bool(added.strip()))
                self._deleted_by_person.discard(placed)
            elif by_person and placed[1].strip():
                self._deleted_by_person.add(placed)
        for change in changes:
            if change.new in moved:
                is_persons[change.at] = True
        self._is_persons = is_persons
        return changes


def undone_count(version: Version) -> int:
    """In how many lines a version undoes the person's changes."""
    return sum(change.undoes for change in version.changes)


def counted_lines(count: int) -> str:
    """Such as `1 line` or `2 lines`."""
    return "1 line" if count == 1 else f"{count} lines"
