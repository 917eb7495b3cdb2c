"""Every size has a limit, and a scenario that is past one is refused before anything is built."""

import inspect
import json
import re
from typing import Annotated, Literal, get_args, get_origin

import psutil
import pytest
from live import sociobus
from pydantic import BaseModel

from sociobus.simulations import Cast, InputError, estimate, generate, run, score, sweep
from sociobus.simulations.api.arguments import check_could_fit
from sociobus.simulations.networks.generators import GENERATORS, size_of_table
from sociobus.simulations.networks.loading import load_network
from sociobus.simulations.networks.setting import expected_size
from sociobus.simulations.registry import STUDIES, study_named
from sociobus.simulations.scenario_loader import load
from sociobus.simulations.studies.asking import rooms
from sociobus.simulations.studies.discussion.inputs.size import check_discussions

HUGE = 10**18
GIB = 2**30
SCENARIO_OF = {"asking": "needle", "guessing": "guessing", "collaboration": "travel", "discussion": "discussion"}

# The keys that size nothing, by the reason. One that is not of every study has the study's name in front.
SIZE_NOTHING = {
    "it names a random stream": "seed models.*.seed",
    "it is a limit itself, and nothing is set aside for it": """
        max_message_bytes max_file_bytes max_memory_bytes max_restarts long_exchange lobby.missed
        budget.calls budget.tokens seats.*.budget.calls seats.*.budget.tokens models.*.max_tokens models.*.concurrency
        asking:max_depth asking:max_turns asking:max_people asking:max_lines asking:patience
        collaboration:max_actions collaboration:max_options collaboration:sql.rows collaboration:sql.memory_bytes
    """,
    "it takes up to so many of what there is": "asking:stretch collaboration:teams discussion:count discussion:memory",
    "what it joins is counted in the chats": "asking:largest_room",
    "an answer is only compared with it": "lobby.before.*.whole_number lobby.after.*.whole_number",
}
# The value that has the huge number in it, for the keys that hold more than a number.
SHAPES = {
    "guess_range": [0, HUGE],
    "target_range": [0, HUGE],
    "targets": [HUGE],
    "sees": [[1, HUGE]],
    "talk": [[1, HUGE]],
    "interventions.*.round": [{"round": HUGE, "remove": "1"}],
}
SMALL_TABLES = {
    "n": 60, "k": 4, "m": 3, "d": 4, "l": 5, "rows": 20, "columns": 30, "p": 0.2, "radius": 0.1, "sizes": [30, 40],
}  # fmt: skip


@pytest.fixture(autouse=True)
def nothing_is_built(monkeypatch):
    """So that a missing limit fails its test, and does not fill the machine's memory. 16 GiB are free."""

    def fail(*_, **__):
        pytest.fail("the cast was begun")

    monkeypatch.setattr(Cast, "item", fail)
    memory = psutil.virtual_memory()._replace(available=16 * GIB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)


def integer_keys(annotation, key=""):
    """The dotted keys that take a whole number, however deep. `*` is any entry of a list or a table of tables."""
    if annotation is int:
        yield key.rstrip(".*")
    elif inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield from integer_keys(field.annotation, f"{key}.{name}".lstrip("."))
    elif get_origin(annotation) is Annotated:
        yield from integer_keys(get_args(annotation)[0], key)
    elif get_origin(annotation) is not Literal:
        for inner in get_args(annotation):
            yield from integer_keys(inner, f"{key}.*" if get_origin(annotation) in (list, dict) else key)


KEYS = sorted({(study, key) for study in STUDIES for key in integer_keys(study_named(study).settings)})
EXCUSED = {name for names in SIZE_NOTHING.values() for name in names.split()}


def test_every_whole_number_of_every_study_has_a_limit_or_sizes_nothing():
    for study, key in KEYS:
        if EXCUSED.isdisjoint({key, f"{study}:{key}"}):
            top = key.partition(".*")[0]
            with pytest.raises(InputError, match=top.removesuffix("s")) as refusal:
                load(SCENARIO_OF[study], {top: SHAPES.get(key, HUGE)})
            assert re.search(r"less than or equal to \d|limit is \d|to \d|rounds = \d|outside", str(refusal.value))


