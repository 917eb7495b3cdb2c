"""The subcommands that follow a live run, or take part in one."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..errors import InputError
from .options import EXIT_BAD_INPUT, EXIT_FAILED, KnowsOption, RunArgument, WebOption


def watch(
    folder: RunArgument,
    topics: Annotated[list[str] | None, Argument(metavar="[FILTER]...", help="MQTT filters, as in/ann/+.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the lines of the trace.")] = False,
    web: WebOption = False,
    port: Annotated[int, Option(help="The dashboard's port. By default any that is free.")] = 0,
) -> None:
    """Follow a live run's traffic, or replay that of one that has ended."""
    from ..api.watch import watch

    watch(folder, topics or (), as_json=as_json, web=web, port=port)


def invite(
    folder: RunArgument,
    node: Annotated[str, Argument(metavar="ID", help="The external client's node id.")],
    knows: KnowsOption = "",
    observer: Annotated[bool, Option("--observer", help="Let it read every topic of the run.")] = False,
) -> None:
    """Print a login, as JSON, with which any MQTT client can join a live run."""
    from ..launch.invitations import invite

    login = invite(folder, node, _split_at_commas(knows), observer)
    print(json.dumps(login))


def join(
    folder: RunArgument,
    node: Annotated[str, Argument(metavar="ID", help="A new node id, or that of an open seat.")],
    agent: Annotated[str, Argument(metavar="FILE.py:CLASS", help="The agent to run.")],
    knows: KnowsOption = "",
) -> None:
    """Add your own agent to a live run, until the run ends or Ctrl-C."""
    from ..api.join import join

    raise typer.Exit(join(folder, node, agent, _split_at_commas(knows)))


def sit(link: Annotated[str, Argument(help="A seat's link, as a run prints it.")]) -> None:
    """Take a person's seat in the terminal."""
    from ..console.seat_client import sit

    sit(link)


def node(folder: Annotated[Path, Argument(metavar="DIR", help="A node's folder, under a run's nodes/.")]) -> None:
    """Run one node from nothing but its folder."""
    from ...agents import run_node
    from ...agents.briefing import BRIEFING_FILE, LOGIN_FILE
    from ...agents.runtime.process import ALREADY_RUNNING, DISK_FULL

    for name in (BRIEFING_FILE, LOGIN_FILE):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a node's folder: it has no {name}. Name one under a run's nodes/.")
    status = run_node(folder)
    if status == ALREADY_RUNNING:
        raise typer.Exit(EXIT_BAD_INPUT)
    if status == DISK_FULL:
        raise typer.Exit(EXIT_FAILED)
    raise typer.Exit(status)


def _split_at_commas(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
