"""A bundled agent beside a real person: it says what it understood, and builds on their edits or says that it did not.

It acts as it would beside a simulated human. What it says here is an `Acknowledge`, which costs it no action.
"""

from typing import Protocol

from ...conversation import Conversation
from ..member import Policy
from ..messages import Acknowledge, Action, Edit, Use
from ..view import View
from .history import DraftHistory, counted_lines, undone_count
from .line_changes import build_on_edits


class Listener(Protocol):
    """Puts in words what an agent has understood of the person in one task."""

    async def __call__(self, talk: Conversation, view: View) -> str:
        """What it has to say since it was last called, which may be nothing."""
        ...


class AttentivePolicy:
    """Follows `policy`, and tells the person what `listener` says.

    With `redrafts_blindly` the policy cannot copy a line from the editor, so the person's changes are carried over
    to its drafts. With `listens_first` the listener speaks before the policy chooses, and otherwise once that has no
    more searches to make.
    """

    def __init__(self, policy: Policy, listener: Listener, redrafts_blindly: bool, listens_first: bool) -> None:
        self._policy = policy
        self._listener = listener
        self._redrafts_blindly = redrafts_blindly
        self._listens_first = listens_first
        self._history = DraftHistory()
        self._own_drafts = [""]
        """By version, the policy's own draft on which that is built."""
        self._proposed = ""

    async def __call__(self, talk: Conversation, view: View) -> Action:
        """The next action."""
        await self._follow_the_versions(talk, view)
        if self._listens_first:
            await _tell(talk, view, await self._listener(talk, view))
        action = await self._policy(talk, view)
        if not (self._listens_first or isinstance(action, Use)):
            await _tell(talk, view, await self._listener(talk, view))
        if isinstance(action, Edit) and self._redrafts_blindly:
            self._proposed = action.text
            text = build_on_edits(self._own_drafts[-1], view.draft, action.text)
            return Edit(text=text, version=action.version)
        return action

    async def _follow_the_versions(self, talk: Conversation, view: View) -> None:
        for event in view.events:
            if event.action != "edit" or event.version < len(self._own_drafts):
                continue
            self._history.follow([event])
            version = self._history.versions[-1]
            if version.by == "me":
                self._own_drafts.append(self._own_drafts[version.restores or -1])
            else:
                self._own_drafts.append(self._proposed)
                await _tell(talk, view, self._fate_of_the_edits())

    def _fate_of_the_edits(self) -> str:
        version = self._history.versions[-1]
        sentences: list[str] = []
        if undone := undone_count(version):
            sentences.append(f"In version {version.number} I replaced your changes in {counted_lines(undone)}.")
        kept = self._history.persons_line_count
        if kept and self._redrafts_blindly:
            sentences.append(
                f"Version {version.number} keeps {counted_lines(kept)} of yours, which I have not checked."
            )
        return " ".join(sentences)


async def _tell(talk: Conversation, view: View, text: str) -> None:
    if text:
        await talk.send(view.begin.envelope.sender, Acknowledge(text=text))
