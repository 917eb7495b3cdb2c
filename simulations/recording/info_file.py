"""Keeps `run.json` current while a run goes on, at a cost that follows what has changed."""

import time
from collections.abc import Iterable

from ...broker.storage import write_atomically
from ..run_folder import INFO_FILE, Run
from ..run_formats import RunInfo

_REST_PER_SECOND_OF_WRITING = 20
_LONGEST_REST = 0.7  # the file is to be at most a second behind


class InfoFile:
    """Writes `info` to the folder of `run`. Each node has one line, which is made again only when it has changed."""

    def __init__(self, run: Run, info: RunInfo) -> None:
        self._path = run.folder / INFO_FILE
        self._info = info
        self._opening = ""
        self._lines: dict[str, str] = {}
        self._is_stale = False
        self._rest_until = 0.0
        self.note_changed(info.nodes)

    def note_changed(self, nodes: Iterable[str]) -> None:
        """These nodes are new, or something of theirs is."""
        for node in nodes:
            self._lines[node] = f'    "{node}": {self._info.nodes[node].model_dump_json()}'
            self._is_stale = True

    def save_if_due(self) -> None:
        """Replace the file if anything has changed, unless only nodes have and a large file was just written."""
        began = time.monotonic()
        opening = self._info.model_dump_json(exclude={"nodes"}, indent=2).removesuffix("\n}")
        if opening == self._opening and not (self._is_stale and began >= self._rest_until):
            return
        nodes = ",\n".join(self._lines.values())
        write_atomically(self._path, f'{opening},\n  "nodes": {{\n{nodes}\n  }}\n}}\n')
        self._opening = opening
        self._is_stale = False
        self._rest_until = began + min(_REST_PER_SECOND_OF_WRITING * (time.monotonic() - began), _LONGEST_REST)
