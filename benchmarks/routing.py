"""Routing by memory against asking random friends, on generated networks without hubs.

python benchmarks/routing.py
"""

import csv
import json
import random
import tempfile
from pathlib import Path

import networkx as nx

from sociobus.simulations import run

SYLLABLES = ["ba", "do", "fi", "ge", "ku", "lo", "mi", "na", "pe", "ro", "su", "ta", "vi", "zo"]
SMALL_TALK = ["Lovely weather today.", "See you on Friday.", "How is the family?", "I am running late again."]


def write_network(folder: Path, seed: int, people: int, questions: int, gossip: float) -> dict[str, str]:
    """Everyone has six friends and a hobby, and tells one friend a combination. Returns the scenario's settings.

    People mention their hobby to every friend. With probability `gossip` a friend mentions it to each of theirs.
    Each asker is two or three friendships from the nearest person who heard the combination.
    """
    rng, graph = random.Random(seed), nx.random_regular_graph(6, people, seed=seed)
    made_up = rng.sample([a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES], 2 * people)
    name, hobby = [word.title() for word in made_up[:people]], made_up[people:]
    rows, secrets = [], {}
    for one in graph:
        for friend in graph[one]:
            rows += [(one, friend, rng.choice(SMALL_TALK)), (one, friend, f"I spent the weekend on {hobby[one]}.")]
            told = [other for other in graph[friend] if other != one and rng.random() < gossip]
            rows += [(friend, other, f"A friend of mine has taken up {hobby[one]}.") for other in told]
        confidant = rng.choice(list(graph[one]))
        secrets[one] = (one, confidant, f"The combination for my {hobby[one]} locker is {rng.randrange(1000, 9999)}.")
    rows += secrets.values()
    rng.shuffle(rows)
    with (folder / "chats.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("sender", "receiver", "message"), *((name[a], name[b], t) for a, b, t in rows)])
    with (folder / "questions.jsonl").open("w") as file:
        for one in rng.sample(list(graph), questions):
            hops = nx.multi_source_dijkstra_path_length(graph, set(secrets[one][:2]))
            asker = rng.choice([person for person in graph if hops[person] in (2, 3)])
            question = f"What is the combination for the {hobby[one]} locker?"
            item = {"asker": name[asker], "question": question, "evidence": [[rows.index(secrets[one]) + 1]]}
            print(json.dumps(item), file=file)
    return {"chats": str(folder / "chats.csv"), "questions": str(folder / "questions.jsonl")}


def main() -> None:
    print("| gossip | routing | evidence_recall | people per question |")
    for gossip in (0.5, 0.2, 0.0):
        with tempfile.TemporaryDirectory() as folder:
            settings = write_network(Path(folder), seed=0, people=150, questions=100, gossip=gossip)
            for routing in ("memory", "random"):
                metrics = run("ask", settings | {"routing": routing}, out=Path(folder, routing)).summary.metrics
                print(
                    f"| {gossip} | {routing} | {metrics['evidence_recall']:.2f} | {metrics['people']:.1f} |", flush=True
                )


if __name__ == "__main__":
    main()
