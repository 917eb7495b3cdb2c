"""What reports call the metrics of the guessing game."""

from ...scores import MetricName

_SINGLE_NAMES = {
    "success": MetricName("Games solved", "The share of games in which the team's sum hit the target."),
    "attempts_capped": MetricName(
        "Attempts per game", "Mean attempts, with a lost game counted at the limit. Fewer is better."
    ),
    "attempts_solved": MetricName("Attempts per solved game", "Mean attempts in the games that were solved."),
    "learning_slope": MetricName(
        "Change in attempts per game", "How the attempts change from one game to the next. Below 0, teams get faster."
    ),
    "reaction_slope": MetricName(
        "Strength of correction",
        "The change in the sum for each unit that it was too high: -1 corrects fully, 0 not at all.",
    ),
    "reaction_intercept": MetricName(
        "Drift of the sum", "How far the sum moves at each step whatever its error. Above 0 it drifts up."
    ),
    "reaction_last_step": MetricName(
        "Size of the winning step", "How far the sum moved in the step that solved a game."
    ),
    "reaction_earlier_steps": MetricName(
        "Size of earlier steps", "How far the sum moved in the other steps of solved games."
    ),
    "last_step_ratio": MetricName(
        "Winning step against earlier ones",
        "The winning step's size over that of earlier ones. Below 1, teams slow down near the target.",
    ),
    "reaction_after_flip": MetricName(
        "Step after overshooting", "How far the sum moved just after a flip between too low and too high."
    ),
    "reaction_without_flip": MetricName(
        "Step without overshooting", "How far the sum moved when the feedback had stayed the same."
    ),
    "smaller_after_flip": MetricName(
        "Smaller steps after overshooting", "The share of steps after a flip that were smaller than the one before."
    ),
    "smaller_without_flip": MetricName(
        "Smaller steps without overshooting",
        "The share of steps after unchanged feedback that were smaller than the one before.",
    ),
    "flip_effect": MetricName(
        "Caution after overshooting",
        "The share of smaller steps after a flip, minus that otherwise. Above 0 is caution.",
    ),
    "stay": MetricName("Guesses left unchanged", "The share of turns in which a player kept their number."),
    "fallbacks": MetricName(
        "Stand-in guesses", "The share of guesses that were filled in for a player who was silent, failed or had left."
    ),
}

_VARIANCES = {
    "within_variance": MetricName(
        "Variation within a player", "The variance of one player's changes of number (W). Lower is more predictable."
    ),
    "between_variance": MetricName(
        "Variation between players", "The variance of teammates' mean changes (B). Higher means more distinct roles."
    ),
    "between_share": MetricName(
        "Division of labour", "The share of all variation that is between players, B / (W + B), from 0 to 1."
    ),
}
_REASONS = {
    "frame_individual": ("Reasons about oneself", "are about the player's own number alone"),
    "frame_team": ("Reasons about the team", "treat the task as a joint one"),
    "frame_none": ("Reasons about neither", "are about neither the player's own number nor the team"),
    "order_first": ("Reasons about a teammate", "mention what a teammate does or wants"),
    "order_second": ("Reasons about a teammate's view", "mention what a teammate thinks of somebody"),
    "order_none": ("Reasons with no teammate", "mention no teammate's acts or thoughts"),
    "horizon_short": ("Short-term reasons", "look to the last or the next attempt"),
    "horizon_long": ("Long-term reasons", "speak of a pattern or a standing role"),
    "horizon_none": ("Reasons with no time frame", "look neither to an attempt nor to a pattern"),
}


def _variance_names() -> dict[str, MetricName]:
    """Each variance is also taken of the changes' sizes, and both have a trend."""
    names = dict(_VARIANCES)
    for key, signed in _VARIANCES.items():
        meaning = f"{signed.meaning} Changes up and down count alike."
        names[f"{key}_abs"] = MetricName(f"{signed.name}, by size", meaning)
    for key, level in dict(names).items():
        meaning = f'How much "{level.name}" rises from one game to the next. Below 0 it falls.'
        names[f"{key}_slope"] = MetricName(f"{level.name}: trend", meaning)
    return names


_REASON_NAMES = {
    key: MetricName(name, f"The share of private reasons that {what}. Model-labelled.")
    for key, (name, what) in _REASONS.items()
}

METRIC_NAMES = _SINGLE_NAMES | _variance_names() | _REASON_NAMES
"""By the key in `summary.json`."""
