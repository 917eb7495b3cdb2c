"""The keys of an asking scenario."""

from datetime import UTC
from operator import not_
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Field, field_validator, model_validator

from .....agents.asking.briefings import UNCHECKED_PROMPT_FOLDER, ProtocolSettings
from .....agents.model.vectors import LOCAL
from ....errors import did_you_mean
from ....inputs.sizes import check_size
from ....run_folder import Run
from ....scenario import Located, Scenario
from .readers.times import Calendar
from .sets.days import Level
from .sets.needle import MOST_HOPS

# By the value of `generate`.
_KEYS_OF_SOURCE = {
    "schedule": {"level", "wording"},
    "needle": {"hops", "personas", "wording"},
    None: {"chats", "questions"},
}
_MEANS_OFF = ("", "none", "off", "false", "no")
_MEANS_ON = (LOCAL, "true", "on", "yes")
_LARGEST_ROOM = 100
_MOST_WORLDS = 100_000
_FEWEST_PEOPLE_IN_A_WORLD = 4
_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])  # pyright: ignore


class AskingScenario(Scenario, ProtocolSettings):
    """Where the chats and questions come from, and how they are handed out. The protocol's settings are keys too."""

    chats: Located | Annotated[list[Located], Field(min_length=1)] | None = None
    # A sweep knows its runs by their settings, so the keys that format 1 lacks are stored only when they are used.
    aliases: dict[str, Annotated[list[str], _ONE_OR_MORE]] = Field(default={}, exclude_if=not_)
    documents: dict[str, Annotated[list[Located], _ONE_OR_MORE]] = Field(default={}, exclude_if=not_)
    day_first: bool | None = Field(default=None, exclude_if=lambda value: value is None)
    timezone: str | None = Field(default=None, exclude_if=not_)
    largest_room: int = Field(default=_LARGEST_ROOM, ge=3, exclude_if=lambda value: value == _LARGEST_ROOM)
    keyboard: str | None = Field(default=None, exclude_if=not_)
    reranker: str | None = Field(default=None, exclude_if=not_)
    questions: Located | list[dict[str, Any]] | None = None
    generate: Literal["schedule", "needle"] | None = None
    count: int | None = Field(default=None, ge=1)
    level: Level | None = None
    hops: int | None = Field(default=None, ge=1, le=MOST_HOPS)
    personas: Located | None = None
    wording: Located | None = None

    notes: dict[str, list[str] | str] = {}
    patience: int = Field(default=3, ge=0)
    history: Literal["auto", "replay", "preload"] = "auto"
    strategy: Literal["network", "alone", "pooled"] = "network"
    cut: list[tuple[str, str]] = []
    embeddings: str | None = None
    anonymise: bool | list[str] = False
    checks: bool = True

    def fewest_nodes(self) -> int:
        """An assistant for each person of a generated set, unless one is pooled for them all."""
        if not self.generate or self.strategy == "pooled":
            return 0
        return (self.count or 1) * _FEWEST_PEOPLE_IN_A_WORLD

    @property
    def calendar(self) -> Calendar:
        """How the times in the chats are read."""
        return Calendar(ZoneInfo(self.timezone) if self.timezone else UTC, self.day_first)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and name not in available_timezones():
            raise ValueError(f"give a name such as Europe/Berlin.{did_you_mean(name, available_timezones())}")
        return name

    @field_validator("embeddings", "reranker", mode="before")
    @classmethod
    def _on_or_off(cls, value: object) -> object:
        """Else "none" would be taken for a model at a server, and be sent the chats."""
        word = str(value).strip().casefold()
        if word in _MEANS_OFF:
            return None
        if word in _MEANS_ON:
            return LOCAL
        return value

    @model_validator(mode="after")
    def _unchecked_for_its_own_files(self) -> Self:
        """Prompts and a cache that were made for the unchecked policy would otherwise be passed over."""
        if "checks" in self.model_fields_set:
            return self
        names = [path.name for path in UNCHECKED_PROMPT_FOLDER.glob("*.txt")]
        if self.prompts and any((self.prompts / name).exists() for name in names):
            self.checks = False
        elif self.cache and (self.cache / "run.json").is_file():
            self.checks = Run(self.cache).info.scenario.get("checks", False)
        return self

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        """With a file of questions, `count` only takes the first so many."""
        if self.generate and self.count:
            check_size("count", self.count, _MOST_WORLDS)
        return self

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        own_keys = _KEYS_OF_SOURCE[self.generate]
        for source, keys in _KEYS_OF_SOURCE.items():
            misplaced = [key for key in keys - own_keys if getattr(self, key) is not None]
            if misplaced:
                home = f"the scenario {source}" if source else "a scenario that does not generate its chats"
                raise ValueError(f"{min(misplaced)} belongs to {home}")
        if self.generate and (self.aliases or self.documents):
            raise ValueError("aliases and documents belong to a scenario that does not generate its chats")
        missing = [key for key in own_keys if getattr(self, key) is None]
        if missing and not self.generate:
            raise ValueError(f"the key {min(missing)!r} is missing")
        return self
