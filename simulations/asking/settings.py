"""The keys of an asking scenario."""

from typing import Any, Literal

from pydantic import Field

from ...agents.asking.messages import Protocol
from ..scenario import Located, Scenario


class AskingScenario(Scenario, Protocol):
    chats: Located
    questions: Located | list[dict[str, Any]]
    notes: dict[str, list[str] | str] = {}
    patience: int = Field(default=3, ge=0)
    history: Literal["auto", "replay", "preload"] = "auto"
    strategy: Literal["network", "alone", "pooled"] = "network"
    cut: list[tuple[str, str]] = []
