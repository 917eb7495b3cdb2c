"""A large run by groups: the grouping, and the dashboard and the report of a small run that passes for large."""

import json
import shutil
import urllib.error
import urllib.request

import networkx as nx
import pytest
from accessibility import DESKTOP, PHONE, scrolls_sideways, serious_violations
from pages import NASTY, served
from playwright.sync_api import expect

from sociobus.broker.signals import Neighbour, Peer
from sociobus.simulations import InputError, Run, report, run
from sociobus.simulations.dashboard.groups.traffic import Traffic
from sociobus.simulations.results import run_report
from sociobus.simulations.results.groups.grouping import THRESHOLD_VARIABLE, Grouping, threshold
from sociobus.simulations.studies.discussion.analysis.in_words import describe_people

PEOPLE = 24
LOWERED = {THRESHOLD_VARIABLE: "8"}


def grouping_of(graph):
    return Grouping({str(node): "person" for node in graph}, [(str(one), str(other)) for one, other in graph.edges])


@pytest.mark.parametrize(
    "graph", [nx.watts_strogatz_graph(6000, 4, 0.1, seed=0), nx.star_graph(6000), nx.empty_graph(6000)]
)
def test_every_node_is_in_one_small_group_and_every_edge_is_counted_once(graph):
    grouping = grouping_of(graph)
    smallest = [group for group in grouping.by_id.values() if not group.parts]
    assert sorted(int(node) for group in smallest for node in group.members) == sorted(graph)
    assert all(0 < len(group.members) <= 120 for group in smallest)
    assert max(len(group.parts) for group in grouping.by_id.values()) == 36
    assert sum(pairs.total() for pairs in grouping.edges.between.values()) == len(graph.edges)
    part = grouping.whole.parts[3]
    members = [int(node) for node in part.members]
    assert grouping.edges.inside[part.id] == len(graph.subgraph(members).edges)
    assert grouping.edges.leaving[part.id] == nx.cut_size(graph, members)


def test_most_edges_of_a_small_world_stay_inside_a_group():
    grouping = grouping_of(nx.watts_strogatz_graph(6000, 4, 0.1, seed=0))
    assert grouping.edges.between[""].total() < 0.3 * grouping.edges.inside[""]


def test_teams_stay_whole_though_they_share_a_model():
    roles = {f"{team}-{seat}": "player" for seat in range(4) for team in range(1001)}
    edges = [(f"{team}-0", f"{team}-{seat}") for team in range(1001) for seat in range(1, 4)]
    grouping = Grouping(roles | {"llm": "model"}, edges + [(node, "llm") for node in roles])
    assert all(grouping.homes[one] is grouping.homes[other] for one, other in edges)


def test_a_node_that_joins_leaves_the_other_groups_as_they_are():
    grouping = grouping_of(nx.cycle_graph(500))
    before = {node: group.id for node, group in grouping.homes.items()}
    grouping.admit("visitor", "guest")
    grouping.connect("visitor", "7")
    assert {node: group.id for node, group in grouping.homes.items()} == before | {"visitor": "late"}
    assert grouping.edges.leaving["late"] == 1


def test_a_threshold_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv(THRESHOLD_VARIABLE, "many")
    with pytest.raises(InputError, match=THRESHOLD_VARIABLE):
        threshold()


def test_a_group_of_people_is_summed_up_by_its_mean_or_its_commonest_choice():
    numbers = {"ann": [0.0, 0.5], "bo": [1.0, None]}
    assert describe_people(numbers, ["ann", "bo", "llm"]) == "Positions: mean 0.5 (0 to 1) → mean 0.5 (0.5 to 0.5)."
    assert [describe_people(numbers, [node]) for node in ("bo", "llm")] == ["1 → none", ""]
    choices = {"ann": ["yes", "no"], "bo": ["yes", "no"]}
    assert describe_people(choices, ["ann", "bo"]) == 'Positions: 100% "yes" → 100% "no".'


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    settings = {
        "network": {"kind": "watts_strogatz", "n": PEOPLE, "k": 4, "p": 0.1},
        "rounds": 7,
        "nodes_per_process": PEOPLE,
        "recorders": 2,
        "report": False,
    }
    return run("discussion", settings, out=tmp_path_factory.mktemp("groups") / "run")


@pytest.fixture(scope="module")
def address(ended):
    with served(ended, **LOWERED) as printed:
        yield printed


@pytest.fixture
def page(browser):
    opened = browser.new_page(viewport=DESKTOP)
    problems = []
    opened.on("pageerror", lambda error: problems.append(error))
    yield opened
    opened.close()
    assert problems == []


def get(address, path, query=""):
    with urllib.request.urlopen(f"{address.replace('/?', f'/{path}?')}&{query}") as response:
        return json.load(response)


def expect_usable(page):
    assert serious_violations(page) == []
    assert not scrolls_sideways(page)


