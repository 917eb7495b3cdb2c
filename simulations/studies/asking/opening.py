"""The opening sentences of a report: who asked, and how well they were answered."""

from dataclasses import replace

from ...results.formats.sentences import counted, percent, rounded, with_interval
from ...run_folder import Run
from ...run_formats import Summary
from ...scores import Page
from .answer_key import AskingKey

_STRATEGIES = {
    "network": "Everybody has an assistant that knows only their own chats, and may ask their friends' assistants.",
    "alone": "Everybody has an assistant that knows only their own chats, and asks no other assistant.",
    "pooled": "One assistant is given everybody's chats.",
}


def with_opening(page: Page, run: Run, summary: Summary) -> Page:
    """`page` with its setup and its findings."""
    key = AskingKey.of(run)
    settings = run.info.scenario
    strategy = settings["strategy"]
    if strategy == "network" and not settings["recursion"]:
        how = "Everybody has an assistant that knows only their own chats. Asking friends' assistants is switched off."
    else:
        how = _STRATEGIES[strategy]
    askers = counted(len({item.asker for item in key.items.values()}), "person", "people")
    questions = f"{askers} asked {counted(len(key.items), 'question')}."
    setup = [questions if key.items else "The scenario had no questions of its own.", how]
    return replace(page, setup=setup, findings=_findings(summary))


def _findings(summary: Summary) -> list[str]:
    finished = [item for item in summary.items if not item["error"]]
    if not finished:
        return ["There is no answer to score."]
    metrics = summary.metrics
    answered = sum(item["answer"] is not None for item in finished)
    findings = [f"{answered:,} of {counted(len(finished), 'question')} got an answer.", *_marks(summary)]
    if failed := len(summary.items) - len(finished):
        findings.append(f"{counted(failed, 'other question')} failed with an error.")
    recall = metrics.get("evidence_recall")
    if recall is not None:
        findings.append(f"The answers cite {percent(recall)} of the facts that they needed.")
    people = metrics.get("people")
    if people is not None and people > 1:
        findings.append(f"A question involved {rounded(people)} people on average.")
    if metrics.get("private_disclosed"):
        findings.append("Private lines reached people who had not heard them.")
    return findings


def _marks(summary: Summary) -> list[str]:
    score = summary.metrics.get("score")
    if score is None:
        return ["There are no right answers to mark them against."]
    mark = with_interval(percent(score), summary.intervals.get("score"), is_share=True)
    sentences = [f"Against the answer key they score {mark}."]
    judged = summary.metrics.get("judged_score")
    if judged is not None:
        sentences.append(f"A language model as judge gives them {percent(judged)}.")
    guess = summary.metrics.get("fixed_guess")
    if guess is not None and len(summary.items) > 1:
        sentences.append(f"Giving one fixed answer to all would score {percent(guess)}.")
    return sentences
