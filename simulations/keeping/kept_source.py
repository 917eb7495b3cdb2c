"""A run's copy of its scenario, of the user's code, and of as much of its data as is small."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from ...broker.storage import write_atomically
from ..errors import InputError
from ..run_folder import SOURCE_FILE, Run
from ..run_formats import KeptFile, Source
from ..scenario import Scenario
from .own_code import files_named_in
from .scenario_files import ScenarioFiles

_MOST_BYTES_COPIED = 32 * 2**20


def keep_source(run: Run, scenario: Scenario, classes: Iterable[str]) -> None:
    """Copy into `run` what its `scenario` names, and the files of its nodes' `classes`.

    A file for which there is no room is noted with its hash. Nothing is kept if some module does not parse.
    """
    with contextlib.suppress(InputError):
        source = find_source(scenario, classes)
        folder = (run.folder / SOURCE_FILE).parent
        room = _MOST_BYTES_COPIED
        sizes = {name: Path(file.origin).stat().st_size for name, file in source.files.items()}
        for name in sorted(sizes, key=lambda name: (not name.endswith(".py"), sizes[name])):
            room -= sizes[name]
            if room < 0:
                source.files[name].sha256 = hash_of(Path(source.files[name].origin))
                continue
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source.files[name].origin, folder / name)
        folder.mkdir(exist_ok=True)
        write_atomically(run.folder / SOURCE_FILE, source.model_dump_json(indent=2) + "\n")


def find_source(scenario: Scenario, classes: Iterable[str]) -> Source:
    """The scenario with new names for its files, and where those are now. Raises `InputError` for a syntax error."""
    files = ScenarioFiles()
    keys = files.add_keys(scenario.model_dump(exclude_unset=True, exclude={"cache"}))
    for name in sorted(set(classes)):
        files.add_class(name)
    for node, seat in scenario.seats.items():
        if seat.command:
            program, *arguments = seat.command
            is_installed = bool(shutil.which(Path(program).name))
            words = [Path(program).name if is_installed else program, *arguments]
            keys["seats"][node]["command"] = [
                files.add_script(Path(word)) if _is_file(word) else word for word in words
            ]
    origins = files.code | files.data
    for name, module in files.code.items():
        for file in files_named_in(module) if module.suffix == ".py" else ():
            origins[(Path(name).parent / file.relative_to(module.parent)).as_posix()] = file
    return Source(scenario=keys, files={name: KeptFile(origin=str(file.absolute())) for name, file in origins.items()})


def hash_of(file: Path) -> str:
    """The SHA-256 of its content."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _is_file(word: str) -> bool:
    with contextlib.suppress(OSError):  # such as a name that is too long
        return word.startswith("/") and Path(word).is_file()
    return False
