"""Watching a run's traffic, live or afterwards: in the terminal, or through the dashboard."""

import contextlib
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.text import Text

from ..console.output import literal, new_console
from ..dashboard.observed_run import ObservedRun
from ..errors import InputError
from ..run_folder import Run, TraceTail
from ..run_formats import Traced

_POLL_EVERY = 0.1
_LONGEST_TEXT = 400
_WIDEST_NAME = 16
_COLOURS = ("cyan", "green", "yellow", "magenta", "blue", "red")
_TRACED_TOPICS = ("in/TO/FROM", "log/NODE", "control/NODE", "status/NODE")
_CHANNEL_LEVEL = 2  # in sociobus/RUN/CHANNEL/...

_Levels = list[str]
"""A topic or a topic filter, split at its slashes."""


def watch(
    run: str | os.PathLike[str],
    topics: Sequence[str] = (),
    *,
    as_json: bool = False,
    web: bool = False,
    host: str = "127.0.0.1",
    port: int = 0,
) -> None:
    """Print a run's messages from its first, and follow a live run until it ends or Ctrl-C.

    Args:
        run: The run, or its folder.
        topics: MQTT filters, whole or relative to `sociobus/<run>/`, such as `in/ann/+`. By default every topic.
        as_json: Print the lines of the trace as they are.
        web: Serve the dashboard in place of printing, until SIGINT or SIGTERM.
        host: The address that the dashboard listens on.
        port: The dashboard's port. By default any that is free.

    Raises:
        InputError: The folder is not a run's, a filter can match nothing, or `web` comes with `topics` or `as_json`.
    """
    if web and (topics or as_json):
        raise InputError("Topic filters and --json are for the terminal. With --web, pick topics on the page.")
    with contextlib.suppress(KeyboardInterrupt):
        observed = ObservedRun(Run(run))
        if web:
            from ..dashboard.server import serve  # here, as it loads a web server

            serve(observed, host, port)
            return
        given = [topics] if isinstance(topics, str) else topics
        filters = [_whole_filter(topic_filter, observed.id) for topic_filter in given or ["#"]]
        _print_messages(observed, filters, as_json)


def _whole_filter(topic_filter: str, run_id: str) -> _Levels:
    """Read a filter as relative to the run or else as whole, whichever can match a message."""
    levels = topic_filter.split("/")
    has_partial_wildcard = any(len(level) > 1 and ("+" in level or "#" in level) for level in levels)
    if has_partial_wildcard or "#" in levels[:-1]:
        raise InputError(f"{topic_filter!r} is not a topic filter: + and # stand for a whole level, and # comes last.")
    for whole in (["sociobus", run_id, *levels], levels):
        if _can_match(whole, run_id):
            return whole
    known = ", ".join(_TRACED_TOPICS)
    raise InputError(f"The filter {topic_filter!r} can match nothing. Under sociobus/{run_id}/ the topics are {known}.")


def _can_match(whole_filter: _Levels, run_id: str) -> bool:
    if "" in whole_filter:
        return False
    # Whatever nodes the filter names will do, since they may yet join.
    named_nodes = whole_filter[_CHANNEL_LEVEL + 1 :]
    for shape in _TRACED_TOPICS:
        channel, *placeholders = shape.split("/")
        nodes = [*named_nodes, *placeholders][: len(placeholders)]
        if _matches(whole_filter, ["sociobus", run_id, channel, *nodes]):
            return True
    return False


def _matches(whole_filter: _Levels, topic: _Levels) -> bool:
    for wanted, actual in zip_longest(whole_filter, topic):
        if wanted == "#":
            return True
        if actual is None or wanted not in ("+", actual):
            return False
    return True


def _batches(observed: ObservedRun) -> Iterator[Iterator[Traced]]:
    """Yield the trace's new messages again and again, and once more after the run has ended."""
    tail = TraceTail(observed.run)
    while observed.is_live(observed.latest_info().status):
        yield tail.new()
        time.sleep(_POLL_EVERY)
    yield tail.new()


def _print_messages(observed: ObservedRun, filters: list[_Levels], as_json: bool) -> None:
    console = new_console()
    longest_name = max(len(node) for node in observed.run.info.nodes)
    name_width = min(longest_name, _WIDEST_NAME)
    began: float | None = None
    try:
        for batch in _batches(observed):
            for message in batch:
                began = began or message.time
                topic = message.topic.split("/")
                if not any(_matches(whole_filter, topic) for whole_filter in filters):
                    continue
                if as_json:
                    print(message.model_dump_json())
                    continue
                line = _format_line(message, observed.gist(message, _LONGEST_TEXT), began, name_width)
                if console.is_terminal:
                    console.print(line, no_wrap=True, overflow="ellipsis")
                else:
                    print(line.plain.rstrip())
            console.file.flush()
            if console.quiet:  # whoever was reading has closed the pipe
                return
    except BrokenPipeError:
        console.on_broken_pipe()


def _format_line(message: Traced, text: str, began: float, name_width: int) -> Text:
    receiver = message.to or message.topic.split("/")[_CHANNEL_LEVEL]
    kind = " ".join(message.kind.split())  # an external client may put a line break in it
    return Text.assemble(
        (f"{message.time - began:8.3f} ", "dim"),
        _coloured_name(message.sender, name_width),
        " > ",
        _coloured_name(receiver, name_width),
        literal(f" {kind:<9} ", "dim"),
        literal(text),
    )


def _coloured_name(node: str, width: int) -> Text:
    """Ids that begin alike, such as `ann` and `ann-agent`, get one colour."""
    stem = node.partition("-")[0]
    colour = _COLOURS[zlib.crc32(stem.encode()) % len(_COLOURS)]
    return literal(node.ljust(width), colour)
