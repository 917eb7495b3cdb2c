"""The values in which a study hands over its results: scores, their names, observations, figures, pages and tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .run_folder import Run
from .run_formats import RunInfo, Summary


@dataclass
class Scores:
    """What `Study.score` returns. It is stored in `summary.json`, so everything in it must be JSON."""

    items: list[dict[str, Any]]
    """One row for each item, with keys of the study's choice."""
    metrics: dict[str, float | None]
    """The figures for the whole run, by name. One that is undefined is None, not 0."""
    intervals: dict[str, tuple[float, float] | None] = field(default_factory=dict[str, tuple[float, float] | None])
    """The 95% interval of each metric that has one, by the metric's name."""
    details: dict[str, Any] = field(default_factory=dict[str, Any])
    """Any further analysis that the study's report needs."""


@dataclass(frozen=True)
class MetricName:
    """What a report calls a metric, for a reader who has not seen the study's code."""

    name: str
    """A few plain words, such as "Games solved"."""
    meaning: str
    """A sentence on what is counted, and on what scale."""


@dataclass(frozen=True)
class Observation:
    """One item's measures. A comparison pairs the items of two runs that have the same cluster and unit."""

    cluster: str
    """The group of items that depend on each other, such as a team. Intervals count it as one."""
    unit: str
    """The item within its cluster, such as a game's number. It may be empty where a cluster has one item."""
    measures: Mapping[str, float | None]
    """The numbers to compare, by name. None leaves this item out of that measure."""


@dataclass(frozen=True)
class Figure:
    """A picture in a report, which is also saved as an SVG file."""

    name: str
    """The file's name without `.svg`."""
    title: str
    """The heading above it."""
    caption: str
    """The text under it."""
    svg: str
    """The `<svg>` element. It goes into the page as it is, so any user's text in it must be escaped."""
    pdf: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)
    """Makes the same picture as a PDF file's content, for a sweep or a comparison."""


@dataclass
class Page:
    """A study's part of a report: its figures, and a template with the values to fill it."""

    figures: list[Figure] = field(default_factory=list[Figure])
    """Shown in this order."""
    template: Path | None = None
    """A Jinja file. It is included above the figures with `part` set to `"before"`, and below them with `"after"`."""
    values: dict[str, Any] = field(default_factory=dict[str, Any])
    """The template's variables, beside `summary` and `part`. Text in them is escaped."""
    setup: list[str] = field(default_factory=list[str])
    """Sentences on what was run, for the top of the page. By default it counts the nodes and the items."""
    findings: list[str] = field(default_factory=list[str])
    """Sentences on what was found, the main one first. By default it gives the first headline metrics."""


@dataclass
class Table:
    """Rows to export as one CSV file, or to print when a sweep ends."""

    name: str
    """The file's name without `.csv`."""
    columns: Sequence[str]
    """The headings, in order."""
    rows: Iterable[Mapping[str, Any]]
    """Each row's values by column. A missing one is an empty cell."""
    text: Sequence[str] = ()
    """The columns with what people or models wrote, which a redacted export leaves out."""
    names: Sequence[str] = ()
    """The columns with people's names, or ids that are made from them, for which a redacted pack has codes."""
    caption: str = ""
    """What a sweep's report says above the table, on how to read it."""


@dataclass
class Condition:
    """One side of a comparison: one run, or a sweep's runs of one setting with several seeds."""

    name: str
    """Its label in tables and figures."""
    runs: Sequence[Run]
    """Runs that have results."""
    point: Mapping[str, Any] = field(default_factory=dict[str, Any])
    """Its place in a sweep's grid."""

    @cached_property
    def infos(self) -> list[RunInfo]:
        """Each run's `run.json`, read once."""
        return [run.info for run in self.runs]

    @cached_property
    def summaries(self) -> list[Summary]:
        """Each run's `summary.json`, read once."""
        return [run.summary for run in self.runs]

    def usage(self, field: str) -> float | None:
        """One count of model use, such as `cost`, summed over the runs. None without a model, or if any is unknown."""
        values = [summary.usage["total"][field] for summary in self.summaries if "total" in summary.usage]
        if not values or None in values:
            return None
        return sum(values)

    @property
    def failed_share(self) -> float | None:
        """The share of prompts that got no usable reply. None without a model."""
        prompts = self.usage("prompts")
        if not prompts:
            return None
        return (self.usage("failed") or 0) / prompts


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
