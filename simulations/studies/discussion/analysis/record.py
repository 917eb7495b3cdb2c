"""What happened in each discussion, from the trace."""

from collections import defaultdict
from dataclasses import dataclass, field

from pydantic import ValidationError

from .....agents.discussion.messages import Position, Stance, Statement
from ....run_folder import Run
from ..inputs.answer_key import Discussion, DiscussionKey


@dataclass
class Utterance:
    """One participant's statement in one round, and whom it went to."""

    speaker: str
    statement: Statement
    listeners: list[str]


@dataclass
class Record:
    """One discussion. People go by their nodes."""

    name: str
    """Its conversation."""
    plan: Discussion
    rounds: int
    stances: dict[str, dict[int, Stance]] = field(default_factory=lambda: defaultdict(dict))
    utterances: list[Utterance] = field(default_factory=list[Utterance])
    """Those with words in them, in order of round."""

    def positions(self, node: str) -> list[Position | None]:
        """Before any talk, and after each round. None where there is none, as after a removal or a failed call."""
        stances = self.stances[node]
        return [stances[number].position if number in stances else None for number in range(self.rounds + 1)]

    def id_of(self, utterance: Utterance) -> str:
        """What the judge's verdict on it is stored under."""
        return f"{self.name}/{utterance.speaker}/{utterance.statement.round}"


def records_of(run: Run) -> list[Record]:
    """One for each discussion of a run, which may be live."""
    records = {record.name: record for record in talk_of(run)}
    for note, stance in run.notes(Stance):
        if note.root in records:
            records[note.root].stances[note.sender][stance.round] = stance
    return list(records.values())


def talk_of(run: Run) -> list[Record]:
    """The records without their stances, for a reader that has the positions already."""
    key = DiscussionKey.of(run)
    records = {name: Record(name, plan, key.rounds) for name, plan in key.discussions.items()}
    _add_utterances(run, records)
    return list(records.values())


def _add_utterances(run: Run, records: dict[str, Record]) -> None:
    has_words = any(
        member.policy in ("model", "person") or record.plan.private_facts
        for record in records.values()
        for member in record.plan.members.values()
    )
    if not has_words:  # then most of a long trace need not be parsed
        return
    found: dict[tuple[int, str, str], Utterance] = {}
    for message in run.trace(Statement.kind):
        record = records.get(message.root)
        if record is None or not {message.sender, message.to} <= record.plan.members.keys():
            continue
        try:
            statement = Statement.model_validate(message.body)
        except ValidationError:
            continue  # its receiver has noted that
        if statement.text or statement.offers or statement.asks:
            key = (statement.round, message.root, message.sender)
            found.setdefault(key, Utterance(message.sender, statement, [])).listeners.append(message.to or "")
    for key in sorted(found):
        records[key[1]].utterances.append(found[key])
