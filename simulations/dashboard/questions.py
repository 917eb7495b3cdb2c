"""Sends a question that is typed into the page to a human's node: the dashboard's only use of the broker."""

import asyncio
import secrets
from dataclasses import dataclass

from ...broker import Limits, Login, Malformed, Message
from ...broker.connection import Connected, Connection, Refused
from ...broker.topics import Topics
from ..errors import InputError, did_you_mean
from ..launch.invitations import invite
from ..run_formats import BrokerInfo, RunInfo
from .observed_run import ObservedRun

_HUMAN_ROLE = "human"
_ASSISTANT_ROLE = "assistant"
_SEND_SECONDS = 15.0


def askable_humans(info: RunInfo) -> list[str]:
    """The nodes that can be given a question now, in the run that `info` describes."""
    has_assistants = any(about.role == _ASSISTANT_ROLE for about in info.nodes.values())
    if info.status not in ("running", "holding") or not has_assistants:
        return []
    return sorted(node for node, about in info.nodes.items() if about.role == _HUMAN_ROLE and not about.gone)


@dataclass(frozen=True)
class _DashboardLogin:
    """The node as which the dashboard has joined, with its neighbours and the broker that knows its login."""

    node: str
    login: Login
    neighbours: list[str]
    broker: BrokerInfo


class QuestionSender:
    """Joins the `observed` run at the first question, so that a run which is only watched is left as it was."""

    def __init__(self, observed: ObservedRun) -> None:
        self._observed = observed
        self._topics = Topics(observed.id)
        self._one_at_a_time = asyncio.Lock()
        self._joined: _DashboardLogin | None = None

    async def ask(self, human: str, text: str) -> dict[str, str]:
        """Send the question `text` to the node `human`. Returns the node and conversation to which the reply will come.

        Raises `InputError` if that node cannot be asked now, or if the question could not be sent.
        """
        info = self._observed.run.info
        humans = askable_humans(info)
        if not self._observed.is_live(info.status) or not humans:
            raise InputError("Nobody can be asked now. That needs a live run with people in it; --hold keeps one up.")
        if human not in humans:
            raise InputError(f"This run has no person {human!r}.{did_you_mean(human, humans)}")
        conversation = f"q-{secrets.token_hex(4)}"
        try:
            message = Message(kind="question", body={"text": text}, conversation=conversation, id=conversation)
            payload = message.encode(Limits.model_validate(info.scenario))
            async with self._one_at_a_time, asyncio.timeout(_SEND_SECONDS):
                joined = await self._login_to_reach(human, info)
                await _send(joined.login, self._topics.edge(human, joined.node), payload)
        except (Malformed, Refused, OSError) as error:
            cause = str(error) or "the run did not respond"
            raise InputError(f"The question was not sent: {cause}.") from None
        return {"node": joined.node, "conversation": conversation}

    async def _login_to_reach(self, human: str, info: RunInfo) -> _DashboardLogin:
        """The last login if it will do. A human may have joined since, and a resumed run has another broker."""
        if self._joined and human in self._joined.neighbours and info.broker == self._joined.broker:
            return self._joined
        node = f"dashboard-{secrets.token_hex(2)}"
        neighbours = askable_humans(info)
        invitation = await asyncio.to_thread(invite, self._observed.run, node, neighbours, observer=True)
        login = Login.model_validate(invitation | {"run": self._observed.id})
        self._joined = _DashboardLogin(node, login, neighbours, info.broker)
        return self._joined


async def _send(login: Login, topic: str, payload: bytes) -> None:
    """Returns once the broker has passed it on. The page reads the reply from the trace.

    No connection is kept, since it would keep reconnecting to the broker's port once the run ends.
    """
    async with Connection(login, [topic]) as connection:
        connection.publish(topic, payload, qos=1)
        # The connection is subscribed to the same topic, so its first message is this one.
        while isinstance(await anext(connection), Connected):
            pass
