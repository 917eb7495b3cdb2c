"""The event loop that suits aiomqtt on this system."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

if sys.platform == "win32":
    _new_loop = asyncio.SelectorEventLoop  # the default one cannot watch a socket
else:
    from uvloop import new_event_loop as _new_loop


def run_loop(main: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        return runner.run(main)
