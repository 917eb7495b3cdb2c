"""A whole scenario on the test bench: the real cast and runtime in one process, for trying many worlds quickly."""

from importlib import import_module

from sociobus.agents.testing import Bench
from sociobus.simulations.asking.key import Key
from sociobus.simulations.asking.marking import mark
from sociobus.simulations.loading import load
from sociobus.simulations.staging import lay_out


def marks(folder, scenario, **settings):
    """Each question's score, its answer and its right answer."""
    cast, bench = lay_out(load(scenario, settings | {"history": "preload"})), Bench(folder)
    knows = {node: {} for node in cast.seats}
    for one, other in cast.edges:
        knows[one][other], knows[other][one] = cast.seats[other].role, cast.seats[one].role
    for node, seat in cast.seats.items():
        module, _, name = seat.agent.partition(":")
        bench.add(node, getattr(import_module(module), name), knows[node], seat.content)
    sent = bench.start()
    assert not (failures := [message.body for message in sent if message.kind == "failure"]), failures[0]
    given = {message.conversation: message.body["outcome"]["text"] for message in sent if message.kind == "result"}
    items = Key.model_validate(cast.key).items
    return [(mark(i.scoring, given[at], i.answers, i.decoys), given[at], i.answers[0]) for at, i in items.items()]
