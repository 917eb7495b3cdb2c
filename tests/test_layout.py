"""The design that the folders show: which package may import which, with no circle, and none too large to take in."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

import networkx as nx
import pytest
from locations import ROOT

from sociobus.simulations.registry import STUDIES

# Each part may import the parts above it, and none below. A module belongs to the longest name that it starts with.
PARTS = [
    "broker",
    "agents",
    "agents.people",
    "agents.asking",
    "agents.guessing",
    "agents.collaboration",
    "agents.discussion",
    "simulations.errors",
    "simulations.interruptions",
    "simulations.inputs",
    "simulations.run_formats",
    "simulations.run_folder",
    "simulations.recorder",
    "simulations.scenario",
    "simulations.networks",
    "simulations.cast",
    "simulations.scores",
    "simulations.expected_use",
    "simulations.study",
    "simulations.registry",
    "simulations.scenario_loader",
    "simulations.keeping",
    "simulations.results",
    "simulations.runners",
    "simulations.recording",
    "simulations.launch",
    "simulations.packs",
    "simulations.console",
    "simulations.studies",
    "simulations.dashboard",
    "simulations.api",
    "simulations.stack",
    "simulations.cli",
    "simulations",
]
MOST_MODULES = 12


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


SOURCES = {
    module_name(path): path for top in ("broker", "agents", "simulations") for path in (ROOT / top).rglob("*.py")
}


def imports_of(module):
    """Whatever the module imports, even in a function or only for types: ours by module, and others by package."""
    folder = SOURCES[module].relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(SOURCES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            start = folder[: len(folder) - node.level + 1]
            home = ".".join(filter(None, [*start, node.module]))
            for alias in node.names:
                yield f"{home}.{alias.name}" if f"{home}.{alias.name}" in SOURCES else home


IMPORTS = sorted({(module, imported) for module in SOURCES for imported in imports_of(module)})
OURS = [(module, imported) for module, imported in IMPORTS if imported in SOURCES]


def rank(module):
    if module.endswith(".__main__"):  # a program, which nothing imports
        return len(PARTS)
    return PARTS.index(max((part for part in PARTS if f"{module}.".startswith(f"{part}.")), key=len))


def test_each_part_imports_only_the_parts_that_it_may():
    assert [(module, imported) for module, imported in OURS if rank(imported) > rank(module)] == []


def test_no_import_goes_in_a_circle():
    assert [group for group in nx.strongly_connected_components(nx.DiGraph(OURS)) if len(group) > 1] == []


def test_only_a_study_imports_that_study():
    for module, imported in OURS:
        assert set(imported.split(".")) & set(STUDIES) <= set(module.split(".")), module


def test_a_scorer_uses_nothing_from_a_policy_that_it_scores():
    graph = nx.DiGraph(OURS)
    scorers = [module for module in graph if re.match(r"simulations\.studies\.\w+\.analysis\.", module)]
    assert scorers
    for scorer in scorers:
        policies = [used for used in nx.descendants(graph, scorer) if re.search(r"\.baselines|policy$", used)]
        assert [nx.shortest_path(graph, scorer, policy) for policy in policies] == []


@pytest.mark.parametrize("library", ["aiomqtt", "amqtt", "openai"])
def test_each_outside_protocol_is_imported_in_one_module(library):
    assert len([module for module, imported in IMPORTS if imported == library]) == 1


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["pandas"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    outside = {imported for _, imported in IMPORTS} - set(SOURCES) - sys.stdlib_module_names
    providers = packages_distributions()
    assert {providers[package][0].lower().replace("_", "-") for package in outside} - declared == set()


def test_no_folder_has_too_many_modules_to_take_in():
    sizes = Counter(path.parent for path in SOURCES.values() if not path.name.startswith("__"))
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}
