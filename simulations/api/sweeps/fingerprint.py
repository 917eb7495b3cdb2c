"""A short name for an experiment, which changes with whatever could change its results and with nothing else."""

import hashlib
import json
from pathlib import Path
from typing import Any, cast

from ...keeping.kept_source import hash_of
from ...keeping.own_code import with_imports_beside_it
from ...scenario import Scenario
from ...scenario_loader import dotted_keys
from ..reopening import may_change_in_mid_run

_KEYS_WITHOUT_EFFECT = {"name", "description", "report", "cache", "max_memory_bytes", "max_file_bytes", "runner"}
_KEYS_OF_SCALING = {"recorders", "shared_login"}
"""They have no effect either, but a grid that varies one wants a run for each value."""
_NEWER_KEYS = ("budget", "embeddings", "seed", "top_p", "reasoning_effort", "extra_body")
"""Of a seat's table or a model's. Format 1 lacks them, and the runs that a sweep stored then must keep their names."""
_LONGEST_PATH = 250  # longer text is not looked for on the disk, which would refuse it as a name
_HEX_DIGITS = 8


def fingerprint(scenario: Scenario, varied: dict[str, Any]) -> str:
    """Return a hash of the scenario in which a file counts by its content, and a model only if it is used.

    `varied` are a sweep's grid values. They count even where a resume could change them, to keep the runs apart.
    """
    settings = scenario.model_dump(mode="json", exclude={*_KEYS_WITHOUT_EFFECT, *_KEYS_OF_SCALING, "models"})
    models = {scenario.model, *(seat.model for seat in scenario.seats.values())} - {None, "rules"}
    if not (models and settings.get("checks")):  # as in format 1, which lacks these keys
        settings.pop("checks", None)
        settings.pop("max_lines", None)
    for seat in settings["seats"].values():
        _drop_unset_newer_keys(seat)
    as_text = json.dumps(settings, ensure_ascii=False)
    settings["models"] = {
        name: endpoint.model_dump() for name, endpoint in scenario.models.items() if f'"{name}"' in as_text
    }
    for table in settings["models"].values():
        _drop_unset_newer_keys(table)
    counted = {key: value for key, value in dotted_keys(settings).items() if not may_change_in_mid_run(key)}
    counted |= {key: value for key, value in varied.items() if may_change_in_mid_run(key) or key in _KEYS_OF_SCALING}
    canonical = json.dumps(_with_files_hashed(counted), sort_keys=True, default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()[:_HEX_DIGITS]


def _drop_unset_newer_keys(table: dict[str, Any]) -> None:
    for key in _NEWER_KEYS:
        if key in table and table[key] is None:
            del table[key]


def _with_files_hashed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_files_hashed(inner) for key, inner in cast("dict[str, Any]", value).items()}
    if isinstance(value, list):
        return [_with_files_hashed(inner) for inner in cast("list[Any]", value)]
    if isinstance(value, str) and len(value) <= _LONGEST_PATH:
        return _hashed_if_path(value)
    return value


def _hashed_if_path(text: str) -> str | list[Any]:
    """For a file, a folder or a `FILE.py:Class`: the class's name, and the name and hash of each file it needs."""
    source = text
    class_name = ""
    if ".py:" in text:
        source, _, class_name = text.rpartition(":")
    path = Path(source)
    if not (path.is_absolute() and path.exists()):
        return text
    files = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("*")))
    if class_name:
        files = with_imports_beside_it(path)
    hashes = [(file.name, hash_of(file)) for file in files]
    return [class_name, *hashes]
