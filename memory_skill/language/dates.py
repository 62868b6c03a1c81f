"""Dates as people write them in file names, headings and stamps."""

from __future__ import annotations

from datetime import date

from .patterns import lazy

MONTHS = "january february march april may june july august september october november december".split()
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = lazy(
    r"(?i)(?<![\d.])(?:(?P<y>(?:19|20)\d\d)(?:(?P<sep>[-_./ ])(?P<m>\d\d?)(?P=sep)(?P<d>\d\d?)"
    r"| ?年 ?(?P<m1>\d\d?) ?月 ?(?P<d1>\d\d?) ?[日号]?|(?P<m2>[01]\d)(?P<d2>[0-3]\d))"
    rf"|(?:(?<![a-z])(?P<m3>{MONTH})\.?[-_ ](?P<d3>\d\d?)(?:st|nd|rd|th)?"
    rf"|(?P<d4>\d\d?)(?:st|nd|rd|th)?[-_ ](?P<m4>{MONTH})"
    r"|(?P<a>\d\d?)[-_./](?P<b>\d\d?)),?[-_./ ](?P<y2>(?:19|20)\d\d))(?!\d)"
)
_LEADING_STAMP = lazy(r"[\[(（【*]{0,2}(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?)(?:[ T]\d\d?:\d\d)?(?:[\])）】*:：]|\s)")
_TRAILING_STAMP = lazy(r"[\[(（](\d{4}-\d\d-\d\d)[\])）][.。]?$")
_YEAR = lazy(r"(?:19|20)\d\d")


def month_number(name: str) -> int:
    return int(name) if name.isdigit() else [month[:3] for month in MONTHS].index(name[:3].casefold()) + 1


def make_day(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def readings(text: str) -> list[str] | None:
    """What the first date in the text can mean: two days for 03-04-2026, none for 2026-02-30. None without one."""
    if not (_YEAR.search(text) and (match := _DAY.search(text))):
        return None
    parts = {name[0]: value for name, value in match.groupdict().items() if value}
    if "a" in parts:
        orders = [(int(parts["a"]), int(parts["b"])), (int(parts["b"]), int(parts["a"]))]
    else:
        try:
            orders = [(month_number(parts["m"]), int(parts["d"]))]
        except ValueError:  # a letter such as a dotless i, which only matches when case is ignored
            return None
    return sorted({day for order in orders if (day := make_day(int(parts["y"]), *order))})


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
