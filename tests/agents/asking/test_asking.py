"""The asking study under the `rules` policy."""

import json
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from live import sent, traced, write_chats
from replaying import assert_every_prefix_replays
from routing import write_network

from sociobus.agents import Briefing
from sociobus.agents.asking import Question
from sociobus.agents.asking.assistant import Assistant
from sociobus.agents.asking.inquiry.budget import share_out
from sociobus.agents.asking.inquiry.consensus import Comparison, line_up
from sociobus.agents.asking.memory.clear import ClearMemory, MemoryQuery
from sociobus.agents.asking.messages import ChatLine
from sociobus.agents.asking.plan import Fact, Plan, Quote, Slot
from sociobus.agents.asking.text.keywords import keywords
from sociobus.agents.runtime.journal import read_journal
from sociobus.agents.testing import Bench
from sociobus.simulations import ask, run
from sociobus.simulations.studies.asking.inputs.readers.chats import read_chats


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    return run("ask", out=tmp_path_factory.mktemp("bundled") / "run", broker="embedded")


def chat_lines(heard, first_row=1):
    """A line for each speaker and text, in the chat with that speaker."""
    return [
        ChatLine(row=row, line=row, chat=speaker, speaker=speaker, text=text)
        for row, (speaker, text) in enumerate(heard, first_row)
    ]


def by_id(ended):
    return {item["id"]: item for item in ended.summary.items}


def test_the_bundled_questions_are_answered_from_two_and_three_hops_away(bundled):
    items = by_id(bundled)
    assert (bundled.status, bundled.summary.metrics["evidence_recall"]) == ("finished", 1)
    assert items["code"]["answer"].startswith("Diego: Sorry, new padlock. The boathouse code is 4719")
    assert items["code"]["people"] == ["Diego", "Maya", "Priya", "Tom"]
    assert all(item["score"] == 1 and item["basis"] == "retrieved" for item in items.values())


def test_the_trace_has_each_message_once_and_each_cause(bundled):
    assert traced(bundled) == sent(bundled)
    assert {message.cause for message in bundled.trace()} <= {None, *traced(bundled)}
    fields = {"time", "topic", "from", "to", "kind", "conversation", "id", "cause", "body"}
    assert all(fields <= set(json.loads(line)) for line in (bundled.folder / "trace.jsonl").read_text().splitlines())


def test_replaying_any_prefix_of_a_real_journal_reproduces_the_same_sends(bundled, tmp_path):
    for folder in (bundled.node(node) for node in ("maya", "tom", "maya-agent", "tom-agent", "sam-agent")):
        briefing = Briefing.model_validate_json((folder / "briefing.json").read_bytes())
        module, _, name = briefing.agent.partition(":")
        agent = getattr(import_module(module), name)(briefing, tmp_path)
        assert_every_prefix_replays(lambda agent=agent: agent, list(read_journal(folder / "journal.jsonl")))


def test_preloaded_history_on_either_broker_gives_the_same_items_as_replayed(bundled, broker, tmp_path):
    preloaded = run("ask", {"history": "preload"}, out=tmp_path / "run", broker=broker)
    assert preloaded.summary.items == bundled.summary.items
    assert not list(preloaded.trace("say"))


@pytest.mark.parametrize("history", ["replay", "preload"])
def test_no_briefing_holds_another_persons_rows_or_an_answer_key(tmp_path, history):
    questions = [{"asker": "Maya", "question": "What is the code?", "answers": ["KEY-ONLY"], "evidence": [[23]]}]
    ended = run("ask", {"history": history, "questions": questions}, out=tmp_path / "run")
    rows = read_chats(Path(ended.info.scenario["chats"])).rows
    held = set()
    for node in ended.info.nodes:
        text = (ended.node(node) / "briefing.json").read_text()
        assert not any(word in text for word in ("KEY-ONLY", "answers", "evidence", "chats.csv"))
        for row in (row for row in rows if json.dumps(row.text) in text):
            assert node.removesuffix("-agent").title() in (row.sender, *row.receivers)
            held.add(row)
    assert held == set(rows)


def test_cutting_the_edge_that_a_question_needs_makes_it_unanswerable(tmp_path):
    items = by_id(run("ask", {"cut": [["Tom", "Priya"]]}, out=tmp_path / "run"))
    assert (items["code"]["evidence_recall"], items["code"]["score"], items["cake"]["score"]) == (0, 0, 1)


