"""The metrics of one task, from its rounds."""

import math
from collections.abc import Sequence
from typing import Any

from .....agents.collaboration.messages import LOWEST_GOOD_RATING

TOLERANCES = (1, 2, 3)
"""The numbers of bad rounds in a row for which the study asks what leaving would have cost."""
SHARES = ("first", "final", "best", "gain", "left", "delivery_rate", "task_performance", "collaboration_score")
"""The measures that lie from 0 to 1."""

SummaryItem = dict[str, Any]
"""An item of `summary.json`: one agent's work on one task. `scoring` makes it."""
Measures = dict[str, float | None]
"""An item's value for each metric, or None where it has none."""


def leaving_round(ratings: Sequence[int | None], tolerance: int) -> int | None:
    """The round that completes the first run of `tolerance` bad ones, or None. An unrated round is not a bad one."""
    bad_in_a_row = 0
    for number, rating in enumerate(ratings):
        is_bad = rating is not None and rating < LOWEST_GOOD_RATING
        bad_in_a_row = bad_in_a_row + 1 if is_bad else 0
        if bad_in_a_row == tolerance:
            return number
    return None


def utility_on_leaving(item: SummaryItem, tolerance: int) -> float:
    """The item's utility had its human left at this tolerance. The output of the round of leaving is discarded."""
    left_in = leaving_round(item["progress"], tolerance)
    if left_in is None:
        return item["utility"][-1]
    return item["utility"][left_in - 1] if left_in > 0 else 0


def has_stand_in(item: SummaryItem) -> bool:
    """Whether the rules or a model took a person's place in it."""
    return bool(item.get("stand_in"))


def lacks_its_person(item: SummaryItem) -> bool:
    """Whether it has a stand-in, or its person had gone before their first word. It is in no metric and no figure."""
    return has_stand_in(item) or (bool(item.get("dropped_out")) and len(item["progress"]) == 1)


def is_scored(item: SummaryItem) -> bool:
    """Whether its utilities count: not if a node failed in it, a judge's verdict is missing, or it lacks its person."""
    return not item["error"] and None not in item["utility"] and not lacks_its_person(item)


def shows_leaving(item: SummaryItem) -> bool:
    """Whether it shows when its human would have left: that takes ratings, unless the human never took part."""
    return len(item["progress"]) == 1 or any(item["progress"])


def has_words(item: SummaryItem) -> bool:
    """Whether its words were counted. In a table of rounds they may not have been."""
    return item["written"] is not None and item["read"] is not None


def all_measures(items: Sequence[SummaryItem], patience: int | None) -> list[Measures]:
    """The measures of each item, in a run with this `patience`.

    An agent whose humans took part and never rated has no figures on leaving, not even from its other tasks.
    """
    counted = [item for item in items if not lacks_its_person(item)]
    lacking_ratings = {item["agent"] for item in counted if not shows_leaving(item)}
    with_some_rating = {item["agent"] for item in counted if any(item["progress"])}
    never_rated = lacking_ratings - with_some_rating
    return [measures(item, patience is None and item["agent"] not in never_rated) for item in items]


def measures(item: SummaryItem, patient: bool = True) -> Measures:
    """Every metric of one item. All are None if a node failed in it, or it lacks its person.

    `patient` is whether the humans stayed however bad it got, which the figures at each tolerance need.
    """
    knows_leaving = patient and shows_leaving(item)
    found = {
        **_utility_measures(item),
        **_usability_drops(item, knows_leaving),
        "rounds": len(item["utility"]) - 1,
        "words_written": _total(item["written"]),
        "words_read": _total(item["read"]),
        **_effort_before_leaving(item, knows_leaving),
        "agent_actions": _total(item["agent_actions"]),
        "left": None if item["ended_by"] == "table" else float(item["ended_by"] == "left"),
        **_cogym_measures(item),
    }
    return dict.fromkeys(found) if item["error"] or lacks_its_person(item) else found


def entropy(counts: Sequence[int]) -> float | None:
    """The entropy of the members' shares, to the base of their number: 1 when they are even. None if all are 0."""
    total = sum(counts)
    if not total:
        return None
    return sum(count / total * math.log(total / count, len(counts)) for count in counts if count)


def _total(counts: Sequence[int] | None) -> int | None:
    return None if counts is None else sum(counts)


def _utility_measures(item: SummaryItem) -> Measures:
    if not is_scored(item):
        return dict.fromkeys(("first", "final", "best", "gain", "final_gain"))
    utility = item["utility"]
    first = 0 if item["first_draft"] is None else utility[item["first_draft"]]
    final = utility[-1]
    best = max(utility)
    return {"first": first, "final": final, "best": best, "gain": best - first, "final_gain": final - first}


def _usability_drops(item: SummaryItem, knows_leaving: bool) -> Measures:
    is_known = knows_leaving and is_scored(item)
    final = item["utility"][-1]
    return {
        f"drop_{tolerance}": utility_on_leaving(item, tolerance) - final if is_known else None
        for tolerance in TOLERANCES
    }


def _effort_before_leaving(item: SummaryItem, knows_leaving: bool) -> Measures:
    found: Measures = {}
    for tolerance in TOLERANCES:
        left_in = leaving_round(item["progress"], tolerance)
        last_round = len(item["utility"]) - 1 if left_in is None else left_in
        words = sum(item["written"][: last_round + 1] + item["read"][: last_round + 1]) if has_words(item) else None
        found[f"rounds_before_leaving_{tolerance}"] = last_round if knows_leaving else None
        found[f"words_before_leaving_{tolerance}"] = words if knows_leaving else None
    return found


def _cogym_measures(item: SummaryItem) -> Measures:
    final = item["utility"][-1]
    return {
        "delivery_rate": float(item["delivered"]),
        "task_performance": final if is_scored(item) and item["delivered"] else None,
        "collaboration_score": final * item["delivered"] if is_scored(item) else None,
        "initiative_entropy": entropy(list(item["initiative"].values())) if item["initiative"] else None,
        "confirmations": item["confirmations"],
        "halts": item["halts"],
    }
