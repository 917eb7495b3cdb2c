"""The dashboard's page: real runs, its own process, and a real browser."""

import json
import os
import re
import signal
from urllib.parse import urlsplit

import psutil
import pytest
from accessibility import DESKTOP, PHONE, scrolls_sideways, serious_violations
from live import Client, until
from pages import served
from playwright.sync_api import expect

from sociobus.simulations import Run, invite, run

NASTY = '<script>document.title="hacked"</script><img src="x" onerror="document.title=1"> what is the padlock code?'

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    """A page that fails its test if it raises an error, breaks its policy or asks another host for anything."""
    opened, problems, hosts = browser.new_page(viewport={"width": 1440, "height": 900}), [], set()
    opened.on("pageerror", lambda error: problems.append(error))
    opened.on("console", lambda said: "Content Security" in said.text and problems.append(said.text))
    opened.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield opened
    browser.close()
    assert (problems, hosts) == ([], {"127.0.0.1"})


@pytest.fixture
def phone(page):
    page.set_viewport_size(PHONE)
    return page


def talk(watched):
    return [message for message in watched.trace() if message.topic.split("/")[2] in ("in", "log")]


def expect_listed(page, messages):
    expect(page.locator("#matches")).to_have_text(f"{len(messages):,}")


def expect_caught_up(page, watched, text=""):
    """A live trace may still grow, so it is read again each time."""
    until(lambda: page.inner_text("#matches") == f"{sum(text in str(m.body) for m in talk(watched)):,}")


def slide(page, position):
    until(lambda: int(page.get_attribute("#slider", "max")) >= max(position, 1))
    page.fill("#slider", str(position))


def look_out_for(page, selector):
    """For what shows only for a moment. Returns a function that waits until it has."""
    lookout = page.evaluate_handle(
        """(selector) => {
            const lookout = { seen: false };
            new MutationObserver(() => (lookout.seen ||= document.querySelector(selector) !== null))
                .observe(document.body, { subtree: true, childList: true, attributes: true });
            return lookout;
        }""",
        selector,
    )
    return lambda: until(lambda: lookout.evaluate("(lookout) => lookout.seen"))


def ports_reached(watched):
    """By the dashboard of this run."""
    words = {"sociobus.simulations.dashboard", str(watched.folder)}
    [dashboard] = [found for found in psutil.process_iter(["cmdline"]) if words <= set(found.info["cmdline"] or ())]
    return {connection.raddr.port for connection in dashboard.net_connections() if connection.raddr}


def pixels_on_the_graph(page, colour):
    return page.evaluate(
        """([red, green, blue]) => {
            const canvas = document.getElementById("network");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const starts = (value, at) => value === red && data[at + 1] === green && data[at + 2] === blue;
            return data.filter(starts).length;
        }""",
        list(bytes.fromhex(colour)),
    )


def text_at_once_as(page, viewer):
    """All the page's text, hidden or not, before it has had another frame to catch up in."""
    return page.evaluate(
        """(viewer) => {
            const select = document.getElementById("viewer");
            select.value = viewer;
            select.dispatchEvent(new Event("change"));
            return document.body.textContent;
        }""",
        viewer,
    )


def ask(page, person, text):
    page.select_option("#person", person)
    page.fill("#wording", text)
    page.press("#wording", "Enter")


