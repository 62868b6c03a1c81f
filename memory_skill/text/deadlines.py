"""The last day of an entry whose own words limit it: "Code freeze until 2026-03-05"."""

import re
from contextlib import suppress
from datetime import date, timedelta

from . import lexicon
from .dates import parse_day
from .prose import sentences
from .terms import fold

_LONGEST = 300
_HINTS = lexicon.hints("DEADLINE_HINTS", "DEADLINE")
_RESTRICTS = lexicon.pattern("RESTRICTS", re.IGNORECASE)
_OUTLASTS = lexicon.pattern("OUTLASTS", re.IGNORECASE)


def _day(parts: dict[str, str], noted: str | None) -> str | None:
    if "date" in parts and (noted or "ahead" not in parts):
        return parse_day(parts["date"])
    if not noted:
        return None
    if "word" in parts:
        with suppress(ValueError, OverflowError):
            return str(date.fromisoformat(noted) - timedelta(lexicon.table("DAYS_AGO")[parts["word"].lower()]))
        return None
    # Without a year it is the next such day. One that is most of a year away is rather one that had just passed.
    year, form = int(noted[:4]), "{1}-{0}" if parts["month"].isdigit() else "{0} {1}"
    stem = f"{parts['month']}{'-' if parts['month'].isdigit() else ' '}{parts['day']}"
    days = (parse_day(form.format(stem, each)) for each in (year, year + 1))
    return next((day for day in days if day and noted <= day and (day[:4] == noted[:4] or noted[5:7] >= "09")), None)


def deadline_in(text: str, noted: str | None) -> str | None:
    """`noted` is the entry's own day. A date before it tells what happened, and limits nothing."""
    if len(text) > _LONGEST or not any(map(fold(text).lower().__contains__, _HINTS)):
        return None
    first, *rest = sentences(text := fold(text).replace("**", "").replace("`", ""))
    matches = (pattern.search(first) for pattern in lexicon.patterns_of(first, "DEADLINE", re.IGNORECASE))
    day = next((_day(lexicon.groups(match), noted) for match in matches if match), None)
    # Expiring an entry that says more would hide what still holds.
    if not day or _OUTLASTS.search(text) or not all(map(_RESTRICTS.search, rest)) or (noted and day < noted):
        return None
    return day if (noted and day > noted) or _RESTRICTS.search(first) else None
