"""What one participant knows of its discussion. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .messages import ParticipantBriefing, Position, Statement, Ties


@dataclass
class RoundView:
    """One round, as far as it has got."""

    number: int
    ties: Ties
    told: list[str]
    said: Statement | None = None
    heard: dict[str, Statement] = field(default_factory=dict[str, Statement])


@dataclass
class ParticipantView:
    """Its briefing, its latest position and the rounds so far."""

    own: ParticipantBriefing
    position: Position | None = None
    is_position_stale: bool = False
    """It gave none when it was last asked, so `position` is from before."""
    rounds: list[RoundView] = field(default_factory=list[RoundView])

    @property
    def now(self) -> RoundView:
        """The current round."""
        return self.rounds[-1]

    def begin_round(self, number: int) -> None:
        """Take in what the scenario changes before this round."""
        ties = self.own.ties.get(number) or (self.now.ties if self.rounds else Ties())
        self.rounds.append(RoundView(number, ties, self.own.told.get(number, [])))

    @property
    def facts(self) -> list[str]:
        """Those that it began with, and those that it has been told."""
        return [*self.own.facts, *(fact for earlier in self.rounds for fact in earlier.told)]

    def lines_of(self, one_round: RoundView) -> Iterator[str]:
        """What was said in a round, its own words first."""
        if one_round.said:
            yield from statement_lines("You", one_round.said)
        for node, statement in one_round.heard.items():
            yield from statement_lines(self.own.names.get(node, node), statement)


def position_text(position: Position) -> str:
    """A choice as it is, and a number without needless digits."""
    return position if isinstance(position, str) else f"{position:.6g}"


def statement_lines(speaker: str, statement: Statement) -> Iterator[str]:
    """A statement in words. Line breaks go, so that nobody can write a line in another's name."""
    if statement.agent and speaker != "You":
        speaker = f"An agent in the seat of {speaker}"
    lines = [f"{speaker}: {statement.text}"] if statement.text else []
    if statement.position is not None and not statement.text:
        lines.append(f"{speaker}: My position is {position_text(statement.position)}.")
    lines += [f"{speaker}: {fact}" for fact in dict.fromkeys(offer.fact for offer in statement.offers)]
    lines += [f"{speaker} asked: {question}" for question in statement.asks]
    for line in lines:
        yield " ".join(line.split())
