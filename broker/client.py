"""aiomqtt, with a short cut for the messages that go at QoS 0, which is nearly all.

aiomqtt makes a task for each message that it hands over, and paho reads each in several system calls and writes each in
one. Here a read takes all that has come and a write all that is due. Logging in, subscribing, keeping alive, TLS and
QoS 1 stay with the libraries. The short cut uses private parts of both, so their minor versions are pinned.
`docs/reference/architecture.md` has what a client on their public interfaces costs.
"""

# pyright: reportPrivateUsage=false

import asyncio
import logging
import secrets
import socket
import ssl
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import aiomqtt
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.enums import MQTTErrorCode

from .framing import Packet as Packet
from .framing import take_packets
from .permissions import Login

_NO_DELAY = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
_READ_BYTES = 2**16
_KEEP_ALIVE_SECONDS = 60
_SHARED_KEEP_ALIVE_SECONDS = 1200  # in a very large run, one turn of a process's loop can take minutes
_KEEP_ALIVE_CHECK_SECONDS = 10

# paho would print each broken socket on stderr. `Connection` reconnects, and its owner says what matters.
_LOGGER = logging.getLogger("sociobus.mqtt")
_LOGGER.addHandler(logging.NullHandler())
_LOGGER.setLevel(logging.WARNING)

ConnectionLost = aiomqtt.MqttError
"""The connection has broken, or could not be made."""
LoginRejected = MqttConnectError
"""The kind of `ConnectionLost` in which the broker turned down the login."""


@cache
def tls_context(ca: str | None) -> ssl.SSLContext:
    """A context that trusts the PEM certificates in `ca`, or without any the system's."""
    return ssl.create_default_context(cadata=ca)


class MqttClient(aiomqtt.Client):
    """One attempt at a connection to `address` with `login`. What it receives is added to `arrived`.

    The broker publishes `will` if the connection breaks.
    """

    def __init__(self, login: Login, address: tuple[str, int], will: Packet | None, arrived: deque[Packet]) -> None:
        # A cluster names a queue after the client id, and the last connection's may linger on a member that has died.
        suffix = secrets.token_hex(4) if login.fallbacks else ""
        super().__init__(
            *address,
            username=login.username,
            password=login.password,
            identifier=login.client_id + suffix,
            will=aiomqtt.Will(will.topic, will.payload) if will else None,
            tls_context=tls_context(login.ca) if login.tls else None,
            socket_options=[_NO_DELAY],
            keepalive=_SHARED_KEEP_ALIVE_SECONDS if login.shared else _KEEP_ALIVE_SECONDS,
            logger=_LOGGER,
        )
        self._arrived = arrived
        self._arrival: asyncio.Future[None] | None = None
        self._unparsed = bytearray()
        """The start of a packet whose end has not come yet."""
        self._for_paho: bytearray | None = bytearray()
        """What paho has yet to read. None once the socket has ended."""

        # We read the socket in paho's place, and paho reads from `_for_paho` as if that were the socket.
        paho: Any = self._client
        self._receive_from_socket = paho._sock_recv
        self._let_paho_read = paho.loop_read
        paho._sock_recv = self._receive_for_paho
        paho.loop_read = self._read

    async def __aenter__(self) -> Self:
        try:
            await super().__aenter__()
        except ConnectionLost:
            self._client._sock_close()  # aiomqtt leaves it open when the login times out
            raise
        self._disconnected.add_done_callback(self._wake_reader)
        return self

    async def wait_for_packet(self) -> None:
        """Wait until `arrived` holds something. Raises `ConnectionLost`."""
        while not self._arrived:
            if self._disconnected.done():
                raise ConnectionLost(str(self._disconnected.exception()))
            self._arrival = self._loop.create_future()
            await self._arrival

    def write(self, frames: Sequence[bytes]) -> None:
        """Send `frames` straight to the socket. What does not fit goes to paho, which waits for room."""
        paho: Any = self._client
        unsent = b"".join(frames)
        sock = paho.socket()
        if sock and not paho.want_write():  # what paho holds must go first
            try:
                sent_bytes = sock.send(unsent)
                unsent = unsent[sent_bytes:]
            except ConnectionError:
                self._loop.call_soon(self._read)  # which meets the end of the stream
                return
            except OSError:
                pass
        if unsent:
            paho._packet_queue(command=0, packet=unsent, mid=0, qos=0)

    def _read(self) -> None:
        """Take all that the socket has. Messages at QoS 0 go to `arrived`, and every other packet to paho."""
        try:
            received = self._receive_from_socket(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            received = b""
        if not received:
            self._for_paho = None
            self._let_paho_read()
        paho: Any = self._client
        paho._ping_t = 0  # the broker is there, though its answer to a ping may be far behind in a long queue
        self._unparsed += received
        for packet in take_packets(self._unparsed):
            if isinstance(packet, Packet):
                self._arrived.append(packet)
            else:
                self._for_paho = bytearray(packet)
                self._let_paho_read()
        self._wake_reader()

    def _receive_for_paho(self, size: int) -> bytes:
        """Behaves as `recv` does on a socket that does not block."""
        if self._for_paho is None:
            return b""
        if not self._for_paho:
            raise BlockingIOError
        received = bytes(self._for_paho[:size])
        del self._for_paho[:size]
        return received

    def _wake_reader(self, _: object = None) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)

    # The remaining methods replace those of aiomqtt.

    def _on_message(self, client: Any, userdata: Any, message: Any) -> None:
        """Take a message that paho has parsed, which is one at QoS 1 or a retained copy."""
        if not message.retain:  # a retained copy would arrive again with every reconnection
            self._arrived.append(Packet(message.topic, message.payload))

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """aiomqtt would watch a socket that has closed since. The next with its number would then get no events."""

        def watch() -> None:
            if client.socket() is sock and client.want_write():
                self._loop.add_writer(sock.fileno(), client.loop_write)

        self._loop.call_soon_threadsafe(watch)  # paho connects in a thread

    async def _misc_loop(self) -> None:
        """Keep the connection alive. aiomqtt would check every second, which is most of what an idle node does.

        It also reads. When a socket is reset, uvloop calls its reader once more and then stops watching it. If data
        was still waiting, that call takes the data, and nothing says that the connection has ended.
        """
        while self._client.loop_misc() == MQTTErrorCode.MQTT_ERR_SUCCESS:
            await asyncio.sleep(_KEEP_ALIVE_CHECK_SECONDS)
            self._read()
