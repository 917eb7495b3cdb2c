"""How the rules read a trip and a traveller's wishes from words, by keywords."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from ...travel.topics import HOUSE_RULE_WORDS, PEOPLE_WORDS
from ...travel.trip import RoomType, TransportBan, Trip

_REQUEST = re.compile(
    r"(?P<days>\d+)-day trip from (?P<origin>.+?) to (?P<state>the state of )?(?P<destination>.+?)"
    r", starting on (?P<start>\d{4}-\d\d-\d\d)"
)
_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NEGATION = r"(?:\b(?:no|not|non|never|without|avoid\w*|rather than|instead of|cannot|hate|exclud\w+)\b|n['\u2019]t\b)"
_BAN_WORDS: dict[TransportBan, str] = {
    "no flight": r"\b(fl(y|ying|ights?)|planes?|air)\b",
    "no self-driving": r"\b(driv\w*|cars?)\b",
}
_ROOM_WORDS: dict[RoomType, str] = {
    "not shared room": rf"{_NEGATION}[^.,;]{{0,30}}\bshar|\bunshared",
    "entire room": r"\b(entire|whole) (\w+ )?(room|home|place|apartment|house|flat|accommodation)",
    "private room": r"\bprivate\b",
    "shared room": r"\bshar(ed?|ing)\b",
}
_PARTY_SIZE = rf"\b(\d+) (?:\w+ )?(?:{PEOPLE_WORDS})\b|\b(?:group|party|family) of (\d+)|\bwe are (\d+)"
_ALONE = r"\b(alone|solo|just me|by myself)\b"
_A_PAIR = r"\b(a couple(?! of)|a companion|my (partner|wife|husband))\b"
_CITY_COUNT = r"\b(\d+) (?:\w+ )?cit(?:y|ies)\b"
_BUDGET = r"\$\s?(\d[\d,.]*k?)|\b(\d[\d,.]*k?) ?(?:dollars|usd|\$)|budget\D{0,25}(\d[\d,.]+k?)"
_ANY_NUMBER = r"(\d[\d,.]*k?)"
_ENDS_IN_NEGATION = rf"{_NEGATION}[- ]?(\w+ ){{0,2}}$"
_END_OF_CLAUSE = r"[.;]|\b(?:but|so)\b"


def read_trip(request: str) -> Trip:
    """The trip that a task's request states. Raises `ValueError` if it states none."""
    match = _REQUEST.search(request)
    if not match:
        raise ValueError(f"the request names no trip: {request}")
    return Trip(
        origin=match["origin"],
        destination=match["destination"],
        to_state=bool(match["state"]),
        days=int(match["days"]),
        start=date.fromisoformat(match["start"]),
    )


def read_wishes(words: str, asked: str | None, cuisines: Iterable[str]) -> dict[str, Any]:
    """The fields of `Wishes` that these words state.

    A bare number answers the topic that was `asked`. `cuisines` are those that could be meant.
    """
    text = with_digits(words.casefold())
    wishes: dict[str, Any] = {
        "people": _party_size(text),
        "cities": _city_count(text),
        "budget": _number(_BUDGET, text),
        "transport": _transport_ban(text),
        "house_rule": next((rule for rule, pattern in HOUSE_RULE_WORDS.items() if _is_wanted(pattern, text)), None),
        "room_type": next((room for room, pattern in _ROOM_WORDS.items() if re.search(pattern, text)), None),
        "cuisines": tuple(name for name in cuisines if _is_wanted(rf"\b{re.escape(name.casefold())}\b", text)),
    }
    if asked in ("people", "cities", "budget") and not any(wishes.values()):
        wishes[asked] = _number(_ANY_NUMBER, text)
    return {topic: value for topic, value in wishes.items() if value}


def with_digits(text: str) -> str:
    """Lower-case text with `2` for `two`, and so on."""
    for number, word in enumerate(_NUMBER_WORDS, 1):
        text = re.sub(rf"\b{word}\b", str(number), text)
    return text


def _party_size(text: str) -> int | None:
    if size := _number(_PARTY_SIZE, text):
        return size
    if re.search(_ALONE, text):
        return 1
    if re.search(_A_PAIR, text):
        return 2
    return None


def _city_count(text: str) -> int | None:
    if count := _number(_CITY_COUNT, text):
        return count
    return 1 if "single city" in text else None


def _number(pattern: str, text: str) -> int | None:
    """The number that a group of the pattern finds, such as `1,200` or `3.5k`."""
    match = re.search(pattern, text)
    if not match:
        return None
    written = next(group for group in match.groups() if group).replace(",", "")
    digits = re.match(r"\d{1,9}(\.\d+)?", written)
    if not digits:
        return None
    factor = 1000 if written.endswith("k") else 1
    return int(float(digits[0]) * factor)


def _is_wanted(pattern: str, text: str) -> bool:
    """Whether it is named without a no just ahead of it."""
    preceding_texts = (text[: match.start()] for match in re.finditer(pattern, text))
    return any(not re.search(_ENDS_IN_NEGATION, preceding) for preceding in preceding_texts)


def _transport_ban(text: str) -> TransportBan | None:
    """The way of travelling that comes soonest after a no."""
    for negation in re.finditer(_NEGATION, text):
        clause = re.split(_END_OF_CLAUSE, text[negation.end() :])[0]
        positions: dict[TransportBan, int] = {}
        for ban, pattern in _BAN_WORDS.items():
            if match := re.search(pattern, clause):
                positions[ban] = match.start()
        if positions:
            return min(positions, key=lambda ban: positions[ban])
    return None
