"""Driving `docker compose` in a stack's folder, for the checks beside this file."""

import json
import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

from live import until

from sociobus.simulations import Run

ROOT = Path(__file__).parents[1]


def docker(*arguments, check=True):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=check).stdout


def fetch(url, body=None):
    """None while nothing listens there."""
    try:
        with urllib.request.urlopen(url, body and json.dumps(body).encode(), timeout=30) as reply:
            return reply.read().decode()
    except OSError:
        return None


class Stack:
    """Leaving it checks that `down` leaves nothing running."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.set(**variables)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.compose("logs", "--tail=40", check=False).stdout)
        self.compose("down")
        left = self.containers()
        self.compose("--profile=by-hand", "down", "--volumes", "--remove-orphans")
        assert failure or not left

    def set(self, **variables):
        (self.folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))

    def compose(self, *arguments, check=True):
        command = ["docker", "compose", *map(str, arguments)]
        ended = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert not check or ended.returncode == 0, (ended.stdout + ended.stderr)[-5000:]
        return ended

    def up(self):
        """Returns the new run, once it has begun."""
        before = self.latest.folder
        self.compose("up", "--detach")
        until(lambda: self.latest.folder != before and (self.latest.folder / "run.json").exists())
        return self.latest

    def to_the_end(self):
        return self.compose("up", "--build", "--exit-code-from=simulation", check=False)

    @property
    def latest(self):
        return Run((self.folder / "runs/compose").resolve())

    def printed(self, pattern):
        return until(lambda: re.findall(pattern, self.compose("logs", "simulation").stdout))[-1]

    def containers(self):
        """What `docker inspect` says of each service's container."""
        ids = docker("ps", "--all", "--quiet", f"--filter=label=com.docker.compose.project={self.folder.name}").split()
        found = json.loads(docker("inspect", *ids, check=False)) if ids else []  # one may have removed itself since
        return {about["Config"]["Labels"]["com.docker.compose.service"]: about for about in found}

    def kill(self, *services, when):
        """Not by `docker kill`, which would switch the restart policy off."""
        containers = self.containers()  # which is slow, and the run does not wait
        until(when)
        for service in services:
            os.kill(containers[service]["State"]["Pid"], signal.SIGKILL)

    def join(self, run, node, knows):
        """The ferryman, in a container of its own."""
        words = ["join", "runs/compose", node, f"--knows={knows}", "examples/knows_a_fact.py:Ferryman"]
        self.compose("run", "--detach", "--rm", f"--volume={ROOT}/examples:/examples:ro", "sociobus", *words)
        until(lambda: any(order.to == node for order in run.trace("start")))

    def stop(self):
        """As Ctrl-C does. Returns the run's exit status."""
        self.compose("stop", "simulation")
        until(lambda: "sociobus" not in self.containers())  # a joined container leaves when the run stops
        return self.containers()["simulation"]["State"]["ExitCode"]
