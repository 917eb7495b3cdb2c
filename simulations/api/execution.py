"""Takes a run from its written folder to its results: launch, judge, score and report."""

import contextlib
import time
from collections.abc import Callable
from typing import Self

from ...agents.runtime.journal import is_disk_full
from ...broker import Limits
from ...broker.backends.rabbitmq import PASSWORD_VARIABLE
from ...broker.eventloop import run_aside
from ..console.output import Terminal
from ..launch.launcher import Launcher, LaunchSettings, Watcher
from ..results.judge import judge
from ..results.problems import describe_study_error
from ..results.run_report import write_report
from ..results.summary import summarise
from ..run_folder import Run
from ..run_formats import RunInfo, Summary
from ..runners.local import LocalRunner
from ..runners.ray_runner import RayRunner
from ..runners.runner import Runner
from ..scenario import KEY_VARIABLE, Scenario


def execute(
    run: Run,
    info: RunInfo,
    scenario: Scenario,
    interrupts: Callable[[], int],
    *,
    hold: bool = False,
    show: bool = False,
    runner: Runner | None = None,
) -> None:
    """Launch a new or reopened run, whose lock the caller holds, and write its results.

    How it ended is left in `info` and saved as `run.json`. `interrupts` counts the user's Ctrl-Cs, `hold` keeps the
    nodes up until the first, and `show` prints the run. `runner` replaces the one that the scenario names.
    """
    terminal = Terminal(run, info) if show else None
    began = time.monotonic()
    if terminal:
        terminal.links()

    def on_hold() -> None:
        _write_results(run, info, scenario.report, terminal)
        if terminal:
            terminal.notice(f"Holding until Ctrl-C. To join in: sociobus invite {run.folder} ID --knows NODE")

    def interrupts_for_judge() -> int:
        return interrupts() - 1 if hold else interrupts()  # the first only ended the hold

    judging_error = None
    try:
        launcher = Launcher(
            run,
            info,
            _launch_settings(scenario),
            runner=runner or _runner_for(scenario, info),
            watcher=terminal or Watcher(),
            interrupts=interrupts,
            on_hold=on_hold if hold else None,
        )
        info.reason = run_aside(launcher.launch())
        if info.reason is None and scenario.judge_model:
            with _StudyGuard() as judging:
                info.reason = judge(run, scenario, interrupts_for_judge)
            judging_error = judging.error
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        info.reason = f"{error.strerror}{where}."
    finally:
        if terminal:
            terminal.close()

    info.seconds = round(info.seconds + time.monotonic() - began, 2)
    _save_ending(run, info, scenario.report, terminal, judging_error)
    if terminal:
        terminal.ending(info)


def forget_pids(info: RunInfo) -> None:
    """Clear the pids in `info`, whose processes have ended."""
    info.broker.pid = None
    for about in info.nodes.values():
        about.pid = None


def _launch_settings(scenario: Scenario) -> LaunchSettings:
    return LaunchSettings(
        silence=scenario.silence,
        max_restarts=scenario.max_restarts,
        nodes_per_process=scenario.nodes_per_process,
        deadline=scenario.deadline,
        long_exchange=scenario.long_exchange,
        max_memory_bytes=scenario.max_memory_bytes,
        limits=Limits(max_message_bytes=scenario.max_message_bytes, max_json_depth=scenario.max_json_depth),
    )


def _runner_for(scenario: Scenario, info: RunInfo) -> Runner:
    key_variables = {variable for endpoint in scenario.models.values() for variable in endpoint.secret_variables}
    secret_variables = {KEY_VARIABLE, PASSWORD_VARIABLE, *key_variables}
    if scenario.runner == "ray":
        return RayRunner(info.id, info.nodes, info.broker, secret_variables)
    return LocalRunner(secret_variables)


def _save_ending(run: Run, info: RunInfo, report: bool, terminal: Terminal | None, study_error: str | None) -> None:
    forget_pids(info)
    try:
        _write_results(run, info, report, terminal, study_error)
        run.save(info)
    except OSError as error:
        info.status = "stopped"
        info.reason = info.reason or f"Cannot write the results: {error.strerror}."
        with contextlib.suppress(OSError):
            run.save(info)


def _write_results(
    run: Run, info: RunInfo, report: bool, terminal: Terminal | None, study_error: str | None = None
) -> None:
    """Score the run, and take its status from the scores. A held run does so twice, and prints them the first time.

    An error in the study's own methods, such as `study_error`, fails the run and leaves it a summary.
    """
    stopped_early = info.reason is not None
    summary = None
    with _StudyGuard() as scoring:
        scored = summarise(run, info, stopped_early)
        run.save(scored)
        summary = scored
        if not stopped_early and not study_error:
            if report:
                write_report(run, info)
            if terminal and info.status != "holding":
                terminal.results(summary)
    summary = summary or summarise(run, info, stopped_early, scored=False)
    study_error = study_error or scoring.error
    if study_error:
        _save_study_error(run, info, summary, study_error)
    if terminal and (study_error or stopped_early):
        terminal.problems(summary)
    info.status = summary.status


def _save_study_error(run: Run, info: RunInfo, summary: Summary, study_error: str) -> None:
    summary.problems.insert(0, study_error)
    if summary.status != "stopped":
        summary.status = "failed"
        info.reason = study_error.partition("\n")[0]
    run.save(summary)


class _StudyGuard:
    """A context that puts an error into words as `error`, and lets only a full disk and Ctrl-C through."""

    error: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception | SystemExit) or is_disk_full(error):
            return False
        self.error = describe_study_error(error)
        return True
