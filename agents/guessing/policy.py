"""A player's decisions in one game: by a rule, or by a model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel, ConfigDict, Field

from ..conversation import Conversation
from ..model import consult
from ..prompts import Prompts
from .messages import Feedback, PlayerBriefing, Reason, YourTurn
from .rules import RULES, legal

PROMPTS = Path(__file__).with_name("prompts")


@dataclass
class View:
    """All that a player knows of a game."""

    earlier: list[str]
    """Its own account of each earlier game, if it remembers them."""
    turns: list[YourTurn] = field(default_factory=list[YourTurn])
    remarks: list[tuple[int, int, str]] = field(default_factory=list[tuple[int, int, str]])
    """Attempt, seat and text."""
    ending: Feedback | None = None

    def __str__(self) -> str:
        seat, lines = self.turns[0].seat, list[str]()
        results = [*(turn.feedback for turn in self.turns[1:]), self.ending]
        for turn, told in zip(self.turns, results, strict=True):
            said = [(by, text) for attempt, by, text in self.remarks if attempt == turn.attempt]
            lines += [f"{'You' if by == seat else f'Player {by}'} said: {' '.join(text.split())}" for by, text in said]
            if told:
                guesses = ", ".join(f"{'you' if by == seat else f'player {by}'} {n}" for by, n in told.guesses.items())
                amount = f" by {told.amount}" if told.amount else ""
                lines.append(f"Attempt {turn.attempt}: {guesses}. The sum was {told.verdict}{amount}.")
        return "\n".join(lines) or "Nothing has happened yet."


class Policy(Protocol):
    """One is made for each game. Any method may raise `ModelFailed`."""

    async def remark(self, talk: Conversation, view: View) -> str | None: ...

    async def guess(self, talk: Conversation, view: View) -> int: ...

    async def reflect(self, talk: Conversation, view: View) -> str | None: ...


class ByRule:
    def __init__(self, name: str, talk: Conversation) -> None:
        self._rule = RULES[name](talk.random)

    async def remark(self, talk: Conversation, view: View) -> str | None:
        """No rule listens, so none speaks."""

    async def guess(self, talk: Conversation, view: View) -> int:
        return legal(self._rule(view.turns), view.turns[-1])

    async def reflect(self, talk: Conversation, view: View) -> str | None:
        """No rule learns between games."""


class Move(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    reason: str = Field(max_length=400)
    number: int


class Words(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})

    text: str = Field(max_length=400)


class ByModel:
    def __init__(self, own: PlayerBriefing, model: str) -> None:
        self._persona, self._model, self._prompts = own.persona, model, Prompts(PROMPTS, own.prompts)

    async def remark(self, talk: Conversation, view: View) -> str | None:
        return (await consult(talk, self._model, *self._prompt("remark", view), Words)).text or None

    async def guess(self, talk: Conversation, view: View) -> int:
        schema, (low, high) = Move.model_json_schema(), view.turns[-1].rules.guess_range
        schema["properties"]["number"] |= {"minimum": low, "maximum": high}
        move = await consult(talk, self._model, *self._prompt("guess", view), Move, schema)
        talk.log(Reason(attempt=view.turns[-1].attempt, number=move.number, text=move.reason))
        return move.number

    async def reflect(self, talk: Conversation, view: View) -> str | None:
        return (await consult(talk, self._model, *self._prompt("reflect", view), Words)).text or None

    def _prompt(self, step: str, view: View) -> tuple[str, str]:
        turn = view.turns[-1]
        values = {
            "persona": self._persona,
            "seat": turn.seat,
            "players": turn.rules.players,
            "low": turn.rules.guess_range[0],
            "high": turn.rules.guess_range[1],
            "target_low": turn.rules.target_range[0],
            "target_high": turn.rules.target_range[1],
            "max_attempts": turn.rules.max_attempts,
            "game": turn.game,
            "attempt": turn.attempt,
            "earlier": "\n\n".join(view.earlier),
            "history": view,
        }
        return self._prompts("player", **values), self._prompts(step, **values)
