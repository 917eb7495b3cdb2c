"""Kills a run's processes at random, and checks that it ends as an undisturbed one does.

Collaboration has no turn order, so its items may differ. It has to keep its invariants instead.

python benchmarks/chaos.py [KILLS [STUDY...]]

KILLS is the least number of kills in all. They are spread evenly over the four studies and both brokers, so
`python benchmarks/chaos.py 1000` makes 1,000 or more, in 24 runs of 42. Each run's row is printed as it ends, and their
sums at the end. The exit status is 1 if a run went wrong.
"""

import asyncio
import contextlib
import itertools
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from collaborating import broken_promises, collaborator
from fake_model import FakeModel, by_chance, reader, step_of
from live import Launched, is_alive, sent, traced, until, write_chats

from sociobus.agents.discussion.messages import Statement
from sociobus.simulations import Run, run

STUDIES = ["asking", "guessing", "collaboration", "discussion"]
BROKERS = ["mosquitto", "embedded"]
PEOPLE = ["Ann", "Bob", "Cy", "Di", "Eve"]
CALL_SECONDS = 0.02  # so that kills catch calls in flight
KILLING_SHARE = 0.8  # of the run; its last calls wait for the last kill, so that a fast run cannot end before that
LONGEST_REST_SECONDS = 0.3  # often too short for a recovery, so that failures overlap
SLOW_TO_START = {"launcher", "model"}  # they spend seconds on imports, where the others are forked
TURNS_IF_QUICK_TO_START = 3
KILLS_PER_SIZE = 2  # so that a run has work to do between its kills
SMALLEST_SIZE = 2
MOST_KILLS_IN_A_RUN = 42  # a restart replays a journal, so each kill costs more in a longer run
HEADER = "| study | broker | kills | same items | each message once | messages | calls | repeated | in flight |"


@dataclass
class Outcome:
    """How a run with kills compares with an undisturbed one."""

    kills: Counter[str]
    same_items: bool
    """For collaboration: the same tasks, with no invariant broken."""
    traced_once: bool
    messages: int
    calls: int
    """The model calls of the undisturbed run; for collaboration, those that the disturbed one recorded."""
    repeated: int
    in_flight: int
    """The calls that the model node counted as cut short by a kill."""

    @property
    def has_survived(self) -> bool:
        """Whether the kills changed nothing, and repeated no call but one that they cut short."""
        return self.same_items and self.traced_once and 0 <= self.repeated <= self.in_flight


def write_scenario(study: str, folder: Path, url: str, size: int) -> Path:
    """Write a scenario of `study` in `folder`, whose model is at `url` and whose work grows with `size`."""
    if study == "guessing":
        keys = f'teams = 2\ngames = {size}\nmax_attempts = 5\ntalk = "ring"\nmemory = "all"\n'
        keys += 'lineup = [{}, {}, {policy = "adaptive"}]'
    elif study == "collaboration":
        keys = f'tasks = {size}\nagent = ["one-stage", "selective"]\npersona = "edits"\n'
        keys += 'seats.selective-agent.model = "rules"\nseats.one-stage-human.model = "fake"'
    elif study == "discussion":
        keys = (
            f'question = "Where shall we go?"\nchoices = ["Park", "Beach", "Hill"]\nrounds = {2 * size}\nmemory = 2\n'
        )
        keys += f'network = {{kind = "ring", n = {len(PEOPLE)}}}'
    else:
        questions = write_questions(folder / "chats.csv", 2 * size)
        keys = f'chats = "chats.csv"\nquestions = [{", ".join(questions)}]'
    model = f'model = "fake"\nmodels.fake = {{model = "fake", base_url = "{url}"}}'
    path = folder / "chaos.toml"
    path.write_text(f'study = "{study}"\nreport = false\n{model}\n{keys}')
    return path


def write_questions(chats: Path, count: int) -> list[str]:
    """Write `chats` for a ring of people. Returns `count` questions as TOML, each asked two steps from its answer."""

    def person(index: int) -> str:
        return PEOPLE[index % len(PEOPLE)]

    rows = [(person(index), person(index + 1), "Hello.") for index in range(len(PEOPLE))]
    rows += [(person(code), person(code), f"The code {code} is {code * code}.") for code in range(count)]
    write_chats(chats, rows)
    return [f'{{asker = "{person(code + 2)}", question = "What is the code {code}?"}}' for code in range(count)]


def participant(body: dict) -> dict:
    """A model whose every word follows from all of its prompt, so that one message lost or misplaced shows."""
    if step_of(body) == "Speech":
        return {"text": f"My argument is number {zlib.crc32(str(body['messages']).encode())}."}
    return by_chance(body)


