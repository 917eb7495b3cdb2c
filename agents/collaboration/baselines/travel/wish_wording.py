"""How the rules say which wishes they read in a traveller's words."""

import re
from collections.abc import Sequence
from typing import Any

from ..reading import Reading, clauses_of, quoted, reading_of
from .wish_reading import read_wishes, with_digits

_NUMBER = re.compile(r"\d+(?:[,.]\d+)*")
_FIXED_WORDING = {
    "no flight": "no flights",
    "no self-driving": "no self-driving",
    "entire room": "an entire place",
    "private room": "a private room",
    "shared room": "a shared room",
    "not shared room": "no shared room",
}


def reading_of_wishes(words: str, asked: str | None, cuisines: Sequence[str]) -> Reading:
    """The wishes that `read_wishes` finds, and what it passes over. That includes a number, as of `two kids`."""

    def read(text: str) -> dict[str, str]:
        return _in_words(read_wishes(text, asked, cuisines))

    understood, unused = reading_of(words, read)
    parts = clauses_of(words)
    for place, clause in enumerate(parts):
        in_digits = with_digits(clause.casefold())
        if not understood or quoted(clause) in unused or not _NUMBER.search(in_digits):
            continue
        with_another_number = _NUMBER.sub(lambda number: f"1{number[0]}", in_digits)
        if read("".join([*parts[:place], with_another_number, *parts[place + 1 :]])) == understood:
            unused.append(f"the number in {quoted(clause)}")
    return Reading(understood, unused)


def _in_words(wishes: dict[str, Any]) -> dict[str, str]:
    phrases: dict[str, str] = {}
    for topic, wish in wishes.items():
        if topic == "people":
            phrases[topic] = "1 person" if wish == 1 else f"{wish} people"
        elif topic == "cities":
            phrases[topic] = "1 city" if wish == 1 else f"{wish} cities"
        elif topic == "budget":
            phrases[topic] = f"a budget of ${wish:,}"
        elif topic == "house_rule":
            phrases[topic] = f"stays that allow {wish}"
        elif topic == "cuisines":  # these add up, so each is a topic
            phrases |= {cuisine: f"{cuisine} cuisine" for cuisine in wish}
        else:
            phrases[topic] = _FIXED_WORDING[wish]
    return phrases
