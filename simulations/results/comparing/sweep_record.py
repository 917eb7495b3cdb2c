"""`sweep.json`: which runs a sweep's results are of, and the tables that follow from them."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...errors import InputError
from ...inputs.text import read_text
from ...run_folder import REPORT_FILE, Run
from ...run_formats import Stored, parse_stored
from ...scores import Table
from .comparison import Comparison, level_name
from .conditions import MeasuredCondition

SWEEP_FILE = "sweep.json"
_RESULTS_FILE = "results.csv"
_FILES_OF_FORMAT_1 = (_RESULTS_FILE, REPORT_FILE, "scores.csv", "ablations.csv", "plans.csv", "figures/*.svg")
_USAGE_COLUMNS = ("prompt_tokens", "completion_tokens", "cost")


class SweptRun(BaseModel):
    """One run of a sweep, which may not exist yet."""

    folder: str
    """From the sweep's."""
    condition: str
    point: dict[str, Any]
    seed: int


class SweepRecord(Stored):
    """What a sweep was last asked for, and the files that it wrote for that."""

    runs: list[SweptRun]
    baseline: dict[str, Any] = {}
    measures: list[str] = []
    files: list[str] = []


def condition_name(point: Mapping[str, Any], scenario_name: str) -> str:
    """The name that runs share if they differ only by their seed."""
    return ", ".join(f"{axis}={level_name(value)}" for axis, value in point.items()) or scenario_name


def status_of(run: Run) -> str:
    """The run's status, or `missing` if its folder has not been written in full."""
    return run.status if (run.folder / "run.json").exists() else "missing"


def has_ended(run: Run) -> bool:
    """Whether there is nothing left to run or resume."""
    return status_of(run) in ("finished", "failed")


def is_sweep(folder: Path) -> bool:
    """Whether a sweep has written to this folder."""
    has_results = (folder / SWEEP_FILE).is_file() or (folder / _RESULTS_FILE).is_file()
    return has_results and not (folder / "run.json").exists()


def read_record(folder: Path) -> SweepRecord:
    """The record of the sweep in `folder`. Raises `InputError` if it has none, or a damaged one."""
    if not is_sweep(folder):
        raise InputError(f"{folder} is not a sweep's folder: it has no {SWEEP_FILE}.")
    path = folder / SWEEP_FILE
    return parse_stored(path.read_bytes(), SweepRecord, str(path)) if path.exists() else _from_format_1(folder)


def ended_runs(folder: Path, record: SweepRecord) -> Iterator[tuple[SweptRun, Run]]:
    """The runs that have results."""
    runs = ((swept, Run(folder / swept.folder)) for swept in record.runs)
    return ((swept, run) for swept, run in runs if has_ended(run))


def unended_runs(folder: Path, record: SweepRecord) -> list[str]:
    """The names of the others."""
    return [
        f"{swept.condition}, seed {swept.seed}" for swept in record.runs if not has_ended(Run(folder / swept.folder))
    ]


def comparison_of(folder: Path, record: SweepRecord) -> Comparison | None:
    """The comparison of the runs that have ended, pooled over seeds. None if there are none."""
    groups: dict[str, list[tuple[SweptRun, Run]]] = defaultdict(list)
    for swept, run in ended_runs(folder, record):
        groups[swept.condition].append((swept, run))
    conditions = [MeasuredCondition(name, [run for _, run in runs], runs[0][0].point) for name, runs in groups.items()]
    reached = {(factor, level_name(level)) for condition in conditions for factor, level in condition.point.items()}
    baseline = {factor: level for factor, level in record.baseline.items() if (factor, level_name(level)) in reached}
    return Comparison(conditions, baseline, record.measures, is_sweep=True) if conditions else None


def results_table(folder: Path, record: SweepRecord) -> Table:
    """A row for each run, with its metrics and tokens if it has ended."""
    rows = [_results_row(swept, Run(folder / swept.folder)) for swept in record.runs]
    return Table("results", list(dict.fromkeys(column for row in rows for column in row)), rows)


def _results_row(swept: SweptRun, run: Run) -> dict[str, Any]:
    row = swept.point | {"seed": swept.seed, "run": run.folder.name, "status": status_of(run)}
    if not has_ended(run):
        return row
    summary = run.summary
    taken = set(row)  # a metric and a setting may share a name
    for name, value in summary.metrics.items():
        column = f"metric_{name}" if name in taken else name
        row[column] = value
    usage = summary.usage.get("total", {})
    return row | {column: usage.get(column) for column in _USAGE_COLUMNS}


def _from_format_1(folder: Path) -> SweepRecord:
    """Such a sweep has only its table of runs, whose columns before `seed` are the grid's axes."""
    table = csv.DictReader(read_text(folder / _RESULTS_FILE).splitlines(keepends=True))
    columns = list(table.fieldnames or ())
    if not {"seed", "run", "status"} <= set(columns):
        raise InputError(f"{folder} is not a sweep's folder, and its {_RESULTS_FILE} is some other file.")
    runs: list[SweptRun] = []
    for row in table:
        point = {
            axis: {"TRUE": True, "FALSE": False}.get(row[axis], row[axis]) for axis in columns[: columns.index("seed")]
        }
        condition = condition_name(point, folder.name)
        runs.append(SweptRun(folder=row["run"], condition=condition, point=point, seed=int(row["seed"])))
    files = [str(path.relative_to(folder)) for pattern in _FILES_OF_FORMAT_1 for path in folder.glob(pattern)]
    return SweepRecord(runs=runs, files=files)
