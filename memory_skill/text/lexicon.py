"""The languages, and their constants joined. To add one, write a file like english.py and name it in LANGUAGES."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from . import chinese, english
from .patterns import lazy

LANGUAGES = (english, chinese)
CODES: tuple[str, ...] = tuple(language.CODE for language in LANGUAGES)
LATIN_CODES: tuple[str, ...] = tuple(each.CODE for each in LANGUAGES if not getattr(each, "SCRIPT", ()))
DEFAULT = english.CODE


@cache
def by_language(name: str) -> dict[str, Any]:
    """A constant's value in each language that has one, by code."""
    getattr(english, name)  # so that a misspelt name fails
    return {language.CODE: value for language in LANGUAGES if (value := getattr(language, name, None))}


def codes_for(text: str) -> tuple[str, ...]:
    """The languages that the text may be in."""
    return LATIN_CODES if text.isascii() else CODES


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple([word.replace("_", " ") for text in by_language(name).values() for word in text.split()])


def words_of(name: str, key: str) -> list[str]:
    """One word list from a table of them, in all languages."""
    return [word for own in by_language(name).values() for word in own.get(key, "").split()]


def characters(name: str) -> str:
    return "".join(words(name))


@cache
def table(name: str) -> dict[str, Any]:
    return {key: value for own in by_language(name).values() for key, value in own.items()}


def hints(name: str, *pattern_names: str) -> tuple[str, ...]:
    """Words of which a text must hold one to match the patterns. Any text passes if a language gives no hints."""
    complete = all(code in by_language(name) for guarded in pattern_names for code in by_language(guarded))
    return words(name) if complete else ("",)


def _unwrap(regex: str) -> str:
    first, *rest = regex.split("\n")
    return first + "".join(map(str.lstrip, rest))


def sources(name: str, key: str = "") -> list[str]:
    """Each language's regular expression. `key` picks one from a table of them."""
    return [_unwrap(regex) for value in by_language(name).values() if (regex := value.get(key) if key else value)]


def source(name: str, key: str = "") -> str:
    """The regular expressions of all languages as alternatives, with no group around them."""
    return "|".join(sources(name, key)) or "(?!)"


@cache
def pattern(name: str, flags: int = 0) -> re.Pattern[str]:
    return lazy(source(name), flags)


@cache
def _own_patterns(name: str, code: str, flags: int = 0) -> list[re.Pattern[str]]:
    value = by_language(name).get(code, ())
    return [lazy(_unwrap(regex), flags) for regex in ([value] if isinstance(value, str) else value)]


def patterns_for(text: str, name: str, flags: int = 0, hint: str = "") -> list[re.Pattern[str]]:
    """The patterns of each language that the text may be in. They have named groups, so they cannot be joined.

    With `hint`, a language is left out unless its pattern of that name finds something.
    """
    found = []
    for code in codes_for(text):
        if not hint or all(quick.search(text) for quick in _own_patterns(hint, code)):
            found += _own_patterns(name, code, flags)
    return found


def groups(match: re.Match[str]) -> dict[str, str]:
    """The groups that matched, with `year2` as `year`."""
    return {name.rstrip("0123456789"): value for name, value in match.groupdict().items() if value}


def title(code: str, section: str) -> str:
    """The heading that the product writes for a section, in English if the language lacks it."""
    tables = by_language("SECTION_TITLES")
    return str(tables.get(code, {}).get(section) or tables[DEFAULT][section])


def traditional(heading: str) -> str:
    return str(table("TRADITIONAL_TITLES").get(heading, heading))


def titles(section: str) -> tuple[str, ...]:
    return tuple(form for code in CODES for form in (title(code, section), traditional(title(code, section))))
