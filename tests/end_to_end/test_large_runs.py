"""What a large run uses, at a small size: several recorders, shared logins, and a machine that stands still."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from live import Client, out_of_causal_order, recorder_shares, sent, traced, until

from sociobus.simulations import InputError, Run, export, invite, resume, run

NETWORK = {"kind": "watts_strogatz", "n": 24, "k": 4, "p": 0.2}
ROUNDS = {"network": NETWORK, "rounds": 12, "policy": "voter", "nodes_per_process": 8, "report": False}
SCALED = {"recorders": 4, "shared_login": True}


def as_options(settings):
    flat = {**settings, **{f"network.{key}": value for key, value in NETWORK.items()}}
    del flat["network"]
    return [f"--set={key}={json.dumps(value)}" for key, value in flat.items()]


@pytest.fixture(scope="module")
def plain_items(tmp_path_factory):
    return run("discussion", ROUNDS, out=tmp_path_factory.mktemp("plain") / "run").summary.items


def check_whole(ended, plain_items):
    assert (ended.summary.status, ended.summary.problems, ended.summary.items) == ("finished", [], plain_items)
    assert (traced(ended), out_of_causal_order(ended)) == (sent(ended), [])


def test_four_recorders_share_the_work_and_leave_one_causal_trace_though_they_and_the_nodes_are_killed(
    launch, broker, plain_items
):
    ran = launch("run", "discussion", *as_options(ROUNDS | SCALED), "--broker", broker, "--pace", 0.03)
    for victim, statements in (("recorder-2", 100), ("9", 300), ("recorder", 600)):
        ran.until_traced("statement", statements)
        os.kill(ran.run.info.nodes[victim].pid, signal.SIGKILL)
    assert ran.wait() == 0, ran.output
    check_whole(ran.run, plain_items)
    assert [ran.run.info.nodes[node].restarts for node in ("recorder-2", "9", "recorder")] == [1, 1, 1]
    assert len(recorder_shares(ran.run)) == 4 and max(recorder_shares(ran.run)) < 0.35
    assert "messages.csv" in [path.name for path in export(ran.run)]


def test_a_restarted_process_gets_what_it_missed_though_probes_are_minutes_apart(tmp_path, monkeypatch, plain_items):
    monkeypatch.setattr("sociobus.simulations.launch.run_setup.ack_delay", lambda nodes: 120)
    monkeypatch.setattr("sociobus.simulations.launch.watches.stalls._QUIET_SECONDS", 600)  # or that would probe too
    live = Run(tmp_path / "run")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, "discussion", ROUNDS | SCALED, out=live.folder, pace=0.02)
        until(lambda: sum(1 for _ in live.trace("statement")) > 100)
        # Stopped first, so that they miss all that the others have to say, and no later message shows the gap.
        pids = [live.info.nodes[victim].pid for victim in ("9", "recorder-2")]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(1)
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
    check_whole(running.result(), plain_items)
    assert live.info.nodes["9"].restarts == 1


def test_a_killed_run_with_several_recorders_resumes_with_other_processes(launch, plain_items):
    ran = launch("run", "discussion", *as_options(ROUNDS | SCALED), "--pace", 0.02)
    ran.until_traced("statement", 500)
    for process in [*ran.descendants(), ran.process]:
        process.kill()
    ran.wait()
    check_whole(resume(ran.run, {"nodes_per_process": 5}), plain_items)
    statuses = [message.id for message in ran.run.trace("ready", "start")]
    assert len(statuses) == len(set(statuses))


def test_a_shared_login_has_its_nodes_permissions_and_no_more_and_a_guest_is_recorded(launch, broker):
    settings = ["teams=2", "games=1", "nodes_per_process=4", "shared_login=true", "recorders=2", "report=false"]
    ran = launch("run", "guessing", *(f"--set={setting}" for setting in settings), "--broker", broker, "--hold")
    ran.reach("holding")
    logins = {node: json.loads((ran.run.node(node) / "login.json").read_text()) for node in ran.run.info.nodes}
    assert len({login["username"] for login in logins.values()}) == 4
    topics = f"sociobus/{ran.run.info.id}"
    own = logins["t1-p1"]  # whose client id the connection of its process does not use
    with Client(own, f"{topics}/in/#") as insider, Client(guest := invite(ran.run, "eve", ["t2-p1"])) as eve:
        eve.publish(guest["outboxes"]["t2-p1"], "From the guest")
        ran.until(lambda: any(message.sender == "eve" for message in ran.run.trace("say")))
        insider.publish(f"{topics}/in/t2-p1/t2-referee", "In another's name")
        insider.publish(f"{topics}/in/t2-p1/t1-p1", "Without an edge")
        insider.publish(f"{topics}/in/t1-referee/t1-p2", "As a node of its own process")
        ran.until(lambda: len(list(ran.run.trace("say"))) > 1)
        assert insider.next().topic == f"{topics}/in/t1-referee/t1-p2"
    assert [message.body["text"] for message in ran.run.trace("say")] == [
        "From the guest",
        "As a node of its own process",
    ]


def test_a_shared_login_needs_a_shared_process(tmp_path):
    with pytest.raises(InputError, match="Add --nodes-per-process"):
        run("guessing", {"shared_login": True}, out=tmp_path / "run")


@pytest.mark.slow
def test_time_in_which_the_machine_stood_still_counts_against_no_deadline_and_is_named(launch, tmp_path):
    settings = {"teams": 3, "games": 2, "deadline": 8, "report": False}
    ran = launch("run", "guessing", *(f"--set={key}={json.dumps(v)}" for key, v in settings.items()), "--pace", 0.1)
    ran.until_traced("guess", 10)
    processes = [ran.process, *ran.descendants()]
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for process in processes:
            process.send_signal(number)
        time.sleep(12 if number == signal.SIGSTOP else 0)
    assert ran.wait() == 0
    assert ran.run.summary.items == run("guessing", settings, out=tmp_path / "awake").summary.items
    (problem,) = ran.run.summary.problems
    assert problem.startswith("The launcher stood still for 1")
