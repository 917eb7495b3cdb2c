"""A run in the terminal: its messages as they flow, or progress when there are too many, and then its results."""

import os
import re
import time
import zlib

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table as RichTable
from rich.text import Text

from ...agents.model import Completion, Prompt
from ...agents.model.messages import ChatRequest, ChatResponse, Endpoint, ModelCall
from ...agents.model.reranking import Relevances, Rerank
from ...agents.model.vectors import Embed, EmbeddingCall, EmbeddingRequest, Vectors
from ...agents.notes import RoundNotice
from ...broker.topics import parse_topic
from ..launch.launcher import Watcher
from ..launch.lobby import ANY_SEAT, experimenter_link, seat_links
from ..registry import study_named
from ..results.problems import describe_note
from ..results.usage import Usage
from ..run_folder import REPORT_FILE, Run
from ..run_formats import RunInfo, Summary, Traced
from ..scores import Table

# A larger run shows a progress bar in place of its messages.
_MOST_NODES_FOR_FEED = 40
_MOST_ITEMS_FOR_FEED = 12
_WIDEST_NAME = 16
_LONGEST_TEXT = 400
_MOST_PROBLEMS = 5
_WIDTH_WHEN_PIPED = 160
_SECONDS_BETWEEN_REPEATS = 10.0
_NODE_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_KINDS_LEFT_OUT = (RoundNotice.kind, Rerank.kind, Relevances.kind, Embed.kind, EmbeddingRequest.kind, Vectors.kind)
_OPENAI_URL = "https://api.openai.com/v1"  # where its SDK goes when given no address


def harmless(text: str) -> str:
    """The text with a replacement mark for each character that a terminal would obey."""
    return _CONTROL_CHARACTER.sub("\ufffd", text)


