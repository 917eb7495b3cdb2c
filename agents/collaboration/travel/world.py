"""The tables of a travel world, how a name is looked up in them, and what things cost."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

Mode = Literal["flight", "self-driving", "taxi"]

_SEATS: dict[Mode, int] = {"flight": 1, "self-driving": 5, "taxi": 4}
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


@lru_cache(maxsize=2**14)
def key_of(name: str) -> str:
    """A name without its case, its spacing and the curl of its quotes."""
    return " ".join(name.translate(_PLAIN).casefold().split())


def fare_for(mode: Mode, price: float, people: int) -> float:
    return price * math.ceil(people / _SEATS[mode])


class Flight(NamedTuple):
    number: str
    origin: str
    destination: str
    date: str
    departs: str
    arrives: str
    price: float


class Road(NamedTuple):
    origin: str
    destination: str
    duration: str
    km: float

    def price(self, mode: Mode) -> int:
        """For one car or taxi."""
        return int(self.km if mode == "taxi" else 0.05 * self.km)


class Stay(NamedTuple):
    name: str
    city: str
    room: str
    price: float
    minimum_nights: int
    occupancy: int
    rules: str

    def night(self, people: int) -> float:
        return self.price * math.ceil(people / self.occupancy)

    def allows(self, rule: str) -> bool:
        return f"no {key_of(rule)}" not in key_of(self.rules)


class Restaurant(NamedTuple):
    name: str
    city: str
    cuisines: str
    cost: float

    def serves(self, cuisine: str) -> bool:
        return key_of(cuisine) in map(key_of, self.cuisines.split(","))


class Attraction(NamedTuple):
    name: str
    city: str


def room_suits(room: str, wanted: str) -> bool:
    """`wanted` is `entire room`, `private room`, `shared room` or `not shared room`."""
    kind = wanted.removeprefix("not ").partition(" ")[0]
    return key_of(room).startswith(kind) != wanted.startswith("not ")


P = TypeVar("P", Stay, Restaurant, Attraction)


class Places(Generic[P]):
    """One table, by city. Of two rows with one name in a city, the first counts."""

    def __init__(self, rows: Iterable[P]) -> None:
        self._cities: dict[str, dict[str, P]] = defaultdict(dict)
        for row in rows:
            self._cities[key_of(row.city)].setdefault(key_of(row.name), row)

    def within(self, city: str) -> list[P]:
        return list(self._cities.get(key_of(city), {}).values())

    def find(self, name: str, city: str) -> P | None:
        """By its name, or by whole words of it that fit no other row and are several or half of the name."""
        rows, wanted = self._cities.get(key_of(city), {}), key_of(name)
        if wanted in rows or not wanted:
            return rows.get(wanted)
        whole_words = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
        fitting = [known for known in rows if wanted in known and whole_words.search(known)]
        clear = len(fitting) == 1 and (len(re.findall(r"\w\w+", wanted)) > 1 or 2 * len(wanted) >= len(fitting[0]))
        return rows[fitting[0]] if clear else None


class Tables(BaseModel):
    states: dict[str, str] = {}
    """Each city's."""
    flights: list[Flight] = []
    roads: list[Road] = []
    stays: list[Stay] = []
    restaurants: list[Restaurant] = []
    attractions: list[Attraction] = []


class World:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.stays, self.restaurants = Places(tables.stays), Places(tables.restaurants)
        self.attractions = Places(tables.attractions)
        self._cities = {key_of(city): city for city in tables.states}
        self._roads = {(key_of(road.origin), key_of(road.destination)): road for road in reversed(tables.roads)}
        self._flights: dict[tuple[str, str, str], list[Flight]] = defaultdict(list)
        for flight in sorted(tables.flights, key=lambda flight: flight.price):
            self._flights[key_of(flight.origin), key_of(flight.destination), flight.date].append(flight)

    def city(self, name: str) -> str | None:
        """As the tables spell it."""
        return self._cities.get(key_of(name))

    def cities_in(self, state: str) -> list[str]:
        return [city for city, its in self.tables.states.items() if key_of(its) == key_of(state)]

    def road(self, origin: str, destination: str) -> Road | None:
        return self._roads.get((key_of(origin), key_of(destination)))

    def flights(self, origin: str, destination: str, date: str) -> list[Flight]:
        """Cheapest first."""
        return self._flights.get((key_of(origin), key_of(destination), date), [])

    @cached_property
    def numbered(self) -> dict[str, Flight]:
        return {key_of(flight.number): flight for flight in reversed(self.tables.flights)}
