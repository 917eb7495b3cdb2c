"""Runs on a three-node RabbitMQ cluster. `.ci/cluster` runs these, in a private network namespace."""

import contextlib
import json

import pytest
from live import Client, sent, traced
from servers import PASSWORD, Rabbits
from test_conformance import *  # noqa: F403 (the same tests, with the `login` of this file)
from test_conformance import chain

from sociobus.broker.rabbitmq import PASSWORD_VARIABLE, Cluster
from sociobus.simulations import InputError, invite, run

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
def local(tmp_path_factory):
    return run("guessing", GAMES, out=tmp_path_factory.mktemp("local") / "run")


@pytest.fixture
def login(rabbits):
    """Neighbours are on different nodes of the cluster."""
    table, cluster = chain(), Cluster.at(rabbits.url(login=f"admin:{PASSWORD}"))
    cluster.grant(table, table.accounts)
    ports = {"ann": 1883, "bob": 1884, "cy": 1885, "watcher": 1885, "guest": 1883, "recorder": 1884}
    yield lambda node, **changes: cluster.login(table, node).model_dump() | {"port": ports[node]} | changes
    cluster.revoke(table)


def assert_same(ended, local):
    assert (ended.status, ended.summary.items, ended.summary.problems) == ("finished", local.summary.items, [])
    assert traced(ended) == traced(local)


def assert_nothing_is_left(rabbits, ended):
    assert [[each["name"] for each in rabbits.api(what)] for what in ("vhosts", "users")] == [["/"], ["admin"]]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in ended.folder.rglob("*") if path.is_file())


def test_a_run_over_tls_takes_a_guest_and_leaves_nothing_behind(rabbits, launch, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    held = launch("run", "--hold", "--broker", rabbits.url(tls=True, login=f"admin:{PASSWORD}"), "--set=report=false")
    given = invite(held.reach("holding").run, "guest", ["tom-agent"])
    with Client(given, given["inbox"]) as guest:
        guest.publish(given["outboxes"]["tom-agent"], {"kind": "question", "body": {"text": "Who brings the cake?"}})
        assert (given["tls"], guest.next_json()["kind"]) == (True, "answer")
    held.process.terminate()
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


def test_killing_a_rabbitmq_node_changes_no_item(rabbits, launch, local):
    ran = launch("run", "guessing", *FLAGS, "--broker", rabbits.url(), "--pace", 0.05)
    ran.until_traced("guess", 20)
    rabbits.kill("rabbit0")
    assert ran.wait() == 0, ran.output
    print(ran.output)
    assert_same(ran.run, local)
    assert_nothing_is_left(rabbits, ran.run)
