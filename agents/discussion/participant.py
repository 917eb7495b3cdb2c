"""The participant: it speaks, hears its neighbours and takes a position, round after round. Nobody gives it a turn."""

from collections.abc import Mapping
from pathlib import Path

from ..agent import Agent, Briefing, Work
from ..conversation import Conversation
from ..notes import Result
from .baselines.rules import policy_of_rule
from .messages import ParticipantBriefing, Stance, Told
from .model_policy import ParticipantByModel
from .person_policy import ParticipantInPerson
from .policy import ParticipantPolicy
from .view import ParticipantView

# Between two statements a neighbour may wait for its model or its person this often, each time up to the deadline.
_WAITS_IN_A_ROUND = 4


class Participant(Agent):
    """One person in a discussion. It keeps to the rounds, and leaves each decision to its policy."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = ParticipantBriefing.model_validate(briefing.content)

    def agenda(self, phase: str) -> Mapping[str, Work]:
        """Its one discussion."""
        return {self._own.discussion: self._discuss}

    def policy(self) -> ParticipantPolicy:
        """A new policy for the discussion."""
        if self._own.lobby:
            return ParticipantInPerson(self._own, self._own.lobby, self.briefing.deadline)
        if self._own.model:
            return ParticipantByModel(self._own, self._own.model)
        return policy_of_rule(self._own)

    async def _discuss(self, talk: Conversation) -> None:
        own = self._own
        policy = self.policy()
        view = ParticipantView(own, own.position)
        await self._take_position(talk, policy, view, is_open=own.position is None)
        for number in range(1, own.rounds + 1):
            view.begin_round(number)
            for text in view.now.told:
                talk.log(Told(round=number, text=text))
            await self._talk_to_neighbours(talk, policy, view)
            await self._take_position(talk, policy, view, is_open=not own.committed or view.position is None)
        await policy.end(talk, view)
        if own.ends_item:
            talk.log(Result(outcome={}))

    async def _talk_to_neighbours(self, talk: Conversation, policy: ParticipantPolicy, view: ParticipantView) -> None:
        now = view.now
        statement = await policy.speak(talk, view)
        if self._own.shows_position and not view.is_position_stale:
            statement = statement.model_copy(update={"position": view.position})
        now.said = statement
        now.heard = await talk.exchange(
            statement,
            to=now.ties.speaks_to,
            senders=now.ties.hears,
            timeout=_WAITS_IN_A_ROUND * self.briefing.deadline,
            last=now.number == self._own.rounds,
        )

    async def _take_position(
        self, talk: Conversation, policy: ParticipantPolicy, view: ParticipantView, is_open: bool
    ) -> None:
        stance = await policy.decide(talk, view) if is_open else Stance(round=len(view.rounds), position=view.position)
        talk.log(stance)
        view.is_position_stale = stance.position is None and self._own.heeds_dropouts
        if stance.position is not None:
            view.position = stance.position
