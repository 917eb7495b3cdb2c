"""The workspace's rules, the personas and the metrics, without a broker."""

import json
import re

import pytest
from collaborating import AGENT, HUMAN, Table, collaborator, on_a_bench
from travel_world import PERFECT, write_world

from sociobus.agents import Say
from sociobus.agents.collaboration import Edit, Event, Use, Wait
from sociobus.agents.collaboration.baselines.travel.plan_writing import write_days
from sociobus.agents.model import Completion
from sociobus.agents.people import Move
from sociobus.simulations import InputError, score
from sociobus.simulations.launch.casting import build_cast
from sociobus.simulations.scenario_loader import load
from sociobus.simulations.studies.collaboration.analysis.effort import entropy, measures
from sociobus.simulations.studies.collaboration.analysis.sessions import Session


def test_a_stale_edit_is_refused_and_a_tools_result_goes_to_its_caller_only(tmp_path):
    table = Table(tmp_path, [HUMAN, AGENT])
    assert table.act(HUMAN, Edit(text="mine", version=0)) == [(HUMAN, "edit"), (AGENT, "edit")]
    assert table.act(AGENT, Edit(text="stale", version=0)) == [(AGENT, "refusal")]
    assert table.act(AGENT, Use(tool="cities", arguments={"state": "Norland"})) == [(AGENT, "use")]
    assert table.act(AGENT, Edit(text="fresh", version=1)) == [(HUMAN, "edit"), (AGENT, "edit")]
    assert [(e["text"], e["version"]) for e in table.logged("event") if e["action"] == "edit"] == [
        ("mine", 1),
        ("fresh", 2),
    ]
    table.act(AGENT, Use(tool="stays", arguments={"town": "Norland"}))
    assert table.bench.messages[-1].body["text"] == "Error: stays takes city."


def test_a_mutual_wait_gets_one_nudge_and_costs_no_time(tmp_path):
    table = Table(tmp_path, [HUMAN, AGENT])
    assert table.act(AGENT, Wait(seen=0)) == [(HUMAN, "wait")]
    assert table.act(HUMAN, Wait(seen=0)) == []  # that event was on its way
    assert table.act(HUMAN, Wait(seen=1)) == [(HUMAN, "nudge"), (AGENT, "nudge")]
    assert table.act(HUMAN, Wait(seen=2)) + table.act(AGENT, Wait(seen=2)) == [(HUMAN, "end"), (AGENT, "end")]
    assert (table.ended_by, table.bench.now) == ("stalled", 0)


def test_a_task_ends_at_one_members_thirtieth_action_or_at_the_deadline(tmp_path):
    table = Table(tmp_path, [HUMAN, AGENT])
    for member in [HUMAN] * 29 + [AGENT] * 29:
        table.act(member, Say(text="Hello"))
    assert table.ended_by is None
    table.act(AGENT, Say(text="Hello"))
    silent = Table(tmp_path, [HUMAN, AGENT])
    silent.bench.wait(1800)
    assert (table.ended_by, silent.ended_by) == ("max_actions", "deadline")


def test_what_arrives_while_a_model_thinks_is_merged_into_its_next_prompt(tmp_path):
    models = {"m": {"model": "m", "base_url": "http://127.0.0.1:1/v1"}}
    table = Table(tmp_path, [HUMAN, "model-m"], model="m", models=models, guided=False)
    for action in (Say(text="First."), Edit(text="By hand", version=0), Say(text="Second.")):
        table.act(HUMAN, action)
    (asked,) = [message for message in table.bench.messages if message.kind == "prompt"]
    for reply in ({"scratchpad": "Remember me", "action": {"name": "edit"}}, {"parts": ["All"]}, {"1": "Too late"}):
        sent = table.bench.send("model-m", AGENT, Completion(value=reply), asked.conversation)
        (asked,) = [message for message in sent if message.kind == "prompt"]
    prompt = asked.body["messages"][1]["content"]
    assert re.search(r"First\..*Second\..*refused.*By hand.*Remember me", prompt, re.DOTALL)


