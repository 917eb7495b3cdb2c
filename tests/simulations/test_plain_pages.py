"""Reports and the dashboard for a reader who has not seen the docs, on a phone or with a screen reader."""

import functools
import re

import pytest
from accessibility import DESKTOP, PHONE, scrolls_sideways, serious_violations
from bs4 import BeautifulSoup
from pages import NASTY, served
from playwright.sync_api import expect

from sociobus.simulations import MetricName, Page, Run, Summary, report, run, score
from sociobus.simulations.registry import BUNDLED, study_named, study_of
from sociobus.simulations.results.formats.metric_names import name_of
from sociobus.simulations.results.formats.sentences import listed, percent, rounded
from sociobus.simulations.results.opening import findings_of
from sociobus.simulations.studies.discussion.analysis.scoring import SHARES
from sociobus.simulations.studies.guessing.analysis.model_labels import CODES

SMALL = {"guessing": {"teams": 6, "games": 3}, "travel": {"tasks": 3}, "analysis": {"tasks": 2}}
ONE_OF_EACH_STUDY = ["ask", "guessing", "travel", "hidden-profile"]

OWN_STUDY = """
from sociobus.agents import Agent, Result
from sociobus.simulations import MetricName, Scores, Study

class Counter(Agent):
    def agenda(self, phase):
        return {"jar": self.count}

    async def count(self, talk):
        talk.log(Result(outcome={}))

class Beans(Study):
    metric_names = {"miss": MetricName("Beans off", %r)}

    def cast(self, scenario, cast):
        cast.seat("ann", "counter", Counter, {})
        cast.item("jar", owner="ann")

    def score(self, run, outcomes):
        return Scores([{"id": "jar"}], {"miss": 9.5, "worst_miss": 1234.5, "unknown": None})
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Runs a bundled scenario, once for the whole module."""

    @functools.cache
    def ran(scenario, **settings):
        small = SMALL.get(scenario, {}) | {"nodes_per_process": 30}
        return run(scenario, small | settings, out=tmp_path_factory.mktemp("plain") / settings.get("policy", scenario))

    return ran


def text_of(path, selector):
    found = BeautifulSoup(path.read_text(), "html.parser").select(selector)
    return " ".join(" ".join(element.get_text(" ") for element in found).split())


def check_report(page, path):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        page.goto(path.as_uri())
        expect(page.locator("#setup")).to_be_in_viewport(ratio=1)
        expect(page.locator("#findings b")).to_be_in_viewport(ratio=1)
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert (serious_violations(page), scrolls_sideways(page)) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", BUNDLED)
def test_every_metric_of_a_bundled_scenario_has_a_name_and_a_meaning_in_its_report(ran, scenario):
    ended = ran(scenario)
    study = study_of(ended)
    measures = {key for observation in study.observations(ended, ended.summary) for key in observation.measures}
    assert len(ended.summary.metrics) > 5
    assert [key for key in {*ended.summary.metrics, *measures} if not name_of(key, study).meaning] == []
    shown = text_of(ended.folder / "report.html", ".metrics")
    named = {key: name_of(key, study) for key in (key.rpartition(".")[2] for key in ended.summary.metrics)}
    assert [key for key, one in named.items() if f"{one.name} {key} {one.meaning}" not in shown] == []


def test_the_metrics_that_only_some_settings_give_have_names_too():
    of_a_judge = [f"{code}_{label}" for code, labels in CODES.items() for label in labels]
    of_numbers = ["mean_before", "mean_after", "deviation_before", "deviation_after", "rounds_to_takeover"]
    wanted = {
        "guessing": [*of_a_judge, "failed_model_replies"],
        "discussion": [*SHARES, *of_numbers],
        "collaboration": ["utility", "scored", "without_a_task"],
    }
    for name, keys in wanted.items():
        study = study_named(name)
        assert [key for key in keys if not name_of(key, study).meaning] == []
        assert len({named.name for named in study.metric_names.values()}) == len(study.metric_names)


@pytest.mark.slow
def test_the_opening_sentences_agree_with_the_summary(ran):
    def opening(scenario):
        return text_of(ran(scenario).folder / "report.html", ".opening")

    assert re.search("2 people asked 3 questions.*no language model.*3 of 3 questions got an answer", opening("ask"))
    solved = [len(item["guesses"]) for item in ran("guessing").summary.items if item["solved"]]
    assert "6 teams played 18 games" in opening("guessing")
    assert f"{len(solved)} of 18 games ended on the target, in {sum(solved) / len(solved):.3g} " in opening("guessing")
    assert f"{ran('travel').summary.metrics['selective.final']:.2f} for selective" in opening("travel")
    right = ran("hidden-profile").summary.metrics
    sentence = f"{right['accuracy_after']:.0%} had the right answer, against {right['accuracy_before']:.0%} before"
    assert sentence in opening("hidden-profile")
    assert "Used in the answer: Priya: I've booked" in text_of(ran("ask").folder / "report.html", "details")


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ONE_OF_EACH_STUDY)
def test_a_report_opens_with_its_findings_and_has_no_serious_violation(ran, browser, scenario):
    check_report(browser.new_page(), ran(scenario).folder / "report.html")


