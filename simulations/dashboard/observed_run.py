"""A run as an observer finds it: it may not have begun, may have lost its launcher, and may be of an unknown study."""

import contextlib
import inspect
import time
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ...agents.model.messages import ChatRequest, ChatResponse, Completion, Prompt
from ...broker.topics import parse_topic
from ..errors import InputError
from ..registry import study_of
from ..run_folder import INFO_FILE, Run
from ..run_formats import RunInfo, Status, Traced
from ..study import Study

_STARTUP_SECONDS = 5.0
"""How long a launcher is given to write run.json, and then as long again to take the folder's lock."""
_POLL_SECONDS = 0.05


class ObservedRun:
    """What the dashboard and `sociobus watch` know of `run`. Raises `InputError` if no run appears in its folder."""

    def __init__(self, run: Run) -> None:
        _wait_for_start(run)
        self.run = run
        self._info_stamp = self._stamp_of_info()
        info = run.info
        self._info = info
        self.id = info.id
        self._lock_due_at = time.monotonic() + _STARTUP_SECONDS
        self._study: Study[Any] | None = None
        with contextlib.suppress(InputError, ImportError):  # someone else's run can be watched without their code
            self._study = study_of(run, info)

    def latest_info(self) -> RunInfo:
        """`run.json`, read again only if it has been replaced. Raises `InputError` if it has gone."""
        stamp = self._stamp_of_info()
        if stamp != self._info_stamp:
            self._info = self.run.info
            self._info_stamp = stamp
        return self._info

    def is_live(self, status: Status) -> bool:
        """Whether a run with this `status` is going on. A killed launcher leaves its status, so the lock decides."""
        if status in ("finished", "stopped", "failed"):
            return False
        if status == "starting" and time.monotonic() < self._lock_due_at:  # run.json comes before the lock
            return True
        try:
            return self.run.is_live()
        except OSError:  # the folder is read-only
            return True

    @property
    def panel(self) -> Path | None:
        """The script of the study's own part of the dashboard, if it has one."""
        with contextlib.suppress(TypeError, OSError):  # a class from a notebook has no file
            path = Path(inspect.getfile(type(self._study))).parent / "templates" / "panel.js"
            return path if path.is_file() else None
        return None

    def assess(self, lines: list[bytes]) -> list[Any]:
        """What the study makes of each of these lines of the trace. None for each if the study is unknown."""
        if self._study is None:
            return [None] * len(lines)
        return [self._study.assess(self.run, Traced.model_validate_json(line)) for line in lines]

    def gist(self, message: Traced, length: int) -> str:
        """One line of at most `length` characters on a message: the study's own if it has one."""
        text = self._describe(message)
        if text is None:
            text = _describe_any_body(message.body, length)
        # Only the start is worth tidying, since a text may run to megabytes.
        line = " ".join(text[: 2 * length].split())
        if len(line) <= length:
            return line
        return line[: length - 1] + "…"

    def _stamp_of_info(self) -> tuple[int, int, int] | None:
        try:
            stat = (self.run.folder / INFO_FILE).stat()
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_size

    def _describe(self, message: Traced) -> str | None:
        """The text of a model's prompt or reply, or else the study's words for the message."""
        body = message.body
        text = None
        with contextlib.suppress(Exception):  # an external client may send any body under any kind
            if message.kind == Prompt.kind:
                text = body["messages"][-1]["content"]
            elif message.kind == Completion.kind:
                text = body["text"] or body["error"]
            elif message.kind == ChatRequest.kind:
                text = body["request"]["messages"][-1]["content"]
            elif message.kind == ChatResponse.kind:
                text = ChatResponse.model_validate(body).gist()
            elif self._study and parse_topic(message.topic).channel in ("in", "log"):
                text = self._study.describe(message)
        return text if isinstance(text, str) else None


def _wait_for_start(run: Run) -> None:
    give_up_at = time.monotonic() + _STARTUP_SECONDS
    while not (run.folder / "run.json").is_file() and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)


def _describe_any_body(body: dict[str, Any], length: int) -> str:
    """Its text if it has one, and otherwise the fields that are not empty, each cut to `length`."""
    text = body.get("text")
    if text and isinstance(text, str):
        return text
    fields = [f"{key}: {_shorten(value, length)}" for key, value in body.items() if value not in (None, [], {})]
    return ", ".join(fields)


def _shorten(value: object, length: int) -> str:
    if isinstance(value, str):
        return value[:length]
    return to_json(value)[:length].decode(errors="ignore")  # the cut may split a character
