"""The settings that every scenario has."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from ..agents import Agent
from ..agents.class_names import name_of
from ..agents.model.ledger import Budget
from ..agents.model.messages import Endpoint
from ..agents.people.settings import LobbySettings
from ..broker import Limits
from .errors import InputError, did_you_mean
from .inputs.class_loader import load_class
from .inputs.text import MAX_BYTES

BUNDLED_PREFIX = "sociobus:"
"""A path in a scenario that starts with this names a file inside the package."""
BUNDLED_ROOT = Path(__file__).with_name("studies")
"""The folder that a path with that prefix starts from."""
KEY_VARIABLE = "OPENAI_API_KEY"
"""The environment variable with the key of a model that names neither a variable nor an address."""

_LONGEST_FILE_NAME = 200  # asking the file system about a much longer word raises an error
_LONGEST_HEARTBEAT_SECONDS = 5
_HEARTBEATS_PER_SILENCE = 6
_VISIBLE_ASCII = re.compile(r"[!-~]*")


def locate(path: Path, info: ValidationInfo) -> Path:
    """A path in a scenario file starts from that file's folder, and one on the command line from the current one."""
    if str(path).startswith(BUNDLED_PREFIX):
        return BUNDLED_ROOT / str(path).removeprefix(BUNDLED_PREFIX)
    context: dict[str, Any] = info.context or {}
    scenario_folder = context.get("folder", Path())
    folder = context.get("folders", {}).get(info.field_name, scenario_folder)
    path = (folder / path.expanduser()).absolute()
    if os.sep == "/" and not path.exists():  # the scenario may have been written on Windows
        return Path(str(path).replace("\\", "/"))
    return path


def locate_class(name: str, info: ValidationInfo) -> str:
    """`FILE.py:Class` with the file's whole path, or `module:Class` as it is. Nothing is imported."""
    source, _, class_name = name.rpartition(":")
    if not source or not class_name.isidentifier():
        raise ValueError("write it as FILE.py:Class or module:Class")
    return f"{locate(Path(source), info)}:{class_name}" if source.endswith(".py") else name


def _locate_agent_class(agent: str, info: ValidationInfo) -> str:
    """Check that the class loads, and return a name by which a node's process finds it from any folder."""
    agent = locate_class(agent, info)
    try:
        agent_class = load_class(agent, Agent)
    except InputError as error:
        raise ValueError(str(error)) from None
    return agent if ".py:" in agent else name_of(agent_class)


def _locate_command_files(command: list[str], info: ValidationInfo) -> list[str]:
    """A command runs in its node's folder, so each word that names a file beside the scenario becomes its path."""

    def located(word: str) -> str:
        if len(word) >= _LONGEST_FILE_NAME:
            return word
        path = locate(Path(word), info)
        return str(path) if path.is_file() else word

    return [located(word) for word in command]


Located = Annotated[Path, AfterValidator(locate)]
"""A path in a scenario. Checking the scenario makes it absolute."""


class Settings(BaseModel):
    """A table of a scenario file. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class SeatSettings(Settings):
    """One `[seats.ID]` table: who takes that node's place."""

    agent: Annotated[str, AfterValidator(_locate_agent_class)] | None = None
    """The user's own class, as `FILE.py:Class` or `module:Class`."""
    model: str | None = None
    """The model for this seat alone, or `rules`."""
    embeddings: str | None = None
    """The model that makes this seat's embeddings: `local`, or one at a server."""
    budget: Budget | None = None
    """What this seat may spend at each model. Past it the seat's calls are refused, and the run goes on."""
    policy: Literal["person"] | None = None
    """`person` gives the seat to a real person."""
    command: Annotated[list[str], Field(min_length=1), AfterValidator(_locate_command_files)] | None = None
    """A program to start in the seat, with its arguments."""
    open: bool = False
    """Whether the run waits for somebody to join in this seat."""

    @model_validator(mode="after")
    def _one_occupant(self) -> Self:
        occupants = [occupant for occupant in (self.agent, self.command, self.open) if occupant]
        if len(occupants) > 1:
            raise ValueError("give only one of agent, command and open")
        return self


