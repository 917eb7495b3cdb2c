"""The four strategies as rules. All search and draft alike, and they differ in what they ask, and when."""

from collections.abc import Callable

from ....broker import Say
from ...conversation import Conversation
from ..messages import Action, Edit, Event, Finish, Scratchpad, Wait
from ..view import View, lines_typed
from ..wording import new_lines
from .domains import Drafter

_CONFIRMATION = "Does this work for you, or is there anything to change?"
_RESERVED_ACTIONS = 3
"""Actions that a question must leave, so that its answer can still reach the draft."""


class ScriptedAgentPolicy:
    """Follows one strategy in one task. After a question it waits for the reply."""

    def __init__(self, strategy: str, drafter: Drafter, with_person: bool = False) -> None:
        self.heard: list[tuple[str, str | None]] = []
        """The human's words, each with the topic of the question that they may answer."""
        self._strategy = strategy
        self._drafter = drafter
        self._with_person = with_person
        self._events_read = 0
        self._editor_text = ""
        self._proposed_draft = ""
        self._own_last_draft = ""
        """As it proposed it. The editor may have a person's lines in it too."""
        self._scratchpad = ""
        self._asked_topics: set[str] = set()
        self._awaited_topic: str | None = None
        """The topic of a question that has had no reply."""

    async def __call__(self, talk: Conversation, view: View) -> Action:
        """The next action."""
        for event in view.events[self._events_read :]:
            self._read(view, event)
        self._events_read = len(view.events)
        self._log_scratchpad(talk)
        if self._awaited_topic:
            return Wait()
        if self._strategy == "autonomous":
            return self._work(view) or Finish()
        if self._strategy == "selective":
            return self._selective(view) or Wait()
        if self._strategy == "two-stage":
            return self._two_stage(view) or Wait()
        return self._one_stage(view) or Wait()

    def _one_stage(self, view: View) -> Action | None:
        """Opens with a question, drafts, and goes on to ask about everything else."""
        opening = None if self._asked_topics else self._ask(view)
        return opening or self._work(view) or self._ask(view)

    def _two_stage(self, view: View) -> Action | None:
        """Asks for the basics, drafts, and asks the human to confirm each version."""
        return self._ask(view, self._drafter.is_basic) or self._work(view) or self._ask_to_confirm(view)

    def _selective(self, view: View) -> Action | None:
        """Drafts first. It drafts again only once its questions are answered, so that the human reads fewer drafts."""
        if call := self._drafter.next_search():
            return call
        first_draft = None if view.version else self._work(view)
        return first_draft or self._ask(view, self._drafter.could_change_draft) or self._work(view)

    def _read(self, view: View, event: Event) -> None:
        if event.call:
            self._drafter.read_result(event.call, event.text)
        elif event.by == "human":
            for words in self._words_in(view, event):
                self.heard.append((words, self._awaited_topic))
                self._drafter.hear(words, self._awaited_topic)
        if event.by != "agent":
            self._awaited_topic = None
        if event.action == "edit":
            self._editor_text = event.text
            if event.by == "agent":
                self._own_last_draft = self._proposed_draft

    def _words_in(self, view: View, event: Event) -> list[str]:
        if event.action != "edit":
            return [event.text]
        # A person can restore a version, and the agent's own old notes in it are no wishes.
        return lines_typed(view, event) if self._with_person else new_lines(self._editor_text, event.text)

    def _log_scratchpad(self, talk: Conversation) -> None:
        scratchpad = self._drafter.scratchpad()
        if scratchpad != self._scratchpad:
            self._scratchpad = scratchpad
            talk.log(Scratchpad(text=scratchpad))

    def _work(self, view: View) -> Action | None:
        """The next search, or else a new draft."""
        if call := self._drafter.next_search():
            return call
        draft = self._drafter.draft()
        if not draft or draft == self._own_last_draft:  # with nothing new to write, the human's edits stand
            return None
        self._proposed_draft = draft
        return Edit(text=draft, version=view.version)

    def _ask(self, view: View, is_worth_asking: Callable[[str], bool] = lambda topic: True) -> Say | None:
        """The first question that it has not asked yet, and that is worth asking."""
        if view.begin.max_actions - view.actions <= _RESERVED_ACTIONS:
            return None
        for topic, question in self._drafter.questions().items():
            if topic not in self._asked_topics and is_worth_asking(topic):
                return self._pose(topic, question)
        return None

    def _ask_to_confirm(self, view: View) -> Say | None:
        topic = f"version {view.version}"
        if not view.version or topic in self._asked_topics:
            return None
        return self._pose(topic, _CONFIRMATION)

    def _pose(self, topic: str, question: str) -> Say:
        self._asked_topics.add(topic)
        self._awaited_topic = topic
        return Say(text=question)
