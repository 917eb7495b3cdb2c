"""The travel tools. Each result is a table with tabs between its cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..messages import Assignment, Tool, Use
from .plan import FORM, city_of
from .world import Attraction, Flight, Restaurant, Road, Stay, Tables, World, key_of

_MOST_VALUES, _MOST_FLIGHTS = 60, 5
_LISTS = "An argument of a tool may list several values, with ; between them."


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["\t".join(f"{cell:.10g}" if isinstance(cell, float) else str(cell) for cell in row) for row in rows]
    return "\n".join(["\t".join(columns), *lines]) if lines else ""


def _values(listed: str) -> list[str]:
    return list(dict.fromkeys(value for part in re.split("[;,]", listed) if (value := city_of(part))))


class TravelTools:
    form = f"{FORM}\n{_LISTS}"
    tools = [
        Tool(name="cities", about="the cities in a state", arguments=["state"]),
        Tool(
            name="flights",
            about=f"the {_MOST_FLIGHTS} cheapest between two cities on a date (YYYY-MM-DD), priced for one person",
            arguments=["origin", "destination", "date"],
        ),
        Tool(
            name="distance",
            about="the road between two cities, with the cost of a car for five and of a taxi for four",
            arguments=["origin", "destination"],
        ),
        Tool(name="stays", about="accommodation in a city, priced for a night", arguments=["city"]),
        Tool(name="restaurants", about="restaurants in a city, priced for one person", arguments=["city"]),
        Tool(name="attractions", about="attractions in a city", arguments=["city"]),
    ]

    def __init__(self, data: Mapping[str, Any], folder: Path) -> None:
        self._world = World(Tables.model_validate(data))

    def use(self, task: Assignment, call: Use) -> str:
        given = {name: _values(listed) for name, listed in call.arguments.items()}
        for name, values in given.items():
            if not 0 < len(values) <= _MOST_VALUES:
                return f"Error: {name} needs from 1 to {_MOST_VALUES} values."
        return self._search(call.tool, given) or self._nothing(given)

    def _nothing(self, given: dict[str, list[str]]) -> str:
        states = self._world.tables.states
        for name, values in given.items():
            known = list(states.values() if name == "state" else states)
            if name != "date" and key_of(values[0]) not in map(key_of, known):
                nearest = "".join(f" Did you mean {near}?" for near in get_close_matches(values[0], known, n=1))
                return f"Error: there is no {'state' if name == 'state' else 'city'} {values[0][:80]!r}.{nearest}"
        return "Nothing was found."

    def _search(self, tool: str, given: dict[str, list[str]]) -> str:
        world = self._world
        if tool == "cities":
            return _table(["city"], ([city] for state in given["state"] for city in world.cities_in(state)))
        if tool == "stays":
            return _table(Stay._fields, (row for city in given["city"] for row in world.stays.within(city)))
        if tool == "restaurants":
            return _table(Restaurant._fields, (row for city in given["city"] for row in world.restaurants.within(city)))
        if tool == "attractions":
            return _table(Attraction._fields, (row for city in given["city"] for row in world.attractions.within(city)))
        pairs = [(origin, destination) for origin in given["origin"] for destination in given["destination"]]
        if tool == "flights":
            found = (world.flights(*pair, date)[:_MOST_FLIGHTS] for pair in pairs for date in given["date"])
            return _table(Flight._fields, (flight for flights in found for flight in flights))
        roads = (road for pair in pairs if (road := world.road(*pair)))
        priced = ([*road, road.price("self-driving"), road.price("taxi")] for road in roads)
        return _table([*Road._fields, "car", "taxi"], priced)
