"""Taking a person's seat in the terminal, through the same link that a browser would open."""

import asyncio
import queue
import re
import sys
import threading
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urljoin

import aiohttp

from ...agents.people.settings import SurveyQuestion
from ...broker.eventloop import run_loop
from ..errors import InputError
from .output import harmless

_TRIES = 30  # a second apart, which outlasts a restart of the lobby
_POLL_SECONDS = 0.02
_RATING = re.compile(r"\s*\[([1-5])\]")
_WORKSPACE_HELP = "Type a message, or /finish. Start either with a rating such as [4] to rate the progress from 1 to 5."


def sit(link: str) -> None:
    """Take a person's seat in the terminal: print what the seat is shown, and send the lines that are typed.

    It returns when the session ends. Ctrl-C keeps the seat for the grace period; the end of input leaves it.

    Args:
        link: A seat's link, as the run prints it and `seat_links` returns it.

    Raises:
        InputError: No session answers at the link, it is not a seat's, or no seat is free.
    """
    run_loop(_take_seat(link))


async def _take_seat(link: str) -> None:
    async with aiohttp.ClientSession() as http:
        await _SeatClient(link, http, _Keyboard()).run()


class _Keyboard:
    """The lines of standard input, read in a thread so that waiting for one blocks nothing."""

    def __init__(self) -> None:
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    async def next_line(self) -> str | None:
        """Wait for a line. None means the end of input."""
        while self._lines.empty():
            await asyncio.sleep(_POLL_SECONDS)
        return self._lines.get()

    def _read(self) -> None:
        # Unbuffered, since a thread that holds the lock of sys.stdin at exit aborts the interpreter.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
            for line in typed:
                self._lines.put(line.decode(errors="replace"))
        self._lines.put(None)


