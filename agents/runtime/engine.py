"""Runs an agent's conversations from journal entries, live or in a replay. No I/O and no clock of its own.

How it works
------------
Whatever could differ on a second run is an *input*: an order, a message, a wait that runs out, the result of a call.
The host hands each to the engine, which writes it down as an entry and wakes the one conversation that it concerns.
That conversation's coroutine runs until it waits again, and what it sends becomes entries too. The host writes all
those entries to the journal, and only then publishes the sends. So nothing leaves a node that its journal lacks.

A coroutine is not an asyncio task. It is stepped by hand, once for each input (`stepped_task.py`), so the same inputs
always take it down the same path. After a restart the engine is fed the inputs of the unfinished conversations from
the file, with no broker and no clock. Each send is compared with the journalled one, and only new ones go out. A
conversation that strays fails by name, and the others go on. A `TaskAgent` gives this up (`task_engine.py`).

Where a message goes
--------------------
1. To its conversation's mailbox, if that is open.
2. If the conversation is on the agenda and has not begun, the message is *held* until it does.
3. Otherwise it opens the conversation, and `converse` is called. If that turns out to wait for something else, it is
   withdrawn and the message is held, to be there when a later one opens the conversation again.

A message that nobody can read any more is dropped with a note in the node's log, which the run lists as a problem.
"""

import math
import traceback
from collections import deque
from collections.abc import Iterator
from contextvars import Context, copy_context
from itertools import islice

import structlog

from ...broker import Message
from ...broker.signals import Activity, Neighbour, OpenWait, Start, Unread
from ..agent import Agent, Work
from ..conversation import Conversation, NeighbourFailed, NoReply
from ..notes import Failure
from .agenda import Agenda
from .context import NodeContext
from .journal import Entry, Past, TaskHistory
from .routing import Router
from .tasks.attributes import AttributeWatch, LostAttribute
from .tasks.calls import Call, CallResult
from .tasks.mailbox import Expectation
from .tasks.rounds import default_listeners, leave_rounds
from .tasks.stepped_task import ONLY_TALK, Diverged, SteppedTask
from .tasks.task import ConversationTask, Wait
from .tasks.unawaited import CURRENT_TASK

log = structlog.get_logger()

_LONGEST_ERROR = 2000
_LONGEST_TRACEBACK = 6000
_MOST_REPORTED = 10


