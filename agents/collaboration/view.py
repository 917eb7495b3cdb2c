"""All that a member knows of a task."""

from dataclasses import dataclass, field

from .messages import Begin, End, Event, Side
from .wording import is_question


@dataclass
class View:
    begin: Begin
    side: Side
    events: list[Event] = field(default_factory=list[Event])
    draft: str = ""
    version: int = 0
    end: End | None = None
    answered: int = 0
    """The last event that the member had seen when it last chose to speak or edit."""

    def take(self, message: Event | End) -> None:
        if isinstance(message, End):
            self.end = message
            return
        self.events.append(message)
        if message.action == "edit":
            self.draft, self.version = message.text, message.version

    @property
    def seen(self) -> int:
        return self.events[-1].number if self.events else 0

    @property
    def actions(self) -> int:
        """How many the member has taken."""
        return sum(event.by == self.side for event in self.events)

    @property
    def contributions(self) -> list[Event]:
        """The member's own messages and edits."""
        return [event for event in self.events if event.by == self.side and event.action in ("say", "edit")]

    @property
    def question(self) -> str | None:
        """The teammate's latest question, unless the member has spoken since it saw that."""
        said = (e.text for e in reversed(self.events) if e.number > self.answered and self._is_heard(e))
        return next(filter(is_question, said), None)

    @property
    def handed_over(self) -> bool:
        """Whether the teammate is known to be waiting."""
        return bool(self.events) and self.events[-1].action in ("wait", "nudge")

    def history(self) -> list[str]:
        """The events in words. Of the editor's texts only the latest matters, so they are left out."""
        return [line for event in self.events if (line := self._line(event))]

    def _is_heard(self, event: Event) -> bool:
        return event.action == "say" and event.by != self.side

    def _line(self, event: Event) -> str | None:
        who = "You" if event.by == self.side else f"The {event.by}"
        if event.action == "say":
            return f"{who} said: {' '.join(event.text.split())}"
        if event.action == "use":
            return f"{who} called {event.call}:\n{event.text}"
        if event.action == "edit":
            return f"{who} edited the draft (version {event.version})."
        if event.action == "refusal":
            return f"Your action was refused. {event.text}"
        return (event.text or f"{who} is waiting for you.") if event is self.events[-1] else None
