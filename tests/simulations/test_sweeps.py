"""What a sweep reports, what it keeps, and what it may spend."""

import csv
import shutil

import nbformat
import pytest
from live import sociobus
from locations import ROOT, STORED, SUPPORT
from nbclient import NotebookClient

from sociobus.simulations import InputError, Run, Sweep, Table, export, report, sweep
from sociobus.simulations.api.sweeps.grid import plan_sweep
from sociobus.simulations.results.formats.tables import write_latex

PLANTED = """
scenario = "rumour.toml"
seeds = 2
set = {report = false, nodes_per_process = 9}
grid = {louder = [false, true], colour = ["red", "=50%_blue"]}
"""


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    files = [*folder.glob("*.*"), *folder.glob("figures/*")]
    return {file.relative_to(folder): file.read_bytes() for file in files if file.name != "sweep.json"}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = shutil.copytree(SUPPORT / "rumour", tmp_path_factory.mktemp("planted") / "study")
    (folder / "rumour.toml").write_text('study = "rumour.py:Rumour"')
    (folder / "grid.toml").write_text(PLANTED)
    swept = sweep(folder / "grid.toml", out=folder.parent / "out")
    shutil.rmtree(folder)
    return swept


def test_a_planted_effect_is_reported_and_the_other_factor_is_not(planted, browser):
    louder, colour = planted.frame("effects").itertuples()
    assert (louder.factor, louder.level, louder.baseline, louder.verdict) == ("louder", "true", "false", "higher")
    assert (colour.factor, colour.verdict) == ("colour", "not shown")
    assert (3 < louder.low + 1 < 5 < louder.high + 1, colour.low < 0 < colour.high) == (True, True)
    page = browser.new_page()
    page.goto((planted.folder / "report.html").as_uri())
    text = page.inner_text("body")
    assert "Comparisons made: 2." in text
    assert [cell.inner_text() for cell in page.query_selector_all("tr.yes td")][:2] == ["Spread", "louder"]
    assert ("{" in text, str(planted.folder.parent) in text) == (False, False)


def test_another_baseline_turns_the_effect_round(planted, tmp_path):
    assert sociobus("report", planted.folder, "--baseline", "louder=true", "--out", tmp_path).returncode == 0
    turned = rows(tmp_path / "report-tables/effects.csv")[0]
    assert (turned["level"], turned["verdict"]) == ("false", "lower")
    assert float(turned["difference"]) == pytest.approx(-planted.frame("effects").difference[0])
    with pytest.raises(InputError, match=r"colour has no level 'green'\. It has: red, =50%_blue"):
        report(planted, baseline={"colour": "green"})
    with pytest.raises(InputError, match="Did you mean 'louder'"):
        report(planted, baseline={"loudr": True})


def test_its_export_has_the_seed_and_the_factors_in_every_table_and_files_for_a_paper(planted, tmp_path):
    names = {str(path.relative_to(tmp_path)) for path in export(planted.folder, tmp_path)}
    assert {"items.csv", "results.csv", "effects.csv", "effects.tex", "means.tex", "figures/spread.svg"} < names
    assert (tmp_path / "figures/spread.pdf").read_bytes().startswith(b"%PDF")
    items = rows(tmp_path / "items.csv")
    assert (len(items), list(items[0])[:4]) == (40, ["louder", "colour", "seed", "condition"])
    assert {row["colour"] for row in items} == {"red", "'=50%_blue"}
    assert r"colour & =50\%\_blue & red" in (tmp_path / "effects.tex").read_text()


def test_frames_and_graphs_of_a_sweep_and_of_its_runs_agree(planted):
    opened = Sweep.open(planted.folder)
    items = opened.frame("items")
    own = items[items.louder & (items.colour == "=50%_blue") & (items.seed == 1)]
    assert list(own.spread) == list(opened.runs[-1].frame("items").spread)
    name = opened.runs[-1].folder.name
    assert opened.graph().nodes[name, "teller-0"].items() >= {"role": "teller", "seed": 1, "louder": True}.items()
    assert (len(opened.graph()), "higher" in opened._repr_html_()) == (40, True)
    with pytest.raises(InputError, match="Did you mean 'items'"):
        opened.frame("item")


