"""Clear memory: ranked keyword search over one person's lines."""

import heapq
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import not_
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field

from ..messages import ChatLine
from ..plan import MOST_EVIDENCE, KeywordCounts, Quote
from ..text.dates import days_in, reported_speech
from ..text.keywords import STOP_WORDS, keywords
from ..text.words import mentions
from .ranking import fused_score, keyword_score, rarity_weights
from .store import LineStore

T = TypeVar("T")

_BM25_K1 = 1.2  # the usual saturation
_BM25_B = 0.5  # less length correction than usual, as suits short texts
_NEXT_LINE_SHARE = 0.6  # what a keyword is worth to the next line, which is often the reply that holds the fact
_LISTENER_LEAD = 0.25  # a friend who only listened to a line is unlikely to know more about it than this memory does
_FEWEST_SEEDS = 50  # how many of the best hits have their surroundings scored
_MOST_LINES_OF_A_PERSON = 400
_SHORTEST_TO_STAND_ALONE = 80  # characters

_Match = dict[str, float]
"""How strongly each keyword touches one line."""


class MemoryQuery(BaseModel):
    """One search of both memories: `keywords` for the clear one, and `meaning` for the fuzzy one."""

    keywords: list[str]
    window: int = Field(default=2, ge=0)
    """How many lines before and after a hit, in the same room, share in its keywords."""
    limit: int = Field(default=MOST_EVIDENCE, ge=1)
    meaning: str = ""
    top_k: int = Field(default=MOST_EVIDENCE, ge=1)
    """How many of the lines nearest to `meaning` fuzzy memory puts forward."""
    person: str | None = None
    """Instead of ranking, read in order what this person said and was told."""
    # A replay compares a search's arguments with the stored ones, so those that format 1 lacks count only when in use.
    speaker: str | None = Field(default=None, exclude_if=not_)
    """Only this person's lines."""
    days: str | None = Field(default=None, exclude_if=not_)
    """A pattern of dates, such as `2026-03-??`."""
    words_for_days: list[str] = Field(default=[], exclude_if=not_)
    """The keywords that a line counts as having if it is from one of the `days`."""
    only_those_days: bool = Field(default=False, exclude_if=not_)

    def with_date(self) -> "MemoryQuery":
        """The same query with the date that its `meaning` names. What someone said on a day is limited to that."""
        days = days_in(self.meaning)
        if days is None:
            return self
        speaker, verb = reported_speech(self.meaning) or (None, "")
        limits = {
            "only_those_days": bool(speaker),
            "speaker": speaker if speaker and speaker.lower() not in STOP_WORDS else None,
        }
        return self.model_copy(
            update={"days": days.pattern, "words_for_days": keywords(f"{days.words} {verb}"), **limits}
        )

    @classmethod
    def about(cls, need: str) -> "MemoryQuery":
        """The query for the keywords and the meaning of `need`."""
        return cls(keywords=keywords(need), meaning=need)


class SpokenLine(BaseModel):
    """As much of a line as fuzzy memory needs."""

    line: int
    speaker: str
    text: str


class Passage(BaseModel):
    """Some lines in a row, as one text."""

    lines: list[int]
    text: str


class SearchResult(BaseModel):
    """What a search for `keywords` found, best quote first."""

    keywords: list[str]
    quotes: list[Quote]
    counts: KeywordCounts
    leads: dict[str, dict[str, float]]
    """For each chat, how strongly this memory ties that person to each keyword."""


@dataclass(frozen=True)
class _Hits:
    """The lines that have a query's keywords."""

    in_text: dict[int, set[str]]
    """By line, the keywords in its text."""
    matches: dict[int, _Match]
    """By line, the keywords in its text or its speaker's name."""


