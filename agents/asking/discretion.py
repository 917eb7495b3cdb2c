"""Passing on a fact without the words in which it was said. No I/O."""

import re

from .keywords import STOP_WORDS
from .plan import Fact, Quote, Slot, normal, words

NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['\u2019]t\b", re.IGNORECASE)


def gist(text: str) -> str:
    """A line's keywords, and whether it denies or asks."""
    kept = [word for word in words(NEGATION.sub(" not ", text)) if word == "not" or word not in STOP_WORDS]
    return " ".join(kept) + "?" * text.endswith("?")


def withhold(slot: Slot) -> Slot:
    """Sources keep their row and path. A fact that is only a copy of its line is cut to the gist."""
    return slot.model_copy(update={"facts": [_without_wording(fact) for fact in slot.facts]})


def _without_wording(fact: Fact) -> Fact:
    value, sources = fact.value, list[Quote]()
    for quote in fact.sources:
        if not quote.withheld:
            copied = f" {normal(quote.text)} " in f" {normal(fact.value)} "
            if copied:
                value = (
                    fact.value.replace(quote.text, gist(quote.text)) if quote.text in fact.value else gist(fact.value)
                )
            quote = quote.model_copy(update={"text": gist(quote.text) if copied else "", "withheld": True})
        sources.append(quote)
    return Fact(value=value, sources=sources)
