"""For the collaboration tests: agents that behave badly, a fake model's replies, and a run's invariants."""

import re
import zlib

from fake_model import by_chance

from sociobus.agents import Say
from sociobus.agents.class_names import import_source
from sociobus.agents.collaboration import Edit, Member, Wait
from sociobus.agents.collaboration.baselines.domains import drafter_for
from sociobus.agents.collaboration.baselines.scripted_agent import ScriptedAgentPolicy
from sociobus.agents.testing import Bench
from sociobus.simulations.launch.casting import build_cast
from sociobus.simulations.scenario_loader import load


class Ignorer(Member):
    """Writes the autonomous agent's draft, and then takes no notice of the human."""

    def policy(self, talk, view):
        alone = ScriptedAgentPolicy("autonomous", drafter_for(view.begin))

        async def decide(talk, view):
            return self.after_drafting(view) if view.version else await alone(talk, view)

        return decide

    def after_drafting(self, view):
        return Wait()


class Pesterer(Ignorer):
    """Writes the same draft, and then asks one idle question after another."""

    def after_drafting(self, view):
        last = [event for event in view.events if event.action == "say"][-1:]
        waiting = last and last[0].by == "agent"
        return Wait() if waiting else Say(text=f"Is {view.actions} your lucky number?")


class Echo(Member):
    """Asks one question, and copies whatever the human says into the editor."""

    def policy(self, talk, view):
        async def decide(talk, view):
            if not view.actions:
                return Say(text="What is your budget?")
            notes = "\n".join(event.text for event in view.events if (event.by, event.action) == ("human", "say"))
            return Wait() if notes == view.draft else Edit(text=notes, version=view.version)

        return decide


class Asker(Member):
    """Asks what the bundled agents would, each question once, and writes nothing."""

    def policy(self, talk, view):
        questions = list(drafter_for(view.begin).questions().values())

        async def decide(talk, view):
            answers = sum(event.by == "human" for event in view.events)
            return Say(text=questions[answers]) if view.actions == answers < len(questions) else Wait()

        return decide


def on_a_bench(folder, scenario, settings, without=()):
    """A scenario's nodes on the real runtime, with no broker. The test plays those that it leaves out."""
    cast, bench = build_cast(load(scenario, settings)), Bench(folder)
    for node, seat in cast.seats.items():
        source, _, name = seat.agent.rpartition(":")
        if node not in without:
            knows = [other for edge in cast.edges if node in edge for other in edge if other != node]
            bench.add(node, getattr(import_source(source), name), knows, seat.content)
    return bench


WORKSPACE, HUMAN, AGENT = (f"one-stage-{role}" for role in ("workspace", "human", "agent"))
ONE_TASK, TASK = {"agent": "one-stage", "tasks": 1}, "one-stage.0"


class Table:
    """One task on a bench, in which the test plays some of the members."""

    def __init__(self, folder, playing, scenario="travel", **settings):
        self.cast = build_cast(load(scenario, ONE_TASK | settings))
        self.bench = on_a_bench(folder, scenario, ONE_TASK | settings, playing)
        self.bench.start()

    def act(self, member, action):
        """Returns who is told what."""
        sent = self.bench.send(member, WORKSPACE, action, TASK)
        return [(m.to, m.body.get("action", m.kind)) for m in sent if m.sender == WORKSPACE and m.to]

    def logged(self, kind):
        return [message.body for message in self.bench.messages if message.kind == kind and message.to is None]

    @property
    def ended_by(self):
        return next((result["outcome"]["ended_by"] for result in self.logged("result")), None)

    @property
    def ratings(self):
        return ratings_in(self.bench, "one-stage")

    @property
    def said(self):
        return [event["text"] for event in self.logged("event") if (event["by"], event["action"]) == ("human", "say")]


def ratings_in(bench, agent):
    """The last rating of each round of this agent's."""
    notes = [m for m in bench.messages if m.kind == "progress" and m.sender == f"{agent}-human"]
    return list({(note.conversation, note.body["round"]): note.body["rating"] for note in notes}.values())


def bad_share(ratings):
    return sum(rating < 3 for rating in ratings) / len(ratings)


