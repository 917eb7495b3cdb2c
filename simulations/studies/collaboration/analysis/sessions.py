"""What happened in one task, cut into rounds. It comes from a run's trace or from Co-Gym's log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .....agents.collaboration.messages import Event, Progress, StandIn
from .....agents.collaboration.wording import is_question, new_lines
from .....agents.people import Move
from ....cast import LOBBY_ROLE
from ....run_folder import Outcome, Run
from ..inputs.answer_key import key_of_run


@dataclass
class Round:
    """One message or edit of the human, and all that follows until the next. Round 0 is what precedes the first."""

    events: list[Event] = field(default_factory=list[Event])
    draft: str | None = None
    """Its last edit, if it has one."""
    written: int = 0
    """The human's words. Of an edit, those in the lines that it changed count."""
    read: int = 0
    """The agent's words, counted in the same way."""

    @property
    def asked(self) -> bool:
        """Whether the agent asked a question in it."""
        return any(event.action == "say" and is_question(event.text) for event in self._agents_own)

    @property
    def agent_actions(self) -> int:
        """How many searches, messages and edits the agent made in it."""
        return len(self._agents_own)

    @property
    def _agents_own(self) -> list[Event]:
        return [event for event in self.events if event.by == "agent" and not event.acknowledges]


@dataclass
class Session:
    """One agent's work on one task, with its human."""

    id: str
    task: str
    agent: str
    events: list[Event] = field(default_factory=list[Event])
    """Only the members' actions, and what an agent told a real person that it understood."""
    ratings: dict[int, int] = field(default_factory=dict[int, int])
    """By round."""
    ended_by: str | None = None
    problems: list[str] = field(default_factory=list[str])
    error: str | None = None
    is_in_a_run_with_people: bool = False
    person_left: bool = False
    """Whether the lobby reported that the person had gone."""
    stand_in: StandIn | None = None
    """Who took the person's place, and when."""

    @cached_property
    def rounds(self) -> list[Round]:
        """One opens at the start, and at each message or edit of the human."""
        rounds = [Round()]
        draft = ""
        for event in self.events:
            if event.by == "human" and event.action in ("say", "edit"):
                rounds.append(Round())
            current = rounds[-1]
            current.events.append(event)
            if event.by == "human":
                current.written += _word_count(event, draft)
            elif event.by == "agent":
                current.read += _word_count(event, draft)
            if event.action == "edit":
                draft = event.text
                current.draft = draft
        return rounds

    @property
    def chat(self) -> list[Event]:
        """The messages of both members, without the agent's acknowledgements."""
        return [event for event in self.events if event.action == "say" and not event.acknowledges]

    @property
    def result(self) -> str:
        """The editor's last text."""
        return next((event.text for event in reversed(self.events) if event.action == "edit"), "")


def sessions_of(run: Run, outcomes: Mapping[str, Outcome] | None = None) -> list[Session]:
    """A session for each of a run's items. With `outcomes`, only for those that have ended, and with how they did."""
    items = key_of_run(run).items
    sessions = {conversation: Session(conversation, item.task, item.agent) for conversation, item in items.items()}
    for note, event in run.notes(Event):
        is_from_its_workspace = note.root in items and note.sender == items[note.root].workspace
        if is_from_its_workspace and event.action not in ("wait", "nudge"):
            sessions[note.root].events.append(event)
    for note, progress in run.notes(Progress):
        if note.root in items and note.sender == items[note.root].human:
            sessions[note.root].ratings[progress.round] = progress.rating
    if any(node.role == LOBBY_ROLE for node in run.info.nodes.values()):
        _add_what_became_of_people(run, sessions)
    if outcomes is None:
        return list(sessions.values())
    ended = [session for session in sessions.values() if session.id in outcomes]
    for session in ended:
        outcome = outcomes[session.id]
        result = outcome.result or {}
        session.ended_by = result.get("ended_by")
        session.problems = result.get("problems", [])
        session.error = outcome.error
    return ended


def _add_what_became_of_people(run: Run, sessions: Mapping[str, Session]) -> None:
    items = key_of_run(run).items
    for session in sessions.values():
        session.is_in_a_run_with_people = True
    for note, stand_in in run.notes(StandIn):
        if note.root in items and note.sender == items[note.root].human:
            sessions[note.root].stand_in = stand_in
    for move in run.trace(Move.kind):
        if move.root in items and move.to == items[move.root].human and move.body.get("action") == "leave":
            sessions[move.root].person_left = True


def _word_count(event: Event, draft_before: str) -> int:
    """The words that an event gives the teammate to read."""
    if event.action == "say":
        return len(event.text.split())
    if event.action == "edit":
        return sum(len(line.split()) for line in new_lines(draft_before, event.text))
    return 0
