"""The one place that names the studies and their bundled scenarios."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from .errors import InputError, hint

if TYPE_CHECKING:
    from .study import Study

STUDIES = {"asking": ".asking.study:Asking", "guessing": ".guessing.study:Guessing"}
BUNDLED = {
    "ask": Path(__file__).parent / "asking/bundled/ask.toml",
    "needle": Path(__file__).parent / "asking/bundled/needle.toml",
    "schedule": Path(__file__).parent / "asking/bundled/schedule.toml",
    "guessing": Path(__file__).parent / "guessing/bundled/guessing.toml",
}
SWEEPS = {name: Path(__file__).parent / f"asking/bundled/{name}.toml" for name in ("informativebench", "ablations")}
DEFAULT = "ask"
_LISTED = ", ".join(STUDIES)


def study_named(name: str) -> "Study[Any]":
    """A bundled study, or a user's own as `FILE.py:Class` or `module:Class`."""
    if ":" in name:
        from .plugins import load_class
        from .study import Study

        found = load_class(name, cast("type[Any]", Study))
        if inspect.isabstract(found):
            raise InputError(f"{name} must define {' and '.join(sorted(found.__abstractmethods__))}.")
        return found()
    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}.{hint(name, STUDIES) or f' Choose from: {_LISTED}.'}")
    module, _, study = STUDIES[name].partition(":")
    return getattr(import_module(module, __package__), study)()


def scenarios() -> dict[str, str]:
    """Each bundled scenario's commented TOML, by name."""
    return {name: path.read_text(encoding="utf-8") for name, path in BUNDLED.items()}
