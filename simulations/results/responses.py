"""Who the real people in a run were, and what they replied."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ...agents.briefing import BRIEFING_FILE, Briefing
from ...agents.people.messages import LobbyBriefing, Responded
from ...agents.people.records import STATE_FILE, LobbyState
from ...agents.people.seating import Seating
from ..cast import LOBBY_ROLE
from ..run_folder import Run
from ..scores import Table

_RESPONSE_COLUMNS = ("node", "conversation", "status", "seconds", "question", "text", "agent")
_PARTICIPANT_COLUMNS = ("participant", "node", "consent", "came_at", "outcome", "gone_at", "returns", "completion_code")
_SEAT_COLUMNS = ("node", "group", "label", "participant", "dropout", "agent", "group_ended")


def lobby_node(run: Run) -> str | None:
    """The id of the run's lobby, or None if no real person has a seat."""
    return next((node for node, node_info in run.info.nodes.items() if node_info.role == LOBBY_ROLE), None)


def lobby_briefing_of(run: Run) -> LobbyBriefing | None:
    """What the run's lobby was told, if it has one."""
    node = lobby_node(run)
    if node is None:
        return None
    briefing = Briefing.model_validate_json((run.node(node) / BRIEFING_FILE).read_bytes())
    return LobbyBriefing.model_validate(briefing.content)


def people_tables(run: Run) -> list[Table]:
    """The responses, the participants and the seats. None at all for a run without real people."""
    seating = _seating_of(run)
    if seating is None:
        return []
    settings = seating.briefing.settings
    asked = [f"{stage}_{question.name}" for stage in ("before", "after") for question in getattr(settings, stage)]
    return [
        Table("responses", _RESPONSE_COLUMNS, responses(run), ["question", "text"], ["node", "conversation"]),
        Table(
            "participants",
            [*_PARTICIPANT_COLUMNS, *asked],
            _participant_rows(seating),
            text=["came_at", "gone_at", "completion_code", *asked],
            names=["participant", "node"],
        ),
        Table("seats", _SEAT_COLUMNS, _seat_rows(seating), text=["label"], names=["node", "group", "participant"]),
    ]


def seat_problems(run: Run) -> Iterator[str]:
    """A sentence for each seat that was not a person's to the end."""
    seating = _seating_of(run)
    for row in _seat_rows(seating) if seating else ():
        if row["dropout"] in ("nobody_came", "declined"):
            yield f"No person took seat {row['node']}."
        elif row["dropout"]:
            yield f"The person in seat {row['node']} dropped out."
        if row["agent"]:
            yield f"The agent {row['agent']} took seat {row['node']}."


def responses(run: Run) -> Iterator[dict[str, Any]]:
    """Each question that was put to a person, with their reply and how long it took."""
    lobby = lobby_node(run)
    if lobby is None:
        return
    for note in run.trace(Responded.kind):
        if note.sender == lobby:
            responded = Responded.model_validate(note.body)
            question = {"node": responded.node, "conversation": note.root, "question": responded.question}
            yield question | responded.response.model_dump()


def _seating_of(run: Run) -> Seating | None:
    node = lobby_node(run)
    briefing = lobby_briefing_of(run)
    if node is None or briefing is None or not (run.node(node) / STATE_FILE).exists():
        return None
    return Seating(briefing, LobbyState.model_validate_json((run.node(node) / STATE_FILE).read_bytes()))


def _participant_rows(seating: Seating) -> Iterator[dict[str, Any]]:
    """One for each person who agreed or declined, in order of coming."""
    for person in seating.state.participants.values():
        row = {
            "participant": person.id,
            "node": person.node,
            "consent": person.agreed,
            "came_at": _time_text(person.came_at),
            "outcome": person.gone or ("away" if person.was_away else seating.stage_of_person(person)),
            "gone_at": _time_text(person.gone_at),
            "returns": person.returns,
            "completion_code": person.code,
        }
        for stage, answers in (("before", person.before), ("after", person.after)):
            row |= {f"{stage}_{name}": answer for name, answer in (answers or {}).items()}
        yield row


def _seat_rows(seating: Seating) -> Iterator[dict[str, Any]]:
    for node, seat in seating.state.seats.items():
        person = seating.state.person_in(node)
        dropout = None
        if seat.left:
            dropout = (person.gone or "declined") if person else "nobody_came"
        yield {
            "node": node,
            "group": seating.briefing.chairs[node].group,
            "label": seating.briefing.chairs[node].label,
            "participant": person and person.id,
            "dropout": dropout,
            "agent": seat.stand_in,
            "group_ended": seating.has_ended(node),
        }


def _time_text(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None
