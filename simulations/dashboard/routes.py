"""What the dashboard serves. Pages pull what they lack, so nothing queues up for a slow one."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from ...broker.messages import first_problem
from ..errors import InputError
from ..results.groups.grouping import is_large
from .groups.routes import GroupRoutes
from .guards import STATIC_PREFIX, add_security_headers, request_guard
from .message_index import MessageIndex
from .observed_run import ObservedRun
from .overview import Overview
from .questions import QuestionSender

_STATIC_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLL_SECONDS = 0.05
_REFRESH_SECONDS = 0.25
_MAX_WAIT_SECONDS = 10.0
_LINES_PER_STEP = 500
_ROWS_PER_REPLY = 5000
_BODIES_PER_REPLY = 200
_MAX_DIGITS = 15


class _PostedQuestion(BaseModel):
    person: str
    text: str = Field(pattern=r"\S", max_length=10_000)


class Dashboard:
    """The web application `app` for the `observed` run, for requests with `token`. Call `step` to keep it current."""

    def __init__(self, observed: ObservedRun, token: str) -> None:
        self._observed = observed
        self._index = MessageIndex(observed)
        self._overview = Overview(observed, self._index)
        self._question_sender = QuestionSender(observed)
        self._caught_up = False
        self._closing = False
        self._refreshed_at = time.monotonic()
        self._groups = GroupRoutes(observed) if is_large(observed.latest_info()) else None
        self._follows_whole_run = False
        if not self._groups:
            self._follow_whole_run()
        self.app = web.Application(middlewares=[request_guard(token)])
        self.app.on_response_prepare.append(add_security_headers)
        self.app.add_routes(
            [
                web.get("/", self._get_page),
                web.get(STATIC_PREFIX + "{name}", self._get_static_file),
                web.get("/panel.js", self._get_panel),
                web.get("/news", self._get_news),
                web.get("/messages", self._get_messages),
                web.get("/assessments", self._get_assessments),
                web.get("/search", self._get_search),
                web.post("/questions", self._post_question),
            ]
        )
        if self._groups:
            self.app.router.add_get("/view", self._groups.get_view)

    async def step(self) -> None:
        """Read a little more of the folder, and let requests in."""
        has_more = False
        with contextlib.suppress(InputError, OSError):  # if the folder is moved away, pages keep what they have
            if self._groups:
                has_more = not await self._groups.step()
            if self._follows_whole_run:
                self._read_more()
                has_more |= not self._caught_up
        await asyncio.sleep(0 if has_more else _POLL_SECONDS)

    def close(self) -> None:
        """Answer the requests that are waiting for news, so that the server can stop."""
        self._closing = True

    def _follow_whole_run(self) -> None:
        """A large run gets a row for every message only once somebody asks for those."""
        if not self._follows_whole_run:
            self._overview.refresh()
            self._follows_whole_run = True

    def _read_more(self) -> None:
        if time.monotonic() - self._refreshed_at > _REFRESH_SECONDS:
            self._refreshed_at = time.monotonic()
            self._overview.refresh()
        self._caught_up = self._index.read_more(_LINES_PER_STEP)

    async def _get_page(self, request: web.Request) -> web.Response:
        by_groups = self._groups and "whole" not in request.query
        return _file_response(_STATIC_FILES["groups.html" if by_groups else "index.html"])

    async def _get_static_file(self, request: web.Request) -> web.Response:
        return _file_response(_STATIC_FILES.get(request.match_info["name"]))

    async def _get_panel(self, _: web.Request) -> web.Response:
        return _file_response(self._observed.panel)

    async def _get_news(self, request: web.Request) -> web.Response:
        """The rows from `since` on, and the overview if the page's `version` is old. Waits until there is either."""
        since = _whole_number(request.query.get("since", "0"))
        version = _whole_number(request.query.get("version", "0"))
        self._follow_whole_run()
        await self._wait_for_news(since, version)
        rows = self._index.rows
        end = since + _ROWS_PER_REPLY
        overview = self._overview
        fields = {
            "now": time.time(),
            "more": len(rows) > end or not self._caught_up,
            "version": overview.version,
            "run": overview.content if version != overview.version else None,
        }
        # The rows are JSON already, so they are joined on and not encoded again for each page.
        open_object = to_json(fields).removesuffix(b"}")
        return _json_response(open_object + b',"rows":' + _json_array(rows[since:end]) + b"}")

    async def _wait_for_news(self, since: int, version: int) -> None:
        give_up_at = time.monotonic() + _MAX_WAIT_SECONDS
        while time.monotonic() < give_up_at and not self._closing:
            if len(self._index.rows) > since or self._overview.version != version:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _get_messages(self, request: web.Request) -> web.Response:
        lines = await self._requested_lines(request)
        return _json_response(_json_array(lines))

    async def _get_assessments(self, request: web.Request) -> web.Response:
        lines = await self._requested_lines(request)
        assessments = await asyncio.to_thread(self._observed.assess, lines)
        return _json_response(to_json(assessments))

    async def _requested_lines(self, request: web.Request) -> list[bytes]:
        """Whole lines of the trace, by their `numbers`."""
        self._follow_whole_run()
        numbers = [_whole_number(text) for text in request.query.get("numbers", "").split(",")]
        if len(numbers) > _BODIES_PER_REPLY or max(numbers) >= len(self._index.rows):
            raise web.HTTPBadRequest(text=f"Ask for up to {_BODIES_PER_REPLY} messages that are in the trace.")
        return await asyncio.to_thread(self._index.lines, numbers)

    async def _get_search(self, request: web.Request) -> web.Response:
        """A stretch at a time, so that a search which the user has typed over costs little."""
        self._follow_whole_run()
        since = _whole_number(request.query.get("since", "0"))
        end = min(since + _ROWS_PER_REPLY, len(self._index.rows))
        numbers = range(since, max(since, end))
        found = await asyncio.to_thread(self._index.search, request.query.get("text", ""), numbers)
        return _json_response(to_json({"found": found, "next": numbers.stop}))

    async def _post_question(self, request: web.Request) -> web.Response:
        try:
            question = _PostedQuestion.model_validate_json(await request.read())
            reply_address = await self._question_sender.ask(question.person, question.text)
        except ValidationError as error:
            raise web.HTTPBadRequest(text=f"That is not a question: {first_problem(error)}.") from None
        except InputError as error:
            raise web.HTTPConflict(text=str(error)) from None
        return _json_response(to_json(reply_address))


def _whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_DIGITS:
        raise web.HTTPBadRequest(text="A whole number is needed.")
    return int(text)


def _json_array(encoded_values: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(encoded_values) + b"]"


def _json_response(content: bytes) -> web.Response:
    return web.Response(body=content, content_type="application/json")


def _file_response(path: Path | None) -> web.Response:
    if path is None or path.suffix not in _CONTENT_TYPES:
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=_CONTENT_TYPES[path.suffix], charset="utf-8")