def test_alone_finds_nothing_and_pooled_everything(tmp_path):
    alone = run("ask", {"strategy": "alone"}, out=tmp_path / "alone").summary
    pooled = run("ask", {"strategy": "pooled"}, out=tmp_path / "pooled").summary
    assert (alone.metrics["evidence_recall"], alone.metrics["most_people"]) == (0, 1)
    assert pooled.metrics["evidence_recall"] == 1


def test_awkward_names_and_a_spreadsheets_file_give_the_answer_of_a_clean_one(tmp_path):
    names = ["Mary Ann", "a/b", "C#", "+", "李雷", "model", "recorder"]
    rows = [(one, other, "Morning!") for one, other in pairwise(names)]
    rows.append(("recorder", "model", "The spare key is under the café's doormat."))
    clean = write_chats(tmp_path / "clean.csv", rows)
    lines = [
        f'{n};"{text}"; {to.upper()} ;{by}' if n > 5 else f"{n};{text};{to};{by}"
        for n, (by, to, text) in enumerate(rows)
    ]
    messy = tmp_path / "messy.csv"
    messy.write_bytes("\r\n".join(["Our chats", "", ";TEXT;To;From", *lines, ";;;"]).encode("utf-16"))
    asked = ("mary ann", "Where is the spare key?", {"max_depth": 6})
    first = ask(clean, *asked, out=tmp_path / "clean").summary.items
    second = ask(messy, *asked, out=tmp_path / "messy").summary.items
    assert first == second
    assert (first[0]["evidence"][0], first[0]["people"]) == (7, sorted(names))


def test_a_human_answers_from_notes_until_patience_runs_out_and_no_support_is_no_answer(tmp_path):
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bob", "Nice day.")])
    asked = ["Where is the spare key, and when is the dentist?", "Who won the marathon?"]
    settings = {
        "chats": chats,
        "questions": [{"asker": "Ann", "question": question} for question in asked],
        "notes": {"Bob": ["The spare key is in the teapot.", "The dentist is on Monday."]},
        "patience": 1,
    }
    partly, unknown = run("ask", settings, out=tmp_path / "run").summary.items
    assert partly["answer"] == "Bob: The spare key is in the teapot.\n(Nothing found on: when is the dentist)"
    assert (unknown["answer"], unknown["evidence"]) == (None, [])


@pytest.mark.parametrize("decoy", ["I lost the garage code.", "The garage code is 1111."])
def test_a_line_that_only_has_the_words_does_not_end_the_search(tmp_path, decoy):
    rows = [
        ("Ann", "Bob", decoy),
        ("Bob", "Cy", "I lost the garage code too."),
        ("Cy", "Di", "The garage code is 8812."),
    ]
    chats = write_chats(tmp_path / "chats.csv", rows)
    assert 3 in ask(chats, "Ann", "What is the garage code?", out=tmp_path / "run").summary.items[0]["evidence"]


def test_partners_each_ask_their_own_friends_and_pool_what_they_find(tmp_path):
    rows = [("Al", "Bob", "My hobby is archery."), ("Al", "Eve", "The ferry leaves at nine.")]
    rows += [("Cy", "Di", "Hello."), ("Di", "Flo", "The picnic is at the quarry.")]
    question = {"asker": "Bob", "partner": "Cy", "question": "When does the ferry leave and where is the picnic?"}
    settings = {"chats": write_chats(tmp_path / "chats.csv", rows), "questions": [question | {"evidence": [[2], [4]]}]}
    assert run("ask", settings, out=tmp_path / "run").summary.metrics["evidence_recall"] == 1


@pytest.mark.slow
def test_without_hubs_routing_beats_asking_random_friends_at_the_same_budget(tmp_path):
    settings = write_network(tmp_path, seed=1, people=50, questions=40, gossip=0.5) | {"max_people": 8}
    routed = run("ask", settings | {"routing": "memory"}, out=tmp_path / "memory").summary.metrics
    blind = run("ask", settings | {"routing": "random"}, out=tmp_path / "random").summary.metrics
    assert routed["evidence_recall"] > blind["evidence_recall"] + 0.2
    assert routed["most_people"] <= 8
    assert blind["most_people"] <= 8