class ClearMemory:
    """A store that outlives conversations: read it through `talk.call`.

    It starts with `lines`, and is kept in the file `path` or else in memory. It also reads the `shared` stores.
    """

    def __init__(
        self, path: Path | None = None, lines: Sequence[ChatLine] = (), shared: Sequence[LineStore] = ()
    ) -> None:
        self._stores = [LineStore(path, lines), *shared]
        self._lock = threading.RLock()

    def add(self, lines: Iterable[ChatLine]) -> None:
        """Store `lines`. Adding one twice changes nothing."""
        with self._lock:
            self._stores[0].add(lines)

    def chat_sizes(self) -> dict[str, int]:
        """The number of lines in each chat."""
        with self._lock:
            return dict(sum((Counter(store.chat_sizes()) for store in self._stores), Counter[str]()))

    def rooms(self) -> list[list[SpokenLine]]:
        """Each room's lines, in order."""
        rooms: dict[str, list[SpokenLine]] = defaultdict(list)
        with self._lock:
            for room, line, speaker, text in sorted(said for store in self._stores for said in store.spoken()):
                rooms[room].append(SpokenLine(line=line, speaker=speaker, text=text))
        return list(rooms.values())

    def passages(self, lines: list[int]) -> list[str]:
        """Each line as a reranker is to read it. A short one means little alone, and has the line before it too."""
        passages: list[str] = []
        with self._lock:
            for line in lines:
                store = self._store_of(line)
                quotes = [store.quote(line)]
                if len(quotes[0].text) < _SHORTEST_TO_STAND_ALONE:
                    before = max(before for before, _ in store.around(line, 1))
                    quotes = [*map(store.quote, before), *quotes]
                passages.append(_as_one_text(quotes))
        return passages

    def passages_around(self, lines: list[int]) -> list[Passage]:
        """Each line between the one before it and the one after it."""
        passages: list[Passage] = []
        with self._lock:
            for line in lines:
                store = self._store_of(line)
                in_rooms = store.around(line, 1)
                before = max(before for before, _ in in_rooms)
                after = min((after for _, after in in_rooms if after), default=list[int]())
                three = [*before, line, *after]
                passages.append(Passage(lines=three, text=_as_one_text(map(store.quote, three))))
        return passages

    def search(self, query: MemoryQuery, nearness: Mapping[int, float] | None = None) -> SearchResult:
        """The best lines for `query`. `nearness` is fuzzy memory's score for each line, to fuse with the keywords'.

        The best hits are the seeds. Each line in a seed's window is then scored with a share of its neighbours'
        keywords, so that a reply is found by the words of its question.
        """
        with self._lock:
            total, words = map(sum, zip(*(store.size() for store in self._stores), strict=True))
            hits = self._hits(query, words / total if words else 1)
            having = Counter(term for match in hits.matches.values() for term in match)
            counts = KeywordCounts(lines=int(total), having={term: having[term] for term in query.keywords})
            weights = rarity_weights(query.keywords, [counts])
            allowed = self._allowed(query)
            near = _within(nearness or {}, allowed)

            by_keyword = _ranked(_within(hits.matches, allowed), near, weights, max(_FEWEST_SEEDS, query.limit))
            by_meaning = heapq.nlargest(query.top_k, near, key=lambda line: near[line])
            seeds = list(dict.fromkeys([*by_keyword, *by_meaning]))

            matches = _within(self._matches_around(seeds, query.window, hits, weights), allowed)
            best = _ranked(matches, near, weights, query.limit)
            quotes = [
                self._quote(line, match=matches[line], near=round(float(near.get(line, 0)), 3))
                for line in best
                if matches[line] or line in near
            ]
            leads = self._leads(seeds, hits, quotes)
            if query.person is not None:
                quotes = self._lines_of(query.person)
            return SearchResult(keywords=query.keywords, quotes=quotes, counts=counts, leads=leads)

    def _store_of(self, line: int) -> LineStore:
        *others, last = self._stores
        return next((store for store in others if store.has(line)), last)

    def _allowed(self, query: MemoryQuery) -> set[int] | None:
        """The lines within the query's limits, or None if it has none."""
        limits: list[set[int]] = []
        if query.speaker:
            limits.append({line for store in self._stores for line, _ in store.having("speaker", query.speaker)})
        if query.days and query.only_those_days:
            limits.append({line for store in self._stores for line in store.on_days(query.days)})
        return limits[0].intersection(*limits[1:]) if limits else None

    def _lines_of(self, person: str) -> list[Quote]:
        """The latest lines that a person said or was told."""
        listeners = {line: to for store in self._stores for line, to in store.lines_of(person).items()}
        return [self._quote(line, to=listeners[line]) for line in sorted(listeners)[-_MOST_LINES_OF_A_PERSON:]]

    def _hits(self, query: MemoryQuery, average_length: float) -> _Hits:
        in_text: dict[int, set[str]] = defaultdict(set)
        matches: dict[int, _Match] = defaultdict(dict)

        @cache
        def strength_at(length: int) -> float:
            length_correction = 1 - _BM25_B + _BM25_B * length / average_length
            return round((_BM25_K1 + 1) / (1 + _BM25_K1 * length_correction), 3)

        for store in self._stores:
            on_those_days = store.on_days(query.days) if query.days else []
            for term in query.keywords:
                for line, length in store.having("text", term):
                    in_text[line].add(term)
                    matches[line][term] = strength_at(length)
                for line, _ in store.having("speaker", term):
                    _raise_to(matches[line], term, 1)
                for line in on_those_days if term in query.words_for_days else ():
                    _raise_to(matches[line], term, 1)
        return _Hits(dict(in_text), dict(matches))

    def _matches_around(
        self, seeds: list[int], window: int, hits: _Hits, weights: Mapping[str, float]
    ) -> dict[int, _Match]:
        """For each line in a seed's window, its match in the room where that is best."""
        matches: dict[int, _Match] = {}
        for seed in seeds:
            # Twice the window, since the lines at its edges have windows of their own.
            for before, after in self._store_of(seed).around(seed, 2 * window):
                stretch = [*before, seed, *after]
                for position in _positions_around(len(before), window, len(stretch)):
                    match = _match_with_neighbours(stretch, position, window, hits)
                    best_so_far = matches.setdefault(stretch[position], {})
                    if keyword_score(match, weights) > keyword_score(best_so_far, weights):
                        matches[stretch[position]] = match
        return matches

    def _leads(self, seeds: list[int], hits: _Hits, quotes: list[Quote]) -> dict[str, _Match]:
        leads: dict[str, _Match] = defaultdict(dict)
        for seed in seeds:
            for chat, speaker in self._store_of(seed).chats_of(seed):
                strength = 1 if speaker == chat else _LISTENER_LEAD
                for term in hits.matches.get(seed, ()):
                    _raise_to(leads[chat], term, strength)
        # Someone who is named where the subject comes up is as good a lead as someone who was there.
        for chat in self.chat_sizes():
            for quote in quotes:
                if mentions(quote.text, chat):
                    for term in quote.match:
                        _raise_to(leads[chat], term, 1)
        return leads

    def _quote(self, line: int, **found: object) -> Quote:
        return self._store_of(line).quote(line).model_copy(update=found)


