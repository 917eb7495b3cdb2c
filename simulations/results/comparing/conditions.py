"""A condition's items as numbers, keyed so that those of two conditions can be paired."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from ...registry import study_of
from ...run_folder import Run
from ...run_formats import RunInfo, Summary
from ...scores import Condition, Observation
from ...study import Study
from .effects import Pair


class MeasuredCondition(Condition):
    """A condition with its items' measures, to estimate and compare."""

    @cached_property
    def _observations(self) -> list[tuple[int, Observation]]:
        """Each with its run's seed."""
        runs = zip(self.runs, self.infos, self.summaries, strict=True)
        return [(info.seed, found) for run, info, summary in runs for found in _observations_of(run, info, summary)]

    @cached_property
    def is_clustered_by_seed(self) -> bool:
        """Whether its runs all have the same single cluster, so that only the seeds repeat anything."""
        return len(self.runs) > 1 and len({observation.cluster for _, observation in self._observations}) == 1

    @cached_property
    def measures(self) -> dict[str, dict[Pair, float]]:
        """For each measure, its value on each item that has one."""
        study = study_of(self.runs[0], self.infos[0])
        measures: dict[str, dict[Pair, float]] = defaultdict(dict)
        for seed, observation in self._observations:
            pair = self._pair(observation, seed, study)
            for name, value in observation.measures.items():
                if value is not None:
                    measures[name][pair] = value
        return dict(measures)

    def _pair(self, observation: Observation, seed: int, study: Study[Any]) -> Pair:
        if study.seed_makes_clusters or self.is_clustered_by_seed:  # only runs with one seed have the same clusters
            return Pair(f"{seed}/{observation.cluster}", observation.unit)
        if not self.point and len(self.runs) == 1:  # single runs are compared whatever their seeds
            return Pair(observation.cluster, observation.unit)
        has_said_what_is_independent = study.observations.__qualname__ != "Study.observations"
        return Pair(observation.cluster, f"{seed}/{observation.unit}", None if has_said_what_is_independent else seed)


def _observations_of(run: Run, info: RunInfo, summary: Summary) -> list[Observation]:
    """Where the items have no numbers, the run as a whole is the one observation."""
    observations = study_of(run, info).observations(run, summary)
    if any(observation.measures for observation in observations) or summary.status != "finished":
        return observations
    return [Observation("run", "", summary.metrics)]
