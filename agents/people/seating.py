"""Who has which seat: coming, declining, leaving and being replaced, and what a group does about a dropout.

A person goes from consent through the questions before, a wait for their group, the study and the questions after, to
the closing page. There is no I/O here, and no clock: a method that needs the time is given it as `now`, in seconds.
A `ValueError` holds what to tell the person.
"""

import secrets
from collections.abc import Mapping
from typing import Literal

from .messages import LobbyBriefing
from .records import LobbyState, Participant, SeatMessage, SeatState, WhyGone
from .settings import checked_answers

Stage = Literal["consent", "declined", "before", "waiting", "playing", "after", "done", "left"]

_TOKEN_BYTES = 16
_MOST_PARTICIPANTS = 10_000
_CODE_LENGTH = 8
_CODE_LETTERS = "ACDFGHJKMNPRTUVWXY"  # none looks like another, and no spreadsheet takes a code for a number


class Seating:
    """Changes `state` as people come and go, under the settings in `briefing`."""

    def __init__(self, briefing: LobbyBriefing, state: LobbyState) -> None:
        self.briefing = briefing
        self.state = state
        for node, seat in state.seats.items():
            if seat.arrived and not state.person_in(node):  # an older release stored only the seat
                gone = "left" if seat.left else None
                state.participants[seat.token] = Participant(agreed=True, came_at=0, node=node, gone=gone)

    def node_with(self, token: str) -> str | None:
        """The node whose seat has this token, if any has."""
        for node, seat in self.state.seats.items():
            if secrets.compare_digest(seat.token.encode(), token.encode()):
                return node
        return None

    def has_started(self, node: str) -> bool:
        """Whether the seat's group has."""
        return self.briefing.chairs[node].group in self.state.started_groups

    def has_ended(self, node: str) -> bool:
        """Whether a dropout has ended the seat's group."""
        return self.briefing.chairs[node].group in self.state.ended_groups

    def stage_of_person(self, person: Participant) -> Stage:
        """How far someone has got."""
        settings = self.briefing.settings
        if not person.agreed or person.node is None:
            return "declined"
        if person.gone:
            return "left"
        if person.code:
            return "done"
        if self.state.seats[person.node].is_over:
            return "after"
        if settings.before and person.before is None:
            return "before"
        return "playing" if self.has_started(person.node) else "waiting"

    def stage_of_seat(self, node: str) -> Stage:
        """Its person's. A seat that nobody came to is at `consent`, or `left` once it is no longer to be had."""
        person = self.state.person_in(node)
        if person:
            return self.stage_of_person(person)
        return "left" if self.state.seats[node].left else "consent"

    def agree(self, node: str | None, person: Participant) -> str:
        """Seat someone at `node`, or else in the first free seat, so that groups fill one at a time.

        Returns the token of their link.
        """
        for token, earlier in self.state.participants.items():
            is_repeat = person.posted is not None and earlier.posted == person.posted
            if earlier.agreed and (is_repeat or (node and token == self.state.seats[node].token)):
                return token
        self._check_id(person.id)
        is_shared_link = node is None
        node = node or next((free for free, seat in self.state.seats.items() if seat.is_free), None)
        if node is None or not self.state.seats[node].is_free:
            raise ValueError("Every seat is taken." if is_shared_link else "This seat is no longer to be had.")
        seat = self.state.seats[node]
        if is_shared_link:
            seat.handed_out = True
            seat.token = _new_token()  # so that the seat's private link no longer leads to it
        seat.arrived = True
        seat.last_seen = person.came_at
        self._add(seat.token, person.model_copy(update={"node": node}))
        return seat.token

    def decline(self, node: str | None, person: Participant) -> str:
        """Record that someone will not take part. If they had a seat's own link, its group goes without them.

        Returns the token of their link.
        """
        if node is None:
            token = _new_token()
            self._add(token, person)
            return token
        seat = self.state.seats[node]
        if not seat.is_free:
            raise ValueError("It is too late to decline, but you can leave.")
        self._add(seat.token, person.model_copy(update={"node": node}))
        self._go_without(node, person.came_at)
        return seat.token

    def take_answers(self, node: str, stage: str, typed: Mapping[str, str]) -> None:
        """Record a person's answers to the questions `before` or `after`. Posting them again changes nothing."""
        person = self.state.person_in(node)
        if person is None or stage != self.stage_of_person(person):
            return
        if stage == "before":
            person.before = checked_answers(self.briefing.settings.before, typed)
        elif stage == "after":
            person.after = checked_answers(self.briefing.settings.after, typed)
        self.state.version += 1

    def lose(self, node: str, why: WhyGone, now: float) -> None:
        """Record that the person in a seat is gone, or that none will come, and do what the scenario says to."""
        seat = self.state.seats[node]
        person = self.state.person_in(node)
        if seat.is_awaited and why == "removed":
            self._end_group(node)
        self.give_code(node)  # someone who skips only the closing questions is no dropout
        if seat.left or (person and person.code):
            return
        if person:
            person.gone = why
            person.gone_at = now
        self._go_without(node, now)

    def come_back(self, node: str, now: float) -> None:
        """Return the seat to a person whom their group is waiting for."""
        seat = self.state.seats[node]
        person = self.state.person_in(node)
        if seat.is_occupied:
            return
        if person is None or not self.may_come_back(node):
            raise ValueError("This seat is no longer to be had.")
        person.gone = None
        person.gone_at = None
        person.returns += 1
        seat.left = False
        seat.is_awaited = False
        seat.missed = 0
        seat.last_seen = now
        self._tell_group(node, "{} is back.")

    def may_come_back(self, node: str) -> bool:
        """Whether the seat is being kept for its person."""
        person = self.state.person_in(node)
        return self.state.seats[node].is_awaited and person is not None and person.gone != "removed"

    def may_go_to_agent(self, node: str) -> bool:
        """Whether the seat is empty, abandoned or has its page closed, and still has something to do."""
        seat = self.state.seats[node]
        return (seat.is_away or not seat.is_occupied) and not (seat.stand_in or seat.is_over)

    def would_end_group(self, node: str) -> bool:
        """Whether the experimenter's counting this seat as gone ends its group."""
        seat = self.state.seats[node]
        dropout = self.briefing.settings.dropout
        if seat.is_over or (seat.handed_out and not self.has_started(node)):
            return False
        return dropout == "end" or (dropout == "wait" and not seat.is_occupied)

    def is_missing(self, node: str) -> bool:
        """Whether the seat keeps its group from starting."""
        return self.stage_of_seat(node) in ("consent", "before") or self.state.seats[node].is_awaited

    def give_to_agent(self, node: str, agent: str, now: float) -> None:
        """Let a stand-in take an empty or abandoned seat, for good."""
        if agent not in self.briefing.chairs[node].agents:
            raise ValueError(f"No agent named {agent!r} can take this seat. Name it in lobby.agents before the run.")
        if not self.may_go_to_agent(node):
            raise ValueError("Only an empty or abandoned seat can go to an agent.")
        seat = self.state.seats[node]
        person = self.state.person_in(node)
        if person and seat.is_occupied:
            person.gone = "removed"
            person.gone_at = now
        seat.left = True
        seat.is_awaited = False
        seat.stand_in = agent
        self._tell_group(node, "A computer agent now has the seat of {}.")

    def close_seat(self, node: str) -> None:
        """Nothing more will be sent to this seat, so its person goes on to the closing questions."""
        seat = self.state.seats[node]
        seat.is_over = True
        seat.is_awaited = False
        seat.left |= not seat.arrived
        self.state.version += 1

    def give_code(self, node: str) -> None:
        """Take the seat's person to the closing page, if only the closing questions lie before that."""
        person = self.state.person_in(node)
        if person and self.stage_of_person(person) == "after":
            own_code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
            person.code = self.briefing.settings.completion_code or own_code
            person.was_away = self.state.seats[node].is_away and person.after is None
            self.state.version += 1

    def advance(self, now: float) -> None:
        """Act on each absence that has lasted too long, start the groups that are full, and give out codes."""
        for node in self.state.seats:
            person = self.state.person_in(node)
            if person and (person.after is not None or not self.briefing.settings.after):
                self.give_code(node)
            self._drop_if_absent(node, now)
        chairs = self.briefing.chairs
        not_ready = {chairs[node].group for node in chairs if self.is_missing(node)}
        newly_full = {seat.group for seat in chairs.values()} - not_ready - self.state.started_groups
        if newly_full:
            self.state.started_groups |= newly_full
            self.state.version += 1

    def _add(self, token: str, person: Participant) -> None:
        if len(self.state.participants) >= _MOST_PARTICIPANTS:
            raise ValueError("This session is full.")
        self.state.participants[token] = person
        self.state.version += 1

    def _check_id(self, participant_id: str | None) -> None:
        """An id can be guessed, so it never leads to a seat."""
        for node in self.state.seats:
            person = self.state.person_in(node)
            if participant_id and person and person.agreed and person.id == participant_id:
                raise ValueError(f"Participant {participant_id} has a seat already. Ask the experimenter for its link.")

    def _drop_if_absent(self, node: str, now: float) -> None:
        settings = self.briefing.settings
        seat = self.state.seats[node]
        absence = now - seat.last_seen
        if seat.is_awaited and absence > settings.wait:
            self._end_group(node)
        elif not seat.is_over and absence > (settings.grace if seat.arrived else settings.wait):
            self.lose(node, "absent", now)

    def _go_without(self, node: str, now: float) -> None:
        seat = self.state.seats[node]
        dropout = self.briefing.settings.dropout
        has_declined = self.stage_of_seat(node) == "declined"
        seat.left = True
        self.state.version += 1
        if seat.is_over:
            return
        if not self.has_started(node) and (seat.handed_out or (has_declined and dropout == "wait")):
            fresh = SeatState(token=_new_token(), last_seen=now, messages=seat.messages, screens=seat.screens)
            self.state.seats[node] = fresh
            return
        self._tell_group(node, "{} has left." if seat.arrived else "{} did not come.")
        if dropout == "agent":
            self.give_to_agent(node, self.briefing.chairs[node].agents[0], now)
        elif dropout == "wait" and seat.arrived:
            seat.is_awaited = True
            seat.last_seen = now
        elif dropout != "continue":
            self._end_group(node)

    def _end_group(self, node: str) -> None:
        self.state.ended_groups.add(self.briefing.chairs[node].group)
        self._tell_group(node, "Your group cannot go on without {}, so your part ends here.", tells_all=True)
        for member in self.briefing.group_of(node):
            self.close_seat(member)

    def _tell_group(self, node: str, notice: str, tells_all: bool = False) -> None:
        """Add a notice about `node` to the other seats of its group that may know of it."""
        self.state.version += 1
        for member in self.briefing.group_of(node):
            name = self.briefing.name_for(member, node)
            seat = self.state.seats[member]
            if member != node and not seat.is_over and (name or tells_all):
                text = notice.format(name or "one of its people")
                seat.messages.append(SeatMessage(id=f"notice-{self.state.version}", text=text))


def _new_token() -> str:
    return secrets.token_hex(_TOKEN_BYTES)
