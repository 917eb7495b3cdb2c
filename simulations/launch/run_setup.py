"""Writes a new run's folder: a briefing for each node, the permission table, and what only the launcher knows."""

import itertools
import platform
import secrets
import shutil
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from ...agents import Briefing
from ...agents.briefing import BRIEFING_FILE
from ...agents.model.ledger import LEDGER_FILE, Ledger
from ...broker import Limits
from ...broker.backends.local import write_table
from ...broker.delivery import ack_delay
from ...broker.permissions import Permissions
from ...broker.signals import Peer
from ...broker.storage import write_atomically
from ...broker.topics import RECORDER, NodeIds
from ..errors import InputError
from ..keeping.kept_source import keep_source
from ..recorder import Recorder
from ..recording.part_recorder import PartRecorder
from ..recording.shares import share_out
from ..results.judge import JUDGE_FOLDER
from ..run_folder import Run
from ..run_formats import BrokerInfo, NodeInfo, RunInfo, World
from ..scenario import Scenario, SeatSettings
from ..study import Cast, Seat
from .brokers import BROKER_FOLDER
from .casting import ledgers_in
from .supervisor import group_into_processes

_PACKAGES_WITH_RECORDED_VERSIONS = ("sociobus", "aiomqtt", "paho-mqtt", "amqtt", "openai")
_PRIVATE = 0o700
_NODES_PER_LOGIN = 50  # Mosquitto goes through all of a login's permissions for each message


def create_run(scenario: Scenario, cast: Cast, out: Path | None, broker: BrokerInfo, pace: float) -> Run:
    """Write and return the folder of a run of `cast`, in `out` or else under `runs/`. No process is started.

    Each node waits `pace` seconds before a message. Raises `InputError` if the folder is in use or cannot be made.
    """
    run = Run(_claim_folder(out) if out else _claim_dated_folder(scenario.name))
    recorders = [RECORDER, *(cast.ids.take(RECORDER) for _ in range(1, scenario.recorders))]
    recorder_class = Recorder if len(recorders) == 1 else PartRecorder
    recorder = Seat(RECORDER, f"{recorder_class.__module__}:{recorder_class.__name__}", {})
    seats = dict.fromkeys(recorders, recorder) | cast.seats
    nodes = {node: _describe_node(seat.role, scenario.seats.get(node)) for node, seat in seats.items()}
    for node, gateway in cast.gateways.items():
        nodes[node].gateway = gateway

    table = Permissions.of_graph(secrets.token_hex(4), cast.seats, cast.edges, cast.one_way_edges)
    for node, about in nodes.items():
        if about.external:
            table.accounts[node].access = "guest"
    if len(recorders) > 1:
        _share_recording(table, list(cast.seats), recorders)
    if scenario.shared_login:
        _share_logins(table, nodes, scenario.nodes_per_process)

    _write_briefings(run, cast, seats, nodes, table, _shared_briefing(scenario, len(seats), pace))
    _write_files(run, cast)
    ledger_folders = [run.node(node) for node in cast.models.values()]
    if scenario.judge_model:
        ledger_folders.append(run.folder / JUDGE_FOLDER)
    for folder in ledger_folders:
        _create_ledger(folder, scenario.cache)
    write_table(run.folder / BROKER_FOLDER, table)
    keep_source(run, scenario, (seat.agent for seat in cast.seats.values()))
    one_way = [(sender, node) for node, account in table.accounts.items() for sender in account.only_hears]
    edges = cast.edges + cast.one_way_edges
    run.save(World(phases=cast.phases, items=cast.items, edges=edges, one_way_edges=one_way, key=cast.key))

    # Last, because a folder with a run.json counts as a whole run.
    info = RunInfo(
        id=table.run,
        scenario=scenario.model_dump(mode="json"),
        seed=scenario.seed,
        versions=_versions(),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        broker=broker,
        nodes=nodes,
        models={node: cast.seats[node].content for node in cast.models.values()},
    )
    run.save(info)
    return run


def _share_recording(table: Permissions, nodes: list[str], recorders: list[str]) -> None:
    for recorder in recorders[1:]:
        table.add(recorder, "recorder")
    shares = share_out(table, nodes, recorders) | {recorder: recorder for recorder in recorders}
    for node, recorder in shares.items():
        table.accounts[node].recorder = recorder


def _share_logins(table: Permissions, nodes: Mapping[str, NodeInfo], nodes_per_process: int) -> None:
    to_run = [node for node, about in nodes.items() if not about.external]
    for process in group_into_processes(nodes, to_run, nodes_per_process):
        for first in range(0, len(process), _NODES_PER_LOGIN):
            table.share_login(process[first : first + _NODES_PER_LOGIN])


