"""What a discussion takes from each person's attributes."""

import logging
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from .....agents.discussion.messages import Matter, PolicyName, Position
from .....agents.discussion.view import position_text
from .....broker.messages import first_problem
from ....errors import InputError, did_you_mean
from ....inputs.csv_table import plain_heading
from ....networks.listing import number_in
from .settings import DiscussionScenario, GivenPosition
from .tasks import Task

_BETWEEN_FACTS = re.compile(r"\n|\|")
_OTHER_HEADINGS = {"fact": "facts", "privatefact": "facts", "privatefacts": "facts"}
_NEAR_ENOUGH_TO_BE_A_SLIP = 0.8

_log = logging.getLogger(__name__)


def _facts_in(cell: Any) -> Any:
    """A cell has one fact on each line, or `|` between them, or a JSON list."""
    if isinstance(cell, list):
        return cell  # pyright: ignore[reportUnknownVariableType]
    text = str(cell).strip()
    if text.startswith('["'):
        return from_json(text)
    return [fact.strip() for fact in _BETWEEN_FACTS.split(text) if fact.strip()]


def _lower_case(cell: Any) -> Any:
    return cell.lower() if isinstance(cell, str) else cell


class _Attributes(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    persona: str | None = None
    position: GivenPosition | None = None
    threshold: Annotated[float, BeforeValidator(lambda cell: number_in(cell) or cell), Field(ge=0)] | None = None
    committed: Annotated[bool, BeforeValidator(lambda cell: cell in ("x", "X") or cell)] = False
    facts: Annotated[list[str], BeforeValidator(_facts_in)] = []
    policy: Annotated[PolicyName | None, BeforeValidator(_lower_case)] = None


@dataclass
class Person:
    """One person of one discussion, with the scenario's defaults filled in."""

    name: str
    persona: str
    position: Position | None
    threshold: float
    committed: bool
    facts: list[str]
    """Their private ones."""
    policy: PolicyName | None
    """Their own, if they have one."""


def people_of(
    attributes: Mapping[str, Mapping[str, Any]], scenario: DiscussionScenario, task: Task, seed: str
) -> dict[str, Person]:
    """Everybody by name, with the task's hidden facts dealt out and the minority drawn. Raises `InputError`."""
    people = {name: _person(name, own, scenario, task.matter) for name, own in attributes.items()}
    if any(person.threshold > 1 for person in people.values()):
        _log.warning("A threshold is a share of the neighbours, such as 0.3. One above 1 is never met.")
    hands = random.Random(f"{seed}/facts").sample(list(people.values()), len(people))
    for number, fact in enumerate(task.hidden_facts):
        hands[number % len(hands)].facts.append(fact)
    if scenario.minority:
        position = position_in(scenario.minority.position, task.matter, "minority.position")
        # In one order for every share, so that a larger minority contains a smaller one.
        drawn = random.Random(f"{seed}/minority").sample(list(people.values()), len(people))
        count = round(scenario.minority.share * len(people))
        if scenario.minority.share and not count:
            _log.warning("minority.share = %g of %d people is nobody.", scenario.minority.share, len(people))
        for person in drawn[:count]:
            person.position = position
            person.committed = True
    return people


def warn_of_slips(headings: Iterable[str]) -> None:
    """Other attributes are allowed, so one that is misspelt would have no effect and no error."""
    for heading in sorted(headings):
        near = get_close_matches(_key_of(heading), _Attributes.model_fields, 1, _NEAR_ENOUGH_TO_BE_A_SLIP)
        if near and near[0] != _key_of(heading):
            _log.warning("The people's attribute %r is not used. Did you mean %r?", heading, near[0])


def is_anybodys_policy(policy: PolicyName, attributes: Iterable[Mapping[str, Any]]) -> bool:
    """Whether one of the people with these attributes has that policy of their own."""
    return any(
        _lower_case(cell) == policy and _key_of(key) == "policy" for own in attributes for key, cell in own.items()
    )


def position_in(given: GivenPosition, matter: Matter, where: str) -> Position:
    """The choice or the number that was meant. Raises `InputError`, which starts with `where`."""
    text = position_text(given) if isinstance(given, float) else str(given).strip()
    if matter.choices:
        for choice in matter.choices:
            if choice.casefold() == text.casefold() or (isinstance(given, float) and number_in(choice) == given):
                return choice
        hint = did_you_mean(text, matter.choices) or f" They are: {', '.join(matter.choices)}."
        raise InputError(f"{where}: {text!r} is not one of the choices.{hint}")
    number = float(given) if isinstance(given, bool) else number_in(given)
    if number is None:
        raise InputError(f"{where}: {text!r} is not a number. For positions in words, list them in `choices`.")
    if matter.scale and not matter.scale[0] <= number <= matter.scale[1]:
        raise InputError(f"{where}: {text} is outside scale = [{matter.scale[0]:g}, {matter.scale[1]:g}].")
    return number


def _key_of(heading: str) -> str:
    return _OTHER_HEADINGS.get(plain_heading(heading), plain_heading(heading))


def _person(name: str, given: Mapping[str, Any], scenario: DiscussionScenario, matter: Matter) -> Person:
    try:
        own = _Attributes.model_validate({_key_of(key): value for key, value in given.items() if value != ""})
    except ValidationError as error:
        raise InputError(f"The person {name!r}: {first_problem(error)}.") from None
    position = None
    if own.position is not None:
        position = position_in(own.position, matter, f"The position of {name!r}")
    elif scenario.position is not None:
        position = position_in(scenario.position, matter, "position")
    return Person(
        name=name,
        persona=scenario.persona if own.persona is None else own.persona,
        position=position,
        threshold=scenario.threshold if own.threshold is None else own.threshold,
        committed=own.committed,
        facts=list(own.facts),
        policy=own.policy,
    )
