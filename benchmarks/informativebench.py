"""How guessable the generated sets are, and what `rules` scores on them: on our wording, and on wording it never met.

python benchmarks/informativebench.py [COUNT [PERSONA_CHAT_FILE]]
"""

import sys
import tempfile
from pathlib import Path

from sociobus.simulations import run
from sociobus.simulations.asking.data import load_data
from sociobus.simulations.asking.scoring import fixed_guess
from sociobus.simulations.loading import load

SEED = 1
AT_ONCE = 25
SETS = [("schedule", {"level": level}) for level in ("easy", "medium", "hard")]
SETS += [("needle", {"hops": hops}) for hops in (1, 2, 3)]


def marks(scenario: str, settings: dict[str, object], count: int) -> list[float]:
    """In runs of a few worlds, each with a seed of its own."""
    found = []
    for seed, done in enumerate(range(0, count, AT_ONCE), SEED):
        with tempfile.TemporaryDirectory() as folder:
            given = settings | {"count": min(AT_ONCE, count - done), "report": False}
            found += [item["score"] for item in run(scenario, given, seed=seed, out=Path(folder, "run")).summary.items]
    return found


def main(count: str = "100", personas: str | None = None) -> None:
    print("| set | best fixed answer | network | alone | alone, exactly right | network, unseen wording |")
    for scenario, settings in SETS + [("needle", {"personas": personas})] * bool(personas):
        fixed = fixed_guess(load_data(load(scenario, settings | {"count": 1000, "seed": SEED})).items)
        unseen = {"wording": Path(__file__).with_name("wording") / f"{scenario}.toml"}
        network, alone, other = (
            marks(scenario, settings | more, int(count)) for more in ({}, {"strategy": "alone"}, unseen)
        )
        means = [sum(column) / len(column) for column in (network, alone, [mark == 1 for mark in alone], other)]
        print(f"| {scenario} {settings} |", " | ".join(f"{value:.3f}" for value in [fixed, *means]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
