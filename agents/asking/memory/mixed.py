"""Mixed memory: clear and fuzzy memory over one person's lines, searched together."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...conversation import Conversation
from ...model.reranking import rerank
from ...model.vectors import BATCH, embed
from ..briefings import AssistantBriefing
from ..failed_steps import try_step
from ..messages import ChatLine
from ..plan import Quote
from ..policy import AssistantPolicy
from ..text.keywords import keywords
from ..text.people import in_first_person
from .clear import ClearMemory, MemoryQuery, Passage, SearchResult, SpokenLine
from .ranking import context_of, fit_of, fit_of_own_words, rarity_weights, relevance
from .store import SharedStore

_SUMMARIES_AT_ONCE = 16
_WORDS_IN_A_DIGEST = 24
_LINES_TO_LOOK_AT_TWICE = 40
_LINES_TO_READ_AROUND = 50

_LineNumbers = tuple[int, ...]


class MixedMemory:
    """Both memories of `lines`, in files of `folder` that start with `name`. The fuzzy one needs an embedder.

    With `privacy`, the briefing's shared lines go to the memory that `is_private` if they are, and else to the other.
    """

    def __init__(
        self, folder: Path, name: str, lines: Sequence[ChatLine], own: AssistantBriefing, is_private: bool
    ) -> None:
        shared = [one for one in own.shared if (one.private and own.protocol.privacy) == is_private]
        stores = [SharedStore(folder / one.file, one.friends) for one in shared]
        self.clear = ClearMemory(folder / f"{name}.sqlite", lines, stores)
        self._knows_days = own.knows_days
        self._looks_twice = own.looks_twice
        self._reranker = own.reranker
        self._reads_around = own.reads_around and own.reranker is not None
        self._protocol = own.protocol
        self._embedder = own.embedder or ""
        self._fuzzy = None
        if own.embedder:
            from .fuzzy import FuzzyMemory  # which imports numpy

            self._fuzzy = FuzzyMemory(folder / f"{name}-fuzzy.sqlite", self.clear.rooms)

    async def index(self, talk: Conversation, policy: AssistantPolicy) -> None:
        """Fill fuzzy memory with the lines and `policy`'s summaries. What gets no summary or no vector is left out."""
        if not self._fuzzy:
            return
        rooms = await talk.call(list[list[SpokenLine]], self.clear.rooms)
        lines = {said.line: said for room in rooms for said in room}
        texts: dict[_LineNumbers, str] = {(line,): f"{said.speaker}: {said.text}" for line, said in lines.items()}
        await self._embed_and_store(talk, texts, are_summaries=False)
        summaries = await _summaries(talk, policy, lines, _stretches(rooms, self._protocol.stretch))
        await self._embed_and_store(talk, summaries, are_summaries=True)

    async def search(self, talk: Conversation, query: MemoryQuery) -> SearchResult:
        """The best lines for `query` from whichever memories are switched on."""
        if self._knows_days:
            query = query.with_date()
        if not self._protocol.clear_memory:
            query = query.model_copy(update={"keywords": [], "person": None})
        vector = None
        if self._fuzzy and query.meaning.strip() and query.person is None:
            vectors = await try_step(talk, "embed", embed(talk, self._embedder, [query.meaning]))
            vector = vectors[0] if vectors else None
        if not ((self._reranker or (vector and self._looks_twice)) and query.meaning.strip() and query.person is None):
            return await talk.call(SearchResult, self._search, query, vector)
        most = max(query.limit, _LINES_TO_READ_AROUND if self._reads_around else _LINES_TO_LOOK_AT_TWICE)
        wider = query.model_copy(update={"limit": most, "top_k": most})
        result = await talk.call(SearchResult, self._search, wider, vector)
        weights = rarity_weights(result.keywords, [result.counts])

        def best_with(field: str, by_line: Mapping[int | None, float], quotes: list[Quote]) -> list[Quote]:
            scored = [quote.model_copy(update={field: by_line.get(quote.line, 0)}) for quote in quotes]
            return sorted(scored, key=lambda quote: -relevance(quote, weights))[: query.limit]

        quotes = result.quotes
        if self._reads_around and quotes:
            quotes = best_with("context", await self._contexts(talk, query.meaning, quotes[:BATCH]), quotes)
        quotes = best_with("fit", await self._fits(talk, query.meaning, quotes[:BATCH]), quotes)
        return result.model_copy(update={"quotes": quotes})

    async def _contexts(self, talk: Conversation, need: str, quotes: list[Quote]) -> dict[int | None, float]:
        """A fact is often spread over a question and its reply, so each line shares in its neighbours' passages."""
        passages = await talk.call(list[Passage], self.clear.passages_around, [quote.line for quote in quotes])
        texts = [passage.text for passage in passages]
        scores = await try_step(talk, "rerank", rerank(talk, self._reranker or "", need, texts))
        if not scores:
            return {}
        score_around = {quote.line: score for quote, score in zip(quotes, scores, strict=True)}
        named = _named_speakers(need, quotes)
        contexts: dict[int | None, float] = {}
        for quote, passage in zip(quotes, passages, strict=True):
            held_in = [score_around[line] for line in passage.lines if line in score_around]
            contexts[quote.line] = context_of(held_in, quote.speaker in named)
        return contexts

    async def _fits(self, talk: Conversation, need: str, quotes: list[Quote]) -> dict[int | None, float]:
        """A second look, by line. If the model fails there are none, and the order stays.

        A name weighs so much in a vector that all of that person's lines are near a question about them. So without
        a reranker their lines are compared with the question as they would put it themselves.
        """
        if self._reranker and quotes:
            lines = [quote.line for quote in quotes]
            passages = await talk.call(list[str], self.clear.passages, lines)
            scores = await try_step(talk, "rerank", rerank(talk, self._reranker, need, passages))
            return dict(zip(lines, map(fit_of, scores or ()), strict=False))
        named = _named_speakers(need, quotes)
        if not (self._fuzzy and named):
            return {}
        lines = [quote.line for quote in quotes if quote.speaker in named]
        vectors = await try_step(talk, "embed", embed(talk, self._embedder, [in_first_person(need, named)]))
        cosines = await talk.call(list[float], self._fuzzy.cosines, vectors[0], lines) if vectors else []
        return dict(zip(lines, map(fit_of_own_words, cosines), strict=False))

    def _search(self, query: MemoryQuery, vector: bytes | None) -> SearchResult:
        nearness = self._fuzzy.nearness(vector) if self._fuzzy and vector else None
        return self.clear.search(query, nearness)

    async def _embed_and_store(
        self, talk: Conversation, texts: Mapping[_LineNumbers, str], are_summaries: bool
    ) -> None:
        covered = list(texts)
        for start in range(0, len(covered), BATCH):
            batch = covered[start : start + BATCH]
            vectors = await try_step(talk, "embed", embed(talk, self._embedder, [texts[lines] for lines in batch]))
            if self._fuzzy and vectors:
                await talk.call(type(None), self._fuzzy.store, are_summaries, batch, vectors)


