"""Reports in a real browser, comparisons, exports and sweeps."""

import csv
import signal
from xml.etree import ElementTree

import pytest
from live import sociobus, until, write_chats
from scipy import stats

from sociobus.simulations import InputError, Run, ask, export, report, run, sweep
from sociobus.simulations.api.sweeps.fingerprint import fingerprint
from sociobus.simulations.results.comparing.effects import Mean, Pair
from sociobus.simulations.results.formats.tables import spreadsheet_cell
from sociobus.simulations.scenario_loader import load

NASTY = '=cmd|"/c calc"!A1 <script>document.title="hacked"</script><img src="x.png"> the code is $7$'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("reports")


@pytest.fixture(scope="module")
def games(folder):
    settings = {"teams": 6, "games": 4}
    return [run("guessing", settings | {"policy": name}, out=folder / name) for name in ("adaptive", "optimal")]


@pytest.fixture(scope="module")
def nasty(folder):
    chats = write_chats(folder / "chats.csv", [("<b>Ann", "Bob", "Hi."), ("@Cy", "Bob", NASTY)])
    return ask(chats, "<b>Ann", "+What is the code? <i>", out=folder / "nasty")


@pytest.fixture
def opened(browser):
    """Opens a page, and checks that it asks for nothing but itself."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def open_page(path):
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page

    return open_page


def test_a_guessing_report_shows_the_five_patterns_and_every_saved_figure(games, opened):
    page, saved = opened(games[0].folder / "report.html"), list((games[0].folder / "figures").glob("*.svg"))
    patterns = page.locator("h2:text('five human patterns') ~ table").first.locator("tr")
    assert patterns.count() == 1 + 5
    assert all("Null: " in text for text in patterns.all_inner_texts()[1:])
    assert page.locator("figure .picture > svg").count() == len(saved) >= 6
    assert all(figure.bounding_box()["height"] > 150 for figure in page.locator("figure .picture > svg").all())
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved)


def test_an_asking_report_shows_plans_and_paths_and_keeps_text_as_text(nasty, opened):
    page = opened(nasty.folder / "report.html")
    text = page.inner_text("body")
    assert (NASTY in text, "Bob → <b>Ann" in text, "[+What is the code? <i>]" in text) == (True, True, True)
    assert page.locator("script, img, i").count() == 0
    assert page.locator("[marker-end='url(#carried)']").count() == 1


def test_a_comparison_pairs_the_games_of_each_team(games, folder, opened):
    text = opened(report(*games, out=folder / "both.html")).inner_text("body")
    effect = next(row for row in rows(folder / "both-tables/effects.csv") if row["measure"] == "attempts_capped")
    adaptive, optimal = (ended.frame("items").groupby("team").attempts.mean() for ended in games)
    expected = stats.ttest_rel(optimal, adaptive)
    low, high = expected.confidence_interval()
    assert [float(effect[column]) for column in ("low", "high", "p")] == pytest.approx([low, high, expected.pvalue])
    assert (f"{low:.3f} to {high:.3f}" in text, effect["clusters"], effect["paired"]) == (True, "6", "TRUE")


def test_a_run_has_the_same_intervals_in_a_comparison_as_in_its_own_export(games, folder):
    report(*games, out=folder / "same.html")
    means = {
        row["measure"]: row for row in rows(folder / "same-tables/means.csv") if row["run"] == games[0].folder.name
    }
    for measure in ("success", "attempts_capped"):
        compared = float(means[measure]["low"]), float(means[measure]["high"])
        assert compared == pytest.approx(games[0].summary.intervals[measure])


def test_an_interval_counts_a_cluster_as_one():
    values = {Pair(str(team), str(game)): float(team % 2) for team in range(6) for game in range(50)}
    low, high = Mean.of(values, is_share=True).interval
    assert high - low > 0.5  # 300 independent values would give about 0.11


def test_runs_of_different_studies_are_not_compared(games, nasty, folder):
    with pytest.raises(InputError, match="different studies"):
        report(games[0], nasty, out=folder / "mixed.html")


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_an_export_holds_no_formula_and_a_redacted_one_no_text(nasty):
    tables = {path.stem: rows(path) for path in export(nasty)}
    assert f"'{NASTY}" in [row["text"] for row in tables["messages"]]
    assert (tables["items"][0]["question"], tables["evidence"][0]["row"]) == ("'+What is the code? <i>", "2")
    assert not [
        text for table in tables.values() for row in table for text in row.values() if text.startswith((*"=+@",))
    ]
    redacted = export(nasty, redact=True)
    assert [len(rows(path)) for path in redacted] == [len(table) for table in tables.values()]
    assert not [path for path in redacted if "code" in path.read_text()]


@pytest.mark.parametrize(
    ("value", "written"), [(-3, -3), ("-3+A1", "'-3+A1"), (" =1", "' =1"), ("a=b", "a=b"), (None, None)]
)
def test_only_text_that_could_be_a_formula_is_changed(value, written):
    assert spreadsheet_cell(value) == written


SWEEP = """
scenario = "guessing"
seeds = [1, 2]
set = {teams = 2, games = 2, report = false}
grid = {policy = ["adaptive", "random"]}
"""


@pytest.mark.slow
def test_a_sweep_that_is_run_again_finishes_what_is_missing_and_says_what_it_skipped(tmp_path, launch):
    (file := tmp_path / "grid.toml").write_text(SWEEP)
    first = launch("sweep", file, "--out", out := tmp_path / "out", "--jobs", "1")
    until(lambda: sorted(Run(path.parent).status for path in out.glob("*/run.json"))[:1] == ["finished"])
    until(lambda: len(list(out.glob("*/run.json"))) > 1)
    first.process.send_signal(signal.SIGINT)
    assert (first.wait(), "again" in first.output) == (1, True)
    second = sociobus("sweep", file, "--out", out)
    assert (second.returncode, "Skipped policy=adaptive, seed 1: already finished." in second.stdout) == (0, True)
    results = rows(out / "results.csv")
    assert [(row["policy"], row["seed"], row["status"]) for row in results] == [
        (policy, seed, "finished") for seed in "12" for policy in ("adaptive", "random")
    ]
    assert float(results[1]["attempts_capped"]) == Run(out / results[1]["run"]).summary.metrics["attempts_capped"]
    assert {(row["items"], row["clusters"]) for row in rows(out / "means.csv") if row["measure"] == "success"} == {
        ("8", "4")
    }
    file.write_text(SWEEP.replace("[1, 2]", "[1]").replace('"random"]', '"optimal"]'))
    assert [skipped.info.scenario["policy"] for skipped in sweep(file, out=out).skipped] == ["adaptive"]
    file.write_text(SWEEP.replace("[1, 2]", "[1]").replace("games = 2", "games = 1"))
    assert sweep(file, out=out).skipped == []


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"random"', '"randm"', "Did you mean 'random'"),
        ("seeds", "seed", "Did you mean 'seeds'"),
        ('["adaptive", "random"]', '"random"', "list"),
    ],
)
def test_a_bad_sweep_is_refused_before_its_first_run(tmp_path, old, new, named):
    (file := tmp_path / "grid.toml").write_text(SWEEP.replace(old, new))
    with pytest.raises(InputError, match=rf"grid\.toml.*{named}"):
        sweep(file, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_knows_a_run_by_what_could_change_its_results(tmp_path):
    (prompt := tmp_path / "guess.txt").write_text("Guess.")
    models = {"a": {"model": "a"}}

    def known_as(**changes):
        return fingerprint(load("guessing", {"model": "a", "models": models, "prompts": tmp_path} | changes), {})

    first = known_as()
    assert first == known_as(models=models | {"b": {"model": "b"}}, report=False, description="", budget={"calls": 9})
    assert first not in (known_as(games=2), known_as(models={"a": {"model": "a", "temperature": 1}}))
    prompt.write_text("Guess well.")
    assert first != known_as()


@pytest.mark.parametrize(
    ("settings", "checks_count"), [({"model": "rules"}, False), ({"seats.tom-agent.model": "a"}, True)]
)
def test_checks_set_a_sweeps_runs_apart_only_where_a_model_is_used(settings, checks_count):
    names = {fingerprint(load("ask", settings | {"checks": checks}), {}) for checks in (True, False)}
    assert (len(names) == 2) == checks_count