def collaborator(body):
    """A model that searches, drafts, asks and edits by a hash of its prompt. As a human it says the given fact."""
    schema, prompt = body["response_format"]["json_schema"]["schema"], body["messages"][1]["content"]
    dice, step = zlib.crc32(prompt.encode()), schema["title"]
    if step == "Intent":
        return {"scratchpad": "thinking", "intent": ["act", "act", "talk", "wait"][dice % 4]}
    if step == "Step":
        offered = {
            choice["properties"]["name"]["enum"][0]: choice for choice in schema["properties"]["action"]["anyOf"]
        }
        usual = [name for name in ("edit", "message", "wait", "stays", "sql") if name in offered]
        usual = usual or list(offered)
        name = "finish" if "finish" in offered and dice % 11 == 0 else usual[dice % len(usual)]
        texts = {"message": "What is your budget?", "sql": "SELECT 1"}
        arguments = dict.fromkeys(offered[name]["properties"], texts.get(name, "Nowhere"))
        return {"scratchpad": f"note {dice % 3}", "action": arguments | {"name": name}}
    if step in ("Route", "Entries"):
        return by_chance(body)
    if step == "Understanding":
        return {
            "understood": "4 people",
            "unclear": "no seafood" if "no seafood" in prompt.split("just written")[1] else "",
        }
    if step == "Outline":
        return {"parts": ["Day 1"]}
    if step == "Draft":
        return {"1": f"Day 1:\nNote: draft {dice}"}
    if step == "Choice":
        actions, facts = schema["properties"]["action"]["enum"], schema["properties"]["fact"]["maximum"]
        return {"progress": 1 + dice % 5, "action": actions[dice % len(actions)], "fact": 1 + dice % facts}
    if step == "Words":
        return {"text": re.search(r"The one fact that you now [\w ]+: (.*)", prompt)[1]}
    if step == "Marks":
        return {number: int(number) % 2 == 1 for number in schema["properties"]}
    if step == "Match":
        counts = dict.fromkeys(schema["properties"], 2) | {"shared_conditions": 1}
        return counts | {"relation": "general"}
    return {"progress": 2} if step == "Rating" else {"initiative": [1], "confirmations": [1], "halts": []}


def broken_promises(run):
    """What is wrong with a run, whatever order its members acted in."""
    trace, key, broken = list(run.trace()), run.world.key, []
    items = {(item["agent"], item["task"]): item for item in run.summary.items}
    for name, seating in key["items"].items():
        own = [message for message in trace if message.conversation == name]
        events = [message.body for message in own if message.kind == "event" and message.to is None]
        item = items.get((seating["agent"], seating["task"]), {"error": "missing"})
        checks = {
            "it has one result and no error": sum(m.kind == "result" for m in own) == 1 and not item["error"],
            "it did not time out": item.get("ended_by") not in ("deadline", "gone", "model_failed"),
            "its events are numbered without a gap": [e["number"] for e in events] == list(range(1, len(events) + 1)),
        }
        versions = [event["version"] for event in events if event["action"] == "edit"]
        checks["each edit makes the next version"] = versions == list(range(1, len(versions) + 1))
        actions = [event for event in events if not event.get("acknowledges")]
        for side in ("human", "agent"):
            node = seating["human"].removesuffix("human") + side
            acts = sorted(
                (m for m in own if m.sender == node and m.kind in ("say", "use", "edit")), key=lambda m: m.seq
            )
            receipts = [e for e in actions if e["by"] == side and e["action"] != "wait"]
            checks[f"each action of the {side} counts once"] = len(acts) - 1 <= len(receipts) <= len(acts) and all(
                receipt["action"] in (act.kind, "refusal") for act, receipt in zip(acts, receipts, strict=False)
            )
            checks[f"just the {side}'s stale edits are refused"] = all(
                (receipt["action"] == "edit")
                == (act.body["version"] == receipt["version"] - (receipt["action"] == "edit"))
                for act, receipt in zip(acts, receipts, strict=False)
                if act.kind == Edit.kind
            )
            heard = [m.body for m in own if m.kind == "event" and m.to == node]
            due = events if side == "human" else actions
            shared = [[event for event in told if event["action"] in ("say", "edit")] for told in (heard, due)]
            checks[f"the {side} hears all that is shared"] = shared[0] == shared[1]
        rounds = 1 + sum(event["by"] == "human" and event["action"] in ("say", "edit") for event in events)
        checks["it has a utility for each round"] = len(item.get("utility", ())) == rounds
        broken += [f"{name}: {promise}" for promise, kept in checks.items() if not kept]
    return broken
