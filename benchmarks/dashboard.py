"""How the dashboard holds up under a long trace, made by repeating a finished run's messages.

python benchmarks/dashboard.py RUN [MESSAGES]
"""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from sociobus.simulations import Run

SECONDS, LIVE_RATE, TRIES = 5, 2000, 5

FRAMES = """(seconds) => new Promise((resolve) => {
  const times = [];
  const frame = (now) => {
    times.push(now);
    if (now - times[0] < seconds * 1000) requestAnimationFrame(frame);
    else resolve(times.slice(1).map((time, at) => time - times[at]));
  };
  requestAnimationFrame(frame);
})"""

# The panes take turns, so it takes eight frames to be sure that each has been drawn.
CHANGE = """async ([id, value]) => {
  const [control, began] = [document.getElementById(id), performance.now()];
  control.value = value;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
  for (let frame = 0; frame < 8; frame++) await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def repeated(source):
    """Trace lines without end. Each lap has its own ids and conversations."""
    messages = [message.model_dump() for message in source.trace()]
    talk = [message for message in messages if message["seq"] is not None]
    length = talk[-1]["time"] - talk[0]["time"]
    for lap in itertools.count():
        for message in talk if lap else messages[: messages.index(talk[-1]) + 1]:
            renamed = {key: f"{lap}-{message[key]}" for key in ("id", "cause", "conversation") if message[key]}
            yield message | renamed | {"time": message["time"] + lap * length}


def append(trace, messages):
    with trace.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(m, separators=(",", ":"), ensure_ascii=False) + "\n" for m in messages)


def stream(trace, messages):
    began = time.monotonic()
    for step in range(1, 20 * SECONDS + 1):
        append(trace, (message | {"time": time.time()} for message in itertools.islice(messages, LIVE_RATE // 20)))
        time.sleep(max(began + step / 20 - time.monotonic(), 0))


def frames(page):
    gaps = page.evaluate(FRAMES, SECONDS)
    return f"{1000 / statistics.mean(gaps):.0f} frames a second, longest {max(gaps):.0f} ms"


def changes(page, control, values):
    times = [page.evaluate(CHANGE, [control, value]) for value in values]
    return f"median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms"


def measure(page, address, began, run, messages, count):
    def reach(total):
        page.locator("#position", has_text=f"{total:,} of {total:,}").wait_for()

    page.goto(address)
    reach(count)
    yield "From starting the process to a page that has caught up", f"{time.monotonic() - began:.1f} s"
    began = time.monotonic()
    page.reload()
    reach(count)
    yield "A later page catches up", f"{time.monotonic() - began:.1f} s"
    sizes = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.transferSize)")
    yield "Sent to that page", f"{sum(sizes) / 1e6:.0f} MB"
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stream, run.folder / "trace.jsonl", messages)
        yield f"Following {LIVE_RATE:,} new messages a second", frames(page)
    reach(count + LIVE_RATE * SECONDS)
    yield "Moving the slider back", changes(page, "slider", [count - 1000 * n for n in range(1, TRIES + 1)])
    page.select_option("#speed", "1000")
    page.click("#play")
    yield "Replaying 1,000 messages a second", frames(page)
    page.click("#latest")
    senders = list(dict.fromkeys(message["from"] for message in itertools.islice(messages, 1000)))
    yield "Changing the viewer", changes(page, "viewer", [*senders[: TRIES - 1], ""])
    began = time.monotonic()
    page.fill("#search", "wedding")
    page.locator("#matches", has_not_text="so far").wait_for()
    yield "Searching every body", f"{time.monotonic() - began:.1f} s"
    yield "The page's JavaScript heap", f"{page.evaluate('performance.memory.usedJSHeapSize') / 1e6:.0f} MB"


def main(folder: str, count: int = 100_000) -> None:
    source = Run(folder)
    with tempfile.TemporaryDirectory() as copy, sync_playwright() as playwright, Run(copy).lock():
        run, messages, trace = Run(copy), repeated(source), Path(copy, "trace.jsonl")
        run.save(source.world)
        run.save(source.info.model_copy(update={"status": "running"}))
        append(trace, itertools.islice(messages, count))
        print(f"{len(run.info.nodes) - 1} nodes, {count:,} messages, {trace.stat().st_size / 1e6:.0f} MB of trace")
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-precise-memory-info"])
        page, began = browser.new_page(viewport={"width": 1440, "height": 900}), time.monotonic()
        page.set_default_timeout(300_000)
        command = [sys.executable, "-P", "-m", "sociobus.simulations.dashboard", copy]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                for what, figure in measure(page, server.stdout.readline().split()[-1], began, run, messages, count):
                    print(f"| {what} | {figure} |", flush=True)
                print(f"| The process's memory (RSS) | {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB |")
                print(f"Load average: {psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
