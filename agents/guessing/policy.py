"""The decisions that a player makes in a game. A rule, a model or a real person can make them."""

from typing import Protocol

from ..conversation import Conversation
from .messages import Guess, Pass
from .view import PlayerView


class PlayerPolicy(Protocol):
    """One is made for each game.

    Every method gets the game's conversation and what the player knows so far, and may raise `ModelFailed`.
    """

    async def remark(self, talk: Conversation, view: PlayerView) -> str | None:
        """What to tell the neighbours before the current attempt. None is silence."""

    async def guess(self, talk: Conversation, view: PlayerView) -> int | Guess | Pass:
        """The number for the current attempt, a `Guess` that names a stand-in, or a `Pass` that says why not."""
        ...

    async def reflect(self, talk: Conversation, view: PlayerView) -> str | None:
        """What to remember from the game that has ended, if anything."""

    async def end(self, talk: Conversation, view: PlayerView) -> None:
        """Take note that the game is over. `view.end` says how it ended."""
