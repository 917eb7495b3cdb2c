"""What every process on the bus does: connect, report its status, obey the launcher and store what arrives."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import structlog

from ...broker import Login, Malformed, Message
from ...broker.connection import Connected
from ...broker.delivery import Delivery
from ...broker.framing import Packet
from ...broker.signals import HEARTBEAT, ORDERS, WILL, Activity, Order, Peer, Report, Status
from ...broker.topics import LAUNCHER, Topics, parse_topic
from ..briefing import LOGIN_FILE, Briefing
from .commons import Commons

log = structlog.get_logger()

_DELIVERED_CHANNELS = ("in", "log", "link")
_BEATS_AFTER_RECONNECTING = 6  # as long as the launcher waits for a broker


class Node(ABC):
    """The part that an agent's host and the recorder share."""

    def __init__(self, briefing: Briefing, folder: Path, commons: Commons | None = None) -> None:
        self.commons = commons or Commons()
        self.briefing = briefing
        self.folder = folder
        self.status = Status()
        self.stopping = False
        self.beats_owed = 0
        """After a reconnection. The launcher may have been away for longer, and missed its statuses."""
        self.is_restarted = False
        """An earlier process has run this node."""
        self._has_connected = False
        login = Login.model_validate_json((folder / LOGIN_FILE).read_bytes())
        self._address = f"{login.host}:{login.port}"
        self.topics = Topics(login.run)
        will = Packet(self.topics.status(briefing.node), self._status_payload(WILL, self.status))
        self.connection = self.commons.connect(briefing.node, login, self.filters(), will)
        self.delivery = Delivery(
            briefing.node, self.topics, self.connection, briefing.limits, briefing.ack_delay, briefing.recorder
        )
        self.delivery.on_skip = self.skip
        self.delivery.may_speak = lambda peer: peer not in self.peers or self.peers[peer].can_speak
        self.tasks = asyncio.TaskGroup()

    @property
    @abstractmethod
    def peers(self) -> Mapping[str, Peer]:
        """The nodes whose messages it takes."""

    @abstractmethod
    def filters(self) -> list[str]:
        """The topic filters to subscribe to."""

    @abstractmethod
    def recover(self) -> None:
        """Pick up whatever an earlier process left in the folder."""

    @abstractmethod
    def store(self, messages: list[Message]) -> None:
        """Keep these messages for good. They are acknowledged afterwards."""

    @abstractmethod
    def obey(self, order: Order) -> None:
        """Carry out one of the launcher's orders."""

    def skip(self, sender: str, reason: str) -> None:  # noqa: B027 (only its receiver reports it)
        """A payload has come that is no message."""

    def overhear(self, packet: Packet) -> None:  # noqa: B027 (only the recorder listens)
        """A control or status message has gone by."""

    def activity(self) -> Activity:
        """What it is doing or waiting for."""
        return Activity()

    async def run(self) -> None:
        """Serve until the launcher says stop and the recorder has everything that this node sent."""
        try:
            async with self.connection, self.tasks:
                try:
                    self.recover()
                    await self._read()
                finally:
                    self.delivery.close()
                    if self.briefing.external and not self.stopping:
                        self.report(WILL)  # a clean disconnection sends no will
                raise _Stopped
        except* _Stopped:
            pass

    def note_peers(self) -> None:
        """Tell the delivery layer who the `peers` are, at the start and whenever they change."""
        if not self.briefing.external:
            ours = [node for node, peer in self.peers.items() if not (peer.external or peer.gone)]
            self.delivery.set_numbered([*ours, self.delivery.recorder])

    def report(self, kind: str, activity: Activity | None = None) -> None:
        """Publish its status, as a message of this kind."""
        status = self.status.model_copy(update={"activity": activity}) if activity else self.status
        self.connection.publish(self.topics.status(self.briefing.node), self._status_payload(kind, status))

    def beat(self) -> None:
        """Show the launcher that the process is alive."""
        if self.connection.is_up:
            self.beats_owed = max(self.beats_owed - 1, 0)
            self.report(HEARTBEAT)
        else:
            log.warning("cannot reach the broker; still trying", address=self._address)

    async def _read(self) -> None:
        """Messages that came together are stored together."""
        messages: list[Message] = []
        async for packet in self.connection:
            is_message = False
            if isinstance(packet, Packet) and (address := parse_topic(packet.topic)).channel in _DELIVERED_CHANNELS:
                is_message = True
                messages += self.delivery.receive(address, packet)
                if self.connection.has_more:
                    continue
            if messages:
                self.connection.answer(self.store, messages)
                messages = []
            if isinstance(packet, Connected):
                self._announce()
            elif not is_message:
                self.overhear(packet)
                if packet.topic == self.topics.control(self.briefing.node):
                    self._hear_order(packet.payload)
            if self.stopping and self.delivery.recorder not in self.delivery.outbox.behind():
                return

    def _announce(self) -> None:
        log.info("connected")
        self.beats_owed = _BEATS_AFTER_RECONNECTING if self._has_connected else 0
        if self._has_connected or self.is_restarted:
            self.delivery.ask_for_probes()
        self._has_connected = True
        self.report("ready")
        self.delivery.probe()

    def _hear_order(self, payload: bytes) -> None:
        try:
            message = Message.decode(payload, LAUNCHER, self.briefing.node, self.briefing.limits)
            order = ORDERS[message.kind].read(message)
        except (Malformed, KeyError) as error:
            log.warning("order skipped", reason=repr(error))
            return
        if isinstance(order, Report):
            self.report(HEARTBEAT, self.activity())
            self.delivery.probe()  # the run has gone quiet, perhaps for a lost message
        else:
            self.obey(order)
            self.report(HEARTBEAT)

    def _status_payload(self, kind: str, status: Status) -> bytes:
        message = Message(kind=kind, body=status.model_dump(exclude_defaults=True), id=secrets.token_hex(8))
        return message.encode(self.briefing.limits)


class _Stopped(Exception):
    """Ends the task group."""
