"""A class of real people on their phones, who reload, decline, fall silent and leave."""

import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from collections import Counter

import pytest
from accessibility import DESKTOP, PHONE, scrolls_sideways, serious_violations
from live import COMMAND
from locations import STORED
from pages import NASTY, exported, links_of, open_on_phone, reply
from playwright.sync_api import expect

from sociobus.agents.people.closing import end_closing_pages
from sociobus.broker.backends.local import free_port
from sociobus.simulations import Run, experimenter_link, seat_links

SURVEY = f"""
[[lobby.before]]
name = "age"
text = "How old are you?"
whole_number = [16, 99]

[[lobby.after]]
name = "plan"
text = "Did you have a plan?"
choices = ["yes", "no"]

[[lobby.after]]
name = "more"
text = "{NASTY}"
optional = true
"""


@pytest.fixture
def session(launch, tmp_path):
    def start(keys, *options):
        (tmp_path / "class.toml").write_text(f"report = false\n{keys}")
        return launch("run", tmp_path / "class.toml", *options)

    return start


def take_seat(browser, link):
    page = open_on_phone(browser, link)
    page.tap("#agree")
    return page


def check_usable(page):
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        assert (serious_violations(page), scrolls_sideways(page)) == ([], False)


def history(page):
    return page.locator("#postings li").all_inner_texts()


def test_the_partner_of_someone_who_left_is_told_and_sees_no_fallback_as_her_choice(session, browser, server):
    server.default = lambda body: {"reason": "A hunch.", "number": 10}
    ran = session(
        f"""study = "guessing"
        teams = 1
        targets = [33, 39]
        max_attempts = 3
        guess_range = [0, 14]
        lineup = [{{policy = "person"}}, {{policy = "person"}}, {{model = "fake"}}]
        models.fake = {{model = "fake", base_url = "{server.url}"}}
        lobby.grace = 6"""
    )
    stays, leaves = (take_seat(browser, links_of(ran)[seat]) for seat in ("t1-p1", "t1-p2"))
    reply(stays, "Attempt 1", 10)
    expect(stays.locator("#status")).to_contain_text("Waiting for Team 1, player 2")
    reply(leaves, "Attempt 1", 4)
    expect(leaves.locator("li.open")).to_contain_text("Attempt 2")
    leaves.close()
    reply(stays, "Attempt 2", 11)
    expect(stays.locator("#postings")).to_contain_text("Team 1, player 2 has left.")
    expect(stays.locator("#postings")).to_contain_text("so it ends here. The target was 33.")
    reply(stays, "Attempt 1", 14)
    expect(stays.locator("#closing")).to_be_visible()

    told = "player 2 has left (4 was counted instead)"
    assert [sum(text in line for line in history(stays)) for text in ("player 2 chose", told)] == [1, 1]
    assert (ran.wait(), ran.run.summary.problems) == (0, ["The person in seat t1-p2 dropped out."])
    assert [(item["solved"], item["abandoned"]) for item in ran.run.summary.items] == [(None, True)] * 2


def test_a_model_is_never_shown_a_fallback_as_someones_choice(session, server):
    server.default = lambda body: {"reason": "A hunch.", "number": 10}
    ran = session(
        f"""study = "guessing"
        teams = 1
        targets = [25]
        max_attempts = 2
        lineup = [{{policy = "person"}}, {{model = "fake"}}]
        models.fake = {{model = "fake", base_url = "{server.url}"}}"""
    )
    subprocess.run([*COMMAND, "sit", links_of(ran)["t1-p1"]], input="no\n", capture_output=True, text=True, check=True)
    assert (ran.wait(), ran.run.summary.problems) == (0, ["No person took seat t1-p1."])
    assert "Attempt 1: player 1 has left (10 was counted instead), you chose 10." in str(server.requests[-1])


