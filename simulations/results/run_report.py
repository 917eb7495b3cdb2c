"""The page of one run, or of data that was recorded elsewhere."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..registry import SCORERS, study_named, study_of
from ..run_folder import REPORT_FILE, Run
from ..run_formats import RunInfo, Summary
from .formats.pages import write_page
from .formats.sentences import listed
from .formats.settings import settings_of
from .groups.grouping import is_large
from .groups.report_part import MOST_LISTED, groups_part
from .opening import findings_of, with_opening


def score(
    study: str,
    *files: str | os.PathLike[str],
    settings: Mapping[str, Any] | None = None,
    labels: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Analyse data that was recorded elsewhere, or a run that has ended, with a study's scorer.

    Args:
        study: A bundled scorer's name, or a study of your own as `FILE.py:Class` or `module:Class`.
        *files: The files or folders to score. Each study's page in the manual says what it takes.
        settings: The scorer's settings, as `--set` gives them.
        labels: A file of labels for the data, where the scorer takes one.
        out: A folder to write a report in. By default none is written.

    Returns:
        The fields of `Scores` by name: `items`, `metrics`, `intervals` and `details`.

    Raises:
        InputError: There is no such scorer, it cannot use the files or the settings, or `out` holds a run.
    """
    scorer = study_named(study, SCORERS)
    if out and Path(out, "run.json").exists():
        raise InputError(f"{out} holds a run, whose report this would replace. Choose another --out.")
    paths = [Path(file) for file in files]
    scores, make_page = scorer.score_files(paths, settings or {}, Path(labels) if labels else None)
    if out:
        summary = Summary(status="finished", scenario=study, seed=0, **asdict(scores))
        page = make_page()
        setup = [f"This data was scored from {listed(path.name for path in paths)}.", *page.setup]
        write_page(
            Path(out, REPORT_FILE),
            "run.html",
            replace(page, setup=setup, findings=findings_of(page, scorer, summary)),
            summary=summary,
            about="Scored from " + ", ".join(path.name for path in paths),
            settings=settings or {},
            versions={},
            study=scorer,
        )
    return asdict(scores)


def write_report(run: Run, info: RunInfo, out: Path | None = None) -> Path:
    """Write a run's report at `out`, or else in its folder, and return the page's path."""
    study = study_of(run, info)
    summary = run.summary
    path = out or run.folder / REPORT_FILE
    page = with_opening(study.page(run, summary), study, run, info, summary)
    groups = groups_part(run, info, page) if is_large(info) else None
    write_page(
        path,
        "run.html",
        page,
        groups=groups,
        most_listed=MOST_LISTED if groups else None,
        summary=summary,
        about=f"{len(info.nodes)} nodes on the {info.broker.kind} broker, started {info.started}",
        settings=settings_of(study, info.scenario),
        versions=info.versions,
        study=study,
    )
    return path
