"""The opening sentences of a report: who played, how well, and how like human teams."""

from dataclasses import replace
from typing import Any

from ...results.formats.sentences import counted, listed, percent, rounded
from ...run_formats import Summary
from ...scores import Page, Scores


def with_opening(page: Page, results: Summary | Scores) -> Page:
    """`page` with its setup and its findings, from the `results` of a run or of recorded games."""
    design = results.details["design"]
    low, high = design["guess_range"]
    teams = counted(len({item["team"] for item in results.items}), "team")
    setup = [
        f"{teams} played {counted(len(results.items), 'game')} in all."
        if results.items
        else "No team finished a game.",
        f"Each player picks a number from {low} to {high}, and the team is told if its sum is too low or too high.",
        f"It has {counted(design['max_attempts'], 'attempt')} to hit the target.",
    ]
    return replace(page, setup=setup, findings=_findings(results))


def _findings(results: Summary | Scores) -> list[str]:
    details = results.details
    played = sum(row["teams"] for row in details["by_game"])
    solved = sum(row["solved"] for row in details["by_game"])
    if not played:
        return ["No game was played to its end."]
    attempts = results.metrics.get("attempts_solved")
    speed = f", in {rounded(attempts)} attempts on average" if attempts else ""
    findings = [f"{solved:,} of {counted(played, 'game')} ended on the target{speed}."]
    by_chance = details["null_metrics"].get("success")
    if by_chance is not None:
        findings.append(f"Players who guess at random would solve about {percent(by_chance)}.")
    findings.append(_patterns(details["patterns"]))
    if stand_ins := results.metrics.get("fallbacks"):
        findings.append(f"Of all guesses, {percent(stand_ins)} were filled in for a player who gave none.")
    if left_out := len(results.items) - played:
        findings.append(f"The figures leave out {counted(left_out, 'other game')}.")
    return findings


def _patterns(patterns: list[dict[str, Any]]) -> str:
    """One counts only if it is there and chance would not give as much of it."""
    tested = [one for one in patterns if "too little data" not in (one["observed"], one["differs"])]
    if not tested:
        return "There is too little data to look for the five patterns that human teams show."
    shown = [one["name"].lower() for one in tested if one["observed"] == "yes" and one["direction"] == "stronger"]
    which = f"{len(shown)} beyond chance: {listed(shown)}" if shown else "none beyond chance"
    sentence = f"Of five patterns known from human teams, these games show {which}."
    untested = len(patterns) - len(tested)
    return f"{sentence} For {untested} there is too little data." if untested else sentence
