"""The subcommands that start runs, or carry on with them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from ..registry import DEFAULT_SCENARIO
from .options import (
    EXIT_FAILED,
    BaselineOption,
    BrokerOption,
    BrokerPortOption,
    EstimateOption,
    HoldOption,
    ListenOption,
    ModelOption,
    NodesPerProcessOption,
    OutOption,
    PaceOption,
    PublicUrlOption,
    RecordersOption,
    RunArgument,
    RunnerOption,
    SeedOption,
    SetOption,
    SharedLoginOption,
    WebOption,
    settings_of,
)

if TYPE_CHECKING:
    from ..run_folder import Run


def run(
    context: typer.Context,
    scenario: Annotated[str, Argument(help="A TOML file, a bundled name, or a pack to repeat.")] = DEFAULT_SCENARIO,
    overrides: SetOption = None,
    seed: SeedOption = None,
    model: ModelOption = None,
    out: OutOption = None,
    broker: BrokerOption = None,
    broker_port: BrokerPortOption = None,
    nodes_per_process: NodesPerProcessOption = None,
    shared_login: SharedLoginOption = None,
    recorders: RecordersOption = None,
    runner: RunnerOption = None,
    pace: PaceOption = 0,
    hold: HoldOption = False,
    web: WebOption = False,
    listen: ListenOption = None,
    public_url: PublicUrlOption = None,
    trust_code: Annotated[bool, Option("--trust-code", help="Agree to run the code in a pack.")] = False,
    only_estimate: EstimateOption = False,
) -> None:
    """Run a scenario."""
    if only_estimate:
        from ..api.estimate import estimate

        estimate(scenario, settings_of(overrides), seed=seed, model=model, show=True)
        return
    from ..api.run import run

    arguments = _keyword_arguments(context)
    arguments["trust_code"] = trust_code or _agrees_to_code_in(scenario)
    _exit_with_status_of(run(**arguments))


def ask(
    context: typer.Context,
    chats: Annotated[Path, Argument(help="A table, an export of a chat program, a mailbox, or a folder of such.")],
    asker: Annotated[str, Option("--as", metavar="NAME", help="The person who asks.")],
    question: Annotated[str | None, Argument(help="Without one, type one question after another.")] = None,
    overrides: SetOption = None,
    seed: SeedOption = None,
    model: ModelOption = None,
    out: OutOption = None,
    broker: BrokerOption = None,
    broker_port: BrokerPortOption = None,
    nodes_per_process: NodesPerProcessOption = None,
    shared_login: SharedLoginOption = None,
    recorders: RecordersOption = None,
    runner: RunnerOption = None,
    pace: PaceOption = 0,
    hold: HoldOption = False,
    web: WebOption = False,
    listen: ListenOption = None,
    public_url: PublicUrlOption = None,
) -> None:
    """Put a question to the network in some chats."""
    from ..api.run import ask

    _exit_with_status_of(ask(**_keyword_arguments(context)))


def resume(
    folder: RunArgument,
    overrides: SetOption = None,
    broker: BrokerOption = None,
    broker_port: BrokerPortOption = None,
    hold: HoldOption = False,
) -> None:
    """Carry on with a run that stopped early."""
    from ..api.run import resume

    ended = resume(folder, settings_of(overrides), broker=broker, broker_port=broker_port, hold=hold, show=True)
    _exit_with_status_of(ended)


def sweep(
    file: Annotated[Path, Argument(help="A TOML file with a scenario, a grid and seeds, or a bundled name.")],
    overrides: SetOption = None,
    models: Annotated[list[str] | None, Option("--model", metavar="NAME", help="Repeat it to compare models.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default runs/ and the file's name.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="How many runs at a time.")] = None,
    broker: BrokerOption = None,
    baseline: BaselineOption = None,
    budget: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="The most calls, tokens or cost of all the runs together.")
    ] = None,
    only_estimate: EstimateOption = False,
) -> None:
    """Run a grid of settings and seeds. Running it again finishes what is missing."""
    from ..api.estimate import estimate_sweep
    from ..api.sweeps.sweep import sweep

    settings = settings_of(overrides)
    if only_estimate:
        estimate_sweep(file, settings, models=models or (), out=out, show=True)
        return
    swept = sweep(
        file,
        settings,
        models=models or (),
        out=out,
        jobs=jobs,
        broker=broker or "auto",
        baseline=settings_of(baseline, "--baseline"),
        budget=settings_of(budget, "--budget"),
        show=True,
    )
    raise typer.Exit(0 if swept.finished else EXIT_FAILED)


def _agrees_to_code_in(scenario: str) -> bool:
    """Ask, if the scenario is a pack with code and there is somebody at a terminal."""
    from ..packs.pack_file import is_pack
    from ..packs.repeating import warning_about_code

    warning = warning_about_code(Path(scenario)) if is_pack(scenario) and sys.stdin.isatty() else None
    return bool(warning) and typer.confirm(f"{warning}\nRun it?", abort=True)


def _keyword_arguments(context: typer.Context) -> dict[str, Any]:
    """The arguments that the command was given, to pass on to a function whose own have the same names."""
    given = {name: value for name, value in context.params.items() if value is not None}
    given.pop("only_estimate", None)
    overrides = given.pop("overrides", None)
    return {"settings": settings_of(overrides), "show": True, **given}


def _exit_with_status_of(ended: "Run") -> None:
    raise typer.Exit(0 if ended.status == "finished" else EXIT_FAILED)
