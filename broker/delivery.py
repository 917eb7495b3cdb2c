"""Reliable delivery for one node: the rules of `sequencing`, run over a connection and a clock.

MQTT's own guarantees are not enough. Mosquitto and amqtt both lose messages that they have acknowledged, a killed
broker loses its queues, and a client library acknowledges a message before the node has stored it. So delivery is
checked from end to end, and the broker is trusted with nothing but permissions. That also lets messages go at QoS 0,
which is much faster.

A *stream* is one sender's messages to one receiver, or its log. The sender numbers each stream from 1, and keeps a
message until all of its *readers* have stored it. Those are the receiver and the recorder, which writes the trace. A
reader drops what it has seen before and holds back what comes early, so it gets each message once and in order.

The two ends keep each other informed on a `link` topic, which is not traced:

- An *ack* goes from a reader to the sender. It says how far the reader has stored each stream, and names any gaps.
  Acks are gathered for a moment, so that one covers many messages.
- A *resend* carries the payloads of those gaps. It goes over the link and not the edge, so that observers and external
  clients, which do not drop duplicates, still see each message once.
- A *probe* goes from the sender to a reader that stays behind, and says where the stream ends. Without it a lost last
  message would leave no gap to notice. Probes are repeated, so they repair lost acks and resends too. In a large
  network they are minutes apart, so a reader that has been away asks for one.

Nothing here is written to disk. A restarted node fills its outbox from its journal (`keep`) and says how far it had
stored (`resume`), and the probes do the rest.

An external client takes no part in this. Messages to it go once, at QoS 1, and messages from it are taken as they come.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import structlog
from pydantic import ValidationError

from .connection import Connection
from .framing import Packet
from .messages import Limits, Malformed, Message, first_problem
from .sequencing import LOG, Inbox, Link, Outbox
from .shared_connection import ConnectionShare
from .topics import RECORDER, Address, Topics

log = structlog.get_logger()

ACK_DELAY = 0.2
"""Seconds for which a small network gathers acks. A gap or a probe is answered this soon in any network."""
_LONGEST_ACK_DELAY = 600
_NODES_OF_A_SMALL_NETWORK = 300
_ACK_DELAY_PER_FURTHER_NODE = 0.005
_SHORTEST_PROBE_DELAY = 1.0
_MOST_PROBE_BACKOFF = 4
_ACK_DELAYS_BEFORE_PROBE = 3
_RESEND_BATCH_BYTES = 2**18


def ack_delay(nodes: int) -> float:
    """The seconds for which a network of so many `nodes` gathers acks.

    In a large one each node's messages are further apart. With a short delay each would get an ack of its own, which
    costs about as much as the message. No node waits for an ack until it stops, and then it sends a probe.
    """
    further_nodes = max(nodes - _NODES_OF_A_SMALL_NETWORK, 0)
    return min(ACK_DELAY + further_nodes * _ACK_DELAY_PER_FURTHER_NODE, _LONGEST_ACK_DELAY)


class _Route(NamedTuple):
    """How the messages of one outgoing stream travel."""

    topic: str
    qos: int
    readers: list[str]
    """Those who acknowledge them."""


class Delivery:
    """Both directions of delivery for the node `me`. Its owner reads `connection`, and passes packets to `receive`.

    `recorder` is the node's own, in a run that has several. Numbered messages then have stamps.
    """

    def __init__(
        self,
        me: str,
        topics: Topics,
        connection: Connection | ConnectionShare,
        limits: Limits,
        ack_delay: float = ACK_DELAY,
        recorder: str | None = None,
    ) -> None:
        self.outbox = Outbox()
        self.accepting = True
        """While false, messages are neither taken nor acknowledged, so their senders keep them."""
        self.on_skip: Callable[[str, str], None] = lambda sender, reason: None
        """Is told of each payload on an edge that is no message."""
        self.may_speak: Callable[[str], bool] = lambda peer: True
        """Says whether a peer may send messages. One that only hears has a link too, for its acks."""
        self.message_class = Message
        """What payloads are read as."""
        self.recorder = recorder or RECORDER
        self._me = me
        self._topics = topics
        self._connection = connection
        self._limits = limits
        room_for_stamp = limits.max_message_bytes if recorder else 0
        self._numbered_limits = limits.model_copy(
            update={"max_message_bytes": limits.max_message_bytes + room_for_stamp}
        )
        self._numbered: set[str] = set()
        self._routes: dict[str | None, _Route] = {}
        self._inbox = Inbox[Message]()
        self._unnumbered_counts: Counter[tuple[str, str | None]] = Counter()

        self._usual_ack_delay = ack_delay
        self._ack_timer: asyncio.TimerHandle | None = None
        self._ack_timer_delay = ack_delay

        self._first_probe_delay = max(_SHORTEST_PROBE_DELAY, _ACK_DELAYS_BEFORE_PROBE * ack_delay)
        self._probe_delay = self._first_probe_delay
        self._probe_timer: asyncio.TimerHandle | None = None

    def send(self, message: Message, payload: bytes) -> None:
        """Publish a numbered `message`, whose encoding is `payload`, and keep it until its readers have stored it."""
        route = self._route_to(message.to)
        self._connection.publish(route.topic, payload, route.qos)
        self.keep(message, payload)

    def keep(self, message: Message, payload: bytes) -> None:
        """Hold a numbered `message`, whose encoding is `payload`, for its readers to ask for. It is not published."""
        assert message.seq is not None
        readers = self._route_to(message.to).readers
        if readers:
            self.outbox.keep(message.to or LOG, message.seq, payload, readers)
            self._schedule_probe()

    def set_numbered(self, numbered: Iterable[str]) -> None:
        """Say which nodes number and acknowledge messages, as an external client does not. Do so before all else."""
        self._numbered = set(numbered)
        self._routes.clear()

    def resume(self, sender: str, to: str | None, stored: int, unnumbered: int) -> None:
        """Carry on reading the stream from `sender` to `to` where an earlier process left off.

        That one stored the stream up to the number `stored`, and so many `unnumbered` messages.
        """
        self._inbox.resume(sender, to or LOG, stored)
        self._unnumbered_counts[sender, to] = unnumbered

    def receive(self, address: Address, packet: Packet) -> list[Message]:
        """The messages that are next in order now that `packet` has come at `address`. A malformed one is skipped.

        Store them before the next `await`, because their ack may go out at any time after it.
        """
        try:
            if address.channel == "link":
                return self._receive_link(address.sender, Link.model_validate_json(packet.payload))
            return self._receive_message(address, packet.payload)
        except Malformed as error:
            reason = str(error)
        except ValidationError as error:
            reason = first_problem(error)
        log.warning("message skipped", topic=packet.topic, reason=reason)
        if address.channel == "in":
            self.on_skip(address.sender, reason)
        return []

    def probe(self, only: str | None = None) -> None:
        """Tell every reader that is behind, or `only` that one, where its streams end. The timer is not waited for."""
        for reader, stream_ends in self.outbox.behind().items():
            if only in (None, reader):
                self._send_link(reader, Link(sent=stream_ends))

    def ask_for_probes(self) -> None:
        """Tell the senders that keep their messages that this node may have missed some."""
        for sender in self._numbered - {self.recorder}:
            self._send_link(sender, Link(back=True))

    def close(self) -> None:
        """Take no more messages, and stop the timers."""
        self.accepting = False
        for timer in (self._ack_timer, self._probe_timer):
            if timer:
                timer.cancel()

    def _route_to(self, to: str | None) -> _Route:
        if to not in self._routes:
            qos = 0 if (to or self.recorder) in self._numbered else 1
            readers = [reader for reader in (to, self.recorder) if reader and reader in self._numbered]
            self._routes[to] = _Route(self._topics.of(self._me, to), qos, readers)
        return self._routes[to]

    def _receive_message(self, address: Address, payload: bytes) -> list[Message]:
        if not self.accepting:
            return []
        _, sender, to = address
        is_numbered = sender in self._numbered
        message = self.message_class.decode(payload, sender, to, self._numbered_limits if is_numbered else self._limits)
        if message.seq is None or not is_numbered:
            return [self._as_unnumbered(message)]
        in_order = self._inbox.accept(sender, to or LOG, message.seq, message)
        # A duplicate or a gap means that the sender needs to hear from us soon.
        self._schedule_acks(self._usual_ack_delay if in_order else ACK_DELAY)
        return in_order

    def _as_unnumbered(self, message: Message) -> Message:
        """The receiver and the recorder count such messages alike, so both make up the same id where there is none."""
        stream = (message.sender, message.to)
        self._unnumbered_counts[stream] += 1
        made_up_id = f"{message.sender}.{message.to or 'log'}.p{self._unnumbered_counts[stream]}"
        return message.model_copy(update={"seq": None, "id": message.id or made_up_id})

    def _receive_link(self, peer: str, link: Link) -> list[Message]:
        """Act on an ack, a probe or a resend. Returns the messages that a resend puts in order."""
        if link.stored:
            self._probe_delay = self._first_probe_delay
            self._resend(peer, self.outbox.take_ack(peer, link))
        if link.sent and self.accepting:
            self._inbox.take_probe(peer, link)
            self._schedule_acks(ACK_DELAY)
        if link.back:
            self.probe(only=peer)
        in_order: list[Message] = []
        if link.again and not self.may_speak(peer):
            self.on_skip(peer, "it was sent against a one-way edge")
            return in_order
        for stream, payloads in link.again.items():
            if self._me in (stream, self.recorder):  # no peer may hand us a message that is addressed to another
                address = Address("in", peer, stream or None)
                for payload in payloads:
                    in_order += self._receive_message(address, payload.encode())
        return in_order

    def _resend(self, reader: str, wanted: list[tuple[str, bytes]]) -> None:
        batch = Link()
        batch_bytes = 0
        for stream, payload in wanted:
            batch.again.setdefault(stream, []).append(payload.decode())
            batch_bytes += len(payload)
            if batch_bytes > _RESEND_BATCH_BYTES:
                self._send_link(reader, batch)
                batch = Link()
                batch_bytes = 0
        if batch_bytes:
            self._send_link(reader, batch)

    def _send_link(self, peer: str, link: Link) -> None:
        payload = link.model_dump_json(exclude_defaults=True).encode()
        self._connection.publish(self._topics.link(peer, self._me), payload)

    def _schedule_acks(self, delay: float) -> None:
        if self._ack_timer:
            if self._ack_timer_delay <= delay:
                return
            self._ack_timer.cancel()
        self._ack_timer = asyncio.get_running_loop().call_later(delay, self._send_acks)
        self._ack_timer_delay = delay

    def _send_acks(self) -> None:
        self._ack_timer = None
        for sender, ack in self._inbox.due_acks().items():
            self._send_link(sender, ack)

    def _schedule_probe(self) -> None:
        if not self._probe_timer:
            loop = asyncio.get_running_loop()
            self._probe_timer = loop.call_later(self._probe_delay, self._probe_slow_readers, self.outbox.behind())

    def _probe_slow_readers(self, behind_before: dict[str, dict[str, int]]) -> None:
        """Probe the readers that have not stored what was sent by the last look. The others' acks may be on the way."""
        self._probe_timer = None
        behind = self.outbox.behind()
        slow_readers = self.outbox.still_behind(behind_before)
        for reader in slow_readers:
            self._send_link(reader, Link(sent=behind[reader]))
        if slow_readers:
            self._probe_delay = min(self._probe_delay * 2, self._first_probe_delay * _MOST_PROBE_BACKOFF)
        else:
            self._probe_delay = self._first_probe_delay
        if behind:
            self._schedule_probe()
