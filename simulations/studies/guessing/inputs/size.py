"""The limits on the size of a guessing study, whether it is played here or was recorded elsewhere."""

from typing import Annotated

from pydantic import Field

from ....inputs.sizes import check_size

MOST_GAMES = 10_000_000
"""Of all teams together."""
MOST_ATTEMPTS = 100_000
"""In one game."""
_MOST_ATTEMPTS_IN_ALL = 200_000_000
_LARGEST_NUMBER = 10**15  # the analysis holds a sum as a float

GameNumber = Annotated[int, Field(ge=-_LARGEST_NUMBER, le=_LARGEST_NUMBER)]
"""A guess or a target."""


def check_room_for_attempts(what: str, games: int, max_attempts: int) -> None:
    """The analysis has room for every attempt that each game may take. Raises `InputError`, which names `what`."""
    check_size(f"{what} x max_attempts", games * max_attempts, _MOST_ATTEMPTS_IN_ALL)