@pytest.mark.slow
def test_a_live_run_moves_pauses_and_takes_questions(launch, broker, page):
    launched = launch("run", "--hold", "--pace", "0.03", "--set", "report=false", "--broker", broker)
    launched.until(lambda: launched.run.status)
    # With a clock that stands still, the page goes by the server's, so a rate does not fade before a slow frame.
    page.add_init_script("Date.now = () => 0")
    with served(launched.run) as address:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("holding")
        expect_caught_up(page, launched.run)
        before = talk(launched.run)
        expect(page.locator("#graph")).to_have_attribute("data-flights", "0")
        has_moved = look_out_for(page, "#graph:not([data-flights='0'])")
        has_had_a_rate = look_out_for(page, "[data-topic=in] .rate:not(:empty)")
        ask(page, "maya", "Which code opens the boathouse padlock?")
        assert has_moved() and has_had_a_rate()
        expect(page.locator("#reply")).to_contain_text("4719")
        expect(page.locator("#study .lead")).to_have_text("Which code opens the boathouse padlock?")
        expect(page.locator("#study .answer")).to_contain_text("4719")
        expect(page.locator("#legend")).to_contain_text("observer 1")
        expect_caught_up(page, launched.run)
        assert len(talk(launched.run)) > len(before)

        page.click("#play")
        launched.until(lambda: launched.run.info.nodes["lena"].pid)
        os.kill(launched.run.info.nodes["lena"].pid, signal.SIGKILL)
        launched.until(lambda: [m.sender for m in launched.run.trace("ready")].count("lena") == 2)
        expect(page.locator("#position")).not_to_have_text(re.compile(r" (\S+) of \1$"))
        page.click("#latest")
        expect(page.locator("#position")).to_have_text(re.compile(r" (\S+) of \1$"))
        lost = next(number for number, message in enumerate(launched.run.trace(), 1) if message.kind == "lost")
        slide(page, lost)
        expect(page.locator("#legend")).to_contain_text("down 1")
        ask(page, "lena", "When is choir rehearsal?")
        expect(page.locator("#reply")).to_contain_text("Wednesday")
        expect(page.locator("#legend")).to_contain_text("observer 1")
        assert launched.run.info.broker.port not in ports_reached(launched.run)  # or the broker's end would reset it

        launched.process.send_signal(signal.SIGINT)
        expect(page.locator("#status")).to_have_text("finished")
        expect(page.locator("#question")).to_be_hidden()
    expect(page.locator("#status")).to_have_text("offline")


def test_what_a_guest_sends_is_only_ever_text(launch, page):
    launched = launch("run", "--hold", "--set", "report=false").reach("holding")
    with served(launched.run) as address:
        page.goto(address)
        expect(page.locator("#status")).to_have_text("holding")
        login = invite(launched.run, "constructor", ["maya-agent"])
        with Client(login, login["inbox"]) as guest:
            for kind in ("<b>kind", "request", "plan", "__proto__"):
                odd = {"kind": kind, "body": {"slots": 7}, "conversation": "<i>", "id": "loop", "cause": "loop"}
                guest.publish(login["outboxes"]["maya-agent"], odd)
            guest.publish(login["outboxes"]["maya-agent"], {"kind": "question", "body": {"text": NASTY}})
            guest.next()
        expect(page.locator("#legend")).to_contain_text("guest 1")
        expect(page.locator("#study .lead")).to_have_text(NASTY)
        expect(page.locator("#study .answer")).to_be_visible()
        page.fill("#search", "<script>")
        expect_caught_up(page, launched.run, "<script>")
        page.locator("#feed").evaluate("feed => feed.scrollTo(0, 0)")
        page.locator(".message", has_text="constructor → maya-agent").click()
        expect(page.locator("#detail pre")).to_contain_text(json.dumps(NASTY))
        expect(page.locator("#detail .chain")).to_contain_text(NASTY)
        assert (page.locator("body script, img").count(), page.title()) == (0, "run0 · sociobus")


def test_the_feed_is_searched_to_the_bodies_and_a_message_opens_with_its_causes(ended, address, page):
    page.goto(address)
    expect_listed(page, messages := talk(ended))
    page.click("[data-topic='in/maya'] .level")
    expect_listed(page, inbox := [message for message in messages if message.to == "maya"])
    expect(page.locator("[data-topic='in/maya'] .total")).to_have_text(str(len(inbox)))
    page.click("#topic")
    page.fill("#search", "FERRYMAN")
    expect_listed(page, found := [message for message in messages if "ferryman" in str(message.body).lower()])
    assert "tell" in {message.kind for message in found}  # whose line in the feed has none of its text
    deepest = next(message for message in found if message.kind == "findings")
    slide(page, list(ended.trace()).index(deepest) + 1)
    expect_listed(page, found[: found.index(deepest) + 1])
    page.locator(".message").last.click()
    by_id, chain = {message.id: message for message in messages}, [deepest]
    while chain[0].cause:
        chain.insert(0, by_id[chain[0].cause])
    assert len(chain) > 3
    expect(page.locator(".chain b")).to_have_text([message.kind for message in chain])


