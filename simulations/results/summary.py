"""Works out `summary.json` from a run's folder: how each item ended, the study's scores, and what went wrong."""

from collections import defaultdict

from ...agents.notes import Failure, Result
from ...broker.signals import GUEST
from ..registry import study_named
from ..run_folder import Outcome, Run
from ..run_formats import RunInfo, Status, Summary
from ..scores import Scores
from .problems import FailureNotes, describe_failure, is_own_fault, problems_of
from .run_notes import RunNotes
from .usage import model_usage, models_that_never_answered


def summarise(run: Run, info: RunInfo, stopped: bool, scored: bool = True) -> Summary:
    """Sum up a run. `stopped` says that it ended early, so that an item without a result has not failed.

    Raises whatever the study's `score` does. Without `scored` that is not called, and there are no items or metrics.
    """
    seated = {node for node, node_info in info.nodes.items() if node_info.role != GUEST}
    notes = RunNotes(run)
    failures = [(note, failure) for note, failure in notes.of(Failure) if note.sender in seated]
    outcomes = _outcomes(run, info, notes, failures, stopped)
    usage, model_warnings = model_usage(run, info)
    silent_models = models_that_never_answered(run, info, seated)
    status: Status = "finished"
    if stopped:
        status = "stopped"
    elif silent_models or _has_failed(info, failures, outcomes):
        status = "failed"

    scores = _score(run, info, outcomes) if scored else Scores([], {})
    if "total" in usage and usage["total"]["prompts"]:
        scores.metrics["failed_model_replies"] = usage["total"]["failed"] / usage["total"]["prompts"]
    return Summary(
        status=status,
        scenario=info.scenario["name"],
        seed=info.seed,
        metrics=scores.metrics,
        intervals=scores.intervals,
        items=scores.items,
        details=scores.details,
        usage=usage,
        problems=silent_models + problems_of(run, info, notes, seated, failures) + model_warnings,
    )


def _score(run: Run, info: RunInfo, outcomes: dict[str, Outcome]) -> Scores:
    scores: object = study_named(info.scenario["study"]).score(run, outcomes)
    if not isinstance(scores, Scores):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise TypeError(f"score() must return Scores(items, metrics), not {type(scores).__name__}")
    return scores


def _outcomes(run: Run, info: RunInfo, notes: RunNotes, failures: FailureNotes, stopped: bool) -> dict[str, Outcome]:
    owners = run.world.items
    outcomes = defaultdict[str, Outcome](Outcome)
    for note, result in notes.of(Result):
        if owners.get(note.conversation or "") == note.sender:
            outcomes[note.root].result = result.outcome
    for note, failure in sorted(failures, key=lambda pair: not is_own_fault(pair[1])):
        if note.root in owners and not outcomes[note.root].error:
            outcomes[note.root].error = describe_failure(note, failure)
    for item, owner in owners.items():
        if item in outcomes:
            continue
        why_gone = info.nodes[owner].gone
        if why_gone:
            first_sentence, _, _ = why_gone.partition(". ")
            outcomes[item].error = first_sentence
        elif not stopped:
            outcomes[item].error = f"Node {owner} logged no result."
    return dict(outcomes)


def _has_failed(info: RunInfo, failures: FailureNotes, outcomes: dict[str, Outcome]) -> bool:
    """A failure outside any item, in a conversation that a neighbour opened, is only listed as a problem."""
    return (
        any(node_info.gone for node_info in info.nodes.values())
        or any(failure.own_work for _, failure in failures)
        or any(outcome.error for outcome in outcomes.values())
    )