class HeldModel:
    """Replies as `model` does, but slowly. Once `server` has had `free_requests`, it waits to be released."""

    def __init__(self, server: FakeModel, model: Callable, free_requests: float) -> None:
        self.released = False
        self._server = server
        self._model = model
        self._free_requests = free_requests

    def is_holding(self) -> bool:
        """Whether the run is waiting for the release."""
        return not self.released and len(self._server.requests) > self._free_requests

    async def reply(self, body: dict):
        """The reply to the request `body`."""
        await asyncio.sleep(CALL_SECONDS)
        while self.is_holding():
            await asyncio.sleep(CALL_SECONDS)
        return self._model(body)


def plan_kills(calm: Run, rng: random.Random, kills: int, launchers: bool, share: float) -> list[tuple[str, float]]:
    """For each kill, the kind of process and the bytes of trace to wait for. The kinds take turns, shuffled.

    Once each has had a turn, those that are quick to start again get more turns than the others.
    """
    kinds = {about.role for about in calm.info.nodes.values()} | {"broker"}
    if launchers:
        kinds.add("launcher")
    turns = rng.sample(sorted(kinds), len(kinds))
    later_turns = sorted(kinds & SLOW_TO_START) + sorted(kinds - SLOW_TO_START) * TURNS_IF_QUICK_TO_START
    while len(turns) < kills:
        turns += rng.sample(later_turns, len(later_turns))
    stride = share * (calm.folder / "trace.jsonl").stat().st_size / (kills + 1)
    return [(kind, (number + rng.random()) * stride) for number, kind in enumerate(turns[:kills])]


def wait_for_victims(launched: Launched, kind: str, is_due: Callable[[], bool]) -> list[int]:
    """The ids of the run's processes of this `kind`, once the kill `is_due` and there are some. Empty if it ends."""
    victims: list[int] = []

    def is_settled() -> bool:
        if launched.process.poll() is not None:
            return True
        if is_due():
            victims.extend(processes_of(launched, kind))
        return bool(victims)

    until(is_settled)
    return victims


def processes_of(launched: Launched, kind: str) -> list[int]:
    """The ids of the live processes of this `kind`. An id in the run's folder may be stale, so each is checked."""
    if kind == "launcher":
        return [launched.process.pid]
    info = launched.run.info
    if kind == "broker":
        recorded = {info.broker.pid}
    else:
        recorded = {about.pid for about in info.nodes.values() if about.role == kind}
    return sorted(pid for pid in recorded if pid and is_descendant(pid, launched.process.pid))


