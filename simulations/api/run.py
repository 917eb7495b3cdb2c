"""Running a simulation from Python: `run`, `ask` and `resume`.

A scenario flows one way. It is loaded and checked, its study makes a cast from it, the cast is written as a run's
folder, and the launcher runs what is in that folder.
"""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..dashboard.process import dashboard_beside
from ..interruptions import interruptions
from ..launch.casting import build_cast
from ..launch.run_setup import create_run
from ..packs.pack_file import is_pack
from ..packs.repeating import load_pack, verdict_on_repeat
from ..registry import DEFAULT_SCENARIO
from ..run_folder import Run, locked
from ..scenario_loader import load
from .arguments import check_could_fit, check_pace, check_ports_differ, checked_broker, merge_flags
from .execution import execute
from .open_network import taking_questions
from .reopening import reopen


def run(
    scenario: str | os.PathLike[str] = DEFAULT_SCENARIO,
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    model: str | None = None,
    out: str | os.PathLike[str] | None = None,
    broker: str = "auto",
    nodes_per_process: int | None = None,
    runner: str | None = None,
    pace: float = 0,
    hold: bool = False,
    web: bool = False,
    listen: str | None = None,
    public_url: str | None = None,
    trust_code: bool = False,
    show: bool = False,
    broker_port: int | None = None,
    recorders: int | None = None,
    shared_login: bool | None = None,
) -> Run:
    """Run a scenario to its end.

    Args:
        scenario: A TOML file, or the name of a bundled scenario. Or a pack to repeat, with the replies that it holds.
        settings: Values that override the scenario's, by dotted key, as `--set` does.
        seed: The seed of every random choice. By default the scenario's.
        model: The model that the agents use in place of rules: one in the scenario, or one at `OPENAI_BASE_URL`.
        out: The run's folder, which must be new or empty. By default a new one under `runs/`.
        broker: `embedded`, `mosquitto`, a RabbitMQ cluster's URL, or `auto`, which takes Mosquitto if it is on PATH.
        nodes_per_process: How many nodes share a process, for very large networks.
        runner: `local`, or `ray` to place the nodes on a Ray cluster.
        pace: Seconds to wait before each message, for watching.
        hold: Keep the nodes up after the work is done, until SIGINT or SIGTERM.
        web: Serve the dashboard while the run lasts, and print its address.
        listen: Where the pages of people's seats listen, as `HOST` or `HOST:PORT`.
        public_url: The address under which people reach those pages.
        trust_code: Agree that the code in a pack runs. Without this, a pack that has any is refused.
        show: Print the messages and the results, as the command does.
        broker_port: The port on 127.0.0.1 of the run's own broker. By default any that is free.
        recorders: How many processes share the recording.
        shared_login: Whether nodes that share a process share logins too.

    Returns:
        The ended run. Its `status` is `finished`, `failed`, or `stopped` if it ended early and can be resumed.

    Raises:
        InputError: The scenario, its data or an argument cannot be used. Trouble during the run raises nothing,
            and shows in the run's `status`.
    """
    check_pace(pace)
    flags = {
        "seed": seed,
        "model": model,
        "lobby.listen": listen,
        "lobby.public_url": public_url,
        "nodes_per_process": nodes_per_process,
        "recorders": recorders,
        "shared_login": shared_login,
        "runner": runner,
    }
    overrides = merge_flags(settings, flags)
    if is_pack(scenario):
        loaded = load_pack(Path(scenario), overrides, Path(out).parent if out else Path("runs"), trust_code)
    else:
        loaded = load(scenario, overrides)
    check_ports_differ(loaded.lobby.listen, broker_port)
    broker_info = checked_broker(broker, loaded.runner, chosen_port=broker_port)
    check_could_fit(loaded)
    cast = build_cast(loaded)
    new_run = create_run(loaded, cast, Path(out) if out else None, broker_info, pace)
    for notice in cast.notices if show else ():
        print(notice, flush=True)
    keyboard = cast.keyboard
    del cast  # it may hold all of a large input

    info = new_run.info
    info.broker = broker_info  # with a cluster's password, which run.json leaves out
    dashboard = dashboard_beside(new_run) if web else contextlib.nullcontext()
    with locked(new_run), interruptions() as interrupts, dashboard:
        if keyboard:
            with taking_questions(new_run, keyboard, interrupts) as interrupts_or_end:
                execute(new_run, info, loaded, interrupts_or_end, hold=True)
            print(info.reason or f"The run is in {new_run.folder}")
        else:
            execute(new_run, info, loaded, interrupts, hold=hold, show=show)
    if show and is_pack(scenario) and new_run.status != "stopped":
        print(verdict_on_repeat(Path(scenario), new_run))
    return new_run


def ask(
    chats: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    asker: str,
    question: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """Put one question to the network of the people in some chats.

    Args:
        chats: A table, an export of a chat program, a mailbox or a folder of such. Or a list of them.
        asker: The name of the person who asks, as the chats spell it.
        question: What they ask. Without one the network stays up, and answers each line of standard input.
        settings: Values that override those of the bundled scenario `ask`, by dotted key.
        **options: The keyword arguments of `run`.

    Returns:
        The ended run. If it finished, the answer is in `summary.items[0]`.

    Raises:
        InputError: The chats cannot be read, nobody in them has that name, or a setting or option cannot be used.
    """
    keys: dict[str, Any] = {"chats": str(chats) if isinstance(chats, str | os.PathLike) else list(map(str, chats))}
    if question is None:
        keys |= {"questions": [], "keyboard": asker}
    else:
        keys["questions"] = [{"id": "q1", "asker": asker, "question": question}]
    return run(DEFAULT_SCENARIO, merge_flags(settings, keys), **options)


def resume(
    folder: str | os.PathLike[str],
    settings: Mapping[str, Any] | None = None,
    *,
    broker: str | None = None,
    hold: bool = False,
    show: bool = False,
    broker_port: int | None = None,
) -> Run:
    """Carry on with a run that stopped early, whose launcher was killed, or whose study failed to score it.

    Args:
        folder: The run, or its folder.
        settings: New values for keys that leave the experiment the same: `budget`, `guest_share`, `offline`, `silence`,
            `long_exchange`, `max_restarts`, `max_memory_bytes`, `nodes_per_process`, and a model's `base_url`,
            `api_key_env`, `extra_headers`, `timeout`, `concurrency`, `calls_per_minute` and prices.
        broker: Another broker than the run's last, named as for `run`.
        hold: Keep the nodes up after the work is done, until SIGINT or SIGTERM.
        show: Print the messages and the results, as the command does.
        broker_port: Another port for the run's own broker. By default one that was chosen before is kept.

    Returns:
        The ended run. One that had already finished, or in which a node failed, is left as it was.

    Raises:
        InputError: The folder is not a run's, the run is live, a setting cannot change, or a model, a cluster or
            a chosen port cannot be used.
    """
    stored = Run(folder)
    study_has_failed = stored.status == "failed" and stored.info.reason is not None
    if stored.status in ("finished", "failed") and not study_has_failed:
        if show:
            print(f"{stored.folder} has {stored.status}; there is nothing to resume.")
        return stored
    with locked(stored), interruptions() as interrupts:
        info, scenario = reopen(stored, settings or {}, broker, broker_port)
        execute(stored, info, scenario, interrupts, hold=hold, show=show)
    return stored