@settings(max_examples=25)
@given(st.integers(0, 999), st.lists(st.integers(0, 11), max_size=6))
@example(14, [0, 4, 5, 7, 10, 11])  # more false leads than a slot keeps
def test_with_budget_to_spare_no_false_lead_hides_a_fact_within_max_depth(tmp_path_factory, seed, gossips):
    bench = Bench(tmp_path_factory.mktemp("bench"))
    graph = nx.connected_watts_strogatz_graph(12, 3, 0.4, seed=seed)
    graph.add_edges_from([(0, 6), (3, 9)])
    hops = nx.single_source_shortest_path_length(graph, 0, cutoff=3)
    holder = max(hops, key=hops.get)
    for person in graph:
        friends = {f"n{friend}": f"P{friend}" for friend in graph[person]}
        heard = [(name, "Any idea about the code?") for name in friends.values() if int(name[1:]) in gossips]
        if person == holder:
            heard.append(("Stranger", "The code is 7."))
        lines = chat_lines(heard, first_row=100 * person + 1)
        content = {"person": f"P{person}", "friends": friends, "lines": lines, "protocol": {"max_people": 10**6}}
        bench.add(f"n{person}", Assistant, dict.fromkeys([*friends, "asker"], "assistant"), content)
    assert "The code is 7." in bench.send("asker", "n0", Question(text="What is the code?"))[-1].body["text"]


@pytest.mark.slow
@pytest.mark.timeout(480)
def test_the_friends_network_nearly_matches_one_assistant_that_has_every_row(data, tmp_path):
    settings = {"chats": data / "friends/chats.csv", "questions": data / "friends/questions.jsonl"}
    network = run("ask", settings, out=tmp_path / "network")
    pooled = run("ask", settings | {"strategy": "pooled"}, out=tmp_path / "pooled").summary.metrics["evidence_recall"]
    assert (network.status, len(network.info.nodes) - 1, len(network.summary.items)) == ("finished", 280, 156)
    assert pooled >= 0.27
    assert network.summary.metrics["evidence_recall"] >= 0.9 * pooled
    assert network.summary.metrics["most_people"] <= 20


def memory_of(*lines):
    return ClearMemory(lines=chat_lines(lines))


def test_a_window_stays_inside_one_chat():
    memory = memory_of(("Bob", "Where are we camping?"), ("Cy", "Buy milk."), ("Bob", "By the river."))
    assert [quote.row for quote in memory.search(MemoryQuery(keywords=["camp"], window=1)).quotes] == [1, 3]
    assert [quote.row for quote in memory.search(MemoryQuery(keywords=["camp"], window=0)).quotes] == [1]


@pytest.mark.parametrize(
    ("line", "question"),
    [
        ("会议在星期五下午", "会议什么时候?"),
        ("See you at the CAFÉ", "Which cafe?"),
        ("It's a NEAR miss", 'NEAR("x" OR *'),
    ],
)
def test_search_reads_any_script_and_treats_a_question_as_text(line, question):
    found = memory_of(("Cy", "Buy milk."), ("Bob", line)).search(MemoryQuery(keywords=keywords(question)))
    assert [quote.text for quote in found.quotes] == [line]


def fact(value, *holders):
    return Fact(value=value, sources=[Quote(row=1, line=1, speaker="x", text=value, path=[h]) for h in holders])


def test_consensus_gives_each_fact_its_verdict():
    facts = [fact("1 hour", "a"), fact("90 min", "b"), fact("yoga", "a"), fact("Yoga class", "b"), fact("dog", "a")]
    verdicts = line_up([*facts, fact("no dog")], Comparison(same=[(2, 3)], conflicts=[(0, 1), (4, 5)]))
    assert verdicts == ["conflicting", "conflicting", "agreed", "agreed", "one-sided", "unsupported"]


def test_an_echo_of_the_partner_is_no_confirmation():
    mine = Slot(id="s1", need="when", solved=True, facts=[fact("noon", "a")])
    theirs = Slot(id="s1", need="when")
    theirs.merge(mine, "b")
    mine.merge(theirs, "a")
    assert line_up(mine.facts, Comparison()) == ["one-sided"]
    assert str(Plan(question="?", slots=[mine, mine.without_facts()])) == "[when](Solved, which is noon) [when]"


@given(st.lists(st.floats(0.001, 9), min_size=1), st.integers(1, 40), st.integers(0, 99), st.booleans())
def test_shares_never_exceed_the_budget(weights, budget, passed_over, deeper):
    shares = share_out({str(n): weight for n, weight in enumerate(weights)}, budget, passed_over, deeper)
    assert 1 <= len(shares) + sum(shares.values()) <= budget
