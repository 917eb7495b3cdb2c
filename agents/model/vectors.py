"""Embeddings on the bus: unit vectors of little-endian float16, end to end, in base64."""

import base64
import math
import struct
from collections.abc import Iterable, Sequence

from pydantic import Field

from ...broker import Body
from ..conversation import Conversation, NoReply
from .messages import ModelCall, ModelFailed

LOCAL = "local"
BATCH = 128
_LONGEST_TEXT = 2000


class Embed(Body):
    """A request to a model node for one vector a text."""

    texts: list[str] = Field(min_length=1, max_length=BATCH)


class Vectors(Body):
    """The reply to `embed`: `data`, or else `error`. The trace has a `sha256` in place of `data`."""

    data: str | None = None
    error: str | None = None


class EmbeddingCall(ModelCall):
    """The model node's note on one `embed` that went to a server."""


def pack(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *(value / length for value in vector))


def join(vectors: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(vectors)).decode()


def split(data: str, count: int) -> list[bytes]:
    whole = base64.b64decode(data)
    size = len(whole) // count
    return [whole[at : at + size] for at in range(0, len(whole), size)]


async def embed(talk: Conversation, model: str, texts: Sequence[str]) -> list[bytes]:
    """Ask the model node `model` for at most `BATCH` vectors. Raises `ModelFailed`."""
    try:
        reply = await talk.request(model, Embed(texts=[text[:_LONGEST_TEXT] or "." for text in texts]), Vectors)
    except NoReply as error:
        raise ModelFailed(str(error)) from None
    if not reply.data:
        raise ModelFailed(reply.error)
    return split(reply.data, len(texts))