def test_no_key_is_excused_that_does_not_exist():
    assert {name for study, key in KEYS for name in (key, f"{study}:{key}")} >= EXCUSED


def small_table(kind):
    parameters = inspect.signature(GENERATORS[kind]).parameters
    required = [name for name, one in parameters.items() if one.default is one.empty and name in SMALL_TABLES]
    table = {"kind": kind} | {name: SMALL_TABLES[name] for name in required}
    return table | {"p": [[0.5, 0.1], [0.1, 0.3]]} if "sizes" in table else table


@pytest.mark.parametrize("kind", [kind for kind in GENERATORS if len(small_table(kind)) > 1])
def test_a_generators_size_is_known_ahead_and_each_of_its_numbers_has_a_limit(kind):
    table = small_table(kind)
    graph = load_network(table)
    expected = size_of_table(table, "network", None)
    assert expected.people == len(graph)
    assert expected.edges == pytest.approx(graph.number_of_edges(), rel=0.3)

    parameters = inspect.signature(GENERATORS[kind]).parameters
    numbers = [name for name in parameters if type(table.get(name, parameters[name].default)) is int]
    for name in set(numbers) - {"p"}:  # the norm of a geometric graph
        with pytest.raises(InputError, match=f"network: {name} = {HUGE} must be a whole number from 1 to [0-9,]+"):
            size_of_table(table | {name: HUGE}, "network", None)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "complete", "n": 100_000}, r"edges .*n = 100000.* limit is 20,000,000"),
        ({"kind": "erdos_renyi", "n": 100_000, "p": 0.5}, "edges"),
        ({"kind": "random_geometric", "n": 100_000, "radius": 0.5}, "edges"),
        ({"kind": "random_geometric", "n": 10**6, "radius": 0.01, "dim": 1000}, "n x dim"),
        ({"kind": "connected_caveman", "l": 2, "k": 100_000}, "edges"),
        ({"kind": "grid", "rows": 10_000, "columns": 10_000}, "people .* limit is 5,000,000"),
        ({"kind": "stochastic_block_model", "sizes": [HUGE], "p": [[0]]}, "the sum of sizes"),
        ({"kind": "stochastic_block_model", "sizes": [50_000], "p": [[0.5]]}, "edges"),
    ],
)
def test_a_network_is_measured_by_what_its_numbers_make_together(table, message):
    with pytest.raises(InputError, match=message):
        size_of_table(table, "network", None)


