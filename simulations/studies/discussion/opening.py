"""The opening sentences of a report: who talked about what, and where they ended."""

from dataclasses import replace

from ...results.formats.sentences import counted, listed, percent, rounded
from ...run_folder import Run
from ...run_formats import Summary
from ...scores import Page
from .inputs.answer_key import DiscussionKey


def with_opening(page: Page, run: Run, summary: Summary) -> Page:
    """`page` with its setup and its findings."""
    key = DiscussionKey.of(run)
    plans = list(key.discussions.values())
    people = counted(sum(len(plan.members) for plan in plans), "person", "people")
    groups = f" in {len(plans):,} groups" if len(plans) > 1 else ""
    setup = [f"{people}{groups} talked with their neighbours for {counted(key.rounds, 'round')}."]
    if plans[0].matter.question and not plans[0].task:
        setup.append(f"The question: {plans[0].matter.question}")
    if any(plan.private_facts for plan in plans):
        setup.append("Some were given facts that the others lacked.")
    if committed := sum(member.committed for plan in plans for member in plan.members.values()):
        setup.append(f"{committed:,} of them could not change their position.")
    known = {name: value for name, value in summary.metrics.items() if value is not None}
    findings = [*_outcome(known, plans[0].matter.choices), *_course(known)]
    return replace(page, setup=setup, findings=findings or ["No discussion was seen through to its end."])


def _outcome(metrics: dict[str, float], choices: list[str]) -> list[str]:
    sentences: list[str] = []
    if "accuracy_after" in metrics:
        before = f", against {percent(metrics['accuracy_before'])} before" if "accuracy_before" in metrics else ""
        sentences.append(f"After talking, {percent(metrics['accuracy_after'])} had the right answer{before}.")
    if "accuracy_informed" in metrics:
        sentences.append(f"One agent with every fact was right in {percent(metrics['accuracy_informed'])} of cases.")
    shares = [(metrics.get(f"share_{number}", 0), choice) for number, choice in enumerate(choices, 1)]
    camps = [f'{percent(share)} chose "{choice}"' for share, choice in sorted(shares, reverse=True) if share]
    if camps:
        sentences.append(f"In the end {listed(camps)}.")
    elif "agreement" in metrics:
        sentences.append(f"In the end {percent(metrics['agreement'])} of a group held its commonest position.")
    for name, words in (("mean", "mean position"), ("deviation", "standard deviation of the positions")):
        if f"{name}_before" in metrics and f"{name}_after" in metrics:
            ends = f"from {rounded(metrics[f'{name}_before'])} to {rounded(metrics[f'{name}_after'])}"
            sentences.append(f"The {words} went {ends}.")
    return sentences


def _course(metrics: dict[str, float]) -> list[str]:
    templates = {
        "converted": "Those who could not change won over {} of the others.",
        "facts_reached": "A private fact reached {} of those who lacked it.",
        "changed": "Of all the people, {} ended elsewhere than they began.",
    }
    return [template.format(percent(metrics[name])) for name, template in templates.items() if name in metrics]
