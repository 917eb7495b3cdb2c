"""What the rules make of a human's words, and which parts of those words they make nothing of."""

import re
from collections.abc import Callable
from typing import NamedTuple

_BETWEEN_CLAUSES = re.compile(r"([;!?\n]|[,.](?!\d)|\b(?:and|but|also|plus|with)\b)", re.IGNORECASE)
_MOST_CLAUSES = 40
_MOST_QUOTED_CHARACTERS = 80


class Reading(NamedTuple):
    """One message, as a `Drafter` reads it."""

    understood: dict[str, str]
    """What it takes from it, in words for the human, by topic. A later wish on a topic replaces an earlier one."""
    unused: list[str]
    """The parts from which it takes nothing, each quoted."""


def quoted(words: str) -> str:
    """The words in quotation marks, on one line and shortened if they are long."""
    words = " ".join(words.split())
    return f'"{words}"' if len(words) <= _MOST_QUOTED_CHARACTERS else f'"{words[:_MOST_QUOTED_CHARACTERS]}..."'


def clauses_of(words: str) -> list[str]:
    """The clauses of a message at the even places, and what parts them at the odd ones."""
    return _BETWEEN_CLAUSES.split(words, _MOST_CLAUSES)


def reading_of(words: str, read: Callable[[str], dict[str, str]]) -> Reading:
    """What `read` understands of the words. A clause is unused if it adds nothing, and alone says none of that."""
    understood = read(words)
    if not understood:
        return Reading({}, [quoted(words)] if words.strip() else [])
    parts = clauses_of(words)
    unused: list[str] = []
    for place in range(0, len(parts), 2):
        clause = parts[place]
        is_a_word = re.search(r"\w\w|\d", clause)  # which the `I` of `my wife and I` is not
        is_needed = read("".join(parts[:place] + parts[place + 1 :])) != understood
        if is_a_word and not is_needed and not read(clause).items() & understood.items():
            unused.append(quoted(clause))
    return Reading(understood, unused)
