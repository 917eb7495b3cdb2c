"""aiomqtt, with a short cut for the messages that go at QoS 0, which is nearly all.

aiomqtt makes a task for each message that it hands over, and paho reads each in four system calls and writes each in
one. Here a read takes all that has come and a write all that is due. Logging in, subscribing, keeping alive, TLS and
QoS 1 stay with the libraries. The short cut uses private parts of both, so their minor versions are pinned.
"""

# pyright: reportPrivateUsage=false

import asyncio
import contextlib
import logging
import secrets
import socket
import ssl
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import aiomqtt
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.enums import MQTTErrorCode

from .permissions import Login

_NO_DELAY = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
_PUBLISH = 0x30  # the first byte of a message at QoS 0 that is not a retained copy
_READ_BYTES = 2**16
_KEEP_ALIVE_STEP = 10

# paho would print each broken socket on stderr. `Connection` reconnects, and its owner says what matters.
_LOGGER = logging.getLogger("sociobus.mqtt")
_LOGGER.addHandler(logging.NullHandler())
_LOGGER.setLevel(logging.WARNING)

Lost, Rejected = aiomqtt.MqttError, MqttConnectError


class Packet(NamedTuple):
    topic: str
    payload: bytes


@cache
def trusting(ca: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca)


def frame(topic: str, payload: bytes) -> bytes:
    """A PUBLISH at QoS 0, as MQTT 3.1.1 lays it out."""
    name, header = topic.encode(), [_PUBLISH]
    length = 2 + len(name) + len(payload)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes((*header, length, len(name) >> 8, len(name) & 0xFF)) + name + payload


def split(stream: bytearray) -> list[Packet | bytes]:
    """Takes the whole packets off the front of `stream`. Any but a PUBLISH at QoS 0 is returned as it came."""
    packets: list[Packet | bytes] = []
    start, size = 0, len(stream)
    while True:
        body, length, shift = start + 1, 0, 0
        while body < size and stream[body] > 0x7F:
            length |= (stream[body] & 0x7F) << shift
            body, shift = body + 1, shift + 7
        if body >= size or (end := body + 1 + (length | stream[body] << shift)) > size:
            del stream[:start]
            return packets
        if stream[start] == _PUBLISH:
            payload = body + 3 + (stream[body + 1] << 8 | stream[body + 2])
            packets.append(Packet(stream[body + 3 : payload].decode(), bytes(stream[payload:end])))
        else:
            packets.append(bytes(stream[start:end]))
        start = end


class Client(aiomqtt.Client):
    """One attempt at a connection. What it receives is added to `arrived`."""

    def __init__(self, login: Login, address: tuple[str, int], will: Packet | None, arrived: deque[Packet]) -> None:
        super().__init__(
            *address,
            username=login.username,
            password=login.password,
            # A cluster names a queue after the client id, and the last one's may linger on a node that has died.
            identifier=login.client_id + (secrets.token_hex(4) if login.fallbacks else ""),
            will=will and aiomqtt.Will(will.topic, will.payload),
            tls_context=trusting(login.ca) if login.tls else None,
            socket_options=[_NO_DELAY],
            logger=_LOGGER,
        )
        self._arrived, self._stream = arrived, bytearray()
        self._waiter: asyncio.Future[None] | None = None
        self._for_paho: bytearray | None = bytearray()
        """What paho has yet to read. None once the socket has ended."""
        paho: Any = self._client
        self._receive, self._paho_read = paho._sock_recv, paho.loop_read
        paho._sock_recv, paho.loop_read = self._hand_over, self._read

    async def __aenter__(self) -> Self:
        try:
            await super().__aenter__()
        except Lost:
            self._client._sock_close()  # aiomqtt leaves it open when the login times out
            raise
        self._disconnected.add_done_callback(self._wake)
        return self

    async def arrival(self) -> None:
        """Wait until something has arrived. Raises `Lost`."""
        while not self._arrived:
            if self._disconnected.done():
                raise Lost(str(self._disconnected.exception()))
            self._waiter = self._loop.create_future()
            await self._waiter

    def write(self, frames: Sequence[bytes]) -> None:
        """Straight to the socket. What that does not take goes to paho, which waits for room or meets the error."""
        paho: Any = self._client
        unsent = b"".join(frames)
        if (sock := paho.socket()) and not paho.want_write():
            with contextlib.suppress(OSError):
                unsent = unsent[sock.send(unsent) :]
        if unsent:
            paho._packet_queue(0, unsent, 0, 0)

    def _read(self) -> None:
        try:
            received = self._receive(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            received = b""
        if not received:
            self._for_paho = None
            self._paho_read()
        self._stream += received
        for packet in split(self._stream):
            if isinstance(packet, Packet):
                self._arrived.append(packet)
            else:
                self._for_paho = bytearray(packet)
                self._paho_read()
        self._wake()

    def _hand_over(self, size: int) -> bytes:
        if self._for_paho is None:
            return b""
        if not self._for_paho:
            raise BlockingIOError
        handed = bytes(self._for_paho[:size])
        del self._for_paho[:size]
        return handed

    def _on_message(self, client: Any, userdata: Any, message: Any) -> None:
        if not message.retain:  # a retained copy would arrive again with every reconnection
            self._arrived.append(Packet(message.topic, message.payload))

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """aiomqtt would watch the socket even if it has closed since, which leaves the next with its number deaf."""

        def watch() -> None:
            if client.socket() is sock and client.want_write():
                self._loop.add_writer(sock.fileno(), client.loop_write)

        self._loop.call_soon_threadsafe(watch)  # paho connects in a thread

    def _wake(self, _: object = None) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def _misc_loop(self) -> None:
        """aiomqtt looks every second, which is most of what an idle node does."""
        while self._client.loop_misc() == MQTTErrorCode.MQTT_ERR_SUCCESS:
            await asyncio.sleep(_KEEP_ALIVE_STEP)
