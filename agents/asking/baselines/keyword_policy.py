"""The `rules` policy: plan from the question's words, route by memory, and return the best quotes."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise

from ...conversation import Conversation
from ..inquiry.budget import FAN_OUT
from ..inquiry.consensus import Comparison
from ..memory.clear import ClearMemory, MemoryQuery, SearchResult, SpokenLine
from ..memory.ranking import EVEN_ODDS, rarity_weights, relevance
from ..messages import Basis, ChatLine
from ..plan import MOST_EVIDENCE, Fact, Plan, Quote, Slot
from ..policy import FriendToAsk, SourcedActivity
from ..text.keywords import keywords
from ..text.words import mentions, sentences, words
from .schedule_reading import read_day

_QUESTION_WORDS = ("who", "whom", "whose", "what", "when", "where", "which", "why", "how")
_NEXT_CLAUSE = re.compile(
    rf"(?:\?\s+(?:and\s+)?|[,;]?\s+and\s+|;\s+)(?=(?:{'|'.join(_QUESTION_WORDS)})\b)", re.IGNORECASE
)
_REFERS_BACK = {"it", "its", "he", "his", "him", "she", "her", "they", "their", "them", "there", "that"}
_REPORTING_WORDS = "ask asked know knows told tell heard hear idea sure forgot forget wonder"
_HEARSAY = {*_QUESTION_WORDS, *_REPORTING_WORDS.split()}
_FORMS_OF_BE = {"is", "are", "was", "were", "will"}

_FEWEST_WORDS_TO_STAND_ALONE = 3
_LEAST_COVERAGE = 0.5  # of the keywords, by weight: below that a quote is a guess and supports nothing
_LEAST_NEARNESS = 0.45  # the same bar, for a quote that was found by meaning
_MOST_QUOTED = 3
_RUNNER_UP_SHARE = 0.8  # runners-up are quoted too when they score nearly as well as the best


class KeywordPolicy:
    """The `AssistantPolicy` that needs no model, for the assistant of `person`, who knows `friends` by name."""

    basis: Basis = "retrieved"

    def __init__(self, person: str, friends: Collection[str]) -> None:
        self._person = person
        self._friends = friends

    async def needs(self, talk: Conversation, plan: Plan) -> list[str]:
        """One for each clause that asks something. A clause with a pronoun brings the first one along."""
        first, *others = [clause.strip(" ?") for clause in _NEXT_CLAUSE.split(plan.question)]
        needs = [first]
        for clause in others:
            said = words(clause)
            stands_alone = len(said) >= _FEWEST_WORDS_TO_STAND_ALONE and _REFERS_BACK.isdisjoint(said)
            needs.append(clause if stands_alone else f"{clause} ({first})")
        return needs

    def query(self, slot: Slot) -> MemoryQuery:
        """The slot's own words."""
        return MemoryQuery.about(slot.need)

    async def requery(self, talk: Conversation, plan: Plan, last: Mapping[str, SearchResult]) -> dict[str, MemoryQuery]:
        """Rules know no other words to try."""
        return {}

    async def update(self, talk: Conversation, plan: Plan, quotes: Mapping[str, list[Quote]]) -> None:
        """Each slot keeps its best lines, old or new, as its facts."""
        for slot in plan.slots:
            new = [quote if quote.row else _as_reply(slot, quote) for quote in quotes.get(slot.id, [])]
            slot.facts = _best_facts([*slot.quotes, *new], _keyword_weights(slot))
            if plan.depth > 0 and not slot.solved:
                slot.solved = any(self._settles(slot, quote) for quote in new)

    async def route(self, talk: Conversation, plan: Plan, candidates: list[FriendToAsk]) -> dict[str, float]:
        """The few whose leads are at least half the best, or everyone if memory has no lead."""
        best = candidates[0].lead
        if not best:
            return {friend.node: 1 for friend in candidates}
        return {friend.node: friend.lead for friend in candidates[:FAN_OUT] if friend.lead >= best / 2}

    async def compare(self, talk: Conversation, slot: Slot) -> Comparison:
        """Keywords cannot tell that two quotes contradict each other."""
        return Comparison()

    async def conclude(self, talk: Conversation, plan: Plan) -> str | None:
        """The lines that support each slot, or None if no slot has one."""
        supporting = [_supporting_lines(slot) for slot in plan.slots]
        if not any(supporting):
            return None
        lines: list[str] = []
        for slot, found in zip(plan.slots, supporting, strict=True):
            lines += found or [nothing_found(slot)]
        return "\n".join(dict.fromkeys(lines))

    async def summarise(self, talk: Conversation, stretch: list[SpokenLine], digest: str) -> str:
        """The digest stands in for a summary."""
        return digest

    async def activities(self, talk: Conversation, person: str, lines: list[Quote]) -> list[SourcedActivity]:
        """The day as `read_day` reads it."""
        return read_day(person, lines)

    def _settles(self, slot: Slot, quote: Quote) -> bool:
        """Shared words make no answer. Only a friend's own plain "the X is Y" with all of them ends the search."""
        terms = keywords(slot.need)
        if quote.speaker != self._person or not all(term in quote.match for term in terms):
            return False
        said = words(quote.text)
        states = any(word in terms and following in _FORMS_OF_BE for word, following in pairwise(said))
        is_hearsay = "?" in quote.text or not _HEARSAY.isdisjoint(said)
        names_another = any(mentions(quote.text, name) and not mentions(slot.need, name) for name in self._friends)
        adds_something = not set(keywords(quote.text)) <= set(terms)
        return states and adds_something and not is_hearsay and not names_another and _has_all_itself(quote, terms)


