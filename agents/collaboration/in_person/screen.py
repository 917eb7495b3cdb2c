"""What a person's page shows of a task."""

from dataclasses import replace

from ...agent import Briefing
from ...conversation import Conversation
from ...people import Line, TaskScreen
from ...people.screens import Version
from ..briefings import HumanMemberBriefing
from ..messages import Ending, Event
from ..view import View
from .history import DraftHistory, counted_lines, undone_count

_INSTRUCTIONS = {
    "answers": "Only answer the agent's questions.",
    "feedback": "Answer the agent's questions, and tell it what is wrong with its draft.",
    "edits": "Answer the agent's questions, tell it what is wrong with its draft, or change the draft yourself.",
}
_ENDINGS: dict[Ending, str] = {
    "human": "You finished it.",
    "agent": "The agent finished it.",
    "left": "It was given up.",
    "max_actions": "You or the agent had no moves left.",
    "stalled": "Nobody had anything more to do.",
    "model_failed": "The agent could not go on.",
    "deadline": "Nobody acted in time.",
    "gone": "The agent could not go on.",
}
_ENDING_IN_STATE = "ending of "
_SHARE_OF_A_MESSAGE = 1 / 3
"""What the chat may take, and likewise the versions."""
_SHORTENED_LINE_CHARACTERS = 100


class Screen:
    """The screen of the task that is `talk`, in the seat that has this briefing."""

    def __init__(self, talk: Conversation, briefing: Briefing, settings: HumanMemberBriefing) -> None:
        self._settings = settings
        self._deadline = briefing.deadline
        self._room = int(briefing.limits.max_message_bytes * _SHARE_OF_A_MESSAGE)
        self._history = DraftHistory()
        self._opening = self._notice_of_the_task_before(talk) if settings.with_person else []

    async def show(self, talk: Conversation, view: View) -> None:
        """Send the lobby all that the page is to show of the view."""
        settings = self._settings
        if settings.with_person:
            self._history.follow(view.events)
        lines = map(self._chat_line, view.events)
        own_edits = [event.text for event in view.contributions if event.action == "edit"]
        screen = TaskScreen(
            id=talk.id,
            revision=len(view.events) + bool(view.end),
            title=view.begin.request,
            advice=_INSTRUCTIONS[settings.persona or "answers"],
            private=[fact.text for fact in settings.facts[talk.id]],
            lines=[line for line in lines if line],
            text=view.draft,
            saved=own_edits[-1] if own_edits else None,
            version=view.version,
            editable=settings.persona == "edits",
            status=_status(view),
            closed=view.end is not None,
        )
        if settings.with_person:
            screen = self._completed(talk, view, screen)
        with talk.aside() as side:
            await side.send(settings.lobby or "", screen, last=True)

    def _completed(self, talk: Conversation, view: View, screen: TaskScreen) -> TaskScreen:
        """With what the screens of earlier releases lack, whose journals have to be replayed as they are."""
        further: dict[str, object] = {
            "lines": _lines_within(self._opening + screen.lines, self._room),
            "versions": _versions_within(self._history.versions, self._room),
            "last": talk.id == list(self._settings.facts)[-1],
        }
        if view.end:
            further["status"] = f"{screen.status} {_ENDINGS[view.end.ended_by]}"
            talk.state[_ENDING_IN_STATE + talk.id] = view.end.ended_by
        else:
            further["deadline"] = self._deadline
            further["moves_left"] = view.begin.max_actions - view.actions
        return screen.model_copy(update=further)

    def _notice_of_the_task_before(self, talk: Conversation) -> list[Line]:
        """The next task takes the page at once, so this is where the person reads why the last one ended."""
        tasks = list(self._settings.facts)
        number = tasks.index(talk.id)
        ending = talk.state.get(_ENDING_IN_STATE + tasks[number - 1]) if number else None
        return [Line(by="system", text=f"Task {number} is over. {_ENDINGS[ending]}")] if ending else []

    def _chat_line(self, event: Event) -> Line | None:
        by_person = event.by == "human"
        if event.action == "say":
            return Line(by="me" if by_person else "them", text=event.text)
        if event.action == "refusal":
            return Line(by="system", text=f"Not done. {event.text}")
        if event.action != "edit":
            return None
        text = f"{'You' if by_person else 'The agent'} saved version {event.version}."
        if self._settings.with_person:
            version = self._history.versions[event.version - 1]
            if version.restores:
                text = f"You restored version {version.restores}, as version {version.number}."
            if undone := undone_count(version):
                text += f" It undoes your changes in {counted_lines(undone)}."
        return Line(by="system", text=text)


def _status(view: View) -> str:
    if view.end:
        return "This task is over."
    # The agent is not told of the person's refusals, so it goes on with what it was doing.
    without_refusals = replace(view, events=[event for event in view.events if event.action != "refusal"])
    return "The agent is waiting for you." if without_refusals.handed_over else "The agent is working."


def _lines_within(lines: list[Line], room: int) -> list[Line]:
    """The oldest are shortened when there are too many bytes. None is dropped, as a page knows a line by its place."""
    kept: list[Line] = []
    for line in reversed(lines):
        room -= len(line.model_dump_json().encode())
        is_too_long = room < 0 and len(line.text) > _SHORTENED_LINE_CHARACTERS
        kept.append(Line(by=line.by, text=f"{line.text[:_SHORTENED_LINE_CHARACTERS]} [...]") if is_too_long else line)
    return kept[::-1]


def _versions_within(versions: list[Version], room: int) -> list[Version]:
    """The latest ones, as many as fit in so many bytes."""
    kept: list[Version] = []
    for version in reversed(versions):
        room -= len(version.model_dump_json().encode())
        if room < 0:
            break
        kept.append(version)
    return kept[::-1]
