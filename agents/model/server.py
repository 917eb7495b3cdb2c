"""One request to an OpenAI-compatible server, and what kind of fault it was when it fails."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
import openai
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from .messages import Chat, Endpoint

_TOO_LONG = re.compile(r"context.{0,20}(length|size|window)|too (long|many tokens)|maximum.{0,20}tokens", re.IGNORECASE)
_SCHEMA = re.compile(r"response_format|schema|grammar|structured", re.IGNORECASE)


class Fault(Exception):
    """A request failed. This kind may pass if it is tried again."""


class Unavailable(Fault):
    """The server is not there or is down. If that lasts, the run cannot go on."""


class Fatal(Fault):
    """No request will work until the user changes something."""


class Rejected(Fault):
    """This request will never work."""


class TooLong(Rejected):
    pass


class Unsupported(Rejected):
    def __init__(self, message: str, parameter: str) -> None:
        super().__init__(message)
        self.parameter = parameter


class RateLimited(Fault):
    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Reply:
    text: str
    refusal: str | None
    cut_off: bool
    prompt_tokens: int | None
    completion_tokens: int | None


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Said(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Said
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Response(BaseModel):
    """The SDK checks nothing that a server sends, so the body is read against this."""

    choices: tuple[_Choice, ...]
    usage: _Usage | None = None


class _Vector(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat] = Field(min_length=1)


class _Vectors(BaseModel):
    data: list[_Vector]
    usage: _Usage | None = None


class Server:
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        key = key and key.strip()
        self._endpoint, self._key = endpoint, key
        # The SDK will not start without a key. Its retries and its time-out, which is per read, are replaced by ours.
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=key or "none",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAioHttpClient(),  # a third less work a request than its default
        )

    async def close(self) -> None:
        await self._client.close()

    async def request(self, messages: list[Chat], parameters: dict[str, Any]) -> Reply:
        chats = [message.model_dump() for message in messages]
        body = await self._post(self._client.chat.completions, {"messages": chats}, parameters)
        try:
            response = _Response.model_validate_json(body)
            choice, usage = response.choices[0], response.usage or _Usage()
        except (ValidationError, IndexError):
            raise Fault(f"the server answered 200 without a completion: {self._hide_key(body)}") from None
        text = choice.message.content or ""
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text")
        cut_off = choice.finish_reason == "length"
        return Reply(text, choice.message.refusal, cut_off, usage.prompt_tokens, usage.completion_tokens)

    async def embed(self, texts: list[str]) -> tuple[list[list[float]], int | None]:
        """A vector for each text, and the tokens read."""
        body = await self._post(self._client.embeddings, {"input": texts, "encoding_format": "float"}, {})
        with suppress(ValidationError):
            response = _Vectors.model_validate_json(body)
            vectors = [vector.embedding for vector in sorted(response.data, key=lambda vector: vector.index)]
            if len(vectors) == len(texts) and len(set(map(len, vectors))) == 1:
                return vectors, (response.usage or _Usage()).prompt_tokens
        raise Fault(f"the server answered 200 without a vector for each text: {self._hide_key(body)}")

    async def _post(self, resource: Any, content: dict[str, Any], parameters: dict[str, Any]) -> str:
        """`parameters` are those that the request can do without."""
        create = resource.with_raw_response.create
        try:
            async with asyncio.timeout(self._endpoint.timeout):
                return (await create(model=self._endpoint.model, **content, **parameters)).text
        except TimeoutError:
            raise Fault(f"no whole reply within timeout = {self._endpoint.timeout:g} s") from None
        except openai.APIStatusError as error:
            raise self._fault(error, parameters) from None
        except (openai.APIConnectionError, aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            cause = error.__cause__ or error
            raise Unavailable(self._hide_key(f"cannot reach {self._client.base_url}: {cause}")) from None

    def _fault(self, error: openai.APIStatusError, parameters: dict[str, Any]) -> Fault:
        status, body = error.status_code, error.response.text
        message = f"{self._client.base_url} answered {status}: {self._hide_key(body)}"
        if status in (401, 403):
            return Fatal(f"{message}. Check the key in {self._endpoint.api_key_env or 'api_key_env'}")
        if status == 404:
            return Fatal(f"{message}. Check the address, and the model's name {self._endpoint.model!r}")
        if status == 402 or "insufficient_quota" in body:
            return Fatal(f"{message}. The account is out of credit")
        if status == 429:
            return RateLimited(message, _seconds(error.response.headers.get("retry-after")))
        if status in (400, 413, 422):
            if status == 413 or _TOO_LONG.search(body):
                return TooLong(message)
            named = [
                name for name in parameters if name in body or (name == "response_format" and _SCHEMA.search(body))
            ]
            return Unsupported(message, named[0]) if named else Rejected(message)
        return Unavailable(message) if status in (502, 503, 504, 529) else Fault(message)

    def _hide_key(self, text: str) -> str:
        secret = self._key if self._key and len(self._key) > 7 else None  # a shorter one is a placeholder
        return " ".join((text.replace(secret, "[key]") if secret else text).split())[:500]


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After holds either seconds or a date."""
    if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after or "").timestamp() - time.time(), 0)
    except ValueError:
        return None
