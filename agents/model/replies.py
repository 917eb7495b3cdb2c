"""From what a model wrote to a value that an agent can use, and from a long prompt to a shorter one. No I/O."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable

from .messages import Chat

_OPENING, _CLOSING = (re.compile(rf"<{slash}(think|thinking|reasoning)>", re.IGNORECASE) for slash in ("", "/"))
_SHORTEST = 400
_MOST_CANDIDATES = 200


class BadReply(ValueError):
    """Says what was wrong, in words that the model is shown."""


def without_reasoning(text: str) -> str:
    """What follows the last closing tag, up to any tag that is opened and never closed."""
    return _OPENING.split(_CLOSING.split(text)[-1])[0].strip()


def schema_problem(schema: dict[str, Any]) -> str | None:
    return _schema_problem(json.dumps(schema))


@lru_cache(maxsize=256)  # checking is a quarter of the model node's work on a call, and schemas repeat
def _schema_problem(schema: str) -> str | None:
    try:
        Draft202012Validator.check_schema(json.loads(schema))
    except SchemaError as error:
        return f"reply_schema is not a JSON schema: {error.message}"
    return None


def parse(text: str, schema: dict[str, Any]) -> Any:
    """The last JSON value in the text that satisfies the schema, whatever fence or prose is around it."""
    validator: Any = Draft202012Validator(schema, registry=Registry[Any]())  # an empty registry fetches no $ref
    problem = None
    for value in reversed(list(_json_values(text))):
        try:
            error = next(validator.iter_errors(value), None)
        except Unresolvable as unresolved:
            raise BadReply(f"the schema refers to {unresolved.ref}, which it does not hold") from None
        if error is None:
            return value
        problem = problem or f"{error.json_path}: {error.message}"[:300]
    raise BadReply(problem or "it held no JSON")


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


def _json_values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(strict=False, parse_constant=_refuse_constant), 0
    starts = [0, *(match.start() for match in re.finditer(r"[{\[]", text))]
    for start in starts[:_MOST_CANDIDATES]:
        if start >= end:
            try:
                value, stop = decoder.raw_decode(text, start)
                json.dumps(value, ensure_ascii=False).encode()  # half a surrogate pair could not be sent on
            except (ValueError, RecursionError):
                continue
            if text[start] in "{[" or stop == len(text):
                end = stop
                yield value


def shorten(messages: list[Chat]) -> list[Chat] | None:
    """Drop the older half of the history. With none left, cut the middle half out of the longest message."""
    history = [index for index, message in enumerate(messages[:-1]) if message.role != "system"]
    if history:
        dropped = history[: (len(history) + 1) // 2]
        return [message for index, message in enumerate(messages) if index not in dropped]
    longest = max(messages, key=lambda message: len(message.content))
    if len(longest.content) < _SHORTEST:
        return None
    quarter = len(longest.content) // 4
    cut = Chat(role=longest.role, content=f"{longest.content[:quarter]}\n[...]\n{longest.content[-quarter:]}")
    return [cut if message is longest else message for message in messages]
