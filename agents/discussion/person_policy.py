"""The `person` policy: a real person speaks for a participant, and states its position, through the lobby."""

import contextlib
import math

from ..conversation import Conversation, NoReply
from ..people import Ask, Response, Show
from ..prompts import Prompts
from .messages import ParticipantBriefing, Position, Stance, Statement
from .model_policy import ParticipantByModel
from .policy import ParticipantPolicy
from .prompting import PROMPTS, audience, numbered, possible_answers, prompt_values
from .view import ParticipantView, statement_lines

_SHARE_OF_DEADLINE = 0.9  # the rest is for the reply to come from the lobby
_TRIES_AT_A_NUMBER = 3


class ParticipantInPerson(ParticipantPolicy):
    """Shows the person what a model would be told, a piece at a time. They have `deadline` seconds for each reply."""

    def __init__(self, own: ParticipantBriefing, lobby: str, deadline: float) -> None:
        self._own = own
        self._lobby = lobby
        self._seconds = deadline * _SHARE_OF_DEADLINE
        self._lines_shown = 0
        self._stand_in: ParticipantPolicy | None = None

    async def speak(self, talk: Conversation, view: ParticipantView) -> Statement:
        """An empty or late reply is silence."""
        number = view.now.number
        if not view.now.ties.speaks_to:
            return Statement(round=number)
        listeners = ", ".join(self._own.names[node] for node in view.now.ties.speaks_to)
        response = await self._ask(talk, view, f"Round {number}: say something to {listeners}, or send nothing.")
        if self._stand_in:
            return (await self._stand_in.speak(talk, view)).model_copy(update={"agent": response.agent})
        return Statement(round=number, text=response.text)

    async def decide(self, talk: Conversation, view: ParticipantView) -> Stance:
        """A person who is late or has left has no position in that round."""
        matter = self._own.matter
        question = f"What is your answer now? {audience(self._own)}"
        if matter.choices:
            question += f" Type its number.\n{numbered(matter.choices)}"
        else:
            question += f" {possible_answers(matter)}"
        for _ in range(_TRIES_AT_A_NUMBER):
            response = await self._ask(talk, view, question, (1, len(matter.choices)) if matter.choices else None)
            if self._stand_in:
                return (await self._stand_in.decide(talk, view)).model_copy(update={"agent": response.agent})
            if response.status != "ok":
                return Stance(round=len(view.rounds), position=None, why=response.status)
            position = self._position_in(response.text or "")
            if position is not None:
                return Stance(round=len(view.rounds), position=position)
            question = f"Please try again. {possible_answers(matter)}"
        return Stance(round=len(view.rounds), position=None, why="no reply was a number on the scale")

    async def end(self, talk: Conversation, view: ParticipantView) -> None:
        """The run may end with this discussion, so wait until the lobby has stored the text."""
        text = "\n".join([*self._take_new_lines(view), "Your part in this discussion is over."])
        with contextlib.suppress(NoReply):
            await talk.request(self._lobby, Show(text=text, confirm=True, closes=self._own.heeds_dropouts), Response)

    def _position_in(self, reply: str) -> Position | None:
        matter = self._own.matter
        if matter.choices:
            return matter.choices[int(reply) - 1]
        try:
            number = float(reply)
        except ValueError:
            return None
        low, high = matter.scale or (-math.inf, math.inf)
        return number if math.isfinite(number) and low <= number <= high else None

    async def _ask(
        self, talk: Conversation, view: ParticipantView, question: str, whole_number: tuple[int, int] | None = None
    ) -> Response:
        """Bring the person up to date, and then put the question."""
        new_lines = self._take_new_lines(view)
        if new_lines:
            with talk.aside() as side:
                await side.send(self._lobby, Show(text="\n".join(new_lines)), last=True)
        try:
            ask = Ask(text=question, whole_number=whole_number, seconds=self._seconds)
            response = await talk.request(self._lobby, ask, Response)
        except NoReply:
            return Response(status="deadline")
        model = self._own.stand_ins.get(response.agent or "")
        if model and not self._stand_in:
            self._stand_in = ParticipantByModel(self._own, model)
        return response

    def _take_new_lines(self, view: ParticipantView) -> list[str]:
        """The lines that the person has not been shown, which from now on count as shown."""
        at_the_start = ParticipantView(self._own, self._own.position)
        lines = [Prompts(PROMPTS, self._own.prompts)("person", **prompt_values(at_the_start))]
        for one_round in view.rounds:
            lines += [f"You learn: {fact}" for fact in one_round.told]
            for node, statement in one_round.heard.items():
                lines += statement_lines(self._own.names[node], statement)
        new_lines = lines[self._lines_shown :]
        self._lines_shown = len(lines)
        return new_lines
