"""Counts a run's use of models: prompts, failures, tokens and cost."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from ...agents.model.ledger import LEDGER_FILE, cost_of, spent_in
from ...agents.model.messages import Endpoint, ModelCall
from ...agents.model.vectors import EmbeddingCall
from ..run_folder import Run
from ..run_formats import RunInfo
from .judge import verdicts

NumberT = TypeVar("NumberT", int, float)
_UsageAndWarnings = tuple[dict[str, Any], list[str]]


class Usage(BaseModel):
    """Tokens and cost are null once any reply came without counts, or has no price. A failed request adds nothing."""

    prompts: int = 0
    failed: int = 0
    """The prompts for which no request gave a usable reply."""
    refused: int = 0
    """Those that came after their node's share of the budget was spent. They are not among `prompts`."""
    cached: int = 0
    requests: int = 0
    bad_replies: int = 0
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0
    cost: float | None = 0

    def add(self, call: ModelCall, endpoint: Endpoint) -> None:
        """Count one prompt and its requests, at the endpoint's prices."""
        if call.refused:
            self.refused += 1
        else:
            self.prompts += 1
            self.failed += call.error is not None
        self.cached += call.cached
        for attempt in call.attempts:
            self.requests += 1
            self.bad_replies += attempt.problem is not None
            got_no_reply = attempt.problem is not None and attempt.raw is None and attempt.prompt_tokens is None
            if not attempt.billed or got_no_reply:
                continue
            cost = None
            if attempt.prompt_tokens is not None and attempt.completion_tokens is not None:
                cost = cost_of(endpoint, attempt.prompt_tokens, attempt.completion_tokens)
            self.prompt_tokens = _sum_if_known(self.prompt_tokens, attempt.prompt_tokens)
            self.completion_tokens = _sum_if_known(self.completion_tokens, attempt.completion_tokens)
            self.cost = _sum_if_known(self.cost, cost)


def model_usage(run: Run, info: RunInfo) -> _UsageAndWarnings:
    """The `usage` of a run's summary, and the warnings about its model calls to list among its problems."""
    endpoints = {node: Endpoint.model_validate(model["endpoint"]) for node, model in info.models.items()}
    parts = [_prompt_usage(run, endpoints), _embedding_usage(run, endpoints)] if endpoints else []
    parts.append(_judge_usage(run))
    usage: dict[str, Any] = {}
    warnings: list[str] = []
    for part_usage, part_warnings in parts:
        usage |= part_usage
        warnings += part_warnings
    return usage, warnings


def models_that_never_answered(run: Run, info: RunInfo, seated: Collection[str]) -> list[str]:
    """A problem for each model node that wrote nothing, not even nonsense, for any of the `seated` nodes."""
    errors: dict[str, str] = {}
    has_answered: set[str] = set()
    for note, call in run.notes(ModelCall) if info.models else ():
        if note.sender not in info.models or call.node not in seated or call.refused:
            continue
        if call.error is None or any(attempt.raw for attempt in call.attempts):
            has_answered.add(note.sender)
        else:
            errors.setdefault(note.sender, call.error)
    return [
        f"Node {node} got no reply to any prompt, so the scores say nothing about its model. One error: {error}"
        for node, error in errors.items()
        if node not in has_answered
    ]


def _prompt_usage(run: Run, endpoints: Mapping[str, Endpoint]) -> _UsageAndWarnings:
    total = Usage()
    by_model = defaultdict[str, Usage](Usage)
    by_node = defaultdict[str, Usage](Usage)
    by_item = defaultdict[str, Usage](Usage)
    warnings = Counter[str]()
    for note in run.trace(ModelCall.kind):
        if note.sender not in endpoints or note.to is not None:
            continue
        call = ModelCall.model_validate(note.body)
        tallies = [total, by_model[note.sender], by_node[call.node]]
        if note.root in run.world.items:
            tallies.append(by_item[note.root])
        for tally in tallies:
            tally.add(call, endpoints[note.sender])
        warnings.update(f"Node {note.sender}: {warning}" for warning in call.warnings)
        if call.refused:
            warnings[f"Node {note.sender} refused a call, as {call.error}"] += 1
    if not (total.prompts or total.refused):
        return {}, []

    models = _sorted_rows(by_model)
    for node, row in models.items():
        ledger_path = run.node(node) / LEDGER_FILE
        if ledger_path.exists():
            row["spent"] = spent_in(ledger_path).model_dump()
    usage = {
        "total": total.model_dump(),
        "models": models,
        "nodes": _sorted_rows(by_node),
        "items": _sorted_rows(by_item),
    }
    return usage, [f"{warning} ({times} times)." if times > 1 else f"{warning}." for warning, times in warnings.items()]


def _embedding_usage(run: Run, endpoints: Mapping[str, Endpoint]) -> _UsageAndWarnings:
    usage = Usage()
    by_node = defaultdict[str, Usage](Usage)
    first_error = None
    for note, call in run.notes(EmbeddingCall):
        if note.sender in endpoints:
            usage.add(call, endpoints[note.sender])
            by_node[call.node].add(call, endpoints[note.sender])
            first_error = first_error or call.error
    asked = usage.prompts + usage.refused
    if not asked:
        return {}, []
    warning = f"{usage.failed + usage.refused} of {asked} requests for embeddings failed. One: {first_error}"
    return {"embeddings": usage.model_dump() | {"nodes": _sorted_rows(by_node)}}, [warning] if first_error else []


def _judge_usage(run: Run) -> _UsageAndWarnings:
    usage = Usage()
    for verdict in verdicts(run).values():
        usage.add(verdict.call, verdict.endpoint)
    if not usage.prompts:
        return {}, []
    warning = f"The judge gave no usable reply to {usage.failed} of {usage.prompts} prompts."
    return {"judge": usage.model_dump()}, [warning] if usage.failed else []


def _sorted_rows(usages: Mapping[str, Usage]) -> dict[str, dict[str, Any]]:
    return {name: usages[name].model_dump() for name in sorted(usages)}


def _sum_if_known(total: NumberT | None, more: NumberT | None) -> NumberT | None:
    return None if total is None or more is None else total + more
