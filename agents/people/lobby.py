"""The lobby node: it puts each seat's messages to the person in it, and sends their replies back.

Two sides share one `LobbyState`. Conversations on the bus add messages to it, and poll it for what the person does.
The web server in `pages` shows it to the people, and records what they do.
"""

import asyncio
import contextlib
import math
import signal
import time
from pathlib import Path

from ...broker.storage import write_atomically
from ..agent import Agent, Briefing
from ..conversation import Conversation
from .closing import end_closing_pages, start_closing_pages
from .exchanges import Exchanges
from .messages import Ask, LobbyBriefing, Responded, Response, Show
from .pages import LobbyPages
from .records import STATE_FILE, Ending, LobbyState, SeatState
from .screens import Attend, Move, TaskScreen
from .seating import Seating

_POLL_SECONDS = 0.05
_SECONDS_BETWEEN_STORED_CLOCKS = 1
_MAX_WAIT_AT_END_SECONDS = 10.0


class Lobby(Agent):
    """The one node behind which all of a run's real people are."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = LobbyBriefing.model_validate(briefing.content)
        self._state_file = folder / STATE_FILE
        self._state = self._load_state()
        self._state.ending = None
        self._seating = Seating(self._own, self._state)
        self._exchanges = Exchanges(self._seating)
        self._exchanges.restart_clocks(time.time())
        self._stored_version: int | None = None
        self._stored_at = 0.0

    async def serve(self) -> None:
        """Serve the pages and keep the people's deadlines, until the node stops."""
        pages = LobbyPages(self._exchanges, self._advance_and_store)
        end_closing_pages(self._own.port)
        runner = await pages.listen()
        try:
            while True:
                self._advance_and_store()
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            if self.ending:
                await self._close(pages, self.ending)
            await runner.cleanup()

    async def converse(self, talk: Conversation) -> None:
        """Pass each message on to the person in its sender's seat."""
        async for message in talk.receive(Ask, Show, TaskScreen, Attend):
            if message.envelope.sender not in self._own.chairs:
                continue
            if isinstance(message, TaskScreen):
                await talk.call(type(None), self._update_screen, message)
            elif isinstance(message, Attend):
                await self._relay_move(talk, message)
            else:
                await self._relay_text(talk, message)

    async def _relay_text(self, talk: Conversation, message: Ask | Show) -> None:
        response = await talk.call(Response, self._put_to_person, message, timeout=math.inf)
        if isinstance(message, Ask):
            talk.log(Responded(node=message.envelope.sender, question=message.text, response=response))
        if isinstance(message, Ask) or message.confirm:
            await talk.reply(message, response)

    async def _relay_move(self, talk: Conversation, request: Attend) -> None:
        move = await talk.call(Move, self._wait_for_move, request, timeout=math.inf)
        if move.action == "none":
            return
        if move.action == "agent":
            response = Response(status="agent", agent=move.text)
        else:
            status = "left" if move.action == "leave" else "ok"
            response = Response(status=status, text=move.text or None, seconds=move.seconds)
        talk.log(Responded(node=request.envelope.sender, question=move.action, response=response))
        await talk.reply(request, move)

    async def _put_to_person(self, message: Ask | Show) -> Response:
        """Returns once a text has been stored, or once a question has a response."""
        node = message.envelope.sender
        ask = message if isinstance(message, Ask) else None
        added = self._exchanges.add_message(node, message.envelope.id or "", message.text, ask)
        if isinstance(message, Show) and message.closes:
            self._seating.close_seat(node)
        self._advance_and_store()
        while ask and not added.response:
            await asyncio.sleep(_POLL_SECONDS)
        return added.response or Response(status="ok")

    async def _update_screen(self, screen: TaskScreen) -> None:
        """A coroutine, so that `talk.call` runs it in the web server's thread and not in another."""
        self._exchanges.update_screen(screen.envelope.sender, screen, time.time())
        self._advance_and_store()

    async def _wait_for_move(self, request: Attend) -> Move:
        while True:
            move = self._exchanges.find_move(request.envelope.sender, request.desk, request.number)
            if move:
                return move
            await asyncio.sleep(_POLL_SECONDS)

    async def _close(self, pages: LobbyPages, ending: Ending) -> None:
        """Let those who are there answer the closing questions, and see to it that every page learns of the end."""
        if ending == "finished":
            await self._wait_for_closing_answers()
        self._state.ending = ending
        self._state.version += 1
        self._advance_and_store()
        if self._own.settings.closing_seconds:
            await asyncio.to_thread(start_closing_pages, self.folder, self._own.port)
            return
        present = {seat.token for seat in self._state.seats.values() if seat.is_occupied and not seat.is_away}
        give_up_at = time.monotonic() + _MAX_WAIT_AT_END_SECONDS
        while present - pages.told_of_end and time.monotonic() < give_up_at:
            await asyncio.sleep(_POLL_SECONDS)

    async def _wait_for_closing_answers(self) -> None:
        """Until nobody who is there has any left, or the launcher ends the process. All who stayed then have a code."""
        told_to_end = asyncio.Event()
        with contextlib.suppress(NotImplementedError):  # on Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told_to_end.set)
        for node in self._state.seats:
            self._seating.close_seat(node)
        self._advance_and_store()
        while self._someone_is_answering() and not told_to_end.is_set():
            await asyncio.sleep(_POLL_SECONDS)
            self._advance_and_store()
        for node in self._state.seats:
            self._seating.give_code(node)

    def _someone_is_answering(self) -> bool:
        return self.ending == "finished" and any(
            self._seating.stage_of_seat(node) == "after" and time.time() - seat.last_seen < self._own.settings.grace
            for node, seat in self._state.seats.items()
        )

    def _load_state(self) -> LobbyState:
        if self._state_file.exists():
            return LobbyState.model_validate_json(self._state_file.read_bytes())
        return LobbyState(seats={node: SeatState(token=seat.token) for node, seat in self._own.chairs.items()})

    def _advance_and_store(self) -> None:
        """Act on the deadlines, store any change, and tell the launcher whether the run must wait."""
        state = self._state
        now = time.time()
        self._exchanges.advance(now)
        clocks_are_due = now - self._stored_at > _SECONDS_BETWEEN_STORED_CLOCKS
        if state.version != self._stored_version or (
            clocks_are_due and any(s.open_questions for s in state.seats.values())
        ):
            write_atomically(self._state_file, state.model_dump_json())
            self._stored_version = state.version
            self._stored_at = now
        self.alert("waiting", self._reason_to_wait())

    def _reason_to_wait(self) -> str | None:
        if self._someone_is_answering():
            return "waiting for people to answer the closing questions"
        if not all(map(self._seating.has_started, self._own.chairs)):
            return "waiting for people to take their seats"
        if any(map(self._exchanges.is_held, self._own.chairs)):
            return "waiting for a person to come back"
        return None
