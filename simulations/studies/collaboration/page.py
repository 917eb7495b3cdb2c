"""The study's part of a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...study import Page
from .analysis.effort import SummaryItem
from .analysis.plots import figures
from .analysis.sessions import Session
from .opening import findings_of, setup_of

TEMPLATES = Path(__file__).with_name("templates")


def effort_page(items: Sequence[SummaryItem], details: Mapping[str, Any], sessions: Sequence[Session]) -> Page:
    """The figures and the tables, and each item's chat if there are `sessions`."""
    unmatched: dict[tuple[str, str], list[Session]] = {}
    for session in sessions:  # logs may have several sessions of one agent and task
        unmatched.setdefault((session.agent, session.task), []).append(session)
    in_item_order = [unmatched[item["agent"], item["task"]].pop(0) for item in items] if sessions else []
    return Page(
        figures(items, details),
        TEMPLATES / "effort.html",
        {"sessions": in_item_order},
        setup=setup_of(items, details),
        findings=findings_of(details),
    )
