"""The referee: it alone knows the target. An attempt ends when the last guess arrives."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...broker import Body, Say
from ..agent import Agent, Briefing, Work
from ..conversation import Conversation, NoReply
from ..notes import Result
from .messages import (
    Fallback,
    Feedback,
    GameBriefing,
    GameOver,
    GuessStatus,
    Pass,
    Ready,
    RefereeBriefing,
    Sum,
    YourTurn,
)

_MAX_BAD_REPLIES = 2
_WHOLE_NUMBER = re.compile(r"\s*-?\d{1,18}\s*")
_TOLD_TO_ALL: tuple[GuessStatus, ...] = ("left", "gone", "agent")
_TEAM_HAS_ENDED = "team has ended"


class _AnyGuess(Body):
    """Read leniently, so that nonsense is answered instead of being skipped and waited out."""

    kind = "guess"

    number: Any = None
    attempt: Any = None
    agent: Any = None


class _Reply(NamedTuple):
    """What came of asking one player. Without a number, `status` says why there is none."""

    number: int | None
    status: GuessStatus
    agent: str | None = None


def number_in(value: object, low: int, high: int) -> int | None:
    """`value` as a whole number from `low` to `high`, or None if it is not one. 7, 7.0 and "7" all count."""
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if value % 1 == 0 and low <= value <= high:
        return int(value)
    return None


def feedback_for(
    seat: int, sees: list[int], guesses: list[int], game: GameBriefing, fallbacks: Sequence[Fallback] = ()
) -> Feedback:
    """What the player in `seat`, who `sees` those other seats, is told of an attempt. `guesses` are in seat order."""
    shown = sorted({seat, *sees})
    disparity = sum(guesses) - game.target
    if disparity < 0:
        verdict = "too low"
    elif disparity > 0:
        verdict = "too high"
    else:
        verdict = "right"
    return Feedback(
        verdict=verdict,
        amount=abs(disparity) if game.tells_amount else None,
        guesses={other: guesses[other - 1] for other in shown},
        fallbacks={one.seat: one.status for one in fallbacks if one.seat in shown or one.status in _TOLD_TO_ALL},
    )


class Referee(Agent):
    """Runs one team's games, and logs the result of each."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = RefereeBriefing.model_validate(briefing.content)
        self._player_in = dict(enumerate(self._own.players, 1))
        """Each seat's node."""

    def agenda(self, phase: str) -> Mapping[str, Work]:
        """One conversation for each game."""
        return {conversation: partial(self._play, game) for conversation, game in self._own.games.items()}

    async def _play(self, game: GameBriefing, talk: Conversation) -> None:
        rules = self._own.rules
        heeds_dropouts = self._own.names_fallbacks and bool(self._own.people)
        if heeds_dropouts and talk.state.get(_TEAM_HAS_ENDED):
            talk.log(Result(outcome={"abandoned": True}))
            return
        is_abandoned = False
        attempts: list[list[int]] = []
        fallbacks: list[Fallback] = []
        feedbacks: dict[int, Feedback] = {}
        # A guess stands until its player gives another. One who has never guessed counts as the middle of the range.
        guesses = [sum(rules.guess_range) // 2] * rules.players
        for attempt in range(1, rules.max_attempts + 1):
            replies = await self._ask_everyone(talk, game, attempt, feedbacks)
            new_fallbacks: list[Fallback] = []
            for seat, reply in replies.items():
                if reply.status != "ok":
                    new_fallbacks.append(Fallback(attempt=attempt, seat=seat, status=reply.status, agent=reply.agent))
                if reply.number is not None:
                    guesses[seat - 1] = reply.number
            fallbacks += new_fallbacks
            attempts.append(list(guesses))
            talk.log(Sum(attempt=attempt, guesses=guesses, target=game.target))
            told = new_fallbacks if self._own.names_fallbacks else []
            feedbacks = {seat: feedback_for(seat, self._own.sees[seat], guesses, game, told) for seat in replies}
            is_abandoned = heeds_dropouts and self._is_cut_short(talk, game, guesses, new_fallbacks)
            if is_abandoned or sum(guesses) == game.target:
                break
        endings = {seat: GameOver(feedback=feedback, abandoned=is_abandoned) for seat, feedback in feedbacks.items()}
        await talk.gather(*(self._announce_end(talk, game, seat, ending) for seat, ending in endings.items()))
        outcome: dict[str, Any] = {
            "guesses": attempts,
            "solved": sum(guesses) == game.target,
            "fallbacks": [fallback.model_dump() for fallback in fallbacks],
        }
        if is_abandoned:
            outcome["abandoned"] = True
        talk.log(Result(outcome=outcome))

    def _is_cut_short(
        self, talk: Conversation, game: GameBriefing, guesses: list[int], missing: list[Fallback]
    ) -> bool:
        """Whether a dropout has ended the team, or has left a number with which the rest cannot reach the target."""
        if any(fallback.status == "ended" for fallback in missing):
            talk.state[_TEAM_HAS_ENDED] = True
            return True
        stuck = [guesses[fallback.seat - 1] for fallback in missing if fallback.status == "left"]
        low, high = self._own.rules.guess_range
        playing = len(guesses) - len(stuck)
        return bool(stuck) and not playing * low <= game.target - sum(stuck) <= playing * high

    async def _ask_everyone(
        self, talk: Conversation, game: GameBriefing, attempt: int, feedbacks: Mapping[int, Feedback]
    ) -> dict[int, _Reply]:
        """Each seat's guess and its status. `feedbacks` are on the attempt before."""
        turns = [
            YourTurn(game=game.game, attempt=attempt, seat=seat, rules=self._own.rules, feedback=feedbacks.get(seat))
            for seat in self._player_in
        ]
        replies = await talk.gather(*(self._ask_for_guess(talk, turn) for turn in turns))
        return dict(zip(self._player_in, replies, strict=True))

    async def _ask_for_guess(self, talk: Conversation, turn: YourTurn) -> _Reply:
        player = self._player_in[turn.seat]
        low, high = turn.rules.guess_range
        for _ in range(_MAX_BAD_REPLIES):
            await talk.send(player, turn)
            give_up_at = talk.now + self.briefing.deadline
            try:
                reply = await talk.expect(_AnyGuess, Pass, Say, sender=player)
                while _is_for_another_attempt(reply, turn):
                    reply = await talk.expect(_AnyGuess, Pass, Say, sender=player, timeout=give_up_at - talk.now)
            except NoReply:
                return _Reply(None, "deadline" if talk.now >= give_up_at else "gone")
            if isinstance(reply, Pass):
                return _Reply(None, reply.status)
            given = reply.text if isinstance(reply, Say) else reply.number
            number = number_in(given, low, high)
            if number is not None:
                agent = reply.agent if isinstance(reply, _AnyGuess) and player in self._own.people else None
                return _Reply(number, "agent", agent) if isinstance(agent, str) else _Reply(number, "ok")
            turn = turn.model_copy(update={"problem": f"A guess is a whole number from {low} to {high}."})
        return _Reply(None, "bad_replies")

    async def _announce_end(self, talk: Conversation, game: GameBriefing, seat: int, ending: GameOver) -> None:
        """Tell a player how the game ended, and wait for one that must first reflect or show that to a person."""
        player = self._player_in[seat]
        if self._own.names_fallbacks and player in self._own.people:
            ending = ending.model_copy(update={"target": game.target, "is_last": game.game == len(self._own.games)})
        await talk.send(player, ending, last=True)
        if self._own.waits_for_reflection or player in self._own.people:
            async for _ in talk.receive(Ready, sender=player):
                return


def _is_for_another_attempt(reply: _AnyGuess | Pass | Say, turn: YourTurn) -> bool:
    """A reply that names no attempt counts for the current one."""
    if isinstance(reply, Say):
        return False
    return isinstance(reply.attempt, int) and reply.attempt != turn.attempt
