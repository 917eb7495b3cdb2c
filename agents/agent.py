"""The class that a role extends, and the briefing that it starts from."""

from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Any, Literal

from .briefing import Briefing
from .conversation import Conversation

Work = Callable[[Conversation], Coroutine[Any, Any, None]]
"""A coroutine function that carries out one conversation of a node's agenda."""

Alert = Callable[[Literal["waiting", "halted"], str | None], None]
"""Takes a state and the reason for it."""


class Agent:
    """One node's behaviour: a coroutine for each conversation.

    After a restart the unfinished conversations are replayed from the journal, and end as they would have. For that,
    a coroutine waits only through `talk`, and keeps what must outlive it in `talk.state`, not on `self`. Code that
    cannot do so, such as another framework's, belongs in a `TaskAgent`.

    Args:
        briefing: All that the node is told.
        folder: The node's own folder.
    """

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        self.briefing = briefing
        """All that the node was told. Its `content` is the role's own data."""
        self.folder = folder
        """The node's own folder, which outlives a restart."""
        self.alert: Alert = lambda state, reason: None
        """Asks the launcher to stop the run's deadlines (`waiting`, until called with None) or the run (`halted`)."""
        self.ending: Literal["finished", "early"] | None = None
        """How the run is stopping, once it is. `serve` can read it as it is cancelled."""

    def agenda(self, phase: str) -> Mapping[str, Work]:
        """Say which conversations this node starts. They run one after another.

        Args:
            phase: The phase that is beginning. Unless the study names others, there is only `work`.

        Returns:
            A coroutine function for each conversation's name. Each is called with its `talk`.
        """
        return {}

    async def converse(self, talk: Conversation) -> None:
        """Take part in a conversation that a neighbour has opened.

        Args:
            talk: The conversation. The opening message is waiting in it.
        """

    async def serve(self) -> None:
        """Run beside the conversations, outside the journal, until the node stops. For a server, say."""
