"""How one draft differs from another, line by line, and how two sets of changes to one draft are put together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

_LIKENESS_OF_A_REWORDING = 0.5
_MOST_PAIRS_TO_COMPARE = 2500
_MOST_LINES_TO_MATCH_EXACTLY = 500
"""With more, difflib skips the lines that repeat often, which would take it quadratic time."""


class Pair(NamedTuple):
    """A line's place before and after a change. None means that it was added, or removed."""

    old: int | None
    new: int | None


def lines_of(text: str) -> list[str]:
    """The lines of a draft, such that a newline between each two gives it back."""
    return text.split("\n") if text else []


def with_headings(lines: Sequence[str]) -> list[tuple[str, str]]:
    """Each line after the heading of its paragraph, such as `Day 2:`, which tells equal lines of two days apart."""
    heading = ""
    previous = ""
    placed: list[tuple[str, str]] = []
    for line in lines:
        if line.rstrip().endswith(":") or line.startswith("#"):
            heading = line
        placed.append((heading, line))
        if not line.strip() and previous != heading:
            heading = ""
        previous = line
    return placed


def align(before: Sequence[str], after: Sequence[str]) -> list[Pair]:
    """Every line of both drafts, in order, each with the line that it became or came from."""
    is_long = max(len(before), len(after)) > _MOST_LINES_TO_MATCH_EXACTLY
    matcher = SequenceMatcher(None, with_headings(before), with_headings(after), autojunk=is_long)
    matches: list[tuple[int, int]] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        olds = range(old_start, old_end)
        news = range(new_start, new_end)
        if operation == "equal":
            matches += zip(olds, news, strict=True)
        elif len(olds) * len(news) <= _MOST_PAIRS_TO_COMPARE:
            matches += _rewordings(before, after, olds, news)
    return list(_with_the_unmatched(matches, len(before), len(after)))


def keep_own_changes(base: str, own: str, current: str) -> str:
    """The `current` draft with the changes that made `own` from `base`. Where both changed a line, `own` wins."""
    lines = lines_of(base)
    return _merged(lines, winner=_changes(lines, own), loser=_changes(lines, current))


def build_on_edits(base: str, edited: str, redrafted: str) -> str:
    """The `redrafted` text with the changes that made `edited` from `base`. Where both changed a line, it wins."""
    lines = lines_of(base)
    redrafting = _changes(lines, redrafted)
    edits = _changes(lines, edited)
    deleted = [place for place, line in edits.replaced.items() if line is None]
    if any(redrafting.replaced.get(place) for place in deleted):  # scraps of a deleted passage would make no sense
        for place in deleted:
            del edits.replaced[place]
    return _merged(lines, winner=redrafting, loser=edits)


@dataclass
class _Changes:
    replaced: dict[int, str | None] = field(default_factory=dict[int, str | None])
    """What became of the line at each place. None if it was deleted."""
    inserted: dict[int, list[str]] = field(default_factory=dict[int, list[str]])
    """The lines that were put ahead of each place."""


def _changes(before: list[str], text: str) -> _Changes:
    after = lines_of(text)
    changes = _Changes()
    next_place = 0
    for old, new in align(before, after):
        line = None if new is None else after[new]
        if old is None:
            changes.inserted.setdefault(next_place, []).append(line or "")
            continue
        next_place = old + 1
        if line != before[old]:
            changes.replaced[old] = line
    return changes


def _merged(base: list[str], winner: _Changes, loser: _Changes) -> str:
    replaced = loser.replaced | winner.replaced
    lines: list[str | None] = []
    for place in range(len(base) + 1):
        lines += _both_insertions(winner.inserted.get(place, []), loser.inserted.get(place, []))
        if place < len(base):
            lines.append(replaced.get(place, base[place]))
    return "\n".join(line for line in lines if line is not None)


def _both_insertions(winners: list[str], losers: list[str]) -> Iterator[str]:
    """A line that both sides wrote, in the same or like words, comes once."""
    if not (winners and losers):
        yield from winners + losers
        return
    for winner, loser in align(winners, losers):
        if winner is not None:
            yield winners[winner]
        elif loser is not None:
            yield losers[loser]


def _rewordings(before: Sequence[str], after: Sequence[str], olds: range, news: range) -> list[tuple[int, int]]:
    """Match the most alike lines first, and never across an earlier match."""
    likenesses = {(old, new): _likeness(before[old], after[new]) for old, new in product(olds, news)}
    matches: list[tuple[int, int]] = []
    for old, new in sorted(likenesses, key=lambda pair: -likenesses[pair]):
        if likenesses[old, new] < _LIKENESS_OF_A_REWORDING:
            break
        if all((old - other_old) * (new - other_new) > 0 for other_old, other_new in matches):
            matches.append((old, new))
    return sorted(matches)


def _likeness(first: str, second: str) -> float:
    """The share of words in common. The same label, as in `Lunch: ...`, is enough alone."""
    if first == second:
        return 2
    words = set(re.findall(r"\w+", first))
    other_words = set(re.findall(r"\w+", second))
    shared = len(words & other_words) / (len(words | other_words) or 1)
    has_same_label = first.partition(":")[0] == second.partition(":")[0]
    return shared + _LIKENESS_OF_A_REWORDING * has_same_label


def _with_the_unmatched(matches: list[tuple[int, int]], old_count: int, new_count: int) -> Iterator[Pair]:
    next_old = 0
    next_new = 0
    for old, new in [*matches, (old_count, new_count)]:
        yield from (Pair(removed, None) for removed in range(next_old, old))
        yield from (Pair(None, added) for added in range(next_new, new))
        if old < old_count:
            yield Pair(old, new)
        next_old = old + 1
        next_new = new + 1
