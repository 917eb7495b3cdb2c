"""The class that a study implements: a cast before the run, and scores after it.

A study can import all that these methods take and return from here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..agents.model import Prompt
from .cast import LOBBY_ROLE as LOBBY_ROLE
from .cast import MODEL_ROLE as MODEL_ROLE
from .cast import SERVICE_ROLES as SERVICE_ROLES
from .cast import Cast
from .cast import Seat as Seat
from .errors import InputError
from .expected_use import ExpectedUse
from .expected_use import ModelUse as ModelUse
from .run_folder import Outcome, Run
from .run_formats import Summary, Traced
from .scenario import Scenario
from .scores import Condition, Figure, MetricName, Observation, Page, Scores, Table
from .scores import mean as mean

if TYPE_CHECKING:
    from rich.console import Console

ScenarioT = TypeVar("ScenarioT", bound=Scenario)


class Study(ABC, Generic[ScenarioT]):
    """An experiment: who takes part, and how the results are scored and shown.

    A subclass must define `cast` and `score`; the other methods have defaults. It is made anew, without arguments,
    whenever it is needed. So it keeps no state: what `score` needs from `cast` goes in `Cast.key`.
    """

    settings: type[ScenarioT] = Scenario  # pyright: ignore[reportAssignmentType]
    """The subclass of `Scenario` that declares this study's keys."""
    headline: Sequence[str] | None = ()
    """The metrics to show first. By default, all. None where `show` and `page` lay them out themselves."""
    metric_names: Mapping[str, MetricName] = {}
    """What reports call each metric and measure, by its key. `final` also names `GROUP.final`. Others go by key."""
    cluster = "task"
    """The word, in reports, for the group of items that intervals count as one."""
    seed_makes_clusters = False
    """Whether another seed gives other clusters, such as new teams, and not the same ones again."""
    shares: Sequence[str] | None = None
    """The measures of `observations` that can only lie from 0 to 1. By default, those that are always 0 or 1."""
    prints_items = False
    """Whether the `score` command prints a line for each item, in place of all the scores as one object."""

    @abstractmethod
    def cast(self, scenario: ScenarioT, cast: Cast) -> None:
        """Read the study's data and lay out the run. Nothing has been written or started yet.

        Args:
            scenario: The checked settings.
            cast: An empty cast, to add the nodes, edges and items to.

        Raises:
            InputError: The settings or the data cannot be used.
        """

    @abstractmethod
    def score(self, run: Run, outcomes: Mapping[str, Outcome]) -> Scores:
        """Work out the results from the run's folder alone.

        Args:
            run: The run, which may have stopped early. `run.world.key` is what `cast` left in `Cast.key`.
            outcomes: How each item ended, by its conversation. An item that never ended is absent.

        Returns:
            What is stored in `summary.json`.
        """

    def expected_use(self, scenario: ScenarioT, cast: Cast) -> list[ExpectedUse] | None:
        """Reckon what a run would ask of its models and its judge, for `--estimate`.

        Args:
            scenario: The checked settings.
            cast: What `cast` has laid out for them.

        Returns:
            Any number of parts, which are added up by model. By default None, for a study that cannot say.
        """
        return None

    def to_judge(self, run: Run) -> Mapping[str, Prompt]:
        """Write the questions for the scenario's `judge_model`. They are asked before `score` is called.

        Args:
            run: The run, with its trace complete.

        Returns:
            Each prompt, by the id to store its verdict under. By default, none.
        """
        return {}

    def describe(self, message: Traced) -> str | None:
        """Put a message into words, for the terminal's feed.

        Args:
            message: A message between two nodes, or a note in a node's log.

        Returns:
            Its line, or None to leave it out. By default a message shows its text, and a note is left out.
        """
        if message.to is None:
            return None
        return str(message.body.get("text", message.body))

    def assess(self, run: Run, message: Traced) -> Any:
        """Tell the dashboard's panel more about a message than its body does, such as a draft's score.

        Args:
            run: The run, which may be live.
            message: A message in its trace.

        Returns:
            Any JSON value. By default, None.
        """
        return None

    def show(self, run: Run, summary: Summary, console: "Console") -> None:
        """Print the results in the terminal, above the metrics. By default, nothing.

        Args:
            run: The run.
            summary: Its results.
            console: Where to print.
        """

    def observations(self, run: Run, summary: Summary) -> list[Observation]:
        """Choose what a comparison of runs averages and pairs.

        Args:
            run: One of the runs.
            summary: Its results.

        Returns:
            One observation for each item. By default it has the item's numbers, and pairs by `id` or else by position.
        """
        observations: list[Observation] = []
        for position, item in enumerate(summary.items):
            numbers = {key: float(value) for key, value in item.items() if isinstance(value, int | float)}
            numbers.pop("id", None)
            observations.append(Observation(cluster=str(item.get("id", position)), unit="", measures=numbers))
        return observations

    def page(self, run: Run, summary: Summary) -> Page:
        """Make the study's part of `report.html`.

        Args:
            run: The run.
            summary: Its results.

        Returns:
            Its opening sentences, and what to show under the metrics. By default, nothing of its own.
        """
        return Page()

    def tables(self, run: Run, summary: Summary) -> list[Table]:
        """Make the study's files for `export`, which adds those that every run has.

        Args:
            run: The run.
            summary: Its results.

        Returns:
            By default one table, of the items as they are. Any column with more than numbers in it counts as text.
        """
        columns = list(dict.fromkeys(key for item in summary.items for key in item))
        text_columns: set[str] = set()
        for item in summary.items:
            text_columns.update(key for key, value in item.items() if isinstance(value, str | list | dict))
        return [Table("items", columns, summary.items, sorted(text_columns))]

    def sweep_tables(self, conditions: Sequence[Condition]) -> list[Table]:
        """Sum up a sweep, beside its table of runs.

        Args:
            conditions: The sweep's runs, grouped by their place in its grid.

        Returns:
            The tables to print and to put in its report. By default, none.
        """
        return []

    def sweep_figures(self, conditions: Sequence[Condition]) -> list[Figure]:
        """Draw the study's own figures of a sweep, beside those of each measure.

        Args:
            conditions: The runs, grouped by their place in the grid.

        Returns:
            The figures to put in its report. By default, none.
        """
        return []

    def settings_in_effect(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Correct a run's settings for its report, where one of them overrides another.

        Args:
            settings: The stored scenario.

        Returns:
            The settings to show. By default, the same.
        """
        return settings

    def write_data(self, scenario: ScenarioT, folder: Path) -> list[Path]:
        """Write the data that a scenario generates or converts as plain files, for `generate`.

        Args:
            scenario: The checked settings.
            folder: An empty folder to write into.

        Returns:
            The files written.

        Raises:
            InputError: There is no such data, which is the default.
        """
        raise InputError("This study has no data to write.")

    def score_files(
        self, files: Sequence[Path], settings: Mapping[str, Any], labels: Path | None
    ) -> tuple[Scores, Callable[[], Page]]:
        """Analyse data that was recorded elsewhere, for the `score` command.

        Args:
            files: The files or folders that the user named.
            settings: The values of `--set`, not yet checked.
            labels: The file of `--labels`, if any.

        Returns:
            The scores, and a function that makes the page. It is called only if a report is wanted.

        Raises:
            InputError: The files cannot be used, or the study has no such scorer, which is the default.
        """
        raise InputError("This study has no scorer for outside files.")
