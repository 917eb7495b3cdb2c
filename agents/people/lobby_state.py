"""The lobby's state: who has which seat, what each person has been sent and has done, and who has left.

There is no I/O here, and no clock: a method that needs the time is given it as `now`, in seconds.
"""

import re
import secrets
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from .messages import Ask, LobbyBriefing, Response
from .screens import Move, TaskScreen

_TOKEN_BYTES = 16
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")

# Stored runs have these fields under other names.
_STORED_NAMES = {
    "seats": "sitters",
    "started_groups": "started",
    "last_seen": "seen",
    "messages": "postings",
    "screens": "places",
    "screen": "desk",
}


class _StoredState(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda field: _STORED_NAMES.get(field, field), validate_by_name=True, serialize_by_alias=True
    )


class SeatMessage(_StoredState):
    """A text for the person in a seat. With `ask`, it is a question."""

    id: str
    text: str
    ask: Ask | None = None
    since: float | None = None
    """When the question was first there for the person to see."""
    response: Response | None = None


class ScreenState(_StoredState):
    """A task's screen as it is now, and the moves that the person has made on it."""

    screen: TaskScreen
    since: float
    """When the screen last changed."""
    moves: list[Move] = []


class SeatState(_StoredState):
    """One seat: whether a person has it, and all that has been sent to it."""

    token: str
    """The secret part of the seat's link."""
    handed_out: bool = False
    """The shared link gave this seat to someone."""
    arrived: bool = False
    left: bool = False
    last_seen: float = 0
    messages: list[SeatMessage] = []
    screens: dict[str, ScreenState] = {}

    @property
    def is_free(self) -> bool:
        """Whether the seat is still waiting for a person."""
        return not (self.arrived or self.left)

    @property
    def is_occupied(self) -> bool:
        """Whether a person has arrived and is still there."""
        return self.arrived and not self.left

    def find_message(self, message_id: str) -> SeatMessage | None:
        """The message with this id, if the seat has been sent it."""
        return next((message for message in self.messages if message.id == message_id), None)


