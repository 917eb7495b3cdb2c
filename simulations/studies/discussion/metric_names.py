"""What reports call the metrics of a discussion."""

from ...scores import MetricName
from .analysis.scoring import SHARES

_SINGLE_NAMES = {
    "accuracy_before": MetricName("Right before talking", "The share of people who began with the right answer."),
    "accuracy_after": MetricName("Right after talking", "The share of people who ended with the right answer."),
    "accuracy_informed": MetricName(
        "Right with every fact", "How often one agent that is given all the facts, and talks to nobody, is right."
    ),
    "majority_right": MetricName(
        "Groups that got it right", "The share of discussions in which over half ended with the right answer."
    ),
    "facts_reached": MetricName(
        "Spread of private facts", "The share of people that a private fact reached, among those not given it."
    ),
    "agreement": MetricName("Size of the largest camp", "The share of people who ended at the commonest position."),
    "consensus": MetricName("Full agreement", "The share of discussions in which everybody ended at one position."),
    "mean_before": MetricName("Mean position before", "The mean of people's numbers before any talk."),
    "mean_after": MetricName("Mean position after", "The mean of people's numbers after the last round."),
    "deviation_before": MetricName(
        "Disagreement before", "The standard deviation of people's numbers before any talk."
    ),
    "deviation_after": MetricName(
        "Disagreement after", "The standard deviation of people's numbers at the end. 0 is full agreement."
    ),
    "converted": MetricName(
        "Won over by the committed", "The share of the others who ended at the position of those who never change."
    ),
    "takeover": MetricName("Complete takeovers", "The share of discussions in which the committed won everybody over."),
    "rounds_to_takeover": MetricName(
        "Rounds to a takeover", "The round in which they first had everybody, or the last round if they never did."
    ),
    "changed": MetricName("Changed their mind", "The share of people who ended elsewhere than they began."),
    "missing": MetricName(
        "Positions not given", "The share of positions that are missing, as when a call failed or a person was silent."
    ),
}

_CHOICE_NUMBERS = [key.removeprefix("share_") for key in SHARES if key.startswith("share_")]

_CHOICE_NAMES = {
    f"share_{number}": MetricName(
        f"Support for choice {number}", f"The share of people who ended at number {number} of the scenario's choices."
    )
    for number in _CHOICE_NUMBERS
}

METRIC_NAMES = _SINGLE_NAMES | _CHOICE_NAMES
"""By the key in `summary.json`."""
