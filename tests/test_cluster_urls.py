"""A mistake about a cluster is named before a run begins, and no password is repeated. tests/cluster has real ones."""

import sys

import pytest

from sociobus.broker.backends import free_port
from sociobus.broker.rabbitmq import PASSWORD_VARIABLE, Cluster
from sociobus.simulations import InputError, run


def test_a_url_lists_hosts_and_keeps_its_password_apart():
    cluster = Cluster.at("mqtts://admin:p%40ss/w@rd@one,[::1]:9")
    assert (cluster.password, cluster.addresses) == ("p@ss/w@rd", [("one", 8883), ("::1", 9)])
    assert [api.geturl() for api in cluster.apis] == ["https://one:15671", "https://[::1]:15671"]
    assert (cluster.url, "w@rd" in repr(cluster)) == ("mqtts://admin@one,[::1]:9", False)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://admin:hunter2@127.0.0.1", "a cluster's URL is"),
        ("admin:hunter2@127.0.0.1", "a cluster's URL is"),
        ("mqtt://admin:hunter2", "a cluster's URL is"),
        ("mqtt://admin:hunter2@127.0.0.1:port", "a cluster's URL is"),
        ("mqtt://admin:hunter2@127.0.0.1?password=hunter2", "a cluster's URL is"),
        ("mqtt://admin:hunter2@127.0.0.1?api=15672", "a cluster's URL is"),
        (f"mqtts://admin:hunter2@127.0.0.1?ca={__file__}", "is not a readable file of PEM certificates"),
        ("mqtt://admin@127.0.0.1", f"set {PASSWORD_VARIABLE}"),
        ("mqtt://admin:hunter2@127.0.0.1?api=http://127.0.0.1:PORT", "HTTP API failed at http://127.0.0.1:"),
    ],
)
def test_a_url_that_cannot_work_is_refused(url, cause, tmp_path, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)
    with pytest.raises(InputError, match=cause) as refusal:
        run(broker=url.replace("PORT", str(free_port())), out=tmp_path / "run")
    assert ("hunter2" in str(refusal.value), (tmp_path / "run").exists()) == (False, False)


def test_the_ray_runner_says_how_to_install_ray(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install '\.\[ray\]'"):
        run(runner="ray", out=tmp_path / "run")