@pytest.mark.slow
def test_a_comparison_names_its_measures_and_says_what_differs(ran, browser, tmp_path):
    adaptive = ran("guessing")
    random = ran("guessing", policy="random")
    path = report(adaptive, random, out=tmp_path / "both.html")
    check_report(browser.new_page(), path)
    more = random.summary.metrics["attempts_capped"] - adaptive.summary.metrics["attempts_capped"]
    assert f"Attempts per game: higher with run = random than with guessing, by {more:.3g}" in text_of(
        path, "#findings"
    )
    assert "Games solved success The share of games" in text_of(path, "#measures")
    assert "\nattempts_capped," in (tmp_path / "both-tables/effects.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ONE_OF_EACH_STUDY)
def test_the_dashboard_has_no_serious_violation(ran, browser, scenario):
    page = browser.new_page()
    with served(ran(scenario)) as address:
        for size in (PHONE, DESKTOP):
            page.set_viewport_size(size)
            page.goto(address)
            expect(page.locator("#status")).to_have_text("finished")
            expect(page.locator("#study .lead").first).to_be_visible()
            assert (serious_violations(page), scrolls_sideways(page)) == ([], False)
            page.select_option("#viewer", index=1)
            page.locator(".message").last.click()
            expect(page.locator("#detail pre")).to_contain_text("{")
            expect(page.locator("#detail")).to_be_in_viewport()
            assert (serious_violations(page), scrolls_sideways(page)) == ([], False)


@pytest.mark.slow
def test_a_viewer_is_not_shown_who_is_committed_or_a_sum_that_it_was_not_told(ran, browser, tmp_path):
    page = browser.new_page(viewport=PHONE)
    settings = {"minority": {"share": 0.5, "position": "Yes"}, "rounds": 1, "nodes_per_process": 30, "report": False}
    talked = run("discussion", settings, out=tmp_path / "talked")
    committed = {item["node"] for item in talked.summary.items if item["committed"]}
    viewer = next(one for one, other in talked.world.edges if one not in committed and other in committed)
    with served(talked) as address:
        page.goto(address)
        expect(page.locator("#study rect.person")).to_have_count(len(committed))
        page.select_option("#viewer", viewer)
        expect(page.locator("#study")).to_contain_text("knows only the positions")
        expect(page.locator("#study rect.person")).to_have_count(0)
    with served(ran("guessing", sees="none", teams=1, games=1)) as address:
        page.goto(address)
        page.select_option("#viewer", "t1-p1")
        expect(page.locator("#study")).to_contain_text(re.compile(r"\d \+ \?: "))


@pytest.mark.slow
def test_the_panel_marks_a_number_that_was_filled_in_for_a_player(browser, server, tmp_path):
    server.default = lambda _: "no guess"
    seats = {"t1-p1": {"model": "rules"}, "t1-p2": {"model": "rules"}}
    small = {"teams": 1, "games": 1, "max_attempts": 2, "seats": seats, "report": False}
    played = run("guessing", server.settings() | small, out=tmp_path / "run")
    [item] = played.summary.items
    first, second, filled_in = item["guesses"][-1]
    assert {fallback["seat"] for fallback in item["fallbacks"]} == {3}
    page = browser.new_page(viewport=PHONE)
    with served(played) as address:
        page.goto(address)
        for viewer in ("", "t1-p1"):
            page.select_option("#viewer", viewer)
            expect(page.locator("#study")).to_contain_text(f"{first} + {second} + ({filled_in}) = ")
            expect(page.locator("#study rect", has_text="filled in")).to_have_count(len(item["fallbacks"]))


def test_a_study_of_ones_own_names_its_metrics_or_falls_back_on_their_keys(tmp_path):
    (tmp_path / "beans.py").write_text(OWN_STUDY % NASTY)
    (tmp_path / "beans.toml").write_text('study = "beans.py:Beans"\n')
    path = run(tmp_path / "beans.toml", out=tmp_path / "run").folder / "report.html"
    assert "1 agent took part (1 as counter), with 1 result." in text_of(path, "#setup")
    assert text_of(path, "#findings") == "What was found Beans off: 9.5. Worst miss: 1,234."
    assert f"Beans off miss {NASTY} 9.500 Worst miss worst_miss 1234.500" in text_of(path, ".metrics")
    assert list(Run(path.parent).summary.metrics) == ["miss", "worst_miss", "unknown"]


def test_recorded_data_gets_an_opening_too(tmp_path):
    (tmp_path / "class.csv").write_text("round,agent_1,agent_2\n1,10,5\n2,11,8\n")
    score("guessing", tmp_path / "class.csv", out=tmp_path / "out")
    opening = text_of(tmp_path / "out/report.html", ".opening")
    assert re.search("scored from class.csv. 1 team played 1 game.*1 of 1 game ended.*too little data", opening)


def test_a_groups_metric_takes_the_name_of_the_metric_and_no_value_is_no_finding():
    study = study_named("collaboration")
    final = study.metric_names["final"]
    assert name_of("gpt-4.1.final", study) == MetricName(f"{final.name} (gpt-4.1)", final.meaning)
    empty = Summary(status="stopped", scenario="", seed=0, metrics={"final": None}, items=[])
    assert findings_of(Page(), study, empty) == ["No metric has a value."]


def test_rounding_never_turns_some_into_none_or_all():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "under 1%", "50%", "over 99%", "100%"]
    assert [rounded(value) for value in (0.00123, -6.1, 99.99, 12345.6)] == ["0.00123", "-6.1", "100", "12,346"]
    assert [listed("abcdefghij"[:count]) for count in (1, 3, 10)] == [
        "a",
        "a, b and c",
        "a, b, c, d, e, f, g and 3 more",
    ]
