"""From a run's outcomes, or from recorded games, to items, metrics and a report's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ....run_folder import Outcome, Run
from ....study import Page, Scores
from ..inputs.answer_key import GuessingKey
from ..inputs.games import Design, Game
from .metrics import GamesAnalysis, analyse
from .plots import draw_figures

GameItem = dict[str, Any]
"""A game as `summary.json` has it. Its fallbacks count attempts and seats from 1, and a `Game`'s from 0."""

_TEMPLATE = Path(__file__).parents[1] / "templates" / "games.html"


def items_of(run: Run, outcomes: Mapping[str, Outcome]) -> list[GameItem]:
    """An item for each game of `run` that has one of the `outcomes`, in the order in which they were planned."""
    items: list[GameItem] = []
    for conversation, planned in GuessingKey.model_validate(run.world.key).games.items():
        outcome = outcomes.get(conversation)
        if outcome is None:
            continue
        item: GameItem = {
            "team": planned.team,
            "game": planned.game,
            "target": planned.target,
            "guesses": [],
            "solved": None,
            "fallbacks": [],
        }
        item |= outcome.result or {}
        item["error"] = outcome.error
        items.append(_without_verdict_if_unplayed(item))
    return items


def item_of(game: Game) -> GameItem:
    """The item for a `game` that was recorded elsewhere."""
    item = {
        "team": game.team,
        "game": game.game,
        "target": game.target,
        "guesses": [list(attempt) for attempt in game.guesses],
        "solved": game.solved,
        "fallbacks": [
            {"attempt": attempt + 1, "seat": seat + 1, "status": "recorded"} for attempt, seat in sorted(game.fallbacks)
        ],
    }
    return _without_verdict_if_unplayed(item)


def played_games(items: Sequence[GameItem]) -> tuple[Game, ...]:
    """The games of those `items` that count for the analysis: whole, and with a guess of a player's own."""
    return tuple(_game_of(item) for item in items if _was_played(item))


def score_items(items: list[GameItem], design: Design, social_reasoning: dict[str, Any] | None) -> Scores:
    """The scores of `items`, played under `design`. `social_reasoning` is from `model_labels.label_shares`."""
    analysis = cached_analysis(played_games(items), design)
    fallbacks = Counter(fallback["status"] for item in items for fallback in item["fallbacks"])
    unplayed = sum(not _was_played(item) for item in items)
    metrics = analysis.metrics | _label_metrics(social_reasoning)
    intervals = dict(analysis.intervals)
    guess_count = sum(map(_guess_count, items))
    if unplayed and guess_count:
        # The analysis has left out the unplayed games, and so would understate the fallbacks.
        metrics["fallbacks"] = fallbacks.total() / guess_count
        intervals["fallbacks"] = None
    details: dict[str, Any] = {
        "design": {"guess_range": design.guess_range, "max_attempts": design.max_attempts},
        "patterns": [pattern.model_dump() for pattern in analysis.patterns],
        "by_game": analysis.by_game,
        "near_solution": analysis.near_solution,
        "null_metrics": analysis.null_metrics,
        "fallbacks": dict(fallbacks),
        "unplayed": unplayed,
        "social_reasoning": social_reasoning,
    }
    return Scores(items, metrics, intervals, details)


def report_page(items: Sequence[GameItem], design: Design) -> Page:
    """The study's part of the report on `items`, played under `design`."""
    games = played_games(items)
    return Page(draw_figures(games, design, cached_analysis(games, design)), _TEMPLATE)


@lru_cache(maxsize=64)  # a summary and a report both need it, as do a sweep's tables and figure
def cached_analysis(games: tuple[Game, ...], design: Design) -> GamesAnalysis:
    """`analyse`, once for the same games."""
    return analyse(games, design)


def _game_of(item: GameItem) -> Game:
    """With tuples throughout, so that it can be the cache's key."""
    return Game(
        team=item["team"],
        game=item["game"],
        target=item["target"],
        guesses=tuple(tuple(attempt) for attempt in item["guesses"]),
        solved=item["solved"],
        fallbacks=frozenset((fallback["attempt"] - 1, fallback["seat"] - 1) for fallback in item["fallbacks"]),
    )


def _label_metrics(social_reasoning: dict[str, Any] | None) -> dict[str, float | None]:
    """Each label's share, under a name such as `frame_team`."""
    if not social_reasoning:
        return {}
    shares: dict[str, dict[str, float | None]] = social_reasoning["shares"]
    return {f"{code}_{label}": share for code, by_label in shares.items() for label, share in by_label.items()}


def _guess_count(item: GameItem) -> int:
    return sum(len(attempt) for attempt in item["guesses"])


def _was_played(item: GameItem) -> bool:
    return len(item["fallbacks"]) < _guess_count(item) and not (item.get("error") or item.get("abandoned"))


def _without_verdict_if_unplayed(item: GameItem) -> GameItem:
    """Fallbacks alone can hit the target, and that is no win."""
    return item if _was_played(item) else item | {"solved": None}
