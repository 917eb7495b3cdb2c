"""The keys of a guessing scenario."""

import math
from typing import Any, Literal, Self, cast

from pydantic import Field, model_validator

from ....inputs.sizes import MOST_EDGES, MOST_NODES, check_size
from ....scenario import Scenario, Settings
from .seat_graphs import SeatGraph, Sees, Talk, heard_by_seat
from .size import MOST_ATTEMPTS, MOST_GAMES, GameNumber, check_room_for_attempts

PolicyName = Literal["adaptive", "optimal", "clones", "random", "model", "person"]

_PRESETS: dict[str, dict[str, Any]] = {
    "roberts-goldstone": {
        "games": 10,
        "max_attempts": 15,
        "guess_range": (0, 50),
        "target_range": (51, 100),
        "feedback": "alternating",
        "sees": "none",
    }
}
_COUNT_IMPLIED_BY = {"games": "targets", "players": "lineup"}


class LineupSeat(Settings):
    """One `[[lineup]]` table: a seat, the same in every team. What it leaves out comes from the scenario."""

    policy: PolicyName | None = None
    model: str | None = None
    persona: str | None = None

    @model_validator(mode="after")
    def _check_one_policy(self) -> Self:
        if self.model and self.policy not in (None, "model"):
            raise ValueError(f"a seat has either a model or the policy {self.policy!r}")
        return self


class GuessingScenario(Scenario):
    """The settings of the guessing game. The defaults are those of Sangati and others (2024)."""

    preset: Literal["sangati", "roberts-goldstone"] = "sangati"
    teams: int = Field(default=10, ge=1, le=1_000_000)
    players: int = Field(default=3, ge=1, le=100_000)
    games: int = Field(default=6, ge=1, le=1_000_000)
    max_attempts: int = Field(default=20, ge=1, le=MOST_ATTEMPTS)
    guess_range: tuple[GameNumber, GameNumber] = (0, 20)
    target_range: tuple[GameNumber, GameNumber] = (20, 40)
    targets: list[int] = []
    feedback: Literal["direction", "amount", "alternating"] = "direction"
    sees: Sees = "all"
    talk: Talk = False
    memory: Literal["game", "all"] = "game"
    policy: PolicyName = "adaptive"
    persona: str = ""
    lineup: list[LineupSeat] = []
    deadline: float = Field(default=900, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A key that is given wins over what a list's length implies, and that over the preset."""
        preset = _PRESETS.get(str(given.get("preset")), {})
        implied: dict[str, int] = {}
        for count_key, list_key in _COUNT_IMPLIED_BY.items():
            listed = given.get(list_key)
            if isinstance(listed, list) and listed:
                implied[count_key] = len(cast("list[Any]", listed))
        return preset | implied | given

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        check_size("teams x (players + a referee)", self.fewest_nodes(), MOST_NODES)
        check_size("teams x games", self.teams * self.games, MOST_GAMES)
        check_room_for_attempts("teams x games", self.teams * self.games, self.max_attempts)
        for key, graph in (("sees", self.sees), ("talk", self.talk_graph)):
            if graph == "all":
                self._check_pairs(key, math.comb(self.players, 2))
        return self

    def _check_pairs(self, key: str, pairs: int) -> None:
        check_size(f"teams x the pairs of players that {key} joins", self.teams * pairs, MOST_EDGES)

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        low, high = self.guess_range
        target_low, target_high = self.target_range
        if low > high or target_low > target_high:
            raise ValueError("write guess_range and target_range as [lowest, highest]")
        target_range = f"target_range = [{target_low}, {target_high}]"
        if target_low < self.players * low or target_high > self.players * high:
            raise ValueError(
                f"{self.players} players who guess from {low} to {high} can reach only {self.players * low} to"
                f" {self.players * high}, not all of {target_range}. Change one of the three"
            )
        for target in self.targets:
            if not target_low <= target <= target_high:
                raise ValueError(f"targets has {target}, outside {target_range}")
        return self

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        if len(self.lineup) > self.players:
            raise ValueError(f"lineup has {len(self.lineup)} seats, but players = {self.players}")
        for key, graph in (("sees", self.sees), ("talk", self.talk)):
            if isinstance(graph, list) and not all(seat in self.seat_numbers for pair in graph for seat in pair):
                raise ValueError(f"{key} lists pairs of seats, which go from 1 to {self.players}")
        return self

    @classmethod
    def network_keys(cls) -> tuple[str, ...]:
        """`sees` and `talk`."""
        return ("sees", "talk")

    def fewest_nodes(self) -> int:
        """Each team's players and its referee."""
        return self.teams * (self.players + 1)

    @property
    def seat_numbers(self) -> range:
        """The seats of one team, from 1."""
        return range(1, self.players + 1)

    @property
    def talk_graph(self) -> SeatGraph:
        """Who talks with whom. `talk = true` means those whom a player sees, or everyone when it sees nobody."""
        if not isinstance(self.talk, bool):
            return self.talk
        if not self.talk:
            return "none"
        return "all" if self.sees == "none" else self.sees

    def neighbours(self, graph: SeatGraph) -> dict[int, list[int]]:
        """For each seat, the other seats that it sees or hears in `graph`, in order. Raises `InputError`."""
        key = "sees" if graph == self.sees else "talk"
        heard = heard_by_seat(graph, key, self.players, self.seed, self.max_file_bytes, self.max_memory_bytes)
        self._check_pairs(key, sum(map(len, heard.values())) // 2)
        return heard

    def lineup_seat(self, seat: int) -> LineupSeat:
        """The `[[lineup]]` table for `seat`, counting from 1. It is empty past the end of the list."""
        return self.lineup[seat - 1] if seat <= len(self.lineup) else LineupSeat()

    def tells_amount(self, game: int) -> bool:
        """Whether the feedback in the game with this number, from 1, says how far off the sum was."""
        if self.feedback == "alternating":
            return game % 2 == 0
        return self.feedback == "amount"
