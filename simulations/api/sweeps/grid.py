"""Reads a sweep's file, and expands its grid into one planned run for each combination of settings and seed."""

import itertools
import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from ....agents.model.ledger import Budget
from ....broker.topics import NodeIds
from ...errors import InputError
from ...inputs.sizes import check_size
from ...registry import BUNDLED, SWEEPS
from ...results.comparing.comparison import choose_baselines, levels_of
from ...results.comparing.sweep_record import SweepRecord, SweptRun, condition_name, has_ended, status_of
from ...run_folder import Run
from ...scenario import Scenario, Settings
from ...scenario_loader import dotted_keys, explain_invalid, load, read_toml, resolve
from .fingerprint import fingerprint

MOST_JOBS = 1000
"""Runs at a time, each with a broker and processes of its own."""
_MOST_RUNS = 100_000


class SweepFile(Settings):
    """The keys of a sweep's TOML file."""

    description: str = ""
    scenario: str
    seeds: int | list[int] = 1
    """A list, or how many to take from 0 up."""
    jobs: int = Field(default=2, ge=1, le=MOST_JOBS)
    set: dict[str, Any] = {}
    """The settings that all its runs share."""
    grid: dict[str, Any] = {}
    """The settings that vary, each with a list of values."""
    cases: dict[str, Annotated[dict[str, dict[str, Any]], Field(min_length=1)]] = {}
    """More axes of the grid, whose values are named sets of settings. One may name another `scenario`."""
    baseline: dict[str, Any] = {}
    """For some of the axes, the value that the others are compared with. By default the first."""
    measures: list[str] = []
    """The measures whose effects are tested. By default all that vary."""
    budget: Budget = Budget()
    """The limits on the model calls of all its runs together."""


@dataclass(frozen=True)
class PlannedRun:
    """One run of a sweep, whose folder may not exist yet. `point` is its value on each axis of the grid."""

    point: dict[str, Any]
    scenario: Scenario
    run: Run

    @property
    def condition(self) -> str:
        """The name that it shares with the runs that differ from it only by their seed."""
        return condition_name(self.point, self.scenario.name)

    @property
    def label(self) -> str:
        """Its name in the lines that a sweep prints."""
        return f"{self.condition}, seed {self.scenario.seed}"

    @property
    def status(self) -> str:
        """The run's status, or `missing` if its folder has not been written in full."""
        return status_of(self.run)

    @property
    def has_ended(self) -> bool:
        """Whether there is nothing left to run or resume."""
        return has_ended(self.run)


@dataclass(frozen=True)
class SweepPlan:
    """The `runs` of the sweep file at `path`, each with a folder inside `folder`, to do `jobs` at a time."""

    path: Path
    folder: Path
    runs: list[PlannedRun]
    jobs: int
    budget: Budget
    record: SweepRecord


def plan_sweep(
    file: str | os.PathLike[str],
    settings: Mapping[str, Any],
    models: Sequence[str],
    out: str | os.PathLike[str] | None,
    baseline: Mapping[str, Any] | None = None,
    budget: Mapping[str, float] | None = None,
) -> SweepPlan:
    """Return the plan for these arguments of `sweep`. Raises `InputError` for a wrong file, grid or scenario."""
    path = SWEEPS.get(str(file)) or Path(file)
    sweep_file = _read_sweep_file(path)
    if models:
        sweep_file.grid["model"] = [models] if isinstance(models, str) else list(models)
    folder = Path(out or Path("runs", path.stem)).absolute()
    runs = _plan_runs(sweep_file, path, folder, settings)
    record = SweepRecord(
        runs=[
            SweptRun(folder=one.run.folder.name, condition=one.condition, point=one.point, seed=one.scenario.seed)
            for one in runs
        ],
        baseline=dotted_keys(sweep_file.baseline) | dict(baseline or {}),
        measures=sweep_file.measures,
    )
    choose_baselines(levels_of([planned.point for planned in runs]), record.baseline)
    return SweepPlan(path, folder, runs, sweep_file.jobs, _with_limits(sweep_file.budget, budget or {}), record)


def _with_limits(budget: Budget, limits: Mapping[str, float]) -> Budget:
    try:
        return Budget.model_validate(budget.model_dump() | dict(limits))
    except ValidationError as error:
        raise InputError(explain_invalid(error, Budget, "--budget", {})) from None


def _read_sweep_file(path: Path) -> SweepFile:
    try:
        return SweepFile.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(explain_invalid(error, SweepFile, str(path), {})) from None


def _plan_runs(sweep_file: SweepFile, path: Path, folder: Path, settings: Mapping[str, Any]) -> list[PlannedRun]:
    """`settings` are laid over each run. One that names an axis of the grid leaves it that one value."""
    grid = {key: [settings[key]] if key in settings else values for key, values in dotted_keys(sweep_file.grid).items()}
    if isinstance(sweep_file.seeds, int):
        check_size(f"{path}: seeds", sweep_file.seeds, _MOST_RUNS)
    seeds = list(range(sweep_file.seeds)) if isinstance(sweep_file.seeds, int) else sweep_file.seeds
    for key, values in (grid | {"seeds": seeds}).items():
        if not isinstance(values, list) or not values:
            raise InputError(f"{path}: {key} needs a list of at least one value. A fixed setting goes under [set].")
    if "seed" in {*grid, *dotted_keys(sweep_file.set), *settings}:
        raise InputError(f"{path}: give seeds with the key `seeds`, above the first [table].")

    axes = grid | {axis: list(cases) for axis, cases in sweep_file.cases.items()}
    run_count = len(seeds) * math.prod(map(len, axes.values()))
    check_size(f"{path}: the number of runs, {' x '.join(['seeds', *axes])},", run_count, _MOST_RUNS)
    runs: list[PlannedRun] = []
    points_by_folder = defaultdict[Path, list[dict[str, Any]]](list)
    for seed, values in itertools.product(seeds, itertools.product(*axes.values())):
        point = dict(zip(axes, values, strict=True))
        scenario = _scenario_at(point, seed, sweep_file, path)
        if settings:  # in a step of their own, since their paths start from the current folder
            scenario = resolve(scenario.model_dump(mode="json", exclude_unset=True), settings, Path(), str(path))
        run = Run(_run_folder(folder, point, seed, scenario))
        if point not in points_by_folder[run.folder]:
            points_by_folder[run.folder].append(point)
            runs.append(PlannedRun(point, scenario, run))

    if len({planned.scenario.study for planned in runs}) > 1:
        raise InputError(f"{path}: these scenarios are of different studies. Give each study a sweep of its own.")
    return runs


def _scenario_at(point: Mapping[str, Any], seed: int, sweep_file: SweepFile, path: Path) -> Scenario:
    overrides = dotted_keys(sweep_file.set)
    for axis, value in point.items():
        if axis in sweep_file.cases:
            overrides |= dotted_keys(sweep_file.cases[axis][str(value)])
        else:
            overrides[axis] = value
    overrides["seed"] = seed
    name = str(overrides.pop("scenario", sweep_file.scenario))
    return load(name if name in BUNDLED else path.parent / name, overrides, path)


def _run_folder(sweep_folder: Path, point: dict[str, Any], seed: int, scenario: Scenario) -> Path:
    """The folder that this experiment has from an earlier call, however the grid named it then, or else a new one."""
    suffix = f"-seed{seed}-{fingerprint(scenario, point)}"
    name = " ".join(map(str, point.values())) or scenario.name
    own = sweep_folder / (NodeIds().take(name) + suffix)
    return own if own.exists() else next(sweep_folder.glob(f"*{suffix}"), own)
