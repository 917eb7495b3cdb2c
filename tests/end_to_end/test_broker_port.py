"""`--broker-port`: the run's own broker listens where the user says, or the run is refused."""

import json
import socket

import psutil
import pytest
from live import Client, pair, sociobus, write_chats

from sociobus.broker.backends.local import HOST, free_port
from sociobus.simulations import InputError, resume, run
from sociobus.simulations.launch.brokers import broker_for, broker_named


@pytest.fixture
def taken_port():
    with socket.create_server((HOST, 0)) as listener:
        yield listener.getsockname()[1]


def addresses_of_broker(ran):
    connections = psutil.Process(ran.run.info.broker.pid).net_connections()
    return [tuple(one.laddr) for one in connections if one.status == psutil.CONN_LISTEN]


def reach_new_broker(ran, earlier_pid):
    ran.until(lambda: ran.run.info.broker.pid not in (None, earlier_pid) and ran.run.status == "running")


def test_a_client_that_was_set_up_ahead_reaches_the_broker_on_loopback_only(launch, broker, tmp_path):
    port = free_port()
    ran = launch("run", pair(tmp_path), "--broker", broker, "--broker-port", port, "--hold").reach("holding")
    login = json.loads(sociobus("invite", ran.run.folder, "guest", "--knows", "bob").stdout)

    assert (login["port"], addresses_of_broker(ran)) == (port, [(HOST, port)])
    with Client(login, login["inbox"]) as client:
        client.publish(login["outboxes"]["bob"], {"kind": "say", "body": {"text": "hello"}})
        assert client.next_json()["body"] == {"text": "Bob heard hello"}


def test_a_resume_keeps_the_port_or_is_refused_unless_told_another(launch, broker, tmp_path):
    port = free_port()
    scenario = pair(tmp_path, ann="WaitsForTheWrongKind")
    first = launch("run", scenario, "--broker", broker, "--broker-port", port).reach("running")
    folder = first.run.folder
    first_pid = first.run.info.broker.pid
    first.process.kill()
    first.wait()

    second = launch("resume", folder, out=folder)
    reach_new_broker(second, first_pid)
    assert addresses_of_broker(second) == [(HOST, port)]
    second.process.terminate()
    second.wait()

    stored = (folder / "run.json").read_bytes()
    with socket.create_server((HOST, port)):
        with pytest.raises(InputError, match=f"cannot listen on {HOST}:{port}"):
            resume(folder)
        assert (folder / "run.json").read_bytes() == stored

        other_port = free_port()
        third = launch("resume", folder, "--broker-port", other_port, out=folder)
        reach_new_broker(third, None)
        assert addresses_of_broker(third) == [(HOST, other_port)]


def test_a_port_that_is_taken_is_bad_input_and_nothing_is_written(taken_port, tmp_path):
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bob", "The code is 7.")])
    refused = sociobus("ask", chats, "--as", "Ann", "What is the code?", "--broker-port", taken_port, cwd=tmp_path)

    assert refused.returncode == 2
    assert f"cannot listen on {HOST}:{taken_port}" in refused.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["chats.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"broker_port": 0}, "from 1 to 65535, not 0"),
        ({"broker_port": 65536}, "from 1 to 65535, not 65536"),
        ({"broker_port": 1883, "broker": f"mqtt://me@{HOST}"}, "A cluster's port goes in its URL"),
        ({"broker_port": 1883, "listen": f"{HOST}:1883"}, "both name port 1883"),
    ],
)
def test_a_port_that_cannot_be_meant_is_refused(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(out=tmp_path / "run", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_at_the_last_moment_is_not_replaced(tmp_path):
    port = free_port()
    info = broker_named("embedded", chosen_port=port)
    with socket.create_server((HOST, port)), pytest.raises(OSError, match=f"cannot listen on {HOST}:{port}"):
        broker_for(tmp_path, info, runner=None).open(table=None)
    assert info.port == port