def test_one_persons_way_from_a_long_consent_text_to_a_closing_page_that_outlasts_the_run(session, browser):
    port = free_port()
    keys = f"""study = "guessing"
        teams = 1
        targets = [40]
        max_attempts = 2
        lineup = [{{policy = "person"}}, {{policy = "clones"}}]
        lobby.consent = "{"Please read all of this. " * 300}"
        lobby.listen = "127.0.0.1:{port}"
        {SURVEY}"""
    ran = session(keys)
    shared = links_of(ran)["*"]
    unwilling = open_on_phone(browser, shared.rstrip("/") + "?participant==1%2B1")
    expect(unwilling.locator("#decline")).to_be_attached()
    expect(unwilling.locator("#consent")).to_contain_text("Please read")
    expect(unwilling.locator("h1")).to_be_in_viewport()
    expect(unwilling.locator("#agree")).not_to_be_in_viewport()
    check_usable(unwilling)
    unwilling.tap("#decline")
    expect(unwilling.locator("#status")).to_contain_text("You have declined")

    page = open_on_phone(browser, shared + "?participant=0042")
    expect(page.locator("#agree")).to_be_visible()
    for key in ("Tab", "Enter"):  # from here on, by keyboard alone
        page.keyboard.press(key)
    expect(page.locator("#survey-title")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("31")
    page.reload()
    expect(page.get_by_label("How old are you?")).to_have_value("31")
    check_usable(page)
    page.get_by_label("How old are you?").press("Enter")

    expect(page.locator("#text")).to_be_focused()
    expect(page.locator("#time")).to_have_text(re.compile(r"Time left: 1[23]:\d\d"))
    page.keyboard.type("3")
    page.reload()
    expect(page.locator("#text")).to_have_value("3")
    check_usable(page)
    page.dblclick("#reply button")
    expect(page.locator("li.open")).to_contain_text("Attempt 2")
    expect(page.locator("#reply button")).to_be_in_viewport()
    assert (page.inner_text("#error"), page.locator("li.mine").all_inner_texts()) == ("", ["3"])
    reply(page, "Attempt 2", 4)

    expect(page.locator("#postings li").last).to_contain_text("Your team is out of attempts. The target was 40.")
    expect(page.locator("#postings li").last).to_be_in_viewport()
    ran.until(lambda: "waiting for people to answer the closing questions" in ran.output)
    page.get_by_label("no", exact=True).check()
    page.get_by_label(NASTY).fill("=1+1")
    check_usable(page)
    page.tap("#continue")
    expect(page.locator("#closing")).to_be_in_viewport()
    code = page.inner_text("#code")
    assert ran.wait() == 0
    page.reload()
    expect(page.locator("#code")).to_have_text(code)
    expect(page.locator("#postings")).to_contain_text("The target was 40.")
    check_usable(page)
    columns = ("participant", "consent", "outcome", "completion_code", "before_age", "after_plan", "after_more")
    assert [[row[column] for column in columns] for row in exported(ran.run, "participants")] == [
        ["'=1+1", "FALSE", "declined", "", "", "", ""],
        ["0042", "TRUE", "done", code, "31", "no", "'=1+1"],
    ]
    assert links_of(session(keys))["*"].startswith(f"http://127.0.0.1:{port}/")  # the next class gets the port


def test_the_experimenter_sees_each_seat_and_gives_an_empty_and_an_abandoned_one_to_agents(session, browser):
    ran = session(
        """study = "guessing"
        teams = 1
        targets = [33]
        policy = "person"
        lobby = {dropout = "wait", agents = ["clones", "optimal"]}"""
    )
    stays, leaves = (take_seat(browser, f"{links_of(ran)[f't1-p{n}']}?participant={NASTY}{n}") for n in (1, 2))
    assert experimenter_link(ran.run) in ran.output and experimenter_link(ran.run) not in links_of(ran).values()
    desk = open_on_phone(browser, experimenter_link(ran.run))
    expect(desk.locator("td.state")).to_have_text(["waiting for the group"] * 2 + ["empty"])
    expect(desk.locator("td.id").first).to_have_text(f"{NASTY}1")
    assert desk.evaluate("document.getElementById('qr').decode().then(() => true)")
    check_usable(desk)

    def give(seat):
        desk.get_by_label(f"Agent for Team 1, player {seat}").select_option("optimal")
        desk.get_by_label(f"Give to agent: Team 1, player {seat}").click()

    give(3)
    reply(stays, "Attempt 1", 10)
    reply(leaves, "Attempt 1", 10)
    reply(stays, "Attempt 2", 10)
    leaves.tap("#leave")
    expect(desk.locator("td.state").nth(1)).to_have_text("left; the group waits")
    expect(desk.locator("td.progress").first).to_have_text("answered: 2")
    expect(stays.locator("#status")).to_contain_text("Waiting for Team 1, player 2 (away)")
    give(2)
    expect(stays.locator("#postings")).to_contain_text("an agent chose 12 for player 2, an agent chose 11 for player 3")
    expect(stays.locator("#closing")).to_be_visible()
    expect(desk.locator("td.code").first).to_have_text(stays.inner_text("#code"))
    assert ran.wait() == 0
    assert [row["agent"] for row in exported(ran.run, "guesses")] == ["", "", "optimal", "", "optimal", "optimal"]
    assert [(row["dropout"], row["agent"]) for row in exported(ran.run, "seats")] == [
        ("", ""),
        ("left", "optimal"),
        ("nobody_came", "optimal"),
    ]


def test_a_model_takes_the_seat_of_someone_who_leaves_a_discussion_and_is_named_as_an_agent(session, browser, server):
    decision = {"reason": "So.", "answer": "yes"}
    server.default = lambda body: decision if "Decision" in str(body) else {"text": "I like it."}
    ran = session(
        f"""study = "discussion"
        question = "Close the street?"
        choices = ["yes", "no"]
        network = {{kind = "complete", n = 2}}
        rounds = 1
        policy = "person"
        models.fake = {{model = "fake", base_url = "{server.url}"}}
        lobby = {{dropout = "agent", agents = ["fake"]}}"""
    )
    stays, leaves = (take_seat(browser, links_of(ran)[seat]) for seat in "01")
    reply(leaves, "What is your answer", 2)
    expect(leaves.locator("li.open")).to_contain_text("Round 1")
    leaves.tap("#leave")
    reply(stays, "What is your answer", 1)
    reply(stays, "Round 1", "Hello")
    expect(stays.locator("#postings")).to_contain_text("An agent in the seat of Person 1: I like it.")
    reply(stays, "What is your answer", 1)
    expect(stays.locator("#closing")).to_be_visible()
    assert ran.wait() == 0
    rows = [(row["policy"], row["position"], row["agent"]) for row in exported(ran.run, "positions")]
    assert rows[2:] == [("person", "no", ""), ("model", "yes", "fake")]


def test_ctrl_c_during_the_closing_questions_finishes_the_run_and_leaves_everyone_a_code(session, browser):
    ran = session(
        """study = "guessing"
        teams = 1
        targets = [20]
        policy = "person"
        players = 1
        target_range = [0, 20]
        lobby.after = [{name = "more", text = "Anything else?"}]"""
    )
    page = take_seat(browser, links_of(ran)["t1-p1"])
    reply(page, "Attempt 1", 20)
    ran.until(lambda: "waiting for people to answer the closing questions" in ran.output)
    ran.process.send_signal(signal.SIGINT)
    assert (ran.wait(), ran.run.summary.problems) == (0, [])
    (row,) = exported(ran.run, "participants")
    expect(page.locator("#code")).to_have_text(row["completion_code"])
    page.reload()
    expect(page.locator("#closing")).to_be_visible()


def test_a_class_game_of_an_earlier_release_resumes_with_its_people(launch, browser, tmp_path):
    shutil.unpack_archive(STORED / "v2-people-interrupted.zip", tmp_path / "old")
    path = tmp_path / "old/nodes/lobby/briefing.json"
    briefing = json.loads(path.read_text())
    briefing["content"]["port"] = free_port()
    path.write_text(json.dumps(briefing))
    old = Run(tmp_path / "old")
    waits = len(list(old.trace("ready")))
    ran = launch("resume", old.folder, out=old.folder)
    ran.until(lambda: len(list(old.trace("ready"))) > waits and is_served(seat_links(old)["t1-p1"]))
    page = open_on_phone(browser, seat_links(old)["t1-p1"])
    reply(page, "Attempt 3", 19)
    expect(page.locator("#closing")).to_be_visible()
    assert (ran.wait(), old.summary.items[0]["guesses"]) == (0, [[10, 4, 10], [11, 4, 11], [19, 4, 12]])
    assert [row["outcome"] for row in exported(old, "participants")] == ["done", "left"]


def is_served(link):
    try:
        return urllib.request.urlopen(link).status == 200
    except OSError:
        return False


SLOW_TO_DIE = """
import socket, sys, threading, time
listening = socket.create_server(("127.0.0.1", int(sys.argv[-1])))
memory = b"x" * 10**8
for _ in range(4):
    threading.Thread(target=time.sleep, args=[60]).start()
print(flush=True)
"""


def test_the_port_of_closing_pages_is_free_once_they_are_ended_though_a_thread_outlives_the_first():
    port = free_port()
    command = [sys.executable, f"-c{SLOW_TO_DIE}", "-m", "sociobus.agents.people.closing", str(port)]
    for _ in range(8):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            end_closing_pages(port)
            socket.create_server(("127.0.0.1", port)).close()
        assert process.returncode == -signal.SIGKILL


@pytest.mark.slow
@pytest.mark.timeout(480)
def test_thirty_seats_with_five_reloads_three_silent_people_and_two_who_decline(session, browser):
    ran = session(
        f"""study = "guessing"
        teams = 10
        targets = [30]
        max_attempts = 3
        policy = "person"
        lobby.dropout = "end"
        lobby.grace = 45
        {SURVEY}"""
    )
    shared = links_of(ran)["*"]
    pages = {}
    for number in range(32):
        page = open_on_phone(browser, f"{shared}?participant=s{number}")
        if number in (4, 17):
            page.tap("#decline")
            expect(page.locator("#status")).to_contain_text("You have declined")
            page.context.close()
            continue
        page.tap("#agree")
        page.get_by_label("How old are you?").fill(str(20 + number))
        page.tap("#continue")
        expect(page.locator("#survey")).to_be_hidden()
        pages[f"s{number}"] = page
    for number, page in enumerate(pages.values()):
        reply(page, "Attempt 1", number % 9)
    silent = {name: pages.pop(name) for name in ("s0", "s12", "s31")}
    for page in silent.values():
        expect(page.locator("li.open")).to_contain_text("Attempt 2")
        page.context.set_offline(True)
    for name in ("s1", "s5", "s9", "s20", "s29"):
        pages[name].reload()
    for page in pages.values():
        reply(page, "Attempt 2", 10)

    shown = {}
    for name, page in pages.items():
        page.get_by_label("yes", exact=True).check(timeout=120_000)
        page.tap("#continue")
        expect(page.locator("#closing")).to_be_visible()
        shown[name] = (page.inner_text("h1"), page.inner_text("#code"), history(page))
    assert ran.wait() == 0
    for page in silent.values():
        page.context.set_offline(False)
        expect(page.locator("#status")).to_contain_text("closed for too long")
        expect(page.locator("#closing")).to_be_hidden()

    people = {row["participant"]: row for row in exported(ran.run, "participants")}
    assert Counter(row["outcome"] for row in people.values()) == {"done": 27, "absent": 3, "declined": 2}
    assert {name for name, row in people.items() if row["outcome"] == "absent"} == silent.keys()
    assert len({code for _, code, _ in shown.values()}) == 27
    labels = {row["node"]: row["label"] for row in exported(ran.run, "seats")}
    responses, guesses = exported(ran.run, "responses"), exported(ran.run, "guesses")
    games = {row["team"]: row for row in exported(ran.run, "items")}
    assert Counter((game["solved"], game["abandoned"]) for game in games.values()) == {
        ("TRUE", "FALSE"): 7,
        ("", "TRUE"): 3,
    }
    for name, (label, code, lines) in shown.items():
        row = people[name]
        team, seat = re.findall(r"\d+", label)
        assert (labels[row["node"]], row["completion_code"]) == (label, code)
        assert (row["before_age"], row["after_plan"]) == (str(20 + int(name[1:])), "yes")
        replies = [one["text"] for one in responses if one["node"] == row["node"]]
        assert [line for line in lines if line.isdecimal()] == replies
        chosen = [
            (line[8], seat if who == "you" else who[-1], number)
            for line in lines
            for who, number in re.findall(r"(you|player \d) chose (\d+)", line)
        ]
        counted = [(one["attempt"], one["player"], one["guess"]) for one in guesses if one["team"] == team]
        is_whole = games[team]["abandoned"] == "FALSE"
        assert chosen == (counted if is_whole else counted[:3])
        assert ("Your team won" if is_whole else "cannot go on without") in lines[-1]
