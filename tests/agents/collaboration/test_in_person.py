"""A real person's side of a task, without a broker or a browser: the test plays the lobby."""

import json
import random

import pytest
from collaborating import AGENT, HUMAN, Table, collaborator, on_a_bench
from locations import ROOT

from sociobus.agents import Say
from sociobus.agents.collaboration import Edit, Event
from sociobus.agents.collaboration.baselines.travel.wish_wording import reading_of_wishes
from sociobus.agents.collaboration.in_person.history import DraftHistory
from sociobus.agents.collaboration.in_person.line_changes import build_on_edits, keep_own_changes, lines_of
from sociobus.agents.collaboration.messages import Acknowledge
from sociobus.agents.model import Completion
from sociobus.agents.people import Move

FAMILY = "my wife and I and two kids, no seafood"
PLAN = "Day 1:\nLunch: -\nDinner: Inn, A\n\nDay 2:\nLunch: -\nDinner: Pub, A\n\nNote: For 1 person"
MODEL = {"model": "m", "models": {"m": {"model": "m", "base_url": "http://127.0.0.1:1/v1"}}}


class Seat:
    """The person's seat in a task with a bundled agent. `model` answers that agent's prompts."""

    def __init__(self, folder, scenario="travel", agent="two-stage", model=None, **settings):
        settings |= {"agent": agent, "tasks": 1, "human": "person", "persona": "edits"} | (MODEL if model else {})
        self.bench = on_a_bench(folder, scenario, settings, ["lobby", "model-m"])
        self.model = model
        self.prompts = []
        self.bench.start()
        self.answer_prompts()

    def sent(self, kind):
        return [message for message in self.bench.messages if message.kind == kind]

    @property
    def screen(self):
        return self.sent("desk")[-1].body

    def move(self, action, text="", version=None, waits=True):
        """Returns what the agent says to it."""
        before = len(self.screen["lines"])
        attend = self.sent("attend")[-1]
        move = Move(action=action, text=text, version=self.screen["version"] if version is None else version)
        self.bench.send("lobby", attend.sender, move, attend.conversation)
        if waits:
            self.answer_prompts()
        return [line["text"] for line in self.screen["lines"][before:] if line["by"] == "them"]

    def answer_prompts(self, until=None):
        while unanswered := self.sent("prompt")[len(self.prompts) :]:
            asked = unanswered[0]
            schema = asked.body["reply_schema"]
            if schema["title"] == until:
                return
            self.prompts.append((schema["title"], json.dumps(asked.body["messages"])))
            value = self.model(asked.body | {"response_format": {"json_schema": {"schema": schema}}})
            reply = Completion(value=value) if value else Completion(error="no usable reply")
            self.bench.send("model-m", asked.sender, reply, asked.conversation)


def drafts_and_waits(body):
    schema = body["response_format"]["json_schema"]["schema"]
    if schema["title"] != "Step":
        return collaborator(body)
    wants = "wait" if "edited the draft" in str(body) else "edit"
    return {"scratchpad": "", "action": {"name": wants}}


def history_of(*edits):
    history = DraftHistory()
    history.follow(Event(number=n, by=by, action="edit", text=text, version=n) for n, (by, text) in enumerate(edits, 1))
    return history


def undone_by_the_last(*edits):
    return [(one.under, one.old, one.new) for one in history_of(*edits).versions[-1].changes if one.undoes]


def test_an_agents_version_is_flagged_just_where_it_undoes_the_persons_work():
    hers = PLAN.replace("Lunch: -\nDinner: Pub, A", "Lunch: Picnic") + "\nPassports"
    opening = [("agent", PLAN), ("human", hers)]
    for_two = ("agent", hers.replace("1 person", "2 people"))
    assert undone_by_the_last(*opening, for_two) == []
    assert undone_by_the_last(*opening, for_two, ("agent", PLAN)) == [
        ("Day 2:", "Lunch: Picnic", "Lunch: -"),
        ("Day 2:", None, "Dinner: Pub, A"),
        ("", "Passports", None),
    ]
    moved = ("agent", "Passports\n" + hers.removesuffix("\nPassports"))
    assert undone_by_the_last(*opening, moved) == []
    assert undone_by_the_last(*opening, moved, ("agent", hers.removesuffix("\nPassports"))) == [("", "Passports", None)]
    assert history_of(*opening, for_two, ("human", hers)).versions[-1].restores == 2


