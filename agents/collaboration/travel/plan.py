"""A travel plan: how it is written in the editor, and how that text is read again."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from .world import Mode

MEALS = ("breakfast", "lunch", "dinner")
FIELDS = ("current_city", "transportation", "breakfast", "attraction", "lunch", "dinner", "accommodation")
FORM = """Write the plan in the editor with these lines for each day. A place is "Name, City", and "-" is none.
Day 1:
Current City: from A to B (or the one city of a day without travel)
Transportation: Flight Number: F123, from A to B (or Self-driving, from A to B; or Taxi, from A to B)
Breakfast: -
Attraction: Name, B; Other name, B
Lunch: -
Dinner: Name, B
Accommodation: Name, B
Use only what the tools find, and no restaurant or attraction twice. A day without travel needs three meals and an \
attraction, and every night a stay whose minimum nights are kept. Do not mix self-driving with flights or taxis."""

Day = dict[str, str]
"""Every field, with empty text for none."""

_LABELS = {
    "current_city": r"current[ _]city|city",
    "transportation": r"transport(?:ation)?",
    "breakfast": "breakfast",
    "attraction": r"attractions?",
    "lunch": "lunch",
    "dinner": "dinner",
    "accommodation": r"accomm?odations?|stay|hotel|lodging",
}
_DECORATION = r"[\s>#*_\u2022+-]*"
_FIELD = re.compile(
    _DECORATION
    + f"(?:{'|'.join(f'(?P<{name}>{label})' for name, label in _LABELS.items())})"
    + r"(?:[*_]*\s*:[*_]{2}(?=\s|$)|[*_]*\s*:)(?P<value>.*)",
    re.IGNORECASE,
)
_DAY = re.compile(_DECORATION + r"day\s*(\d{1,3})\b[*_]*(?:\s*\([^)]*\))?[\s:.*_-]*(.*)", re.IGNORECASE)
_NOTE = re.compile(_DECORATION + r"(my )?notes?\b", re.IGNORECASE)
_BULLET = re.compile(r"\s*(?:[-*\u2022+]|\d+[.)])\s+(\S.*)")
_NONE = re.compile(r"[-\u2013\u2014]*|n/?a|none|null", re.IGNORECASE)
_COST = re.compile(r"(?:[;,(]|\s-)\s*(?:(?:average )?cost|price)\s*:[^;]*|\(\$[\d,.]+[^();]*\)", re.IGNORECASE)
_LEG = re.compile(r"\bfrom\s+([^,;]+?)(?:,\s*[A-Z]{2})?\s+to\s+([^,;]+)", re.IGNORECASE)
_MODES: dict[Mode, str] = {
    "flight": r"^\W*flight\b|\bflight (number|no\b|#|\w*\d)",
    "self-driving": r"\bself[- ]?driv",
    "taxi": r"\btaxi",
}


@dataclass
class Plan:
    days: list[Day] = field(default_factory=list[Day])
    notes: list[str] = field(default_factory=list[str])
    unread: list[str] = field(default_factory=list[str])
    """The lines that are neither an entry nor a note."""


def write_days(days: Iterable[Mapping[str, str]]) -> str:
    def lines(number: int, day: Mapping[str, str]) -> list[str]:
        return [f"Day {number}:", *(f"{name.replace('_', ' ').title()}: {day.get(name) or '-'}" for name in FIELDS)]

    return "\n\n".join("\n".join(lines(number, day)) for number, day in enumerate(days, 1))


def read_plan(written: object) -> Plan:
    """From the editor's text, or from TravelPlanner's list of days."""
    if isinstance(written, str):
        try:
            parsed = json.loads(re.sub(r"^\s*```\w*|```\s*$", "", written))
        except (ValueError, RecursionError):
            return _read_text(written)
        written = cast("dict[str, Any]", parsed).get("plan", parsed) if isinstance(parsed, dict) else parsed
    if not isinstance(written, list):
        return Plan(unread=[] if written is None else [str(written)[:200]])
    plan = Plan()
    for entry in cast("list[object]", written):
        if not isinstance(entry, dict):
            plan.unread.append(str(entry)[:200])
        else:
            plan.days.append(day := dict.fromkeys(FIELDS, ""))
            for label, value in cast("dict[str, object]", entry).items():
                if match := _FIELD.fullmatch(f"{label}:"):
                    parts = cast("list[object]", value) if isinstance(value, list) else [value]
                    day[_name(match)] = _entry(";".join(map(str, parts)))
    while plan.days and not any(plan.days[-1].values()):  # padding, or a summary of the costs
        plan.days.pop()
    return plan


def _read_text(text: str) -> Plan:
    plan, filled, last = Plan(), set[str](), None
    for whole in text.splitlines():
        line = whole
        if heading := _DAY.fullmatch(line):
            plan.days.append(dict.fromkeys(FIELDS, ""))
            filled, last, line = set[str](), None, heading[2]
        if (match := _FIELD.fullmatch(line)) and plan.days and _name(match) not in filled:
            filled.add(last := _name(match))
            plan.days[-1][last] = _entry(match["value"])
        elif _NOTE.match(line):
            plan.notes.append(line.strip())
        elif last and (item := _BULLET.fullmatch(line)) and (last == "attraction" or not plan.days[-1][last]):
            plan.days[-1][last] = "; ".join(filter(None, [plan.days[-1][last], _entry(item[1])]))
        elif re.search(r"\w", line) and not heading and not line.lstrip().startswith("```"):
            plan.unread.append(whole.strip()[:200])
            last = None
    return plan


def is_entry(line: str) -> bool:
    """Whether this line is a field of a day that names a place or a leg."""
    return (match := _FIELD.fullmatch(line)) is not None and "," in match["value"]


def _name(match: re.Match[str]) -> str:
    return next(name for name in FIELDS if match[name])


def _entry(value: str) -> str:
    value = " ".join(value.split())
    return "" if _NONE.fullmatch(value.rstrip(".;")) else value


def city_of(text: str) -> str:
    """Without a `(State)` behind it."""
    return text.partition("(")[0].strip(" .;*")


def place_of(entry: str) -> tuple[str, str]:
    """The name and the city. A cost that is noted behind them is dropped."""
    name, _, city = _COST.sub("", entry).strip(" ;,").rpartition(",")
    return name.strip(), city_of(city) if name else ""


def attractions_of(entry: str) -> list[str]:
    return [part.strip() for part in _COST.sub("", entry).split(";") if _entry(part.strip(" ."))]


def legs_of(transportation: str) -> list[str]:
    """A day may have several, with `;` between them."""
    first, *others = transportation.split(";")
    legs = [first]
    for part in others:
        if mode_of(part) and mode_of(legs[-1]) and leg_of(part):
            legs.append(part.strip())
        else:
            legs[-1] += f";{part}"
    return legs if transportation else []


def leg_of(text: str) -> tuple[str, str] | None:
    match = _LEG.search(text)
    return (city_of(match[1]), city_of(match[2])) if match else None


def cities_of(day: Day) -> list[str]:
    """Two on a travel day, and otherwise one."""
    return list(leg_of(day["current_city"]) or [city_of(day["current_city"])])


def mode_of(transportation: str) -> Mode | None:
    return next((mode for mode, words in _MODES.items() if re.search(words, transportation, re.IGNORECASE)), None)
