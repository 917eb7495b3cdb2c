"""Turns a scenario into its whole cast, and refuses one that cannot run. Nothing is written here."""

import shutil
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...agents import Agent, TaskAgent
from ...agents.model.ledger import LEDGER_FILE, replies_in
from ..cast import GATEWAY_ROLE
from ..errors import InputError, did_you_mean
from ..inputs.class_loader import load_class
from ..inputs.sizes import check_room_for_nodes
from ..registry import study_named
from ..results.judge import JUDGE_FOLDER
from ..scenario import Scenario, SeatSettings
from ..study import LOBBY_ROLE, MODEL_ROLE, Cast, Seat
from .lobby import lobby_briefing

# By name, as importing these would load openai and a web server into the launcher.
_MODEL_AGENT = "sociobus.agents.model.model_node:Model"
_LOBBY_AGENT = "sociobus.agents.people.lobby:Lobby"
_GATEWAY_AGENT = "sociobus.agents.gateway.command_gateway:CommandGateway"


def build_cast(scenario: Scenario) -> Cast:
    """Return the study's nodes with the scenario's `[seats]` applied, plus the lobby and model nodes that they use.

    Raises `InputError` for bad data, a seat that cannot be filled, a missing key or cache, or too little memory.
    """
    if scenario.shared_login and scenario.nodes_per_process == 1:
        raise InputError("shared_login: only nodes in one process share a login. Add --nodes-per-process.")
    cast = Cast(scenario)
    study_named(scenario.study).cast(scenario, cast)
    _apply_seat_settings(cast, scenario.seats)
    _give_models(cast, scenario)
    _add_gateways(cast, scenario.seats)
    if cast.lobby:
        briefing = lobby_briefing(scenario.lobby, cast.person_seats)
        cast.seats[cast.lobby] = Seat(LOBBY_ROLE, _LOBBY_AGENT, briefing.model_dump())
    for name, node in cast.models.items():
        seat_of_gateway = {gateway: seat for seat, gateway in cast.gateways.items()}
        cast.seats[node] = Seat(MODEL_ROLE, _MODEL_AGENT, model_briefing(scenario, name, seat_of_gateway))

    if scenario.judge_model:
        scenario.endpoint(scenario.judge_model)  # so that a missing key shows now, and not after the run
    if scenario.cache:
        _check_cache(scenario.cache)
    if scenario.runner == "local":
        check_room_for_nodes(len(cast.seats), scenario.nodes_per_process, scenario.max_memory_bytes)
    return cast


def model_briefing(
    scenario: Scenario, name: str, seat_of_gateway: Mapping[str, str], last_url: str | None = None
) -> dict[str, Any]:
    """Return the content of the briefing for the node of the model `name`.

    `seat_of_gateway` says whom each command's gateway asks for.
    `last_url` is the address that a resumed run used before, which counts if nothing else gives one.
    Raises `InputError` if the model cannot be called.
    """
    return {
        "name": name,
        "endpoint": scenario.endpoint(name, last_url).model_dump(),
        "budget": scenario.budget.model_dump(),
        "seat_budgets": {node: seat.budget.model_dump() for node, seat in scenario.seats.items() if seat.budget},
        "guest_share": scenario.guest_share,
        "gateways": dict(seat_of_gateway),
        "offline": scenario.offline,
    }


def ledgers_in(run_folder: Path) -> list[Path]:
    """Return the files in which an earlier run's model nodes and judge kept their replies."""
    of_models = run_folder.glob(f"nodes/*/{LEDGER_FILE}")
    of_judge = run_folder.glob(f"{JUDGE_FOLDER}/{LEDGER_FILE}")
    return sorted([*of_models, *of_judge])


def _apply_seat_settings(cast: Cast, seats: Mapping[str, SeatSettings]) -> None:
    for node, settings in seats.items():
        if node not in cast.seats:
            raise InputError(f"[seats.{node}]: this scenario has no node {node!r}.{did_you_mean(node, cast.seats)}")
        seat = cast.seats[node]
        if settings.agent:
            seat.agent = settings.agent
            seat.is_task_agent = issubclass(load_class(settings.agent, Agent), TaskAgent)
        if settings.policy and node not in cast.person_seats:
            raise InputError(f"[seats.{node}]: a person cannot take the role {seat.role!r}.")
        if settings.command and not shutil.which(settings.command[0]):
            raise InputError(f"[seats.{node}]: there is no program {settings.command[0]!r} to run.")


def _give_models(cast: Cast, scenario: Scenario) -> None:
    """A study need not have thought of a model for a seat whose occupant can use one by itself."""
    for node, seat in list(cast.seats.items()):
        settings = scenario.seats.get(node) or SeatSettings()
        if node not in cast.model_of and (settings.model or settings.command or seat.is_task_agent):
            cast.model(node, scenario.model)
        if node not in cast.embedder_of and settings.embeddings:
            cast.embedder(node, settings.embeddings)


def _add_gateways(cast: Cast, seats: Mapping[str, SeatSettings]) -> None:
    for node, settings in seats.items():
        model = cast.model_of.get(node)
        embedder = cast.embedder_of.get(node)
        if not (settings.command and (model or embedder)):
            continue
        gateway = cast.ids.take(f"{node}-gateway")
        cast.gateways[node] = gateway
        cast.seats[gateway] = Seat(GATEWAY_ROLE, _GATEWAY_AGENT, {})
        cast.model_of[gateway] = model
        if embedder:
            cast.embedder_of[gateway] = embedder
        cast.edges += [(gateway, other) for other in (model, embedder) if other]


def _check_cache(cache: Path) -> None:
    ledgers = ledgers_in(cache)
    if not ledgers:
        raise InputError(f"cache: {cache} is not the folder of a run that used a model.")
    for ledger in ledgers:
        try:
            for _reply in replies_in(ledger):
                pass  # damage shows only when its row is read
        except sqlite3.Error as error:
            raise InputError(f"cache: {ledger} cannot be read: {error}.") from None
