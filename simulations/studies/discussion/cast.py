"""From a scenario to a node for each person in each discussion."""

import random
from collections import defaultdict
from typing import TYPE_CHECKING, Any, get_args

from ....agents.discussion.messages import ParticipantBriefing, PolicyName, Position, RuleName, Ties
from ....agents.discussion.participant import Participant
from ....agents.discussion.prompting import PROMPTS
from ...errors import InputError
from ...networks.setting import expected_size
from ...networks.table_size import NetworkSize
from ...study import Cast
from .inputs.answer_key import Discussion, DiscussionKey, Member, PrivateFact
from .inputs.people import Person, is_anybodys_policy, people_of, warn_of_slips
from .inputs.settings import DiscussionScenario
from .inputs.size import check_discussions
from .inputs.tasks import Task, tasks_of
from .inputs.timeline import Timeline

if TYPE_CHECKING:
    import networkx

_RULES = get_args(RuleName)


def cast_discussions(scenario: DiscussionScenario, cast: Cast) -> None:
    """Add the nodes, edges, items and key of `scenario` to `cast`. Raises `InputError` for what cannot be run."""
    key = DiscussionKey(rounds=scenario.rounds, prompts=cast.prompts(PROMPTS))
    tasks = tasks_of(scenario)
    graphs = _checked_graphs(scenario, tasks)
    warn_of_slips({heading for graph in graphs.values() for _, own in graph.nodes(data=True) for heading in own})
    for task in tasks:
        for group in range(1, scenario.groups + 1):
            is_alone = len(tasks) * scenario.groups == 1
            prefix = "" if is_alone else f"d{len(key.discussions) + 1}"
            _GroupLayout(scenario, cast, key, task, group, graphs[len(task.hidden_facts)], prefix).add_to_cast()
    if scenario.infonav and not cast.models:
        raise InputError("infonav = true needs a model. Name one with --model.")
    cast.key = key.model_dump(mode="json")


def _checked_graphs(scenario: DiscussionScenario, tasks: list[Task]) -> "dict[int, networkx.Graph[str]]":
    """The network for each number of hidden facts. Its size is checked before it is made, where its table tells."""
    fact_counts = [len(task.hidden_facts) for task in tasks]
    all_play_naming = scenario.policy == "naming" and scenario.model in (None, "rules")
    expected = {count: expected_size(scenario, count or None) for count in set(fact_counts)}
    check_discussions(scenario, filter(None, (expected[count] for count in fact_counts)), all_play_naming)

    graphs = {count: scenario.graph(count or None) for count in expected}
    sizes = {count: NetworkSize(len(graph), graph.number_of_edges()) for count, graph in graphs.items()}
    some_play_naming = any(is_anybodys_policy("naming", graph.nodes.values()) for graph in graphs.values())
    check_discussions(scenario, (sizes[count] for count in fact_counts), all_play_naming or some_play_naming)
    return graphs


