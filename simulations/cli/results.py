"""The subcommands that score, report and publish what was recorded."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import (
    BaselineOption,
    RunArgument,
    SetOption,
    settings_of,
)


def report(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="Runs, baseline first; or a sweep or a pack.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default RUN/report.html, or comparison.html.")] = None,
    baseline: BaselineOption = None,
) -> None:
    """Write the report of a run or a sweep again, or one that compares several runs."""
    from ..api.outputs import report

    print(report(*folders, out=out, baseline=settings_of(baseline, "--baseline")))


def export(
    folder: Annotated[Path, Argument(metavar="RUN", help="The folder of a run or a sweep, or a pack.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="By default RUN/export, or RUN/export-redacted.")] = None,
    redact: Annotated[bool, Option("--redact", help="Leave out what people and models wrote.")] = False,
) -> None:
    """Write a run or a sweep as tidy CSV files."""
    from ..api.outputs import export

    print(*export(folder, out=out, redact=redact), sep="\n")


def pack(
    folder: RunArgument,
    out: Annotated[Path | None, Option(metavar="FILE.zip", help="By default the run's name.")] = None,
    redact: Annotated[bool, Option("--redact", help="Leave out all personal text. It cannot be repeated.")] = False,
) -> None:
    """Write a run as one file that is fit to publish, and list the personal text in it."""
    from ..packs.writing import pack

    packed = pack(folder, out=out, redact=redact)
    if packed.personal_text:
        print("Personal text, which --redact leaves out:")
    for file, what in packed.personal_text.items():
        print(f"  {file}: {what}")
    print(*packed.notes, packed.path, sep="\n")


def score(
    study: str,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Data recorded elsewhere, or a run's folder.")],
    overrides: SetOption = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Your own labels, to set against the judge's.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write a report here.")] = None,
    world: Annotated[Path | None, Option(metavar="DIR", help="Short for --set world=DIR.")] = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="Short for --set tasks=FILE.")] = None,
) -> None:
    """Analyse data with a study's scorer, and print the result as JSON."""
    from ..registry import SCORERS, study_named
    from ..results.run_report import score

    settings = settings_of(overrides)
    if world:
        settings["world"] = str(world)
    if tasks:
        settings["tasks"] = str(tasks)
    scores = score(study, *files, settings=settings, labels=labels, out=out)
    if study_named(study, SCORERS).prints_items:
        print(*map(json.dumps, scores["items"]), sep="\n")
        print(json.dumps(scores["metrics"]), file=sys.stderr)
    else:
        print(json.dumps(scores))
