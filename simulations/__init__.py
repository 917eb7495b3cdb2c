"""What a researcher touches: scenarios, the launcher, the trace and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .commands import ask, resume, run
    from .errors import InputError
    from .exporting import export
    from .folder import Run
    from .invitations import invite
    from .registry import scenarios
    from .reporting import report, score
    from .sweeping import sweep

__all__ = ["InputError", "Run", "ask", "export", "invite", "report", "resume", "run", "scenarios", "score", "sweep"]

_HOMES = {
    "InputError": "errors",
    "Run": "folder",
    "invite": "invitations",
    "scenarios": "registry",
    "export": "exporting",
    "report": "reporting",
    "score": "reporting",
    "sweep": "sweeping",
}


def __getattr__(name: str) -> object:
    # Loaded on use, because every node's process is forked from one that imports this package.
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f".{_HOMES.get(name, 'commands')}", __name__), name)
