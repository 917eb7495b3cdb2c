"""Which container runs which node, and what a stack cannot run. The writer and the launcher both go by this."""

from collections.abc import Iterable, Mapping

from ...agents.people.settings import LobbySettings
from ...broker.topics import RECORDER
from ..errors import InputError
from ..launch.casting import build_cast
from ..scenario import Scenario, SeatSettings
from ..study import Cast

BROKER_SERVICE = "broker"
DASHBOARD_SERVICE = "dashboard"
SPARE_MODEL_SERVICE = "model"
"""The container that a stack without a model keeps for one that `SOCIOBUS_MODEL` may name when it starts."""
SCENARIO_FILE = "scenario.json"
_RESERVED_NAMES = (
    BROKER_SERVICE,
    DASHBOARD_SERVICE,
    SPARE_MODEL_SERVICE,
    "simulation",
    "sociobus",
    "ollama",
    "localhost",
)


def cast_for_stack(scenario: Scenario) -> Cast:
    """Return the scenario's cast, for which no model needs its key yet. Raises `InputError` if no stack can run it."""
    for node, seat in scenario.seats.items():
        if seat.command:
            raise InputError(
                f"[seats.{node}]: a stack cannot run a command. Set open = true, and start it with `sociobus invite`."
            )
    if scenario.nodes_per_process > 1 or scenario.runner != "local":
        raise InputError("nodes_per_process, runner: a stack has a container for each node. Leave both out.")
    if scenario.recorders > 1:
        raise InputError("recorders: a stack has one recorder. Leave it out.")
    if scenario.judge_model:
        raise InputError(
            "judge_model: in a stack only model nodes get a key. Leave it out, and judge the finished run with"
            " `sociobus score STUDY RUN --set judge_model=NAME`."
        )
    if scenario.lobby.listen != LobbySettings().listen:
        raise InputError("lobby.listen: a stack publishes on 127.0.0.1 only. Leave it out, and use lobby.public_url.")
    cast = build_cast(scenario.model_copy(update={"offline": True}))
    if cast.local_embedder:
        raise InputError("embeddings: a stack's image has no local model. Name one at an OpenAI-compatible endpoint.")
    return cast


def node_services(nodes: Iterable[str], seats: Mapping[str, SeatSettings]) -> dict[str, str]:
    """Return the compose service of the recorder and of each of `nodes`, except those that `seats` leave open."""
    open_seats = {node for node, seat in seats.items() if seat.open}
    return {node: _service_name(node) for node in [RECORDER, *nodes] if node not in open_seats}


def _service_name(node: str) -> str:
    """A person may be called `broker`. No node id has a dot, so a name with one is free."""
    is_usable = node not in _RESERVED_NAMES and node[0].isalnum()
    return node if is_usable else f"node.{node}"
