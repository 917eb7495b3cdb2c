"""All that a member knows of a task."""

from dataclasses import dataclass, field

from .messages import Begin, End, Event, Side
from .wording import is_question


@dataclass
class View:
    """One member's knowledge of one task. `Member` keeps it up to date.

    Attributes:
        begin: The request, the form of the result, the tools and the limit on actions.
        side: Whose view it is.
        events: Those that the member was told of, oldest first.
        draft: The editor's text.
        version: The editor's version, which an `Edit` has to name.
        end: How the task ended, once it has.
        answered: The last event that the member had seen when it last chose to speak or edit.
    """

    begin: Begin
    side: Side
    events: list[Event] = field(default_factory=list[Event])
    draft: str = ""
    version: int = 0
    end: End | None = None
    answered: int = 0

    def take(self, message: Event | End) -> None:
        """Bring the view up to date.

        Args:
            message: The workspace's next message.
        """
        if isinstance(message, End):
            self.end = message
            return
        self.events.append(message)
        if message.action == "edit":
            self.draft = message.text
            self.version = message.version

    @property
    def seen(self) -> int:
        """The number of the latest event, or 0 before the first."""
        return self.events[-1].number if self.events else 0

    @property
    def actions(self) -> int:
        """How many actions the member has taken."""
        return sum(event.by == self.side for event in self.events)

    @property
    def contributions(self) -> list[Event]:
        """The member's own messages and edits."""
        return [event for event in self.events if event.by == self.side and event.action in ("say", "edit")]

    @property
    def question(self) -> str | None:
        """The teammate's latest question, unless the member has spoken since it saw that."""
        for event in reversed(self.events):
            said_by_teammate = event.action == "say" and event.by != self.side and not event.acknowledges
            if said_by_teammate and event.number > self.answered and is_question(event.text):
                return event.text
        return None

    @property
    def handed_over(self) -> bool:
        """Whether the teammate is known to be waiting."""
        return bool(self.events) and self.events[-1].action in ("wait", "nudge")

    def history(self) -> list[str]:
        """Put the events in words, as for a prompt.

        Returns:
            A text for each event, oldest first. Of the editor's texts only the latest matters, so they are left out.
            So is a wait or a nudge that something has followed.
        """
        lines = map(self._in_words, self.events)
        return [line for line in lines if line]

    def _in_words(self, event: Event) -> str | None:
        who = "You" if event.by == self.side else f"The {event.by}"
        if event.action == "say":
            return f"{who} said: {' '.join(event.text.split())}"
        if event.action == "use":
            return f"{who} called {event.call}:\n{event.text}"
        if event.action == "edit":
            return f"{who} edited the draft (version {event.version})."
        if event.action == "refusal":
            return f"Your action was refused. {event.text}"
        if event is self.events[-1]:
            return event.text or f"{who} is waiting for you."
        return None


def lines_typed(view: View, edit: Event) -> list[str]:
    """The lines that an edit brought in, without those that an earlier version had, as when one is restored."""
    texts = [event.text for event in view.events if event.action == "edit" and event.number < edit.number]
    known = {line for text in texts for line in text.splitlines()}
    return [line for line in edit.text.splitlines() if line.strip() and line not in known]


def draft_when_the_round_opened(view: View) -> str:
    """The editor's text at this member's latest message or edit."""
    opening = view.contributions[-1].number if view.contributions else 0
    edits = [event for event in view.events if event.action == "edit" and event.number <= opening]
    return edits[-1].text if edits else ""
