"""The launcher's side of several recorders: it fetches their parts as they grow, and writes `trace.jsonl`.

No node waits for this, since the recorders acknowledge messages. It parses only each line's first fields.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from ...broker.storage import LineFile
from ..run_folder import TRACE_FILE, Run
from ..runners.runner import Runner
from .merging import Entry, Merger
from .part_recorder import PART_FILE

_BYTES_AT_ONCE = 2**20


class TraceWriter:
    """Merges the parts of these `recorders`, wherever `runner` has them. It carries on from what the trace holds."""

    def __init__(self, run: Run, recorders: Sequence[str], runner: Runner) -> None:
        self.is_behind = False
        """Whether a part had more than was taken at the last look."""
        self._run = run
        self._runner = runner
        self._offsets = dict.fromkeys(recorders, 0)
        self._trace = LineFile(run.folder / TRACE_FILE)
        self._merger = Merger(run.trace())
        self._given_up: set[str] = set()

    def catch_up(self, gone: Iterable[str] = ()) -> list[str]:
        """Take some more of each part, and return the recorders that had more. Raises `OSError`.

        Nothing waits for a message that one of the nodes which are `gone` for good has taken with it.
        """
        self.is_behind = False
        new = {recorder: self._read(recorder) for recorder in self._offsets}
        lines = self._merger.add(sorted((entry for part in new.values() for entry in part), key=attrgetter("time")))
        if not self.is_behind and not self._given_up.issuperset(gone):
            self._given_up.update(gone)
            lines += self._merger.give_up_on(gone)
        self._trace.append(lines)
        return [recorder for recorder, entries in new.items() if entries]

    def finish(self) -> None:
        """Take the rest, once the recorders have stopped. What still waits for a message stays for a resume."""
        while self.catch_up():
            pass
        self._trace.close()

    def _read(self, recorder: str) -> list[Entry]:
        """Whole lines, and at least one if there is any."""
        folder = self._run.node(recorder)
        size = _BYTES_AT_ONCE
        content = self._runner.read(folder, PART_FILE, self._offsets[recorder], size)
        while len(content) == size and b"\n" not in content:
            size *= 2
            content = self._runner.read(folder, PART_FILE, self._offsets[recorder], size)
        self.is_behind |= len(content) == size
        *lines, torn = content.split(b"\n")
        self._offsets[recorder] += len(content) - len(torn)
        try:
            return list(map(Entry.decode, lines))
        except ValueError:
            raise OSError(0, "A part of the trace is damaged", str(folder / PART_FILE)) from None
