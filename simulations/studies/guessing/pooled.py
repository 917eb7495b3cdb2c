"""The study's analyses of a sweep: each condition's teams, from all its seeds together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...results.comparing.plots import curves_figure
from ...results.formats.tables import ends_of, labelled
from ...study import Condition, Figure, Table
from .analysis.metrics import GamesAnalysis
from .analysis.patterns import HUMAN_PATTERNS
from .analysis.scoring import cached_analysis, played_games
from .inputs.design import design_of_run

_PATTERN_COLUMNS = ["pattern", "value", "low", "high", "observed", "null", "p", "differs"]
_GAME_COLUMNS = ["game", "teams", "solved", "attempts_capped", "low", "high"]
_PATTERNS_CAPTION = (
    "Five patterns known from human teams. One is observed if its whole interval lies where the pattern says."
    " The null is the value that chance alone would give, and the last column says if these games differ from it. "
) + " ".join(f"{pattern.name}: {pattern.claim} Its value is the {pattern.statistic}." for pattern in HUMAN_PATTERNS)
_GAMES_CAPTION = "How many teams played their first game, their second and so on, and how many of them solved it."


def pooled_tables(conditions: Sequence[Condition]) -> list[Table]:
    """The five human patterns of each condition, and its attempts game by game."""
    patterns: list[tuple[Any, dict[str, Any]]] = []
    games: list[tuple[Any, dict[str, Any]]] = []
    for condition in conditions:
        analysis = _analysis_of(condition)
        for found in analysis.patterns:
            differs = f"{found.differs}, {found.direction}" if found.direction else found.differs
            own = {"pattern": found.name, "null": found.null_value, "differs": differs, **ends_of(found.interval)}
            patterns.append((condition.point, found.model_dump() | own))
        games += [(condition.point, row | ends_of(row["attempts_capped_interval"])) for row in analysis.by_game]
    factors = list(conditions[0].point)
    return [
        replace(labelled("patterns", factors, _PATTERN_COLUMNS, patterns), caption=_PATTERNS_CAPTION),
        replace(labelled("by_game", factors, _GAME_COLUMNS, games), caption=_GAMES_CAPTION),
    ]


def pooled_figures(conditions: Sequence[Condition]) -> list[Figure]:
    """Each condition's learning curve."""
    curves = {
        condition.name: [
            (row["game"], row["attempts_capped"], row["attempts_capped_interval"])
            for row in _analysis_of(condition).by_game
        ]
        for condition in conditions
    }
    caption = "Mean attempts in each game, over the teams of all seeds, with 95% intervals. A lost game is capped."
    return [curves_figure("attempts-by-game", caption, ("Game", "Attempts"), curves)]


def _analysis_of(condition: Condition) -> GamesAnalysis:
    """Another seed's team of the same number is another team."""
    games = [
        replace(game, team=f"{summary.seed}/{game.team}")
        for summary in condition.summaries
        for game in played_games(summary.items)
    ]
    return cached_analysis(tuple(games), design_of_run(condition.runs[0]))
