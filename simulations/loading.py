"""From a TOML file or a bundled name, and overrides, to checked settings."""

import copy
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from .errors import InputError, hint
from .files import read_text
from .registry import BUNDLED, STUDIES, study_named
from .scenario import Scenario


def parse_value(text: str) -> Any:
    """TOML if it is, and otherwise a string."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    # `2024-05-01` and `1 #2` parse, but whoever typed them meant the text.
    return value if re.fullmatch(r"""["'\[{].*|[+-]?[\w.]+(e[+-]\d+)?""", text.strip(), re.DOTALL) else text


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not (equals and key.strip()):
            raise InputError(f"--set {pair}: write it as KEY=VALUE.")
        overrides[key.strip()] = parse_value(value)
    return overrides


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def load(scenario: str | os.PathLike[str], overrides: Mapping[str, Any]) -> Scenario:
    path = BUNDLED.get(str(scenario)) or Path(scenario)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        nearest = hint(str(scenario), BUNDLED) or f" The bundled ones are: {', '.join(BUNDLED)}."
        raise InputError(f"There is no scenario {str(scenario)!r}.{nearest}")
    return resolve({"name": path.stem} | read_toml(path), overrides, path.parent, str(scenario))


def resolve(keys: Mapping[str, Any], overrides: Mapping[str, Any], folder: Path, source: str) -> Scenario:
    keys = copy.deepcopy(dict(keys))
    for dotted, value in overrides.items():
        _set(keys, dotted, value)
    if "study" not in keys:
        raise InputError(f'{source}: the key "study" is missing. Set it to one of: {", ".join(STUDIES)}.')
    settings = study_named(str(keys["study"])).settings
    overridden = {dotted.rpartition(".")[2] for dotted in overrides}
    try:
        return settings.model_validate(keys, context={"folder": folder, "overridden": overridden})
    except ValidationError as error:
        raise InputError(_explain(error, settings, source, overrides)) from None


def _set(keys: dict[str, Any], dotted: str, value: Any) -> None:
    parts: list[str] = [part.strip('"') for part in re.findall(r'"[^"]*"|[^.]+', dotted)] or [dotted]
    for part in parts[:-1]:
        if keys.get(part) is None:
            keys[part] = {}
        keys = keys[part]
        if not isinstance(cast("object", keys), dict):
            raise InputError(f"--set {dotted}: {part} is not a table.")
    keys[parts[-1]] = value


def _explain(error: ValidationError, settings: type[Scenario], source: str, overrides: Iterable[str]) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    steps = [str(step) for step in problem["loc"] if not re.search(r"[\[\]]|^(constrained-)?(int|str)$", str(step))]
    key, message = ".".join(steps), problem["msg"].removeprefix("Value error, ").rstrip(".")
    where = "--set" if any(key == given or key.startswith(f"{given}.") for given in overrides) else source
    if problem["type"] == "extra_forbidden":
        schema = settings.model_json_schema()
        tables = schema.get("$defs", {}).values() if len(steps) > 1 else [schema]
        nearest = hint(steps[-1], [name for table in tables for name in table.get("properties", ())])
        if not nearest and len(steps) > 1 and steps[-1] in settings.model_fields:
            nearest = " Move it above the first [table]."
        return f"{where}: unknown key {key!r}.{nearest}"
    if problem["type"] == "missing":
        return f"{where}: the key {key!r} is missing."
    if not key:
        return f"{where}: {message}."
    nearest = hint(str(problem["input"]), re.findall(r"'([^']+)'", message)) if "literal" in problem["type"] else ""
    return f"{where}: {key} = {str(problem['input'])[:60]!r}: {message}.{nearest}"
