"""The format of a pack, and reading one. Nothing here runs a pack's code."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..run_formats import Stored, parse_stored

MANIFEST_FILE = "pack.json"
REPLIES_FILE = "replies.jsonl"
SUMMARY_FILE = "summary.json"
TABLES_FOLDER = "tables"

_WHERE_A_MODEL_IS = ("base_url", "api_key_env", "extra_headers")
_OF_ONE_MACHINE = ("runner", "cache", "max_memory_bytes")
_WHERE_THE_LOBBY_IS = ("listen", "public_url")


class Manifest(Stored):
    """`pack.json`."""

    scenario: dict[str, Any]
    """Its paths start from the pack's top. A redacted pack has only the settings that hold no free text."""
    versions: dict[str, str]
    not_repeatable: str | None = None
    """Why `run` cannot repeat it."""
    personal_text: dict[str, str]
    """For each file that may hold some, what it is."""
    notes: list[str] = []


class Reply(Stored):
    """A line of `replies.jsonl`: one stored outcome of a model call."""

    key: str
    outcome: str


@dataclass(frozen=True)
class Pack:
    """What `pack` returns."""

    path: Path
    """The zip file."""
    personal_text: dict[str, str]
    """For each file in it that may hold what people or models wrote, or people's names: what that is."""
    notes: list[str]
    """What else to know before publishing it."""


def is_pack(path: str | os.PathLike[str]) -> bool:
    """Whether the path is meant as a pack."""
    return Path(path).suffix.lower() == ".zip" and not Path(path).is_dir()


def without_machine(scenario: dict[str, Any]) -> dict[str, Any]:
    """The scenario without what says where it runs, or where its prompts and keys are sent."""
    keys = {key: value for key, value in scenario.items() if key not in _OF_ONE_MACHINE}
    keys["lobby"] = {key: value for key, value in scenario.get("lobby", {}).items() if key not in _WHERE_THE_LOBBY_IS}
    keys["models"] = {
        name: {key: value for key, value in table.items() if key not in _WHERE_A_MODEL_IS}
        for name, table in scenario.get("models", {}).items()
    }
    return keys


@contextmanager
def opened(path: Path) -> Generator[tuple[zipfile.ZipFile, Manifest]]:
    """The pack's archive and its manifest. Raises `InputError` if it is no pack, or turns out to be damaged."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            if MANIFEST_FILE not in archive.namelist():
                raise InputError(f"{path} is not a pack: it has no {MANIFEST_FILE}. Make one with: sociobus pack RUN")
            yield archive, parse_stored(archive.read(MANIFEST_FILE), Manifest, f"{MANIFEST_FILE} in {path}")
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a pack: {error}.") from None


def extract(archive: zipfile.ZipFile, folder: Path, *beginnings: str) -> list[Path]:
    """Write the files whose names have one of the `beginnings` into `folder`, which none can escape."""
    members = [member for member in archive.infolist() if member.filename.startswith(beginnings)]
    folder.mkdir(parents=True, exist_ok=True)
    if sum(member.file_size for member in members) > shutil.disk_usage(folder).free:
        raise InputError(f"{archive.filename} unpacks to more than is free in {folder}.")
    return [Path(archive.extract(member, folder)) for member in members]