class _SeatClient:
    """Does what a seat's web page does: follows the seat's state at the lobby, and posts the person's actions."""

    def __init__(self, link: str, http: aiohttp.ClientSession, keyboard: _Keyboard) -> None:
        address, _, query = link.partition("?")
        self._link = address.rstrip("/") + "/"
        self._query = dict(parse_qsl(query))
        self._http = http
        self._keyboard = keyboard
        self._shown: set[str] = set()
        """The keys of the texts that have been printed."""
        self._open_id: str | None = None
        """The question or shared workspace that the lobby last showed as waiting for this person."""
        self._answered_id: str | None = None
        self._workspace_id: str | None = None

    async def run(self) -> None:
        """Go through consent and the session, until it ends or the person leaves."""
        state = await self._get_state(known_tag="", tries=1)
        if "stage" not in state:
            raise InputError("That is the experimenter's link. Open it in a browser.")
        _print(state["instructions"])
        if state["stage"] == "consent" and not state["ended"] and not await self._ask_consent(state):
            return
        if state.get("may_come_back"):
            await self._post_action(come_back=True)
        state = await self._answer_survey(await self._get_state("", _TRIES))
        self._show(state)
        replying = asyncio.create_task(self._send_typed_lines())
        while not state["ended"] and state["stage"] in ("waiting", "playing"):
            state = await self._get_state(state["tag"], _TRIES)
            self._show(state)
        replying.cancel()
        _print(_closing_text(await self._answer_survey(state)))

    async def _answer_survey(self, state: dict[str, Any]) -> dict[str, Any]:
        """Put the state's questions, if it has any, while keeping the seat. Returns the state after that."""
        if state["ended"] or not state.get("questions"):
            return state
        staying = asyncio.create_task(self._stay_present())
        answers: dict[str, str] = {}
        for fields in state["questions"]:
            question = SurveyQuestion.model_validate(fields)
            answer = await self._ask_survey_question(question)
            if answer is None:
                await self._post_action(leave=True)
                break
            answers[question.name] = answer
        else:
            _print((await self._post_action(id=state["stage"], answers=answers)).get("error", ""))
        staying.cancel()
        return await self._answer_survey(await self._get_state("", _TRIES))

    async def _ask_survey_question(self, question: SurveyQuestion) -> str | None:
        """None means the end of input."""
        _print(f"{question.text} ({' / '.join(question.choices)})" if question.choices else question.text)
        while (typed := await self._keyboard.next_line()) is not None:
            try:
                return question.checked(typed.strip()) or ""
            except ValueError as error:
                _print(str(error))
        return None

    async def _stay_present(self) -> None:
        tag = ""
        while True:
            tag = (await self._get_state(tag, _TRIES))["tag"]

    async def _ask_consent(self, state: dict[str, Any]) -> bool:
        _print(f"{state['consent']}\nType yes to agree to take part, or no to decline.")
        typed = (await self._keyboard.next_line() or "").strip().casefold()
        participant = self._query.get(state.get("id_parameter", ""), "")
        if typed in ("n", "no"):
            await self._post_action(decline=True, participant=participant)
        if typed not in ("y", "yes"):
            return False
        reply = await self._post_action(agree=True, participant=participant)
        if reply.get("error"):
            raise InputError(reply["error"])
        if "seat" in reply:  # the link was the one for any free seat
            self._link = urljoin(self._link, f"../{reply['seat']}/")
        _print(f"Your seat: {self._link}")
        return True

    def _show(self, state: dict[str, Any]) -> None:
        """Print what is new in the state, and note what waits for a reply."""
        postings = state["postings"]
        workspace = state.get("desk")
        waiting = f"Waiting for {state['missing']} more to join." if state["stage"] == "waiting" else ""
        texts = [(waiting, waiting)]
        texts += [(posting["id"], posting["text"]) for posting in postings]
        if workspace:
            texts += _workspace_texts(workspace)
        for key, text in texts:
            if key not in self._shown:
                self._shown.add(key)
                _print(text)

        unanswered = (posting["id"] for posting in postings if posting["ask"] and not posting["response"])
        self._open_id = next(unanswered, None)
        if workspace and not workspace["closed"]:
            self._workspace_id = workspace["id"]
            self._open_id = workspace["id"]

    async def _send_typed_lines(self) -> None:
        while True:
            if not sys.stdin.isatty():
                await self._until_open_question()  # a piped line is meant for the next question
            text = await self._keyboard.next_line()
            if text is None:
                break
            if self._has_open_question():
                await self._send(text)
            else:
                _print("No question is open, so that was not sent.")
        await self._until_open_question()
        await self._post_action(leave=True)

    async def _send(self, text: str) -> None:
        question_id = self._open_id
        if question_id == self._workspace_id:
            move = _workspace_move(text)
            reply = await self._post_action(id=question_id, text="", move=move)
            stays_open = move["action"] == "say"
        else:
            reply = await self._post_action(id=question_id, text=text, move=None)
            stays_open = False
        if "error" in reply:
            _print(reply["error"])
        elif not stays_open:
            self._answered_id = question_id

    def _has_open_question(self) -> bool:
        return self._open_id not in (None, self._answered_id)

    async def _until_open_question(self) -> None:
        while not self._has_open_question():
            await asyncio.sleep(_POLL_SECONDS)

    async def _get_state(self, known_tag: str, tries: int) -> dict[str, Any]:
        """The seat's state. The lobby holds the request for as long as the state still has the known tag."""
        for attempt in range(tries):
            if attempt:
                await asyncio.sleep(1)
            with suppress(aiohttp.ClientError, ValueError):
                async with self._http.get(self._link + "state", params={"have": known_tag}) as response:
                    if response.status == HTTPStatus.NOT_FOUND:
                        raise InputError(f"{self._link} is not, or no longer, a seat in a session.")
                    return await response.json()
        raise InputError(f"No session answers at {self._link}.")

    async def _post_action(self, **action: object) -> dict[str, Any]:
        try:
            async with self._http.post(self._link + "act", json=action) as response:
                return await response.json()
        except aiohttp.ClientError:
            return {"error": "That was not sent. Try again."}


def _closing_text(state: dict[str, Any]) -> str:
    if state.get("code"):
        return f"The session is over. Your completion code is {state['code']}\n{state['closing']}"
    if state["stage"] in ("left", "declined"):
        return "You have left this session."
    return "The session has been interrupted." if state.get("interrupted") else "The session is over."


def _workspace_texts(workspace: dict[str, Any]) -> list[tuple[str, str]]:
    """A shared workspace's task, chat and draft, each with a key under which it is shown once."""
    task = [workspace["title"], "What only you know:", *workspace["private"], _WORKSPACE_HELP]
    texts = {"task": "\n".join(task)}
    for position, line in enumerate(workspace["lines"]):
        if line["by"] != "me":
            texts[f"line {position}"] = line["text"]
    texts[f"version {workspace['version']}"] = workspace["text"]
    return [(f"{workspace['id']} {key}", text) for key, text in texts.items()]


def _workspace_move(typed: str) -> dict[str, Any]:
    """The move that a typed line stands for, as `_WORKSPACE_HELP` describes."""
    rating = None
    rated = _RATING.match(typed)
    if rated:
        rating = int(rated[1])
        typed = typed[rated.end() :]
    text = typed.strip()
    if text == "/finish":
        return {"rating": rating, "action": "finish"}
    return {"rating": rating, "action": "say", "text": text}


def _print(text: str) -> None:
    if text.strip():
        print(harmless(text.strip()), flush=True)
