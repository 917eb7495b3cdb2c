"""Puts a study's questions to the judge model after a run, and keeps the verdicts in its folder."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import aclosing, closing
from functools import partial
from typing import TYPE_CHECKING, Any

from ...agents.model import Prompt
from ...agents.model.ledger import LEDGER_FILE, Ledger, OverBudget, cache_key
from ...agents.model.messages import Endpoint, ModelCall
from ...broker.eventloop import run_aside
from ...broker.storage import LineFile, whole_lines
from ..registry import study_named
from ..run_folder import Run
from ..run_formats import Stored
from ..scenario import Scenario

if TYPE_CHECKING:
    from ...agents.model.caller import Caller, CallOutcome

JUDGE_FOLDER = "judge"
"""The judge's folder in a run's, and its name as the sender of prompts."""
_VERDICTS_FILE = "verdicts.jsonl"


class Verdict(Stored):
    """The judge's reply to one prompt: a line of `judge/verdicts.jsonl`."""

    id: str
    """The study's name for the prompt."""
    value: Any = None
    """Null when the judge gave no usable reply."""
    endpoint: Endpoint
    """The model that judged."""
    call: ModelCall
    """The requests and tokens that it took."""


def verdicts(run: Run) -> dict[str, Verdict]:
    """The run's stored verdicts: the latest under each id."""
    lines = whole_lines(run.folder / JUDGE_FOLDER / _VERDICTS_FILE)
    return {verdict.id: verdict for verdict in map(Verdict.model_validate_json, lines)}


def judge(
    run: Run, scenario: Scenario, interrupts: Callable[[], int] = lambda: 0, prompts: Mapping[str, Prompt] | None = None
) -> str | None:
    """Ask for the verdicts that this judge has not given yet. Returns why it stopped early, if it did.

    `interrupts` counts the user's Ctrl-Cs. With `prompts` in place of the study's, any folder will do for the run.
    """
    endpoint = scenario.endpoint(scenario.judge_model or "")
    already_judged = {
        name
        for name, verdict in verdicts(run).items()
        if verdict.value and verdict.endpoint.behaviour == endpoint.behaviour
    }
    if prompts is None:
        prompts = study_named(scenario.study).to_judge(run)
    unjudged = {name: prompt for name, prompt in prompts.items() if name not in already_judged}
    if not unjudged:
        return None
    return run_aside(_ask_judge(run, scenario, endpoint, unjudged, interrupts))


async def _ask_judge(
    run: Run, scenario: Scenario, endpoint: Endpoint, prompts: Mapping[str, Prompt], interrupts: Callable[[], int]
) -> str | None:
    # Imported here, so that a run without a judge does not load the model's client library.
    from ...agents.model.caller import Caller
    from ...agents.model.server import Fatal

    folder = run.folder / JUDGE_FOLDER
    folder.mkdir(exist_ok=True)
    waiting = iter(prompts.items())  # shared by the workers, so that each prompt goes to one
    stop_reasons: list[str] = []

    async def work(caller: Caller, ledger: Ledger, verdicts_file: LineFile) -> None:
        for name, prompt in waiting:
            if stop_reasons or interrupts():
                stop_reasons.append("Interrupted.")
                return
            try:
                outcome = await _recall_or_call(name, prompt, scenario, endpoint, caller, ledger)
            except (Fatal, OverBudget) as reason:
                stop_reasons.append(f"The judge: {reason}.")
                return
            call = outcome.note(JUDGE_FOLDER)
            verdict = Verdict(id=name, value=outcome.completion.value, endpoint=endpoint, call=call)
            verdicts_file.append([verdict.model_dump_json().encode()])

    with closing(Ledger(folder / LEDGER_FILE)) as ledger, closing(LineFile(folder / _VERDICTS_FILE)) as verdicts_file:
        api_key = os.environ.get(endpoint.api_key_env or "")
        charge = partial(ledger.charge, endpoint, scenario.budget)
        async with aclosing(Caller(endpoint, api_key, lambda reason: None, charge)) as caller:
            await asyncio.gather(*(work(caller, ledger, verdicts_file) for _ in range(endpoint.concurrency)))
    return stop_reasons[0] if stop_reasons else None


async def _recall_or_call(
    name: str, prompt: Prompt, scenario: Scenario, endpoint: Endpoint, caller: "Caller", ledger: Ledger
) -> "CallOutcome":
    from ...agents.model.caller import CallOutcome
    from ...agents.model.server import Fatal

    as_received = Prompt.read(prompt.enclose(sender=JUDGE_FOLDER, id=name))  # the cache key holds the sender and id
    key = cache_key(endpoint, scenario.seed, as_received)
    recalled = CallOutcome.recalled(ledger.recall(key), scenario.offline)
    if recalled:
        return recalled
    if scenario.offline:
        raise Fatal(f"the cache has no verdict on {name}, and offline is set")
    outcome = await caller.complete(prompt)
    ledger.remember(key, outcome.model_dump_json(), outcome.attempts)
    return outcome
