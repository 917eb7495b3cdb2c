"""The `simulation` service: it creates a new run, or takes up one whose launcher was killed, and executes it."""

import contextlib
import json
import math
import os
import secrets
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ...broker.backends.local import HOST
from ...broker.storage import LineFile
from ..api.execution import execute
from ..errors import InputError
from ..interruptions import interruptions
from ..launch.casting import build_cast
from ..launch.run_setup import create_run
from ..run_folder import TRACE_FILE, Run, locked
from ..run_formats import BrokerInfo, RunInfo
from ..runners.mailbox import HEALTH_FILE, ContainerOrder, Mailbox, new_ticket
from ..runners.runner import BROKER_PROCESS
from ..scenario import KEY_VARIABLE, Scenario
from ..scenario_loader import resolve
from ..study import Cast
from .containers import EVERY_ADDRESS, ContainerRunner, wait_until
from .services import (
    BROKER_SERVICE,
    DASHBOARD_SERVICE,
    SCENARIO_FILE,
    SPARE_MODEL_SERVICE,
    cast_for_stack,
    node_services,
)

_LINK_TO_LATEST_RUN = Path("runs/compose")
_CONTAINERS_START_WITHIN = 180.0


def run_in_stack(inputs: Path, volumes: Path) -> Run:
    """Run the scenario in the folder `inputs` to its end, and return the run. `volumes` has each service's mailbox.

    The `SOCIOBUS_*` environment variables give the other settings. Raises `InputError` if one cannot be used.
    """
    os.umask(0o077)
    with interruptions() as interrupts:
        pace = _number_in("SOCIOBUS_PACE")
        broker_port = int(_number_in("SOCIOBUS_BROKER_PORT"))
        scenario = _load_scenario(inputs)
        cast = cast_for_stack(scenario)
        mailboxes = _find_mailboxes(scenario, cast, volumes)
        if cast.lobby:
            lobby_port = int(_number_in("SOCIOBUS_LOBBY_PORT"))
            scenario.lobby.listen = f"{EVERY_ADDRESS}:{lobby_port}"
            scenario.lobby.public_url = scenario.lobby.public_url or f"http://127.0.0.1:{lobby_port}"

        run = _run_to_carry_on(scenario, broker_port, mailboxes.values())
        if not run:
            # The cast is built again, now with the lobby's address and a check of the models' keys.
            broker = BrokerInfo(kind="mosquitto", host=HOST, port=broker_port)
            run = create_run(scenario, build_cast(scenario), None, broker, pace)

        with locked(run):
            info = _mark_as_starting(run)
            address = _start_dashboard(run.folder, info.id, Mailbox(volumes / DASHBOARD_SERVICE))
            where_to_look = f"Dashboard: {address}\nResults: runs/{run.folder.name}, beside the stack's compose.yaml"
            print(where_to_look, flush=True)
            _wait_for_containers(info.id, mailboxes.values(), interrupts)
            HEALTH_FILE.touch()
            hold = os.environ.get("SOCIOBUS_HOLD", "").lower() not in ("", "0", "false", "no")
            runner = ContainerRunner(run.folder, info.id, broker_port, mailboxes)
            execute(run, info, scenario, interrupts, hold=hold, show=True, runner=runner)
            print(where_to_look, flush=True)
    return run


def _number_in(variable: str) -> float:
    text = os.environ.get(variable)
    with contextlib.suppress(ValueError):
        number = float(text or "")
        if 0 <= number < math.inf:
            return number
    raise InputError(f"{variable} is a number, 0 or more, not {text!r}.")


def _load_scenario(inputs: Path) -> Scenario:
    keys: dict[str, Any] = json.loads((inputs / SCENARIO_FILE).read_bytes())
    for key, variable in (("seed", "SOCIOBUS_SEED"), ("model", "SOCIOBUS_MODEL")):
        if os.environ.get(variable):
            keys[key] = os.environ[variable]
    return resolve(keys, {}, inputs, "The stack's scenario, with SOCIOBUS_SEED and SOCIOBUS_MODEL")


def _find_mailboxes(scenario: Scenario, cast: Cast, volumes: Path) -> dict[str, Mailbox]:
    """The mailbox of the broker's process and of each node's."""
    services = {BROKER_PROCESS: BROKER_SERVICE, **node_services(cast.seats, scenario.seats)}

    # A model that was chosen after the stack was written runs in the spare container, which has only the usual key.
    model = scenario.model or ""
    model_node = cast.models.get(model)
    if model_node and not (volumes / services[model_node]).is_dir():
        needs_another_key = model in scenario.models and set(scenario.models[model].secret_variables) - {KEY_VARIABLE}
        if not needs_another_key:
            services[model_node] = SPARE_MODEL_SERVICE

    for process, service in services.items():
        if not (volumes / service).is_dir():
            raise InputError(f"This stack has no container for {process}. Write it again with `sociobus compose`.")
    return {process: Mailbox(volumes / service) for process, service in services.items()}


def _run_to_carry_on(scenario: Scenario, broker_port: int, mailboxes: Collection[Mailbox]) -> Run | None:
    """The last run, if it never ended, has these settings, and its nodes' files are still in their volumes."""
    try:
        run = Run(_LINK_TO_LATEST_RUN.resolve())
        info = run.info
    except (InputError, OSError):  # there is none, or it is damaged or another user's
        return None
    never_ended = info.status in ("running", "holding")
    has_same_settings = info.scenario == scenario.model_dump(mode="json") and info.broker.port == broker_port
    if never_ended and has_same_settings and all((mailbox.path / info.id).exists() for mailbox in mailboxes):
        print(f"Carrying on with {run.folder.name}, whose launcher was killed.", flush=True)
        return run
    return None


def _mark_as_starting(run: Run) -> RunInfo:
    """Make it the stack's latest run, and return its info."""
    info = run.info
    info.status = "starting"
    run.save(info)
    LineFile(run.folder / TRACE_FILE).close()  # which cuts off a line that a killed launcher left torn
    with contextlib.suppress(OSError):  # not every host's file system has links
        _LINK_TO_LATEST_RUN.unlink(missing_ok=True)
        _LINK_TO_LATEST_RUN.symlink_to(run.folder.name)
    return info


def _start_dashboard(run_folder: Path, run_id: str, mailbox: Mailbox) -> str:
    """Returns its address. It stays up after the run, for the replay."""
    port = int(_number_in("SOCIOBUS_DASHBOARD_PORT"))
    token = secrets.token_urlsafe(18)
    order = ContainerOrder(
        new_ticket(),
        live=True,
        run=run_id,
        folder=run_id,
        command=[sys.executable, "-m", "sociobus.simulations.dashboard", str(run_folder), EVERY_ADDRESS, str(port)],
        environment={"SOCIOBUS_DASHBOARD_TOKEN": token},
        lasting=True,
    )
    mailbox.write_order(order)
    return f"http://127.0.0.1:{port}/?token={token}"


def _wait_for_containers(run_id: str, mailboxes: Collection[Mailbox], interrupts: Callable[[], int]) -> None:
    """Many containers on few cores are slow to start, and that must not count as their nodes' silence."""
    order = ContainerOrder(new_ticket(), run=run_id)
    for mailbox in mailboxes:
        mailbox.write_order(order)

    def all_have_answered() -> bool:
        return all(mailbox.read_report().ticket == order.ticket for mailbox in mailboxes)

    wait_until(lambda: interrupts() > 0 or all_have_answered(), _CONTAINERS_START_WITHIN)
