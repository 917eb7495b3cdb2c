"""Scores each answer against the key, and reads from the trace who asked whom."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...agents.asking.keywords import tokens
from ...agents.asking.messages import Answer, Question, Request, Setback, Turn
from ..folder import Outcome, Run
from ..intervals import mean_interval, wilson
from ..study import Scores, mean
from .casting import Key

_ARTICLES = {"a", "an", "the"}


@dataclass
class Route:
    """How one question travelled."""

    asks: list[tuple[str, str, str]] = field(default_factory=list[tuple[str, str, str]])
    """Conversation, asker and asked. Sorted, a conversation comes after its parent."""
    setbacks: int = 0


def routes(run: Run) -> dict[str, Route]:
    found: dict[str, Route] = defaultdict(Route)
    for message in run.trace(Question.kind, Request.kind, Turn.kind, Setback.kind):
        conversation = message.conversation or ""
        if conversation.startswith(f"{message.root}/{run.world.items.get(message.root)}."):
            route = found[message.root]
            if message.to is None:
                route.setbacks += 1
            elif (conversation, message.sender, message.to) not in route.asks:
                route.asks.append((conversation, message.sender, message.to))
    for route in found.values():
        route.asks.sort(key=lambda ask: ask[0].split("/"))
    return found


def answer_score(answer: str | None, right: Sequence[str]) -> float | None:
    """1 if the answer has every word of one of the right ones."""
    if not right:
        return None
    given = set(tokens(answer or ""))
    return float(any((wanted := set(tokens(one)) - _ARTICLES or set(tokens(one))) and wanted <= given for one in right))


def recall(rows: Iterable[int], facts: Sequence[Sequence[int]]) -> float | None:
    cited = set(rows)
    return mean(not cited.isdisjoint(fact) for fact in facts)


def score(run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
    key, travelled = Key.model_validate(run.world.key), routes(run)
    items: list[dict[str, Any]] = []
    for conversation, item in key.items.items():
        if outcome := outcomes.get(conversation):
            answer = Answer() if outcome.error else Answer.model_validate(outcome.result)
            route = travelled[conversation]
            people = {item.asker, *(key.names[node] for _, _, node in route.asks if node in key.names)}
            items.append(
                {
                    "id": item.id,
                    "asker": item.asker,
                    "question": item.question,
                    "answer": answer.text,
                    "basis": answer.basis,
                    "evidence": answer.evidence,
                    "people": sorted(people),
                    "score": None if outcome.error else answer_score(answer.text, item.answers),
                    "evidence_recall": None if outcome.error else recall(answer.evidence, item.evidence),
                    "setbacks": route.setbacks,
                    "error": outcome.error,
                }
            )
    sound = [item for item in items if not item["error"]]
    metrics = {
        "evidence_recall": mean(item["evidence_recall"] for item in sound),
        "score": mean(item["score"] for item in sound),
        "answered": mean(item["answer"] is not None for item in sound),
        "people": mean(len(item["people"]) for item in sound),
        "most_people": max((len(item["people"]) for item in sound), default=None),
    }
    columns = {
        name: [[item[name]] for item in sound if item[name] is not None] for name in ("evidence_recall", "score")
    }
    intervals = {
        "evidence_recall": mean_interval(columns["evidence_recall"]),
        "score": wilson(int(sum(value for (value,) in columns["score"])), len(columns["score"])),
        "answered": wilson(sum(item["answer"] is not None for item in sound), len(sound)),
        "people": mean_interval([[len(item["people"])] for item in sound]),
    }
    return Scores(items, metrics, intervals)