class LobbyState(_StoredState):
    """It is stored after each change, so that a restarted lobby has everyone in their seat."""

    v: int = 1
    seats: dict[str, SeatState]
    """By node, in order of group."""
    started_groups: set[str] = set()
    version: int = 0
    """Grows with each change that must be stored or shown."""

    def restart_clocks(self, now: float) -> None:
        """Count every deadline afresh from `now`, so that time for which the lobby was down counts against nobody."""
        for seat in self.seats.values():
            seat.last_seen = now
            for message in seat.messages:
                if not message.response:
                    message.since = None

    def node_with(self, token: str) -> str | None:
        """The node whose seat has this token, if any has."""
        for node, seat in self.seats.items():
            if secrets.compare_digest(seat.token.encode(), token.encode()):
                return node
        return None

    def hand_out_seat(self, now: float) -> str | None:
        """Take the first free seat, so that groups fill one at a time. Returns its token, or None if none is free."""
        for node, seat in self.seats.items():
            if seat.is_free:
                seat.handed_out = True
                seat.token = secrets.token_hex(_TOKEN_BYTES)  # so that the seat's private link no longer leads to it
                self.arrive(node, now)
                return seat.token
        return None

    def arrive(self, node: str, now: float) -> None:
        """Record that a person has agreed to take `node`'s seat."""
        seat = self.seats[node]
        seat.arrived = True
        seat.last_seen = now
        self.version += 1

    def leave(self, node: str) -> None:
        """Record that the person in `node`'s seat has gone, or never came."""
        self.seats[node].left = True
        self.version += 1

    def add_message(self, node: str, message_id: str, text: str, ask: Ask | None) -> SeatMessage:
        """Add a text or a question to `node`'s seat, unless its id is known there. Returns the seat's record of it."""
        seat = self.seats[node]
        message = seat.find_message(message_id)
        if message is None:
            message = SeatMessage(id=message_id, text=text, ask=ask)
            seat.messages.append(message)
            self.version += 1
        return message

    def answer(self, node: str, message_id: str, text: str, now: float) -> None:
        """Record `text` as the person's response to a question. Raises ValueError with what to tell the person."""
        message = self.seats[node].find_message(message_id)
        if message is None or message.ask is None or message.since is None or message.response:
            raise ValueError("That question is closed.")
        text = text.strip()
        if message.ask.whole_number:
            low, high = message.ask.whole_number
            if not (_WHOLE_NUMBER.fullmatch(text) and low <= int(text) <= high):
                raise ValueError(f"Give a whole number from {low} to {high}.")
        message.response = Response(status="ok", text=text or None, seconds=round(now - message.since, 3))
        self.version += 1

    def update_screen(self, node: str, screen: TaskScreen, now: float) -> None:
        """Show `screen` in `node`'s seat, unless a later revision of it has come first."""
        state = self.seats[node].screens.setdefault(screen.id, ScreenState(screen=screen, since=now))
        if screen.revision >= state.screen.revision:
            state.screen = screen
            state.since = now
            self.version += 1

    def add_move(self, node: str, screen_id: str, move: Move, now: float) -> None:
        """Record the person's `move` on a screen. Raises ValueError with what to tell the person."""
        seat = self.seats[node]
        state = seat.screens.get(screen_id)
        if state is None or state.screen.closed or not seat.is_occupied:
            raise ValueError("That task is closed.")
        if move.action == "edit" and not state.screen.editable:
            raise ValueError("You can read this text, but not change it.")
        if move.action == "say" and not move.text.strip():
            raise ValueError("Write a message first.")
        state.moves.append(move.model_copy(update={"seconds": round(now - state.since, 3)}))
        self.version += 1

    def find_move(self, node: str, screen_id: str, number: int) -> Move | None:
        """The person's move with this number on a screen, or one that says why none will come. None while one may."""
        seat = self.seats[node]
        state = seat.screens.get(screen_id)
        if state and number < len(state.moves):
            return state.moves[number]
        if state and state.screen.closed:
            return Move(action="none")
        if seat.left:
            return Move(action="leave")
        return None

    def advance(self, briefing: LobbyBriefing, now: float) -> None:
        """Act on each deadline that has passed by `now`, and start the groups of `briefing` that are full."""
        for node in self.seats:
            self._drop_if_absent(node, briefing, now)
            self._free_if_abandoned(node, briefing, now)
        self._start_full_groups(briefing)
        for node, seat in self.seats.items():
            if self._has_started(node, briefing):
                self._time_questions(seat, now)

    def page_state(self, briefing: LobbyBriefing, node: str) -> dict[str, Any]:
        """All that the person in `node`'s seat may see, under the keys that the page and `sociobus sit` read."""
        seat = self.seats[node]
        started = self._has_started(node, briefing)
        group = briefing.chairs[node].group
        teammates = [self.seats[other] for other, theirs in briefing.chairs.items() if theirs.group == group]
        messages = seat.messages if started else []
        return {
            "desk": _current_screen(seat) if started else None,
            "label": briefing.chairs[node].label,
            "stage": _stage(seat, started),
            "missing": sum(teammate.is_free for teammate in teammates),
            "postings": [message.model_dump(exclude={"since"}) for message in messages],
        }

    def _has_started(self, node: str, briefing: LobbyBriefing) -> bool:
        return briefing.chairs[node].group in self.started_groups

    def _drop_if_absent(self, node: str, briefing: LobbyBriefing, now: float) -> None:
        seat = self.seats[node]
        allowed_absence = briefing.settings.grace if seat.arrived else briefing.settings.wait
        if not seat.left and now - seat.last_seen > allowed_absence:
            self.leave(node)

    def _free_if_abandoned(self, node: str, briefing: LobbyBriefing, now: float) -> None:
        """A seat from the shared link that is left before its group starts can go to someone else."""
        seat = self.seats[node]
        if seat.left and seat.handed_out and not self._has_started(node, briefing):
            token = secrets.token_hex(_TOKEN_BYTES)
            self.seats[node] = SeatState(token=token, last_seen=now, messages=seat.messages, screens=seat.screens)
            self.version += 1

    def _start_full_groups(self, briefing: LobbyBriefing) -> None:
        groups = {seat.group for seat in briefing.chairs.values()}
        waiting = {briefing.chairs[node].group for node, seat in self.seats.items() if seat.is_free}
        newly_full = groups - waiting - self.started_groups
        if newly_full:
            self.started_groups |= newly_full
            self.version += 1

    def _time_questions(self, seat: SeatState, now: float) -> None:
        """Start the clock of each new question, and close those that can no longer be answered."""
        for message in seat.messages:
            if message.ask is None or message.response:
                continue
            if message.since is None:
                message.since = now
            if seat.left or now - message.since > message.ask.seconds:
                message.response = Response(status="left" if seat.left else "deadline")
                self.version += 1


def _current_screen(seat: SeatState) -> dict[str, Any] | None:
    """The first screen that is open, or else the last, with its number from 1."""
    screens = [state.screen for state in seat.screens.values()]
    if not screens:
        return None
    current = next((screen for screen in screens if not screen.closed), screens[-1])
    return current.model_dump() | {"number": screens.index(current) + 1}


def _stage(seat: SeatState, started: bool) -> Literal["consent", "waiting", "playing", "left"]:
    if seat.left:
        return "left"
    if not seat.arrived:
        return "consent"
    return "playing" if started else "waiting"