def test_viewing_as_a_node_shows_only_what_it_could_know(ended, address, page):
    page.goto(address)
    expect(page.locator("#study .slot").first).to_be_visible()
    page.select_option("#viewer", "maya")
    own = [message for message in talk(ended) if "maya" in (message.sender, message.to)]
    expect_listed(page, own)
    neighbours = {node for edge in ended.world.edges if "maya" in edge for node in edge}
    expect(page.locator("#network")).to_have_attribute("aria-label", re.compile(f"^{len(neighbours)} nodes"))
    expect(page.locator("#study .answer")).to_be_visible()
    expect(page.locator("#study .slot")).to_have_count(0)
    expect(page.locator("[data-topic='log'] .total")).to_have_text(str(sum(message.to is None for message in own)))
    page.fill("#search", "Ferryman")
    expect_listed(page, [])
    page.fill("#search", "")
    page.select_option("#viewer", "tom-agent")
    page.click("[data-topic='in/tom-agent'] .level")
    expect_listed(page, [message for message in talk(ended) if message.to == "tom-agent"])
    page.locator(".message", has_text="request").last.click()
    expect(page.locator("#detail")).to_contain_text("hidden from tom-agent")
    expect(page.locator(".chain li")).to_have_count(1)
    page.click("#topic")
    page.click("#viewing button")
    expect_listed(page, talk(ended))


def test_a_right_answer_shows_the_slots_and_the_arrows_that_it_rests_on(ended, address, phone):
    [item] = [item for item in ended.summary.items if item["asker"] == "Lena"]
    last_plan = [plan for plan in ended.trace("plan") if (plan.sender, plan.body["depth"]) == ("lena-agent", 0)][-1]
    assert (item["score"], [slot["solved"] for slot in last_plan.body["slots"]]) == (1, [False, False])
    phone.goto(address)
    expect_listed(phone, talk(ended))
    phone.fill("#search", "choir rehearsal, and")
    phone.locator(".message").last.click()
    expect(phone.locator("#study .lead")).to_contain_text("choir")
    expect(phone.locator("#study .slot .chip")).to_have_text(["in the answer"] * 2)
    expect(phone.locator("#study .slot").last).to_contain_text("Ferryman")
    # Tom's assistant asked Sam's too, whose lines the answer does not use.
    outcomes = ["answered", "found", "found", "found", "leads, not used", "found", "found", "found"]
    expect(phone.locator("#study .tree .chip")).to_have_text(outcomes)
    until(lambda: pixels_on_the_graph(phone, "0b7a53") > 100)

    phone.select_option("#viewer", "noor-agent")  # which never learns the answer
    phone.locator("#search").clear()
    phone.locator(".message", has_text="noor-agent → sam-agent").last.click()
    expect(phone.locator("#study .slot .chip")).to_have_text(["has leads"] * 2)


@pytest.mark.slow
def test_an_answer_leaves_the_screen_with_the_one_who_asked(launch, phone):
    launched = launch("run", "--hold", "--set", "report=false").reach("holding")
    with served(launched.run) as address:
        phone.goto(address)
        ask(phone, "maya", "What flavour is the birthday cake?")
        expect(phone.locator("#reply")).to_contain_text("poppy seed")
        expect(phone.locator("#study .answer")).to_contain_text("poppy seed")
        phone.locator(".message", has_text="maya-agent → maya").last.click()
        expect(phone.locator("#detail pre")).to_contain_text("poppy seed")
        assert (serious_violations(phone), scrolls_sideways(phone)) == ([], False)

        assert re.findall("poppy|flavour", text_at_once_as(phone, "diego")) == []
        expect(phone.locator("#reply")).to_be_hidden()
        expect(phone.locator("#person option")).to_have_text(["diego"])
        expect(phone.locator("#position")).to_contain_text("seen")
        phone.select_option("#viewer", "diego-agent")
        expect(phone.locator("#question")).to_be_hidden()
        phone.select_option("#viewer", "maya")
        expect(phone.locator("#reply")).to_contain_text("poppy seed")
        slide(phone, 1)
        expect(phone.locator("#reply")).to_be_hidden()


def test_the_feed_is_filtered_by_kind(ended, address, phone):
    phone.goto(address)
    expect(phone.locator("#kind option")).to_have_text(["all kinds", *sorted({said.kind for said in talk(ended)})])
    phone.select_option("#kind", "question")
    expect(phone.locator(".message b")).to_have_text(["question"] * 3)
    phone.fill("#search", "padlock")
    expect(phone.locator(".message .gist")).to_have_text(["What is the code for the boathouse padlock?"])
    phone.locator("#search").clear()
    phone.select_option("#kind", "")
    phone.select_option("#viewer", "diego")
    known = {said.kind for said in talk(ended) if "diego" in (said.sender, said.to)}
    expect(phone.locator("#kind option")).to_have_text(["all kinds", *sorted(known)])
    phone.check("#signals")
    phone.select_option("#kind", "ready")
    expect(phone.locator(".message .ends")).to_have_text(["diego → status"])