def _describe_node(role: str, settings: SeatSettings | None) -> NodeInfo:
    if settings and (settings.open or settings.command):
        return NodeInfo(role=role, external=True, command=settings.command)
    return NodeInfo(role=role)


def _shared_briefing(scenario: Scenario, node_count: int, pace: float) -> Briefing:
    """The settings that every node is told, in a briefing that is for no node yet."""
    return Briefing(
        node="",
        role="",
        agent="",
        seed=scenario.seed,
        deadline=scenario.deadline,
        pace=pace,
        heartbeat=scenario.heartbeat,
        ack_delay=ack_delay(node_count),
        limits=Limits(max_message_bytes=scenario.max_message_bytes, max_json_depth=scenario.max_json_depth),
    )


def _write_briefings(
    run: Run, cast: Cast, seats: Mapping[str, Seat], nodes: Mapping[str, NodeInfo], table: Permissions, shared: Briefing
) -> None:
    peers = {node: Peer(role=about.role, external=about.external) for node, about in nodes.items()}
    shares = defaultdict[str, list[str]](list)
    for node in cast.seats:
        shares[table.accounts[node].recorder or RECORDER].append(node)
    one_way_peers = defaultdict[str, dict[str, Peer]](dict)
    for receiver, account in table.accounts.items():
        for sender in account.only_hears:
            one_way_peers[receiver][sender] = peers[sender].model_copy(update={"only": "speaks"})
            one_way_peers[sender][receiver] = peers[receiver].model_copy(update={"only": "hears"})
    for node, seat in seats.items():
        account = table.accounts[node]
        # A recorder acknowledges the messages of its whole share, so it must know those nodes.
        neighbours = shares[node] if account.access == "recorder" else sorted(account.neighbours)
        own = {
            "node": node,
            "role": seat.role,
            "agent": seat.agent,
            "neighbours": {other: peers[other] for other in neighbours} | one_way_peers[node],
            "model": cast.model_of.get(node),
            "embedder": cast.embedder_of.get(node),
            "external": nodes[node].external,
            "recorder": account.recorder,
            "files": list(cast.files.get(node, ())),
            "content": seat.content,
        }
        run.node(node).mkdir(_PRIVATE, parents=True)
        write_atomically(run.node(node) / BRIEFING_FILE, shared.model_copy(update=own).model_dump_json())


def _write_files(run: Run, cast: Cast) -> None:
    first_copies: dict[str, Path] = {}
    for node, files in cast.files.items():
        for name, write in files.items():
            path = run.node(node) / name
            if first_copies.setdefault(name, path) == path:
                write(path)
                continue
            try:
                path.hardlink_to(first_copies[name])
            except OSError:  # some file systems have no links
                shutil.copyfile(first_copies[name], path)


def _create_ledger(folder: Path, cache: Path | None) -> None:
    """Start a ledger of model calls, with the replies of the earlier run `cache` in it."""
    folder.mkdir(exist_ok=True)
    with closing(Ledger(folder / LEDGER_FILE)) as ledger:
        if cache:
            for earlier in ledgers_in(cache):
                ledger.copy_replies(earlier)


def _versions() -> dict[str, str]:
    packages = {package: version(package) for package in _PACKAGES_WITH_RECORDED_VERSIONS}
    return {"python": platform.python_version(), **packages}


def _claim_folder(folder: Path) -> Path:
    """Take the folder that the user named, which may exist if it is empty."""
    try:
        folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
        if (folder / "run.json").exists():
            raise InputError(f"{folder} already holds a run. Choose another --out, or: sociobus resume {folder}")
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Choose a new folder for --out.")
        (folder / "nodes").mkdir()  # of two launchers with one --out, the second fails here
        folder.chmod(_PRIVATE)
    except OSError as error:
        raise _unusable(folder, error) from None
    return folder


def _claim_dated_folder(scenario_name: str) -> Path:
    """Make a new folder under `runs/`. Runs that start in the same second get a number."""
    stem = f"{NodeIds().take(scenario_name)}-{datetime.now():%Y%m%d-%H%M%S}"
    folder = Path("runs", stem)
    numbers = itertools.count(2)
    while True:
        try:
            folder.mkdir(_PRIVATE, parents=True)
        except OSError as error:
            is_taken = isinstance(error, FileExistsError) and folder.exists()
            if not is_taken:
                raise _unusable(folder, error) from None
            folder = Path("runs", f"{stem}-{next(numbers)}")
        else:
            return _claim_folder(folder)


def _unusable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot use {folder} as the run's folder: {error.strerror}.")