class Engine:
    """Give it inputs. Then journal what `take_entries` returns, and only then publish the sends among them."""

    def __init__(self, agent: Agent, past: Past | None = None) -> None:
        past = past or Past()
        self.node = NodeContext(agent.briefing, str(agent.folder), past)
        self.phases_started = 0
        self.notices_heard = 0
        self._agent = agent
        self._router = Router(self.node, past.held, converses=type(agent).converse is not Agent.converse)
        self._agenda = Agenda(past.begun)
        self._attributes = AttributeWatch(agent, self.node, past)
        self._histories = past.histories
        self._tasks: dict[str, ConversationTask] = {}
        self._context = copy_context()
        with self.node.lock:
            self._replay(past)
            self.node.now = past.now
            self.node.notes_made = []
            self._begin_next()

    @property
    def phases_done(self) -> int:
        """The number of phases in which this node has finished its agenda."""
        return self.phases_started - (not self._agenda.is_done)

    def feed(self, entry: Entry) -> None:
        """Take an input that is already in the form of an entry."""
        self.node.entries.append(entry)
        self._apply(entry)
        self._begin_next()

    def receive(self, now: float, message: Message) -> None:
        """Take a message from a neighbour."""
        if message.phase and self._router.may_start_phase(message):
            number, phase = message.phase
            self.obey(now, Start(phase=phase, number=number))
        name = self._router.conversation_of(message, self._waits)
        mailbox = self.node.mailboxes.get(name)
        if mailbox:
            self.feed(Entry("in", now, mailbox.task, name, message))
        else:
            self.feed(Entry("held" if name in self._agenda else "in", now, name, name, message))

    def obey(self, now: float, order: Start | Neighbour) -> None:
        """Take an order from the launcher. Orders may be repeated, and each counts once."""
        if isinstance(order, Start) and order.number == self.phases_started + 1:
            self.feed(Entry("start", now, value=order.model_dump()))
        elif isinstance(order, Neighbour) and order.number == self.notices_heard + 1:
            self.feed(Entry("neighbour", now, value=order.model_dump()))

    def finish(self, now: float, call: Call, result: CallResult) -> None:
        """Take the result of a call, unless its coroutine has stopped waiting."""
        if call.is_wanted:
            value, error = result
            self.feed(Entry("called", now, call.task, call.label, value=value, error=error, call=call.fingerprint))

    def expire(self, now: float) -> None:
        """Time out every wait that is due. Call it when the clock reaches `node.earliest`."""
        due = sorted((wait.expiry, task.name, label) for task, label, wait in self._waits() if wait.expiry <= now)
        for _, name, label in due:
            if name in self._tasks and label in self._tasks[name].waits:
                self.feed(Entry("timeout", now, name, label))
        self.node.earliest = min((wait.expiry for _, _, wait in self._waits()), default=math.inf)

    def take_entries(self) -> list[Entry]:
        """The entries since the last time, to be journalled."""
        entries = self.node.entries
        self.node.entries = []
        return entries

    def take_calls(self) -> list[Call]:
        """The calls since the last time, to be carried out and given to `finish`."""
        calls = self.node.calls
        if not calls:
            return []
        self.node.calls = []
        return [call for call in calls if call.is_wanted]

    def activity(self) -> Activity:
        """What the node is doing, or else what it waits to hear, oldest first."""
        busy = next(filter(None, (task.doing() for task in self._tasks.values())), None)
        waits = sorted((wait for _, _, wait in self._waits()), key=lambda wait: wait.number)
        expectations = [wait.on for wait in waits if isinstance(wait.on, Expectation)]
        open_waits = [
            OpenWait(conversation=expected.mailbox.name, kinds=list(expected.kinds), sender=expected.awaited)
            for expected in expectations[:_MOST_REPORTED]
        ]
        unread = [
            Unread(conversation=message.conversation, kind=message.kind, sender=message.sender)
            for message in islice(self._router.unread(), _MOST_REPORTED)
        ]
        return Activity(busy=busy, waits=open_waits, unread=unread)

    def drop_unread(self) -> None:
        """Note each message that is still waiting to be read, since the run is over."""
        for message in self._router.unread():
            self.node.drop(message, "the run finished, and no conversation had waited for it")

    def _waits(self) -> Iterator[tuple[ConversationTask, str, Wait]]:
        for task in self._tasks.values():
            for label, wait in task.waits.items():
                yield task, label, wait

    def _replay(self, past: Past) -> None:
        ended: set[str] = set()
        for entry in past.inputs:
            if entry.task in ended:
                continue
            self.node.is_repeating = entry is not past.last_input
            self._apply(entry)
            if entry.task and entry.task not in self._tasks:
                ended.add(entry.task)
        self.node.is_repeating = False
        for task in list(self._tasks.values()):
            if task.history.sends:
                self._fail(task, Diverged(task.name, f"it did not send {task.history.sends[0].id} again"))
        self._attributes.note_restart(self._tasks)

    def _apply(self, entry: Entry) -> None:
        self.node.now = entry.t
        if entry.message:
            if entry.event == "held":
                self._router.hold(entry.task or "", entry.message)
            else:
                self._deliver(entry, entry.message)
        elif entry.event == "start":
            self._start(Start.model_validate(entry.value))
        elif entry.event == "neighbour":
            self._hear(Neighbour.model_validate(entry.value))
        elif entry.event == "begin":
            self._agenda.running = entry.task
            self._wake(self._open(entry, self._agenda.work(entry.value, entry.task or "")))
        else:
            self._end_wait(self._tasks[entry.task or ""], entry)

    def _start(self, order: Start) -> None:
        self.phases_started = order.number
        self.node.start_phase(order)
        self._agenda.add(order.phase, self._agent.agenda(order.phase))

    def _hear(self, notice: Neighbour) -> None:
        known = self.node.neighbours.get(notice.node)
        peer = notice.peer.model_copy(update={"only": known.only}) if known else notice.peer
        self.node.neighbours = self.node.neighbours | {notice.node: peer}
        self.notices_heard = notice.number
        for task in list(self._tasks.values()):
            self._wake(task)

    def _begin_next(self) -> None:
        while upcoming := self._agenda.pop_next():
            name, phase = upcoming
            if name in self._tasks:  # `converse` still lingers in an earlier phase's conversation of this name
                self._end(self._tasks[name])
            entry = Entry("begin", self.node.now, name, value=phase)
            self.node.entries.append(entry)
            self._apply(entry)

    def _deliver(self, entry: Entry, message: Message) -> None:
        task = self._tasks.get(entry.task or "") or self._open(entry, None)
        mailbox = self.node.mailboxes.get(entry.label or "")
        if mailbox:
            mailbox.put(message)
        self._wake(task)

    def _end_wait(self, task: ConversationTask, entry: Entry) -> None:
        label = entry.label or ""
        wait = task.waits.get(label)
        if wait is None:
            self._fail(task, Diverged(task.name, f"it was not waiting at {label}"))
            return
        if entry.event == "timeout":
            del task.waits[label]
        elif isinstance(wait.on, Call) and entry.call in (None, wait.on.fingerprint):
            wait.on.result = CallResult(entry.value, entry.error)
        else:
            self._fail(task, Diverged(task.name, f"its talk.call at {label} has another function or other arguments"))
            return
        self._wake(task)

    def _new_task(self, name: str, history: TaskHistory | None) -> ConversationTask:
        return SteppedTask(self.node, name, history or TaskHistory())

    def _open(self, entry: Entry, work: Work | None) -> ConversationTask:
        """Make the task for a conversation of the agenda, or without `work` for one that the entry's message opens."""
        name = entry.task or ""
        task = self._new_task(name, self._histories.pop(name, None))
        task.branches_share_random = entry.version == 1
        deadline = math.inf
        if entry.message:
            task.mailbox.opener = entry.message.sender
            task.opened_as = entry.message.conversation
            if entry.message.within is not None:
                deadline = entry.t + entry.message.within
        self._router.fill(task.mailbox)
        self._tasks[name] = task
        talk = Conversation(task, task.mailbox, deadline)
        task.start(self._live(task, talk, work), self._context_for(task, talk))
        return task

    def _context_for(self, task: ConversationTask, talk: Conversation) -> Context:
        """Context variables of its own, so that none leaks from one conversation to another."""
        context = task.root.new_context(self._context)
        context.run(CURRENT_TASK.set, task)
        return context

    async def _live(self, task: ConversationTask, talk: Conversation, work: Work | None) -> None:
        """A task's whole life. Messages that `work` or `converse` leaves unread get a new call, as later ones would."""
        mailbox = task.mailbox
        changes_seen = None
        try:
            if work:
                await work(talk)
                with task.turn():
                    leave_rounds(task)
                    self._agenda.finish(task.name)
            while True:
                with task.turn():
                    if not mailbox.unread or mailbox.changes == changes_seen or self._router.is_late(mailbox):
                        leave_rounds(task)
                        self._finish(task)
                        return
                    changes_seen = mailbox.changes
                    mailbox.opener = mailbox.opener or mailbox.unread[0].sender
                    mailbox.untouched = True
                try:
                    await self._agent.converse(talk)
                except NoReply:
                    if not mailbox.untouched:  # otherwise it only found that the opening message was not for it
                        raise
        except (*task.errors, LostAttribute) as error:
            with task.turn():
                self._fail(task, error)

    def _finish(self, task: ConversationTask) -> None:
        self._attributes.after(task.name)
        if task.history.sends:
            raise Diverged(task.name, f"it ended without sending {task.history.sends[0].id} again")
        self._end(task)

    def _wake(self, task: ConversationTask) -> None:
        self._attributes.before()
        task.wake()
        if task.has_ended:
            return
        try:
            self._attributes.after(task.name)
        except LostAttribute as error:
            self._fail(task, error)
            return
        if task.may_withdraw and all(isinstance(wait.on, Expectation) for wait in task.waits.values()):
            self._end(task)

    def _fail(self, task: ConversationTask, error: BaseException) -> None:
        if task.has_ended:
            return
        note = _describe_failure(error, own_work=task.mailbox.opener is None)
        log.error("conversation failed", conversation=task.name, error=note.error)
        task.history.sends = deque(sent for sent in task.history.sends if sent.kind == Failure.kind)
        task.send(task.mailbox, None, note, None)
        opener = task.mailbox.opener
        if opener in self.node.neighbours and self.node.neighbours[opener].can_hear:
            task.send(task.mailbox, opener, Failure(error=note.error), None, last=True)
        if task.mailbox.has_rounds:
            for listener in default_listeners(self.node.neighbours):
                if listener != opener and not self.node.neighbours[listener].gone:
                    task.send(task.mailbox, listener, Failure(error="it left the rounds"), None, last=True)
        self._end(task, failed=True)

    def _end(self, task: ConversationTask, failed: bool = False) -> None:
        if task.has_ended:
            return
        task.has_ended = True
        try:
            task.close()
        except task.errors as error:
            log.error("a closing conversation raised an error", conversation=task.name, error=repr(error))
        del self._tasks[task.name]
        self._agenda.finish(task.name)
        self.node.entries.append(self._router.close(task.mailbox, failed))


def _describe_failure(error: BaseException, own_work: bool) -> Failure:
    name = NoReply.__name__ if isinstance(error, NeighbourFailed) else type(error).__name__
    summary = f"{name}: {error}"
    if isinstance(error, RuntimeError) and "event loop" in str(error):
        summary += f": {ONLY_TALK}"
    details = None
    if not isinstance(error, NeighbourFailed):
        details = "".join(traceback.format_exception(error))[-_LONGEST_TRACEBACK:]
    return Failure(error=summary[:_LONGEST_ERROR], traceback=details, own_work=own_work)
