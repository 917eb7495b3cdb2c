"""Counts, shares and lists as they read in a sentence."""

from collections.abc import Iterable, Sequence

_MOST_LISTED = 8


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 team" or "1,200 teams"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def percent(share: float) -> str:
    """In whole percent. Only none reads as 0%, and only all as 100%."""
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "under 1%"
    if text == "100%" and share < 1:
        return "over 99%"
    return text


def rounded(value: float) -> str:
    """To three significant digits, or to a whole number if it has more than that."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def with_interval(text: str, interval: Sequence[float] | None, is_share: bool = False) -> str:
    """A figure's `text`, followed by its 95% interval if it has one."""
    if not interval:
        return text
    low, high = map(percent if is_share else rounded, interval)
    return f"{text} (95% interval: {low} to {high})"


def listed(names: Iterable[str]) -> str:
    """Such as "a, b and c". Of a long list, the rest are only counted."""
    shown = list(names)
    if len(shown) > _MOST_LISTED:
        shown[_MOST_LISTED - 1 :] = [f"{len(shown) - _MOST_LISTED + 1:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"
