"""The lobby's rules on seats, clocks and dropouts, with no browser and no bus."""

import pytest

from sociobus.agents.people import Ask, Desk, Move, TaskScreen
from sociobus.agents.people.exchanges import Exchanges
from sociobus.agents.people.messages import LobbyBriefing, PersonSeat
from sociobus.agents.people.records import LobbyState, Participant, SeatState
from sociobus.agents.people.seating import Seating
from sociobus.agents.people.settings import LobbySettings
from sociobus.agents.people.views import clocks_of, participant_view


class Room:
    """Seats a and b of one group. A page that is `open` keeps asking as time passes."""

    def __init__(self, knows=None, **settings):
        seats = {
            node: PersonSeat(group="g", label=node.upper(), token=node, agents=["x"], knows=knows) for node in "ab"
        }
        briefing = LobbyBriefing(settings=LobbySettings(**settings), host="", port=0, token="shared", chairs=seats)
        self.seating = Seating(briefing, LobbyState(seats={node: SeatState(token=node) for node in seats}))
        self.exchanges = Exchanges(self.seating)
        self.open = {"a", "b"}
        self.now = 0

    def agree(self, node=None, **person):
        return self.seating.agree(node, Participant(agreed=True, came_at=self.now, **person))

    def fill(self):
        for node in "ab":
            self.agree(node)
        return self

    def ask(self, node, seconds=30):
        number = len(self.seating.state.seats[node].messages)
        asked = self.exchanges.add_message(node, f"m{number}", "Number?", Ask(text="Number?", seconds=seconds))
        self.exchanges.advance(self.now)
        return asked

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            for node in self.open:
                self.exchanges.note_presence(node, self.now)
            self.exchanges.advance(self.now)

    def view(self, token):
        return participant_view(self.exchanges, token)

    def notices(self, token):
        return [posting["text"] for posting in self.view(token)["postings"] if not posting["ask"]]


def test_a_seat_that_is_left_before_the_start_goes_to_someone_else():
    room = Room(grace=10)
    asked = room.ask("a", seconds=5)
    first = room.agree(id="ann")
    assert (room.seating.node_with(first), room.seating.node_with("a")) == ("a", None)
    room.open.clear()
    room.wait(11)
    assert (room.seating.node_with(first), room.view(first)["gone"], asked.response) == (None, "absent", None)
    assert [room.seating.node_with(room.agree(id=name)) for name in ("ann", "bo")] == ["a", "b"]
    room.wait(7)
    assert asked.response.status == "deadline"
    with pytest.raises(ValueError, match="Every seat is taken"):
        room.agree()


def test_agreeing_twice_takes_one_seat_and_an_id_leads_to_nobody_elses():
    room = Room()
    assert room.agree(id="ann", posted="key") == room.agree(id="ann", posted="key")
    with pytest.raises(ValueError, match="ann has a seat already"):
        room.agree(id="ann", posted="another")
    assert room.view("b")["stage"] == "consent"


def test_a_phone_that_is_locked_for_four_minutes_keeps_its_seat_whatever_it_misses():
    room = Room().fill()
    room.open.remove("b")
    for _ in range(7):
        room.ask("b")
        room.wait(30)
        assert room.view("a")["waiting_for"] == ["B (away)"]
        room.wait(4)
    room.open.add("b")
    room.wait(100)
    assert (room.view("b")["stage"], room.notices("a")) == ("playing", [])


def test_an_open_page_that_never_replies_is_a_dropout_after_three_questions():
    room = Room().fill()
    stages = []
    for _ in range(3):
        room.ask("b")
        room.wait(31)
        stages.append(room.view("b")["stage"])
    assert (stages, room.view("b")["gone"], room.notices("a")) == (
        ["playing"] * 2 + ["left"],
        "silent",
        ["B has left."],
    )


def test_a_machine_that_slept_costs_nobody_their_time_or_their_seat():
    room = Room().fill()
    asked = room.ask("a")
    room.wait(10)
    room.now += 3600
    room.exchanges.advance(room.now)
    room.exchanges.answer("a", asked.id, "7", room.now)
    assert (asked.response.seconds, room.view("b")["stage"]) == (10, "playing")


def test_a_restarted_lobby_gives_a_person_the_time_that_they_had_left_and_no_more():
    room = Room().fill()
    room.ask("a")
    room.wait(26)
    state = LobbyState.model_validate_json(room.seating.state.model_dump_json())
    restarted = Exchanges(Seating(room.seating.briefing, state))
    restarted.restart_clocks(now=500)
    restarted.advance(now=501)
    assert clocks_of(restarted, "a", now=501)["seconds_left"] == 3


