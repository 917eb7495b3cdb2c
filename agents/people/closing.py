"""A process that takes over the lobby's address when a run ends, so that a reload still shows the closing page.

It changes nothing. It ends after `lobby.closing_seconds`, when the run's folder is deleted, or when another lobby
wants the port.
"""

import asyncio
import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ..briefing import BRIEFING_FILE, Briefing
from .exchanges import Exchanges
from .messages import LobbyBriefing
from .records import STATE_FILE, LobbyState
from .seating import Seating

_MODULE = f"{__package__}.closing"
_SECONDS_TO_GET_THE_PORT = 30
_SECONDS_BETWEEN_TRIES = 0.005
_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_TO_END = 5


def start_closing_pages(folder: Path, port: int) -> None:
    """Start the process for the lobby in `folder`. Returns once it is only waiting for the port."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", _MODULE, str(port), str(folder)],
        cwd=folder.anchor,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if process.stdout:
        with process.stdout:
            process.stdout.readline()


def end_closing_pages(port: int) -> None:
    """End this user's process that serves an earlier run's closing pages on that port, if there is one."""
    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[2:5] == ["-m", _MODULE, str(port)]:
            with contextlib.suppress(psutil.Error):
                process.kill()
                give_up_at = time.monotonic() + _SECONDS_TO_END
                while not _has_closed_its_files(process) and time.monotonic() < give_up_at:
                    time.sleep(_SECONDS_BETWEEN_TRIES)


def _has_closed_its_files(process: psutil.Process) -> bool:
    """Linux calls it a zombie once its first thread has ended, and closes its sockets with the last."""
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1


async def _serve(folder: Path) -> None:
    from .pages import LobbyPages  # the launcher imports this module, and needs no web server

    briefing = LobbyBriefing.model_validate(Briefing.model_validate_json((folder / BRIEFING_FILE).read_bytes()).content)
    state = LobbyState.model_validate_json((folder / STATE_FILE).read_bytes())
    pages = LobbyPages(Exchanges(Seating(briefing, state)), on_change=lambda: None)
    with contextlib.suppress(BrokenPipeError):  # the lobby could not wait
        print("ready", flush=True)
    give_up_at = time.monotonic() + _SECONDS_TO_GET_THE_PORT
    runner = None
    while runner is None and time.monotonic() < give_up_at:
        with contextlib.suppress(OSError):
            runner = await pages.listen()
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
    end_at = time.time() + briefing.settings.closing_seconds
    while runner and time.time() < end_at and (folder / STATE_FILE).exists():
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[2])))
