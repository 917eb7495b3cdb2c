"""Exactly once and in order, whatever the transport does. No broker."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sociobus.broker.sequencing import Inbox, Link, Outbox

READERS = ("bob", "recorder")
STEPS = st.lists(
    st.tuples(
        st.sampled_from(["send", "send", "arrive", "arrive", "lose", "repeat", "ack", "probe", "restart"]),
        st.integers(0, 50),
    ),
    max_size=120,
)


class Wire:
    """One sender, two readers, and a bag of packets that may arrive in any order, any number of times."""

    def __init__(self):
        self.outbox = Outbox()
        self.count = 0
        self.packets = []
        self.inboxes = {reader: Inbox() for reader in READERS}
        self.stored = {reader: [] for reader in READERS}

    def send(self, _=0):
        self.count += 1
        self.outbox.keep("bob", self.count, str(self.count).encode(), READERS)
        self.packets += [("data", reader, self.count) for reader in READERS]

    def arrive(self, index):
        if not self.packets:
            return
        kind, reader, content = self.packets.pop(index % len(self.packets))
        if kind == "data":
            self.stored[reader] += self.inboxes[reader].accept("ann", "bob", content, content)
        elif kind == "probe":
            self.inboxes[reader].take_probe("ann", content)
        else:
            self.packets += [("data", reader, int(payload)) for _, payload in self.outbox.take_ack(reader, content)]

    def lose(self, index):
        if self.packets:
            self.packets.pop(index % len(self.packets))

    def repeat(self, index):
        if self.packets:
            self.packets.append(self.packets[index % len(self.packets)])

    def ack(self, _=0):
        for reader, inbox in self.inboxes.items():
            self.packets += [("ack", reader, link) for link in inbox.due_acks().values()]

    def probe(self, _=0):
        self.packets += [("probe", reader, Link(sent=sent)) for reader, sent in self.outbox.behind().items()]

    def restart(self, index):
        reader = READERS[index % 2]
        self.inboxes[reader] = Inbox()
        self.inboxes[reader].resume("ann", "bob", len(self.stored[reader]))

    def heal(self):
        for act in (self.probe, self.ack, self.ack):
            act()
            while self.packets:
                self.arrive(0)


@settings(max_examples=300)
@given(STEPS)
def test_every_message_arrives_once_and_in_order_under_loss_duplication_and_reordering(steps):
    wire = Wire()
    for action, index in steps:
        getattr(wire, action)(index)
        for stored in wire.stored.values():
            assert stored == list(range(1, len(stored) + 1))
        assert len(wire.outbox) >= wire.count - min(map(len, wire.stored.values()))
    wire.heal()
    assert wire.stored == {reader: list(range(1, wire.count + 1)) for reader in READERS}
    assert len(wire.outbox) == 0


def test_a_lost_last_message_is_noticed():
    wire = Wire()
    wire.send()
    wire.packets.clear()
    wire.heal()
    assert wire.stored == {"bob": [1], "recorder": [1]}


def test_a_gap_is_asked_for_once_until_the_sender_probes():
    inbox = Inbox()
    inbox.accept("ann", "bob", 3, "c")
    assert inbox.due_acks()["ann"].missing == {"bob": [(1, 2)]}
    inbox.accept("ann", "bob", 4, "d")
    assert inbox.due_acks()["ann"].missing == {}
    inbox.take_probe("ann", Link(sent={"bob": 6}))
    assert inbox.due_acks()["ann"].missing == {"bob": [(1, 2), (5, 6)]}


def test_a_reader_that_keeps_up_is_not_overdue_though_it_is_always_a_little_behind():
    outbox = Outbox()
    outbox.keep("bob", 1, b"first", READERS)
    earlier = outbox.behind()
    outbox.keep("bob", 2, b"second", READERS)
    outbox.take_ack("bob", Link(stored={"bob": 1}))
    assert (set(outbox.behind()), outbox.still_behind(earlier)) == (set(READERS), ["recorder"])


def test_a_sender_resends_a_stream_to_its_own_readers_only():
    outbox = Outbox()
    outbox.keep("bob", 1, b"for bob", READERS)
    assert outbox.take_ack("eve", Link(stored={"bob": 0}, missing={"bob": [(1, 1)]})) == []
