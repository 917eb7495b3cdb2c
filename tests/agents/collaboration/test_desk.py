"""A person works with an agent on a phone, in a real browser and a real run."""

import csv
import re

import pytest
from accessibility import DESKTOP, scrolls_sideways, serious_violations
from collaborating import broken_promises, collaborator
from pages import NASTY, arrive, links_of
from playwright.sync_api import expect

from sociobus.simulations import export

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 844}
FAMILY = "my wife and I and two kids, no seafood"


def sit_down(launch, browser, agent, *settings):
    settings = [f"agent={agent}", "human=person", "report=false", *settings]
    ran = launch("run", "travel", *(f"--set={setting}" for setting in settings))
    page = arrive(browser, links_of(ran)[f"{agent}-human"])
    page.set_viewport_size(PHONE)
    expect(page.locator("#doing")).to_have_text("The agent is waiting for you.")
    return ran, page


def say(page, text):
    """Returns once the agent has done all that it does about it."""
    page.fill("#words", text)
    page.press("#words", "Enter")
    expect(page.locator("#lines .me").last).to_contain_text(text)
    expect(page.locator("#doing")).to_have_text("The agent is waiting for you.")


def expect_version(page, number):
    expect(page.locator("#version")).to_have_text(f"version {number}")
    expect(page.locator("#doing")).to_have_text("The agent is waiting for you.")


def assert_that_anyone_can_use(page):
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        assert (serious_violations(page), scrolls_sideways(page)) == ([], False)


def tap_twice(page, selector):
    """Two separate taps, with nothing heard from the lobby between them."""
    page.locator(selector).evaluate("button => { button.click(); button.click(); }")


def test_she_is_told_what_the_agent_understood_and_loses_no_work(launch, browser):
    ran, page = sit_down(launch, browser, "one-stage", "persona=edits", "tasks=2")
    editor = page.locator("#editor")
    expect(page.locator("#desk-time")).to_have_text("If nobody acts, the task ends in 30 minutes.")
    page.evaluate("window.firstLine = document.querySelector('#lines p')")
    say(page, FAMILY)
    expect(page.locator("#lines")).to_contain_text(
        'I understood: 2 people; stays that allow children under 10. I did not understand "no seafood", '
        'the number in "two kids"'
    )
    expect(page.locator("#words")).to_be_focused()
    assert page.evaluate("firstLine.isConnected")
    first_draft = editor.input_value()

    # What she has not sent outlasts a reload, and a draft that moves on under her.
    stay = re.search(r"Accommodation: .*", first_draft)[0]
    hers = first_draft.replace(stay, "Accommodation: Granny's", 1) + f"\nRemember the passports {NASTY}"
    editor.fill(hers)
    page.fill("#words", "We are 4")
    page.check("#rating [value='2']")
    page.reload()
    expect(editor).to_have_value(hers)
    expect(page.locator("#words")).to_have_value("We are 4")
    expect(page.locator("#rating [value='2']")).to_be_checked()
    tap_twice(page, "#send-words")
    expect_version(page, 2)
    expect(page.locator("#lines")).to_contain_text("I understood: 4 people, in place of 2 people.")
    expect(page.locator("#behind")).to_contain_text("Version 2 was saved while you were editing.")
    expect(editor).to_have_value(hers)
    assert_that_anyone_can_use(page)
    tap_twice(page, "#save")
    expect_version(page, 3)
    expect(editor).to_have_value(re.compile(r"Granny's.*For 4 people.*passports", re.DOTALL))
    saved = editor.input_value()

    # The agent keeps one line of hers and needs the other. She is warned, and takes it back by keyboard.
    say(page, "We smoke, and we are 9")
    expect(page.locator("#undone-text")).to_have_text("The agent's version 4 undid your changes in 1 line.")
    expect(page.locator("#undone-lines .old")).to_have_text("Removed: Accommodation: Granny's")
    expect(page.locator("#lines")).to_contain_text("In version 4 I replaced your changes in 1 line.")
    expect(editor).to_have_value(re.compile("passports"))
    page.click("#versions-label")
    page.get_by_text("Version 3, by you: 2 lines changed").click()
    expect(page.locator("[data-version='3'] .new").last).to_contain_text(NASTY)
    assert_that_anyone_can_use(page)
    page.press("#put-back", "Enter")
    expect_version(page, 5)
    expect(editor).to_have_value(re.compile(r"Granny's.*For 9 people.*passports", re.DOTALL))
    expect(page.locator("#undone")).to_be_hidden()
    expect(page.locator("#draft-label")).to_be_focused()
    restore = page.get_by_role("button", name="Restore version 3")
    restore.press("Enter")
    expect_version(page, 6)
    expect(editor).to_have_value(saved)
    expect(restore).to_be_focused()
    assert page.locator("#desk img").count() == 0

    # A second tap on Finish falls on the next task, and does nothing there.
    page.evaluate(
        "new MutationObserver(() => setTimeout(() => finish.click()))"
        ".observe(document.getElementById('title'), { childList: true })"
    )
    page.click("#finish")
    expect(page.locator("#title")).to_contain_text("Task 2")
    expect(page.locator("#title")).to_be_focused()
    expect(page.locator("#lines")).to_contain_text("Task 1 is over. You finished it.")
    say(page, "3")
    page.click("#finish")
    expect(page.locator("#code")).to_have_text(re.compile(r"\w"))
    assert (ran.wait(), broken_promises(ran.run)) == (0, [])
    assert [(item["progress"], item["dropped_out"], item["stand_in"]) for item in ran.run.summary.items] == [
        ([None, 2, None, None, None, None, None], False, None),
        ([None, None], False, None),
    ]
    events = next(path for path in export(ran.run) if path.stem == "events").read_text(encoding="utf-8-sig")
    acknowledged = [row["text"] for row in csv.DictReader(events.splitlines()) if row["action"] == "acknowledge"]
    assert "no seafood" in acknowledged[0]


def test_a_model_says_what_it_understood_and_one_who_may_not_edit_reads_versions_until_time_is_up(
    launch, browser, server
):
    def drafts_and_waits(body):
        is_a_step = body["response_format"]["json_schema"]["schema"]["title"] == "Step"
        return {"scratchpad": "", "action": {"name": "wait"}} if is_a_step else collaborator(body)

    server.default = drafts_and_waits
    model = ["model=fake", "models.fake.model=fake", f"models.fake.base_url={server.url}"]
    ran, page = sit_down(launch, browser, "selective", "tasks=1", "deadline=12", *model)
    say(page, FAMILY)
    expect(page.locator("#lines")).to_contain_text('I understood: 4 people. I did not understand "no seafood".')
    page.click("#versions-label")
    page.get_by_text("Version 1, by the agent").click()
    expect(page.locator("[data-version='1'] .new").first).to_have_text("Added: Day 1:")
    expect(page.locator("#work").get_by_role("button")).to_have_text(["Finish this task"])
    expect(page.locator("#editor")).not_to_be_editable()
    expect(page.locator("#desk-hurry")).to_contain_text("Time is nearly up.")
    expect(page.locator("#desk-time")).to_have_text(re.compile(r"ends in \d seconds?\."))
    expect(page.locator("#code")).to_have_text(re.compile(r"\w"))
    assert (ran.wait(), ran.run.summary.items[0]["ended_by"]) == (0, "deadline")
