"""The subcommands that come before a run: they list, try out and write what it needs."""

import tomllib
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..errors import InputError, did_you_mean
from ..registry import DEFAULT_SCENARIO
from .options import EXIT_FAILED, ModelOption, PaceOption, ScenarioArgument, SeedOption, SetOption, settings_of


def scenarios(name: Annotated[str | None, Argument(help="Print this one as a file to edit.")] = None) -> None:
    """List the bundled scenarios and sweeps, or print one."""
    from ..registry import SWEEPS, scenarios

    sweeps = {sweep_name: path.read_text(encoding="utf-8") for sweep_name, path in SWEEPS.items()}
    bundled = scenarios() | sweeps
    if name is None:
        for bundled_name, text in bundled.items():
            description = tomllib.loads(text)["description"]
            print(f"{bundled_name:<19} {description}")
    elif name in bundled:
        print(bundled[name], end="")
    else:
        raise InputError(f"There is no bundled scenario {name!r}.{did_you_mean(name, bundled)}")


def new(
    kind: Annotated[str, Argument(metavar="agent|study")],
    name: Annotated[str, Argument(help="What to call it, such as night_owl.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to write the files.")] = Path(),
) -> None:
    """Write a small working agent or study to start from, with its test."""
    from ..api.new import new

    print(*new(kind, name, out=out), sep="\n")


def check(
    scenario: ScenarioArgument = DEFAULT_SCENARIO, overrides: SetOption = None, model: ModelOption = None
) -> None:
    """Make a few small calls, and say whether a model server will do for a run."""
    from ..api.check import check

    abilities = check(scenario, settings_of(overrides), model=model, show=True)
    raise typer.Exit(0 if abilities["replies"] and abilities["json"] else EXIT_FAILED)


def generate(
    scenario: ScenarioArgument,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the files.")],
    overrides: SetOption = None,
    seed: SeedOption = None,
) -> None:
    """Write a scenario's data as plain files, without running it."""
    from ..api.generate import generate

    files = generate(scenario, settings_of(overrides), out=out, seed=seed)
    print(*files, sep="\n")


def compose(
    scenario: ScenarioArgument,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the stack.")],
    overrides: SetOption = None,
    seed: SeedOption = None,
    model: ModelOption = None,
    pace: PaceOption = 0.5,
) -> None:
    """Write a docker compose stack that runs a scenario with a container for each node."""
    from ..stack.compose import compose

    written = compose(scenario, settings_of(overrides), out=out, seed=seed, model=model, pace=pace)
    print(f"Wrote {written}. To start it, in that folder: docker compose up")
