"""What is put to the people in their seats and what they reply, with the clock of each question.

No I/O. A method that needs the time is given it as `now`, and a `ValueError` holds what to tell the person.
"""

from .messages import Ask, Response
from .records import ScreenState, SeatMessage, SeatState
from .screens import Move, TaskScreen
from .seating import Seating
from .settings import whole_number_in

_LONGEST_POLL_SECONDS = 15
_POLLS_PER_GRACE = 3
_SECONDS_TO_POLL_AGAIN = 5
_LONGEST_TICK_SECONDS = 5


class Exchanges:
    """Changes the state of `seating` as messages come, people reply and time passes."""

    def __init__(self, seating: Seating) -> None:
        self.seating = seating
        self.poll_seconds = min(seating.briefing.settings.grace / _POLLS_PER_GRACE, _LONGEST_POLL_SECONDS)
        """How often, at least, an open page asks."""
        self._state = seating.state

    def restart_clocks(self, now: float) -> None:
        """Time for which the lobby was down counts against nobody, as the agents' deadlines stood still too."""
        stopped_at = self._state.last_tick
        self._state.last_tick = now
        for seat in self._state.seats.values():
            seat.last_seen = now
            if stopped_at is not None:
                _stop_clocks(seat, now - stopped_at)
                continue
            for message in seat.open_questions:  # an older release did not store how far they had run
                message.since = None

    def note_presence(self, node: str, now: float) -> None:
        """The seat's page has asked."""
        seat = self._state.seats[node]
        if seat.is_occupied:
            seat.last_seen = now

    def add_message(self, node: str, message_id: str, text: str, ask: Ask | None) -> SeatMessage:
        """Add a text or a question to `node`'s seat, unless its id is known there. Returns the seat's record of it."""
        seat = self._state.seats[node]
        message = seat.find_message(message_id)
        if message is None:
            message = SeatMessage(id=message_id, text=text, ask=ask)
            if self.seating.has_ended(node):  # the person has been told that their part is over
                message.response = Response(status="ended")
            else:
                seat.messages.append(message)
                self._state.version += 1
        return message

    def answer(self, node: str, message_id: str, text: str, now: float) -> None:
        """Record `text` as the person's response to a question. The same again, as from a double tap, is no error."""
        seat = self._state.seats[node]
        message = seat.find_message(message_id)
        if message is None or message.ask is None or message.since is None or not seat.is_occupied:
            raise ValueError("That question is closed.")
        text = whole_number_in(text, *message.ask.whole_number) if message.ask.whole_number else text.strip()
        if message.response:
            if message.response.status != "ok" or message.response.text != (text or None):
                raise ValueError("That question is closed.")
            return
        message.response = Response(status="ok", text=text or None, seconds=round(now - message.since, 3))
        seat.missed = 0
        self._state.version += 1

    def update_screen(self, node: str, screen: TaskScreen, now: float) -> None:
        """Show `screen` in `node`'s seat, unless a later revision of it has come first."""
        state = self._state.seats[node].screens.setdefault(screen.id, ScreenState(screen=screen, since=now))
        if screen.revision >= state.screen.revision:
            state.screen = screen
            state.since = now
            self._state.version += 1
        if screen.closed and screen.last:
            self.seating.close_seat(node)

    def add_move(self, node: str, screen_id: str, move: Move, key: str | None, now: float) -> None:
        """Record the person's `move` on a screen, unless one with the same `key` has been."""
        seat = self._state.seats[node]
        state = seat.screens.get(screen_id)
        if state and key in state.posted:
            return
        if state is None or state.screen.closed or seat.is_over or not seat.is_occupied:
            raise ValueError("That task is closed.")
        if move.action == "edit" and not state.screen.editable:
            raise ValueError("You can read this text, but not change it.")
        if move.action == "say" and not move.text.strip():
            raise ValueError("Write a message first.")
        state.moves.append(move.model_copy(update={"seconds": round(now - state.since, 3)}))
        state.posted += [key] if key else []
        self._state.version += 1

    def find_move(self, node: str, screen_id: str, number: int) -> Move | None:
        """The person's move with this number on a screen, or one that says why none will come. None while one may."""
        seat = self._state.seats[node]
        state = seat.screens.get(screen_id)
        if state and number < len(state.moves):
            return state.moves[number]
        if state and state.screen.closed:
            return Move(action="none")
        if seat.stand_in:
            return Move(action="agent", text=seat.stand_in)
        if (seat.left and not seat.is_awaited) or self.seating.has_ended(node):
            return Move(action="leave")
        return None

    def is_held(self, node: str) -> bool:
        """Whether the seat's clocks stand still, because its group waits for its person to come back."""
        seat = self._state.seats[node]
        waits = self.seating.briefing.settings.dropout == "wait"
        return seat.is_awaited or (waits and seat.is_away and seat.is_occupied and not seat.is_over)

    def advance(self, now: float) -> None:
        """Act on all that is due by `now`. It is called many times a second, so a long gap is a machine that slept."""
        elapsed = now - self._state.last_tick if self._state.last_tick is not None else 0
        self._state.last_tick = now
        has_slept = not 0 <= elapsed <= _LONGEST_TICK_SECONDS
        for node, seat in self._state.seats.items():
            if has_slept:
                seat.last_seen += elapsed
            if has_slept or self.is_held(node):
                _stop_clocks(seat, elapsed)
            is_away = seat.is_occupied and now - seat.last_seen > self.poll_seconds + _SECONDS_TO_POLL_AGAIN
            if is_away != seat.is_away:
                seat.is_away = is_away
                self._state.version += 1
        self.seating.advance(now)
        for node in self._state.seats:
            if self.seating.has_started(node):
                self._time_questions(node, now)

    def _time_questions(self, node: str, now: float) -> None:
        """Start the clock of each new question, and close those that can no longer be answered."""
        seat = self._state.seats[node]
        for message in seat.open_questions:
            if message.since is None:
                message.since = now
            message.response = self._response_without_person(node)
            if not message.response and message.ask and now - message.since > message.ask.seconds:
                message.response = Response(status="deadline")
                seat.missed += not seat.is_away
            self._state.version += message.response is not None
        if seat.missed >= self.seating.briefing.settings.missed and not seat.is_over:
            self.seating.lose(node, "silent", now)

    def _response_without_person(self, node: str) -> Response | None:
        seat = self._state.seats[node]
        if self.seating.has_ended(node):
            return Response(status="ended")
        if seat.stand_in:
            return Response(status="agent", agent=seat.stand_in)
        if seat.left and not seat.is_awaited:
            return Response(status="left")
        return Response(status="deadline") if seat.is_over else None


def _stop_clocks(seat: SeatState, seconds: float) -> None:
    for message in seat.open_questions:
        if message.since is not None:
            message.since += seconds
    for screen in seat.screens.values():
        screen.since += seconds
