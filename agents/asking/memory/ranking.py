"""From keyword matches and nearness in meaning to a rank. No I/O."""

import math
from collections.abc import Collection, Iterable, Mapping

from ..plan import KeywordCounts, Quote

EVEN_ODDS = 0.5
"""The fit from which a line is taken for an answer."""

_WEIGHT_OF_FIT = 1
_WEIGHT_OF_CONTEXT = 2
_WEIGHT_OF_NAMED_SPEAKER = 0.2
_COSINE_OF_EVEN_ODDS = 0.2
_LOG_ODDS_OF_CERTAINTY = 12
_WEIGHT_OF_MEANING = 2  # cosines vary about half as much as the share of keywords does


def rarity_weights(terms: Iterable[str], counts: Collection[KeywordCounts]) -> dict[str, float]:
    """BM25's weight for each of `terms`, over all the memories in `counts`."""
    lines = sum(memory.lines for memory in counts)
    weights: dict[str, float] = {}
    for term in terms:
        having = sum(memory.having.get(term, 0) for memory in counts)
        weights[term] = math.log(1 + (lines - having + 0.5) / (having + 0.5))
    return weights


def routing_weights(terms: Iterable[str], counts: Collection[KeywordCounts]) -> dict[str, float]:
    """A weight for each of `terms`, adding up to 1. One that all memories have says little about where to look."""
    weights: dict[str, float] = {}
    for term, rarity in rarity_weights(terms, counts).items():
        memories_having = sum(1 for memory in counts if memory.having.get(term))
        weights[term] = rarity * math.log((len(counts) + 1) / (memories_having + 0.5))
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}


def keyword_score(match: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """The sum, over the keywords, of each one's weight times its strength in `match`."""
    return sum(weight * match.get(term, 0) for term, weight in weights.items())


def fused_score(match: Mapping[str, float], near: float, weights: Mapping[str, float]) -> float:
    """One score from a line's keyword `match` and how `near` it is in meaning."""
    total_weight = sum(weights.values()) or 1
    return keyword_score(match, weights) / total_weight + _WEIGHT_OF_MEANING * near


def relevance(quote: Quote, weights: Mapping[str, float]) -> float:
    """The same with what a second look has found. No part depends on whose line it is, so any two can be compared."""
    return fused_score(quote.match, quote.near, weights) + _WEIGHT_OF_FIT * quote.fit + quote.context


def context_of(log_odds: Collection[float], speaker_is_named: bool) -> float:
    """From a reranker's scores of the passages that hold a line, and whether the question names who said it."""
    fit = fit_of(sum(log_odds) / len(log_odds))
    return round(_WEIGHT_OF_CONTEXT * fit + _WEIGHT_OF_NAMED_SPEAKER * speaker_is_named, 3)


def fit_of_own_words(cosine: float) -> float:
    """Without a reranker, the fit of a line by the person asked about. `cosine` is to the question in their words."""
    return round(EVEN_ODDS + (cosine - _COSINE_OF_EVEN_ODDS) / 2, 3)


def fit_of(log_odds: float) -> float:
    """A reranker's score from 0 to 1. As a chance, most lines would be too near 0 to compare."""
    return round(min(max(EVEN_ODDS + log_odds / (2 * _LOG_ODDS_OF_CERTAINTY), 0), 1), 3)
