"""Spans of days named in running text: "last week", "in May", "3月中旬", "昨天".

A language's PERIOD pattern says what it found by its named groups:

- `month`, with `day` (and `until`) or `part`; or `span`, a part of a year; or `year`, which may also go with those
- `lead`, the word before a month
- `word`, such as "yesterday"; or `weekday`, the latest such day, or with `coming` the next
- `ago` or `past`, a number of `unit`s
- `which` and `calendar`, as in "last week", narrowed by `weekday`, `weekend` or `to_date`
"""

import re
from datetime import date, timedelta

from . import lexicon
from .dates import month_number
from .patterns import YEAR, lazy

Days = tuple[int, int]
"""The first and last day, as ordinals."""

_NUMBERS: dict[str, int] = lexicon.table("NUMBERS")
_NUMERIC = lazy(rf"(?<![\w.])(?P<year>{YEAR})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\d.]\d|\d)", re.ASCII)
_RANGE_WORD = lazy(rf"[ ,]*(?:[-~]|{lexicon.source('RANGE_WORD')})?[ ,]*")


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    if ten := next((character for character in text if _NUMBERS.get(character) == 10), None):
        tens, _, ones = text.partition(ten)
        return _NUMBERS.get(tens, 1) * 10 + _NUMBERS.get(ones, 0)
    return _NUMBERS.get(text, 1)


def _months(year: int, first: int, last: int) -> Days:
    return date(year, first, 1).toordinal(), date(year + last // 12, last % 12 + 1, 1).toordinal() - 1


def _year(text: str, today: date) -> int:
    return int(text) if text.isdecimal() else today.year - int(lexicon.table("UNITS_AGO")[text])


def _in_year(year: int, found: dict[str, str]) -> Days:
    if "span" in found:
        return _months(year, *lexicon.table("PARTS_OF_YEAR")[found["span"]])
    month = month_number(found["month"])
    first, last = _months(year, month, month)
    if "day" in found:
        start = date(year, month, _number(found["day"])).toordinal()
        return start, max(start, first + int(found.get("until", 0)) - 1)
    low, high = lexicon.table("PARTS_OF_MONTH").get(found.get("part", ""), (1, 31))
    return first + low - 1, min(first + high - 1, last)


def _calendar(found: dict[str, str], today: date) -> Days:
    back = lexicon.table("UNITS_AGO").get(found["which"], 0)
    days = lexicon.table("DAYS_IN_UNIT").get(found["calendar"], 7)
    if days == 365:
        return _months(today.year - back, 1, 12)
    if days == 30:
        year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
        first, last = _months(year, month + 1, month + 1)
    else:
        first = (today - timedelta(today.weekday() + 7 * back)).toordinal()
        last = first + 6
        if "weekday" in found:
            first = last = first + lexicon.table("WEEKDAYS")[found["weekday"]]
        elif "weekend" in found:
            first += 5
    return first, today.toordinal() if "to_date" in found else last


def _resolve(found: dict[str, str], today: date, years: range) -> list[Days]:
    now = today.toordinal()
    if "month" in found or "span" in found:
        # With no year, it may be any year that the memory covers.
        return [_in_year(year, found) for year in ([_year(found["year"], today)] if "year" in found else years)]
    if "word" in found:
        return [(now - lexicon.table("DAYS_AGO")[found["word"]],) * 2]
    if "ago" in found:
        unit = lexicon.table("DAYS_IN_UNIT")[found["unit"]]
        middle = now - _number(found["ago"]) * unit
        return [(middle - unit // 2, middle + unit // 2)]
    if "past" in found:
        return [(now - _number(found["past"]) * lexicon.table("DAYS_IN_UNIT")[found["unit"]], now)]
    if "calendar" in found:
        return [_calendar(found, today)]
    if "coming" in found:
        return [(now + ((lexicon.table("WEEKDAYS")[found["weekday"]] - today.weekday()) % 7 or 7),) * 2]
    if "weekday" in found:
        return [(now - ((today.weekday() - lexicon.table("WEEKDAYS")[found["weekday"]]) % 7 or 7),) * 2]
    return [_months(_year(found["year"], today), 1, 12)]


def find_periods(text: str, today: date, years: range) -> tuple[list[Days], str]:
    """The periods that the text names, and the text without them. It must already be folded."""
    patterns = [_NUMERIC] if "20" in text or "19" in text else []
    patterns += lexicon.patterns_for(text.lower(), "PERIOD", "PERIOD_HINT")
    lowered = "".join(c.lower() if c.isascii() else c for c in text) if patterns else text
    periods: list[Days] = []
    for pattern in patterns:
        previous_end = -1
        for match in pattern.finditer(lowered):
            found = lexicon.groups(match)
            if found.keys() == {"month"} and lexicon.pattern("AMBIGUOUS_MONTH").fullmatch(found["month"]):
                continue
            try:
                spans = _resolve(found, today, years)
            except (ValueError, OverflowError):
                continue
            gap = lowered[previous_end : match.start()] + found.get("lead", "") if previous_end >= 0 else ""
            if gap.strip(" ,") and _RANGE_WORD.fullmatch(gap) and periods:
                periods += [
                    (max(starts), last) for _, last in spans if (starts := [a for a, _ in periods if a <= last])
                ]
            leads = lexicon.pattern("SINCE").finditer(lowered, max(match.start() - 20, 0), match.end())
            begun = [first for first, _ in spans if first <= today.toordinal()]
            if begun and any(lead.start() <= match.start() <= lead.end() for lead in leads):
                spans = [(max(begun), today.toordinal())]
            periods += spans
            previous_end, blank = match.end(), " " * len(match[0])
            text = text[: match.start()] + blank + text[match.end() :]
            lowered = lowered[: match.start()] + blank + lowered[match.end() :]
    return periods, text
