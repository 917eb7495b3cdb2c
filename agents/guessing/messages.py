"""What a referee and its players say to each other, and what their briefings hold."""

from operator import not_
from typing import Literal

from pydantic import BaseModel, Field

from ...broker import Body

GuessStatus = Literal["ok", "deadline", "bad_replies", "passed", "left", "gone", "ended", "agent"]
"""Whether a player gave a guess, or why not. `left` is a person who dropped out, and `gone` a node that ended.

`ended` is a person whose team a dropout has ended, and `agent` a guess that a stand-in made in a person's seat.
"""


class Rules(BaseModel):
    """What every player is told. Both ranges include their ends."""

    players: int
    guess_range: tuple[int, int]
    target_range: tuple[int, int]
    max_attempts: int


class Feedback(BaseModel):
    """How an attempt went, as one player may know it."""

    verdict: Literal["too low", "too high", "right"]
    amount: int | None = None
    """How far off the sum was, in games that say."""
    guesses: dict[int, int]
    """By seat: the player's own guess as it was counted, and those that it is shown."""
    fallbacks: dict[int, GuessStatus] = Field(default={}, exclude_if=not_)
    """Which of those were not their player's choice, and every seat whose player has left or been replaced."""


class YourTurn(Body):
    """The referee wants a guess. With `problem`, it is asking again after a bad reply."""

    game: int
    attempt: int
    seat: int
    rules: Rules
    feedback: Feedback | None = None
    """On the attempt before."""
    problem: str | None = None


class Guess(Body):
    """A guess for another attempt than the current one is ignored."""

    number: int
    attempt: int | None = None
    agent: str | None = Field(default=None, exclude_if=not_)
    """The stand-in that made it, in a person's seat."""


class Pass(Body):
    """The player has no guess to give."""

    why: str = ""
    status: Literal["passed", "deadline", "left", "ended"] = "passed"
    attempt: int | None = None


class GameOver(Body):
    """The referee tells a player how the game ended."""

    feedback: Feedback
    """On the game's last attempt: it was right, or the team has no attempts left."""
    abandoned: bool = Field(default=False, exclude_if=not_)
    """A dropout has cut the game short."""
    target: int | None = Field(default=None, exclude_if=lambda target: target is None)
    """Only a real person is told it."""
    is_last: bool = Field(default=False, exclude_if=not_)
    """A real person is told when no game follows."""


class Ready(Body):
    """A player that remembers across games has reflected on the last one."""


class Remark(Body):
    """To a neighbour before an attempt, where talk is allowed. Null text is silence."""

    attempt: int
    text: str | None = None


class Reason(Body):
    """A private note: why a model player guessed as it did."""

    attempt: int
    number: int
    text: str


class Reflection(Body):
    """A private note: what a model player takes from a game."""

    text: str


class Sum(Body):
    """The referee's note on an attempt. Only observers can read it."""

    attempt: int
    guesses: list[int]
    target: int


class Fallback(BaseModel):
    """A guess that stood in for a player's. Attempts and seats count from 1."""

    attempt: int
    seat: int
    status: GuessStatus
    agent: str | None = Field(default=None, exclude_if=not_)


class GameBriefing(BaseModel):
    """What a referee is told of one game."""

    game: int
    """Counts from 1."""
    target: int
    tells_amount: bool
    """Whether the feedback says how far off the sum was."""


class RefereeBriefing(BaseModel):
    """What a referee is told: its team, and the games that the team is to play."""

    rules: Rules
    players: list[str]
    """Their nodes, in seat order."""
    sees: dict[int, list[int]]
    """For each seat, the other seats whose guesses it is shown."""
    games: dict[str, GameBriefing]
    """By conversation."""
    waits_for_reflection: bool = False
    """Whether a game has its result only once every player is `Ready`."""
    people: list[str] = []
    """The players who must be shown how a game ended before it has a result."""
    names_fallbacks: bool = False
    """Whether it tells the players of fallbacks, and ends games for dropouts. Older runs go on without."""


class PlayerBriefing(BaseModel):
    """What a player is told: its policy, and the nodes that it deals with. The game's rules come with each turn."""

    referee: str
    policy: str
    """The name of a rule, or `model` or `person`."""
    talks_to: dict[str, int] = {}
    """Each neighbour's node, and its seat."""
    hears: dict[str, int] | None = None
    """The same for those whose remarks it gets, if some edges are one-way."""
    sees: list[int] | None = None
    """The other seats whose guesses it is shown. Format 1 lacks it, and its players keep their old prompts."""
    remembers: bool = False
    """Whether it keeps its earlier games, and reflects after each."""
    model: str | None = None
    """The model node, if a model plays."""
    lobby: str | None = None
    """The lobby's node, if a person plays."""
    stand_ins: dict[str, str | None] = {}
    """The agents that may take a person's place, each with its model node, or with null for a rule."""
    keeps_to_deadline: bool = False
    """Whether a person's time for a guess shrinks when the talk has taken long. Older runs go on without."""
    persona: str = ""
    prompts: dict[str, str] = {}
    """The scenario's own versions of the prompts, by name."""

    @property
    def speakers(self) -> dict[str, int]:
        """The node and seat of each neighbour whose remarks it gets."""
        return self.talks_to if self.hears is None else self.hears
