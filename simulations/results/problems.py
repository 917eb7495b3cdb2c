"""Puts into words what went wrong in a run, for the summary's `problems` and for the terminal as it happens."""

import traceback
from collections import defaultdict
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from pydantic import ValidationError

from ...agents.notes import Expired, Failure, NodeWarning, UnreadMessage
from ..run_folder import Run
from ..run_formats import RunInfo, Traced
from .responses import seat_problems
from .run_notes import RunNotes

FailureNotes = list[tuple[Traced, Failure]]

_MOST_OF_A_KIND = 20
_OUR_FOLDERS = tuple(str(Path(__file__).parents[2] / name) for name in ("agents", "broker", "simulations"))


def problems_of(run: Run, info: RunInfo, notes: RunNotes, seated: set[str], failures: FailureNotes) -> list[str]:
    """What to know before trusting a run. Causes come before what follows from them, as only the first are printed.

    `seated` are the nodes other than guests, and `failures` are their notes of that kind.
    """
    problems = [node_info.gone for node_info in info.nodes.values() if node_info.gone]
    problems += [_with_traceback(note, failure) for note, failure in failures if is_own_fault(failure)]
    problems += info.warnings
    problems += _first_few(_describe_warning(note, warning) for note, warning in notes.of(NodeWarning))
    for node, node_info in info.nodes.items():
        if node_info.left and node in seated:
            problems.append(f"Node {node} left its seat.")
    problems += seat_problems(run)
    problems += _first_few(_unread_messages(notes))
    problems += [_with_traceback(note, failure) for note, failure in failures if not is_own_fault(failure)]
    expired = sum(note.sender in seated for note, _ in notes.of(Expired))
    if expired:
        problems.append(f"Deadlines that expired: {expired}. Another run with this seed may differ.")
    return problems


def is_own_fault(failure: Failure) -> bool:
    """Whether the node's own code failed. Otherwise it waited in vain for another."""
    return not failure.error.startswith("NoReply:")


def describe_failure(note: Traced, failure: Failure) -> str:
    """One line on the `failure` that `note` holds."""
    return f"Node {note.sender} failed in {note.conversation}: {failure.error}"


def describe_note(note: Traced) -> str | None:
    """The problem that a line of the trace reports, or None if it reports none."""
    if note.to is not None:
        return None
    try:
        if note.kind == NodeWarning.kind:
            return _describe_warning(note, NodeWarning.model_validate(note.body))
        if note.kind == UnreadMessage.kind:
            return _describe_unread(note, UnreadMessage.model_validate(note.body)) + "."
        if note.kind == Failure.kind:
            failure = Failure.model_validate(note.body)
            return describe_failure(note, failure) if is_own_fault(failure) else None
    except ValidationError:
        pass  # a node may log anything
    return None


def describe_study_error(error: BaseException) -> str:
    """A line on an error in a study's own methods, and then its traceback from where that leaves our code."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = list(dropwhile(lambda frame: frame.filename.startswith(_OUR_FOLDERS), frames))
    method = f" in {theirs[0].name}()" if theirs else ""
    heading = f"The study failed{method}: {type(error).__name__}: {error}"
    return "\n".join([heading, "".join(traceback.format_list(theirs or frames)).rstrip()])


def _with_traceback(note: Traced, failure: Failure) -> str:
    return f"{describe_failure(note, failure)}\n{failure.traceback or ''}".rstrip()


def _describe_warning(note: Traced, warning: NodeWarning) -> str:
    return f"Node {note.sender} {warning.text}.\n{warning.stack or ''}".rstrip()


def _describe_unread(note: Traced, unread: UnreadMessage) -> str:
    what = f"a {unread.message_kind}" if unread.message_kind else "a payload"
    return f"Node {note.sender} did not read {what} from {unread.sender}: {unread.reason}"


def _unread_messages(notes: RunNotes) -> Iterable[str]:
    """Alike ones share a line. A run that is finished twice notes its last messages twice, and they count once."""
    conversations: dict[str, dict[str | None, str | None]] = defaultdict(dict)
    for note, unread in notes.of(UnreadMessage):
        conversations[_describe_unread(note, unread)][unread.message_id or note.id] = note.conversation
    for text, of_message in conversations.items():
        first = next(iter(of_message.values()))
        where = f"in {first!r}" if first else "in no conversation"
        yield f"{text} ({len(of_message)} times, first {where})." if len(of_message) > 1 else f"{text} ({where})."


def _first_few(problems: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    if len(distinct) <= _MOST_OF_A_KIND:
        return distinct
    return [*distinct[:_MOST_OF_A_KIND], f"The nodes' logs have {len(distinct) - _MOST_OF_A_KIND} more like those."]
