"""Checks on arguments, each failing with what would have been valid."""

import json
from collections.abc import Sequence

from ..language.dates import parse_day
from . import limits
from .errors import InvalidInput


def suggestion(value: str, valid: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(value[:100], valid, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def choice(name: str, value: object, valid: Sequence[str]) -> str:
    if isinstance(value, str) and value in valid:
        return value
    shown = str(value)[:100]
    raise InvalidInput(f"Unknown {name} {shown!r}.{suggestion(shown, valid)} Valid values: {', '.join(valid)}.")


def choices(name: str, values: Sequence[str] | None, valid: Sequence[str]) -> list[str]:
    return [choice(name, value, valid) for value in labels(name, values, len(valid))]


def number(name: str, value: object, low: float = 0, high: float = 1) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high:
        return float(value)
    raise InvalidInput(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def whole(name: str, value: object, low: int, high: int = 10**9) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and low <= value <= high:
        return value
    span = f"from {low} to {high}" if high < 10**9 else f"of at least {low}"
    raise InvalidInput(f"{name} must be a whole number {span}, not {value!r}.")


def day(name: str, value: object) -> str | None:
    """A date, datetime or written date as YYYY-MM-DD."""
    if value is None:
        return None
    if parsed := parse_day(str(value).strip()[:40]):
        return parsed
    raise InvalidInput(f"{name} must be a date such as 2026-03-01, not {str(value)[:40]!r}.")


def day_or_month(value: object, name: str = "date") -> tuple[str | None, str | None]:
    """The first and last day of `2026-03-01` or of `2026-03`."""
    if len(str(value)) == 7 and (first := parse_day(f"{value}-01")):
        return first, next(filter(None, (parse_day(f"{value}-{last}") for last in (31, 30, 29, 28))))
    return (day(name, value),) * 2


def period(start_date: object, end_date: object) -> tuple[str | None, str | None]:
    start, end = day_or_month(start_date, "start_date")[0], day_or_month(end_date, "end_date")[1]
    if start and end and start > end:
        raise InvalidInput(f"start_date {start} is after end_date {end}. Swap them.")
    return start, end


def text(name: str, value: object, limit: int, advice: str = "Shorten it.") -> str:
    """Text without its outer white space."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"{name} is empty or not text. Give some words.")
    value = value.strip()
    if len(value) > limit:
        raise InvalidInput(f"{name} has {len(value):,} characters; the limit is {limit:,}. {advice}")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"{name} holds bytes that are not valid Unicode. Send it as UTF-8.") from None
    return value


def entry_text(value: object) -> str:
    return text("content", value, limits.ENTRY_CHARS, "Split it, or keep it with `artifact save`.")


def from_json(value: object) -> object:
    """What a string holds as JSON, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _unpacked(name: str, item: str) -> list[str]:
    """Models often write a list as a string. A path such as `[id].tsx` is no list."""
    if not (bare := item.strip()).startswith("["):
        return [item]
    if isinstance(items := from_json(bare), list) and all(isinstance(each, str) for each in items):
        return items
    if bare[1:].lstrip().startswith(("'", '"')) or ("," in bare and "]" not in bare[:-1]):
        raise InvalidInput(
            f'{name} looks like a list but is not one of strings: {bare[:60]!r}. Write it as ["a", "b"].'
        )
    return [item]


def labels(name: str, values: object, most: int) -> list[str]:
    """Short names, given as a list, as JSON or separated by commas."""
    if values is None:
        return []
    items = [values] if isinstance(values, str) else values
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InvalidInput(f"{name} must be a list of strings.")
    parts = [part.lstrip("# ") for item in items for each in _unpacked(name, item) for part in each.split(",")]
    found = list(dict.fromkeys(text(name, part, limits.LABEL_CHARS) for part in parts if part.strip()))
    if len(found) > most:
        raise InvalidInput(f"{name} has {len(found)} items; the limit is {most}. Keep the most telling ones.")
    return found
