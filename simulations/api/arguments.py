"""Checks of the arguments that several public functions take, made while a mistake is still only bad input."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..inputs.sizes import check_room_for_nodes
from ..launch.brokers import broker_named
from ..run_formats import BrokerInfo
from ..runners.ray_runner import ray_machines
from ..scenario import Scenario


def merge_flags(settings: Mapping[str, Any] | None, flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` with `flags`, such as the seed, laid over them. A flag that is None was not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    return {**(settings or {}), **given}


def check_pace(pace: float) -> None:
    """Raise `InputError` unless `pace` is a time that a node can wait."""
    if not 0 <= pace < math.inf:
        raise InputError("--pace is a number of seconds, 0 or more.")


def check_unused(out: str | os.PathLike[str]) -> None:
    """Raise `InputError` unless `out` is an empty folder, or does not exist yet."""
    folder = Path(out)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{out} is not empty. Choose a new folder for --out.")


def check_could_fit(scenario: Scenario) -> None:
    """Raise `InputError` if the keys alone show that this machine cannot hold the nodes. It takes no cast to tell."""
    if scenario.runner == "local":
        check_room_for_nodes(scenario.fewest_nodes(), scenario.nodes_per_process, scenario.max_memory_bytes)


def check_ports_differ(listen: str | None, broker_port: int | None) -> None:
    """Raise `InputError` if the seat pages, which `listen` at `HOST:PORT`, would take the port of the broker."""
    if listen and listen.endswith(f":{broker_port}"):
        raise InputError(f"--broker-port and --listen both name port {broker_port}. Give each its own.")


def checked_broker(name: str, runner: str, port: int = 0, chosen_port: int | None = None) -> BrokerInfo:
    """Return the broker that `--broker` names, after trying out the clusters that it and the `runner` stand for.

    A run's own broker must have `chosen_port`, or else prefers `port`. Raises `InputError` if a cluster or the chosen
    port cannot be used.
    """
    broker = broker_named(name, port, chosen_port)
    if runner == "ray":
        ray_machines(broker)
    return broker
