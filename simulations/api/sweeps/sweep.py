"""A grid of settings and seeds: several runs at a time, one results table and one comparing report."""

import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from rich.console import Console

from ...console.output import literal, new_console, print_table, progress_bar
from ...errors import InputError
from ...inputs.sizes import check_size
from ...interruptions import interruptions
from ...launch.brokers import broker_named
from ...launch.casting import build_cast
from ...launch.run_setup import create_run
from ...results.comparing import sweep_files
from ...results.comparing.comparison import Comparison
from ...results.comparing.sweep_folder import Sweep
from ...results.formats.tables import for_reading
from ...run_folder import REPORT_FILE, Run, locked
from ...run_formats import BrokerInfo
from ...runners.ray_runner import ray_machines
from ...scenario_loader import dotted_keys
from ..arguments import check_could_fit
from ..execution import execute
from ..reopening import may_change_in_mid_run, reopen
from .budget import check_can_be_kept, drawing_on_budget, open_budget
from .grid import MOST_JOBS, PlannedRun, SweepPlan, plan_sweep

_POLL_EVERY = 0.2
_EFFECT_COLUMNS_PRINTED = ("measure", "factor", "level", "baseline", "difference", "low", "high", "corrected_p")
_CREATING_A_RUN = threading.Lock()
"""That reads Python source and literals, and the `ast` of Python 3.11 can fail when two threads use it at once."""


def sweep(
    file: str | os.PathLike[str],
    settings: Mapping[str, Any] | None = None,
    *,
    models: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    broker: str = "auto",
    baseline: Mapping[str, Any] | None = None,
    budget: Mapping[str, float] | None = None,
    show: bool = False,
) -> Sweep:
    """Run every setting in a file's grid with every seed. Runs that are there already are skipped or resumed.

    Args:
        file: A TOML file with a scenario, a grid and seeds, or the name of a bundled sweep.
        settings: Values that override those of every run, by dotted key, as `--set` does.
        models: The models to compare, as one more axis of the grid.
        out: The sweep's folder. By default `runs/` and the file's name.
        jobs: How many runs at a time. By default the file's `jobs`.
        broker: The broker of every run, named as for `run`.
        baseline: For some of the factors, the level that the others are compared with. It overrides the file's.
        budget: The most `calls`, `tokens` or `cost` of all the runs together. It overrides the file's.
        show: Print the progress and the study's tables, as the command does.

    Returns:
        A `Sweep`, with its `folder`, its `runs`, those that were `skipped`, and whether all have `finished`.

    Raises:
        InputError: The file, one of its scenarios or an argument cannot be used, or the sweep is running now.
            That is checked before the first run starts.
    """
    check_size("--jobs", jobs or 0, MOST_JOBS)
    broker_info = broker_named(broker)
    plan = plan_sweep(file, settings or {}, models, out, baseline, budget)
    folder = plan.folder
    all_runs = plan.runs
    skipped = [planned for planned in all_runs if planned.has_ended]
    # Two points of the grid may come to one experiment, and so to one folder.
    to_run = list({planned.run.folder: planned for planned in all_runs if planned not in skipped}.values())
    _check_each_condition(to_run, plan, broker_info)
    if (folder / "run.json").exists():
        raise InputError(f"{folder} holds a single run. Choose another --out for the sweep.")
    folder.mkdir(0o700, parents=True, exist_ok=True)

    console = new_console()
    console.quiet = not show
    for planned in skipped:
        console.print(literal(f"Skipped {planned.label}: already {planned.status}."))
    with locked(Run(folder)), interruptions() as interrupts, ThreadPoolExecutor(jobs or plan.jobs) as pool:
        if kept := sweep_files.begin(folder, plan.record):
            notice = f"This sweep last ran with other settings or flags. Those tables and that report are now in {kept}"
            console.print(literal(notice), style="yellow", soft_wrap=True)
        open_budget(folder, plan.budget)
        futures = {pool.submit(_run_one, planned, broker, broker_info, interrupts): planned for planned in to_run}
        _wait_for_runs(futures, len(all_runs), console)
        comparison = sweep_files.write_results(folder)
    _print_ending(console, plan, len(skipped), comparison)

    return Sweep(
        folder=folder,
        runs=[planned.run for planned in all_runs],
        skipped=[planned.run for planned in skipped],
        finished=all(planned.status == "finished" for planned in all_runs),
    )


