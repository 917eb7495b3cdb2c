"""Keeps a large run's index current, and answers the page's one request."""

import asyncio
import secrets
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from ....broker.messages import first_problem
from ...errors import InputError
from ...results.groups.grouping import Grouping, shown_roles
from ...run_folder import TRACE_FILE, Run
from ..observed_run import ObservedRun
from .traffic import Traffic
from .views import View, Views

_LINES_PER_STEP = 500
_LARGEST_NUMBER = 10**15


class _Wanted(BaseModel):
    """Where the page is, and the `version` of that which it has."""

    group: str = ""
    node: str | None = None
    find: str | None = None
    neighbours: int = Field(default=0, ge=0, le=_LARGEST_NUMBER)
    messages: int = Field(default=0, ge=0, le=_LARGEST_NUMBER)
    message: int | None = None
    version: str = ""


class GroupRoutes:
    """The `observed` run by groups. Call `step` to keep it current."""

    def __init__(self, observed: ObservedRun) -> None:
        self._observed = observed
        self._info = observed.latest_info()
        self._traffic: Traffic | None = None
        self._is_caught_up = False
        self._process_mark = secrets.token_hex(4)  # so that no version of another process passes for one of these

    async def step(self) -> bool:
        """Read a little more, and return whether that was all. Raises `InputError` or `OSError` if the run has gone."""
        if self._traffic is None:
            grouping = await asyncio.to_thread(self._group)
            self._traffic = Traffic(self._observed.run.folder / TRACE_FILE, grouping)
        self._is_caught_up = self._traffic.read_more(_LINES_PER_STEP)
        return self._is_caught_up

    async def get_view(self, request: web.Request) -> web.Response:
        """The run's state, and the view that the page wants unless it has that already."""
        try:
            wanted = _Wanted.model_validate(dict(request.query))
        except ValidationError as error:
            raise web.HTTPBadRequest(text=f"That is not a view: {first_problem(error)}.") from None
        await self._refresh_info()
        reply: dict[str, Any] = {"run": self._state(), "version": ""}
        if self._traffic:
            reply["version"] = f"{self._process_mark}-{self._traffic.bytes_read}-{len(self._traffic.grouping.roles)}"
            if reply["version"] != wanted.version:
                reply |= _view(Views(self._observed, self._traffic), wanted)
        return web.Response(body=to_json(reply), content_type="application/json")

    def _group(self) -> Grouping:
        world = Run(self._observed.run.folder).world  # a new Run, so that the answer key is not kept in memory
        return Grouping(shown_roles(self._info), world.edges)

    async def _refresh_info(self) -> None:
        try:
            info = await asyncio.to_thread(self._observed.latest_info)
        except (InputError, OSError):
            return  # if the folder is moved away, pages keep what they have
        if info is not self._info and self._traffic:
            for node, role in shown_roles(info).items():
                self._traffic.grouping.admit(node, role)
        self._info = info

    def _state(self) -> dict[str, Any]:
        info = self._info
        traffic = self._traffic
        live = self._observed.is_live(info.status)
        return {
            "name": self._observed.run.folder.name,
            "description": info.scenario.get("description"),
            "status": info.status if live or info.status in ("finished", "failed") else "stopped",
            "live": live,
            "caughtUp": self._is_caught_up,
            "read": traffic.share_read if traffic else 0,
            "unreadable": traffic.unreadable_lines if traffic else 0,
        }


def _view(views: Views, wanted: _Wanted) -> View:
    try:
        if wanted.find is not None:
            return {"matches": views.matches(wanted.find)}
        if wanted.node is None:
            return {"group": views.group(wanted.group)}
        return {
            "node": views.node(wanted.node, wanted.neighbours, wanted.messages),
            "message": None if wanted.message is None else views.message(wanted.node, wanted.message),
        }
    except InputError as error:
        return {"missing": str(error)}