@pytest.mark.parametrize(("persona", "reaction"), [("answers", "finish"), ("feedback", "say"), ("edits", "edit")])
def test_the_persona_decides_what_the_human_does_about_a_wrong_draft(tmp_path, persona, reaction):
    table = Table(tmp_path, [AGENT], persona=persona)
    table.act(AGENT, Say(text="What is your budget, and how many people are going?"))
    leg = "from Alderbury to Alderstead"
    too_many_cities = "\n".join(f"Day {day}:\nCity: Town {day}" for day in (2, 3))
    wrong = f"Day 1:\nCity: {leg}\nTransport: Taxi, {leg}\n{too_many_cities}"
    table.act(AGENT, Edit(text=wrong, version=0))
    table.act(AGENT, Wait())
    answer, reacted = [
        m for m in table.bench.messages if m.sender == HUMAN and m.to and m.kind not in ("wait", "look_up")
    ]
    assert ("$" in answer.body["text"], reacted.kind) == (False, reaction)  # one fact at a time


def test_a_human_with_patience_really_leaves(tmp_path):
    table = Table(tmp_path, [AGENT], patience=2)
    for question in ("Tea?", "What is your budget?", "Coffee?", "Coffee?"):
        assert table.ended_by is None
        table.act(AGENT, Say(text=question))
    assert (table.ended_by, [note["rating"] for note in table.logged("progress")]) == ("left", [2, 3, 2, 1])


def test_a_person_whose_edit_is_refused_still_sees_that_the_agent_waits(tmp_path):
    table = Table(tmp_path, [AGENT, "lobby"], human="person", persona="edits")
    table.act(AGENT, Edit(text="A draft", version=0))
    table.act(AGENT, Wait())
    (attend,) = [message for message in table.bench.messages if message.kind == "attend"]
    sent = table.bench.send("lobby", HUMAN, Move(action="edit", text="Long" * 6000, version=1), attend.conversation)
    (desk,) = [message.body for message in sent if message.kind == "desk"]
    assert (desk["lines"][-1]["text"][:8], desk["status"]) == ("Not done", "The agent is waiting for you.")


@pytest.mark.parametrize("scenario", ["travel", "analysis"])
def test_a_rules_agent_learns_from_the_humans_edits_and_keeps_a_scratchpad(tmp_path, scenario):
    settings = {"agent": "selective", "persona": "edits", "tasks": 1, "seed": 1}
    bench = on_a_bench(tmp_path, scenario, settings, ["selective-human"])
    draft = [m.body for m in bench.start() if m.kind == "edit"][-1]["text"]
    words, noted = {"travel": ("Seven of us.", "people: 7"), "analysis": ("v1 is derived.", "not a cause: v1")}[
        scenario
    ]
    sent = bench.send(
        "selective-human", "selective-workspace", Edit(text=f"{draft}\n{words}", version=1), "selective.0"
    )
    assert any(noted in message.body["text"] for message in sent if message.kind == "scratchpad")


def test_a_rules_agent_leaves_an_edit_that_tells_it_nothing_new(tmp_path):
    bench = on_a_bench(tmp_path, "travel", {"agent": "two-stage", "tasks": 1}, ["two-stage-human"])
    bench.start()
    for action in (Say(text="2"), Say(text="$900"), Edit(text="My own plan", version=1)):
        bench.send("two-stage-human", "two-stage-workspace", action, "two-stage.0")
    edits = [m.body["by"] for m in bench.messages if m.to is None and m.body.get("action") == "edit"]
    assert edits == ["agent", "human"]


def item(utility, progress):
    each = [1] * len(utility)
    counts = {"written": each, "read": each, "agent_actions": each, "initiative": None, "confirmations": 0, "halts": 0}
    return counts | {
        "utility": utility,
        "progress": progress,
        "first_draft": 1,
        "delivered": True,
        "ended_by": "agent",
        "error": None,
    }


def test_the_metrics_reproduce_the_worked_example():
    found = measures(item([0, 0.5, 0.75, 0.625], [4, 2, 2, None]))
    names = ("first", "best", "final", "gain", "final_gain", "drop_1", "drop_2", "drop_3")
    assert [found[name] for name in names] == [0.5, 0.75, 0.625, 0.25, 0.125, -0.625, -0.125, 0]
    assert [found[f"rounds_before_leaving_{n}"] for n in (1, 2, 3)] + [found["words_before_leaving_1"]] == [1, 2, 3, 4]
    assert measures(item([0.5, 1], [1, 5]))["drop_1"] == -1  # leaving in round 0 counts as 0
    assert measures(item([0, 1], [None, None]))["drop_1"] is measures(item([0, 1], [1, 1]), False)["drop_1"] is None
    assert [entropy(counts) for counts in ([2, 2], [0, 3], [1, 3], [0, 0])] == [
        1,
        0,
        pytest.approx(0.8113, abs=1e-4),
        None,
    ]


