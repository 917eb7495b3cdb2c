"""What a study lays out before a run: its nodes, the edges between them, and the items to finish."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ..agents import Agent, TaskAgent
from ..agents.class_names import name_of
from ..agents.model.vectors import LOCAL, LOCAL_MULTILINGUAL
from ..agents.people.messages import PersonSeat
from ..broker.topics import RECORDER, NodeIds
from .errors import InputError, did_you_mean
from .inputs.text import read_text
from .scenario import Scenario

if TYPE_CHECKING:
    import networkx

MODEL_ROLE = "model"
"""The role of a node that answers prompts or makes embeddings."""
LOBBY_ROLE = "lobby"
"""The role of the node that serves real people their pages."""
GATEWAY_ROLE = "gateway"
"""The role of a node that serves the model address of a seat's command."""
SERVICE_ROLES = (RECORDER, MODEL_ROLE, LOBBY_ROLE, GATEWAY_ROLE)
"""A run cannot go on without these. Each has a process of its own, on the launcher's machine."""

_MINILM_AGENT = "sociobus.agents.model.minilm:MiniLM"
_MINILM_PACKAGES = ("huggingface_hub", "onnxruntime", "safetensors", "tokenizers")
_LOCAL_EMBEDDERS = {LOCAL: "minilm", LOCAL_MULTILINGUAL: "multilingual"}
_TOKEN_BYTES = 16


@dataclass
class Seat:
    """One node of a cast."""

    role: str
    """What its neighbours and the reports call this kind of node."""
    agent: str
    """The class that it runs, as `module:Class` or `FILE.py:Class`."""
    content: dict[str, Any]
    """All that it is told."""
    is_task_agent: bool = False
    """Whether that class is a `TaskAgent`, which can use a model without the study's help."""


