"""The scripted agent's travel planning. It knows the world only from its searches, and the wishes only from words."""

import math
from collections.abc import Iterator
from typing import Any

from ...messages import Use
from ...travel.plan import read_field
from ...travel.trip import Wishes
from ...travel.world import Flight, Road, TravelTables, TravelWorld, normalised
from ..reading import Reading, quoted
from .plan_writing import cuisines_of, write_itinerary
from .planner import Itinerary, cheapest_itinerary
from .wish_reading import read_trip, read_wishes
from .wish_wording import reading_of_wishes

_QUESTIONS = {
    "people": "How many people are going?",
    "cities": "How many cities do you want to see?",
    "budget": "What is your budget?",
    "transport": "Is there any transport that you will not use?",
    "house_rule": "Is there something that the house rules must allow?",
    "room_type": "What type of room do you want?",
    "cuisines": "Are there cuisines that you want to try?",
}
# It first looks at the cities that are nearest, and cheapest to fly to or from. If those will not do, it adds more.
_NEAREST_CITIES = 5
_CITIES_BY_AIR = 2
_EXTRA_CITIES = 6
_TRIAL_PARTY_SIZES = (2, 4, 8)
"""With these it tries whether the size of the party would change the plan."""


class TravelDrafter:
    """The `Drafter` for travel. It searches a shortlist of cities, and drafts the cheapest plan through those."""

    def __init__(self, request: str) -> None:
        self._trip = read_trip(request)
        self._destination_cities = [] if self._trip.to_state else [self._trip.destination]
        self._shortlist: list[str] = []
        self._has_widened_shortlist = False
        self._calls_made: set[str] = set()
        self._rows_found: dict[str, list[list[str]]] = {}
        self._world = TravelWorld(TravelTables())
        """As much of it as the searches have shown."""
        self._heard: list[tuple[str, str | None]] = []
        self._itineraries: dict[Wishes, Itinerary | None] = {}
        """Those that it has worked out since the last search."""

    def hear(self, words: str, asked: str | None) -> None:
        """Keeps the words, unless they are a line of the plan: the name of a place is no wish."""
        if not _names_a_place_or_leg(words):
            self._heard.append((words, asked))

    def reading(self, words: str, asked: str | None) -> Reading:
        """The wishes in them. It knows a cuisine only once it has found a restaurant that serves it."""
        if _names_a_place_or_leg(words):
            return Reading({}, [quoted(words)])
        return reading_of_wishes(words, asked, sorted(cuisines_of(self._world.tables.restaurants)))

    def read_result(self, call: Use, result: str) -> None:
        """Adds the result's rows to its world."""
        self._calls_made.add(str(call))
        rows = [line.split("\t") for line in result.split("\n")[1:]]
        if call.tool == "cities":
            self._destination_cities = [city for city, *_ in rows if normalised(city) != normalised(self._trip.origin)]
            return
        table = call.tool
        if call.tool == "distance":
            table = "roads"
            rows = [row[: len(Road._fields)] for row in rows]  # without the prices, which follow from the distance
        self._rows_found.setdefault(table, []).extend(rows)
        self._world = TravelWorld(TravelTables.model_validate(self._rows_found))
        self._itineraries = {}

    def next_search(self) -> Use | None:
        """The first of its searches that it has not made."""
        return next((call for call in self._searches() if str(call) not in self._calls_made), None)

    def draft(self) -> str | None:
        """The cheapest plan for the wishes that it has heard."""
        wishes = self._wishes()
        itinerary = self._itinerary(wishes)
        return write_itinerary(itinerary, wishes.people or 1) if itinerary else None

    def questions(self) -> dict[str, str]:
        """One for each wish that it has not heard."""
        known = set(self._wishes().model_dump(exclude_none=True))
        if not self._trip.to_state:
            known.add("cities")
        return {topic: question for topic, question in _QUESTIONS.items() if topic not in known}

    def is_basic(self, topic: str) -> bool:
        """The party, the number of cities and the budget are."""
        return topic in ("people", "cities", "budget")

    def could_change_draft(self, topic: str) -> bool:
        """Whether the draft has something that a wish on this topic could rule out, or lacks one it could ask for."""
        wishes = self._wishes()
        itinerary = self._itinerary(wishes)
        if not itinerary or topic == "budget":  # no plan is cheaper than its draft
            return False
        cities = [stay.city for stay in itinerary.stays]
        if topic == "people":
            others = (self._itinerary(wishes.model_copy(update={"people": size})) for size in _TRIAL_PARTY_SIZES)
            return any(other and other.days != itinerary.days for other in others)
        if topic == "transport":
            return any(leg.mode in ("flight", "self-driving") for leg in itinerary.legs)
        if topic == "house_rule":
            return any("no " in normalised(stay.rules) for stay in itinerary.stays)
        if topic == "room_type":
            rooms = {stay.room for city in cities for stay in self._world.stays.within(city)}
            return len(rooms) > 1
        if topic == "cuisines":
            eaten = cuisines_of(itinerary.meals)
            return any(cuisines_of(self._world.restaurants.within(city)) - eaten for city in cities)
        return len(self._destination_cities) > 1

    def scratchpad(self) -> str:
        """The wishes that it has heard, and its shortlist."""
        lines: list[str] = []
        for topic, value in self._wishes().model_dump(exclude_none=True).items():
            shown = ", ".join(value) if topic == "cuisines" else value
            lines.append(f"{topic}: {shown}")
        if self._shortlist:
            lines.append(f"cities to consider: {', '.join(self._shortlist)}")
        return "\n".join(lines)

    def _wishes(self) -> Wishes:
        """A later wish replaces an earlier one on its topic, but cuisines add up."""
        known_cuisines = sorted(cuisines_of(self._world.tables.restaurants))
        wishes: dict[str, Any] = {}
        for words, asked in self._heard:
            stated = read_wishes(words, asked, known_cuisines)
            if "cuisines" in stated:
                stated["cuisines"] = tuple(sorted({*stated["cuisines"], *wishes.get("cuisines", ())}))
            wishes |= stated
        return Wishes.model_validate(wishes)

    def _itinerary(self, wishes: Wishes) -> Itinerary | None:
        wishes = wishes.model_copy(update={"budget": None})  # the cheapest plan is the same whatever the budget
        if wishes not in self._itineraries:
            self._itineraries[wishes] = cheapest_itinerary(self._world, self._trip, self._shortlist, wishes)
        return self._itineraries[wishes]

    def _searches(self) -> Iterator[Use]:
        """Each is yielded only once those before it are done, so it can build on their results."""
        trip = self._trip
        if trip.to_state:
            yield _call("cities", state=[trip.destination])
        cities = self._destination_cities
        if not cities:
            return
        yield _call("distance", origin=[trip.origin], destination=cities)
        yield _call("flights", origin=[trip.origin], destination=cities, date=[trip.date_of(0)])
        yield _call("flights", origin=cities, destination=[trip.origin], date=[trip.date_of(trip.days - 1)])
        first_choices, others = self._ranked_cities()
        extras = others[:_EXTRA_CITIES]
        self._shortlist = first_choices + extras if self._has_widened_shortlist else first_choices
        yield from self._detailed_searches(first_choices, first_choices)
        if not self._has_widened_shortlist and extras and not self._has_acceptable_plan():
            self._has_widened_shortlist = True
            self._shortlist = first_choices + extras
        if self._has_widened_shortlist:
            yield from self._detailed_searches(extras, self._shortlist)

    def _detailed_searches(self, new_cities: list[str], all_cities: list[str]) -> Iterator[Use]:
        """For the ways between all the cities, and the places in the new ones."""
        yield _call("distance", origin=all_cities, destination=[*all_cities, self._trip.origin])
        middle_dates = [self._trip.date_of(day) for day in range(1, self._trip.days - 1)]
        if len(all_cities) > 1 and middle_dates:
            yield _call("flights", origin=all_cities, destination=all_cities, date=middle_dates)
        for tool in ("stays", "restaurants", "attractions"):
            yield _call(tool, city=new_cities)

    def _has_acceptable_plan(self) -> bool:
        wishes = self._wishes()
        itinerary = self._itinerary(wishes)
        if not itinerary or itinerary.flaws:
            return False
        return not wishes.budget or itinerary.cost <= wishes.budget

    def _ranked_cities(self) -> tuple[list[str], list[str]]:
        """The cities to look at first, and the others with the nearest first."""
        trip = self._trip
        cities = self._destination_cities
        outward = {city: self._world.flights(trip.origin, city, trip.date_of(0)) for city in cities}
        homeward = {city: self._world.flights(city, trip.origin, trip.date_of(trip.days - 1)) for city in cities}
        by_air = _cheapest_by_air(outward) + _cheapest_by_air(homeward)
        by_road = sorted(cities, key=self._km_from_origin)
        first_choices = list(dict.fromkeys(by_air + by_road[:_NEAREST_CITIES]))
        others = [city for city in dict.fromkeys(by_road) if city not in first_choices]
        return first_choices, others

    def _km_from_origin(self, city: str) -> float:
        road = self._world.road(self._trip.origin, city)
        return road.km if road else math.inf


def _cheapest_by_air(flights_by_city: dict[str, list[Flight]]) -> list[str]:
    lowest_prices = sorted((flights[0].price, city) for city, flights in flights_by_city.items() if flights)
    return [city for _, city in lowest_prices[:_CITIES_BY_AIR]]


def _names_a_place_or_leg(line: str) -> bool:
    labelled = read_field(line)
    if not labelled:
        return False
    _, entry = labelled
    return "," in entry


def _call(tool: str, **arguments: list[str]) -> Use:
    return Use(tool=tool, arguments={name: "; ".join(values) for name, values in arguments.items()})
