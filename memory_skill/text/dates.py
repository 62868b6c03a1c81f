"""Dates as people write them in file names, headings and stamps."""

from datetime import date

from . import lexicon
from .patterns import YEAR, lazy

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
    """For digits, a month's name or the start of one. Anything else is month 0, which no date has."""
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
    """What the first date in the text can mean: two days for 03-04-2026, none for 2026-02-30. None without one."""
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
