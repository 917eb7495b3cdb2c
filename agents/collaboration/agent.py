"""The agent under test."""

from pathlib import Path

from ..agent import Briefing
from ..conversation import Conversation
from .baselines.domains import drafter_for
from .baselines.scripted_agent import ScriptedAgentPolicy
from .briefings import AgentMemberBriefing
from .in_person.attentive import AttentivePolicy
from .in_person.listeners import ModelListener, RemindingPrompts, RulesListener
from .member import Member, Policy
from .model_policy import ModelAgentPolicy
from .view import View


class Collaborator(Member):
    """An agent that follows one of the bundled strategies."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._settings = AgentMemberBriefing.model_validate(briefing.content)

    def policy(self, talk: Conversation, view: View) -> Policy:
        """The model if the briefing names one, and otherwise the rules."""
        model = self._settings.model
        return self._model_policy(model) if model else self._rules_policy(view)

    def _model_policy(self, model: str) -> Policy:
        settings = self._settings
        if not settings.with_person:
            return ModelAgentPolicy(settings, model)
        prompts = RemindingPrompts(settings.prompts)
        policy = ModelAgentPolicy(settings, model, prompts)
        listener = ModelListener(model, prompts)
        return AttentivePolicy(policy, listener, redrafts_blindly=settings.guided, listens_first=True)

    def _rules_policy(self, view: View) -> Policy:
        settings = self._settings
        drafter = drafter_for(view.begin, settings.domain_class)
        policy = ScriptedAgentPolicy(settings.strategy, drafter, settings.with_person)
        if not settings.with_person:
            return policy
        return AttentivePolicy(policy, RulesListener(policy, drafter), redrafts_blindly=True, listens_first=False)
