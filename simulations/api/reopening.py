"""Makes a stored run ready for another launch, with the few changes that leave the experiment the same."""

import contextlib
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

from ...agents import Briefing
from ...agents.briefing import BRIEFING_FILE
from ...broker.storage import write_atomically
from ..errors import InputError
from ..launch.brokers import names_a_cluster
from ..launch.casting import model_briefing
from ..run_folder import Run
from ..run_formats import BrokerInfo, RunInfo
from ..scenario import Scenario
from ..scenario_loader import resolve
from .arguments import check_ports_differ, checked_broker
from .execution import forget_pids

_CHANGEABLE_KEYS = re.compile(
    r"budget(\.\w+)?|guest_share|offline|silence|long_exchange|max_restarts|max_memory_bytes|nodes_per_process"
    r"|models\..+\.(base_url|api_key_env|timeout|concurrency|calls_per_minute|input_price|output_price)"
    r"|models\..+\.extra_headers(\..+)?"
)
_LONGEST_WAIT_FOR_PORT_SECONDS = 5
_POLL_SECONDS = 0.05


def may_change_in_mid_run(key: str) -> bool:
    """Whether this dotted key of a scenario says only how a run is carried out, and not what the experiment is."""
    return bool(_CHANGEABLE_KEYS.fullmatch(key))


def reopen(
    run: Run, settings: Mapping[str, Any], broker: str | None, broker_port: int | None = None
) -> tuple[RunInfo, Scenario]:
    """Return the info and the scenario to launch `run` with again, after writing `settings` into its briefings.

    `broker` and `broker_port` replace its last. Raises `InputError` for a setting that cannot change or is invalid,
    and for a model, a cluster or a chosen port that cannot be used.
    """
    info = run.info
    for key in settings:
        if not may_change_in_mid_run(key):
            raise InputError(
                f"--set {key}: that cannot change in mid-run. budget, guest_share, offline, silence, long_exchange,"
                " max_restarts, max_memory_bytes and nodes_per_process can, and so can a model's base_url,"
                " api_key_env, extra_headers, timeout, concurrency, calls_per_minute and prices."
            )
    scenario = resolve(_stored_keys(info), settings, Path(), str(run.folder / "run.json"))
    check_ports_differ(scenario.lobby.listen, broker_port)
    info.broker = _next_broker(info.broker, broker or _name_of(info.broker), broker_port, scenario.runner)

    for node, model in info.models.items():
        last_url = model["endpoint"]["base_url"]
        info.models[node] = model_briefing(scenario, model["name"], model.get("gateways", {}), last_url)
    heartbeat_has_changed = scenario.silence != info.scenario["silence"]
    for node in info.nodes if heartbeat_has_changed else info.models:
        _update_briefing(run.node(node) / BRIEFING_FILE, scenario.heartbeat, info.models.get(node))

    # A key that the run's release lacked has not shaped it, whatever its default is now.
    known = {key for key in type(scenario).model_fields if key in info.scenario or may_change_in_mid_run(key)}
    info.scenario = scenario.model_dump(mode="json", include=known)
    info.status = "starting"
    info.reason = None
    forget_pids(info)
    return info, scenario


def _next_broker(last: BrokerInfo, name: str, chosen_port: int | None, runner: str) -> BrokerInfo:
    if chosen_port is None and last.port_is_chosen and not names_a_cluster(name):
        chosen_port = last.port
    if chosen_port == last.port and last.pid:
        _wait_for_end(last.pid)
    last_own_port = 0 if last.url else last.port
    return checked_broker(name, runner, last_own_port, chosen_port)


def _wait_for_end(pid: int) -> None:
    """The broker of a launcher that has just been killed may hold its port for a moment longer."""
    give_up = time.monotonic() + _LONGEST_WAIT_FOR_PORT_SECONDS
    with contextlib.suppress(psutil.Error):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)


def _stored_keys(info: RunInfo) -> dict[str, Any]:
    """The run's scenario, with a table for each model that it only named, so that a setting can change that too."""
    names = [model["name"] for model in info.models.values()]
    if info.scenario["judge_model"]:
        names.append(info.scenario["judge_model"])
    tables = {name: {"model": name} for name in names}
    return info.scenario | {"models": tables | info.scenario["models"]}


def _update_briefing(path: Path, heartbeat: float, content: dict[str, Any] | None) -> None:
    if not path.exists():
        return  # a client that was only invited has none
    briefing = Briefing.model_validate_json(path.read_bytes())
    briefing.heartbeat = heartbeat
    if content is not None:
        briefing.content = content
    write_atomically(path, briefing.model_dump_json())


def _name_of(broker: BrokerInfo) -> str:
    """What `--broker` would call it. Mosquitto becomes `auto`, as the run may have moved to a machine without it."""
    if broker.url:
        return broker.url
    return "auto" if broker.kind == "mosquitto" else broker.kind
