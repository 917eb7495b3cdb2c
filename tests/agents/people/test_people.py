"""Real people in seats: real browsers, and a terminal."""

import re
import subprocess
import urllib.error
import urllib.request

import pytest
from live import COMMAND, write_chats
from pages import NASTY, arrive, exported, kill_the_lobby, links_of, reply
from playwright.sync_api import expect

from sociobus.broker.backends.local import free_port
from sociobus.simulations import InputError, run

expect.set_options(timeout=60_000)
WITH_TWO_AGENTS = ['--set=lineup=[{policy="person"}, {policy="optimal"}, {policy="optimal"}]', "--set=teams=1"]


def test_a_person_wins_a_game_with_two_agents_through_a_reload_and_a_killed_lobby(launch, browser):
    settings = ["--set=targets=[35]", f"--set=lobby.instructions=Hi {NASTY}"]
    ran = launch("run", "guessing", *WITH_TWO_AGENTS, *settings, "--hold")
    page = arrive(browser, links_of(ran)["t1-p1"])
    reply(page, "Attempt 1", 99)
    expect(page.locator("#error")).to_have_text("Give a whole number from 0 to 20.")
    reply(page, "Attempt 1", 10)
    expect(page.locator("li.open")).to_contain_text("Attempt 2")
    kill_the_lobby(ran, page)
    page.reload()
    expect(page.locator("ol")).to_contain_text(
        "you chose 10, player 2 chose 10, player 3 chose 10. The sum was too low."
    )
    assert (page.inner_text("#instructions"), page.locator("img").count()) == (f"Hi {NASTY}", 0)
    reply(page, "Attempt 2", 12)
    expect(page.locator("ol")).to_contain_text("Your team won this game.")
    ran.reach("holding").process.terminate()
    expect(page.locator("#status")).to_have_text("The session is over. Thank you.")
    assert (ran.wait(), ran.run.summary.items[0]["guesses"]) == (0, [[10, 10, 10], [12, 12, 11]])
    rows = exported(ran.run, "responses")
    assert [(row["node"], row["text"], float(row["seconds"]) > 0) for row in rows] == [
        ("t1-p1", n, True) for n in ("10", "12")
    ]


def test_a_team_starts_when_it_is_full_and_the_shared_link_leads_back_to_ones_seat(launch, browser):
    port = free_port()
    settings = ["policy=person", "teams=2", "targets=[30]", "sees=none", "report=false"]
    where = ["--listen", f"127.0.0.1:{port}", "--public-url", f"http://localhost:{port}"]
    ran = launch("run", "guessing", *(f"--set={setting}" for setting in settings), *where)
    shared = links_of(ran)["*"]
    assert shared.startswith(f"http://localhost:{port}/") and shared in ran.output
    pages = []
    for seat in (1, 2, 3):
        pages.append(page := arrive(browser, shared))
        expect(page.locator("h1")).to_have_text(f"Team 1, player {seat}")
        if seat < 3:
            expect(page.locator("#status")).to_contain_text(f"Waiting for {3 - seat} more")
    pages[0].goto(shared)
    for page, number in zip(pages, (1, 14, 15), strict=True):
        reply(page, "Attempt 1", number)
    expect(pages[0].locator("#postings")).to_contain_text("Attempt 1: you chose 1. The sum was right.")
    expect(pages[0].locator("#closing")).to_be_visible()
    assert ("14" in pages[0].inner_text("#postings"), ran.run.status) == (False, "running")
    for path in ("", "guess/", "guess/state", f"{shared.split('/')[-2]}/../run.json"):
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.urlopen(f"http://127.0.0.1:{port}/{path}")


@pytest.mark.slow
def test_leaving_is_a_recorded_dropout_and_nobody_waits_for_that_seat_again(launch, browser):
    settings = ["targets=[21, 39]", "max_attempts=3", "lobby.grace=8", "report=false"]
    ran = launch("run", "guessing", *WITH_TWO_AGENTS, *(f"--set={setting}" for setting in settings))
    page = arrive(browser, links_of(ran)["t1-p1"])
    reply(page, "Attempt 1", 20)
    expect(page.locator("li.open")).to_contain_text("Attempt 2")
    page.close()
    assert (ran.wait(), ran.run.summary.problems) == (0, ["The person in seat t1-p1 dropped out."])
    assert ran.run.summary.details["fallbacks"] == {"left": 5}


def test_a_run_ends_only_once_the_lobby_has_the_last_games_outcome(launch):
    ran = launch("run", "guessing", *WITH_TWO_AGENTS, "--set=targets=[30]", "--set=report=false")
    sat = subprocess.run([*COMMAND, "sit", links_of(ran)["t1-p1"]], input="yes\n10\n", capture_output=True, text=True)
    assert (sat.returncode, "Your team won this game." in sat.stdout, ran.wait()) == (0, True, 0)
    last = [(message.sender, message.kind) for message in ran.run.trace("show", "response", "result")][-3:]
    assert last == [("t1-p1", "show"), ("lobby", "response"), ("t1-referee", "result")]


def test_a_person_answers_their_assistant_and_the_questions_around_that_in_the_terminal(launch, tmp_path):
    chats = write_chats(tmp_path / "chats.csv", [("Ann", "Bob", "Nice day.")])
    settings = [
        "seats.bob.policy=person",
        "report=false",
        'lobby.before=[{name="age", text="Your age?", whole_number=[18, 99]}]',
        'lobby.after=[{name="fun", text="Fun?", choices=["yes", "no"]}]',
    ]
    ran = launch("ask", chats, "--as", "Ann", "Where is the key?", *(f"--set={setting}" for setting in settings))
    link = links_of(ran)["bob"] + "?participant=007"
    typed = "yes\n7\n70\nIn the teapot.\nno\n"
    sat = subprocess.run([*COMMAND, "sit", link], input=typed, capture_output=True, text=True)
    assert (sat.returncode, "Your assistant asks: Where is the key" in sat.stdout) == (0, True), sat.stderr
    assert (ran.wait(), ran.run.summary.items[0]["answer"]) == (0, "Bob: In the teapot.")
    (row,) = exported(ran.run, "participants")
    assert (row["participant"], row["before_age"], row["after_fun"], row["outcome"]) == ("007", "70", "no", "done")
    assert f"Your completion code is {row['completion_code']}" in sat.stdout


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"listen": "0.0.0.0:8080"}, "needs --public-url"),
        ({"listen": "127.0.0.1:http"}, "HOST:PORT"),
        ({"settings": {"policy": "person", "lobby.agents": ["optimum"]}}, "they are adaptive, clones, optimal"),
        ({"settings": {"lobby.before": [{"name": "age", "text": "Age?"}] * 2}}, "two questions have the name 'age'"),
        ({"settings": {"seats.t1-referee.policy": "person"}}, "cannot take the role 'referee'"),
    ],
)
def test_a_lobby_that_could_not_work_is_refused(tmp_path, options, named):
    with pytest.raises(InputError, match=re.escape(named)):
        run("guessing", **{"settings": {"policy": "person"}} | options, out=tmp_path / "run")
