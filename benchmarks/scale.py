"""Time and memory as a network grows: three rounds of DeGroot's averaging on a small-world graph.

It fails unless the result equals a direct computation, and the trace holds exactly what the journals say was sent.
With several recorders the trace must also be in causal order.
"""

import argparse
import contextlib
import math
import sys
import tempfile
import time
from pathlib import Path

import networkx

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live import Launched, out_of_causal_order, recorder_shares, sent, traced

from sociobus.simulations import Run

ROUNDS = 3
NEIGHBOURS = 4
COLUMNS = "nodes | ready (s) | messages | a second | total (s) | peak PSS (GB) | ms a node | MB a node | largest share"


def differs_from_direct_computation(run: Run) -> bool:
    """Each round, everyone takes the mean of their own number and their neighbours'."""
    graph = networkx.Graph(run.world.edges)
    played = {item["node"]: item["positions"] for item in run.summary.items}
    numbers = {node: played[node][0] for node in graph}
    for round_number in range(1, ROUNDS + 1):
        numbers = {
            node: math.fsum(numbers[other] for other in (node, *graph[node])) / (graph.degree[node] + 1)
            for node in graph
        }
        if any(played[node][round_number] != number for node, number in numbers.items()):
            return True
    return False


def check(run: Run, nodes: int) -> None:
    """Exit with the cause if anything was lost, repeated or wrong."""
    if run.summary.problems or len(run.summary.items) != nodes:
        sys.exit(f"The run of {nodes} nodes had problems: {run.summary.problems[:3]}")
    if differs_from_direct_computation(run):
        sys.exit(f"The result of {nodes} nodes differs from a direct computation.")
    if traced(run) != sent(run):
        sys.exit(f"The trace of {nodes} nodes is not what the journals say was sent.")
    if recorder_shares(run) and out_of_causal_order(run):
        sys.exit(f"The trace of {nodes} nodes is not in causal order.")


def measure(nodes: int, options: list[str], folder: Path) -> str:
    """Run so many `nodes` in `folder`, with these further `options` of `sociobus run`. Returns a row of the table."""
    settings = [
        f'network={{kind="watts_strogatz", n={nodes}, k={NEIGHBOURS}, p=0.1}}',
        f"rounds={ROUNDS}",
        "policy=degroot",
        "choices=[]",
    ]
    began = time.time()
    launched = Launched(["run", "discussion", *(f"--set={setting}" for setting in settings), *options], folder)
    with contextlib.closing(launched):
        peak = launched.peak_memory()
        if launched.wait():
            sys.exit(launched.output)
    run = launched.run
    total = (folder / "run.json").stat().st_mtime - began
    ready = next(run.trace("start")).time - began
    times = [message.time for message in run.trace() if message.seq]
    check(run, nodes)
    return (
        f"| {nodes} | {ready:.1f} | {len(times)} | {len(times) / (times[-1] - times[0]):.0f} | {total:.1f}"
        f" | {peak / 1e9:.2f} | {total / nodes * 1e3:.1f} | {peak / nodes / 1e6:.3f}"
        f" | {max(recorder_shares(run), default=1):.3f} |"
    )


def main() -> None:
    """Print a row for each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000], metavar="NODES")
    parser.add_argument("--nodes-per-process", type=int, default=5000, metavar="N")
    parser.add_argument("--recorders", type=int, default=4, metavar="N")
    parser.add_argument("--own-logins", action="store_true", help="give each node its own login and socket")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the runs in this folder")
    arguments = parser.parse_args()
    options = [
        f"--set=nodes_per_process={arguments.nodes_per_process}",
        f"--set=recorders={arguments.recorders}",
        f"--set=shared_login={'false' if arguments.own_logins else 'true'}",
    ]
    print(f"| {COLUMNS} |")
    for nodes in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(nodes, options, Path(arguments.keep or folder, str(nodes))), flush=True)


if __name__ == "__main__":
    main()
