"""The tables that `sociobus export` writes for a run of the guessing game."""

from collections.abc import Iterator, Sequence
from typing import Any

from ....run_folder import Run
from ....study import Table
from .model_labels import CODES, reason_rows
from .scoring import GameItem

_GAME_COLUMNS = ["team", "game", "target", "solved", "attempts", "fallbacks", "error", "abandoned"]
_GUESS_COLUMNS = ["team", "game", "target", "attempt", "player", "guess", "status", "agent"]
_REASON_COLUMNS = ["id", "team", "game", "attempt", "player", "guess", "reason", *CODES]


def export_tables(run: Run, items: Sequence[GameItem]) -> list[Table]:
    """Three tables: a row for each of the `items` of `run`, one for each guess, and one for each private reason."""
    game_rows = [
        {"abandoned": False, **item, "attempts": len(item["guesses"]), "fallbacks": len(item["fallbacks"])}
        for item in items
    ]
    return [
        Table("items", _GAME_COLUMNS, game_rows, text=["error"]),
        Table("guesses", _GUESS_COLUMNS, _guess_rows(items)),
        Table("reasons", _REASON_COLUMNS, reason_rows(run), text=["reason"]),
    ]


def _guess_rows(items: Sequence[GameItem]) -> Iterator[dict[str, Any]]:
    for item in items:
        fallbacks = {(fallback["attempt"], fallback["seat"]): fallback for fallback in item["fallbacks"]}
        for attempt, guesses in enumerate(item["guesses"], 1):
            for seat, guess in enumerate(guesses, 1):
                fallback = fallbacks.get((attempt, seat), {"status": "ok"})
                yield item | fallback | {"attempt": attempt, "player": seat, "guess": guess}
