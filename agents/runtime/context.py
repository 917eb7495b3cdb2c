"""What all the conversations of one node share: its clock, its neighbours, its state, and the way out. No I/O."""

import math
import threading
from collections.abc import Callable
from typing import Any

import structlog

from ...broker import Body, Message
from ...broker.sequencing import LOG
from ...broker.signals import GUEST, Start
from ..briefing import Briefing
from ..notes import NodeWarning, UnreadMessage
from .journal import Entry, Past
from .tasks.calls import Call
from .tasks.mailbox import Mailbox

log = structlog.get_logger()

_LONGEST_REASON = 500


def envelope_of(
    conversation: str, cause: str | None, within: float | None, last: bool, round: int | None
) -> dict[str, Any]:
    """The fields of a `Message` that its conversation decides. Those that it does not use need not be checked."""
    envelope: dict[str, Any] = {"conversation": conversation, "cause": cause}
    if within is not None:
        envelope["within"] = within
    if last:
        envelope["last"] = last
    if round is not None:
        envelope["round"] = round
    return envelope


class NodeContext:
    """The engine feeds it, the conversations act on it, and the host empties `entries` and `calls`."""

    def __init__(self, briefing: Briefing, folder: str, past: Past) -> None:
        self.briefing = briefing
        self.folder = folder
        self.neighbours = dict(briefing.neighbours)
        self.mailboxes: dict[str, Mailbox] = {}
        """Of each open conversation, side conversations included."""
        self.state = past.state
        self.sent = past.sent
        self.entries: list[Entry] = []
        """What is still to be journalled."""
        self.calls: list[Call] = []
        """What is still to be started."""
        self.now = 0.0
        self.earliest = math.inf
        """No wait runs out before this time."""
        self.waits_begun = 0
        self.phase: tuple[int, str] | None = None
        self.told_of_phase = past.told_of_phase
        self.is_repeating = False
        """An input is being replayed, and all that came of it is in the journal."""
        self.is_closed = False
        """The host has stopped, and journals nothing more."""
        self.notes_made = past.last_notes
        """In a replay, the notes that the journal's last input had already led to."""
        self.lock = threading.RLock()
        """Held for each use of the engine, since a `TaskAgent` runs in threads of its own."""
        self.before_send: Callable[[], None] | None = None
        """A check that may raise an error in the coroutine that is about to send."""

    def start_phase(self, order: Start) -> None:
        """From now on each neighbour's first message names this phase."""
        self.phase = (order.number, order.phase)
        if not self.is_repeating:
            self.told_of_phase.clear()

    def enclose(self, to: str | None, body: Body, seq: int, envelope: dict[str, Any]) -> tuple[Message, bytes]:
        """A message and its payload. Raises `Malformed` if it is over a limit."""
        me = self.briefing.node
        message = body.enclose(sender=me, to=to, seq=seq, id=f"{me}.{to or 'log'}.{seq}", **envelope)
        return message, message.encode(self.briefing.limits)

    def post(self, task: str | None, to: str | None, body: Body, envelope: dict[str, Any]) -> None:
        """Number a new message and queue it for the journal. Without `to` it goes to the node's log.

        A neighbour's first message of a phase names the phase, since it may get there before the launcher's order.
        """
        stream = to or LOG
        if to and self.phase and to not in self.told_of_phase and self._role_of(to) != GUEST:
            envelope = envelope | {"phase": self.phase}
        message, payload = self.enclose(to, body, self.sent[stream] + 1, envelope)
        self.sent[stream] += 1
        if message.phase:
            self.told_of_phase.add(stream)
        self.entries.append(Entry("out", self.now, task, message=message, payload=payload))

    def warn(self, text: str, stack: str | None = None) -> None:
        """Tell the researcher something that bears on the results. `text` goes on from the node's name."""
        self._note(NodeWarning(text=text, stack=stack), None)

    def drop(self, message: Message, reason: str) -> None:
        """Give up a message that the agent has not read, and say why."""
        note = UnreadMessage(
            sender=message.sender, message_kind=message.kind, message_id=message.id, reason=reason[:_LONGEST_REASON]
        )
        self._note(note, message.conversation)

    def drop_payload(self, sender: str, reason: str) -> None:
        """Say that a neighbour sent something that is no message."""
        note = UnreadMessage(sender=sender, message_kind=None, message_id=None, reason=reason[:_LONGEST_REASON])
        self._note(note, None)

    def _note(self, note: Body, conversation: str | None) -> None:
        """It belongs to no conversation's history, so a replay never has to agree with it."""
        if self.is_repeating or self.is_closed:
            return
        if self.notes_made and self.notes_made[0].body == note.model_dump(mode="json"):
            del self.notes_made[0]
            return
        log.warning("message skipped" if isinstance(note, UnreadMessage) else "warning", **note.model_dump())
        self.post(None, None, note, {"conversation": conversation})

    def _role_of(self, node: str) -> str | None:
        return self.neighbours[node].role if node in self.neighbours else None