class Scenario(Settings, Limits):
    """The checked keys of a scenario file.

    A study adds its own keys as the fields of a subclass, which it names in `Study.settings`.
    """

    study: str
    """A bundled study's name, or a user's own as `FILE.py:Class` or `module:Class`."""
    name: str
    """Shown in reports. By default, the name of the file."""
    description: str = ""
    """Shown in reports, under the name."""
    seed: int = 0
    """Every random choice derives from this."""

    model: str | None = None
    """The model of the agents under test. Without one they follow rules."""
    human_model: str | None = None
    """The model of the simulated humans. Without one they follow rules."""
    judge_model: str | None = None
    """The model that judges the results once the nodes have stopped."""
    models: dict[str, Endpoint] = {}
    """The `[models.NAME]` tables: where each model is, and how to call it."""
    prompts: Located | None = None
    """A folder of text files that replace the study's prompts of the same names."""
    budget: Budget = Budget()
    """The limits on model calls, at which the run stops."""
    guest_share: float = Field(default=0.1, ge=0, le=1)
    """The part of `budget` that each guest may spend. A guest is a client that was invited or joined under a new id."""
    cache: Located | None = None
    """An earlier run whose model replies may be used again."""
    offline: bool = False
    """Whether to call no model, and take every reply from the cache."""
    seats: dict[str, SeatSettings] = {}
    """The `[seats.ID]` tables, by node id."""
    lobby: LobbySettings = LobbySettings()
    """How real people join."""

    report: bool = True
    """Whether to write `report.html` when the run ends."""
    deadline: float = Field(default=1800, gt=0)
    """The seconds after which a wait gives up."""
    silence: float = Field(default=30, gt=0)
    """The seconds without a heartbeat after which a process is restarted."""
    long_exchange: int = Field(default=2000, ge=1)
    """The number of messages between two nodes, while no item ends, at which the launcher warns of a runaway."""
    max_restarts: int = Field(default=3, ge=0)
    """How often in a row a node is restarted without making progress."""
    nodes_per_process: int = Field(default=1, ge=1, le=10_000)
    """How many nodes share a process."""
    shared_login: bool = False
    """Whether the nodes of a process share logins too, each with the sum of their permissions."""
    recorders: int = Field(default=1, ge=1, le=256)
    """How many processes share the recording of the trace."""
    runner: Literal["local", "ray"] = "local"
    """Where the processes run: on this machine, or on a Ray cluster."""
    max_file_bytes: int = Field(default=MAX_BYTES, ge=1)
    """The size of the largest input file that is read."""
    max_memory_bytes: int | None = Field(default=None, ge=1)
    """The memory that the run's processes may use. By default, what is free at the start."""

    @classmethod
    def network_keys(cls) -> tuple[str, ...]:
        """Name the keys that hold a network.

        Returns:
            Those whose table is replaced, and not added to, when an override gives it another `kind`.
        """
        return ()

    def fewest_nodes(self) -> int:
        """Count the nodes that the keys alone call for, so that a run which cannot fit in memory is refused at once.

        Returns:
            No more than the cast will have. By default 0.
        """
        return 0

    @property
    def heartbeat(self) -> float:
        """The seconds between a process's heartbeats, so that several fit in `silence`."""
        return min(_LONGEST_HEARTBEAT_SECONDS, self.silence / _HEARTBEATS_PER_SILENCE)

    def endpoint(self, name: str, last_url: str | None = None) -> Endpoint:
        """Look up a model, and check its settings without calling it.

        Args:
            name: A key of `models`, or else a model's name at `OPENAI_BASE_URL`.
            last_url: The address to use when neither its table nor the environment gives one, such as the one that a
                resumed run had.

        Returns:
            The model's settings, with its address and the variable that holds its key filled in.

        Raises:
            InputError: The address or the key is unusable, the key is missing, or `budget.cost` lacks prices.
        """
        endpoint = self.models.get(name) or Endpoint(model=name)
        url = endpoint.base_url or os.environ.get("OPENAI_BASE_URL") or last_url
        if url:
            _check_address(name, url)

        # A table with its own address gets only the key that it names, so that OpenAI's goes to no one else.
        default_variable = None if endpoint.base_url else KEY_VARIABLE
        variable = endpoint.api_key_env or default_variable
        key = os.environ.get(variable, "") if variable else ""
        needs_key = bool(endpoint.api_key_env) or not url
        if needs_key and not key and not self.offline:
            remedy = "Set it." if endpoint.api_key_env else "Set it, or OPENAI_BASE_URL for a local server."
            hint = did_you_mean(name, self.models.keys() - {name})
            raise InputError(f"Model {name!r} needs a key in {variable}. {remedy}{hint}")
        for secret in endpoint.header_variables:
            if not os.environ.get(secret) and not self.offline:
                raise InputError(f"A header of model {name!r} needs a secret in {secret}. Set it.")
            if not (os.environ.get(secret, "").strip().isascii() and os.environ.get(secret, "").strip().isprintable()):
                raise InputError(f"The secret in {secret} has a line break or an invisible character. Paste it again.")
        if not _VISIBLE_ASCII.fullmatch(key.strip()):
            raise InputError(
                f"The key in {variable} has a space, a line break or an invisible character. Paste it again."
            )

        seats = [seat for seat in self.seats.values() if name in (seat.model or self.model, seat.embeddings)]
        budgets = [self.budget, *(seat.budget for seat in seats if seat.budget)]
        if any(budget.cost is not None for budget in budgets) and None in (endpoint.input_price, endpoint.output_price):
            raise InputError(f"budget.cost needs input_price and output_price in [models.{name}].")
        return endpoint.model_copy(update={"base_url": url, "api_key_env": variable})


def _check_address(model: str, url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or "@" in parts.netloc:
        raise InputError(f"The address of model {model!r} must start with http:// or https:// and hold no login.")
