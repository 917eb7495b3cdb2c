"""What can be told from the wording of a message or an edit, in any task."""

import re
from difflib import SequenceMatcher

HUMAN_NOTE = "My note:"
"""Starts a line that a human has added to the draft."""

_ASKS = re.compile(r"\?|\blet me know\b|\bplease (tell|confirm|share|provide|specify|clarify)\b", re.IGNORECASE)


def is_question(text: str) -> bool:
    return _ASKS.search(text) is not None


def new_lines(before: str, after: str) -> list[str]:
    """The lines that an edit added or changed."""
    lines = after.splitlines()
    changes = SequenceMatcher(None, before.splitlines(), lines, autojunk=False).get_opcodes()
    return [line for how, _, _, start, end in changes if how != "equal" for line in lines[start:end]]


def without_human_notes(draft: str) -> str:
    return "\n".join(line for line in draft.splitlines() if not line.startswith(HUMAN_NOTE))