def nothing_found(slot: Slot) -> str:
    """The line of an answer that says that `slot` got no support."""
    return f"(Nothing found on: {slot.need})"


def best_note(question: str, notes: list[str]) -> str | None:
    """The one of `notes` that has most of the keywords of `question`, or None if it has too few of them."""
    terms = keywords(question)
    memory = _memory_of([("", note) for note in notes])
    quotes = memory.search(MemoryQuery(keywords=terms, window=0, limit=1)).quotes
    if quotes and _coverage(quotes[0], dict.fromkeys(terms, 1)) >= _LEAST_COVERAGE:
        return quotes[0].text
    return None


def _memory_of(spoken: list[tuple[str, str]]) -> ClearMemory:
    """A throwaway memory of speakers and their texts, so that these are matched as any search would match them."""
    lines = [
        ChatLine(row=number, line=number, chat="", speaker=speaker, text=text)
        for number, (speaker, text) in enumerate(spoken, 1)
    ]
    return ClearMemory(lines=lines)


def _has_all_itself(quote: Quote, terms: list[str]) -> bool:
    """A quote's `match` also has its neighbours' keywords, so it is searched again alone."""
    result = _memory_of([(quote.speaker, quote.text)]).search(MemoryQuery(keywords=terms))
    return all(result.counts.having.values())


def _as_reply(slot: Slot, reply: Quote) -> Quote:
    """Match a direct reply as the line after the question. It is on the subject, so as near in meaning as any line."""
    question = slot.need
    near = max((quote.near for quote in slot.quotes), default=0)
    fit = max((quote.fit for quote in slot.quotes), default=0)
    context = max((quote.context for quote in slot.quotes), default=0)
    memory = _memory_of([("", question), (reply.speaker, reply.text)])
    result = memory.search(MemoryQuery(keywords=keywords(question)))
    match = next((quote.match for quote in result.quotes if quote.line == 2), reply.match)
    return reply.model_copy(update={"match": match, "near": near, "fit": fit, "context": context})


def _keyword_weights(slot: Slot) -> dict[str, float]:
    return rarity_weights(keywords(slot.need), slot.counts.values())


def _coverage(quote: Quote, weights: Mapping[str, float]) -> float:
    """The share of the keywords, by weight, that a line or its surroundings have."""
    covered = sum(weight for term, weight in weights.items() if term in quote.match)
    return covered / (sum(weights.values()) or 1)


def _best_facts(quotes: list[Quote], weights: Mapping[str, float]) -> list[Fact]:
    """A fact for each of the best lines. However many only ask about the subject, the best statement is kept."""
    ranked = sorted(quotes, key=lambda quote: (-relevance(quote, weights), quote.line or 0, len(quote.path)))
    copies_by_holder: dict[object, dict[str, Quote]] = {}
    for quote in ranked:
        copies_by_holder.setdefault(quote.evidence_key, {}).setdefault(quote.holder, quote)
    lines = [list(copies.values()) for copies in copies_by_holder.values()]
    kept = lines[:MOST_EVIDENCE]
    best_statement = next((rank for rank, copies in enumerate(lines) if not _only_asks(copies[0].text, weights)), 0)
    if best_statement >= MOST_EVIDENCE:
        kept[-1] = lines[best_statement]
    return [_fact_from(copies) for copies in kept]


def _fact_from(copies: list[Quote]) -> Fact:
    """Two holders are enough to show agreement: the one with the best match, and the nearest other."""
    best, *others = copies
    sources = [best]
    if others:
        sources.append(min(others, key=lambda quote: len(quote.path)))
    return Fact(value=f"{best.author}: {best.text}", sources=sources)


def _only_asks(text: str, terms: Collection[str]) -> bool:
    """Whatever it says on the subject is a question."""
    stated = " ".join(sentence for sentence in sentences(text) if not sentence.rstrip().endswith("?"))
    if text.endswith("?"):
        return not set(keywords(stated)).issuperset(terms)
    return stated != text and set(keywords(stated)).isdisjoint(terms)


def _supporting_lines(slot: Slot) -> list[str]:
    """The slot's best statements, each after the question that it replies to: a bare reply means little."""
    weights = _keyword_weights(slot)
    questions: dict[int | None, Fact] = {}
    statements: list[Fact] = []
    for fact in slot.facts:
        quote = fact.sources[0]
        if _only_asks(quote.text, weights):
            questions[quote.line] = fact
        elif _coverage(quote, weights) >= _LEAST_COVERAGE or quote.near >= _LEAST_NEARNESS or quote.fit >= EVEN_ODDS:
            statements.append(fact)
    if not statements:
        return []
    least_relevance = _RUNNER_UP_SHARE * relevance(statements[0].sources[0], weights)
    lines: list[str] = []
    for fact in statements[:_MOST_QUOTED]:
        quote = fact.sources[0]
        if relevance(quote, weights) >= least_relevance:
            question = questions.get((quote.line or 0) - 1)
            # Where both name the whole subject, the question only adds a guess, which the reply may have corrected.
            if question and not all(_has_all_itself(one, list(weights)) for one in (quote, question.sources[0])):
                lines.append(question.value)
            lines.append(fact.value)
    return lines
