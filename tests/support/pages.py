"""Serving the dashboard, and taking a person's seat in a browser."""

import contextlib
import csv
import os
import signal
import subprocess
import sys

from accessibility import PHONE
from playwright.sync_api import expect

from sociobus.simulations import export, seat_links

expect.set_options(timeout=60_000)

NASTY = "<script>document.title='hacked'</script><img src=x>"


def links_of(launched):
    launched.until(lambda: list(launched.run.trace("waiting")))
    return seat_links(launched.run)


def open_on_phone(browser, link):
    """Every question that the page puts in a dialog gets a yes."""
    page = browser.new_context(viewport=PHONE, has_touch=True).new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(link)
    return page


def arrive(browser, link):
    page = browser.new_context().new_page()
    page.goto(link)
    page.click("#agree")
    return page


def reply(page, question, text):
    expect(page.locator("li.open")).to_contain_text(question)
    page.fill("#text", str(text))
    page.press("#text", "Enter")


def exported(run, table):
    (path,) = [path for path in export(run) if path.stem == table]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def kill_the_lobby(launched, page):
    """Returns once the page has missed it and found it again."""
    launched.process.send_signal(signal.SIGSTOP)  # or the lobby might be back before anybody has looked
    os.kill(launched.run.info.nodes["lobby"].pid, signal.SIGKILL)
    expect(page.locator("#status")).to_contain_text("cannot be reached")
    launched.process.send_signal(signal.SIGCONT)
    expect(page.locator("#status")).to_have_text("")


@contextlib.contextmanager
def served(watched, *where, stop=signal.SIGTERM, **environment):
    """Yields the printed address."""
    command = [sys.executable, "-P", "-m", "sociobus.simulations.dashboard", str(watched.folder), *where]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, **pipes) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(stop)
        assert (process.communicate(timeout=60), process.returncode) == (("", ""), 0)
