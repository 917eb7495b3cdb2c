"""From a pack to the scenario that repeats its run. None of its code runs unless the user has agreed."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from ...agents.model.ledger import LEDGER_FILE, Ledger
from ..errors import InputError
from ..run_folder import Run
from ..run_formats import Summary, parse_stored
from ..scenario import Scenario
from ..scenario_loader import resolve
from .pack_file import REPLIES_FILE, SUMMARY_FILE, Manifest, Reply, extract, opened, without_machine

_MAY_NAME_A_MODULE = ("study", "agent", "domain")
_CLASS_IN_A_FILE = re.compile(r".*\.py:\w+", re.DOTALL)
_PACKED_FILE = re.compile(r"(code|data)/\d+/.*")


def warning_about_code(path: Path) -> str | None:
    """What the user must agree to before the pack is run, or None if it runs no code but sociobus's own."""
    with opened(path) as (archive, manifest):
        _check_repeatable(path, manifest)
        # What the scenario names decides. The files are listed for the reader.
        named = list(dict.fromkeys(_code_named_in(manifest.scenario, "")))
        files = [name for name in archive.namelist() if name.startswith("code/")]
    if not named:
        return None
    listed = f" Its files are: {', '.join(map(ascii, files))}." if files else ""
    return f"{path} runs code, which can do all that you can: {', '.join(map(ascii, named))}.{listed}"


def load_pack(path: Path, overrides: Mapping[str, Any], beside: Path, trust_code: bool) -> Scenario:
    """Unpack into a new folder in `beside`, and return the scenario that takes every model reply from there.

    Raises `InputError` if it cannot be repeated, or names code and `trust_code` is not set.
    """
    warning = warning_about_code(path)
    if warning and not trust_code:
        raise InputError(f"{warning} Unzip it and read that first. To agree, add --trust-code.")
    folders = (beside.absolute() / f"{path.stem}-unpacked-{number}" for number in itertools.count(1))
    folder = next(folder for folder in folders if not folder.exists())
    with opened(path) as (archive, manifest):
        extract(archive, folder, "code/", "data/")
        keys = _located(without_machine(manifest.scenario), folder) | {"offline": True}
        if REPLIES_FILE in archive.namelist():
            keys["cache"] = str(_write_cache(archive.read(REPLIES_FILE), folder / "cache", path))
    for seat in keys.get("seats", {}).values():
        program = (seat.get("command") or [""])[0]
        if program.startswith(f"{folder}{os.sep}"):
            Path(program).chmod(0o700)
    return resolve(keys, overrides, folder, str(path))


def verdict_on_repeat(path: Path, repeat: Run) -> str:
    """One sentence on whether `repeat` gave the items that the pack holds."""
    with opened(path) as (archive, _):
        if SUMMARY_FILE not in archive.namelist():
            return f"{path} has no {SUMMARY_FILE} to compare this run with."
        packed = parse_stored(archive.read(SUMMARY_FILE), Summary, f"{SUMMARY_FILE} in {path}").items
    differing = sum(ours != theirs for ours, theirs in itertools.zip_longest(repeat.summary.items, packed))
    return (
        f"{differing} items differ from the pack's {len(packed)}."
        if differing
        else "The items are the same as the pack's."
    )


def _check_repeatable(path: Path, manifest: Manifest) -> None:
    if manifest.not_repeatable:
        raise InputError(f"{path} cannot be repeated: {manifest.not_repeatable}. To read it: sociobus report {path}")


def _code_named_in(value: object, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, part in cast("dict[str, object]", value).items():
            yield from _code_named_in(part, name)
    elif key == "command" and value:
        yield " ".join(map(str, cast("list[object]", value))) if isinstance(value, list) else str(value)
    elif isinstance(value, list):
        for part in cast("list[object]", value):
            yield from _code_named_in(part, key)
    elif isinstance(value, str) and (_CLASS_IN_A_FILE.fullmatch(value) or (key in _MAY_NAME_A_MODULE and ":" in value)):
        yield value


def _located(value: Any, folder: Path) -> Any:
    """With each packed file's whole path, since a study's own key need not look beside the scenario."""
    if isinstance(value, dict):
        return {name: _located(part, folder) for name, part in cast("dict[str, Any]", value).items()}
    if isinstance(value, list):
        return [_located(part, folder) for part in cast("list[Any]", value)]
    return f"{folder}/{value}" if isinstance(value, str) and _PACKED_FILE.fullmatch(value) else value


def _write_cache(lines: bytes, folder: Path, path: Path) -> Path:
    """A folder that `cache` takes for an earlier run's."""
    replies = [parse_stored(line, Reply, f"{REPLIES_FILE} in {path}") for line in lines.splitlines()]
    (folder / "nodes" / "model").mkdir(parents=True)
    with closing(Ledger(folder / "nodes" / "model" / LEDGER_FILE)) as ledger:
        ledger.add_replies((reply.key, reply.outcome) for reply in replies)
    return folder
