"""The player: one conversation a game, and one guess each time the referee asks."""

import contextlib
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ...broker.storage import write_atomically
from ..agent import Agent, Briefing
from ..conversation import Conversation
from ..model import ModelFailed
from .baselines.rule_policy import PlayerByRule
from .messages import GameOver, Guess, Pass, PlayerBriefing, Ready, Reflection, Remark, YourTurn
from .model_policy import PlayerByModel
from .person_policy import PlayerInPerson
from .policy import PlayerPolicy
from .view import PlayerView, SpokenRemark

# The referee may wait out a deadline twice for a slow teammate, so a player must wait for longer than that.
_DEADLINES_TO_WAIT = 4
_SPARE_SECONDS = 60


class _RememberedGame(BaseModel):
    """A finished game, as the player stores it in its folder."""

    v: int = 1
    text: str


class Player(Agent):
    """One seat of a team. It keeps to the game's protocol, and leaves each decision to its policy."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = PlayerBriefing.model_validate(briefing.content)

    def policy(self, talk: Conversation) -> PlayerPolicy:
        """A new policy for the game that is played in `talk`."""
        if self._own.lobby:
            return PlayerInPerson(self._own, self._own.lobby, self.briefing.deadline, partial(self._stand_in, talk))
        if self._own.model:
            return PlayerByModel(self._own, self._own.model)
        return PlayerByRule(self._own.policy, talk)

    async def converse(self, talk: Conversation) -> None:
        """Play one game."""
        policy = self.policy(talk)
        if self._own.speakers:
            talk.hold_open()  # a neighbour's remark may arrive ahead of the referee's first turn
        view = PlayerView()
        timeout = _DEADLINES_TO_WAIT * self.briefing.deadline + _SPARE_SECONDS
        async for message in talk.receive(YourTurn, GameOver, sender=self._own.referee, timeout=timeout):
            if isinstance(message, YourTurn):
                reply = await self._take_turn(talk, policy, view, message)
                await talk.reply(message, reply)
            else:
                await self._end_game(talk, policy, view, message)

    def _stand_in(self, talk: Conversation, name: str) -> PlayerPolicy:
        model = self._own.stand_ins[name]
        return PlayerByModel(self._own, model) if model else PlayerByRule(name, talk)

    async def _take_turn(
        self, talk: Conversation, policy: PlayerPolicy, view: PlayerView, turn: YourTurn
    ) -> Guess | Pass:
        if self._own.remembers and not view.turns:
            view.earlier_games = await talk.call(list[str], self._recall, turn.game)
        is_asked_again = bool(turn.problem and view.turns)
        if not is_asked_again:
            view.turns.append(turn)
            if self._own.talks_to or self._own.speakers:
                await self._talk_to_neighbours(talk, policy, view, turn)
        try:
            choice = await policy.guess(talk, view)
        except ModelFailed as error:
            return Pass(why=str(error), attempt=turn.attempt)
        if isinstance(choice, Guess | Pass):
            return choice
        return Guess(number=choice, attempt=turn.attempt)

    async def _talk_to_neighbours(
        self, talk: Conversation, policy: PlayerPolicy, view: PlayerView, turn: YourTurn
    ) -> None:
        """Everyone speaks at once, and hears the neighbours before guessing."""
        own_text = None
        with contextlib.suppress(ModelFailed):  # the model node has recorded it
            own_text = await policy.remark(talk, view) if self._own.talks_to else None
        remark = Remark(attempt=turn.attempt, text=own_text)
        neighbours = self._own.talks_to | self._own.speakers
        heard = await talk.gather(*(self._exchange_remarks(talk, view, node, remark) for node in neighbours))
        seats = [turn.seat, *neighbours.values()]
        for seat, text in zip(seats, [own_text, *heard], strict=True):
            if text:
                view.remarks.append(SpokenRemark(turn.attempt, seat, text))

    async def _exchange_remarks(self, talk: Conversation, view: PlayerView, neighbour: str, own: Remark) -> str | None:
        """Send a remark to one neighbour, and return what that neighbour says before the same attempt."""
        if neighbour in self._own.talks_to:
            await talk.send(neighbour, own)
        if neighbour in view.silent_neighbours or neighbour not in self._own.speakers:
            return None
        async for theirs in talk.receive(Remark, sender=neighbour, timeout=self.briefing.deadline / 2):
            if theirs.attempt >= own.attempt:
                return theirs.text
        view.silent_neighbours.add(neighbour)
        return None

    async def _end_game(self, talk: Conversation, policy: PlayerPolicy, view: PlayerView, message: GameOver) -> None:
        view.end = message
        if view.turns:
            await policy.end(talk, view)
            if self._own.remembers:
                await self._remember(talk, policy, view)
        if self._own.remembers or self._own.lobby:
            await talk.reply(message, Ready())

    async def _remember(self, talk: Conversation, policy: PlayerPolicy, view: PlayerView) -> None:
        """Store the game that has ended, with the policy's reflection on it."""
        reflection = None
        with contextlib.suppress(ModelFailed):  # the model node has recorded it
            reflection = await policy.reflect(talk, view)
        game = view.turns[0].game
        text = f"Game {game}:\n{view.history()}"
        if reflection:
            talk.log(Reflection(text=reflection))
            text += f"\nYour reflection: {reflection}"
        await talk.call(type(None), write_atomically, self._file_of(game), _RememberedGame(text=text).model_dump_json())

    def _recall(self, game: int) -> list[str]:
        """The stored text of each game before this one."""
        paths = [self._file_of(earlier) for earlier in range(1, game)]
        return [_RememberedGame.model_validate_json(path.read_bytes()).text for path in paths if path.exists()]

    def _file_of(self, game: int) -> Path:
        return self.folder / f"game-{game}.json"
