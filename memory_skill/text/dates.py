"""Dates as people write them: in names and headings, as periods such as "last week", and as deadlines."""

import re
from contextlib import suppress
from datetime import date, timedelta

from . import lexicon
from .numbers import small_numbers, value_of
from .patterns import YEAR, lazy, simplified
from .prose import sentences
from .terms import fold

_IN_DIGITS = (
    rf"(?P<year>{YEAR})(?:(?P<sep>[-_./ ])(?P<month>\d\d?)(?P=sep)(?P<day>\d\d?)|(?P<month2>[01]\d)(?P<day2>[0-3]\d))"
    rf"|(?P<first>\d\d?)[-_./](?P<second>\d\d?),?[-_./ ](?P<year2>{YEAR})"
)
_DATES = [lazy(rf"(?i)(?<![\d.])(?:{form})(?!\d)") for form in (_IN_DIGITS, *lexicon.sources("DATE"))]
_STAMP = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{lexicon.source('DATE_STAMP')}"
_LEADING_STAMP = lazy(rf"[\[(（【*]{{0,2}}({_STAMP})(?:[ T]\d\d?:\d\d)?(?:[\])）】*:：]|\s)")
_TRAILING_STAMP = lazy(r"[\[(（](\d{4}-\d\d-\d\d)[\])）][.。]?$")
_YEAR = lazy(YEAR)


def month_number(name: str) -> int:
    """The number of a month given in digits, by name or by the start of its name. 0 for anything else."""
    if name.isdigit():
        return int(name)
    months = (pair for names in lexicon.by_language("MONTHS").values() for pair in enumerate(names.split(), 1))
    return next((number for number, month in months if month.startswith(name.casefold())), 0)


