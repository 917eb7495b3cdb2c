"""Runs on three RabbitMQ nodes and two Ray nodes. `.ci/cluster` runs these, in a private network namespace."""

import contextlib
import json
import os
import secrets
import shutil
import signal

import psutil
import pytest
from live import Client, is_alive, recorder_shares, sent, sociobus, traced, until
from locations import FERRYMAN, TROUBLEMAKERS
from servers import PASSWORD, Rabbits, Rays
from test_conformance import *  # noqa: F403 (the same tests, with the `login` of this file)
from test_conformance import chain

from sociobus.broker.backends.rabbitmq import PASSWORD_VARIABLE, Cluster, ClusterError
from sociobus.broker.permissions import Permissions
from sociobus.simulations import InputError, Run, invite, run

GAMES = {"teams": 3, "games": 3, "max_attempts": 6, "report": False}
FLAGS = [f"--set={key}={json.dumps(value)}" for key, value in GAMES.items()]


@pytest.fixture(scope="session")
def started_rabbits(tmp_path_factory):
    with contextlib.closing(Rabbits(tmp_path_factory.mktemp("rabbits"))) as started:
        yield started


@pytest.fixture
def rabbits(started_rabbits, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    return started_rabbits.whole()


@pytest.fixture(scope="session")
def started_rays(tmp_path_factory):
    with contextlib.closing(Rays(tmp_path_factory.mktemp("rays"), tmp_path_factory.mktemp("launcher"))) as started:
        yield started


@pytest.fixture
def rays(started_rays, monkeypatch):
    for name, value in (Rays.LOGIN | {"RAY_ADDRESS": Rays.ADDRESS}).items():
        monkeypatch.setenv(name, value)
    return started_rays


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    return run("guessing", GAMES, out=tmp_path_factory.mktemp("local") / "run")


@pytest.fixture
def login(rabbits):
    """Neighbours are on different nodes of the cluster."""
    table = chain()
    cluster = Cluster.at(rabbits.url(login=f"admin:{PASSWORD}"))
    cluster.grant(table, table.accounts)
    rabbits.settle()
    settling = {"settle": rabbits.settle}
    ports = {"ann": 1883, "bob": 1884, "cy": 1885, "watcher": 1885, "guest": 1883, "recorder": 1884}
    yield lambda node, **changes: cluster.login(table, node).model_dump() | {"port": ports[node]} | settling | changes
    cluster.revoke(table)


def assert_same(ended, local):
    assert (ended.status, ended.summary.items, ended.summary.problems) == ("finished", local.summary.items, [])
    assert traced(ended) == traced(local)


def assert_nothing_is_left(rabbits, ended):
    assert [[each["name"] for each in rabbits.api(what)] for what in ("vhosts", "users")] == [["/"], ["admin"]]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in ended.folder.rglob("*") if path.is_file())


