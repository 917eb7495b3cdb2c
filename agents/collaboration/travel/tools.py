"""The travel tools. Each result is a table with tabs between its cells."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..messages import Assignment, Tool, Use
from .plan import FORM, city_of
from .world import Attraction, Flight, Restaurant, Road, Stay, Tables, World

_MOST_VALUES, _MOST_FLIGHTS = 60, 5
_LISTS = "An argument of a tool may list several values, with ; between them."


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["\t".join(f"{cell:.10g}" if isinstance(cell, float) else str(cell) for cell in row) for row in rows]
    return "\n".join(["\t".join(columns), *lines]) if lines else "Nothing was found."


def _values(listed: str) -> list[str]:
    return list(dict.fromkeys(value for part in listed.split(";") if (value := city_of(part))))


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
        world = self._world
        given = {name: _values(listed) for name, listed in call.arguments.items()}
        for name, values in given.items():
            if not 0 < len(values) <= _MOST_VALUES:
                return f"Error: {name} needs from 1 to {_MOST_VALUES} values."
        if call.tool == "cities":
            return _table(["city"], ([city] for state in given["state"] for city in world.cities_in(state)))
        if call.tool == "stays":
            return _table(Stay._fields, (row for city in given["city"] for row in world.stays.within(city)))
        if call.tool == "restaurants":
            return _table(Restaurant._fields, (row for city in given["city"] for row in world.restaurants.within(city)))
        if call.tool == "attractions":
            return _table(Attraction._fields, (row for city in given["city"] for row in world.attractions.within(city)))
        pairs = [(origin, destination) for origin in given["origin"] for destination in given["destination"]]
        if call.tool == "flights":
            found = (world.flights(*pair, date)[:_MOST_FLIGHTS] for pair in pairs for date in given["date"])
            return _table(Flight._fields, (flight for flights in found for flight in flights))
        roads = (road for pair in pairs if (road := world.road(*pair)))
        priced = ([*road, road.price("self-driving"), road.price("taxi")] for road in roads)
        return _table([*Road._fields, "car", "taxi"], priced)