def test_a_small_file_cannot_ask_for_a_huge_network(tmp_path):
    (tmp_path / "huge.net").write_text("*Vertices 6000000\n*Edges\n1 2\n")
    with pytest.raises(InputError, match=r"huge.net: \*Vertices .* limit is 5,000,000"):
        load_network(tmp_path / "huge.net")
    with pytest.raises(InputError, match=r"people, all joined: the number of edges .* limit is 20,000,000"):
        load_network(None, {str(person): {} for person in range(7000)})


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("guessing", {"teams": 10**6, "players": 20}, r"teams x \(players .* limit is 5,000,000"),
        ("guessing", {"teams": 10**4, "games": 10**4}, "teams x games comes to 100,000,000"),
        ("guessing", {"teams": 10**4, "max_attempts": 10**5}, "teams x games x max_attempts"),
        ("guessing", {"players": 10**5}, "teams x the pairs of players that sees joins"),
        ("guessing", {"players": 10**5, "sees": "none", "talk": True}, "that talk joins"),
        ("guessing", {"teams": 10**4, "players": 100, "sees": {"kind": "complete"}}, "that sees joins"),
        ("discussion", {"groups": 10**6}, "groups x the network's people"),
        ("hidden-profile", {"groups": 10**6}, "groups x tasks x the network's people"),
        ("discussion", {"network.n": 10**6, "rounds": 1000}, "rounds x groups x the network's people"),
        ("discussion", {"network": {"kind": "complete", "n": 1000}, "groups": 100}, "groups x the network's edges"),
        ("discussion", {"network.n": 10**5, "rounds": 1000, "policy": "naming"}, "For the policy naming"),
        ("discussion", {"network": "karate_club", "groups": 10**6}, "groups x the network's people"),
        ("discussion", {"people.1.Policy": "Naming", "rounds": 10**6, "groups": 2}, "For the policy naming"),
        ("discussion", {"network.n": 5 * 10**6, "network.k": 8}, "Setting up 5,000,000 people .* max_memory_bytes"),
    ],
)
def test_sizes_that_are_too_large_only_together_are_refused(scenario, settings, message):
    with pytest.raises(InputError, match=message):
        estimate(scenario, settings)


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [("discussion", {"network.n": 10**6}), ("guessing", {"teams": 10**6}), ("needle", {"count": 10**4})],
)
def test_a_run_that_cannot_fit_in_memory_is_refused_before_its_cast_is_built(scenario, settings, tmp_path):
    with pytest.raises(InputError, match=r"need about .* max_memory_bytes"):
        run(scenario, settings, out=tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


def test_large_studies_that_a_machine_can_hold_are_accepted():
    roomy = {"nodes_per_process": 2000, "max_memory_bytes": 512 * GIB}
    discussion = load("discussion", roomy | {"network.n": 10**6, "network.k": 10, "rounds": 100})
    size = expected_size(discussion)
    check_discussions(discussion, [size], plays_naming=False)
    check_could_fit(discussion)
    guessing = load("guessing", {"teams": 25_000, "nodes_per_process": 2000})
    check_could_fit(guessing)

    assert size == (10**6, 5 * 10**6)
    assert guessing.fewest_nodes() == 100_000
    assert load("ask", {"count": HUGE}).count == HUGE  # as a way to say all of the file's questions


@pytest.mark.parametrize(
    ("scenario", "key"), [("needle", "count"), ("schedule", "count"), ("travel", "tasks"), ("analysis", "tasks")]
)
def test_generate_refuses_a_huge_set_and_writes_nothing(scenario, key, tmp_path):
    with pytest.raises(InputError, match=rf"{key}.* (100,000|10000)\b"):
        generate(scenario, {key: 10**9}, out=tmp_path / "set")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        (f"seeds = {HUGE}", {}, "seeds .* limit is 100,000"),
        (f"seeds = 100\n[grid]\nteams = {[*range(1, 51)]}\ngames = {[*range(1, 51)]}", {}, "seeds x teams x games"),
        (f"jobs = {HUGE}", {}, "jobs .* 1000"),
        ("", {"jobs": HUGE}, "--jobs .* limit is 1,000"),
    ],
    ids=["seeds", "grid", "jobs", "--jobs"],
)
def test_a_sweep_has_a_limit_on_its_runs(keys, options, message, tmp_path):
    (tmp_path / "sweep.toml").write_text(f'scenario = "guessing"\n{keys}')
    with pytest.raises(InputError, match=message):
        sweep(tmp_path / "sweep.toml", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_scoring_recorded_games_has_the_limit_on_attempts_too(tmp_path):
    (tmp_path / "games.jsonl").write_text(json.dumps({"team": 1, "game": 1, "target": 3, "guesses": [[1, 2]]}))
    with pytest.raises(InputError, match=r"max_attempts .* 100000"):
        score("guessing", tmp_path / "games.jsonl", settings={"max_attempts": HUGE})


@pytest.mark.parametrize("key", ["teams", "games"])
def test_the_command_names_the_key_and_its_limit(key, tmp_path):
    refused = sociobus("run", "guessing", "--set", f"{key}=1000000000", cwd=tmp_path, timeout=60)
    assert refused.returncode == 2
    assert re.fullmatch(rf"sociobus: --set: {key} = .* 1000000\.\n", refused.stderr)


def test_a_room_that_would_make_too_many_friendships_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(rooms, "MOST_EDGES", 1000)
    monkeypatch.setattr(rooms, "_MOST_COPIES", 0)  # as in large chats
    people = [f"P{number}" for number in range(50)]
    lines = [
        {"sender": one, "receiver": [other for other in people if other != one], "message": "Hi."} for one in people
    ]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)))
    settings = {"chats": tmp_path / "chats.jsonl", "questions": [{"asker": "P1", "question": "Who?"}]}
    with pytest.raises(InputError, match=r"largest_room = 1000000000, .* comes to 1,225"):
        estimate("ask", settings | {"largest_room": 10**9})
