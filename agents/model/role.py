"""The model node: it holds the key, treats each prompt on its own and answers only the sender."""

import asyncio
import math
import os
from functools import partial
from pathlib import Path

from ..agent import Agent, Briefing
from ..conversation import Conversation
from .caller import Caller, Outcome
from .ledger import LEDGER, Budget, Ledger, OverBudget, cache_key
from .messages import Endpoint, Prompt
from .server import Fatal


class Model(Agent):
    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._endpoint = endpoint = Endpoint.model_validate(briefing.content["endpoint"])
        self._ledger = Ledger(folder / LEDGER)
        self._offline: bool = briefing.content.get("offline", False)
        key = os.environ.get(endpoint.api_key_env or "")
        meter = partial(self._ledger.charge, endpoint, Budget.model_validate(briefing.content.get("budget", {})))
        self._caller = Caller(endpoint, key, lambda reason: self.alert("waiting", reason), meter)
        self._in_flight = 0
        self._halt: str | None = None

    async def converse(self, talk: Conversation) -> None:
        async for prompt in talk.receive(Prompt):
            outcome = await talk.call(Outcome, self._complete, prompt, timeout=math.inf)
            talk.log(outcome.note(prompt.envelope.sender))
            await talk.reply(prompt, outcome.completion)

    async def _complete(self, prompt: Prompt) -> Outcome:
        key = cache_key(self._endpoint, self.briefing.seed, prompt)
        if recalled := Outcome.recalled(self._ledger.recall(key), self._offline):
            return recalled
        self._in_flight += 1
        try:
            if self._offline:
                raise Fatal(f"the cache has no reply for {prompt.envelope.conversation}, and offline is set")
            if not self._halt:
                outcome = await self._caller.complete(prompt, invited=prompt.envelope.seq is None)
                self._ledger.remember(key, outcome.model_dump_json())
                return outcome
        except (Fatal, OverBudget) as reason:
            self._halt = self._halt or str(reason)
        finally:
            self._in_flight -= 1
            if self._halt and not self._in_flight:  # calls that are paid for get to finish
                self.alert("halted", self._halt)
        # The prompt stays unanswered in the journal, so a resumed run asks it again.
        return await asyncio.Future[Outcome]()
