"""From a scenario to a workspace, a human and an agent for each team. Every agent gets the same tasks."""

import inspect
import logging

from ....agents import Agent
from ....agents.collaboration import Domain, Task
from ....agents.collaboration.agent import Collaborator
from ....agents.collaboration.briefings import (
    FORMAT,
    RULES,
    STRATEGIES,
    AgentMemberBriefing,
    Assignment,
    HumanMemberBriefing,
    WorkspaceBriefing,
)
from ....agents.collaboration.human import HumanMember
from ....agents.collaboration.prompting import PROMPTS
from ....agents.collaboration.workspace import Workspace
from ...errors import InputError, did_you_mean
from ...inputs.class_loader import load_class
from ...study import Cast
from .inputs.answer_key import CollaborationKey, KeyItem, MarkFailed
from .inputs.settings import CollaborationScenario, agent_name
from .inputs.task_loader import load_tasks

_ROLES = ("workspace", "human", "agent")

_log = logging.getLogger(__name__)


def cast_teams(scenario: CollaborationScenario, cast: Cast) -> None:
    """Add the scenario's nodes, edges, items and answer key to the cast. Raises `InputError` if it cannot run."""
    key = load_tasks(scenario)
    if not scenario.judge_model:
        _check_that_no_judge_is_needed(key)
    _warn_if_marking_fails(key)
    key.prompts = cast.prompts(PROMPTS)
    casting = _TeamCasting(scenario, cast, key)
    tasks = list(key.tasks)
    team_count = min(scenario.teams, len(tasks))
    for agent in scenario.agent:
        name = agent_name(agent)
        teams = [f"{name}-{number + 1}" for number in range(team_count)] if team_count > 1 else [name]
        _give_each_team_its_seats(scenario, name, teams)
        for number, team in enumerate(teams):
            casting.add_team(team, agent, tasks[number::team_count])
    if scenario.human == "person" and not cast.person_seats:
        raise InputError('human = "person" needs an agent other than autonomous, which never talks.')
    cast.key = key.model_dump(mode="json")


def _check_that_no_judge_is_needed(key: CollaborationKey) -> None:
    if any(map(key.reference, key.tasks)):
        raise InputError("DiscoveryBench's hypotheses are scored by a model. Name one with --set judge_model=NAME.")
    if type(key.marker).utility is Domain.utility:  # not refused, as a stack can only be judged afterwards
        _log.warning(
            "No judge_model is set, so no draft will have a utility until you run"
            " `sociobus score collaboration RUN --set judge_model=NAME`."
        )


def _warn_if_marking_fails(key: CollaborationKey) -> None:
    """Now, and not after a run that has been paid for."""
    task = next(iter(key.tasks.values()))
    try:
        key.utility_by_code(task.id, task.request)
    except MarkFailed as error:
        _log.warning("%s was tried with the request as a draft. %s", key.domain, error)


def _give_each_team_its_seats(scenario: CollaborationScenario, agent: str, teams: list[str]) -> None:
    """`[seats.AGENT-agent]` and the like hold in each of that agent's teams that has no table of its own."""
    for role in _ROLES:
        if settings := scenario.seats.pop(f"{agent}-{role}", None):
            for team in teams:
                scenario.seats.setdefault(f"{team}-{role}", settings)


class _TeamCasting:
    def __init__(self, scenario: CollaborationScenario, cast: Cast, key: CollaborationKey) -> None:
        self._scenario = scenario
        self._cast = cast
        self._key = key

    def add_team(self, name: str, agent: str, tasks: list[str]) -> None:
        """Add three nodes whose ids start with `name`, and an item for each task that this agent does there."""
        cast = self._cast
        key = self._key
        workspace_node, human_node, agent_node = (cast.ids.take(f"{name}-{role}") for role in _ROLES)
        agent_class = self._class_of(agent, agent_node)
        strategy = agent_name(agent)
        tasks_by_conversation: dict[str, Task] = {}
        for task in tasks:
            conversation = cast.item(f"{strategy}.{task}", workspace_node)
            tasks_by_conversation[conversation] = key.tasks[task]
            key.items[conversation] = KeyItem(task=task, agent=strategy, workspace=workspace_node, human=human_node)
        if agent == "autonomous":
            human_briefing = HumanMemberBriefing()
        else:
            human_briefing = self._human_briefing(human_node, workspace_node, tasks_by_conversation)
        workspace_briefing = WorkspaceBriefing(
            domain=key.domain,
            domain_class=key.domain_class,
            members={"human": human_node, "agent": agent_node},
            max_actions=self._scenario.max_actions,
            tasks={
                conversation: Assignment(request=task.request, data=task.data)
                for conversation, task in tasks_by_conversation.items()
            },
            data=key.shared,
            with_person=human_briefing.with_person,
        )
        agent_briefing = self._agent_briefing(agent_node, strategy, human_briefing.with_person)
        cast.seat(workspace_node, "workspace", Workspace, workspace_briefing)
        cast.seat(human_node, "human", HumanMember, human_briefing)
        cast.seat(agent_node, "agent", agent_class, agent_briefing)
        cast.edges += [(workspace_node, human_node), (workspace_node, agent_node)]

    def _class_of(self, agent: str, node: str) -> type[Agent]:
        """A seat's table may still replace it."""
        if ":" in agent:
            agent_class = load_class(agent, Agent)
            if inspect.isabstract(agent_class):
                raise InputError(f"{agent} must define policy.")
            return agent_class
        seat = self._scenario.seats.get(node)
        is_users_own = seat and (seat.agent or seat.command or seat.open)
        if agent not in STRATEGIES and not is_users_own:
            choices = f" Choose from {', '.join(STRATEGIES)}, give FILE.py:Class, or fill [seats.{agent}-agent]."
            raise InputError(f"There is no agent {agent!r}.{did_you_mean(agent, STRATEGIES) or choices}")
        return Collaborator

    def _human_briefing(self, node: str, workspace: str, tasks: dict[str, Task]) -> HumanMemberBriefing:
        scenario = self._scenario
        lobby = self._cast.person(node, "You and an agent", workspace, scenario.human == "person")
        model = None if lobby else self._cast.model(node, scenario.human_model)
        stand_ins = self._cast.stand_ins(node, rules=(RULES,)) if lobby else {}
        return HumanMemberBriefing(
            format=FORMAT,
            domain_class=self._key.domain_class,
            facts={conversation: task.facts for conversation, task in tasks.items()},
            persona=scenario.persona,
            patience=scenario.patience,
            model=model,
            lobby=lobby,
            with_person=lobby is not None,
            stand_ins=stand_ins,
            prompts=self._key.prompts if model or any(stand_ins.values()) else {},
        )

    def _agent_briefing(self, node: str, strategy: str, with_person: bool) -> AgentMemberBriefing:
        model = self._cast.model(node, self._scenario.model)
        return AgentMemberBriefing(
            format=FORMAT,
            domain_class=self._key.domain_class,
            strategy=strategy,
            with_person=with_person,
            max_options=self._scenario.max_options,
            guided=self._scenario.guided and self._scenario.domain == "travel",
            model=model,
            prompts=self._key.prompts if model else {},
        )