class _GroupLayout:
    """One discussion's nodes. Their ids start with `prefix`, if the run has several."""

    def __init__(
        self,
        scenario: DiscussionScenario,
        cast: Cast,
        key: DiscussionKey,
        task: Task,
        group: int,
        graph: "networkx.Graph[str]",
        prefix: str,
    ) -> None:
        self._scenario = scenario
        self._cast = cast
        self._key = key
        self._task = task
        self._group = group
        self._prefix = prefix
        self._is_directed = graph.is_directed()
        self._seed = f"{scenario.seed}/{task.name}/{group}"
        self._people = people_of(graph.nodes, scenario, task, self._seed)
        self._timeline = Timeline(graph, scenario.interventions)
        self._nodes = {name: cast.ids.take(f"{prefix}-{name}") for name in self._people}
        self._owner = max(self._people, key=self._rounds_of)
        self._conversation = cast.item(prefix or "discussion", self._nodes[self._owner])

    def add_to_cast(self) -> None:
        """Add the participants, every edge that they will ever have, and the discussion's part of the key."""
        briefings = {name: self._briefing_of(person) for name, person in self._people.items()}
        policies = {briefing.policy for briefing in briefings.values()}
        self._check(policies)
        ties = self._meetings() if "naming" in policies else self._ties()
        rule_nodes = {self._nodes[name] for name, briefing in briefings.items() if briefing.policy in _RULES}
        name_of = {node: briefings[name].name for name, node in self._nodes.items()}
        for name, briefing in briefings.items():
            briefing.ties = ties[name]
            listeners = {node for own in briefing.ties.values() for node in own.speaks_to}
            speakers = {node for own in briefing.ties.values() for node in own.hears}
            if briefing.policy in _RULES:
                briefing.shows_position = briefing.policy != "naming"
            else:
                briefing.shows_position = not listeners.isdisjoint(rule_nodes)
                briefing.names = {node: name_of[node] for node in sorted(listeners | speakers)}
            if briefing.lobby:
                self._cast.person_seats[self._nodes[name]].knows = list(briefing.names)
            self._cast.seat(self._nodes[name], "participant", Participant, briefing)

        edges = {number: self._edges_of(graph) for number, graph in self._timeline.graphs.items()}
        ever = list(dict.fromkeys(edge for of_round in edges.values() for edge in of_round))
        (self._cast.one_way_edges if self._is_directed else self._cast.edges).extend(ever)
        private_facts = self._private_facts()
        self._key.discussions[self._conversation] = Discussion(
            task=self._task.name,
            group=self._group,
            matter=self._task.matter,
            answer=self._task.answer,
            members={
                self._nodes[name]: Member(name=name, policy=own.policy, committed=own.committed, rounds=own.rounds)
                for name, own in briefings.items()
            },
            edges=edges,
            directed=self._is_directed,
            interventions=sorted({intervention.round for intervention in self._scenario.interventions}),
            shared_facts=self._task.shared_facts,
            private_facts=private_facts,
            informed=self._add_informed(private_facts),
        )

    def _rounds_of(self, name: str) -> int:
        return self._timeline.removed.get(name, self._scenario.rounds + 1) - 1

    def _briefing_of(self, person: Person) -> ParticipantBriefing:
        """All but its ties. A `policy` of the person's own holds even when --model is given."""
        scenario = self._scenario
        node = self._nodes[person.name]
        default: PolicyName = "majority" if self._task.matter.choices else "degroot"
        policy = person.policy or scenario.policy or default
        name = f"Person {person.name}" if person.name.isdecimal() else person.name
        label = f"{name}, {self._prefix}" if self._prefix else name
        lobby = self._cast.person(node, label, group=self._conversation, wanted=policy == "person")
        model = None if lobby else self._cast.model(node, None if person.policy in _RULES else scenario.model)
        if policy == "model" and not (model or lobby):
            raise InputError(f'{person.name!r} has policy = "model" but no model. Name one with --model.')
        briefing = ParticipantBriefing(
            name=name,
            discussion=self._conversation,
            ends_item=person.name == self._owner,
            matter=self._task.matter,
            rounds=self._rounds_of(person.name),
            policy="person" if lobby else "model" if model else policy,
            position=person.position,
            committed=person.committed,
            threshold=person.threshold,
            persona=person.persona,
            facts=self._shuffled([*self._task.shared_facts, *person.facts], person.name),
            told=self._timeline.told.get(person.name, {}),
            infonav=scenario.infonav,
            memory=scenario.memory,
            model=model,
            lobby=lobby,
            stand_ins=self._cast.stand_ins(node) if lobby else {},
            heeds_dropouts=True,
            prompts=self._key.prompts if model or lobby else {},
        )
        if briefing.policy in _RULES:
            briefing.position = self._start_of(person, briefing.policy)
        return briefing

    def _start_of(self, person: Person, rule: str) -> Position:
        """Where a rule starts from: the position that was given, or else a random one."""
        matter = self._task.matter
        if rule == "threshold":
            positions = matter.choices or [0.0, 1.0]
            if person.position not in (None, *positions):
                raise InputError(f"The position of {person.name!r} must be 0 or 1 for the policy threshold.")
            return positions[0] if person.position is None else person.position
        if person.position is not None:
            return person.position
        chance = random.Random(f"{self._seed}/start/{person.name}")
        return chance.choice(matter.choices) if matter.choices else chance.uniform(*(matter.scale or (0, 1)))

    def _shuffled(self, facts: list[str], name: str) -> list[str]:
        distinct = list(dict.fromkeys(facts))
        return random.Random(f"{self._seed}/order/{name}").sample(distinct, len(distinct))

    def _check(self, policies: set[str]) -> None:
        matter = self._task.matter
        graph: Any = self._timeline.graphs[1]
        if "degroot" in policies and matter.choices:
            raise InputError("The policy degroot takes the mean of numbers. Remove `choices`, or set choices = [].")
        if "degroot" in policies and any(weight < 0 for *_, weight in graph.edges(data="weight")):
            raise InputError("The policy degroot needs weights of 0 or more, and the network has a negative one.")
        if "threshold" in policies and len(matter.choices) > 2:
            raise InputError("The policy threshold needs two choices, of which the second spreads, or none.")
        if "naming" in policies and (len(policies) > 1 or self._is_directed or not matter.choices):
            raise InputError("The policy naming needs `choices`, two-way edges, and no other policy beside it.")
        if policies - set(_RULES) and not matter.question:
            raise InputError('A model or a person needs to be told what is discussed. Set the key "question".')

    def _ties(self) -> dict[str, dict[int, Ties]]:
        """Each person learns only of their own edges, and of a change only if it touches those."""
        ties = defaultdict[str, dict[int, Ties]](dict)
        for number, graph in self._timeline.graphs.items():
            heard_by: Any = getattr(graph, "pred", graph.adj)
            for name in graph:
                hears = {self._nodes[other]: edge["weight"] for other, edge in heard_by[name].items()}
                now = Ties(hears=hears, speaks_to=[self._nodes[other] for other in graph.neighbors(name)])
                if now != next(reversed(ties[name].values()), None):
                    ties[name][number] = now
        return ties

    def _meetings(self) -> dict[str, dict[int, Ties]]:
        ties = {name: {number: Ties() for number in range(1, self._rounds_of(name) + 1)} for name in self._people}
        for number, speaker, listener in self._timeline.meetings(self._scenario.rounds, self._seed):
            for name, other in ((speaker, listener), (listener, speaker)):
                partner = self._nodes[other]
                ties[name][number] = Ties(hears={partner: 1}, speaks_to=[partner], is_speaker=name == speaker)
        return ties

    def _edges_of(self, graph: "networkx.Graph[str]") -> list[tuple[str, str]]:
        return [(self._nodes[one], self._nodes[other]) for one, other in graph.edges()]

    def _private_facts(self) -> list[PrivateFact]:
        given: dict[str, dict[str, int]] = {fact: {} for fact in self._task.hidden_facts}
        for name, person in self._people.items():
            for number, facts in {0: person.facts, **self._timeline.told.get(name, {})}.items():
                for fact in facts:
                    given.setdefault(fact, {}).setdefault(self._nodes[name], number)
        shared = self._task.shared_facts
        return [PrivateFact(text=fact, given=nodes) for fact, nodes in given.items() if fact not in shared]

    def _add_informed(self, private_facts: list[PrivateFact]) -> str | None:
        """The ceiling for a group of models: one of them alone, with every fact."""
        if not (self._task.answer and private_facts and self._scenario.model not in (None, "rules")):
            return None
        node = self._cast.ids.take(f"{self._prefix}-informed")
        briefing = ParticipantBriefing(
            name="a member of the group",
            discussion=self._conversation,
            matter=self._task.matter,
            rounds=0,
            policy="model",
            persona=self._scenario.persona,
            facts=self._shuffled([*self._task.shared_facts, *(fact.text for fact in private_facts)], ""),
            model=self._cast.model(node, self._scenario.model),
            prompts=self._key.prompts,
        )
        self._cast.seat(node, "informed", Participant, briefing)
        return node