@pytest.mark.slow
@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_keyboard_goes_down_from_the_groups_to_a_message(ended, address, page, size):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size(size)
    page.goto(address)
    sent = [message for message in ended.trace() if "/in/" in message.topic]
    totals = f"24 nodes (24 participant), with 48 edges and {len(sent)} messages between them."
    expect(page.locator("#totals")).to_have_text(totals)
    expect_usable(page)

    page.get_by_role("link", name="Group 2").press("Enter")
    expect(page.get_by_role("heading", name="Group 2")).to_be_focused()
    expect_usable(page)
    member = page.get_by_role("region", name="Members").get_by_role("link").first
    node = member.inner_text()
    member.press("Enter")
    expect(page.get_by_role("heading", name=f"Node {node}")).to_be_focused()
    neighbours = page.get_by_role("region", name="Neighbours").get_by_role("link")
    assert sorted(neighbours.all_inner_texts()) == ended.world.neighbours(node)

    page.get_by_role("link", name="Last messages").press("Enter")
    expect(page.get_by_role("link", name="First messages")).to_be_visible()
    statement = page.get_by_role("link", name="statement", exact=True).last
    statement.press("Enter")
    expect(page.locator("#opened")).to_be_focused()
    expect(page.locator("#opened")).to_contain_text('"round": 7')
    expect(page.locator("#opened")).to_contain_text("Caused by")
    expect_usable(page)
    page.keyboard.press("Escape")
    expect(statement).to_be_focused()
    assert not [url for url in asked if "/news" in url or "/panel.js" in url]


def test_the_search_finds_a_node_and_no_recorder(address, page):
    page.goto(address)
    headings = {"17": "Node 17", "recorder": "0 nodes with “recorder” in the id", NASTY: NASTY}
    for text, heading in headings.items():
        page.fill("#find", text)
        page.press("#find", "Enter")
        expect(page.locator("h2")).to_contain_text(heading)
    page.go_back()
    page.go_back()
    expect(page.locator("h2")).to_have_text("Node 17")


@pytest.mark.slow
def test_the_page_follows_a_growing_trace_and_an_idle_poll_has_no_view(ended, page, tmp_path):
    copy = Run(shutil.copytree(ended.folder, tmp_path / "run"))
    last = next(copy.trace("statement")).model_copy(update={"kind": "say", "body": {"text": NASTY}})
    with served(copy, **LOWERED) as address:
        page.goto(f"{address}#node={last.sender}&messages=50")
        expect(page.locator("h2")).to_have_text(f"Node {last.sender}")
        with (copy.folder / "trace.jsonl").open("a") as trace:
            trace.write(f"damaged\n{last.model_dump_json()}\n")
        expect(page.get_by_role("region", name="Messages")).to_contain_text(NASTY)
        expect(page.locator("#trouble")).to_contain_text("left out: 1")
        version = get(address, "view")["version"]
        assert set(get(address, "view", f"version={version}")) == {"run", "version"}


def test_a_view_of_nothing_is_named_and_a_bad_one_refused(address):
    assert get(address, "view", "node=recorder-2")["missing"] == "This run has no node 'recorder-2'."
    assert "no such message" in get(address, "view", "node=3&message=1")["missing"]
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        get(address, "view", "node=3&messages=-1")
    refusal.value.close()


def test_the_whole_run_can_still_be_asked_for_and_has_no_recorder(address, page):
    page.goto(f"{address}&whole")
    expect(page.locator("#viewer option")).to_have_count(PEOPLE + 1)
    expect(page.locator("#study")).to_contain_text("After round 7")


@pytest.mark.slow
def test_the_report_goes_down_from_the_groups_to_each_person(ended, page, tmp_path, monkeypatch):
    assert "by group" not in report(ended, out=tmp_path / "small.html").read_text()
    monkeypatch.setenv(THRESHOLD_VARIABLE, "8")
    page.set_viewport_size(PHONE)
    page.goto(report(ended, out=tmp_path / "large.html").as_uri())
    page.get_by_text("Group 1", exact=True).click()
    expect(page.locator(".members").first).to_be_visible()
    lines = "\n".join(page.locator(".members").all_text_contents()).splitlines()
    people = [(item["node"], item["positions"]) for item in ended.summary.items]
    assert sorted(lines) == sorted(f"{node}: {own[0]} → {own[-1]}" for node, own in people)
    expect_usable(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "settings", "words"),
    [
        ("guessing", {"teams": 2, "games": 1}, "The first 1 of 2 games."),
        ("ask", {}, "the first 1 of 3 questions."),
    ],
)
def test_the_lists_of_a_large_report_end_and_say_where_the_rest_is(tmp_path, monkeypatch, scenario, settings, words):
    played = run(scenario, settings | {"report": False, "nodes_per_process": 20}, out=tmp_path / "run")
    monkeypatch.setenv(THRESHOLD_VARIABLE, "4")
    monkeypatch.setattr(run_report, "MOST_LISTED", 1)
    text = report(played).read_text()
    assert words in text
    assert "The nodes, by group" in text


def test_a_guest_that_joins_is_in_the_late_group_beside_its_host(ended, tmp_path):
    notice = Neighbour(node="visitor", peer=Peer(role="guest"), number=1)
    order = next(message for message in ended.trace() if "/control/" in message.topic)
    changes = {"topic": f"sociobus/{ended.info.id}/control/7", "kind": notice.kind, "body": notice.model_dump()}
    (tmp_path / "trace.jsonl").write_text(order.model_copy(update=changes).model_dump_json() + "\n")
    grouping = grouping_of(nx.cycle_graph(500))
    Traffic(tmp_path / "trace.jsonl", grouping).read_more(10)
    assert grouping.by_id["late"].members == ["visitor"]
    assert list(grouping.graph["visitor"]) == ["7"]
