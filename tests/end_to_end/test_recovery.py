"""Kill anything and lose nothing: restarts, resumes, budgets and the cache."""

import os
import resource
import signal
import time

import psutil
import pytest
from chaos import disturb
from fake_model import error, reader
from live import sent, sociobus, traced, until, write_chats
from locations import TROUBLEMAKERS

from sociobus.broker.signals import Pause, Status
from sociobus.simulations import InputError, ask, resume, run
from sociobus.simulations.launch.node_states import NodeStates

SMALL = {"teams": 1, "games": 3, "max_attempts": 4, "report": False}
FLAGS = [part for key, value in SMALL.items() for part in ("--set", f"{key}={str(value).lower()}")]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return run("guessing", SMALL, out=tmp_path_factory.mktemp("undisturbed") / "run")


def assert_same(ended, undisturbed):
    assert (ended.status, ended.summary.items, ended.summary.problems) == ("finished", undisturbed.summary.items, [])
    assert traced(ended) == sent(ended) == traced(undisturbed)


@pytest.mark.parametrize("study", ["asking", "guessing"])
@pytest.mark.slow
def test_random_kills_change_no_item_and_repeat_no_message_or_journalled_call(study, broker, tmp_path):
    outcome = disturb(study, broker, tmp_path, seed=1, kills=6, size=4, launchers=False)
    assert len(outcome.kills) == 5
    assert (outcome.same_items, outcome.traced_once) == (True, True)
    assert 0 <= outcome.repeated <= outcome.in_flight


def test_every_request_of_a_call_that_a_kill_cuts_short_is_counted(launch, server, tmp_path):
    def kill_the_caller(body):
        os.kill(until(lambda: ran.run.info.nodes["model-fake"].pid), signal.SIGKILL)
        return reader(body)

    server.script = ["no JSON", kill_the_caller]
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bob", "The code is 7.")])
    settings = ["model=fake", "models.fake.model=fake", f"models.fake.base_url={server.url}", "report=false"]
    ran = launch("ask", chats, "--as", "Ann", "What is the code?", *(f"--set={setting}" for setting in settings))
    assert (ran.wait(), ran.run.summary.items[0]["answer"]) == (0, "7")
    usage = ran.run.summary.usage
    assert usage["models"]["model-fake"]["spent"]["unfinished"] == len(server.requests) - usage["total"]["prompts"] == 2


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resume_carries_on_and_mends_torn_lines_and_time_spent_down_is_not_counted(launch, undisturbed, how):
    first = launch("run", "guessing", *FLAGS, "--pace", "0.15", "--set", "deadline=4")
    first.until_traced("guess", 2)
    with pytest.raises(InputError, match="running now"):
        resume(first.run)
    processes = first.descendants()
    first.process.send_signal(how)
    psutil.wait_procs([psutil.Process(first.process.pid), *processes], timeout=4.5)
    until(lambda: time.time() > next(first.run.trace("guess")).time + 4.5)
    for path in (first.run.folder / "trace.jsonl", first.run.node("t1-referee") / "journal.jsonl"):
        path.write_bytes(path.read_bytes() + b'{"v":1,"ti')
    assert sociobus("resume", first.run.folder).returncode == 0
    assert_same(first.run, undisturbed)


@pytest.mark.parametrize(("started", "orders"), [(0, []), (1, [("ann", Pause())])])
def test_deadlines_stand_still_while_the_rest_of_a_resumed_run_is_starting(started, orders):
    states = NodeStates(["ann", "bob"], ["work"], {})
    states.note_started("ann", ["ann"], now=0)
    states.note_status("ann", "ready", Status(started=started), now=0)
    assert list(states.orders_due(0, seats_taken=True)) == orders


@pytest.mark.slow
def test_a_stuck_node_and_a_stuck_broker_are_restarted(launch, undisturbed):
    ran = launch("run", "guessing", *FLAGS, "--pace", "0.1", "--set", "silence=3")
    ran.until_traced("guess")
    os.kill(ran.run.info.nodes["t1-p2"].pid, signal.SIGSTOP)
    ran.until(lambda: ran.run.info.nodes["t1-p2"].restarts)
    os.kill(ran.run.info.broker.pid, signal.SIGSTOP)
    assert ran.wait() == 0
    assert ("Node t1-p2 fell silent" in ran.output, "The broker fell silent" in ran.output) == (True, True)
    assert_same(ran.run, undisturbed)


def test_an_idle_node_survives_more_kills_than_it_would_crashes(launch):
    held = launch("run", "guessing", *FLAGS, "--hold").reach("holding")

    def is_back_after(kills):
        about = held.run.info.nodes["t1-p1"]
        return about.restarts == kills and about.pid

    for kills in range(1, 6):
        os.kill(held.run.info.nodes["t1-p1"].pid, signal.SIGKILL)
        held.until(lambda kills=kills: is_back_after(kills))
    held.process.terminate()
    assert held.wait() == 0


