"""Studies in which a pattern can only be an accident: random players, and shuffles of the real games.

A null is an array with a statistic's value in each such study. `arrays` are always those of the real games.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....results.intervals import Floats, Interval
from ..inputs.games import Design, Game
from .division_of_labour import Variances
from .game_arrays import GameArrays, fallback_flags
from .tallies import FEWEST_GAMES_FOR_A_TEST, Flags, Ints, trend_tally

# Both counts make a two-sided test at 5% exact.
_STUDIES = 999
_STUDIES_IF_LARGE = 199
_LARGE_STUDY_ATTEMPTS = 10_000
_MIN_STUDIES = 99
_ATTEMPTS_PER_BATCH = 250_000  # which bounds the memory
_TIE = 1e-9  # sums in another order differ by rounding


def random_player_studies(games: Sequence[Game], arrays: GameArrays, design: Design) -> Iterator[GameArrays]:
    """Batches of studies with the teams, targets and fallbacks of `games`. Every other guess is uniform in `design`."""
    rng = _generator(arrays)
    width = arrays.sums.shape[-1]
    fallbacks = [fallback_flags(game, width) for game in games]
    team_sizes = _team_sizes(games)
    studies = _study_count(arrays)
    studies_per_batch = max(_ATTEMPTS_PER_BATCH // max(arrays.sums.size, 1), 1)
    for done in range(0, studies, studies_per_batch):
        sums = np.zeros((min(studies_per_batch, studies - done), len(games), width))
        for seat in range(team_sizes.max(initial=0)):
            has_seat = team_sizes > seat
            guesses = rng.integers(*design.guess_range, size=sums.shape, endpoint=True)
            for row, game in enumerate(games):
                if game.fallbacks and has_seat[row]:
                    guesses[:, row] = _with_fallbacks(guesses[:, row], fallbacks[row][:, seat], game.guesses[0][seat])
            sums += guesses * has_seat[:, None]
        yield _with_sums(arrays, sums)


def learning_slope_null(arrays: GameArrays) -> Floats:
    """`learning_slope` with each team's games in a random order."""
    reordered = _shuffle_within(arrays.capped_attempts, arrays.teams, arrays)
    return trend_tally(arrays.teams, arrays.game_numbers, reordered).values()


def between_share_slope_null(games: Sequence[Game], arrays: GameArrays, variances: Variances) -> Floats:
    """`between_share_slope` when the players' roles do not change from game to game, though the games' length may.

    Shuffled seats alone are too strict or too lax, by an amount that depends on K: a player's steps are correlated
    even when guesses are random, since a high guess makes one step up and the next down. So each of `games` keeps its
    shuffled share, from `variances`, and its excess over that is exchanged with other games of equal K and team size.
    The null is empty when too few games can be exchanged.
    """
    known = np.isfinite(variances.between_share)
    team_sizes = _team_sizes(games)
    # One number for each pair of K and team size.
    strata = (arrays.attempts * (team_sizes.max(initial=0) + 1) + team_sizes)[known]
    game_numbers = arrays.game_numbers[known]
    if _exchangeable_games(strata, game_numbers) < FEWEST_GAMES_FOR_A_TEST:
        return np.empty(0)
    shuffled_share = variances.shuffled_between_share[known]
    excess = _shuffle_within(variances.between_share[known] - shuffled_share, strata, arrays)
    return trend_tally(arrays.teams[known], game_numbers, shuffled_share + excess).values()


def median_and_range(null: Floats) -> tuple[float | None, Interval | None]:
    """The median of `null`, and the range that holds 95% of it. Both are None if too few studies have a value."""
    null = null[np.isfinite(null)]
    if len(null) < _MIN_STUDIES:
        return None, None
    low, median, high = np.percentile(null, [2.5, 50, 97.5])
    return float(median), (float(low), float(high))


def p_value(value: float, nulls: Sequence[Floats]) -> float | None:
    """The two-sided p of `value`, small only beyond all `nulls` on the same side. None if a null is too small."""
    nulls = [null[np.isfinite(null)] for null in nulls]
    if any(len(null) < _MIN_STUDIES for null in nulls):
        return None
    p_above = max(_one_sided_p(null >= value - _TIE) for null in nulls)
    p_below = max(_one_sided_p(null <= value + _TIE) for null in nulls)
    return float(min(2 * p_above, 2 * p_below, 1))


def _one_sided_p(as_extreme: Flags) -> float:
    """The real study counts as one more that is as extreme."""
    return (1 + int(np.count_nonzero(as_extreme))) / (1 + len(as_extreme))


def _with_fallbacks(guesses: Ints, is_fallback: Flags, real_first_guess: int) -> Ints:
    """One seat's guesses by study and attempt, with the last own guess standing at each fallback."""
    guesses = guesses.copy()
    if is_fallback[0]:
        guesses[:, 0] = real_first_guess
    last_own_attempt = np.maximum.accumulate(np.where(is_fallback, 0, range(len(is_fallback))))
    return guesses[:, last_own_attempt]


def _with_sums(arrays: GameArrays, sums: Floats) -> GameArrays:
    """The same games with simulated sums. Each ends at the first that hits its target, or at the limit."""
    hits = (sums == arrays.targets[:, None])[..., : arrays.max_attempts]
    solved = np.asarray(hits.any(axis=-1))
    attempts = np.where(solved, hits.argmax(axis=-1) + 1, arrays.max_attempts)
    return replace(arrays, sums=sums, attempts=attempts, solved=solved)


def _exchangeable_games(strata: Ints, game_numbers: Ints) -> int:
    """How many games share their stratum with a game of another number. Exchanging any others changes no trend."""
    count = 0
    for stratum in set(strata):
        numbers = game_numbers[strata == stratum]
        if len(set(numbers)) > 1:
            count += len(numbers)
    return count


def _shuffle_within(values: Floats, strata: Ints, arrays: GameArrays) -> Floats:
    """A row for each study, with the values shuffled among the games of each stratum."""
    rng = _generator(arrays)
    rows = np.tile(values, (_study_count(arrays), 1))
    _, sizes = np.unique(strata, return_counts=True)
    for games in np.split(np.argsort(strata, kind="stable"), np.cumsum(sizes)[:-1]):
        rows[:, games] = rng.permuted(rows[:, games], axis=1)
    return rows


def _generator(arrays: GameArrays) -> np.random.Generator:
    """Seeded by the games. With one seed for all, every study of a design would share one sample's luck."""
    checksum = zlib.crc32(arrays.sums.astype("<f8").tobytes())
    return np.random.default_rng([checksum, len(arrays.teams)])


def _study_count(arrays: GameArrays) -> int:
    return _STUDIES_IF_LARGE if arrays.sums.size > _LARGE_STUDY_ATTEMPTS else _STUDIES


def _team_sizes(games: Sequence[Game]) -> Ints:
    return np.array([game.players for game in games], dtype=np.int64)
