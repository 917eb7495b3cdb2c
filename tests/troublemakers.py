"""Agents that go wrong, for a scenario's seats."""

import os
import time

from sociobus.agents.asking.assistant import Assistant
from sociobus.agents.asking.human import Human


class Raises(Assistant):
    async def _help(self, talk, request):
        if "padlock" in request.slots[0].need:
            raise KeyError("no such padlock")
        await super()._help(talk, request)


class Hangs(Assistant):
    async def _help(self, talk, request):
        time.sleep(1000)


class Dies(Human):
    async def _ask(self, question, talk):
        print("last words", flush=True)
        os._exit(9)