@pytest.mark.slow
def test_a_full_disk_stops_the_run_so_that_it_can_be_resumed(tmp_path, undisturbed):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    stopped = sociobus("run", "guessing", *FLAGS, "--out", tmp_path / "run", preexec_fn=little_room)
    assert (stopped.returncode, "the disk is full" in stopped.stderr) == (1, True)
    assert_same(resume(tmp_path / "run"), undisturbed)


def test_a_folder_that_holds_a_run_is_refused_and_a_finished_run_is_left_alone(undisturbed):
    before = (undisturbed.folder / "trace.jsonl").read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        run("guessing", out=undisturbed.folder)
    assert (resume(undisturbed).status, (undisturbed.folder / "trace.jsonl").read_bytes()) == ("finished", before)


@pytest.mark.slow
def test_a_burst_of_20000_messages_to_a_stopped_reader_arrives_whole(launch, broker, tmp_path):
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Ann", "Hi.")])
    seats = [f"seats.ann.agent={TROUBLEMAKERS}:Floods", f"seats.ann-agent.agent={TROUBLEMAKERS}:Freezes"]
    settings = [f"--set={setting}" for setting in [*seats, "history=preload", "silence=200", "report=false"]]
    ran = launch("ask", chats, "--as", "Ann", "All there?", "--broker", broker, *settings)
    trace = ran.run.folder / "trace.jsonl"
    ran.until(lambda: trace.exists() and b'"value":19999' in trace.read_bytes()[-9999:])
    frozen = psutil.Process(ran.run.info.nodes["ann-agent"].pid)
    until(lambda: frozen.status() == psutil.STATUS_STOPPED)
    frozen.resume()
    assert (ran.wait(), ran.run.summary.items[0]["answer"], traced(ran.run)) == (0, "whole", sent(ran.run))


def test_a_spent_budget_makes_up_no_answer_and_a_larger_one_repeats_no_call(server, tmp_path):
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bob", "Hi."), ("Cy", "Bob", "The code is 7.")])
    settings = server.settings(input_price=1e5, output_price=2e5) | {"budget.calls": 2, "report": False}
    ended = ask(chats, "Ann", "What is the code?", settings, out=tmp_path / "run")
    assert (ended.status, ended.summary.items, len(server.requests)) == ("stopped", [], 2)
    assert "budget.calls = 2 is spent" in ended.info.reason
    with pytest.raises(InputError, match="cannot change"):
        resume(ended, {"max_depth": 1})
    summary = resume(ended, {"budget.calls": 99}).summary
    assert (summary.status, summary.items[0]["answer"]) == ("finished", "7")
    assert len({str(body) for body in server.requests}) == len(server.requests) == summary.usage["total"]["prompts"]
    assert (
        summary.usage["total"]["cost"]
        == 2 * len(server.requests)
        == 2 * sum(n["requests"] for n in summary.usage["nodes"].values())
    )


@pytest.mark.parametrize("status", [401, 503])
def test_a_model_outage_stops_the_run_and_a_resume_finishes_it_without_a_fallback(server, tmp_path, status):
    server.script = [reader] * 4
    server.default = lambda body: error(status, "down")
    ended = run("guessing", SMALL | server.settings(timeout=3), out=tmp_path / "run")
    assert (ended.status, str(status) in ended.info.reason) == ("stopped", True)
    server.default = reader
    summary = resume(ended).summary
    assert (summary.status, summary.metrics["fallbacks"], summary.metrics["failed_model_replies"]) == ("finished", 0, 0)


@pytest.mark.slow
def test_the_cache_reruns_a_model_run_exactly_offline_and_with_no_key(server, tmp_path, monkeypatch):
    numbers = iter(range(10**6))

    def with_a_new_number(body):
        reply = reader(body)
        if "number" in reply:
            return reply | {"number": next(numbers) % 21}
        return reply

    server.default = with_a_new_number
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-only-the-first-time")
    settings = SMALL | {"teams": 2, "model": "fake", "judge_model": "fake"}
    first = run("guessing", settings, out=tmp_path / "first")
    calls = len(server.requests)
    assert first.summary.items[0]["guesses"][0] != first.summary.items[3]["guesses"][0]  # one prompt, but no clones
    monkeypatch.delenv("OPENAI_API_KEY")
    again = run("guessing", settings | {"cache": first.folder, "offline": True}, out=tmp_path / "again")
    assert (again.summary.items, again.summary.metrics) == (first.summary.items, first.summary.metrics)
    other = run("guessing", settings | {"cache": first.folder, "offline": True}, seed=1, out=tmp_path / "other")
    assert other.status == "stopped"
    assert "the cache has no reply" in other.info.reason
    assert len(server.requests) == calls
