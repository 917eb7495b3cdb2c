"""The one place that names the studies and their bundled scenarios."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError, hint

if TYPE_CHECKING:
    from .study import Study

STUDIES = {"asking": ".asking.study:Asking", "guessing": ".guessing.study:Guessing"}
BUNDLED = {
    "ask": Path(__file__).parent / "asking/bundled/ask.toml",
    "guessing": Path(__file__).parent / "guessing/bundled/guessing.toml",
}
DEFAULT = "ask"
_LISTED = ", ".join(STUDIES)


def study_named(name: str) -> "Study[Any]":
    if name not in STUDIES:
        raise InputError(f"There is no study {name!r}.{hint(name, STUDIES) or f' Choose from: {_LISTED}.'}")
    module, _, study = STUDIES[name].partition(":")
    return getattr(import_module(module, __package__), study)()


def scenarios() -> dict[str, str]:
    """Each bundled scenario's commented TOML, by name."""
    return {name: path.read_text(encoding="utf-8") for name, path in BUNDLED.items()}
