"""The event loop that suits aiomqtt on this system."""

import asyncio
import sys
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")

if sys.platform == "win32":
    _new_loop = asyncio.SelectorEventLoop  # the default one cannot watch a socket
else:
    from uvloop import new_event_loop as _new_loop


def run_loop(main: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        return runner.run(main)


def run_aside(main: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, so that it also works where a loop is running, as in a notebook."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_loop, main)
        while wait([running], timeout=0.2).not_done:  # an endless wait would keep signals out on Windows
            pass
        return running.result()
