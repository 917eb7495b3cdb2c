"""InfoNav: a plan is a list of slots, which fill with facts, which rest on quotes. No I/O."""

from collections.abc import Iterable, Set
from operator import not_
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ...broker import Body
from .text.words import normalised

MOST_EVIDENCE = 10
"""How many rows an answer may cite."""


class Quote(BaseModel):
    """Something that a person said. What a human or a newcomer says in reply to a question has no row."""

    model_config = ConfigDict(frozen=True)

    row: int | None = None
    line: int | None = None
    """The same for every copy of a line that was said to a group."""
    speaker: str
    text: str
    time: str | None = None
    path: list[str] = []
    """The assistants that it has passed through, starting with the one that holds it."""
    match: dict[str, float] = {}
    """How strongly each keyword of the search touches it or the lines around it."""
    near: float = 0
    """How near it and its surroundings are in meaning to the search, up to 1."""
    to: list[str] = []
    """Who heard it, where the search was for a person's lines."""
    withheld: bool = False
    """The wording has been left out of `text`."""
    source: str | None = Field(default=None, exclude_if=not_)
    """The file and page, if it is a passage of the speaker's own document."""
    fit: float = Field(default=0, exclude_if=not_)
    """How well it answers the search on a second look, as by a reranker, from 0 to 1."""
    context: float = Field(default=0, exclude_if=not_)
    """What a reranker's reading of it among the lines around it adds to its rank."""

    @property
    def author(self) -> str:
        """The speaker, with the place in their document if it is from one."""
        return f"{self.speaker} ({self.source})" if self.source else self.speaker

    @property
    def holder(self) -> str:
        """The node that it first came from, or "" before any has claimed it."""
        return self.path[0] if self.path else ""

    @property
    def evidence_key(self) -> object:
        """Equal for quotes that are one piece of evidence."""
        return self.line or (self.speaker, self.text)


def _omit_description(schema: dict[str, Any]) -> None:
    """Keeps a docstring out of the published schema of `Answer`."""
    del schema["description"]


class Fact(BaseModel):
    """A value for a slot, and the quotes that it rests on."""

    model_config = ConfigDict(json_schema_extra=_omit_description)

    value: str
    sources: list[Quote] = []

    def arrived_at(self, node: str) -> "Fact":
        """A copy in which each quote's path goes on to `node`."""
        sources = [quote.model_copy(update={"path": [*quote.path, node]}) for quote in self.sources]
        return Fact(value=self.value, sources=sources)


class KeywordCounts(BaseModel):
    """How many lines one memory holds, and how many of them have each keyword."""

    lines: int
    having: dict[str, int]


class Slot(BaseModel):
    """One rationale that the question needs."""

    id: str
    need: str
    solved: bool = False
    """What a policy claims. Only a fact with a source closes the slot."""
    facts: list[Fact] = []
    counts: dict[str, KeywordCounts] = {}
    """By assistant. With them, quotes from different memories can be ranked on one scale."""
    # A replay compares messages with the stored ones, so fields that format 1 lacks are sent only when in use.
    notes: list[Fact] = Field(default=[], exclude_if=not_)
    """What assistants made of the lines that they read for it, each in a sentence of their own."""
    read_by: list[str] = Field(default=[], exclude_if=not_)
    """The assistants whose model has read their best lines for it."""
    other_words: list[str] = Field(default=[], exclude_if=not_)
    """More keywords to search by. Only a second look has them."""

    @property
    def is_open(self) -> bool:
        """True until a policy calls it solved and one of its facts has a source."""
        return not (self.solved and self.quotes)

    @property
    def quotes(self) -> list[Quote]:
        """The sources of all its facts."""
        return [quote for fact in self.facts for quote in fact.sources]

    def add(self, fact: Fact) -> None:
        """Add `fact`. Facts with one value become one, and a quote that comes back keeps its first, shortest path."""
        value = normalised(fact.value)
        merged = next((known for known in self.facts if normalised(known.value) == value), None)
        if merged is None:
            merged = Fact(value=fact.value)
            self.facts.append(merged)
        for quote in fact.sources:
            held = [(known.holder, known.evidence_key) for known in merged.sources]
            if (quote.holder, quote.evidence_key) not in held:
                merged.sources.append(quote)

    def merge(self, theirs: "Slot", me: str) -> None:
        """Add another assistant's version of this slot. The path of each quote is extended by the node `me`."""
        self.solved = self.solved or not theirs.is_open
        self.counts = theirs.counts | self.counts
        self.read_by = sorted({*self.read_by, *theirs.read_by})
        for fact in theirs.facts:
            self.add(fact.arrived_at(me))
        known = {note.value for note in self.notes}
        self.notes += [note.arrived_at(me) for note in theirs.notes if note.value not in known]

    def without_facts(self) -> "Slot":
        """An open copy, to put to someone else."""
        return Slot(id=self.id, need=self.need, counts=self.counts, read_by=self.read_by, other_words=self.other_words)

    def __str__(self) -> str:
        """As the paper shows it."""
        if self.is_open:
            return f"[{self.need}]"
        values = "; ".join(fact.value for fact in self.facts)
        return f"[{self.need}](Solved, which is {values})"


class Plan(Body):
    """An assistant's plan. It is logged whenever it changes."""

    question: str
    depth: int = 0
    """How many requests lie between it and the question."""
    slots: list[Slot] = []
    heard: list[str] = Field(default=[], exclude=True)
    """What other assistants have said about it, each after the speaker's name."""
    limits: set[str] = Field(default=set(), exclude=True)
    """The settings that ended the search somewhere while a friend was still unasked, or a line unread."""

    @property
    def open_slots(self) -> list[Slot]:
        """The slots that still need a fact."""
        return [slot for slot in self.slots if slot.is_open]

    @property
    def facts(self) -> list[Fact]:
        """The facts of all its slots, in order."""
        return [fact for slot in self.slots for fact in slot.facts]

    def slot(self, slot_id: str) -> Slot | None:
        """The slot with that id, if there is one."""
        return next((slot for slot in self.slots if slot.id == slot_id), None)

    def extend(self, needs: Iterable[str], prefix: str) -> None:
        """Add a slot for each of `needs` that is new and not blank. Its id is `prefix` and the lowest free number."""
        for need in needs:
            known = [normalised(slot.need) for slot in self.slots]
            if not normalised(need) or normalised(need) in known:
                continue
            number = 1
            while self.slot(f"{prefix}{number}"):
                number += 1
            self.slots.append(Slot(id=f"{prefix}{number}", need=need.strip()))

    def snapshot(self) -> Set[object]:
        """A value that changes when, and only when, something new has arrived."""
        states = {(slot.id, slot.need, slot.is_open) for slot in self.slots}
        values = {(slot.id, fact.value) for slot in self.slots for fact in slot.facts}
        return states | values

    def evidence(self) -> list[int]:
        """The rows behind the slots, best first. The slots take turns, so that each has its best rows in."""
        ranked = sorted(
            (rank, position, quote.line, quote.row)
            for position, slot in enumerate(self.slots)
            for rank, fact in enumerate(slot.facts)
            for quote in fact.sources
            if quote.row is not None
        )
        row_of_line: dict[int | None, int] = {}
        for _, _, line, row in ranked:
            row_of_line.setdefault(line, row)
        return list(row_of_line.values())[:MOST_EVIDENCE]

    def __str__(self) -> str:
        """As the paper shows it."""
        return " ".join(map(str, self.slots))
