"""Asking as a person: the dashboard's only use of the broker."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterable

from ...broker import Limits, Login, Malformed, Message
from ...broker.connection import Connected, Connection, Refused
from ...broker.topics import Topics
from ..errors import InputError, hint
from ..folder import RunInfo
from ..invitations import invite
from .observing import Observed

HUMAN, ASSISTANT = "human", "assistant"
_PATIENCE = 15.0


def humans(info: RunInfo) -> list[str]:
    """The nodes that can be given a question now."""
    ready = info.status in ("running", "holding") and any(about.role == ASSISTANT for about in info.nodes.values())
    return sorted(node for node, about in info.nodes.items() if ready and about.role == HUMAN and not about.gone)


class Questioner:
    """It gets a login on first use, so a run that is only watched is left exactly as it was."""

    def __init__(self, observed: Observed) -> None:
        self._observed, self._topics = observed, Topics(observed.id)
        self._one_at_a_time = asyncio.Lock()
        self._node, self._knows = "", set[str]()
        self._connection: Connection | None = None
        self._session = contextlib.AsyncExitStack()

    async def ask(self, human: str, text: str) -> dict[str, str]:
        """Returns the node and the conversation to which the reply will come."""
        info = self._observed.run.info
        if not self._observed.is_live(info.status) or not (known := humans(info)):
            raise InputError("Nobody can be asked now. That needs a live run with people in it; --hold keeps one up.")
        if human not in known:
            raise InputError(f"This run has no person {human!r}.{hint(human, known)}")
        name = f"q-{secrets.token_hex(4)}"
        try:
            message = Message(kind="question", body={"text": text}, conversation=name, id=name)
            payload = message.encode(Limits.model_validate(info.scenario))
            async with self._one_at_a_time, asyncio.timeout(_PATIENCE):
                connection = self._connection
                if not (connection and connection.is_up and human in self._knows):
                    connection = await self._join(known)
                connection.publish(self._topics.edge(human, self._node), payload, qos=1)
        except (Malformed, Refused, OSError) as error:
            raise InputError(f"The question was not sent: {str(error) or 'the run did not respond'}.") from None
        return {"node": self._node, "conversation": name}

    async def close(self) -> None:
        self._connection = None
        await self._session.aclose()

    async def _join(self, knows: Iterable[str]) -> Connection:
        await self.close()
        self._node, self._knows = f"dashboard-{secrets.token_hex(2)}", set(knows)
        given = await asyncio.to_thread(invite, self._observed.run, self._node, knows, observer=True)
        login = Login.model_validate(given | {"run": self._observed.id})
        # Only its own inbox: the page reads replies from the trace, and the broker should not copy everything here.
        connection = await self._session.enter_async_context(Connection(login, [self._topics.edge(self._node, "+")]))
        while not isinstance(await anext(connection), Connected):
            pass
        self._session.callback(asyncio.create_task(_stay(connection)).cancel)
        self._connection = connection
        return connection


async def _stay(connection: Connection) -> None:
    with contextlib.suppress(Refused):  # the next question gets a new login
        async for _ in connection:
            pass