def literal(text: str, style: str = "") -> Text:
    """A user's or a model's text, to print as it is: neither markup nor control characters in it take effect."""
    return Text(harmless(text), style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Whoever was reading, such as `head`, has seen enough. The run goes on."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def new_console(stderr: bool = False) -> Console:
    """A console on standard output, or standard error, that interprets no markup and outlives a closed pipe."""
    console = _Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    return console


def progress_bar(console: Console) -> Progress:
    """A bar that disappears when it stops, and that shows only in a terminal."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal)


def print_table(console: Console, table: Table) -> None:
    """Print a table under its name, with the first column to the left and the others to the right."""
    shown = RichTable(
        title=literal(table.name.replace("_", " ").capitalize()),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )
    for position, column in enumerate(table.columns):
        heading = literal(column.replace("_", " "))
        shown.add_column(heading, justify="right" if position else "left", overflow="fold")
    for row in table.rows:
        cells = [literal(str(row.get(column, ""))) for column in table.columns]
        shown.add_row(*cells)
    console.print()
    console.print(shown)


class Terminal(Watcher):
    """Prints a run as it goes. Making one prints the opening lines: the run's size, and where text is sent."""

    def __init__(self, run: Run, info: RunInfo) -> None:
        self._run = run
        self._study = study_named(info.scenario["study"])
        self._console = new_console()
        self._errors = new_console(stderr=True)
        self._item_count = len(run.world.items)
        self._shows_feed = len(info.nodes) <= _MOST_NODES_FOR_FEED and self._item_count <= _MOST_ITEMS_FOR_FEED
        self._name_width = min(max(map(len, info.nodes)), _WIDEST_NAME)
        self._bar = progress_bar(self._console)
        self._bar_task = self._bar.add_task("")
        self._progress_printed_at = time.monotonic()
        self._notices_printed_at: dict[str, float] = {}
        self._endpoints = {node: Endpoint.model_validate(model["endpoint"]) for node, model in info.models.items()}
        self._usage = Usage()
        """Of the calls that this launch has made. Replies from a cache cost nothing."""
        self._print_opening(info)

    def links(self) -> None:
        """Print the links at which real people take their seats."""
        for name, link in seat_links(self._run).items():
            seat = "any free seat" if name == ANY_SEAT else name
            self._console.print(f"Link for {seat}: {link}", soft_wrap=True)
        if link := experimenter_link(self._run):
            self._console.print(f"Your own page, with the seats and a QR code: {link}", soft_wrap=True)

    def notice(self, text: str) -> None:
        """Print a warning, unless the same one was printed a moment ago."""
        now = time.monotonic()
        printed_at = self._notices_printed_at.get(text)
        if printed_at is None or now - printed_at >= _SECONDS_BETWEEN_REPEATS:
            self._notices_printed_at[text] = now
            self._errors.print(literal(text, "yellow"), soft_wrap=True)

    def message(self, message: Traced) -> None:
        """Print a message as one line of the feed, if the run is small enough to have one. A problem always shows."""
        self._count_call(message)
        problem = describe_note(message)
        if problem:
            self.notice(problem)
        if not self._shows_feed:
            return
        text = self._describe(message)
        if text is None:
            return
        one_line = " ".join(str(text)[:_LONGEST_TEXT].split())
        line = Text.assemble(self._node_name(message.sender), " > ", self._node_name(message.to or "log"), " ")
        line += literal(f"{message.kind:<9} ", "dim") + literal(one_line)
        self._console.print(line, no_wrap=True, overflow="ellipsis")

    def progress(self, ready: int, nodes: int, items: int) -> None:
        """Where there is no feed, show how many nodes are ready, and then how many items have ended."""
        if self._shows_feed:
            return
        if ready < nodes and not items:
            self._show_progress("nodes ready", ready, nodes)
        else:
            self._show_progress(
                f"items. {self._spent_so_far()}" if self._usage.prompts else "items", items, self._item_count
            )

    def close(self) -> None:
        """Remove the progress bar."""
        if self._bar.live.is_started:
            self._bar.stop()

    def results(self, summary: Summary) -> None:
        """Print the study's own results, its main metrics, and the first few problems."""
        self.close()
        self._study.show(self._run, summary, self._console)
        self._console.print()
        self._console.print(self._metrics_table(summary))
        self.problems(summary)

    def problems(self, summary: Summary) -> None:
        """Print the first few problems."""
        self.close()
        for problem in summary.problems[:_MOST_PROBLEMS]:
            self._errors.print(literal(problem, "yellow"), soft_wrap=True)
        if len(summary.problems) > _MOST_PROBLEMS:
            self._errors.print(f"{len(summary.problems) - _MOST_PROBLEMS} more problems are in summary.json.")

    def ending(self, info: RunInfo) -> None:
        """Print how the run ended, and where to look or what to do next."""
        self.close()
        if info.status == "finished":
            where = self._run.folder / REPORT_FILE if info.scenario["report"] else self._run.folder
            self._console.print(f"Finished in {info.seconds:.1f} s: {where}", soft_wrap=True)
            seconds = info.scenario.get("lobby", {}).get("closing_seconds")
            if seconds and experimenter_link(self._run):
                self._console.print(f"A background process serves the closing pages for {seconds / 60:g} minutes.")
        elif info.status == "failed" and info.reason:
            advice = f"Failed. The messages are kept. Once the study is mended: sociobus resume {self._run.folder}"
            self._errors.print(literal(advice, "red"), soft_wrap=True)
        elif info.status == "failed":
            self._errors.print(literal(f"Failed. Results so far: {self._run.folder}", "red"), soft_wrap=True)
        else:
            advice = f"Stopped. {info.reason}\nTo carry on: sociobus resume {self._run.folder}"
            self._errors.print(literal(advice, "red"), soft_wrap=True)

    def _count_call(self, note: Traced) -> None:
        if note.kind in (ModelCall.kind, EmbeddingCall.kind) and note.sender in self._endpoints:
            call = ModelCall.model_validate(note.body)
            if not call.cached:
                self._usage.add(call, self._endpoints[note.sender])

    def _spent_so_far(self) -> str:
        usage = self._usage
        parts = [f"Calls so far: {usage.prompts:,}"]
        if usage.prompt_tokens is not None and usage.completion_tokens is not None:
            parts.append(f"tokens: {usage.prompt_tokens + usage.completion_tokens:,}")
        if usage.cost:
            parts.append(f"cost: {usage.cost:.4f}")
        return ", ".join(parts)

    def _print_opening(self, info: RunInfo) -> None:
        opening = f"{len(info.nodes)} nodes on the {info.broker.kind} broker, in {self._run.folder}"
        self._console.print(opening, soft_wrap=True)
        if info.scenario["offline"]:
            return
        for model in info.models.values():
            name = model["endpoint"]["model"]
            address = model["endpoint"]["base_url"] or _OPENAI_URL
            self._console.print(literal(f"Text is sent to the model {name} at {address}", "yellow"), soft_wrap=True)

    def _describe(self, message: Traced) -> str | None:
        """A message's text in the feed, or None to leave it out."""
        if parse_topic(message.topic).channel not in ("in", "log") or message.kind in _KINDS_LEFT_OUT:
            return None
        if message.kind == Completion.kind:
            return str(message.body.get("text") or message.body.get("error") or "")
        try:
            if message.kind in (Prompt.kind, ChatRequest.kind):
                return str(message.body.get("request", message.body)["messages"][-1]["content"])
            if message.kind == ModelCall.kind and message.sender in self._endpoints:
                return self._spent_so_far()
            if message.kind == ChatResponse.kind:
                return ChatResponse.model_validate(message.body).gist()
            return self._study.describe(message)
        except Exception:  # an external client may send any body, and a user's study may fail on any
            return str(message.body)

    def _node_name(self, node: str) -> Text:
        first_word = node.partition("-")[0]  # so that `maya` and `maya-agent` share a colour
        colour = _NODE_COLOURS[zlib.crc32(first_word.encode()) % len(_NODE_COLOURS)]
        return literal(node.ljust(self._name_width), colour)

    def _show_progress(self, label: str, done: int, total: int) -> None:
        self._bar.start()
        self._bar.update(self._bar_task, description=label, completed=done, total=total)
        now = time.monotonic()
        if not self._console.is_terminal and now - self._progress_printed_at > _SECONDS_BETWEEN_REPEATS:
            self._progress_printed_at = now
            self._console.print(f"{done}/{total} {label}")

    def _metrics_table(self, summary: Summary) -> RichTable:
        shown = {"failed_model_replies"}
        if self._study.headline is not None:
            shown.update(self._study.headline or summary.metrics)
        table = RichTable.grid(padding=(0, 2))
        table.add_column()
        table.add_column(justify="right")
        for name, value in summary.metrics.items():
            if value is not None and name in shown:
                interval = summary.intervals.get(name)
                span = f"95%: {interval[0]:.3f} to {interval[1]:.3f}" if interval else ""
                table.add_row(name, f"{value:.3f}", span)
        return table
