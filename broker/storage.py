"""Files that stay readable whenever their writer is killed."""

import os
from collections.abc import Iterator
from pathlib import Path

_OWNER_ONLY = 0o600


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)


def write_atomically(path: Path, content: str, mode: int = _OWNER_ONLY) -> None:
    """Replace the file at `path`, so that a reader sees the old text or all of `content`. `mode` is its permissions."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "wb", opener=_open_privately) as file:
        file.write(content.encode())
    if mode != _OWNER_ONLY:
        draft.chmod(mode)
    draft.replace(path)


def whole_lines(path: Path) -> Iterator[bytes]:
    """The lines of the file at `path`, without a last one that is torn or being written. A missing file has none."""
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))


class LineFile:
    """Appends lines to the file at `path`, after cutting off a torn last line.

    Lines reach the operating system at once but are not synced, so they outlive a killed process but not a power cut.
    """

    def __init__(self, path: Path) -> None:
        whole_bytes = sum(len(line) for line in whole_lines(path))
        self._file = open(path, "ab", buffering=0, opener=_open_privately)  # noqa: SIM115 (closed in `close`)
        self._file.truncate(whole_bytes)
        self.was_empty = whole_bytes == 0
        """Whether the file had no whole line when it was opened."""

    def append(self, lines: list[bytes]) -> None:
        """Write `lines`, adding a newline to each."""
        unwritten = memoryview(b"\n".join([*lines, b""]))
        while unwritten:
            written = self._file.write(unwritten)
            unwritten = unwritten[written:]

    def close(self) -> None:
        """Close the file."""
        self._file.close()
