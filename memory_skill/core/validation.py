"""Checks on arguments, each failing with what would have been valid."""

import json
from collections.abc import Sequence

from ..messages import N_, named, tr
from ..text.dates import parse_day
from . import limits
from .errors import InvalidInput
from .wrappers import visible


def suggestion(value: str, valid: Sequence[str]) -> str:
    from difflib import get_close_matches

    bare = {each.lstrip("-"): each for each in valid}  # by their dashes, any two flags are alike
    close = get_close_matches(value[:100].lstrip("-"), bare, n=1)
    return tr(" Did you mean {!r}?", bare[close[0]]) if close else ""


def choice(name: str, value: object, valid: Sequence[str]) -> str:
    if isinstance(value, str) and value in valid:
        return value
    shown = str(value)[:100]
    raise InvalidInput(
        tr("Unknown {} {!r}.{} Valid values: {}.", named(name), shown, suggestion(shown, valid), ", ".join(valid))
    )


def choices(name: str, values: Sequence[str] | None, valid: Sequence[str]) -> list[str]:
    return [choice(name, value, valid) for value in labels(name, values, len(valid))]


def number(name: str, value: object, low: float = 0, high: float = 1) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high:
        return float(value)
    raise InvalidInput(tr("{} must be a number from {:g} to {:g}, not {!r}.", name, low, high, value))


def whole(name: str, value: object, low: int, high: int = 10**9) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and low <= value <= high:
        return value
    span = tr("from {} to {}", low, high) if high < 10**9 else tr("of at least {}", low)
    raise InvalidInput(tr("{} must be a whole number {}, not {!r}.", name, span, value))


def day(name: str, value: object) -> str | None:
    """A date, datetime or written date as YYYY-MM-DD."""
    if value is None:
        return None
    if parsed := parse_day(str(value).strip()[:40]):
        return parsed
    raise InvalidInput(tr("{} must be a date such as 2026-03-01, not {!r}.", name, str(value)[:40]))


def day_or_month(value: object, name: str = "date") -> tuple[str | None, str | None]:
    """The first and last day of `2026-03-01` or of `2026-03`."""
    if len(str(value)) == 7 and (first := parse_day(f"{value}-01")):
        return first, next(filter(None, (parse_day(f"{value}-{last}") for last in (31, 30, 29, 28))))
    return (day(name, value),) * 2


def period(start_date: object, end_date: object) -> tuple[str | None, str | None]:
    start, end = day_or_month(start_date, "start_date")[0], day_or_month(end_date, "end_date")[1]
    if start and end and start > end:
        raise InvalidInput(tr("start_date {} is after end_date {}. Swap them.", start, end))
    return start, end


def text(name: str, value: object, limit: int, advice: str = N_("Shorten it.")) -> str:
    """Text without its outer white space."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(tr("{} is empty or not text. Give some words.", name))
    value = value.strip()
    if len(value) > limit:
        raise InvalidInput(tr("{} has {:,} characters; the limit is {:,}. {}", name, len(value), limit, tr(advice)))
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InvalidInput(tr("{} holds bytes that are not valid Unicode. Send it as UTF-8.", name)) from None
    return value


def entry_text(value: object) -> str:
    value = visible(value) if isinstance(value, str) else value
    return text("content", value, limits.ENTRY_CHARS, tr("Split it, or keep it with `artifact save`."))


def from_json(value: object) -> object:
    """What a string holds as JSON, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _unpacked(name: str, item: str) -> list[str]:
    """The items of a list that a model wrote as one string. Any other text, such as `[id].tsx`, is one item."""
    if not (bare := item.strip()).startswith("["):
        return [item]
    if isinstance(items := from_json(bare), list) and all(isinstance(each, str) for each in items):
        return items
    if bare[1:].lstrip().startswith(("'", '"')) or ("," in bare and "]" not in bare[:-1]):
        raise InvalidInput(
            tr('{} looks like a list but is not one of strings: {!r}. Write it as ["a", "b"].', name, bare[:60])
        )
    return [item]


def labels(name: str, values: object, most: int) -> list[str]:
    """Short names, given as a list, as JSON or separated by commas."""
    if values is None:
        return []
    items = [values] if isinstance(values, str) else values
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise InvalidInput(tr("{} must be a list of strings.", name))
    parts = [part.lstrip("# ") for item in items for each in _unpacked(name, item) for part in each.split(",")]
    found = list(dict.fromkeys(text(name, part, limits.LABEL_CHARS) for part in parts if part.strip()))
    if len(found) > most:
        raise InvalidInput(tr("{} has {} items; the limit is {}. Keep the most telling ones.", name, len(found), most))
    return found
