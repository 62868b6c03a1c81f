"""The days that a note speaks of. Its "tomorrow" is the day after it was written."""

from datetime import date

from . import lexicon
from .patterns import lazy, simplified
from .periods import find_periods

MARK = "#"
"""Starts the term that stands for a day in the index."""

RELATIVE = lazy(rf"(?i)`[^`\n]{{1,200}}`|({lexicon.source('RELATIVE_DAY')}|{lexicon.source('RELATIVE_WEEKDAY')})")
_HINTS = lexicon.hints("RELATIVE_HINTS", "RELATIVE_DAY", "RELATIVE_WEEKDAY")
_LONGEST_PERIOD = 7


def day_terms(periods: list[tuple[int, int]]) -> list[str]:
    short = [range(first, last + 1) for first, last in periods if last - first < _LONGEST_PERIOD]
    return [f"{MARK}{day}" for days in short[:20] for day in days]


def with_dates(text: str, written: str | None) -> str:
    """With the date after each "yesterday", "tomorrow" and "next Friday"."""
    if not written or not any(map(simplified(text).lower().__contains__, _HINTS)):
        return text
    day = date.fromisoformat(written)

    for match in reversed([*RELATIVE.finditer(text)]):
        periods = find_periods(match[1] or "", day, range(0))[0]
        named = [date.fromordinal(first) for first, _ in periods if 1 <= first <= date.max.toordinal()]
        if named and named[0] != day:
            text = f"{text[: match.end()]} ({named[0]}){text[match.end() :]}"
    return text
