"""Driving the real command and real MQTT clients from a test."""

import contextlib
import csv
import json
import os
import queue
import ssl
import subprocess
import sys
import tempfile
import time

import paho.mqtt.client as mqtt
import psutil
from locations import SMALL_STUDIES

from sociobus.agents.people.closing import end_closing_pages
from sociobus.simulations import InputError, Run
from sociobus.simulations.results.responses import lobby_briefing_of
from sociobus.simulations.scenario_loader import dotted_keys

COMMAND = [sys.executable, "-P", "-m", "sociobus.simulations.cli"]


def sociobus(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def until(reached, seconds=90):
    give_up = time.monotonic() + seconds
    while not (value := reached()):
        assert time.monotonic() < give_up, "the awaited event did not come"
        time.sleep(0.02)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def write_chats(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("sender", "receiver", "message"), *rows])
    return str(path)


def sent(run):
    """What the nodes' journals say that they sent."""
    entries = (
        json.loads(line) for path in run.folder.glob("nodes/*/journal.jsonl") for line in path.read_text().splitlines()
    )
    return sorted(entry["message"]["id"] for entry in entries if entry.get("event") == "out")


def traced(run):
    return sorted(message.id for message in run.trace() if message.seq is not None)


def out_of_causal_order(run):
    """The ids of the messages that the trace has ahead of something that their sender had sent or read before."""
    place = {message.id: number for number, message in enumerate(run.trace()) if message.seq is not None}
    early = []
    for path in run.folder.glob("nodes/*/journal.jsonl"):
        latest = -1
        for entry in map(json.loads, path.read_bytes().splitlines()):
            if "seq" in entry.get("message", ()):
                number = place[entry["message"]["id"]]
                if entry["event"] == "out" and number < latest:
                    early.append(entry["message"]["id"])
                latest = max(latest, number)
    return early


def recorder_shares(run, parts=None):
    """Each recorder's share of the trace's lines. Give the files of their `parts` if other machines have them."""
    parts = parts or run.folder.glob("nodes/recorder*/part.jsonl")
    counts = [path.read_bytes().count(b"\n") for path in parts]
    return [count / sum(counts) for count in counts]


class Launched:
    def __init__(self, arguments, out):
        self.run = Run(out)
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed in close)
        where = ["--out", str(out)] if arguments[0] in ("run", "ask") else []
        command = [*COMMAND, *map(str, arguments), *where]
        self.process = subprocess.Popen(command, stdout=self._output, stderr=self._output, start_new_session=True)

    @property
    def output(self):
        """Without moving the file's offset, which the process shares."""
        return os.pread(file := self._output.fileno(), os.fstat(file).st_size, 0).decode(errors="replace")

    def until(self, reached):
        def check():
            assert self.process.poll() is None, self.output
            return (self.run.folder / "run.json").exists() and reached()

        return until(check)

    def reach(self, status):
        self.until(lambda: self.run.status == status)
        return self

    def until_traced(self, kind, count=1):
        self.until(lambda: sum(1 for _ in self.run.trace(kind)) >= count)

    def wait(self):
        return self.process.wait(200)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def memory(self):
        """PSS of the launcher and all below it, which counts a shared page once."""
        total = 0
        with contextlib.suppress(psutil.Error):
            for process in [psutil.Process(self.process.pid), *self.descendants()]:
                with contextlib.suppress(psutil.Error):
                    total += process.memory_full_info().pss
        return total

    def peak_memory(self):
        """Waits for the run to end. It looks every two seconds, or less often if that takes over 5% of the time."""
        peak = 0
        while self.process.poll() is None:
            looked_at = time.monotonic()
            peak = max(peak, self.memory())
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(max(2, 20 * (time.monotonic() - looked_at)))
        return peak

    def close(self):
        self.process.kill()
        self.process.wait()
        self._output.close()
        with contextlib.suppress(InputError):  # a refused run has no folder
            if lobby := lobby_briefing_of(self.run):
                end_closing_pages(lobby.port)


class Client:
    """A stock paho client. `login` has host, port, username, password and client_id.

    RabbitMQ throws out a client that tries what it may not. This one then comes back with the filters it was granted.
    A cluster's `login` also has `settle`, which returns once all its nodes know of a subscription.
    """

    def __init__(self, login, *filters, will=None):
        self._login, self._will, self._granted, self._messages = login, will, [], queue.Queue()
        self._connect()
        for topic in filters:
            self.subscribe(topic)

    def _connect(self):
        login, events = self._login, queue.Queue()
        self._events = events
        self.paho = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, login["client_id"], reconnect_on_failure=False)
        self.paho.username_pw_set(login["username"], login["password"])
        self.paho.on_connect = lambda client, data, flags, code, properties: events.put(not code.is_failure)
        self.paho.on_subscribe = lambda client, data, mid, codes, properties: events.put(not codes[0].is_failure)
        self.paho.on_publish = lambda *_: events.put(True)
        self.paho.on_disconnect = lambda *_: events.put(False)
        self.paho.on_message = lambda client, data, message: self._messages.put(message)
        if self._will:
            self.paho.will_set(*self._will, qos=1, retain=True)
        if login.get("tls"):
            self.paho.tls_set_context(ssl.create_default_context(cadata=login.get("ca")))
        self.paho.connect(login["host"], login["port"])
        self.paho.loop_start()
        self.accepted = events.get(timeout=30)
        for topic in self._granted:
            self.paho.subscribe(topic, 1)
            assert events.get(timeout=30)
            login.get("settle", lambda: None)()

    def _went_through(self):
        if not (allowed := self._events.get(timeout=30)):
            self.__exit__()
            self._connect()
        return allowed

    def subscribe(self, topic):
        self.paho.subscribe(topic, 1)
        if self._went_through():
            self._granted.append(topic)
            self._login.get("settle", lambda: None)()

    def publish(self, topic, payload, retain=False):
        self.paho.publish(topic, json.dumps(payload) if isinstance(payload, dict) else payload, 1, retain)
        self._went_through()

    def next(self):
        return self._messages.get(timeout=60)

    def next_json(self):
        return json.loads(self.next().payload)

    def before(self, marker):
        """The topics and payloads that arrive ahead of this payload."""
        earlier = []
        while (message := self.next()).payload != marker:
            earlier.append((message.topic, message.payload))
        return earlier

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.paho.disconnect()
        self.paho.loop_stop()


def pair(folder, **seats):
    """A scenario file of the study `Pair`, with the named classes of `small_studies` in these seats."""
    tables = [f"[seats.{node}]\nagent = '{SMALL_STUDIES}:{agent}'" for node, agent in seats.items()]
    path = folder / "pair.toml"
    path.write_text("\n".join([f"study = '{SMALL_STUDIES}:Pair'", "report = false", *tables]))
    return path


def flags(settings):
    """The `--set` flags for these settings, whose tables may nest."""
    return [word for key, value in dotted_keys(settings).items() for word in ("--set", f"{key}={value}")]
