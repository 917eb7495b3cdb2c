"""Fills the templates of the HTML pages, and saves their figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....broker.storage import write_atomically
from ...run_folder import REPORT_FILE
from ...scores import Figure, Page
from .metric_names import name_of
from .settings import readable
from .tables import for_reading, interval_text, number_text, numeric_columns

_TEMPLATES = Path(__file__).parents[1] / "templates"


def render(template_name: str, page: Page | None = None, **values: Any) -> str:
    """The template filled with the values, and with those of the study's `page`."""
    page = page or Page()
    folders = [_TEMPLATES, page.template.parent] if page.template else [_TEMPLATES]
    environment = Environment(loader=FileSystemLoader(folders), autoescape=True, undefined=StrictUndefined)
    filters: dict[str, Any] = environment.filters  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    filters.update(number=number_text, span=interval_text, setting=readable, file_name=_file_name)
    filters.update(for_reading=for_reading, numeric_columns=numeric_columns, name_in=name_of)
    return environment.get_template(template_name).render(page=page, **page.values, **values)


def write_page(path: Path, template_name: str, page: Page, with_pdf: bool = False, **values: Any) -> list[Path]:
    """Write the page at `path`, and its figures in a folder beside it. Returns the figures' files."""
    figure_folder = path.with_name("figures" if path.name == REPORT_FILE else f"{path.stem}-figures")
    files = save_figures(page.figures, figure_folder, with_pdf)
    write_atomically(path, render(template_name, page, figure_folder=figure_folder.name, **values))
    return files


def save_figures(figures: Sequence[Figure], folder: Path, with_pdf: bool) -> list[Path]:
    """Write each figure as SVG, and `with_pdf` also as PDF where it has one. Returns the files."""
    folder.mkdir(parents=True, exist_ok=True)
    files: list[Path] = []
    for figure in figures:
        files.append(folder / f"{_file_name(figure)}.svg")
        write_atomically(files[-1], figure.svg)
        if with_pdf and figure.pdf:
            files.append(folder / f"{_file_name(figure)}.pdf")
            files[-1].write_bytes(figure.pdf())
    return files


def _file_name(figure: Figure) -> str:
    """A measure such as `words/turn` names a figure, and must not name a folder."""
    return figure.name.replace("/", quote("/", safe=""))
