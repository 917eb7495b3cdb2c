"""What a player knows of a game, and that knowledge as the text which a model or a person reads."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .messages import Feedback, GameOver, YourTurn


class SpokenRemark(NamedTuple):
    """What the player in `seat` said before `attempt`."""

    attempt: int
    seat: int
    text: str


@dataclass
class PlayerView:
    """All that a player knows of one game."""

    earlier_games: list[str] = field(default_factory=list[str])
    """Its own account of each earlier game, if it remembers them."""
    turns: list[YourTurn] = field(default_factory=list[YourTurn])
    """One for each attempt so far."""
    remarks: list[SpokenRemark] = field(default_factory=list[SpokenRemark])
    reasons: dict[int, str] = field(default_factory=dict[int, str])
    """Its own private reason for each guess, by attempt."""
    silent_neighbours: set[str] = field(default_factory=set[str])
    """Those who let a remark's deadline pass, and are not waited for again in this game."""
    end: GameOver | None = None
    """Once the game is over."""

    def history(self, with_reasons: bool = False) -> str:
        """The game so far as one text. There must have been a turn."""
        return "\n".join(self.history_lines(with_reasons)) or "Nothing has happened yet."

    def history_lines(self, with_reasons: bool = False) -> list[str]:
        """A line for each remark and for each attempt that has ended, in order. There must have been a turn."""
        # The feedback on an attempt comes with the next turn.
        feedbacks = [turn.feedback for turn in self.turns[1:]]
        feedbacks.append(self.end.feedback if self.end else None)
        lines: list[str] = []
        for turn, feedback in zip(self.turns, feedbacks, strict=True):
            lines += [self._remark_line(remark) for remark in self.remarks if remark.attempt == turn.attempt]
            if feedback and with_reasons and turn.attempt in self.reasons:
                lines.append(f"You thought: {' '.join(self.reasons[turn.attempt].split())}")
            if feedback:
                lines.append(self._attempt_line(turn.attempt, feedback))
        return lines

    def _remark_line(self, remark: SpokenRemark) -> str:
        speaker = self._name_of(remark.seat).capitalize()
        on_one_line = " ".join(remark.text.split())
        return f"{speaker} said: {on_one_line}"

    def _attempt_line(self, attempt: int, feedback: Feedback) -> str:
        guesses = ", ".join(
            self._guess_text(seat, feedback) for seat in sorted({*feedback.guesses, *feedback.fallbacks})
        )
        amount = f" by {feedback.amount}" if feedback.amount else ""
        return f"Attempt {attempt}: {guesses}. The sum was {feedback.verdict}{amount}."

    def _guess_text(self, seat: int, feedback: Feedback) -> str:
        """A number that stood in for a player's is never given as their choice."""
        name = self._name_of(seat)
        number = feedback.guesses.get(seat)
        status = feedback.fallbacks.get(seat, "ok")
        is_own = seat == self.turns[0].seat
        if status == "ok" or (status == "agent" and is_own):  # only the stand-in reads of its own seat
            return f"{name} chose {number}"
        if status == "agent":
            return f"an agent plays for {name}" if number is None else f"an agent chose {number} for {name}"
        what = "has left" if status in ("left", "gone") and not is_own else "gave no number"
        return f"{name} {what}" if number is None else f"{name} {what} ({number} was counted instead)"

    def _name_of(self, seat: int) -> str:
        return "you" if seat == self.turns[0].seat else f"player {seat}"
