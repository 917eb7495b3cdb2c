"""The `person` policy: a real person makes a player's decisions, through the lobby."""

import contextlib
from collections.abc import Callable

from ..conversation import Conversation, NoReply
from ..people import Ask, Response, Show
from ..prompts import Prompts
from .messages import GameOver, Guess, Pass, PlayerBriefing
from .policy import PlayerPolicy
from .prompting import PROMPTS, prompt_values
from .view import PlayerView

# The person's shares of the referee's deadline. What is left is for hearing the neighbours, and for the guess to
# reach the referee.
_SHARE_TO_REMARK = 0.3
_SHARE_TO_GUESS_AFTER_TALK = 0.4
_SHARE_TO_GUESS = 0.9


class PlayerInPerson(PlayerPolicy):
    """Shows the person what a model would be told, a piece at a time.

    `lobby` is the lobby's node, and `deadline` the seconds for which the referee waits for a guess.
    `stand_in` makes the policy of an agent that the seat goes to, from its name.
    """

    def __init__(
        self, briefing: PlayerBriefing, lobby: str, deadline: float, stand_in: Callable[[str], PlayerPolicy]
    ) -> None:
        self._lobby = lobby
        self._deadline = deadline
        self._prompts = Prompts(PROMPTS, briefing.prompts)
        self._share_to_guess = _SHARE_TO_GUESS_AFTER_TALK if briefing.talks_to or briefing.speakers else _SHARE_TO_GUESS
        self._keeps_to_deadline = briefing.keeps_to_deadline
        self._talk_began_at: float | None = None
        self._lines_shown = 0
        self._make_stand_in = stand_in
        self._stand_in: PlayerPolicy | None = None

    async def remark(self, talk: Conversation, view: PlayerView) -> str | None:
        """An empty or late reply is silence."""
        self._talk_began_at = talk.now
        question = Ask(
            text="Say something to your neighbours, or send nothing.", seconds=self._deadline * _SHARE_TO_REMARK
        )
        response = await self._ask(talk, view, question)
        return await self._stand_in.remark(talk, view) if self._stand_in else response.text

    async def guess(self, talk: Conversation, view: PlayerView) -> int | Guess | Pass:
        """A person who is late or has left passes."""
        turn = view.turns[-1]
        low, high = turn.rules.guess_range
        seconds = self._deadline * self._share_to_guess
        if self._keeps_to_deadline and self._talk_began_at is not None:
            seconds = min(seconds, self._talk_began_at + self._deadline * _SHARE_TO_GUESS - talk.now)
        question = Ask(
            text=f"Attempt {turn.attempt}: your number, from {low} to {high}?",
            whole_number=(low, high),
            seconds=seconds,
        )
        response = await self._ask(talk, view, question)
        if self._stand_in:
            choice = await self._stand_in.guess(talk, view)
            return (
                Guess(number=choice, attempt=turn.attempt, agent=response.agent) if isinstance(choice, int) else choice
            )
        if response.status == "ok":
            return int(response.text or 0)
        return Pass(status="left" if response.status == "agent" else response.status, attempt=turn.attempt)

    async def reflect(self, talk: Conversation, view: PlayerView) -> str | None:
        """A person remembers without being asked to."""
        return await self._stand_in.reflect(talk, view) if self._stand_in else None

    async def end(self, talk: Conversation, view: PlayerView) -> None:
        """Shows how the game ended."""
        if view.end is None:
            return
        text = "\n".join([*self._take_new_lines(view), _closing_line(view.end)])
        # The run may end with this game, so wait until the lobby has stored the text.
        with contextlib.suppress(NoReply):
            await talk.request(self._lobby, Show(text=text, confirm=True, closes=view.end.is_last), Response)

    async def _ask(self, talk: Conversation, view: PlayerView, question: Ask) -> Response:
        """Bring the person up to date, and then put the question."""
        new_lines = self._take_new_lines(view)
        if new_lines:
            with talk.aside() as side:
                await side.send(self._lobby, Show(text="\n".join(new_lines)), last=True)
        try:
            response = await talk.request(self._lobby, question, Response)
        except NoReply:
            return Response(status="deadline")
        if response.agent and not self._stand_in:
            self._stand_in = self._make_stand_in(response.agent)
        return response

    def _take_new_lines(self, view: PlayerView) -> list[str]:
        """The lines that the person has not been shown, which from now on count as shown."""
        introduction = self._prompts("person", **prompt_values(view))
        lines = [introduction, *view.history_lines()]
        new_lines = lines[self._lines_shown :]
        self._lines_shown = len(lines)
        # The page already shows the person's own remarks, as their replies.
        return [line for line in new_lines if not line.startswith("You said:")]


def _closing_line(end: GameOver) -> str:
    if end.abandoned:
        line = "This game can no longer be won without those who left, so it ends here."
    elif end.feedback.verdict == "right":
        line = "Your team won this game."
    else:
        line = "Your team is out of attempts."
    return line if end.target is None else f"{line} The target was {end.target}."
