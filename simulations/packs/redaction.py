"""What is left of a run's tables, settings and results without anybody's words or name."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

from ..results.formats.settings import readable
from ..results.formats.tables import without_text
from ..run_formats import Summary
from ..scenario import Scenario
from ..scores import Table

_NAME_A_STUDY_OR_MODEL = ("study", "model", "human_model", "judge_model")


class NameCodes:
    """Gives each name or id one code, such as `n7`, in all the tables that it redacts."""

    def __init__(self) -> None:
        self._codes: dict[str, str] = {}

    def redact(self, table: Table) -> Table:
        """The table without its text columns, and with codes in its columns of names."""
        rows = ({**row, **{column: self._code(row.get(column)) for column in table.names}} for row in table.rows)
        return replace(without_text(table), rows=rows)

    def _code(self, name: object) -> str | None:
        return None if name is None else self._codes.setdefault(str(name), f"n{len(self._codes) + 1}")


def redacted_settings(scenario: Mapping[str, Any], settings: type[Scenario]) -> dict[str, Any]:
    """The numbers, switches and fixed choices of a scenario, and the names of its study and models."""
    choices = set(_choices_in(settings.model_json_schema()))

    def is_safe(value: object) -> bool:
        if isinstance(value, list):
            return all(map(is_safe, cast("list[object]", value)))
        return isinstance(value, int | float) or (isinstance(value, str) and value in choices)

    names = {key: readable(scenario[key]) for key in _NAME_A_STUDY_OR_MODEL if scenario.get(key)}
    return names | {key: value for key, value in scenario.items() if is_safe(value)}


def redacted_summary(summary: Summary) -> Summary:
    """Its metrics and its use of models. Each item is empty, and the problems are only counted."""
    usage = {part: used for part, used in summary.usage.items() if part not in ("nodes", "items")}
    problems = [f"This run had {len(summary.problems)} problems, whose text is left out."] if summary.problems else []
    left: dict[str, Any] = {"scenario": "Redacted run", "items": [{} for _ in summary.items], "details": {}}
    return summary.model_copy(update={**left, "usage": usage, "problems": problems})


def _choices_in(schema: object) -> Iterator[object]:
    if isinstance(schema, dict):
        table = cast("dict[str, Any]", schema)
        if isinstance(table.get("enum"), list):
            yield from table["enum"]
        schema = list(table.values())
    if isinstance(schema, list):
        for part in cast("list[object]", schema):
            yield from _choices_in(part)