class Cast:
    """A run's nodes, edges and items. `Study.cast` gets an empty one to fill in.

    Args:
        scenario: The run's settings, whose `[seats.ID]` tables may give a node another model or a real person.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.ids = NodeIds()
        """Makes node ids from display names, without collisions: `cast.ids.take("Mary Ann")`."""
        self.seats: dict[str, Seat] = {}
        """The nodes so far, by id. Add one with `seat`."""
        self.edges: list[tuple[str, str]] = []
        """The pairs of nodes that may write to each other. Append to it."""
        self.one_way_edges: list[tuple[str, str]] = []
        """The pairs in which the first node may write to the second. Append to it."""
        self.phases = ["work"]
        """The run's phases in order. The launcher starts each once every node is done with the one before."""
        self.items: dict[str, str] = {}
        """Each item's conversation, and the node that owns it. Add one with `item`."""
        self.key: Any = None
        """What scoring needs, such as the answers. It is kept in the run's folder and reaches no node."""
        self.models: dict[str, str] = {}
        """Each model in use, and its node."""
        self.model_of: dict[str, str | None] = {}
        """For each node that `model` was asked about, its model node, or None if it follows rules."""
        self.embedder_of: dict[str, str] = {}
        """For each node that has one, the model node that makes its embeddings."""
        self.gateways: dict[str, str] = {}
        """For each seat whose command has a model, the node that serves its address."""
        self.local_embedder: str | None = None
        """The node that makes embeddings on this machine, once a seat needs it."""
        self.lobby: str | None = None
        """The lobby's node, once a seat is a real person's."""
        self.person_seats: dict[str, PersonSeat] = {}
        """The seats of real people, by node."""
        self.files: dict[str, dict[str, Callable[[Path], None]]] = {}
        """For each node, what writes each file that it is given. Add one with `give_file`."""
        self.notices: list[str] = []
        """Lines to print before the run starts, such as what was read. Append to it."""
        self.keyboard: str | None = None
        """A node that is sent each line of standard input as a `question`, once the run's own work is done."""
        self._local_models: dict[str, str] = {}
        self._scenario = scenario

    @property
    def chairs(self) -> dict[str, PersonSeat]:
        """The older name of `person_seats`."""
        return self.person_seats

    def seat(
        self, node: str, role: str, agent: type[Agent], content: BaseModel | Mapping[str, Any] | None = None
    ) -> None:
        """Add a node.

        Args:
            node: Its id, from `ids.take`.
            role: What its neighbours and the reports call this kind of node.
            agent: The class that it runs.
            content: All that it is told, which it finds in `briefing.content`. It is stored as JSON.
        """
        is_task_agent = TaskAgent in getattr(agent, "__mro__", ())  # a function that makes an agent works too
        self.seats[node] = Seat(role, name_of(agent), to_jsonable_python(content or {}), is_task_agent)

    def network(
        self,
        graph: "networkx.Graph[Any]",
        agent: type[Agent],
        content: Mapping[str, Any] | None = None,
        role: str = "member",
    ) -> dict[Any, str]:
        """Add a node for each person in a graph, with its edges, and with the scenario's `model` if there is one.

        Args:
            graph: Such as `NetworkScenario.graph()`. A directed one gives one-way edges.
            agent: The class that each runs.
            content: What all are told. To this each adds its own attributes, its `name`, and the `weights` of the
                edges that lead to it, by node id.
            role: What the reports call these nodes.

        Returns:
            Each person's node id.
        """
        ids = {person: self.ids.take(str(person)) for person in graph}
        heard_by: Any = getattr(graph, "pred", graph.adj)
        for person, attributes in graph.nodes(data=True):
            weights = {ids[other]: edge.get("weight", 1) for other, edge in heard_by[person].items() if other != person}
            own = {**(content or {}), "name": str(person), **attributes, "weights": weights}
            self.seat(ids[person], role, agent, own)
            self.model(ids[person], self._scenario.model)
        edges = self.one_way_edges if graph.is_directed() else self.edges
        edges += [(ids[one], ids[other]) for one, other in graph.edges() if one != other]
        return ids

    def item(self, name: str, owner: str) -> str:
        """Add a piece of work, such as a question or a game. The run ends when every item has ended.

        Args:
            name: Any text that no other item has.
            owner: The node that is to log the item's `Result`.

        Returns:
            The conversation to log it in. `Study.score` gets the item's outcome under this name.
        """
        conversation = quote(name, safe="")
        self.items[conversation] = owner
        return conversation

    def model(self, node: str, default: str | None) -> str | None:
        """Give a node an edge to the model that it is to use.

        Args:
            node: The node that will send prompts.
            default: The model's name, such as `scenario.model`. A `model` in the node's `[seats.ID]` table wins.

        Returns:
            The model node's id, or None if the node is to follow rules.
        """
        seat_settings = self._scenario.seats.get(node)
        name = seat_settings.model if seat_settings and seat_settings.model else default
        model = self._connect_to_model(node, name) if name and name != "rules" else None
        self.model_of[node] = self.model_of.get(node) or model
        return model

    def model_name(self, node: str) -> str | None:
        """Look up the model that `model` gave a node.

        Args:
            node: The node's id.

        Returns:
            The model's name in the scenario, or None if the node has none.
        """
        return next((name for name, model_node in self.models.items() if model_node == self.model_of.get(node)), None)

    def embedder(self, node: str, name: str) -> str:
        """Give a node an edge to a model that makes embeddings.

        Args:
            node: The node that will ask for them.
            name: `local` or `local-multilingual` for a small model that runs on this machine, or a model at a
                server. An `embeddings` in the node's `[seats.ID]` table wins.

        Returns:
            The model node's id.

        Raises:
            InputError: `local` needs packages that are not installed.
        """
        seat_settings = self._scenario.seats.get(node)
        if seat_settings and seat_settings.embeddings:
            name = seat_settings.embeddings
        local = _LOCAL_EMBEDDERS.get(name)
        embedder = self._connect_to_local_model(node, local) if local else self._connect_to_model(node, name)
        if local:
            self.local_embedder = embedder
        self.embedder_of[node] = embedder
        return embedder

    def reranker(self, node: str, name: str) -> str:
        """Give a node an edge to a model that scores texts against a query.

        Args:
            node: The node that will ask for scores.
            name: `local` for the small model that runs on this machine, or a model at a server.

        Returns:
            The model node's id.

        Raises:
            InputError: `local` needs packages that are not installed.
        """
        return self._connect_to_local_model(node, "reranker") if name == LOCAL else self._connect_to_model(node, name)

    def give_file(self, node: str, name: str, write: Callable[[Path], None]) -> None:
        """Put a file in a node's folder, for data that is too large for its briefing. The node must not change it.

        Args:
            node: The node's id.
            name: The file's name. Nodes that are given the same name share one file on the disk.
            write: Makes the file at the path that it is given. It is called once, when the run's folder is written.
        """
        self.files.setdefault(node, {})[name] = write

    def person(self, node: str, label: str, group: str, wanted: bool = False) -> str | None:
        """Give a node an edge to the lobby, if a real person is to make its decisions.

        Args:
            node: The node that a person might take.
            label: The seat's name, as people see it.
            group: The people of one group wait for each other before they start.
            wanted: Whether the study wants a person here, even if the node's `[seats.ID]` table does not.

        Returns:
            The lobby's node id, or None if this is no person's seat.
        """
        seat_settings = self._scenario.seats.get(node)
        set_in_scenario = seat_settings is not None and seat_settings.policy == "person"
        if not (wanted or set_in_scenario):
            return None
        if not self.lobby:
            self.lobby = self.ids.take(LOBBY_ROLE)
        self.person_seats[node] = PersonSeat(group=group, label=label, token=secrets.token_hex(_TOKEN_BYTES))
        self.edges.append((node, self.lobby))
        return self.lobby

    def stand_ins(self, node: str, rules: Sequence[str] = ()) -> dict[str, str | None]:
        """Let agents take a person's seat when it is empty or abandoned. The lobby's `Response` then names one.

        Args:
            node: A node for which `person` has returned the lobby.
            rules: The study's names for its rules. The first is offered if `lobby.agents` names nothing.

        Returns:
            Each agent's name, with its model's node or with None for a rule.

        Raises:
            InputError: A name in `lobby.agents` is neither one of the rules nor a model of the scenario.
        """
        scenario = self._scenario
        models = {*scenario.models, *filter(None, (scenario.model, scenario.human_model))}
        names = scenario.lobby.agents or rules[:1]
        for name in names:
            if name not in rules and name not in models:
                choices = f"Here they are {', '.join(sorted({*rules, *models}))}." if rules or models else "Add one."
                raise InputError(f"lobby.agents: {name!r} is neither a rule nor a model under [models]. {choices}")
        self.person_seats[node].agents = list(names)
        return {name: None if name in rules else self._connect_to_model(node, name) for name in names}

    def prompts(self, defaults: Path, *more: Path) -> dict[str, str]:
        """Read the user's own versions of a study's prompts, from the folder in the scenario's `prompts`.

        Args:
            defaults: The folder with the study's prompts, one `.txt` file each.
            *more: Further folders of them.

        Returns:
            The text of each replaced prompt, by its file's name without `.txt`.

        Raises:
            InputError: The folder is missing, a file replaces no prompt, or it has a `$name` that nothing fills.
        """
        folder = self._scenario.prompts
        if folder is None:
            return {}
        if not folder.is_dir():
            raise InputError(f"prompts: there is no folder {folder}.")
        originals = {path.name: read_text(path) for home in (defaults, *more) for path in home.glob("*.txt")}
        placeholders = {name for text in originals.values() for name in Template(text).get_identifiers()}
        replacements: dict[str, str] = {}
        for path in folder.glob("*.txt"):
            if path.name not in originals:
                hint = did_you_mean(path.name, originals)
                raise InputError(f"{path} replaces no prompt.{hint} The prompts are in {defaults}.")
            replacements[path.stem] = _read_prompt(path, placeholders)
        return replacements

    def _connect_to_model(self, node: str, model: str) -> str:
        if model not in self.models:
            self.models[model] = self.ids.take(f"model-{model}")
        self.edges.append((node, self.models[model]))
        return self.models[model]

    def _connect_to_local_model(self, node: str, model: str) -> str:
        if model not in self._local_models:
            if not all(find_spec(package) for package in _MINILM_PACKAGES):
                key = "reranker" if model == "reranker" else "embeddings"
                raise InputError(f'{key} = "local" needs an extra. In the checkout: pip install ".[embeddings]"')
            self._local_models[model] = self.ids.take(f"model-{model}")
            self.seats[self._local_models[model]] = Seat(MODEL_ROLE, _MINILM_AGENT, {"model": model})
        self.edges.append((node, self._local_models[model]))
        return self._local_models[model]


def _read_prompt(path: Path, placeholders: set[str]) -> str:
    text = read_text(path)
    unknown = sorted(set(Template(text).get_identifiers()) - placeholders)
    if unknown:
        hint = did_you_mean(unknown[0], placeholders)
        raise InputError(f"{path}: nothing fills ${unknown[0]}.{hint} Write $$ for a dollar sign.")
    return text