def test_any_versions_changes_lead_back_to_the_one_before_and_a_merge_loses_none_of_her_lines():
    chance = random.Random(0)
    lines = [*lines_of(PLAN), "Lunch: Cafe, A", "Passports", "x"]
    for _ in range(300):
        base, own, current = ("\n".join(chance.choices(lines, k=chance.randrange(9))) for _ in range(3))
        text = lines_of(own)
        for change in reversed(history_of(("agent", base), ("human", own)).versions[-1].changes):
            text[change.at : change.at + (change.new is not None)] = [] if change.old is None else [change.old]
        assert "\n".join(text) == base
        assert keep_own_changes(base, own, base) == build_on_edits(base, own, base) == own
        assert keep_own_changes(base, base, current) == build_on_edits(base, base, current) == current
        assert set(lines_of(own)) - set(lines_of(base)) <= set(keep_own_changes(base, own, current).split("\n"))


def test_where_both_changed_a_line_the_one_who_saves_wins_and_a_deleted_plan_comes_back_whole():
    hers = PLAN.replace("Inn", "Granny").replace("Pub", "Diner")
    redrafted = PLAN.replace("Pub", "Grill").replace("1 person", "2 people")
    assert keep_own_changes(PLAN, hers, redrafted) == hers.replace("1 person", "2 people")
    assert build_on_edits(PLAN, hers, redrafted) == redrafted.replace("Inn", "Granny")
    assert build_on_edits(PLAN, "Start again", redrafted) == redrafted + "\nStart again"


@pytest.mark.parametrize(
    ("words", "asked", "understood", "unused"),
    [
        (
            FAMILY,
            "people",
            ["2 people", "stays that allow children under 10"],
            ['"no seafood"', 'the number in "two kids"'],
        ),
        ("4", "people", ["4 people"], []),
        ("We are 3, with $1,200.50 to spend", None, ["3 people", "a budget of $1,200"], []),
        ("a dog and my kids; Thai or Greek food", None, ["stays that allow pets", "Thai cuisine"], ['"my kids"']),
        ("somos cuatro", "people", [], ['"somos cuatro"']),
    ],
)
def test_the_rules_name_what_they_took_from_a_message_and_what_they_did_not(words, asked, understood, unused):
    reading = reading_of_wishes(words, asked, ["Thai", "Seafood"])
    assert (list(reading.understood.values()), reading.unused) == (understood, unused)


def test_the_rules_agent_answers_each_message_and_edit_and_builds_on_her_lines(tmp_path):
    seat = Seat(tmp_path)
    first, _ = seat.move("say", "my wife and I, Italian food")
    assert first.startswith('I understood: 2 people. I did not understand "Italian food"')
    assert "now also understand: Italian cuisine" in seat.move("say", "$900")[0]
    first_draft = seat.screen["text"]
    hers = first_draft.replace("Breakfast: -", "Breakfast: at home", 1) + "\nRemember the passports"
    assert '"Remember the passports"' in seat.move("edit", hers)[0]
    understood, kept, _ = seat.move("say", "We are 5")
    assert (understood, "keeps 2 lines of yours" in kept) == ("I understood: 5 people, in place of 2 people.", True)
    assert all(words in seat.screen["text"] for words in ("at home", "passports", "For 5 people"))
    said = seat.move("edit", seat.screen["text"].replace("For 5 people, total $", "For 6 people, total "))
    assert "In version 5 I replaced your changes in 1 line." in said[1]
    assert seat.move("edit", first_draft)[0] == "I have seen your edit, and took no new wish from it."
    assert (seat.screen["text"], seat.screen["versions"][-1]["restores"]) == (first_draft, 1)
    for node in seat.bench.journals:
        assert seat.bench.restart(node) == []


def test_the_rules_agent_says_what_it_understood_of_a_data_set(tmp_path):
    seat = Seat(tmp_path, "analysis", seed=1)
    assert seat.move("say", "v2 it is")[0].startswith("I understood: v2 is the outcome.")
    assert seat.move("say", "v1 is derived, and v3 is nonsense")[0] == (
        'I understood: v1 is computed from the outcome, and so is no cause. I did not understand "v3 is nonsense", '
        "so I cannot take that into account."
    )


