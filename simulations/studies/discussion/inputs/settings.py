"""The keys of a discussion scenario."""

from typing import Annotated, Any, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from .....agents.discussion.messages import PolicyName
from ....inputs.sizes import MOST_NODES, check_size
from ....networks.setting import NetworkScenario, expected_size
from ....scenario import Located, Settings

GivenPosition = bool | float | str
"""A position as it is written, before it is matched with the choices."""

_SMALLEST_GROUP = 2


def _listed(value: Any) -> Any:
    return cast("list[Any]", value) if isinstance(value, list | tuple) else [value]


def _pair(value: Any) -> Any:
    """An edge may be written as a table, too."""
    if isinstance(value, dict) and cast("dict[str, Any]", value).keys() == {"source", "target"}:
        return cast("list[Any]", [value["source"], value["target"]])
    return cast("Any", value)


def _name(value: Any) -> Any:
    if isinstance(value, dict) and cast("dict[str, Any]", value).keys() == {"who"}:
        return _listed(value["who"])
    return _listed(value)


_Names = Annotated[list[str], BeforeValidator(_name), Field(min_length=1)]
_Pair = Annotated[tuple[str, str], BeforeValidator(_pair)]


class Telling(Settings):
    """A fact for one person, or for a list of them."""

    who: _Names
    text: str = Field(min_length=1)


class Intervention(Settings):
    """One `[[interventions]]` table. It takes effect before the messages of its round."""

    round: int = Field(ge=1)
    tell: Telling | None = None
    cut: _Pair | None = None
    link: _Pair | None = None
    remove: _Names | None = None

    @model_validator(mode="after")
    def _check_one_action(self) -> Self:
        if sum(action is not None for action in (self.tell, self.cut, self.link, self.remove)) != 1:
            raise ValueError("give exactly one of tell, cut, link and remove")
        return self


class Minority(Settings):
    """A share of the people, drawn by the seed, who are committed to one position."""

    share: float = Field(ge=0, le=1)
    position: GivenPosition


class DiscussionScenario(NetworkScenario):
    """The settings of a discussion. `persona`, `position` and `threshold` hold for whoever has none of their own."""

    question: str = ""
    choices: list[Annotated[str, Field(min_length=1)]] = []
    scale: tuple[float, float] | None = None
    answer: str | None = None
    shared_facts: Annotated[list[str], BeforeValidator(_listed)] = []
    tasks: Located | None = None
    count: int | None = Field(default=None, ge=1)
    groups: int = Field(default=1, ge=1, le=1_000_000)
    rounds: int = Field(default=10, ge=0, le=1_000_000)
    policy: PolicyName | None = None
    persona: str = ""
    position: GivenPosition | None = None
    threshold: float = Field(default=0.5, ge=0)
    minority: Minority | None = None
    interventions: list[Intervention] = []
    infonav: bool = False
    memory: int | None = Field(default=None, ge=1)
    deadline: float = Field(default=900, gt=0)

    def fewest_nodes(self) -> int:
        """The people of each group, on one task. Raises `InputError` if they are more than a run may have."""
        size = expected_size(self, _SMALLEST_GROUP)
        people = self.groups * (size.people if size else _SMALLEST_GROUP)
        check_size("groups x the network's people", people, MOST_NODES)
        return people

    @model_validator(mode="after")
    def _check_matter(self) -> Self:
        given = [key for key in ("question", "choices", "scale", "answer", "shared_facts") if getattr(self, key)]
        if self.tasks and given:
            raise ValueError(f"each of the tasks brings its own {given[0]}. Remove that key, or run `hidden-profile`")
        if self.count and not self.tasks:
            raise ValueError("count is a number of tasks. To repeat a discussion, set groups")
        if self.choices and len({choice.casefold() for choice in self.choices}) != max(len(self.choices), 2):
            raise ValueError("choices needs at least two, and no two alike")
        if self.scale and (self.choices or self.scale[0] >= self.scale[1]):
            raise ValueError("scale is [lowest, highest], for a discussion without choices")
        if self.answer is not None and self.answer not in self.choices:
            raise ValueError(f"answer = {self.answer!r} is not one of the choices")
        return self

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        for intervention in self.interventions:
            if intervention.round > self.rounds:
                raise ValueError(f"an intervention is at round {intervention.round}, but rounds = {self.rounds}")
        if self.infonav and self.rounds < 2:
            raise ValueError("infonav needs rounds = 2 or more: one to ask in, and one to answer in")
        return self
