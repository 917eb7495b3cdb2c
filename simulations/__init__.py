"""What a researcher touches: scenarios, the launcher, the trace and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api.check import check
    from .api.estimate import estimate, estimate_sweep
    from .api.generate import generate
    from .api.join import join
    from .api.new import new
    from .api.outputs import export, report
    from .api.run import ask, resume, run
    from .api.sweeps.sweep import sweep
    from .api.watch import watch
    from .console.seat_client import sit
    from .errors import InputError
    from .launch.invitations import invite
    from .launch.lobby import experimenter_link, seat_links
    from .networks.setting import NetworkScenario
    from .packs.writing import pack
    from .registry import scenarios
    from .results.comparing.sweep_folder import Sweep
    from .results.intervals import mean_interval
    from .results.run_report import score
    from .run_folder import Outcome, Run
    from .run_formats import Summary, Traced
    from .scenario import Scenario
    from .stack.compose import compose
    from .study import Cast, ExpectedUse, Figure, MetricName, ModelUse, Observation, Page, Scores, Study, Table

__all__ = [
    "Cast",
    "ExpectedUse",
    "Figure",
    "InputError",
    "MetricName",
    "ModelUse",
    "NetworkScenario",
    "Observation",
    "Outcome",
    "Page",
    "Run",
    "Scenario",
    "Scores",
    "Study",
    "Summary",
    "Sweep",
    "Table",
    "Traced",
    "ask",
    "check",
    "compose",
    "estimate",
    "estimate_sweep",
    "experimenter_link",
    "export",
    "generate",
    "invite",
    "join",
    "mean_interval",
    "new",
    "pack",
    "report",
    "resume",
    "run",
    "scenarios",
    "score",
    "seat_links",
    "sit",
    "sweep",
    "watch",
]

_MODULE_OF = {
    "Cast": ".study",
    "ExpectedUse": ".study",
    "Figure": ".study",
    "InputError": ".errors",
    "MetricName": ".study",
    "ModelUse": ".study",
    "NetworkScenario": ".networks.setting",
    "Observation": ".study",
    "Outcome": ".run_folder",
    "Page": ".study",
    "Run": ".run_folder",
    "Scenario": ".scenario",
    "Scores": ".study",
    "Study": ".study",
    "Summary": ".run_formats",
    "Sweep": ".results.comparing.sweep_folder",
    "Table": ".study",
    "Traced": ".run_formats",
    "ask": ".api.run",
    "check": ".api.check",
    "compose": ".stack.compose",
    "estimate": ".api.estimate",
    "estimate_sweep": ".api.estimate",
    "export": ".api.outputs",
    "generate": ".api.generate",
    "invite": ".launch.invitations",
    "join": ".api.join",
    "mean_interval": ".results.intervals",
    "new": ".api.new",
    "pack": ".packs.writing",
    "report": ".api.outputs",
    "resume": ".api.run",
    "run": ".api.run",
    "scenarios": ".registry",
    "score": ".results.run_report",
    "seat_links": ".launch.lobby",
    "experimenter_link": ".launch.lobby",
    "sit": ".console.seat_client",
    "sweep": ".api.sweeps.sweep",
    "watch": ".api.watch",
}


def __getattr__(name: str) -> object:
    # Loaded on use, because every node's process is forked from one that imports this package.
    if name not in _MODULE_OF:
        raise AttributeError(name)
    return getattr(import_module(_MODULE_OF[name], __name__), name)
