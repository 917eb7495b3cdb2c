"""The lobby's web server. It serves the seat pages and nothing else, so it may face a classroom's network."""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from .lobby_state import LobbyState
from .messages import LobbyBriefing
from .screens import Move

_STATIC = Path(__file__).with_name("static")
_POLL_SECONDS = 0.03
_MAX_WAIT_FOR_CHANGE_SECONDS = 15
_MAX_WAIT_AT_END_SECONDS = 10.0
_REQUESTS_PER_GRACE = 3
"""How often, at least, an open page asks within the time after which its person would count as gone."""
_MAX_REQUEST_BYTES = 2**17
_TAG_LENGTH = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",  # the address is the secret
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class _PostedMove(BaseModel):
    """The part of a `Move` that a page may choose."""

    action: Literal["say", "edit", "finish"]
    text: str = Field(default="", max_length=20_000)
    version: int = 0
    rating: int | None = Field(default=None, ge=1, le=5)


class _PostedAction(BaseModel):
    """What a person does: agree, leave, make a `move` on the screen `id`, or answer the question `id` with `text`."""

    agree: bool = False
    leave: bool = False
    id: str | None = None
    text: str = Field(default="", max_length=2000)
    move: _PostedMove | None = None


class SeatPages:
    """The web application `app`, in which each link is `/TOKEN/`.

    It shows `state` to the people, records in it what they do, and calls `on_change` after each such change.
    """

    def __init__(self, briefing: LobbyBriefing, state: LobbyState, on_change: Callable[[], None]) -> None:
        self._briefing = briefing
        self._state = state
        self._on_change = on_change
        self._ended = False
        self._told_of_end: set[str | None] = set()
        """The nodes whose page has been sent the end."""
        self.app = web.Application(client_max_size=_MAX_REQUEST_BYTES)
        self.app.add_routes(
            [
                web.get("/{token}/state", self._get_state),
                web.post("/{token}/act", self._post_action),
                web.get(r"/{token}/{file:((seat|desk)\.(js|css)|desk\.html)?}", self._get_file),
            ]
        )

    async def end(self) -> None:
        """Tell the pages that the session is over. Returns once all have heard, or soon: a closed page never asks."""
        self._ended = True
        give_up_at = time.monotonic() + _MAX_WAIT_AT_END_SECONDS
        present = {node for node, seat in self._state.seats.items() if seat.is_occupied}
        while present - self._told_of_end and time.monotonic() < give_up_at:
            await asyncio.sleep(_POLL_SECONDS)

    def _authorise(self, request: web.Request) -> str | None:
        """The node whose seat the link leads to, or None for the shared link. Any other link is not found."""
        token = request.match_info["token"]
        node = self._state.node_with(token)
        if node is None and not secrets.compare_digest(token.encode(), self._briefing.token.encode()):
            raise web.HTTPNotFound(text="This link is not, or no longer, a seat in this session.")
        return node

    async def _get_file(self, request: web.Request) -> web.StreamResponse:
        self._authorise(request)
        return web.FileResponse(_STATIC / (request.match_info["file"] or "seat.html"), headers=_HEADERS)

    async def _get_state(self, request: web.Request) -> web.Response:
        """While a page keeps asking, its person is present."""
        page_state = await self._wait_for_change(request)
        node = self._authorise(request)  # again, since the seat may have gone to someone else in the meantime
        if node and self._state.seats[node].arrived:
            self._state.seats[node].last_seen = time.time()
        if page_state["ended"]:
            self._told_of_end.add(node)
        return web.json_response(page_state, headers=_HEADERS)

    async def _wait_for_change(self, request: web.Request) -> dict[str, Any]:
        """What the page is to show, as soon as that differs from what it has, or when it has waited long enough."""
        seconds = min(self._briefing.settings.grace / _REQUESTS_PER_GRACE, _MAX_WAIT_FOR_CHANGE_SECONDS)
        give_up_at = time.monotonic() + seconds
        version = self._state.version
        page_state = self._page_state(self._authorise(request))
        while page_state["tag"] == request.query.get("have") and time.monotonic() < give_up_at:
            await asyncio.sleep(_POLL_SECONDS)
            if version != self._state.version or self._ended:
                version = self._state.version
                page_state = self._page_state(self._authorise(request))
        return page_state

    def _page_state(self, node: str | None) -> dict[str, Any]:
        """Its `tag` is a hash of the rest, by which a page says what it has."""
        settings = self._briefing.settings
        page_state: dict[str, Any]
        if node is None:
            page_state = {"stage": "consent", "label": "", "postings": []}
        else:
            page_state = self._state.page_state(self._briefing, node)
        page_state |= {"instructions": settings.instructions, "consent": settings.consent, "ended": self._ended}
        page_state["tag"] = hashlib.sha256(json.dumps(page_state).encode()).hexdigest()[:_TAG_LENGTH]
        return page_state

    async def _post_action(self, request: web.Request) -> web.Response:
        body = await request.read()
        now = time.time()
        node = self._authorise(request)
        reply: dict[str, str] = {}
        try:
            action = _PostedAction.model_validate_json(body)
            if node is None:
                reply["seat"] = self._hand_out_seat(action, now)
            else:
                self._act_in_seat(node, action, now)
        except ValidationError:
            return _refusal("That is too long, or not a reply.")
        except ValueError as error:
            return _refusal(str(error))
        self._on_change()
        return web.json_response(reply, headers=_HEADERS)

    def _hand_out_seat(self, action: _PostedAction, now: float) -> str:
        """A free seat's token, for someone at the shared link. Raises ValueError with what to tell the person."""
        if not action.agree:
            raise ValueError("Agree first, to get a seat.")
        token = self._state.hand_out_seat(now)
        if token is None:
            raise ValueError("Every seat is taken.")
        return token

    def _act_in_seat(self, node: str, action: _PostedAction, now: float) -> None:
        """Raises ValueError with what to tell the person."""
        if action.leave:
            self._state.leave(node)
        elif action.agree:
            self._state.arrive(node, now)
        elif action.move:
            move = Move.model_validate(action.move.model_dump())
            self._state.add_move(node, action.id or "", move, now)
        else:
            self._state.answer(node, action.id or "", action.text, now)


def _refusal(problem: str) -> web.Response:
    return web.json_response({"error": problem}, status=400, headers=_HEADERS)
