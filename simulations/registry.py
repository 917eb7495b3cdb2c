"""The one place that names the studies and their bundled scenarios."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from .errors import InputError, did_you_mean
from .inputs.class_loader import load_class
from .run_folder import Run, kept_class
from .run_formats import RunInfo
from .scenario import BUNDLED_ROOT

if TYPE_CHECKING:
    from .study import Study

STUDIES = {
    "asking": ".studies.asking.study:Asking",
    "guessing": ".studies.guessing.study:Guessing",
    "collaboration": ".studies.collaboration.study:Collaboration",
    "discussion": ".studies.discussion.study:Discussing",
}
"""Each bundled study's class. It is imported only when it is used."""
SCORERS = STUDIES | {"travel": ".studies.collaboration.study:TravelPlans"}
"""What `score` takes: a study, or a part of one that has files of its own."""
BUNDLED = {
    "ask": BUNDLED_ROOT / "asking/bundled/ask.toml",
    "needle": BUNDLED_ROOT / "asking/bundled/needle.toml",
    "schedule": BUNDLED_ROOT / "asking/bundled/schedule.toml",
    "guessing": BUNDLED_ROOT / "guessing/bundled/guessing.toml",
    "travel": BUNDLED_ROOT / "collaboration/bundled/travel.toml",
    "analysis": BUNDLED_ROOT / "collaboration/bundled/analysis.toml",
    "discussion": BUNDLED_ROOT / "discussion/bundled/discussion.toml",
    "hidden-profile": BUNDLED_ROOT / "discussion/bundled/hidden-profile.toml",
}
"""Each bundled scenario's file."""
SWEEPS = {
    "informativebench": BUNDLED_ROOT / "asking/bundled/informativebench.toml",
    "ablations": BUNDLED_ROOT / "asking/bundled/ablations.toml",
    "committed-minority": BUNDLED_ROOT / "discussion/bundled/committed-minority.toml",
}
"""Each bundled sweep's file."""
DEFAULT_SCENARIO = "ask"
"""What `run` runs when no scenario is named."""


def study_named(name: str, among: Mapping[str, str] = STUDIES) -> "Study[Any]":
    """A new instance of a study in `among`, or of a user's own as `FILE.py:Class` or `module:Class`.

    Raises `InputError` if there is no such study.
    """
    if ":" in name:
        return _load_own_study(name)
    if name not in among:
        hint = did_you_mean(name, among) or f" Choose from: {', '.join(among)}."
        raise InputError(f"There is no study {name!r}.{hint}")
    module, _, class_name = among[name].partition(":")
    study_class = getattr(import_module(module, __package__), class_name)
    return study_class()


def study_of(run: Run, info: RunInfo | None = None) -> "Study[Any]":
    """The study of a stored run, whose `info` may be at hand. Raises `InputError` if it cannot be loaded."""
    return study_named(kept_class(run, (info or run.info).scenario["study"]))


def scenarios() -> dict[str, str]:
    """List the bundled scenarios.

    Returns:
        Each one's commented TOML, by the name that `run` takes. Save one as a file to edit it.
    """
    return {name: path.read_text(encoding="utf-8") for name, path in BUNDLED.items()}


def _load_own_study(name: str) -> "Study[Any]":
    from .study import Study  # here, so that commands which only list names start quickly

    study_class = load_class(name, cast("type[Any]", Study))
    if inspect.isabstract(study_class):
        raise InputError(f"{name} must define {' and '.join(sorted(study_class.__abstractmethods__))}.")
    return study_class()
