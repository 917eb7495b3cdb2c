"""The human: it alone knows the hidden facts, rates each round as it closes it, and may run out of patience."""

from functools import partial
from pathlib import Path
from typing import Protocol

from ...broker import Say
from ..agent import Briefing
from ..conversation import Conversation
from .baselines.domains import reviewer_for
from .baselines.format_1 import Format1HumanPolicy
from .baselines.scripted_human import ScriptedHumanPolicy
from .briefings import HumanMemberBriefing, Persona
from .in_person.person_policy import PersonHumanPolicy
from .in_person.screen import Screen
from .member import Member, Policy
from .messages import LOWEST_GOOD_RATING, Action, Edit, Finish, Leave, Progress, Wait
from .model_policy import ModelHumanPolicy
from .view import View


class HumanPolicy(Protocol):
    """Decides for the human in one task."""

    async def __call__(self, talk: Conversation, view: View) -> tuple[Action, int | None]:
        """The next action, and a rating of the round so far if it gives one."""
        ...


class HumanMember(Member):
    """The member who set the task. Whoever decides for it, its ratings are logged and its patience is kept here."""

    side = "human"

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._settings = HumanMemberBriefing.model_validate(briefing.content)

    def policy(self, talk: Conversation, view: View) -> Policy:
        """Acts as its `HumanPolicy` chooses, until its patience runs out."""
        choose = self._human_policy(talk, view)
        ratings: dict[int, int] = {}

        async def decide(talk: Conversation, view: View) -> Action:
            if not choose:
                return Wait()
            round_number = len(view.contributions)
            action, rating = await choose(talk, view)
            if rating is None:
                return action
            ratings[round_number] = rating
            talk.log(Progress(round=round_number, rating=rating))
            if isinstance(action, Say | Edit | Finish) and self._is_out_of_patience(ratings, round_number):
                return Leave()
            return action

        return decide

    async def closing(self, talk: Conversation, view: View) -> None:
        """Shows a real person that the task is over."""
        if self._settings.lobby:
            await Screen(talk, self.briefing, self._settings).show(talk, view)

    def _human_policy(self, talk: Conversation, view: View) -> HumanPolicy | None:
        settings = self._settings
        if settings.persona is None:
            return None
        if settings.lobby:
            return PersonHumanPolicy(
                talk, self.briefing, settings, partial(self._simulated, talk, view, settings.persona)
            )
        return self._simulated(talk, view, settings.persona, settings.model)

    def _simulated(self, talk: Conversation, view: View, persona: Persona, model: str | None) -> HumanPolicy:
        settings = self._settings
        facts = settings.facts[talk.id]
        if model:
            return ModelHumanPolicy(settings, model, facts)
        if settings.format == 1:
            return Format1HumanPolicy(persona, view.begin, facts)
        return ScriptedHumanPolicy(persona, reviewer_for(view.begin, facts, settings.domain_class))

    def _is_out_of_patience(self, ratings: dict[int, int], round_number: int) -> bool:
        """Whether the last `patience` rounds were all bad. An unrated round is not a bad one."""
        patience = self._settings.patience
        if not patience:
            return False
        recent = [ratings.get(round_number - back, LOWEST_GOOD_RATING) for back in range(patience)]
        return all(rating < LOWEST_GOOD_RATING for rating in recent)


Human = HumanMember
"""The name under which runs of earlier releases stored this class."""
