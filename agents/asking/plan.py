"""InfoNav: a plan is a list of slots, which fill with facts, which rest on quotes. No I/O."""

import re
import unicodedata
from collections.abc import Iterable, Set

from pydantic import BaseModel, ConfigDict

from ...broker import Body

MOST_EVIDENCE = 10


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

    @property
    def holder(self) -> str:
        return self.path[0] if self.path else ""

    @property
    def saying(self) -> object:
        """Equal for quotes that are one piece of evidence."""
        return self.line or (self.speaker, self.text)


class Fact(BaseModel):
    value: str
    sources: list[Quote] = []


class Counts(BaseModel):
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
    counts: dict[str, Counts] = {}
    """By assistant. With them, quotes from different memories can be ranked on one scale."""

    @property
    def is_open(self) -> bool:
        return not (self.solved and self.quotes)

    @property
    def quotes(self) -> list[Quote]:
        return [quote for fact in self.facts for quote in fact.sources]

    def add(self, fact: Fact) -> None:
        """Facts with one value become one, and a quote that comes back keeps its first, shortest path."""
        same = next((known for known in self.facts if normal(known.value) == normal(fact.value)), None)
        if same is None:
            self.facts.append(same := Fact(value=fact.value))
        for quote in fact.sources:
            if all((known.holder, known.saying) != (quote.holder, quote.saying) for known in same.sources):
                same.sources.append(quote)

    def take_in(self, theirs: "Slot", me: str) -> None:
        """Add what another assistant has on this slot."""
        self.solved = self.solved or not theirs.is_open
        self.counts = theirs.counts | self.counts
        for fact in theirs.facts:
            arrived = [quote.model_copy(update={"path": [*quote.path, me]}) for quote in fact.sources]
            self.add(Fact(value=fact.value, sources=arrived))

    def bare(self) -> "Slot":
        """Without its facts, to put to someone else."""
        return Slot(id=self.id, need=self.need, counts=self.counts)


class Plan(Body):
    """An assistant's plan. It is logged whenever it changes."""

    question: str
    depth: int = 0
    """How many requests lie between it and the question."""
    slots: list[Slot] = []

    @property
    def open_slots(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_open]

    def slot(self, slot_id: str) -> Slot | None:
        return next((slot for slot in self.slots if slot.id == slot_id), None)

    def extend(self, needs: Iterable[str], prefix: str = "s") -> None:
        for need in needs:
            if normal(need) and all(normal(slot.need) != normal(need) for slot in self.slots):
                number = next(n for n in range(1, len(self.slots) + 2) if not self.slot(f"{prefix}{n}"))
                self.slots.append(Slot(id=f"{prefix}{number}", need=need.strip()))

    def knowledge(self) -> Set[object]:
        """Changes when, and only when, something new has arrived."""
        return {(slot.id, slot.need, slot.is_open) for slot in self.slots} | {
            (slot.id, fact.value) for slot in self.slots for fact in slot.facts
        }

    def __str__(self) -> str:
        """As the paper shows it."""
        return " ".join(
            f"[{slot.need}]" + ("" if slot.is_open else f"(Solved, which is {'; '.join(f.value for f in slot.facts)})")
            for slot in self.slots
        )


def words(text: str) -> list[str]:
    """Lower case, without accents or punctuation."""
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f")
    letters = (c if unicodedata.category(c)[0] in "LNM" else " " for c in unicodedata.normalize("NFC", plain))
    return "".join(letters).split()


def normal(text: str) -> str:
    return " ".join(words(text))


def evidence(slots: Iterable[Slot]) -> list[int]:
    """The rows behind the slots, best first. The slots take turns, so that each has its best rows in."""
    ranked = sorted(
        (rank, order, quote.line, quote.row)
        for order, slot in enumerate(slots)
        for rank, fact in enumerate(slot.facts)
        for quote in fact.sources
        if quote.row is not None
    )
    rows: dict[int | None, int] = {}
    for _, _, line, row in ranked:
        rows.setdefault(line, row)
    return list(rows.values())[:MOST_EVIDENCE]
