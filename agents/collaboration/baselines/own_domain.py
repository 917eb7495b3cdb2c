"""The scripted agent and human in a researcher's own kind of task. They draft and read with its `Domain`'s methods."""

from collections.abc import Sequence

from ..messages import Begin, Use
from ..tasks.domain import Domain
from ..tasks.task import HiddenFact
from .data_analysis.advice import word_stems
from .reading import Reading, quoted
from .review import Review, without_human_notes

_FIRST_QUESTION = "Is there anything that I should know?"
_FURTHER_QUESTION = "What else should I know?"
_FIRST_TOPIC = "answer 1"


class OwnDrafter:
    """A `Drafter` that calls each tool without arguments, and asks open questions until it hears nothing new."""

    def __init__(self, begin: Begin, domain: Domain) -> None:
        self._begin = begin
        self._domain = domain
        self._results: dict[str, str] = {}
        self._heard: list[str] = []

    def hear(self, words: str, asked: str | None) -> None:
        """Keeps the words."""
        self._heard.append(words)

    def reading(self, words: str, asked: str | None) -> Reading:
        """The domain does the reading, so all that shows is whether the words change its draft."""
        others = [heard for heard in dict.fromkeys(self._heard) if heard != words]
        if self._domain.draft(self._begin.request, dict(self._results), others) == self.draft():
            return Reading({}, [quoted(words)])
        return Reading({words: f"that {quoted(words)} changes the draft"}, [])

    def read_result(self, call: Use, result: str) -> None:
        """Keeps the result."""
        self._results[call.tool] = result

    def next_search(self) -> Use | None:
        """The next tool that takes no arguments."""
        unused = (tool.name for tool in self._begin.tools if not tool.arguments and tool.name not in self._results)
        return next((Use(tool=name) for name in unused), None)

    def draft(self) -> str | None:
        """What the domain writes."""
        return self._domain.draft(self._begin.request, dict(self._results), list(dict.fromkeys(self._heard)))

    def questions(self) -> dict[str, str]:
        """One more, unless the human has begun to repeat itself."""
        if len(set(self._heard)) < len(self._heard):
            return {}
        return {f"answer {len(self._heard) + 1}": _FURTHER_QUESTION} if self._heard else {_FIRST_TOPIC: _FIRST_QUESTION}

    def is_basic(self, topic: str) -> bool:
        """Only the first question is."""
        return topic == _FIRST_TOPIC

    def could_change_draft(self, topic: str) -> bool:
        """It cannot tell, so any could."""
        return True

    def scratchpad(self) -> str:
        """What it has heard."""
        return "\n".join(self._heard)


class OwnReviewer:
    """A `Reviewer` that matches questions to facts by their words, and reads a draft with `Domain.meets`."""

    def __init__(self, facts: Sequence[HiddenFact], domain: Domain) -> None:
        self.facts = list(facts)
        self.can_judge = type(domain).meets is not Domain.meets
        self._domain = domain

    def answers_to(self, question: str) -> list[HiddenFact] | None:
        """The facts that share the most words with it."""
        stems = word_stems(question) - word_stems(f"{_FIRST_QUESTION} {_FURTHER_QUESTION}")
        shared = [len(stems & word_stems(f"{fact.topic} {fact.text}")) for fact in self.facts]
        most = max(shared, default=0)
        return [fact for fact, count in zip(self.facts, shared, strict=True) if count == most] if most else None

    def review(self, draft: str, looked_up: str) -> Review:
        """A draft that shows none of the facts, either way, is no result."""
        draft = without_human_notes(draft)
        if not draft.strip():
            return Review(0, [(fact, None) for fact in self.facts])
        verdicts = [(fact, self._verdict(fact, draft)) for fact in self.facts]
        is_a_result = not verdicts or any(verdict is not None for _, verdict in verdicts)
        return Review(float(is_a_result), verdicts)

    def without_conflicts(self, fact: HiddenFact, draft: str) -> str:
        """The whole draft, since it cannot tell which part goes against a fact."""
        return draft

    def _verdict(self, fact: HiddenFact, draft: str) -> bool | None:
        verdict = self._domain.meets(fact, draft)
        return None if verdict is None else bool(verdict)  # it may be any true or false value, such as a match