def test_a_group_that_waits_keeps_a_private_link_for_someone_who_is_gone_before_the_start():
    room = Room(dropout="wait", grace=10)
    room.agree("a")
    room.open.remove("a")
    room.wait(12)
    room.agree("b")
    room.wait(1)
    assert (room.view("a")["may_come_back"], room.view("b")["stage"], room.view("b")["missing"]) == (True, "waiting", 1)


@pytest.mark.parametrize("dropout", ["continue", "end", "wait", "agent"])
@pytest.mark.parametrize("seated", ["a", "ab"])
def test_the_experimenter_is_warned_just_when_counting_a_seat_as_gone_ends_its_group(dropout, seated):
    room = Room(dropout=dropout)
    for node in seated:
        room.agree(node)
    warned = room.seating.would_end_group("b")
    room.seating.lose("b", "removed", room.now)
    assert room.seating.has_ended("a") == warned


@pytest.mark.parametrize(
    ("dropout", "statuses", "stage", "last_notice"),
    [
        ("continue", [None, "left"], "playing", "B has left."),
        ("agent", [None, "agent"], "playing", "A computer agent now has the seat of B."),
        ("wait", [None, None], "playing", "B has left."),
        ("end", ["ended", "ended"], "done", "Your group cannot go on without B, so your part ends here."),
    ],
)
def test_a_group_does_about_a_dropout_what_the_scenario_says(dropout, statuses, stage, last_notice):
    room = Room(dropout=dropout).fill()
    asked = [room.ask(node) for node in "ab"]
    room.seating.lose("b", "left", room.now)
    room.wait(1)
    assert [one.response and one.response.status for one in asked] == statuses
    assert (room.view("a")["stage"], room.notices("a")[-1]) == (stage, last_notice)
    assert (room.view("b")["stage"], room.view("b")["code"], room.view("b")["postings"]) == ("left", None, [])


def test_a_group_that_waits_stops_the_absent_persons_clock_and_ends_if_they_stay_away():
    room = Room(dropout="wait", grace=60, wait=200).fill()
    asked = room.ask("b")
    room.open.remove("b")
    room.wait(150)
    assert (asked.response, room.view("b")["may_come_back"]) == (None, True)
    room.seating.come_back("b", room.now)
    room.exchanges.answer("b", asked.id, "7", room.now)
    assert (asked.response.text, room.notices("a")) == ("7", ["B has left.", "B is back."])
    room.wait(300)
    assert (room.view("a")["stage"], room.view("b")["may_come_back"]) == ("done", False)


def test_a_person_is_told_nothing_of_a_seat_that_is_not_their_neighbour():
    room = Room(knows=[]).fill()
    room.ask("b")
    assert room.view("a")["waiting_for"] == []
    room.seating.lose("b", "left", room.now)
    assert room.notices("a") == []


def test_only_an_empty_or_abandoned_seat_goes_to_an_agent():
    room = Room()
    room.agree("a")
    with pytest.raises(ValueError, match="Only an empty or abandoned seat"):
        room.seating.give_to_agent("a", "x", room.now)
    room.seating.give_to_agent("b", "x", room.now)
    assert room.ask("b").response.agent == "x"
    with pytest.raises(ValueError, match="no longer to be had"):
        room.agree("b")


def test_what_is_posted_twice_counts_once():
    room = Room().fill()
    asked = room.ask("a")
    room.exchanges.update_screen("a", TaskScreen(id="task", revision=1, title="Plan"), room.now)
    for _ in range(2):
        room.exchanges.answer("a", asked.id, "7", room.now)
        room.exchanges.add_move("a", "task", Move(action="say", text="Hi"), "key", room.now)
    assert room.exchanges.find_move("a", "task", 1) is None
    with pytest.raises(ValueError, match="closed"):
        room.exchanges.answer("a", asked.id, "8", room.now)


def test_the_lobbys_state_is_read_and_written_under_the_names_that_stored_runs_have():
    screen = TaskScreen(id="task", revision=1, title="Plan a trip").model_dump(exclude_unset=True)
    seat = {
        "token": "a",
        "handed_out": True,
        "arrived": True,
        "left": False,
        "seen": 3.0,
        "postings": [{"id": "m1", "text": "Hello.", "ask": None, "since": None, "response": None}],
        "places": {"task": {"desk": screen, "since": 2.0, "moves": []}},
    }
    stored = {"v": 1, "sitters": {"a": seat}, "started": ["team"], "version": 4}
    assert LobbyState.model_validate(stored).model_dump(mode="json", exclude_unset=True) == stored
    assert (Desk, Desk.kind) == (TaskScreen, "desk")