def test_a_set_factor_is_labelled_as_it_runs_and_a_changed_helper_makes_new_runs(rumour, tmp_path):
    (file := rumour.with_name("grid.toml")).write_text(PLANTED)
    runs = plan_sweep(file, {"colour": "green"}, [], tmp_path).runs
    assert [(planned.point["colour"], planned.scenario.colour) for planned in runs] == [("green", "green")] * 4
    rumour.with_name("rumour_words.py").write_text('QUESTION = "Another prompt."')
    assert plan_sweep(file, {"colour": "green"}, [], tmp_path).runs[0].run.folder != runs[0].run.folder


def test_latex_keeps_text_as_text(tmp_path):
    table = Table("t", ["name", "low", "high", "p"], [{"name": "[a] & \\b{c}\n~", "low": -1.0, "high": 2.0, "p": 1e-9}])
    row = write_latex(table, tmp_path).read_text().splitlines()[4]
    assert row == r"{[}a] \& \textbackslash{}b\{c\} \textasciitilde{} & $-$1.000 to 2.000 & \textless{}0.001 \\"


@pytest.fixture
def model_grid(rumour, server, monkeypatch):
    server.default = lambda body: {"words": "so they say"}
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    file = rumour.with_name("grid.toml")
    file.write_text('scenario = "rumour.toml"\nseeds = 2\nset = {people = 3, report = false, nodes_per_process = 9}')
    return file


@pytest.mark.slow
def test_running_it_again_with_other_flags_loses_nothing(model_grid, tmp_path):
    out = tmp_path / "out"
    sweep(model_grid, models=["a", "b"], out=out)
    before = contents(out)
    assert sweep(model_grid, models=["a", "b"], out=out).finished
    assert (contents(out), (out / "earlier").exists()) == (before, False)
    assert str(out / "earlier/1") in sociobus("sweep", model_grid, "--out", out).stdout
    assert (contents(out / "earlier/1"), len(rows(out / "results.csv"))) == (before, 2)
    assert set(Sweep.open(out / "earlier/1").frame("items").model) == {"a", "b"}


@pytest.mark.slow
def test_one_budget_holds_for_all_its_runs_and_models(model_grid, server, tmp_path):
    options = {"models": ["a", "b"], "out": tmp_path / "out"}
    stopped = sweep(model_grid, budget={"calls": 7}, **options)
    assert (stopped.finished, len(server.requests)) == (False, 7)
    assert "the sweep's budget.calls = 7 is spent" in stopped.runs[-1].info.reason
    assert "has not ended, and is left out" in (stopped.folder / "report.html").read_text()
    assert (sweep(model_grid, budget={"calls": 7}, **options).finished, len(server.requests)) == (False, 7)
    assert sweep(model_grid, budget={"calls": 20}, **options).finished
    with pytest.raises(InputError, match=r"budget\.cost needs input_price"):
        sweep(model_grid, models=["c"], out=tmp_path / "other", budget={"cost": 1})


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_stored_sweep_opens_with_its_patterns_pooled_over_seeds(tmp_path, version):
    shutil.unpack_archive(STORED / f"{version}-sweep.zip", tmp_path)
    before = (tmp_path / "results.csv").read_bytes()
    assert "Division of labour" in report(tmp_path).read_text()
    kept = tmp_path / "earlier/1" if version == "v1" else tmp_path
    assert (kept / "results.csv").read_bytes() == before
    opened = Sweep.open(tmp_path)
    assert list(opened.frame("patterns").policy) == ["adaptive"] * 5 + ["optimal"] * 5
    assert set(opened.frame("by_game").teams) == {2}
    assert Run(opened.runs[0]).graph().number_of_edges() == 3


@pytest.mark.slow
def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/analysis.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert ("95% interval" in pages, "Comparisons made" in pages) == (True, True)
    assert any("image/png" in data for data in shown)