def _check_each_condition(to_run: Sequence[PlannedRun], plan: SweepPlan, broker: BrokerInfo) -> None:
    """So that bad input stops the sweep before its first run, and not hours in."""
    scenario_by_condition = {planned.condition: planned.scenario for planned in to_run}
    for scenario in scenario_by_condition.values():
        check_could_fit(scenario)
        cast = build_cast(scenario)
        if cast.person_seats or any(seat.open for seat in scenario.seats.values()):
            raise InputError(f"{plan.path}: a sweep runs unattended, so it cannot have an open seat or a person's.")
        check_can_be_kept(plan.budget, scenario, cast)
        if scenario.runner == "ray":
            ray_machines(broker)


def _run_one(planned: PlannedRun, broker: str, broker_info: BrokerInfo, interrupts: Callable[[], int]) -> str | None:
    """Start or resume a run. Returns how it ended, or None if the sweep was interrupted before its turn."""
    if interrupts():
        return None
    run = planned.run
    try:
        if planned.status == "missing":
            shutil.rmtree(run.folder, ignore_errors=True)  # a sweep may have been killed while it wrote this
            with _CREATING_A_RUN:
                create_run(planned.scenario, build_cast(planned.scenario), run.folder, broker_info, pace=0)
        with locked(run), drawing_on_budget(run):
            # A stopped run takes on what has changed in the sweep's file since, such as a larger budget.
            current = dotted_keys(planned.scenario.model_dump(mode="json"))
            changeable = {key: value for key, value in current.items() if may_change_in_mid_run(key)}
            info, scenario = reopen(run, changeable, broker)
            execute(run, info, scenario, interrupts)
    except (InputError, OSError) as error:
        return f"not run. {error}"
    return f"{info.status}. {info.reason}" if info.reason else info.status


def _wait_for_runs(futures: Mapping[Future[str | None], PlannedRun], total: int, console: Console) -> None:
    """Print a line as each run ends. `total` counts the skipped runs too."""
    pending = set(futures)
    ended = total - len(pending)
    with progress_bar(console) as bar:
        task = bar.add_task("runs", total=total, completed=ended)
        while pending:
            done, pending = wait(pending, timeout=_POLL_EVERY, return_when=FIRST_COMPLETED)
            for future in done:
                ended += 1
                bar.advance(task)
                ending = future.result()
                if ending:
                    console.print(literal(f"{ended}/{total} {futures[future].label}: {ending}"))


def _print_ending(console: Console, plan: SweepPlan, skipped: int, comparison: Comparison | None) -> None:
    if comparison:
        for table in comparison.study_tables:
            print_table(console, for_reading(table))
        found = [effect for effect in comparison.effects if effect.is_significant]
        if found:
            print_table(console, for_reading(replace(comparison.effects_table(found), columns=_EFFECT_COLUMNS_PRINTED)))
        console.print(f"Effects that stand after correcting for {comparison.tests_made} comparisons: {len(found)}.")
        for name in comparison.unknown_measures:
            console.print(literal(f"No item has the measure {name}."), style="yellow")
    finished = sum(planned.status == "finished" for planned in plan.runs)
    console.print(f"{finished} of {len(plan.runs)} runs finished; {skipped} were skipped.")
    for name in ("results.csv", REPORT_FILE) if comparison else ("results.csv",):
        console.print(literal(str(plan.folder / name)), soft_wrap=True)
    if not all(planned.has_ended for planned in plan.runs):
        console.print("To finish the rest, mend whatever stopped them, such as a spent budget, and run this again.")
