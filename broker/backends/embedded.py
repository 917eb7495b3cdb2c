"""amqtt, held to the permission table. Run as `python -m sociobus.broker.backends.embedded TABLE HOST PORT`.

amqtt's plugins are not asked about wills or retained messages, and only hear of a login after its client id has
evicted the owner. So the checks replace the broker's own methods, and its version is pinned.
"""

# pyright: reportPrivateUsage=false, reportMissingTypeStubs=false

import asyncio
import hmac
import logging
import sys
from pathlib import Path
from typing import Any

from amqtt.adapters import ReaderAdapter, WriterAdapter
from amqtt.broker import Broker
from amqtt.errors import MQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, ConnackPacket
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session
from paho.mqtt.matcher import MQTTMatcher

from ..eventloop import run_loop
from ..permissions import Permissions


class _TopicFilters:
    """A set of topic filters that finds those matching a topic without trying each, as amqtt would."""

    def __init__(self, *filters: str) -> None:
        self._trie: Any = MQTTMatcher()
        for topic_filter in filters:
            self.add(topic_filter)

    def add(self, topic_filter: str) -> None:
        """Put `topic_filter` in the set."""
        self._trie[topic_filter] = topic_filter

    def matching(self, topic: str) -> list[str]:
        """The filters of the set that match `topic`."""
        return list(self._trie.iter_match(topic))


class _PermissionedBroker(Broker):
    """Lets in only the accounts of the table in `table_file`, and passes on only the messages that it allows."""

    def __init__(self, table_file: Path, host: str, port: int) -> None:
        super().__init__({"listeners": {"default": {"type": "tcp", "bind": f"{host}:{port}"}}, "plugins": {}})
        self._table_file = table_file
        self._subscribed = _TopicFilters()
        self._publishing: set[asyncio.Task[Any]] = set()
        self._load_table()

    def _load_table(self) -> None:
        table = Permissions.model_validate_json(self._table_file.read_bytes())
        self._table = table
        self._readable = {user: _TopicFilters(*table.reads(user)) for user in table.users()}
        self._writable = {user: _TopicFilters(*table.writes(user)) for user in table.users()}

    def _admits(self, session: Session) -> bool:
        if session.username not in self._table.accounts:
            self._load_table()  # the launcher may have invited it
        user = session.username or ""
        return (
            user in self._readable
            and hmac.compare_digest((session.password or "").encode(), self._table.accounts[user].password.encode())
            and (session.client_id or "").startswith(tuple(self._table.client_ids(user)))
        )

    async def _initialize_client_session(
        self, reader: ReaderAdapter, writer: WriterAdapter, remote_address: str, remote_port: int
    ) -> tuple[BrokerProtocolHandler, Session]:
        """Check the login first, and only then end an earlier connection with the same client id."""
        handler, session = await BrokerProtocolHandler.init_from_connect(reader, writer, self.plugins_manager)
        if not self._admits(session):
            await ConnackPacket.build(0, NOT_AUTHORIZED).to_stream(writer)
            await writer.close()
            raise MQTTError(f"refused a login as {session.username!r}")
        client_id = session.client_id or ""
        if client_id in self._sessions:
            _, earlier_handler = self._sessions[client_id]
            await earlier_handler.handle_connection_closed()
            await self._delete_session(client_id)
        session.clean_session = True
        session.parent = 0  # amqtt's way to say that no earlier session is resumed
        return handler, session

    async def _authenticate(self, session: Session, _: object) -> bool:
        return self._admits(session)

    async def add_subscription(self, subscription: tuple[str, int], session: Session) -> int:
        """Grant any filter, as Mosquitto does. Each message is checked on its way out."""
        topic_filter, _qos = subscription
        self._subscribed.add(topic_filter)
        return await super().add_subscription(subscription, session)

    async def retain_message(self, *_: Any, **__: Any) -> None:
        """Nothing is retained."""

    async def _handle_message_delivery(
        self, client_session: Session, handler: BrokerProtocolHandler, wait_deliver: asyncio.Future[Any]
    ) -> bool:
        """Pass on all that the client has queued. That is faster than one at a time, and loses none if it leaves."""
        queue = client_session.delivered_message_queue
        messages = [wait_deliver.result()]
        messages += [queue.get_nowait() for _ in range(queue.qsize())]
        for message in filter(None, messages):
            await self._broadcast_message(client_session, message.topic, message.data, message.qos)
        return True

    async def _broadcast_message(
        self, session: Session | None, topic: str | None, data: bytes | bytearray | None, force_qos: int | None = None
    ) -> None:
        """Every message passes through here, wills too."""
        if not (session and topic) or "+" in topic or "#" in topic:
            return
        if not self._writable[session.username or ""].matching(topic):
            return
        # By client id, so that a reader with several matching filters gets one copy.
        readers = {
            reader.client_id: (reader, qos)
            for topic_filter in self._subscribed.matching(topic)
            for reader, qos in self._subscriptions.get(topic_filter, ())
        }
        for reader, subscribed_qos in readers.values():
            handler = self._get_handler(reader)
            if handler and self._readable[reader.username or ""].matching(topic):
                qos = min(subscribed_qos, force_qos or 0)
                task = asyncio.create_task(handler.mqtt_publish(topic, data or b"", qos, retain=False))
                self._publishing.add(task)
                task.add_done_callback(self._forget_task)

    def _forget_task(self, task: asyncio.Task[Any]) -> None:
        self._publishing.discard(task)
        if not task.cancelled():
            task.exception()  # the reader has left; delivery is repaired end to end


async def _serve(table_file: Path, host: str, port: int) -> None:
    await _PermissionedBroker(table_file, host, port).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    table_argument, host_argument, port_argument = sys.argv[1:]
    run_loop(_serve(Path(table_argument), host_argument, int(port_argument)))