def _as_one_text(quotes: Iterable[Quote]) -> str:
    return " ".join(f"{quote.speaker}: {quote.text}" for quote in quotes)


def _within(by_line: Mapping[int, T], allowed: set[int] | None) -> Mapping[int, T]:
    return by_line if allowed is None else {line: value for line, value in by_line.items() if line in allowed}


def _ranked(
    matches: Mapping[int, _Match], near: Mapping[int, float], weights: Mapping[str, float], most: int
) -> list[int]:
    """The best lines of `matches`, best first, and the earlier of two that tie."""
    return heapq.nsmallest(
        most, matches, key=lambda line: (-fused_score(matches[line], near.get(line, 0), weights), line)
    )


def _match_with_neighbours(stretch: list[int], position: int, window: int, hits: _Hits) -> _Match:
    """A line's own keywords, and a share of its neighbours' that falls with their distance."""
    match: _Match = {}
    for neighbour in _positions_around(position, window, len(stretch)):
        if neighbour != position:
            for term in sorted(hits.in_text.get(stretch[neighbour], ())):
                _raise_to(match, term, round(_NEXT_LINE_SHARE ** abs(neighbour - position), 3))
    for term, strength in hits.matches.get(stretch[position], {}).items():
        _raise_to(match, term, strength)
    return match


def _positions_around(centre: int, window: int, length: int) -> range:
    return range(max(centre - window, 0), min(centre + window + 1, length))


def _raise_to(match: _Match, term: str, strength: float) -> None:
    match[term] = max(match.get(term, 0), strength)
