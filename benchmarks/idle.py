"""What a network costs while it waits: a chat file's people and their agents, held up after one question.

python benchmarks/idle.py CHATS ASKER
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live import Launched

SETTLE_SECONDS = 5
WATCH_SECONDS = 30


def main(chats: str, asker: str) -> None:
    """Hold a run of the file `chats` in which `asker` asks, and print its share of a core and its memory."""
    with tempfile.TemporaryDirectory() as folder:
        launched = Launched(["ask", chats, "--as", asker, "Who is there?", "--hold"], Path(folder, "run"))
        with contextlib.closing(launched):
            launched.reach("holding")
            time.sleep(SETTLE_SECONDS)
            processes = [psutil.Process(launched.process.pid), *launched.descendants()]
            before = sum(map(seconds_used, processes))
            time.sleep(WATCH_SECONDS)
            after = sum(map(seconds_used, processes))
            share = (after - before) / WATCH_SECONDS
            memory = launched.memory()
            launched.process.terminate()
            launched.wait()
    print(f"{len(processes)} processes in all: {share:.1%} of one core, {memory / 1e9:.2f} GB PSS")


def seconds_used(process: psutil.Process) -> float:
    """From Linux's scheduler, as the usual count is in hundredths and an idle node uses far less than one."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    nanoseconds = sum(int(statistics.read_text().split()[0]) for statistics in threads)
    return nanoseconds / 1e9


if __name__ == "__main__":
    main(*sys.argv[1:])
