"""The days that a note speaks of. Its "tomorrow" is the day after it was written."""

import re
from datetime import date, timedelta

from . import lexicon
from .patterns import lazy

MARK = "#"
"""Starts the term that stands for a day in the index."""

_DAYS_AGO: dict[str, int] = lexicon.table("DAYS_AGO")
RELATIVE = lazy(rf"(?i)`[^`\n]{{1,200}}`|({lexicon.source('RELATIVE_DAY')})")
_LONGEST_PERIOD = 7


def day_terms(periods: list[tuple[int, int]]) -> list[str]:
    short = [range(first, last + 1) for first, last in periods if last - first < _LONGEST_PERIOD]
    return [f"{MARK}{day}" for days in short[:20] for day in days]


def with_dates(text: str, written: str | None) -> str:
    """With the date after each "yesterday" and "tomorrow"."""
    if not written or not any(word in text.lower() for word, ago in _DAYS_AGO.items() if ago):
        return text

    def dated(match: re.Match[str]) -> str:
        ago = _DAYS_AGO.get((match[1] or "").lower())
        return f"{match[0]} ({date.fromisoformat(written) - timedelta(ago)})" if ago else match[0]

    return RELATIVE.sub(dated, text)
