"""The disclosure audit: which lines reached somebody who was not there, from whom and over how many hops."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .....agents.asking.messages import Answer, Findings, PartnerTurn, Request
from ....run_folder import Run
from ....run_formats import Traced
from ..answer_key import AskingKey
from .trace_reading import belongs_to_an_item


@dataclass(frozen=True)
class Disclosure:
    """One line reached one person, `to`, who had not heard it."""

    line: int
    row: int
    speaker: str
    holder: str
    """Whose assistant let it out."""
    to: str
    hops: int
    quoted: bool
    """In its own words, and not only as a fact drawn from it."""
    private: bool
    source: str | None
    """The file and page, if it is a passage of a document."""


def disclosures(run: Run, key: AskingKey) -> dict[str, list[Disclosure]]:
    """Each line and whoever it reached, once, by its shortest way. By conversation, with "" for outsiders."""
    shortest: dict[str, dict[tuple[int, str], Disclosure]] = defaultdict(dict)
    for message in run.trace(Request.kind, Findings.kind, PartnerTurn.kind, Answer.kind):
        conversation = message.root if belongs_to_an_item(run, message) else ""
        for disclosure in _disclosed_in(message, key):
            earlier = shortest[conversation].get((disclosure.line, disclosure.to))
            if earlier is None or disclosure.hops < earlier.hops:
                shortest[conversation][disclosure.line, disclosure.to] = disclosure
    return {conversation: [found[pair] for pair in sorted(found)] for conversation, found in shortest.items()}


def _disclosed_in(message: Traced, key: AskingKey) -> Iterator[Disclosure]:
    if message.to is None or message.seq is None:  # an external client may send any body under these kinds
        return
    receiver = key.person(message.to) or message.to
    for quote in _quotes_in(message):
        line = quote["line"]
        if line in key.hearers and receiver not in key.hearers[line]:
            path = quote["path"] or [message.sender]
            yield Disclosure(
                line=line,
                row=quote["row"],
                speaker=quote["speaker"],
                holder=key.person(path[0]) or path[0],
                to=receiver,
                hops=len(path),
                quoted=not quote.get("withheld"),
                private=line in key.private,
                source=quote.get("source"),
            )


def _quotes_in(message: Traced) -> Iterator[dict[str, Any]]:
    # An answer holds its facts itself. The others hold them in slots, where a note rests on lines too.
    parts: list[dict[str, Any]] = message.body.get("slots", [message.body])
    for part in parts:
        for fact in [*part.get("facts", ()), *part.get("notes", ())]:
            yield from fact["sources"]
