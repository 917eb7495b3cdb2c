"""The referee: it alone knows the target. An attempt ends when the last guess arrives."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ...broker import Body, Say
from ..agent import Agent, Briefing, Work
from ..conversation import Conversation, NoReply
from ..notes import Result
from .messages import Fallback, Feedback, GameBriefing, GameOver, Pass, Ready, RefereeBriefing, Status, Sum, YourTurn

_BAD_REPLIES = 2


class _AnyGuess(Body):
    """Read leniently, so that nonsense is answered instead of being skipped and waited out."""

    kind = "guess"

    number: Any = None
    attempt: Any = None


def number_in(value: object, low: int, high: int) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,18}\s*", value):
        value = int(value)
    is_whole = (isinstance(value, int) and not isinstance(value, bool)) or (isinstance(value, float) and value % 1 == 0)
    return int(value) if is_whole and isinstance(value, int | float) and low <= value <= high else None


def feedback_for(seat: int, sees: list[int], guesses: list[int], game: GameBriefing) -> Feedback:
    off = sum(guesses) - game.target
    return Feedback(
        verdict="too low" if off < 0 else "too high" if off else "right",
        amount=abs(off) if game.tells_amount else None,
        guesses={other: guesses[other - 1] for other in sorted({seat, *sees})},
    )


class Referee(Agent):
    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = RefereeBriefing.model_validate(briefing.content)
        self._seats = dict(enumerate(self._own.players, 1))

    def agenda(self, phase: str) -> Mapping[str, Work]:
        return {name: partial(self._play, game) for name, game in self._own.games.items()}

    async def _play(self, game: GameBriefing, talk: Conversation) -> None:
        rules, seats = self._own.rules, self._seats
        attempts, fallbacks, told = list[list[int]](), list[Fallback](), dict[int, Feedback]()
        standing = [sum(rules.guess_range) // 2] * rules.players  # for a player who has never guessed
        for attempt in range(1, rules.max_attempts + 1):
            turns = [
                YourTurn(game=game.game, attempt=attempt, seat=s, rules=rules, feedback=told.get(s)) for s in seats
            ]
            replies = await talk.gather(*(self._guess(talk, turn) for turn in turns))
            for seat, (number, status) in zip(seats, replies, strict=True):
                if number is None:
                    fallbacks.append(Fallback(attempt=attempt, seat=seat, status=status))
                else:
                    standing[seat - 1] = number
            attempts.append(list(standing))
            talk.log(Sum(attempt=attempt, guesses=standing, target=game.target))
            told = {seat: feedback_for(seat, self._own.sees[seat], standing, game) for seat in seats}
            if sum(standing) == game.target:
                break
        await talk.gather(*(self._end(talk, seats[seat], feedback) for seat, feedback in told.items()))
        listed = [fallback.model_dump() for fallback in fallbacks]
        talk.log(Result(outcome={"guesses": attempts, "solved": sum(standing) == game.target, "fallbacks": listed}))

    async def _guess(self, talk: Conversation, turn: YourTurn) -> tuple[int | None, Status]:
        player, (low, high) = self._seats[turn.seat], turn.rules.guess_range
        for _ in range(_BAD_REPLIES):
            await talk.send(player, turn)
            give_up = talk.now + self.briefing.deadline
            try:
                reply = await talk.expect(_AnyGuess, Pass, Say, sender=player)
                while not isinstance(reply, Say) and isinstance(reply.attempt, int) and reply.attempt != turn.attempt:
                    reply = await talk.expect(_AnyGuess, Pass, Say, sender=player, timeout=give_up - talk.now)
            except NoReply:
                return None, "deadline" if talk.now >= give_up else "gone"
            if isinstance(reply, Pass):
                return None, reply.status
            if (number := number_in(reply.text if isinstance(reply, Say) else reply.number, low, high)) is not None:
                return number, "ok"
            turn = turn.model_copy(update={"problem": f"A guess is a whole number from {low} to {high}."})
        return None, "bad_replies"

    async def _end(self, talk: Conversation, player: str, feedback: Feedback) -> None:
        await talk.send(player, GameOver(feedback=feedback), last=True)
        if self._own.waits_for_reflection or player in self._own.people:
            async for _ in talk.receive(Ready, sender=player):
                return
