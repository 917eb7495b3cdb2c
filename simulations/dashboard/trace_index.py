"""What the dashboard's indexes share: reading a growing trace once, a few lines at a time."""

from abc import ABC, abstractmethod
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from ..run_formats import Traced


class TraceIndex(ABC):
    """Gives each message of the trace at `path` to `_add`, and counts the lines that are no message."""

    def __init__(self, path: Path) -> None:
        self.unreadable_lines = 0
        self.bytes_read = 0
        self._path = path

    def read_more(self, max_lines: int) -> bool:
        """Index up to `max_lines` new lines. Returns whether that was all of them."""
        if self._size() <= self.bytes_read:
            return True
        with self._path.open("rb") as file:
            file.seek(self.bytes_read)
            # A line without its end is still being written.
            lines = [line for line in islice(file, max_lines) if line.endswith(b"\n")]
        for line in lines:
            try:
                self._add(Traced.model_validate_json(line), self.bytes_read)
            except ValidationError:
                self.unreadable_lines += 1
            self.bytes_read += len(line)
        return len(lines) < max_lines

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    @abstractmethod
    def _add(self, message: Traced, place: int, /) -> None:
        """Take in the message whose line starts at the byte `place`."""
