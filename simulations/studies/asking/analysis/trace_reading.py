"""Reads from a run's trace what each question's answer was, and who asked whom on the way."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from .....agents.asking.messages import Answer, FailedStep, Findings, PartnerTurn, Question, Request
from .....agents.asking.plan import Quote
from .....agents.notes import Result
from ....run_folder import Run
from ....run_formats import Traced


class Hop(NamedTuple):
    """One node asked another something, in one side conversation."""

    conversation: str
    sender: str
    receiver: str


class Utterance(NamedTuple):
    """What one assistant said to another, in words."""

    sender: str
    receiver: str
    text: str


@dataclass
class QuestionRoute:
    """How one question travelled."""

    hops: list[Hop] = field(default_factory=list[Hop])
    """Sorted so that a conversation comes after its parent."""
    failed_steps: int = 0
    questions_to: Counter[str] = field(default_factory=Counter[str])
    """How many plain questions each node was asked."""


def belongs_to_an_item(run: Run, message: Traced) -> bool:
    """Whether `message` is part of the work on one of the run's own questions.

    An outsider may give a conversation an item's name, but only its owner opens side conversations under it.
    """
    owner = run.world.items.get(message.root)
    return (message.conversation or "").startswith(f"{message.root}/{owner}.")


def question_routes(run: Run) -> dict[str, QuestionRoute]:
    """Each question's route, by conversation. A question that went nowhere has an empty one."""
    routes: dict[str, QuestionRoute] = defaultdict(QuestionRoute)
    for message in run.trace(Question.kind, Request.kind, PartnerTurn.kind, FailedStep.kind):
        if not belongs_to_an_item(run, message):
            continue
        route = routes[message.root]
        if message.to is None:
            route.failed_steps += 1
            continue
        if message.kind == Question.kind:
            route.questions_to[message.to] += 1
        hop = Hop(message.conversation or "", message.sender, message.to)
        if hop not in route.hops:
            route.hops.append(hop)
    for route in routes.values():
        route.hops.sort(key=lambda hop: hop.conversation.split("/"))
    return routes


def dialogues(run: Run) -> dict[str, list[Utterance]]:
    """What assistants said to each other about each question, in order, by conversation. Rules say nothing."""
    said: dict[str, list[Utterance]] = defaultdict(list)
    for message in run.trace(Request.kind, PartnerTurn.kind, Findings.kind):
        if message.to and belongs_to_an_item(run, message) and message.body.get("says"):
            said[message.root].append(Utterance(message.sender, message.to, str(message.body["says"])))
    return said


def given_answers(run: Run) -> dict[str, Answer]:
    """The answer that each question's asker logged, by conversation."""
    return {
        note.root: Answer.model_validate(result.outcome)
        for note, result in run.notes(Result)
        if run.world.items.get(note.conversation or "") == note.sender
    }


def supporting_quotes(answer: Answer) -> list[Quote]:
    """The quotes that `answer` rests on, each by its shortest path."""
    facts = answer.facts
    if answer.basis == "retrieved":  # retrieval also keeps weaker facts, as evidence only
        facts = [fact for fact in facts if fact.value in (answer.text or "")]
    quotes: dict[object, Quote] = {}
    for fact in facts:
        for quote in sorted(fact.sources, key=lambda source: len(source.path)):
            quotes.setdefault(quote.evidence_key, quote)
    return list(quotes.values())
