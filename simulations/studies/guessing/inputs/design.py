"""The limits that games were played under: from a run's scenario, or from recorded games and what the user says."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field, ValidationError

from ....errors import InputError
from ....run_folder import Run
from ....scenario import Settings
from ....scenario_loader import explain_invalid
from .games import Design, Game
from .size import MOST_ATTEMPTS, GameNumber, check_room_for_attempts


class _GivenDesign(Settings):
    guess_range: tuple[GameNumber, GameNumber] | None = None
    max_attempts: int | None = Field(default=None, ge=1, le=MOST_ATTEMPTS)


def design_of_run(run: Run) -> Design:
    """The design in the scenario that `run` stored."""
    scenario = run.info.scenario
    return Design(tuple(scenario["guess_range"]), scenario["max_attempts"])


def design_of_recorded_games(games: Sequence[Game], settings: Mapping[str, Any]) -> Design:
    """What the user's `settings` say of `games`, and otherwise what the games show.

    Raises `InputError` for a bad setting, or for one that the games contradict.
    """
    try:
        given = _GivenDesign.model_validate(settings)
    except ValidationError as error:
        raise InputError(explain_invalid(error, _GivenDesign, "--set", {})) from None
    seen = infer_design(games)
    design = Design(given.guess_range or seen.guess_range, given.max_attempts or seen.max_attempts)
    low, high = design.guess_range
    lowest_seen, highest_seen = seen.guess_range
    if lowest_seen < low or highest_seen > high:
        raise InputError(f"--set guess_range: the guesses go from {lowest_seen} to {highest_seen}.")
    if seen.max_attempts > design.max_attempts:
        raise InputError(f"--set max_attempts: the longest game has {seen.max_attempts} attempts.")
    check_room_for_attempts("The number of games", len(games), design.max_attempts)
    return design


def infer_design(games: Sequence[Game]) -> Design:
    """The narrowest design that allows `games`. The real one may be wider, and the nulls depend on it."""
    guesses = [guess for game in games for attempt in game.guesses for guess in attempt]
    guess_range = (min(guesses, default=0), max(guesses, default=0))
    return Design(guess_range, max((game.attempts for game in games), default=1))