def make_day(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def readings(text: str) -> list[str] | None:
    """The days that the text's first date can mean: two for 03-04-2026, none for 2026-02-30. None if it has no date."""
    matches = [match for form in _DATES if (match := form.search(text))] if _YEAR.search(text) else []
    if not matches:
        return None
    parts = lexicon.groups(min(matches, key=lambda match: match.start()))
    if "first" in parts:
        orders = [(int(parts["first"]), int(parts["second"])), (int(parts["second"]), int(parts["first"]))]
    else:
        orders = [(month_number(parts["month"]), int(parts["day"]))]
    return sorted({day for order in orders if (day := make_day(int(parts["year"]), *order))})


def parse_day(text: str) -> str | None:
    """The one day that the text names, or None."""
    if len(text) == 10 and text[4] == text[7] == "-" and text.replace("-", "").isdecimal() and text.count("-") == 2:
        return make_day(int(text[:4]), int(text[5:7]), int(text[8:]))
    found = readings(text)
    return found[0] if found and len(found) == 1 else None


def stamp_of(text: str) -> str | None:
    """A date that opens an entry or closes it in brackets."""
    match = _LEADING_STAMP.match(text) or _TRAILING_STAMP.search(text[-14:])
    return parse_day(match[1]) if match else None


def ordinal(day: str | None) -> int:
    """Days since the year 1; 0 for no date."""
    return date.fromisoformat(day).toordinal() if day else 0


Days = tuple[int, int]
"""The first and last day, as ordinals."""

_NUMERIC = lazy(rf"(?<![\w.])(?P<year>{YEAR})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?(?![\d.]\d|\d)", re.ASCII)
_RANGE_WORD = lazy(rf"[ ,]*(?:[-~]|{lexicon.source('RANGE_WORD')})?[ ,]*")


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else small_numbers().get(text) or value_of(text) or 1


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
    if "weekday" in found:
        ahead = (lexicon.table("WEEKDAYS")[found["weekday"]] - today.weekday()) % 7
        day = now + (ahead or 7) if "coming" in found else now + ahead - 7
        return [(day, day)]
    return [_months(_year(found["year"], today), 1, 12)]


def _ranges(earlier: list[Days], ends: list[Days]) -> list[Days]:
    """The periods of "March to May": to each end, from the latest start before it."""
    starts = {last: [first for first, _ in earlier if first <= last] for _, last in ends}
    return [(max(starts[last]), last) for _, last in ends if starts[last]]


def find_periods(text: str, today: date, years: range) -> tuple[list[Days], str]:
    """The periods that the text names, and the text without them. It must already be folded."""
    patterns = [_NUMERIC] if "20" in text or "19" in text else []
    patterns += lexicon.patterns_for(text.lower(), "PERIOD", hint="PERIOD_HINT")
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
                periods += _ranges(periods, spans)
            leads = lexicon.pattern("SINCE").finditer(lowered, max(match.start() - 20, 0), match.end())
            begun = [first for first, _ in spans if first <= today.toordinal()]
            if begun and any(lead.start() <= match.start() <= lead.end() for lead in leads):
                spans = [(max(begun), today.toordinal())]
            periods += spans
            previous_end, blank = match.end(), " " * len(match[0])
            text = text[: match.start()] + blank + text[match.end() :]
            lowered = lowered[: match.start()] + blank + lowered[match.end() :]
    return periods, text


MARK = "#"
"""Starts the term that stands for a day in the index."""

RELATIVE = lazy(rf"(?i)`[^`\n]{{1,200}}`|({lexicon.source('RELATIVE_DAY')}|{lexicon.source('RELATIVE_WEEKDAY')})")
_RELATIVE_HINTS = lexicon.hints("RELATIVE_HINTS", "RELATIVE_DAY", "RELATIVE_WEEKDAY")
_LONGEST_PERIOD = 7


def day_terms(periods: list[Days]) -> list[str]:
    short = [range(first, last + 1) for first, last in periods if last - first < _LONGEST_PERIOD]
    return [f"{MARK}{day}" for days in short[:20] for day in days]


def with_dates(text: str, written: str | None) -> str:
    """The text with the date added after each "yesterday", "tomorrow" and "next Friday"."""
    if not written or not any(map(simplified(text).lower().__contains__, _RELATIVE_HINTS)):
        return text
    day = date.fromisoformat(written)
    for match in reversed([*RELATIVE.finditer(text)]):
        periods = find_periods(match[1] or "", day, range(0))[0]
        named = [date.fromordinal(first) for first, _ in periods if 1 <= first <= date.max.toordinal()]
        if named and named[0] != day:
            text = f"{text[: match.end()]} ({named[0]}){text[match.end() :]}"
    return text


_LONGEST = 300
_DEADLINE_HINTS = lexicon.hints("DEADLINE_HINTS", "DEADLINE")
_RESTRICTS = lexicon.pattern("RESTRICTS", re.IGNORECASE)
_OUTLASTS = lexicon.pattern("OUTLASTS", re.IGNORECASE)


def _deadline_day(parts: dict[str, str], noted: str | None) -> str | None:
    if "date" in parts and (noted or "ahead" not in parts):
        return parse_day(parts["date"])
    if not noted:
        return None
    if "word" in parts:
        with suppress(ValueError, OverflowError):
            return str(date.fromisoformat(noted) - timedelta(lexicon.table("DAYS_AGO")[parts["word"].lower()]))
        return None
    # Without a year it is the next such day. One that is most of a year away is rather one that had just passed.
    year = int(noted[:4])
    years = [year, year + 1] if noted[5:7] >= "09" else [year]
    days = (make_day(each, month_number(parts["month"]), int(parts["day"])) for each in years)
    return next((day for day in days if day and noted <= day), None)


def deadline_in(text: str, noted: str | None) -> str | None:
    """The last day on which an entry holds, if its first sentence names one that is not before its own day, `noted`."""
    if len(text) > _LONGEST or not any(map(fold(text).lower().__contains__, _DEADLINE_HINTS)):
        return None
    text = fold(text).replace("**", "").replace("`", "")
    first, *rest = sentences(text)
    matches = (pattern.search(first) for pattern in lexicon.patterns_for(first, "DEADLINE", re.IGNORECASE))
    day = next((_deadline_day(lexicon.groups(match), noted) for match in matches if match), None)
    # Expiring an entry that says more would hide what still holds.
    if not day or _OUTLASTS.search(text) or not all(map(_RESTRICTS.search, rest)) or (noted and day < noted):
        return None
    return day if (noted and day > noted) or _RESTRICTS.search(first) else None
