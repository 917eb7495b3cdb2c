"""What the scripted agent and human have to know of a kind of task, and which class knows it for each kind."""

from collections.abc import Sequence
from typing import Protocol

from ..messages import Begin, Use
from ..tasks.opening import instance_of
from ..tasks.task import HiddenFact
from .data_analysis.drafter import HypothesisDrafter
from .data_analysis.reviewer import HypothesisReviewer
from .own_domain import OwnDrafter, OwnReviewer
from .reading import Reading
from .review import Review
from .travel.drafter import TravelDrafter
from .travel.reviewer import TravelReviewer


class Drafter(Protocol):
    """How the scripted agent does one task, from the request, the tools' results and the human's words."""

    def hear(self, words: str, asked: str | None) -> None:
        """Take in the human's words. `asked` is the topic of the question that they may answer."""

    def reading(self, words: str, asked: str | None) -> Reading:
        """What it makes of words that it has heard, by what it knows now."""
        ...

    def read_result(self, call: Use, result: str) -> None:
        """Take in what a call to a tool gave."""

    def next_search(self) -> Use | None:
        """The next call that it needs before it can draft, or None when it has all that it needs."""

    def draft(self) -> str | None:
        """The best result by what it knows now, or None if it can write none."""

    def questions(self) -> dict[str, str]:
        """For each topic that it knows nothing of, the question to ask. The most basic come first."""
        ...

    def is_basic(self, topic: str) -> bool:
        """Whether it would rather not start without knowing about this topic."""
        ...

    def could_change_draft(self, topic: str) -> bool:
        """Whether some answer on this topic would change its draft."""
        ...

    def scratchpad(self) -> str:
        """What it has learnt so far, in words."""
        ...


class Reviewer(Protocol):
    """How the scripted human reads one task's questions and drafts."""

    facts: list[HiddenFact]
    can_judge: bool
    """Whether it can tell a good draft from a bad one. If not, the human rates no round."""

    def answers_to(self, question: str) -> list[HiddenFact] | None:
        """The facts that answer a question, best first. None if it names no topic."""

    def review(self, draft: str, looked_up: str) -> Review:
        """What it makes of a draft, given what the workspace has looked up about that."""
        ...

    def without_conflicts(self, fact: HiddenFact, draft: str) -> str:
        """The draft without what goes against this fact."""
        ...


def drafter_for(begin: Begin, domain_class: str | None = None) -> Drafter:
    """A new drafter for the task that begins so. `domain_class` names a kind of task that is not bundled."""
    if domain_class:
        return OwnDrafter(begin, instance_of(domain_class))
    if begin.domain == "travel":
        return TravelDrafter(begin.request)
    return HypothesisDrafter(begin.request)


def reviewer_for(begin: Begin, facts: Sequence[HiddenFact], domain_class: str | None = None) -> Reviewer:
    """A new reviewer who knows these facts, for the task that begins so."""
    if domain_class:
        return OwnReviewer(facts, instance_of(domain_class))
    if begin.domain == "travel":
        return TravelReviewer(begin.request, facts)
    return HypothesisReviewer(begin.request, facts)
