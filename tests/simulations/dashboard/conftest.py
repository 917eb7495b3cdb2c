"""A finished run, and its dashboard."""

import pytest
from pages import served

from sociobus.simulations import run


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    return run("ask", {"report": False}, out=tmp_path_factory.mktemp("dashboard") / "run")


@pytest.fixture(scope="module")
def address(ended):
    with served(ended) as printed:
        yield printed