def test_the_keyboard_reaches_everything_and_keeps_its_place(ended, address, page):
    page.set_viewport_size(DESKTOP)
    page.goto(address)
    expect_listed(page, messages := talk(ended))
    expect(page.locator("#study .lead")).to_be_visible()
    stops = []
    while "topics" not in stops and len(stops) < 40:
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.closest('[id]').id"))
    assert {"viewer", "stage", "play", "slider", "study", "kind", "search", "topics"} <= set(stops)
    assert stops.count("feed") == 1

    page.focus("#feed")
    for key in ("Home", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail .address").first).to_have_text(messages[1].topic)
    expect(page.locator("#detail .scrolls")).to_be_focused()
    assert serious_violations(page) == []
    page.keyboard.press("Escape")
    expect(page.locator("#feed")).to_be_focused()
    page.keyboard.press("End")
    expect(page.locator(".message.active")).to_have_attribute("aria-posinset", str(len(messages)))
    expect(page.locator(".message.active")).to_be_in_viewport()

    page.get_by_role("button", name="Previous question").press("Enter")
    expect(page.locator("#study")).to_contain_text("Question 2 of 3")
    expect(page.get_by_role("button", name="Previous question")).to_be_focused()
    fold = page.get_by_role("button", name="Unfold log")
    fold.press("Enter")
    expect(fold).to_have_attribute("aria-expanded", "true")
    expect(fold).to_be_focused()
    page.press("#stage", "+")
    expect(page.locator("#stage")).to_have_class("zoomed")


def test_a_finished_run_is_replayed_from_any_moment(ended, address, page):
    page.goto(address)
    expect(page.locator("#status")).to_have_text("finished")
    expect(page.locator("#play")).to_have_text("Replay")
    expect(page.locator("#question")).to_be_hidden()
    kinds = [message.kind for message in ended.trace()]
    slide(page, 0)
    expect_listed(page, [])
    expect(page.locator("#network")).to_have_attribute("aria-label", "16 nodes: 16 starting")
    expect(page.locator("#study")).to_contain_text("No question yet.")
    slide(page, kinds.index("plan") + 1)
    expect(page.locator(".message", has_text="→ log")).to_have_count(1)
    page.locator(".message", has_text="→ log").click()  # the panel then shows this plan's question, not the latest
    expect(page.locator("#study .slot .chip").first).to_have_text("open")
    expect(page.locator("#study .answer")).to_have_count(0)
    page.select_option("#speed", "100")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Replay")
    expect_listed(page, talk(ended))
    expect(page.locator("#study .answer")).to_be_visible()


@pytest.mark.slow
def test_sums_close_on_a_target_that_a_player_cannot_see(tmp_path, page):
    games = run("guessing", {"report": False, "teams": 2, "games": 2}, out=tmp_path / "games")
    item = next(item for item in games.summary.items if (item["team"], item["game"]) == (2, 2))
    sums = f"Sums: {', '.join(str(sum(guesses)) for guesses in item['guesses'])}"
    with served(games) as address:
        page.goto(address)
        page.locator(".tiles button", has_text="t2-g2").click()
        expect(page.locator("#study svg[role=img]")).to_have_attribute("aria-label", sums)
        expect(page.locator("#study .target")).to_have_text(f"target {item['target']}")
        page.select_option("#viewer", "t2-p1")
        expect(page.locator("#study")).to_contain_text("not told the target")
        expect(page.locator("#study svg[role=img]")).to_have_attribute("aria-label", sums)
        expect(page.locator("#study .target")).to_have_count(0)


def test_an_unknown_study_with_a_damaged_trace_is_shown_without_a_panel(ended, tmp_path, page):
    theirs, info = Run(tmp_path), ended.info
    theirs.save(ended.world)
    theirs.save(info.model_copy(update={"status": "running", "scenario": info.scenario | {"study": "theirs"}}))
    (tmp_path / "trace.jsonl").write_bytes(b"damaged\n" + (ended.folder / "trace.jsonl").read_bytes() + b'{"torn')
    with served(theirs) as address:
        page.goto(address)
        expect_listed(page, talk(ended))
        expect(page.locator("#status")).to_have_text("stopped")
        expect(page.locator("#trouble")).to_contain_text("left out: 1")
        expect(page.locator("#study")).to_be_hidden()
