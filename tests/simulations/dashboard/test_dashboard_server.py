"""The dashboard's server: whom it answers, what it never serves, and how long it lives."""

import contextlib
import http.client
import json
import re
import signal
import socket
from urllib.parse import urlsplit

import psutil
import pytest
from live import is_alive, until
from pages import served

from sociobus.broker.backends.local import TABLE_FILE
from sociobus.simulations import InputError, watch


def fetch(address, path, body=None, **headers):
    """`TOKEN` in the path stands for the address's own."""
    parts = urlsplit(address)
    with contextlib.closing(http.client.HTTPConnection(parts.hostname, parts.port)) as connection:
        connection.request("POST" if body else "GET", path.replace("TOKEN", parts.query), body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


@pytest.mark.parametrize("path", ["/?", "/panel.js?", "/news?", "/messages?numbers=0&", "/search?text=a&"])
def test_every_request_needs_the_token_a_loopback_host_and_its_own_origin(address, path):
    own = urlsplit(address).netloc
    assert fetch(address, path + "TOKEN", Origin=f"http://{own}")[0] == 200
    assert fetch(address, path + "TOKEN", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    for token in ("", "token=", "token=%C3%A9", "TOKENx"):
        assert fetch(address, path + token)[0] == 403
    for host in ("example.test", "127.0.0.1.example.test", "localhost@example.test", ""):
        assert fetch(address, path + "TOKEN", Host=host)[0] == 403
    for origin in ("http://example.test", "http://127.0.0.1:9", "null"):
        assert fetch(address, path + "TOKEN", Origin=origin)[0] == 403


def test_no_key_login_or_other_file_is_served(ended, address):
    _, news, headers = fetch(address, "/news?TOKEN")
    accounts = json.loads((ended.folder / "broker" / TABLE_FILE).read_text())["accounts"].values()
    assert not [account for account in accounts if account["password"] in news or account["client_id"] in news]
    assert ("answers" in json.dumps(ended.world.key), '"answers"' in news) == (True, False)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    for path in ("/world.json", "/trace.jsonl", "/static/../routes.py", "/static/..%2Froutes.py", "/static/"):
        assert fetch(address, f"{path}?TOKEN")[0] == 404


def test_a_bad_request_is_refused_with_its_reason(address):
    for path in ("/news?since=-1&", "/messages?", "/messages?numbers=999999&", "/search?since=x&"):
        assert fetch(address, path + "TOKEN")[0] == 400
    question = json.dumps({"person": "maya", "text": "Who?"})
    assert fetch(address, "/questions", question)[0] == 403
    assert fetch(address, "/questions?TOKEN", question, Origin="http://example.test")[0] == 403
    assert fetch(address, "/questions?TOKEN", question.replace("Who?", " "))[0] == 400
    status, reason, _ = fetch(address, "/questions?TOKEN", question)
    assert (status, "--hold" in reason) == (409, True)


def test_a_container_gives_the_token_and_the_address_is_still_loopback(ended):
    with served(ended, "0.0.0.0", "0", stop=signal.SIGINT, SOCIOBUS_DASHBOARD_TOKEN="a b&c") as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=a%20b%26c", address)
        assert fetch(address, "/?TOKEN")[0] == 200


def test_a_port_in_use_is_bad_input(ended):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot listen"):
        watch(ended, web=True, port=taken.getsockname()[1])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_run_web_serves_the_dashboard_for_as_long_as_its_launcher_lives(launch, ending):
    launched = launch("run", "--web", "--hold", "--set", "report=false")
    launched.reach("holding")
    address = re.search(r"Dashboard: (\S+)", launched.output)[1]
    assert fetch(address, "/?TOKEN")[0] == 200
    children = psutil.Process(launched.process.pid).children()
    [dashboard] = [child for child in children if "--attached" in child.cmdline()]
    launched.process.send_signal(ending)
    launched.process.wait(60)
    until(lambda: not is_alive(dashboard))
    assert ("To replay it" in launched.output) == (ending == signal.SIGINT)
