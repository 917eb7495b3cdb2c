"""The lobby node: it puts each seat's messages to the person in it, and sends their replies back.

Two sides share one `LobbyState`. Conversations on the bus add messages to it, and poll it for what the person does.
The web server in `pages` shows it to the people, and records what they do.
"""

import asyncio
import math
import time
from pathlib import Path

from aiohttp import web

from ...broker.storage import write_atomically
from ..agent import Agent, Briefing
from ..conversation import Conversation
from .lobby_state import LobbyState, SeatState
from .messages import Ask, LobbyBriefing, Responded, Response, Show
from .pages import SeatPages
from .screens import Attend, Move, TaskScreen

_STATE_FILE = "room.json"
_POLL_SECONDS = 0.05
_SHUTDOWN_SECONDS = 0.5


class Lobby(Agent):
    """The one node behind which all of a run's real people are."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = LobbyBriefing.model_validate(briefing.content)
        self._state_file = folder / _STATE_FILE
        self._state = self._load_state()
        self._state.restart_clocks(time.time())
        self._stored_version: int | None = None

    async def serve(self) -> None:
        """Serve the seat pages and keep the people's deadlines, until the node stops."""
        pages = SeatPages(self._own, self._state, self._advance_and_store)
        runner = web.AppRunner(
            pages.app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS, handler_cancellation=True
        )
        await runner.setup()
        await web.TCPSite(runner, self._own.host, self._own.port).start()
        try:
            while True:
                self._advance_and_store()
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await pages.end()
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
        status = "left" if move.action == "leave" else "ok"
        response = Response(status=status, text=move.text or None, seconds=move.seconds)
        talk.log(Responded(node=request.envelope.sender, question=move.action, response=response))
        await talk.reply(request, move)

    async def _put_to_person(self, message: Ask | Show) -> Response:
        """Returns once a text has been stored, or once a question has a response."""
        ask = message if isinstance(message, Ask) else None
        added = self._state.add_message(message.envelope.sender, message.envelope.id or "", message.text, ask)
        self._advance_and_store()
        while ask and not added.response:
            await asyncio.sleep(_POLL_SECONDS)
        return added.response or Response(status="ok")

    async def _update_screen(self, screen: TaskScreen) -> None:
        """A coroutine, so that `talk.call` runs it in the web server's thread and not in another."""
        self._state.update_screen(screen.envelope.sender, screen, time.time())
        self._advance_and_store()

    async def _wait_for_move(self, request: Attend) -> Move:
        while True:
            move = self._state.find_move(request.envelope.sender, request.desk, request.number)
            if move:
                return move
            await asyncio.sleep(_POLL_SECONDS)

    def _load_state(self) -> LobbyState:
        if self._state_file.exists():
            return LobbyState.model_validate_json(self._state_file.read_bytes())
        return LobbyState(seats={node: SeatState(token=seat.token) for node, seat in self._own.chairs.items()})

    def _advance_and_store(self) -> None:
        """Act on the deadlines, store any change, and tell the launcher whether seats are still empty."""
        state = self._state
        state.advance(self._own, time.time())
        if state.version != self._stored_version:
            write_atomically(self._state_file, state.model_dump_json())
            self._stored_version = state.version
        is_waiting = any(seat.group not in state.started_groups for seat in self._own.chairs.values())
        self.alert("waiting", "waiting for people to take their seats" if is_waiting else None)
