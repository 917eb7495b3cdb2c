"""Collaboration with real brokers, processes and browsers."""

import csv
import json
import re
import subprocess
from collections import Counter, defaultdict

import pytest
from chaos import disturb
from collaborating import Ignorer, Pesterer, broken_promises, collaborator
from fake_model import by_chance
from live import COMMAND
from locations import SUPPORT
from pages import NASTY, arrive, kill_the_lobby, links_of, served
from playwright.sync_api import expect

from sociobus.agents.collaboration.briefings import STRATEGIES
from sociobus.simulations import export, run
from sociobus.simulations.studies.collaboration.analysis.curves import curve_of

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The four agents, and two that behave badly."""
    seats = {
        f"{kind.__name__.lower()}-agent": {"agent": f"{SUPPORT / 'collaborating.py'}:{kind.__name__}"}
        for kind in (Ignorer, Pesterer)
    }
    settings = {"tasks": 10, "agent": [*STRATEGIES, "ignorer", "pesterer"], "seats": seats}
    return run("travel", settings, out=tmp_path_factory.mktemp("collaboration") / "run")


def assert_that_collaboration_pays(summary):
    metrics = summary.metrics
    assert min(metrics["selective.final"], metrics["one-stage.final"]) >= 0.9
    assert summary.details["agents"]["selective"]["curve"]["lift"]["interval"][0] > 0
    assert all(metrics[f"selective.{name}"] < metrics[f"one-stage.{name}"] for name in ("rounds", "words_written"))


def test_each_curve_gets_its_class_and_collaboration_pays(compared):
    shapes = {agent: about["shape"] for agent, about in compared.summary.details["agents"].items()}
    assert shapes == dict.fromkeys(STRATEGIES, "ideal") | {
        "autonomous": "autonomous",
        "ignorer": "futile",
        "pesterer": "early stop",
    }
    assert (compared.status, compared.summary.problems, broken_promises(compared)) == ("finished", [], [])
    assert_that_collaboration_pays(compared.summary)


def test_a_lift_that_few_tasks_cannot_show_is_not_called_futile(compared):
    (item, *_) = [item for item in compared.summary.items if item["agent"] == "two-stage"]
    items = [item | {"utility": [0.5, final], "progress": [4, 4]} for final in (0.5, 0.9, 0.7)]
    assert curve_of(items, [], patience=None).shape == "unclear"


def test_a_hidden_preference_reaches_the_agent_only_through_the_humans_words(compared):
    trace, key = list(compared.trace()), compared.world.key
    for node in compared.info.nodes:
        content = json.loads((compared.node(node) / "briefing.json").read_text())["content"]
        assert ("budget" in json.dumps(content)) == (node.endswith("human") and node != "autonomous-human"), node
    for name, seating in key["items"].items():
        agent, wishes = f"{seating['agent']}-agent", key["tasks"][seating["task"]]["answer"]["wishes"]
        assert compared.world.neighbours(agent) == [seating["workspace"]]
        own = [message for message in trace if message.conversation == name]
        inbox = [message.body for message in own if message.to == agent]
        words = [
            message.body["text"] for message in own if message.sender == seating["human"] and message.kind == "say"
        ]
        heard = [body["text"] for body in inbox if body.get("by") == "human"]
        assert heard in (words, words[:-1])  # the task may have ended first
        # Apart from those words it is told the request, what its own actions gave, and nudges.
        assert {body.get("by") for body in inbox} <= {None, "human", "agent", "workspace"}
        assert f"{wishes['budget']:,.0f}" not in str([body for body in inbox if body.get("by") in (None, "workspace")])
        said, said_by_then = "", {}  # the trace orders each edge, and only causes order a log against one
        for message in own:
            if message.to == agent:
                said += message.body["text"] if message.body.get("by") == "human" else ""
                said_by_then[message.id] = said
        for message in own:
            if message.kind == "scratchpad" and "budget" in message.body["text"]:
                assert f"${wishes['budget']:,.0f}" in said_by_then[message.cause]
    notes = {
        agent: [m.body["text"] for m in trace if m.kind == "scratchpad" and m.sender == f"{agent}-agent"]
        for agent in STRATEGIES
    }
    assert "budget" in str(notes["one-stage"])
    assert all(note.startswith("cities to consider") for note in notes["autonomous"])


def test_the_report_has_every_figure_and_the_export_every_round(compared):
    names = {
        "utility-by-round",
        "utility-by-words",
        "humans-still-there",
        "utility-by-tolerance",
        "agent-and-human-effort",
    }
    assert {path.stem for path in compared.folder.glob("figures/*.svg")} == names
    assert "pesterer: early stop" in (compared.folder / "report.html").read_text()
    files = {path.stem: path.read_text() for path in export(compared, redact=True)}
    rounds = [float(row["utility"]) for row in csv.DictReader(files["rounds"].splitlines())]
    assert rounds == [value for item in compared.summary.items for value in item["utility"]]
    assert not any("lucky" in text for text in files.values())


@pytest.mark.slow
def test_the_panel_shows_the_chat_the_editor_and_a_curve_that_grows_and_that_no_member_sees(compared, browser):
    with served(compared) as address:
        page = browser.new_page()
        page.goto(address)
        expect(page.locator("#status")).to_have_text("finished")  # until then the panes grow under the pointer
        expect(page.locator("#study .lead")).to_have_text("ignorer.9")
        page.locator("#study .tiles button", has_text="one-stage").click()
        (item,) = [item for item in compared.summary.items if (item["agent"], item["task"]) == ("one-stage", "9")]
        curve = page.locator("#study svg[role=img]")
        expect(page.locator("#study .lead")).to_have_text("one-stage.9")
        expect(curve).to_have_attribute(
            "aria-label", f"Utility by round: {', '.join(f'{u:.2f}' for u in item['utility'])}"
        )
        expect(page.locator("#study .said.human")).to_have_count(len(item["utility"]) - 1)
        expect(page.locator("#study .editor")).to_contain_text("Accommodation:")
        begun = next(n for n, m in enumerate(compared.trace()) if (m.conversation, m.kind) == ("one-stage.9", "say"))
        page.locator("input[type=range]").fill(str(begun + 1))
        expect(curve).to_have_attribute("aria-label", "Utility by round: 0.00")
        page.select_option("#viewer", "one-stage-human")
        expect(page.locator("#study")).to_contain_text("sees no score")


def test_models_take_every_seat_and_the_human_writes_with_one_fact_in_sight(tmp_path, server):
    server.default = collaborator
    settings = server.settings() | {
        "human_model": "fake",
        "persona": "edits",
        "tasks": 2,
        "max_actions": 8,
        "report": False,
    }
    ended = run("analysis", settings, out=tmp_path / "run")
    assert (ended.status, broken_promises(ended), ended.summary.metrics["failed_model_replies"]) == ("finished", [], 0)
    prompts = [(m.sender, m.body["reply_schema"], m.body["messages"][1]["content"]) for m in ended.trace("prompt")]
    steps = {
        agent: {schema["title"] for node, schema, _ in prompts if node == f"{agent}-agent"} for agent in STRATEGIES
    }
    usual = {"Step", "Outline", "Draft"}
    assert steps == dict.fromkeys(STRATEGIES, usual) | {"two-stage": {"Intent", *usual}}
    for node, schema, prompt in prompts:
        if node == "autonomous-agent" or (node == "selective-agent" and "The editor:\n(empty)" in prompt):
            assert "message" not in json.dumps(schema)
        assert ("What only you know" in prompt) == (schema["title"] == "Choice")
    assert any(schema["title"] == "Words" for _, schema, _ in prompts)


def test_a_guided_model_plans_only_with_what_its_searches_found_and_drafts_again_after_feedback(tmp_path, server):
    server.default = by_chance
    settings = {"agent": ["autonomous", "selective"], "tasks": 2, "max_actions": 16, "report": False}
    ended = run("travel", server.settings() | settings | {"nodes_per_process": 6}, out=tmp_path / "run")
    assert (ended.status, broken_promises(ended)) == ("finished", [])
    assert all(item["utility"][0] > 0 and not item["unread"] for item in ended.summary.items)
    found = defaultdict(str)
    drafts = Counter()
    for message in (event for event in ended.trace("event") if str(event.to).endswith("-agent")):
        if message.body["action"] == "use":
            found[message.root] += message.body["text"]
        elif message.body["action"] == "edit":
            drafts[message.root.partition(".")[0]] += 1
            places = re.findall(r"^(?:Lunch|Attraction|Accommodation): (.+), (.+)$", message.body["text"], re.M)
            assert places and all("\t".join(place) in found[message.root] for place in places)
    assert drafts["selective"] > drafts["autonomous"] == 2


@pytest.mark.slow
def test_a_model_that_gives_no_usable_reply_ends_its_task_as_that(tmp_path, server):
    server.default = "I would rather not."
    ended = run("travel", server.settings() | {"agent": "one-stage", "tasks": 1}, out=tmp_path / "run")
    (item,) = ended.summary.items
    assert (item["ended_by"], item["utility"], item["delivered"], len(item["problems"])) == (
        "model_failed",
        [0],
        False,
        2,
    )


@pytest.mark.slow
def test_a_person_chats_rates_and_edits_through_a_killed_lobby_and_then_drops_out(launch, browser):
    settings = ["agent=one-stage", "human=person", "persona=edits", "tasks=2", "report=false"]
    ran = launch("run", "travel", *(f"--set={setting}" for setting in settings))
    page = arrive(browser, links_of(ran)["one-stage-human"])

    def say(text):
        page.fill("#words", text)
        page.press("#words", "Enter")

    expect(page.locator("#lines")).to_contain_text("How many people")
    expect(page.locator("#private")).to_contain_text("The budget is")
    page.check("#rating [value='4']")
    say(f"Two of us {NASTY}")
    expect(page.locator("#version")).to_have_text("version 1")
    expect(page.locator("#rating :checked")).to_have_count(0)
    page.fill("#editor", mine := page.input_value("#editor") + "\nWe are 9 people.")
    say("Make that 5 people.")
    expect(page.locator("#behind")).to_be_visible()
    kill_the_lobby(ran, page)
    assert (page.input_value("#editor"), page.locator("img").count()) == (mine, 0)
    page.click("#overwrite")
    expect(page.locator("#version")).to_have_text("version 4")
    expect(page.locator("#editor")).to_have_value(re.compile("For 9 people"))
    page.click("#finish")
    expect(page.locator("#title")).to_contain_text("Task 2")
    page.on("dialog", lambda dialog: dialog.accept())
    page.fill("#editor", "Never mind")
    page.click("#discard")
    expect(page.locator("#editor")).to_have_value("")
    page.click("#leave")
    assert (ran.wait(), broken_promises(ran.run)) == (0, [])
    summary = ran.run.summary
    assert [(i["ended_by"], i["progress"], i["dropped_out"]) for i in summary.items] == [
        ("human", [4, None, None, None], False),
        ("left", [None], True),
    ]
    assert summary.problems == ["The person in seat one-stage-human dropped out."]
    assert (summary.metrics["left"], summary.details["agents"]["one-stage"]["unscored"]) == (0, 1)


@pytest.mark.slow
def test_a_stand_in_goes_on_for_a_person_who_leaves_and_never_passes_for_them(launch, browser):
    settings = ["agent=one-stage", "human=person", "tasks=3", "lobby.dropout=agent"]
    ran = launch("run", "travel", *(f"--set={setting}" for setting in settings))
    page = arrive(browser, links_of(ran)["one-stage-human"])
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.locator("#lines")).to_contain_text("How many people")
    page.click("#finish")
    expect(page.locator("#title")).to_contain_text("Task 2")
    expect(page.locator("#lines")).to_contain_text("How many people")
    page.fill("#words", "Two of us")
    page.press("#words", "Enter")
    expect(page.locator("#version")).to_have_text("version 1")
    page.click("#leave")
    assert (ran.wait(), broken_promises(ran.run)) == (0, [])
    summary = ran.run.summary
    assert [(i["stand_in"], i["stand_in_round"], i["ended_by"], i["utility"][-1] > 0) for i in summary.items] == [
        (None, None, "human", False),
        ("rules", 1, "human", True),
        ("rules", 0, "human", True),
    ]
    assert (summary.metrics["final"], summary.metrics["rounds"], summary.metrics["commonsense_macro"]) == (0, 0, 0)
    assert "took the person" in (ran.run.folder / "report.html").read_text()
    tables = {path.stem: list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) for path in export(ran.run)}
    assert [(row["stand_in"], row["final"] != "") for row in tables["items"]] == [("", True), *[("rules", False)] * 2]
    assert [row["text"] for row in tables["events"] if row["by"] == "human" and not row["stand_in"]] == ["Two of us"]
    assert [(row["task"], row["round"]) for row in tables["rounds"] if not row["stand_in"]] == [("0", "0"), ("1", "0")]


@pytest.mark.slow
def test_a_person_can_be_the_human_in_the_terminal(launch):
    ran = launch(
        "run", "analysis", "--set=agent=two-stage", "--set=human=person", "--set=tasks=1", "--set=report=false"
    )
    link, typed = links_of(ran)["two-stage-human"], "yes\n[2] Take v1.\n[5] /finish\n"
    sat = subprocess.run([*COMMAND, "sit", link], input=typed, capture_output=True, text=True)
    assert (sat.returncode, "What only you know:" in sat.stdout, ran.wait()) == (0, True, 0), sat.stderr
    assert [(item["progress"], item["ended_by"]) for item in ran.run.summary.items] == [([2, 5], "human")]


@pytest.mark.slow
def test_random_kills_break_no_invariant_and_repeat_no_message_or_journalled_call(broker, tmp_path):
    outcome = disturb("collaboration", broker, tmp_path, seed=1, kills=6, size=4, launchers=False)
    assert len(outcome.kills) == 6
    assert (outcome.same_items, outcome.traced_once) == (True, True)
    assert 0 <= outcome.repeated <= outcome.in_flight


@pytest.mark.slow
def test_collaboration_pays_on_a_sample_of_cogyms_tasks(data, tmp_path):
    (tasks := tmp_path / "tasks.jsonl").write_text(
        "\n".join((data / "travel/tasks_102.jsonl").read_text().splitlines()[::6])
    )
    settings = {
        "world": data / "travel/database",
        "tasks": tasks,
        "agent": "autonomous, one-stage, selective",
        "report": False,
    }
    assert_that_collaboration_pays(run("travel", settings, out=tmp_path / "run").summary)
