"""The flags of `run` and `ask` that are short for a scenario's keys."""

import pytest
from typer.testing import CliRunner

from sociobus.simulations.api import run as running
from sociobus.simulations.api.sweeps.fingerprint import fingerprint
from sociobus.simulations.cli import app
from sociobus.simulations.scenario_loader import load


class ReachedTheCast(Exception):
    """Holds the scenario that would have been run."""


@pytest.mark.parametrize("command", [["run"], ["ask", "chats.csv", "--as", "Ann", "Well?"]], ids=["run", "ask"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], (1, False)),
        (["--recorders", "4", "--shared-login"], (4, True)),
        (["--set", "recorders=2", "--set", "shared_login=true"], (2, True)),
    ],
)
def test_a_flag_sets_its_key_and_leaves_it_alone_when_it_is_not_given(command, flags, expected, monkeypatch):
    def stop(scenario):
        raise ReachedTheCast(scenario)

    monkeypatch.setattr(running, "build_cast", stop)
    with pytest.raises(ReachedTheCast) as reached:
        CliRunner().invoke(app, [*command, *flags], catch_exceptions=False)
    [scenario] = reached.value.args
    assert (scenario.recorders, scenario.shared_login) == expected


def test_a_sweep_keeps_its_runs_under_more_recorders_unless_its_grid_varies_them():
    one = load("guessing", {})
    four = load("guessing", {"recorders": 4, "shared_login": True})
    assert fingerprint(one, {}) == fingerprint(four, {})
    assert fingerprint(one, {"recorders": 1}) != fingerprint(four, {"recorders": 4})
