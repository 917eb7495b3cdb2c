"""The scripted agent's data analysis: it reports the best supported correlation, overall or within one group."""

from functools import partial
from typing import NamedTuple

from ...messages import Use
from ..reading import Reading, reading_of
from .advice import ColumnAdvice, columns_named, read_advice, word_stems
from .correlations import best_correlation, correlation_query

_NUMBER_TYPES = ("DOUBLE", "FLOAT", "DECIMAL", "BIGINT", "INTEGER", "HUGEINT")
_GROUP_TYPES = ("VARCHAR", "BOOLEAN")
_MAX_NUMBER_COLUMNS = 12
_MAX_GROUP_COLUMNS = 4
_MAX_MEANINGS_ASKED = 8
_MEANING_TOPIC = "meaning of "

_ColumnTypes = dict[str, str]
"""The SQL type of each column of a table."""


class _HeardAdvice(NamedTuple):
    advice: ColumnAdvice
    words: str
    asked: str | None


class HypothesisDrafter:
    """The `Drafter` for analysis. It lists the columns, and then asks one query, again whenever advice changes it."""

    def __init__(self, request: str) -> None:
        self._request = request
        self._tables: dict[str, _ColumnTypes] | None = None
        """None until the columns have been listed."""
        self._results_by_query: dict[str, str] = {}
        self._heard: list[tuple[str, str | None]] = []

    def hear(self, words: str, asked: str | None) -> None:
        """Keeps the words, to read them once the columns are known."""
        self._heard.append((words, asked))

    def reading(self, words: str, asked: str | None) -> Reading:
        """The advice in them, which is on one column at most."""
        return reading_of(words, partial(self._advice_in_words, outcome=self._outcome()))

    def read_result(self, call: Use, result: str) -> None:
        """Keeps a query's result, or the list of columns."""
        if call.tool == "sql":
            self._results_by_query[call.arguments["query"]] = result
            return
        self._tables = {}
        for line in result.split("\n")[1:]:
            match line.split("\t"):
                case [table, column, sql_type]:
                    self._tables.setdefault(table, {})[column] = sql_type
                case _:  # a note that the list was cut, or an error
                    pass

    def next_search(self) -> Use | None:
        """The list of columns, and then the query."""
        if self._tables is None:
            return Use(tool="columns")
        query = self._query()
        if not query or query in self._results_by_query:
            return None
        return Use(tool="sql", arguments={"query": query})

    def draft(self) -> str | None:
        """The query's first row as a hypothesis."""
        best = best_correlation(self._results_by_query.get(self._query() or "", ""))
        if not best:
            return None
        context = f"{best.group} = {best.level}" if best.group else "all rows"
        direction = "increases" if float(best.coefficient) > 0 else "decreases"
        lines = [
            f"Context: {context}",
            f"Variables: {best.outcome}, {best.driver}",
            f"Relation: {best.outcome} {direction} with {best.driver} (r = {best.coefficient}, n = {best.row_count}).",
        ]
        for advice in self._advice_of_kind("drop"):
            lines.append(f"Note: Rows with {advice.column} = {advice.value} are left out.")
        return "\n".join(lines)

    def questions(self) -> dict[str, str]:
        """On the outcome, derived columns and rows to drop, and then on what each column means."""
        questions: dict[str, str] = {}
        if not self._outcome():
            questions["outcome"] = f'Which column records the outcome in "{self._request}"?'
        if not self._advice_of_kind("derived"):
            questions["derived"] = "Is any column computed from the outcome?"
        if not self._advice_of_kind("drop"):
            questions["drop"] = "Should I leave out any rows?"
        described = {heard.advice.column for heard in self._heard_advice()}
        _, columns = self._main_table()
        undescribed = [column for column in columns if column not in described]
        for column in undescribed[:_MAX_MEANINGS_ASKED]:
            questions[_MEANING_TOPIC + column] = f"What does {column} mean?"
        return questions

    def is_basic(self, topic: str) -> bool:
        """Only the outcome is."""
        return topic == "outcome"

    def could_change_draft(self, topic: str) -> bool:
        """What another column means changes no correlation."""
        return not topic.startswith(_MEANING_TOPIC)

    def scratchpad(self) -> str:
        """The outcome, and what it was told not to use."""
        outcome = self._outcome()
        lines = [f"outcome: {outcome}"] if outcome else []
        lines += [f"not a cause: {advice.column}" for advice in self._advice_of_kind("derived")]
        lines += [f"leave out: {advice.column} = {advice.value}" for advice in self._advice_of_kind("drop")]
        return "\n".join(lines)

    def _advice_in_words(self, words: str, outcome: str | None) -> dict[str, str]:
        advice = read_advice(words, self._all_columns())
        if not advice:
            return {}
        column = advice.column
        if advice.kind == "describes" and column == outcome:
            return {"outcome": f"{column} is the outcome"}
        phrases = {
            "derived": f"{column} is computed from the outcome, and so is no cause",
            "drop": f"leave out the rows with {column} = {advice.value}",
            "describes": f"only that this is about {column}",
        }
        return {phrases[advice.kind]: phrases[advice.kind]}

    def _all_columns(self) -> list[str]:
        return [column for table in (self._tables or {}).values() for column in table]

    def _heard_advice(self) -> list[_HeardAdvice]:
        columns = self._all_columns()
        found: list[_HeardAdvice] = []
        for words, asked in self._heard:
            if advice := read_advice(words, columns):
                found.append(_HeardAdvice(advice, words, asked))
        return found

    def _advice_of_kind(self, kind: str) -> list[ColumnAdvice]:
        """Each piece of this kind, once."""
        return list(dict.fromkeys(heard.advice for heard in self._heard_advice() if heard.advice.kind == kind))

    def _outcome(self) -> str | None:
        """The column that was given as such, or whose description is closest to the request."""
        request_stems = word_stems(f"{self._request} outcome")

        def fit(heard: _HeardAdvice) -> tuple[bool, int]:
            return heard.asked == "outcome", len(request_stems & word_stems(heard.words))

        descriptions = [heard for heard in self._heard_advice() if heard.advice.kind == "describes"]
        best = max(descriptions, key=fit, default=None)
        return best.advice.column if best and any(fit(best)) else None

    def _main_table(self) -> tuple[str, _ColumnTypes]:
        """The name and columns of the table with the outcome, or else of the one with the most numbers."""
        tables = self._tables
        if not tables:
            return "", {}
        outcome = self._outcome()

        def merit(name: str) -> tuple[bool, int]:
            number_count = sum(sql_type.startswith(_NUMBER_TYPES) for sql_type in tables[name].values())
            return outcome in tables[name] and number_count > 1, number_count

        name = max(tables, key=merit)
        return name, tables[name]

    def _query(self) -> str | None:
        """None if fewer than two columns of numbers can be used."""
        table, columns = self._main_table()
        outcome = self._outcome()
        usable = self._usable_columns(columns, outcome)
        numbers = [column for column in usable if columns[column].startswith(_NUMBER_TYPES)][:_MAX_NUMBER_COLUMNS]
        groups = [column for column in usable if columns[column] in _GROUP_TYPES][:_MAX_GROUP_COLUMNS]
        if len(numbers) < 2:
            return None
        dropped = [advice for advice in self._advice_of_kind("drop") if advice.column in columns]
        return correlation_query(table, sorted(numbers), sorted(groups), outcome, dropped)

    def _usable_columns(self, columns: _ColumnTypes, outcome: str | None) -> list[str]:
        """Those that the request or the human has named come first."""
        warnings = self._advice_of_kind("derived") + self._advice_of_kind("drop")
        ruled_out = {advice.column for advice in warnings} - {outcome}
        all_words = " ".join([outcome or "", self._request, *(words for words, _ in self._heard)])
        in_order = dict.fromkeys([*columns_named(all_words, columns), *columns])
        return [column for column in in_order if column not in ruled_out]
