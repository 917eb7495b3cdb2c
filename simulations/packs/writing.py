"""`pack`: a copy of a run that is fit to publish."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...agents.briefing import BRIEFING_FILE, Briefing
from ...agents.model.ledger import replies_in
from ..cast import LOBBY_ROLE
from ..errors import InputError
from ..keeping.kept_source import find_source, hash_of
from ..launch.casting import ledgers_in
from ..registry import study_of
from ..results.comparing.sweep_record import is_sweep
from ..results.formats.pages import render
from ..results.formats.tables import write_table
from ..results.run_report import write_report
from ..results.run_tables import tables_of
from ..run_folder import REPORT_FILE, SOURCE_FILE, TRACE_FILE, Run, locked
from ..run_formats import RunInfo, Source
from ..scenario_loader import resolve
from ..scores import Page, Table
from .pack_file import MANIFEST_FILE, REPLIES_FILE, SUMMARY_FILE, TABLES_FOLDER, Manifest, Pack, Reply, without_machine
from .redaction import NameCodes, redacted_settings, redacted_summary
from .scrubbing import Scrubber, first_path_in

_PERSONAL_TEXT = {
    REPORT_FILE: "the study's part of the report, with its figures",
    SUMMARY_FILE: "each item's results, such as its question and answer",
    TRACE_FILE: "every message and prompt in full, with who sent it to whom",
    REPLIES_FILE: "the models' replies and reasoning, and those of any run that was its cache",
    MANIFEST_FILE: "the scenario, with any questions, instructions and seats in it",
}


def pack(run: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, redact: bool = False) -> Pack:
    """Write a run as one zip file to publish, with no password, token or folder of this machine in it.

    Args:
        run: A run that has results, or its folder.
        out: The new file, whose name ends in `.zip`. By default it has the run's name, in the current folder.
        redact: Whether to leave out all personal text. Such a pack has the figures, and cannot be repeated.

    Returns:
        The pack's `path`, the `personal_text` that is in it, and `notes` on what else to know.

    Raises:
        InputError: The run has no results or is live, a file that it used has gone or changed, or `out` exists.
    """
    run = Run(run)
    if is_sweep(run.folder):
        raise InputError(f"{run.folder} is a sweep's folder. Pack the runs in it one by one.")
    info = run.info
    path = Path(out or f"{run.folder.name}{'-redacted' * redact}.zip")
    if path.suffix.lower() != ".zip":
        raise InputError(f"--out {path}: a pack's name ends in .zip.")
    if path.exists():
        raise InputError(f"{path} exists already. Choose another --out.")
    with locked(run), tempfile.TemporaryDirectory() as name:
        folder = Path(name, "pack")
        (folder / TABLES_FOLDER).mkdir(parents=True)
        source = run.source or _source_of_format_1(run, info)
        manifest = _gather_redacted(run, info, folder) if redact else _gather_in_full(run, info, source, folder)
        scrub = Scrubber(run, info, (Path(file.origin) for file in source.files.values()))
        _add_source(run, source, folder, manifest, only_code=redact)
        manifest.notes += _notes_on_scrubbing(folder, scrub)
        (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        (folder / "README.txt").write_text(render("pack.txt", manifest=manifest, name=path.name), encoding="utf-8")
        archive = _zip(folder, scrub)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(archive, path)
    limits = [f"It cannot be repeated: {manifest.not_repeatable}."] if manifest.not_repeatable else []
    return Pack(path, manifest.personal_text, manifest.notes + limits)


def _gather_in_full(run: Run, info: RunInfo, source: Source, folder: Path) -> Manifest:
    write_report(run, info.model_copy(update={"scenario": without_machine(info.scenario)}), folder / REPORT_FILE)
    for name in (SUMMARY_FILE, TRACE_FILE):
        shutil.copy(run.folder / name, folder / name)
    replies = {key: outcome for ledger in ledgers_in(run.folder) for key, outcome in replies_in(ledger)}
    if replies:
        lines = (Reply(key=key, outcome=outcome).model_dump_json() + "\n" for key, outcome in replies.items())
        (folder / REPLIES_FILE).write_text("".join(lines), encoding="utf-8")
    personal_text = {name: what for name, what in _PERSONAL_TEXT.items() if replies or name != REPLIES_FILE}
    for table in tables_of(run):
        file = write_table(table, folder / TABLES_FOLDER)
        if what := "; ".join(_personal_columns(table)):
            personal_text[f"{TABLES_FOLDER}/{file.name}"] = what
    return Manifest(
        scenario=without_machine(source.scenario),
        versions=info.versions,
        not_repeatable=_why_not_repeatable(info),
        personal_text=personal_text,
    )


def _gather_redacted(run: Run, info: RunInfo, folder: Path) -> Manifest:
    study = study_of(run, info)
    settings = redacted_settings(info.scenario, study.settings)
    values: dict[str, Any] = {
        "summary": redacted_summary(run.summary),
        "about": "Without personal text",
        "study": study,
    }
    page = render("run.html", Page(), settings=settings, versions=info.versions, every_metric=True, **values)
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")
    codes = NameCodes()
    for table in tables_of(run):
        write_table(codes.redact(table), folder / TABLES_FOLDER)
    return Manifest(scenario=settings, versions=info.versions, not_repeatable="it is redacted", personal_text={})


def _personal_columns(table: Table) -> Iterator[str]:
    for kind, columns in (("text", table.text), ("names", table.names)):
        if columns:
            yield f"{kind} in {', '.join(columns)}"


def _source_of_format_1(run: Run, info: RunInfo) -> Source:
    """Such a run kept no files, so they are taken as they are now."""
    briefings = (path.read_bytes() for path in run.folder.glob(f"nodes/*/{BRIEFING_FILE}"))
    classes = [Briefing.model_validate_json(briefing).agent for briefing in briefings]
    return find_source(resolve(info.scenario, {}, Path(), str(run.folder / "run.json")), classes)


def _add_source(run: Run, source: Source, folder: Path, manifest: Manifest, only_code: bool) -> None:
    """Copy the user's files into `folder`, and say in `manifest` what they are."""
    has_copies = run.source is not None
    for name, file in source.files.items():
        is_code = name.startswith("code/") and name.endswith(".py")
        if only_code and not is_code:
            continue
        path = (run.folder / SOURCE_FILE).parent / name if has_copies and not file.sha256 else Path(file.origin)
        if not path.is_file() or (file.sha256 and hash_of(path) != file.sha256):
            raise InputError(f"{path} has gone or changed since the run. Put it back, or pack with --redact.")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / name)
        if not is_code:
            manifest.personal_text[name] = "your file, whole"
    if code := [name for name in source.files if name.startswith("code/") and name.endswith(".py")]:
        manifest.notes.append(f"Your code is in it, with any text that it holds: {', '.join(code)}.")
    if source.files and not has_copies:
        manifest.notes.append("This run kept no copy of its files, so the pack has them as they are today.")