def _named_speakers(need: str, quotes: list[Quote]) -> list[str]:
    speakers = dict.fromkeys(quote.speaker for quote in quotes)
    return [name for name in speakers if in_first_person(need, [name]) != need]


def _stretches(rooms: list[list[SpokenLine]], size: int) -> list[_LineNumbers]:
    """Each room cut into runs of `size` lines. A run that several rooms share comes once."""
    stretches: set[_LineNumbers] = set()
    for room in rooms:
        for start in range(0, len(room), size):
            stretches.add(tuple(said.line for said in room[start : start + size]))
    return sorted(stretches)


async def _summaries(
    talk: Conversation, policy: AssistantPolicy, lines: Mapping[int, SpokenLine], stretches: list[_LineNumbers]
) -> dict[_LineNumbers, str]:
    lines_having = Counter(term for said in lines.values() for term in keywords(said.text))

    async def summarise(stretch: _LineNumbers) -> str | None:
        spoken = [lines[line] for line in stretch]
        digest = _digest(spoken, lines_having, len(lines))
        return await try_step(talk, "summary", policy.summarise(talk, spoken, digest))

    summaries: dict[_LineNumbers, str] = {}
    for start in range(0, len(stretches), _SUMMARIES_AT_ONCE):
        batch = stretches[start : start + _SUMMARIES_AT_ONCE]
        written = await talk.gather(*map(summarise, batch))
        summaries |= {stretch: summary for stretch, summary in zip(batch, written, strict=True) if summary}
    return summaries


def _digest(stretch: list[SpokenLine], lines_having: Counter[str], total_lines: int) -> str:
    """The speakers, and the keywords that most set this stretch apart from the rest of memory, in their order."""
    counts = Counter(term for said in stretch for term in keywords(said.text))

    def tf_idf(term: str) -> float:
        return (1 + math.log(counts[term])) * math.log(total_lines / lines_having[term])

    distinctive = sorted(counts, key=tf_idf, reverse=True)[:_WORDS_IN_A_DIGEST]
    speakers = ", ".join(dict.fromkeys(said.speaker for said in stretch))
    terms = " ".join(term for term in counts if term in distinctive)
    return f"{speakers}: {terms}"