def test_in_a_task_of_ones_own_the_rules_say_whether_the_words_changed_the_draft(tmp_path):
    seat = Seat(tmp_path, domain=f"{ROOT / 'examples/agenda.py'}:Agenda")
    fact = seat.screen["private"][0]
    assert seat.move("say", fact)[0].startswith(f'I understood: that "{fact}" changes the draft.')
    assert seat.move("say", "Hola")[0] == 'I did not understand anything that I can use in "Hola".'


@pytest.mark.parametrize(("scenario", "guided"), [("travel", True), ("travel", False), ("analysis", False)])
def test_a_model_says_what_it_understood_is_held_to_it_and_owns_up_when_it_cannot(tmp_path, scenario, guided):
    seat = Seat(tmp_path, scenario, "selective", drafts_and_waits, guided=guided)
    assert seat.move("say", FAMILY)[0] == 'I understood: 4 people. I did not understand "no seafood".'
    assert "- 4 people" in seat.prompts[-1][1]
    seat.model = lambda body: None if "just written" in str(body) else drafts_and_waits(body)
    assert "could not work out what you meant" in seat.move("say", "And a dog")[0]


def test_a_guided_model_keeps_her_line_and_heeds_what_she_says_while_it_drafts(tmp_path):
    seat = Seat(tmp_path, agent="selective", model=drafts_and_waits)
    seat.move("edit", seat.screen["text"] + "\nRemember the passports", waits=False)
    seat.answer_prompts(until="Entries")
    seat.move("say", "No taxis")
    last_draft = [prompt for step, prompt in seat.prompts if step == "Entries"][-1]
    assert (seat.screen["version"], "No taxis" in last_draft) == (4, True)
    assert seat.screen["text"].endswith("\nRemember the passports")


def test_only_a_person_is_acknowledged_and_it_costs_the_agent_no_action(tmp_path):
    simulated = on_a_bench(tmp_path / "simulated", "travel", {"agent": "one-stage", "tasks": 1})
    assert not any(message.kind == "acknowledge" for message in simulated.start())
    table = Table(tmp_path, [AGENT, HUMAN, "lobby"], human="person", max_actions=2)
    told = [table.act(AGENT, Acknowledge(text="I see.")) for _ in range(7)]
    assert (told, table.ended_by) == ([[(HUMAN, "say")]] * 6 + [[]], None)


def test_an_edit_begun_on_an_older_version_is_carried_over_and_a_second_one_like_it_is_no_move(tmp_path):
    seat = Seat(tmp_path)
    seat.move("say", "2")
    seat.move("say", "$900")
    hers = seat.screen["text"] + "\nRemember the passports"
    seat.move("say", "We are 5")
    for _ in range(2):
        seat.move("edit", hers, version=1)
    screen = seat.screen
    assert ("For 5 people" in screen["text"], screen["text"].endswith("passports")) == (True, True)
    assert (screen["version"], screen["moves_left"], screen["last"]) == (3, 26, True)


def test_a_model_can_stand_in_for_the_person(tmp_path):
    seat = Seat(tmp_path, models=MODEL["models"], lobby={"agents": ["m"]}, max_actions=12)
    seat.model = collaborator
    seat.move("say", "2")
    seat.move("agent", "m")
    assert [note.body for note in seat.sent("stand_in")] == [{"name": "m", "round": 1}]
    assert ({asked.sender for asked in seat.sent("prompt")}, seat.screen["closed"]) == ({"two-stage-human"}, True)


def test_a_screen_fits_in_a_message_when_every_action_is_the_largest_possible(tmp_path):
    table = Table(tmp_path, [AGENT, "lobby"], human="person", persona="edits", max_actions=36)
    for number in range(18):
        table.act(AGENT, Edit(text=chr(1 + number % 2) * 20_000, version=number))
        table.act(AGENT, Say(text="\x01" * 20_000))
    screen = [message.body for message in table.bench.messages if message.kind == "desk"][-1]
    assert (screen["closed"], len(screen["lines"]), screen["versions"][-1]["number"]) == (True, 36, 18)
    assert len(json.dumps(screen)) < 3 * 2**20