def _notes_on_scrubbing(folder: Path, scrub: Scrubber) -> Iterator[str]:
    """Which files will change, and which will still seem to have a path."""
    changed: list[str] = []
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = file.relative_to(folder).as_posix()
        content = file.read_bytes()
        scrubbed = scrub(content)
        if scrubbed != content:
            changed.append(name)
        if path := first_path_in(scrubbed):
            yield f"{name} has what looks like a path, which is left in: {path}"
    if changed:
        yield f"A secret, an address or a folder was taken out of: {', '.join(changed)}."


def _why_not_repeatable(info: RunInfo) -> str | None:
    if any(about.role == LOBBY_ROLE or (about.external and not about.command) for about in info.nodes.values()):
        return "real people or outside programs took part in it"
    judge = info.scenario["judge_model"] or ""
    tables = [info.scenario["models"].get(judge, {"model": judge}), *(one["endpoint"] for one in info.models.values())]
    if any(table["model"].startswith("/") for table in tables):
        return "its replies are filed under a model's name that is a path. Serve the model under a plain name"
    return None


def _zip(folder: Path, scrub: Scrubber) -> Path:
    path = folder.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            member = zipfile.ZipInfo(file.relative_to(folder).as_posix())
            member.external_attr = (0o755 if os.access(file, os.X_OK) else 0o644) << 16
            archive.writestr(member, scrub(file.read_bytes()), zipfile.ZIP_DEFLATED)
    return path
