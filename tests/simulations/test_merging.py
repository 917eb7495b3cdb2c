"""Parts of a trace come together in causal order, however their lines are delayed."""

import json
import random

from hypothesis import given
from hypothesis import strategies as st

from sociobus.broker.sequencing import Stamps
from sociobus.simulations.recording.merging import Entry, Merger
from sociobus.simulations.run_formats import Traced

NODES = ["ann", "bo", "line", "topic"]


def gossip(chance):
    """Entries in the order of sending, and for each id those that came before it at its sender."""
    stamps = {node: Stamps(NODES) for node in NODES}
    seen = {node: [] for node in NODES}
    entries, before, in_flight, sent = [], {}, [], {}
    for _ in range(60):
        sender, to = chance.sample(NODES, 2)
        seq = sent[sender, to] = sent.get((sender, to), 0) + 1
        name = f"{sender}.{to}.{seq}"
        time = round(chance.random(), 4)
        fields = {"from": sender, "to": to, "kind": "say", "conversation": None, "id": name, "cause": None, "seq": seq}
        line = json.dumps({"v": 1, "time": time, "topic": "t", **fields, "body": {}}, separators=",:").encode()
        entries.append(Entry(time, "t", sender, to, seq, json.loads(stamps[sender].next_for(to)), line).encode())
        before[name] = list(seen[sender])
        seen[sender].append(name)
        in_flight.append((sender, to, seq))
        while in_flight and chance.random() < 0.5:
            sender, to, seq = in_flight.pop(0)
            stamps[to].note(sender, seq)
            seen[to].append(f"{sender}.{to}.{seq}")
    return entries, before


def merged(merger, entries):
    return [Traced.model_validate_json(line) for line in merger.add(map(Entry.decode, entries))]


@given(st.integers(), st.integers(0, 60))
def test_each_message_comes_once_and_after_its_causes_also_when_the_merger_is_restarted(seed, cut):
    chance = random.Random(seed)
    entries, before = gossip(chance)
    chance.shuffle(entries)
    trace = merged(Merger(), entries[:cut])
    trace += merged(Merger(trace), entries)
    ids = [message.id for message in trace]
    assert sorted(ids) == sorted(before)
    assert all(set(before[name]) <= set(ids[:place]) for place, name in enumerate(ids))
    assert [message.time for message in trace] == sorted(message.time for message in trace)


def test_nothing_waits_for_what_a_node_that_is_gone_never_got_recorded():
    entries, _ = gossip(random.Random(1))
    lost, *rest = entries
    merger = Merger()
    at_first = merged(merger, rest)
    assert len(at_first) < len(rest) == len(at_first) + len(merger.give_up_on([Entry.decode(lost).sender]))


def test_an_external_client_is_not_told_whom_else_a_node_hears_from():
    stamps = Stamps(trusted={"ann"})
    stamps.note("ann", 3)
    assert [stamps.next_for(to) for to in ("guest", "ann")] == [b"[1,{}]", b'[2,{"ann":3}]']