def test_a_run_over_tls_takes_external_clients_and_leaves_nothing_behind(rabbits, launch, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    held = launch("run", "--hold", "--broker", rabbits.url(tls=True, login=f"admin:{PASSWORD}"), "--set=report=false")
    given = invite(held.reach("holding").run, "guest", ["tom-agent"])
    with Client(given, given["inbox"]) as guest:
        guest.publish(given["outboxes"]["tom-agent"], {"kind": "question", "body": {"text": "Who brings the cake?"}})
        assert (given["tls"], guest.next_json()["kind"]) == (True, "answer")
    joined = launch("join", held.run.folder, "ferryman", "--knows", "tom-agent", FERRYMAN)
    held.until(lambda: any(message.to == "ferryman" for message in held.run.trace("start")))
    held.process.terminate()
    assert joined.wait() == 0, joined.output
    assert (held.wait(), held.run.summary.metrics["evidence_recall"], traced(held.run)) == (0, 1, sent(held.run))
    assert PASSWORD not in held.output
    assert_nothing_is_left(rabbits, held.run)


def test_a_cluster_that_cannot_be_used_is_named_before_anything_is_written(rabbits, tmp_path):
    for url, cause in [
        (rabbits.url(login="admin:wrong"), "refused the login of admin"),
        (rabbits.url(tls=True).partition("&ca")[0], "certificate verify failed"),
        (rabbits.url(tls=True).replace("@localhost:8883,localhost:8884,localhost", "@127.0.0.1"), "not valid for"),
        (rabbits.url(numbers=[0]).replace("1883", "1882"), "MQTT plugin cannot be reached at localhost:1882"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(broker=url, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_hub_can_have_ten_thousand_numbered_neighbours_and_too_many_others_are_refused(rabbits):
    cluster = Cluster.at(rabbits.url(login=f"admin:{PASSWORD}"))

    def star(names):
        return Permissions.of_graph("star", ["hub", *names], [(name, "hub") for name in names])

    table = star([f"t{number}-p1" for number in range(10_000)])
    try:
        cluster.grant(table, ["hub", "recorder"])
        rabbits.settle()
        logins = [cluster.login(table, node).model_dump() | {"settle": rabbits.settle} for node in ("hub", "recorder")]
        with Client(logins[0]) as hub, Client(logins[1], "#") as recorder:
            hub.publish("sociobus/star/in/t10000-p1/hub", "forged")
            hub.publish("sociobus/star/in/t9999-p1/hub", "marker")
            assert recorder.before(b"marker") == []
        with pytest.raises(ClusterError, match="more neighbours"):
            cluster.grant(star([secrets.token_hex(8) for _ in range(3000)]), ["hub"])
    finally:
        cluster.revoke(star([]))


def test_two_machines_give_the_items_of_one_though_a_rabbitmq_node_and_a_player_are_killed(
    rays, rabbits, launch, local
):
    where = ["--runner", "ray", "--broker", rabbits.url(), "--pace", 0.1]
    ran = launch("run", "guessing", *FLAGS, *where, out=rays.hidden / "killed")
    ran.until_traced("guess", 20)
    rabbits.kill("rabbit0")
    os.kill(ran.run.info.nodes["t2-p1"].pid, signal.SIGKILL)
    assert len(list(ran.run.trace("result"))) < len(local.summary.items) / 2
    assert ran.wait() == 0, ran.output
    assert_same(ran.run, local)
    assert_nothing_is_left(rabbits, ran.run)
    assert (ran.run.info.nodes["t2-p1"].restarts, sent(ran.run)) == (1, [])
    one, other = rays.journals(ran.run)
    assert (len(one), len(other), len(one | other)) == (6, 6, 12)
    cut_off = [path.parent for path in ran.run.folder.glob("nodes/*/login.json") if '"port":1883' in path.read_text()]
    assert min((folder / "log.txt").read_text().count("event=connected") for folder in cut_off) > 1


def test_four_recorders_on_two_machines_share_the_messages_though_one_is_killed(rays, rabbits, launch, local):
    where = ["--runner", "ray", "--broker", rabbits.url(), "--pace", 0.05]
    sharing = ["--recorders", 4, "--nodes-per-process", 3, "--shared-login"]
    ran = launch("run", "guessing", *FLAGS, *where, *sharing, out=rays.hidden / "recorders")
    ran.until_traced("guess", 20)
    os.kill(ran.run.info.nodes["recorder-3"].pid, signal.SIGKILL)
    assert ran.wait() == 0, ran.output
    assert_same(ran.run, local)
    assert_nothing_is_left(rabbits, ran.run)
    parts = [list(disk.glob(f"{ran.run.info.id}/nodes/*/part.jsonl")) for disk in rays.disks]
    shares = recorder_shares(ran.run, [*parts[0], *parts[1]])
    print("The recorders' shares:", shares)
    assert ([len(own) for own in parts], ran.run.info.nodes["recorder-3"].restarts) == ([2, 2], 1)
    assert max(shares) < 0.35


@pytest.mark.slow
def test_a_run_stops_without_a_machine_s_journals_and_resumes_with_them(rays, launch, local):
    shared = ["--runner", "ray", "--nodes-per-process", 3, "--pace", 0.05]
    ran = launch("run", "guessing", *FLAGS, *shared, out=rays.hidden / "resumed")
    ran.until_traced("guess", 20)
    processes = [psutil.Process(about.pid) for about in ran.run.info.nodes.values()]
    ran.process.kill()
    until(lambda: not any(map(is_alive, processes)), seconds=30)
    folder = rays.disks[1] / ran.run.info.id
    aside = folder.rename(folder.with_name("aside"))
    refused = sociobus("resume", ran.run.folder)
    assert (refused.returncode, "which is not in the Ray cluster" in refused.stderr) == (1, True), refused.stderr
    shutil.rmtree(folder)
    aside.rename(folder)
    resumed = sociobus("resume", ran.run.folder, "--set", "nodes_per_process=12")
    assert resumed.returncode == 0, resumed.stderr
    assert_same(ran.run, local)


@pytest.mark.slow
def test_a_sweep_runs_on_both_clusters(rays, rabbits, local, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text('scenario = "guessing"\nseeds = 2\nset.runner = "ray"')
    swept = sociobus("sweep", plan, *FLAGS, "--broker", rabbits.url(), "--out", rays.hidden / "swept")
    assert swept.returncode == 0, swept.stdout + swept.stderr
    first = Run(next((rays.hidden / "swept").glob("*-seed0-*")))
    assert (first.info.broker.kind, bool(first.info.nodes["t1-p1"].machine)) == ("rabbitmq", True)
    assert_same(first, local)
    assert_nothing_is_left(rabbits, first)


def test_an_agent_s_own_file_is_sent_and_its_log_comes_back(rays):
    source = shutil.copy(TROUBLEMAKERS, rays.hidden)
    settings = [f"--set=seats.lena.agent={source}:Dies", "--set=max_restarts=0", "--set=report=false"]
    ended = sociobus("run", *settings, "--runner", "ray", "--out", rays.hidden / "crashed")
    assert (ended.returncode, "exit status 9" in ended.stderr, "last words" in ended.stderr) == (1, True, True)


@pytest.mark.slow
def test_a_killed_actor_is_replaced_and_a_lost_machine_stops_the_run_until_it_is_back(rays, launch, local):
    ran = launch("run", "guessing", *FLAGS, "--runner", "ray", "--pace", 0.4, out=rays.hidden / "lost")
    ran.until_traced("guess", 5)
    fork_server = psutil.Process(ran.run.info.nodes["t1-p1"].pid).parent()
    fork_server.parent().kill()

    def has_restarted():
        about = ran.run.info.nodes["t1-p1"]
        return about.restarts and about.pid

    ran.until(has_restarted)
    rays.kill("ray1")
    assert (ran.wait(), ran.run.status, "was lost" in ran.run.info.reason) == (1, "stopped", True), ran.output
    rays.boot(1)
    assert sociobus("resume", ran.run.folder).returncode == 0
    assert_same(ran.run, local)


@pytest.mark.slow
def test_a_run_stops_when_the_whole_cluster_is_down_and_resumes_on_it(rabbits, launch, local):
    ran = launch("run", "guessing", *FLAGS, "--broker", rabbits.url(), "--pace", 0.05, "--set=silence=5")
    ran.until_traced("guess", 20)
    for number in range(3):
        rabbits.kill(f"rabbit{number}")
    assert (ran.wait(), ran.run.info.reason) == (1, "The cluster has not answered for 5 s.")
    rabbits.whole()
    assert sociobus("resume", ran.run.folder).returncode == 0
    assert_same(ran.run, local)
    assert_nothing_is_left(rabbits, ran.run)