def is_descendant(pid: int, ancestor: int) -> bool:
    """Whether the process `pid` is alive, and was started by `ancestor` or by one of its processes."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return is_alive(process) and any(parent.pid == ancestor for parent in process.parents())
    return False


def run_with_kills(
    command: list, folder: Path, plan: list[tuple[str, float]], model: HeldModel, rng: random.Random
) -> tuple[Run, Counter[str]]:
    """Run `command` in `folder` to its end, through the kills of `plan`. Returns the run, and the kills by kind."""
    trace = folder / "trace.jsonl"

    def has_reached(trace_bytes: float) -> bool:
        return model.is_holding() or (trace.exists() and trace.stat().st_size >= trace_bytes)

    killed = Counter[str]()
    launched = Launched(command, folder)
    try:
        for kind, trace_bytes in plan:
            victims = wait_for_victims(launched, kind, partial(has_reached, trace_bytes))
            if not victims:
                break
            with contextlib.suppress(ProcessLookupError):
                os.kill(rng.choice(victims), signal.SIGKILL)
                killed[kind] += 1
            if kind == "launcher":
                launched.close()
                launched = Launched(["resume", folder], folder)
            time.sleep(rng.random() * LONGEST_REST_SECONDS)
        model.released = True
        assert launched.wait() == 0, launched.output[-3000:]
    finally:
        launched.close()
    return launched.run, killed


def statements_of(ended: Run) -> dict[str, dict]:
    """What was said in a discussion, whose items have only the positions. Another study has none."""
    return {message.id: message.body for message in ended.trace(Statement.kind)}


def disturb(study: str, broker: str, folder: Path, *, seed: int, kills: int, size: int, launchers: bool) -> Outcome:
    """Run `study` on `broker` once in peace and once with so many `kills`, of `launchers` too if set, and compare."""
    rng = random.Random(seed)
    model = {"collaboration": collaborator, "discussion": participant}.get(study, reader)
    with FakeModel() as server:
        server.default = model
        scenario = write_scenario(study, folder, server.url, size)
        calm = run(scenario, out=folder / "calm", broker=broker)
        calm_calls = len(server.requests)

        # With no turn order, a second run of collaboration can be far shorter than the first.
        share = KILLING_SHARE / 2 if study == "collaboration" else KILLING_SHARE
        held_model = HeldModel(server, model, free_requests=calm_calls * (1 + share))
        server.default = held_model.reply
        plan = plan_kills(calm, rng, kills, launchers, share)
        wild, killed = run_with_kills(["run", scenario, "--broker", broker], folder / "wild", plan, held_model, rng)
    wild_calls = len(server.requests) - calm_calls
    in_flight = wild.summary.usage["models"]["model-fake"]["spent"]["unfinished"]
    if study == "collaboration":
        same_items = not broken_promises(wild)
        traced_once = traced(wild) == sent(wild)
        calls = wild.summary.usage["total"]["prompts"]
        # A member may still be waiting for its model when the last task ends.
        in_flight += sum(1 for _ in wild.trace("prompt")) - calls
    else:
        same_items = wild.summary.items == calm.summary.items and statements_of(wild) == statements_of(calm)
        traced_once = traced(wild) == sent(wild) == traced(calm)
        calls = calm_calls
    return Outcome(killed, same_items, traced_once, len(traced(wild)), calls, wild_calls - calls, in_flight)


def row_of(study: str, broker: str, outcomes: list[Outcome]) -> str:
    """One line of the table, for these runs together."""
    cells = [
        study,
        broker,
        sum(one.kills.total() for one in outcomes),
        all(one.same_items for one in outcomes),
        all(one.traced_once for one in outcomes),
        sum(one.messages for one in outcomes),
        sum(one.calls for one in outcomes),
        sum(one.repeated for one in outcomes),
        sum(one.in_flight for one in outcomes),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def play_row(study: str, broker: str, seed: int, kills: int) -> Outcome | None:
    """Disturb one run and print its row. None if it did not finish. The folder of one that went wrong is kept."""
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    size = max(kills // KILLS_PER_SIZE, SMALLEST_SIZE)
    try:
        outcome = disturb(study, broker, folder, seed=seed, kills=kills, size=size, launchers=True)
    except (AssertionError, subprocess.TimeoutExpired) as error:
        print(f"{study} on {broker} with seed {seed} did not finish. See {folder}\n{error}", flush=True)
        return None
    print(row_of(study, broker, [outcome]), flush=True)
    if outcome.has_survived:
        shutil.rmtree(folder)
    else:
        print(f"That run, with seed {seed}, went wrong. See {folder}", flush=True)
    return outcome


def main(kills: int = 400, *studies: str) -> bool:
    """Make at least so many `kills` over `studies` and both brokers. Returns whether every run survived."""
    pairs = list(itertools.product(studies or STUDIES, BROKERS))
    passes = math.ceil(kills / (len(pairs) * MOST_KILLS_IN_A_RUN))
    planned_runs = passes * len(pairs)
    kills_each = math.ceil(kills / planned_runs)

    print(HEADER, flush=True)
    outcomes: dict[tuple[str, str], list[Outcome]] = {pair: [] for pair in pairs}
    total = Counter[str]()
    all_survived = True
    began = time.monotonic()
    for seed, (study, broker) in enumerate(itertools.cycle(pairs)):
        # A run can end before its last kills. Further runs make up for those.
        if seed >= planned_runs and (total.total() >= kills or not all_survived):
            break
        outcome = play_row(study, broker, seed, kills_each)
        all_survived &= outcome is not None and outcome.has_survived
        if outcome:
            outcomes[study, broker].append(outcome)
            total += outcome.kills

    if any(len(runs) > 1 for runs in outcomes.values()):
        print("\nAll the runs that finished:", HEADER, sep="\n")
        for (study, broker), runs in outcomes.items():
            print(row_of(study, broker, runs))
    seconds_each = (time.monotonic() - began) / max(total.total(), 1)
    print(f"{total.total()} kills, {seconds_each:.1f} s each:", dict(total))
    print("Every run survived." if all_survived else "Some runs went wrong.")
    return all_survived


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as bytecode:
        # Where Python may keep no bytecode, compiling the same modules again would be half the cost of each restart.
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
            os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        sys.exit(0 if main(*map(int, sys.argv[1:2]), *sys.argv[2:]) else 1)
