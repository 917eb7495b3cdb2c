"""The lobby's web server. It serves its pages and nothing else, so it may face a classroom's network."""

import asyncio
import hashlib
import io
import json
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import segno
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from .exchanges import Exchanges
from .records import Participant
from .screens import Move
from .views import clocks_of, experimenter_view, participant_view

_STATIC = Path(__file__).with_name("static")
_POLL_SECONDS = 0.03
_SHUTDOWN_SECONDS = 0.5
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
    """One thing that a person does. Without any other, it is to answer the question `id` with `text`."""

    agree: bool = False
    decline: bool = False
    participant: str = Field(default="", max_length=200)
    leave: bool = False
    come_back: bool = False
    answers: dict[str, str] | None = None
    """To the questions of the stage `id`."""
    move: _PostedMove | None = None
    """On the screen `id`."""
    id: str | None = None
    text: str = Field(default="", max_length=2000)
    once: str | None = Field(default=None, max_length=200)
    """The page's own key for the action, so that posting it again does nothing."""


class _PostedOrder(BaseModel):
    """The experimenter gives a seat to an `agent`, or else counts its person as gone."""

    node: str
    agent: str | None = None


class LobbyPages:
    """The web application `app`, in which each link is `/TOKEN/`.

    It shows the lobby's state, records in it what people do, and calls `on_change` after each such change.
    """

    def __init__(self, exchanges: Exchanges, on_change: Callable[[], None]) -> None:
        self._exchanges = exchanges
        self._seating = exchanges.seating
        self._briefing = exchanges.seating.briefing
        self._state = exchanges.seating.state
        self._on_change = on_change
        self.told_of_end: set[str] = set()
        """The tokens whose page has been sent the run's end."""
        self.app = web.Application(client_max_size=_MAX_REQUEST_BYTES)
        self.app.add_routes(
            [
                web.get("/{token}/state", self._get_state),
                web.post("/{token}/act", self._post_action),
                web.get("/{token}/qr.svg", self._get_qr_code),
                web.get(r"/{token}/{file:([a-z-]+\.(js|css|html))?}", self._get_file),
                web.get("/{token}", self._add_slash),
            ]
        )

    async def listen(self) -> web.AppRunner:
        """Serve at the briefing's address, until the result's `cleanup`. Raises `OSError` if that is taken."""
        runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS, handler_cancellation=True)
        await runner.setup()
        try:
            await web.TCPSite(runner, self._briefing.host, self._briefing.port).start()
        except OSError:
            await runner.cleanup()
            raise
        return runner

    def _token_of(self, request: web.Request) -> str:
        """Any link but the shared one, the experimenter's, a seat's or a participant's is not found."""
        token = request.match_info["token"]
        known = [self._briefing.token, self._briefing.experimenter_token or "", *self._state.participants]
        if not (self._seating.node_with(token) or any(_is_same(token, other) for other in known)):
            raise web.HTTPNotFound(text="This link is not, or no longer, a seat in this session.")
        return token

    def _is_experimenter(self, token: str) -> bool:
        return _is_same(token, self._briefing.experimenter_token or "")

    async def _add_slash(self, request: web.Request) -> web.Response:
        """Messengers and mail programs drop a link's last slash."""
        query = request.rel_url.raw_query_string
        raise web.HTTPFound(f"{self._token_of(request)}/{'?' * bool(query)}{query}", headers=_HEADERS)

    async def _get_file(self, request: web.Request) -> web.StreamResponse:
        page = "experimenter.html" if self._is_experimenter(self._token_of(request)) else "seat.html"
        return web.FileResponse(_STATIC / (request.match_info["file"] or page), headers=_HEADERS)

    async def _get_qr_code(self, request: web.Request) -> web.Response:
        """Of the link that it is asked for under."""
        picture = io.BytesIO()
        code = segno.make_qr(self._briefing.link(self._token_of(request)))
        code.save(picture, kind="svg", light="white", omitsize=True)
        return web.Response(body=picture.getvalue(), content_type="image/svg+xml", headers=_HEADERS)

    async def _get_state(self, request: web.Request) -> web.Response:
        """While a page keeps asking, its person is present."""
        token = self._token_of(request)
        if self._is_experimenter(token):
            return web.json_response(experimenter_view(self._exchanges, time.time()), headers=_HEADERS)
        if node := self._seating.node_with(token):
            self._exchanges.note_presence(node, time.time())
        view = await self._wait_for_change(request)
        if node := self._seating.node_with(token):  # again, since the seat may have been lost in the meantime
            clocks = clocks_of(self._exchanges, node, time.time())
            view["seconds_left"] = clocks["seconds_left"]
            if view["desk"]:
                view["desk"]["idle_seconds"] = clocks["idle_seconds"]
        if view["ended"]:
            self.told_of_end.add(token)
        return web.json_response(view, headers=_HEADERS)

    async def _wait_for_change(self, request: web.Request) -> dict[str, Any]:
        """What the page is to show, as soon as that differs from what it has, or when it has waited long enough."""
        give_up_at = time.monotonic() + self._exchanges.poll_seconds
        version = self._state.version
        view = self._tagged_view(request)
        while view["tag"] == request.query.get("have") and time.monotonic() < give_up_at:
            await asyncio.sleep(_POLL_SECONDS)
            if version != self._state.version:
                version = self._state.version
                view = self._tagged_view(request)
        return view

    def _tagged_view(self, request: web.Request) -> dict[str, Any]:
        """Its `tag` is a hash of the rest, by which a page says what it has."""
        view = participant_view(self._exchanges, self._token_of(request))
        view["tag"] = hashlib.sha256(json.dumps(view).encode()).hexdigest()[:_TAG_LENGTH]
        return view

    async def _post_action(self, request: web.Request) -> web.Response:
        body = await request.read()
        token = self._token_of(request)
        reply: dict[str, str] = {}
        try:
            if self._state.ending:
                raise ValueError("The session is not running.")
            if self._is_experimenter(token):
                self._obey(_PostedOrder.model_validate_json(body), time.time())
            else:
                reply = self._act(token, _PostedAction.model_validate_json(body), time.time())
        except ValidationError:
            return _refusal("That is too long, or not a reply.")
        except ValueError as error:
            return _refusal(str(error))
        self._on_change()
        return web.json_response(reply, headers=_HEADERS)

    def _obey(self, order: _PostedOrder, now: float) -> None:
        if order.node not in self._state.seats:
            raise ValueError(f"There is no seat {order.node!r}.")
        if order.agent:
            self._seating.give_to_agent(order.node, order.agent, now)
        else:
            self._seating.lose(order.node, "removed", now)

    def _act(self, token: str, action: _PostedAction, now: float) -> dict[str, str]:
        """Returns the person's new token as `seat`, if they get one. Raises ValueError with what to tell them."""
        node = self._seating.node_with(token)
        if node is None and token != self._briefing.token:
            raise ValueError("You have no seat in this session.")
        if action.agree or action.decline:
            participant_id = action.participant.strip() or None
            person = Participant(agreed=action.agree, came_at=now, id=participant_id, posted=action.once)
            own_token = (self._seating.agree if action.agree else self._seating.decline)(node, person)
            return {} if own_token == token else {"seat": own_token}
        if node is None:
            raise ValueError("Agree first, to get a seat.")
        self._exchanges.note_presence(node, now)
        if action.leave:
            self._seating.lose(node, "left", now)
        elif action.come_back:
            self._seating.come_back(node, now)
        elif action.answers is not None:
            self._seating.take_answers(node, action.id or "", action.answers)
        elif action.move:
            move = Move.model_validate(action.move.model_dump())
            self._exchanges.add_move(node, action.id or "", move, action.once, now)
        else:
            self._exchanges.answer(node, action.id or "", action.text, now)
        return {}


def _is_same(token: str, other: str) -> bool:
    return secrets.compare_digest(token.encode(), other.encode())


def _refusal(problem: str) -> web.Response:
    return web.json_response({"error": problem}, status=400, headers=_HEADERS)