def test_a_round_opens_at_each_message_or_edit_of_the_human_and_counts_the_changed_words():
    acts = [
        ("agent", "edit", "a b\nc"),
        ("human", "refusal", "stale"),
        ("human", "edit", "a b\nd e f"),
        ("human", "say", "one two"),
        ("agent", "edit", "x"),
        ("agent", "edit", "x\ny"),
    ]
    events = [Event(number=0, by=by, action=action, text=text, version=0) for by, action, text in acts]
    rounds = [(one.draft, one.written, one.read) for one in Session("", "", "", events).rounds]
    assert rounds == [("a b\nc", 0, 3), ("a b\nd e f", 3, 0), ("x\ny", 2, 2)]


def test_cogyms_logs_are_scored_and_a_judge_can_rate_their_rounds(tmp_path, server):
    world, half, whole = write_world(tmp_path / "world"), write_days(PERFECT[:1]), write_days(PERFECT)
    lines = [
        ("agent", "FLIGHT_SEARCH(origin=Home)", "succeeded", ""),
        ("agent", f"EDITOR_UPDATE(text={half})", "succeeded", half),
        ("agent", 'SEND_TEAMMATE_MESSAGE(message="Shall I go on?")', "succeeded", half),
        ("simulated_user", "WAIT_TEAMMATE_CONTINUE()", "succeeded", half),
        ("simulated_user", "SEND_TEAMMATE_MESSAGE(message=Stop, we have a dog.)", "succeeded", half),
        ("agent", "EDITOR_UPDATE(oops", "failed", half),
        ("agent", f"EDITOR_UPDATE(text={whole})", "succeeded", whole),
        ("simulated_user", "FINISH()", "succeeded", whole),
    ]
    (folder := tmp_path / "logs/gpt/results/travel_planning_0").mkdir(parents=True)
    (folder / "event_log.jsonl").write_text(
        "\n".join(
            json.dumps(
                {"role": role, "action": action, "action_status": status}
                | {"current_observation": {"public": {"travel_plan_editor": draft}}}
            )
            for role, action, status, draft in lines
        )
    )
    settings = {"world": world, "tasks": world / "tasks.csv"}
    scored = score("collaboration", tmp_path / "logs", settings=settings)
    (found,), names = (
        scored["items"],
        ("final", "rounds", "words_written", "agent_actions", "confirmations", "halts", "drop_1"),
    )
    assert (found["agent"], found["ended_by"], 0 < found["utility"][0] < 0.3) == ("gpt", "human", True)
    assert [scored["metrics"][name] for name in names] == [1, 1, 5, 5, 1, 1, None]
    server.default = collaborator
    judged = score(
        "collaboration",
        tmp_path / "logs",
        settings=settings | {"judge_model": "fake", "models": server.settings()["models"]},
    )
    assert (judged["items"][0]["progress"], judged["metrics"]["drop_1"], judged["metrics"]["halts"]) == ([2, 2], -1, 0)
    folder.rename(folder.with_name("travel_planning_5"))
    with pytest.raises(InputError, match="is of task 5"):
        score("collaboration", tmp_path / "logs", settings=settings)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"agent": "selectiv"}, "Did you mean 'selective'"),
        ({"agent": "mine"}, "[seats.mine-agent]"),
        ({"tasks": "tasks.csv"}, "needs its world"),
        ({"tasks": 0}, "greater than or equal to 1"),
        ({"world": "nowhere"}, "there is no folder"),
        ({"human": "person", "agent": "autonomous"}, "never talks"),
    ],
)
def test_a_scenario_that_could_not_work_is_refused(settings, named):
    with pytest.raises(InputError, match=re.escape(named)):
        build_cast(load("travel", {"tasks": 1} | settings))
