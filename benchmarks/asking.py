"""Evidence recall, time and memory of each strategy on a chat file and its questions.

python benchmarks/asking.py CHATS QUESTIONS
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live import Launched, flags

CONDITIONS = [("network", "mosquitto"), ("network", "embedded"), ("pooled", "mosquitto"), ("alone", "mosquitto")]


def measure(chats: str, questions: str, strategy: str, broker: str) -> str:
    """Run `chats` and `questions` under one `strategy` and `broker`, as a command. Returns a row of the table."""
    settings = {"chats": chats, "questions": questions, "strategy": strategy}
    with tempfile.TemporaryDirectory() as folder:
        began = time.time()
        launched = Launched(["run", "ask", *flags(settings), "--broker", broker], Path(folder, "run"))
        with contextlib.closing(launched):
            peak_bytes = launched.peak_memory()
            if launched.wait():
                sys.exit(launched.output)
        ended = launched.run
        metrics = ended.summary.metrics
        ready_seconds = next(ended.trace("start")).time - began
        total_seconds = (ended.folder / "run.json").stat().st_mtime - began
        return (
            f"| {strategy} | {broker} | {len(ended.info.nodes) - 1} | {metrics['evidence_recall']:.3f}"
            f" | {metrics['most_people']:.0f} | {ready_seconds:.1f} | {total_seconds:.1f} | {peak_bytes / 1e9:.2f} |"
        )


def main(chats: str, questions: str) -> None:
    """Print a row for each strategy and broker, on the files `chats` and `questions`."""
    print("| strategy | broker | processes | evidence_recall | most people | ready (s) | total (s) | peak PSS (GB) |")
    for strategy, broker in CONDITIONS:
        print(measure(chats, questions, strategy, broker), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
