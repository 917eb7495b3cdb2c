"""Whether a run ten times as long takes ten times the time and disk, with a node's memory flat.

python benchmarks/length.py [GAMES]
"""

import contextlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from sociobus.simulations import InputError, Run, run

NODES = ["t1-referee", "t1-p1", "recorder"]


def main(games: int = 300) -> None:
    print(f"| games | messages | playing (s) | in all (s) | disk (MB) | peak RSS (MB): {', '.join(NODES)} |")
    for length in (games, 10 * games):
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
            began, peaks = time.monotonic(), dict.fromkeys(NODES, 0)
            running = pool.submit(run, "guessing", {"teams": 1, "games": length}, out=folder)
            while not running.done():
                time.sleep(0.2)
                with contextlib.suppress(InputError, psutil.Error):
                    for node, about in Run(folder).info.nodes.items():
                        if node in peaks and about.pid:
                            peaks[node] = max(peaks[node], psutil.Process(about.pid).memory_info().rss)
            total, times = time.monotonic() - began, [m.time for m in running.result().trace() if m.seq]
            disk = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6
            memory = ", ".join(f"{peak / 1e6:.1f}" for peak in peaks.values())
            print(f"| {length} | {len(times)} | {times[-1] - times[0]:.1f} | {total:.1f} | {disk:.1f} | {memory} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
