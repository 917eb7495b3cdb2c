"""What each page may show, under the keys that the pages and `sociobus sit` read. No I/O."""

from typing import Any

from .exchanges import Exchanges
from .records import Participant, ScreenState, SeatState
from .seating import Seating

_STAGES_WITH_HISTORY = ("playing", "after", "done")


def participant_view(exchanges: Exchanges, token: str) -> dict[str, Any]:
    """All that someone with this link may see, but for the clocks. The link may be the shared one."""
    seating = exchanges.seating
    state = seating.state
    settings = seating.briefing.settings
    node = seating.node_with(token)
    person = state.participants.get(token)
    stage = "consent"
    if person or node:
        stage = seating.stage_of_person(person) if person else seating.stage_of_seat(node or "")
    view: dict[str, Any] = {
        "stage": stage,
        "label": "",
        "postings": [],
        "instructions": settings.instructions,
        "consent": settings.consent,
        "id_parameter": settings.id_parameter,
        "ended": state.ending is not None,
        "interrupted": state.ending == "early",
    }
    if stage in ("before", "after"):
        view["questions"] = [question.model_dump() for question in getattr(settings, stage)]
    if person:
        view |= {"gone": person.gone, "code": person.code, "closing": settings.closing if person.code else ""}
    if node:
        view |= _seat_view(exchanges, node, shows_history=stage in _STAGES_WITH_HISTORY)
    return view


def clocks_of(exchanges: Exchanges, node: str, now: float) -> dict[str, float | None]:
    """The seconds left for the open question, and those since the task's screen changed."""
    seat = exchanges.seating.state.seats[node]
    question = next(iter(seat.open_questions), None)
    screen = _current_screen(seat)
    seconds_left = None
    if question and question.ask and question.since is not None:
        seconds_left = question.since + question.ask.seconds - now
    return {"seconds_left": seconds_left, "idle_seconds": now - screen.since if screen else None}


def experimenter_view(exchanges: Exchanges, now: float) -> dict[str, Any]:
    """Each seat's state and progress, and the people who have no seat."""
    seating = exchanges.seating
    briefing = seating.briefing
    seated = {seat.token for seat in seating.state.seats.values()}
    unseated = [person for token, person in seating.state.participants.items() if token not in seated]
    return {
        "link": briefing.link(briefing.token),
        "shared": briefing.token,
        "ending": seating.state.ending,
        "seats": [_seat_row(exchanges, node, now) for node in briefing.chairs],
        "unseated": [{"id": person.id, "state": _state_of_person(seating, person)} for person in unseated],
    }


def _seat_view(exchanges: Exchanges, node: str, shows_history: bool) -> dict[str, Any]:
    seating = exchanges.seating
    seat = seating.state.seats[node]
    group = seating.briefing.group_of(node)
    screen = _current_screen(seat) if shows_history else None
    return {
        "label": seating.briefing.chairs[node].label,
        "missing": sum(map(seating.is_missing, group)),
        "postings": [message.model_dump(exclude={"since"}) for message in seat.messages if shows_history],
        "desk": screen and screen.screen.model_dump() | {"number": list(seat.screens).index(screen.screen.id) + 1},
        "waiting_for": _awaited_by(seating, node) if shows_history else [],
        "may_come_back": seating.may_come_back(node),
    }


def _awaited_by(seating: Seating, node: str) -> list[str]:
    """The people of its group who have yet to reply, as far as the seat may know of them."""
    awaited: list[str] = []
    for member in seating.briefing.group_of(node):
        seat = seating.state.seats[member]
        name = seating.briefing.name_for(node, member)
        if name and member != node and (seat.open_questions or seat.is_awaited):
            awaited.append(f"{name} (away)" if seat.is_away or seat.is_awaited else name)
    return awaited


def _current_screen(seat: SeatState) -> ScreenState | None:
    """The first screen that is open, or else the last."""
    screens = list(seat.screens.values())
    return next((state for state in screens if not state.screen.closed), screens[-1] if screens else None)


def _seat_row(exchanges: Exchanges, node: str, now: float) -> dict[str, Any]:
    seating = exchanges.seating
    seat = seating.state.seats[node]
    person = seating.state.person_in(node)
    is_live = seating.state.ending is None
    question = next(iter(seat.open_questions), None) if seating.has_started(node) else None
    return {
        "node": node,
        "label": seating.briefing.chairs[node].label,
        "id": person and person.id,
        "state": _state_of_seat(seating, node),
        "progress": _progress_of(seat),
        "question": question and question.text,
        "seconds_left": None if exchanges.is_held(node) else clocks_of(exchanges, node, now)["seconds_left"],
        "code": person and person.code,
        "link": seating.briefing.link(seat.token),
        "agents": seating.briefing.chairs[node].agents if is_live and seating.may_go_to_agent(node) else [],
        "ends_group": seating.would_end_group(node),
        "may_remove": is_live and (seat.is_awaited or not (seat.left or (person and person.code))),
    }


def _state_of_seat(seating: Seating, node: str) -> str:
    seat = seating.state.seats[node]
    person = seating.state.person_in(node)
    parts = [_state_of_person(seating, person) if person else "nobody came" if seat.left else "empty"]
    if seat.is_away and not (person and person.code):
        parts.append("page closed")
    if seat.is_awaited:
        parts.append("the group waits")
    if seat.stand_in:
        parts.append(f"agent {seat.stand_in} has the seat")
    if seating.has_ended(node):
        parts.append("the group was ended")
    return "; ".join(parts)


def _state_of_person(seating: Seating, person: Participant) -> str:
    words = {
        "before": "answering the first questions",
        "waiting": "waiting for the group",
        "after": "answering the closing questions",
        "absent": "dropped out with the page closed",
        "silent": "dropped out by not replying",
    }
    state = person.gone or seating.stage_of_person(person)
    return words.get(state, state)


def _progress_of(seat: SeatState) -> str:
    statuses = [message.response.status for message in seat.messages if message.response]
    counts = {
        "answered": statuses.count("ok"),
        "missed": statuses.count("deadline"),
        "moves": sum(len(state.moves) for state in seat.screens.values()),
        "tasks over": sum(state.screen.closed for state in seat.screens.values()),
    }
    return ", ".join(f"{name}: {count}" for name, count in counts.items() if count)
