"""What a page is told about a run besides its messages. Fields are listed one by one, so no key or login gets out."""

from typing import Any

from ...broker.topics import RECORDER
from ..run_folder import Run
from ..run_formats import RunInfo
from .message_index import MessageIndex
from .observed_run import ObservedRun
from .questions import askable_humans


class Overview:
    """The status, nodes and edges of the `observed` run, as `content`. `version` grows whenever that changes."""

    def __init__(self, observed: ObservedRun, index: MessageIndex) -> None:
        self.content: dict[str, Any] = {}
        self.version = 0
        self._observed = observed
        self._index = index
        self._edges: list[tuple[str, str]] = []
        self._world_modified_at = 0

    def refresh(self) -> None:
        """Read the run's folder again. Raises `InputError` or `OSError` if it has gone."""
        observed = self._observed
        info = observed.run.info
        self._refresh_edges()
        live = observed.is_live(info.status)
        status_is_true = live or info.status in ("finished", "failed")
        content = {
            "id": info.id,
            "name": observed.run.folder.name,
            "description": info.scenario.get("description"),
            "status": info.status if status_is_true else "stopped",
            "live": live,
            "nodes": self._nodes(info),
            "edges": self._edges,
            "people": askable_humans(info) if live else [],
            "panel": observed.panel is not None,
            "unreadable": self._index.unreadable_lines,
        }
        if content != self.content:
            self.content = content
            self.version += 1

    def _refresh_edges(self) -> None:
        folder = self._observed.run.folder
        world_file = folder / "world.json"
        if not world_file.exists():
            return
        modified_at = world_file.stat().st_mtime_ns
        if modified_at != self._world_modified_at:
            self._edges = Run(folder).world.edges  # a new Run, since each keeps the first world that it reads
            self._world_modified_at = modified_at

    def _nodes(self, info: RunInfo) -> dict[str, dict[str, Any]]:
        index = self._index
        return {
            node: {"role": about.role, "joined": index.joined_at.get(node), "gone": index.gone_at.get(node)}
            for node, about in info.nodes.items()
            if about.role != RECORDER
        }
