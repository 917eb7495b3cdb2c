"""Evidence recall, time and memory of each strategy on a chat file and its questions.

python benchmarks/asking.py CHATS QUESTIONS
"""

import contextlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from sociobus.simulations import run

CONDITIONS = [("network", "mosquitto"), ("network", "embedded"), ("pooled", "mosquitto"), ("alone", "mosquitto")]


def memory_in_use() -> int:
    """PSS of this process and all below it, which counts a shared page once."""
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def main(chats: str, questions: str) -> None:
    print("| strategy | broker | processes | evidence_recall | most people | ready (s) | total (s) | peak PSS (GB) |")
    for strategy, broker in CONDITIONS:
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
            settings = {"chats": chats, "questions": questions, "strategy": strategy}
            began, peak = time.time(), 0
            running = pool.submit(run, "ask", settings, broker=broker, out=Path(folder, "run"))
            while not running.done():
                time.sleep(2)
                peak = max(peak, memory_in_use())
            ended = running.result()
            metrics, ready = ended.summary.metrics, next(ended.trace("start")).time - began
            total = (ended.folder / "run.json").stat().st_mtime - began
            print(
                f"| {strategy} | {broker} | {len(ended.info.nodes) - 1} | {metrics['evidence_recall']:.3f}"
                f" | {metrics['most_people']:.0f} | {ready:.1f} | {total:.1f} | {peak / 1e9:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
