"""Writes a comparison: its page, its figures, and its tables."""

from collections.abc import Sequence
from pathlib import Path

from ...scores import Page, Table
from ..formats.pages import write_page
from ..formats.tables import write_latex, write_table
from .comparison import Comparison
from .opening import findings_of, setup_of
from .plots import measure_figure


def page_of(comparison: Comparison) -> Page:
    """The opening sentences, a figure for each tested measure, and then the study's own."""
    figures = [measure_figure(comparison, measure) for measure in comparison.tested]
    if comparison.is_sweep:
        figures += comparison.study.sweep_figures(comparison.conditions)
    return Page(figures, setup=setup_of(comparison), findings=findings_of(comparison))


def write_comparison(comparison: Comparison, path: Path, table_folder: Path, unended: Sequence[str] = ()) -> list[Path]:
    """Write the page at `path`, its figures beside it as SVG and PDF, and its tables. Returns all the files.

    `unended` names the runs that are left out.
    """
    tables = write_for_paper(comparison.tables(), table_folder)
    page = page_of(comparison)
    figures = write_page(path, "comparison.html", page, with_pdf=True, comparison=comparison, unended=unended)
    return [*tables, *figures, path]


def write_for_paper(tables: list[Table], folder: Path) -> list[Path]:
    """Write each table as CSV and as LaTeX, and return the files."""
    folder.mkdir(parents=True, exist_ok=True)
    return [write(table, folder) for table in tables for write in (write_table, write_latex)]
