"""The headings that limit or reverse the lines below them, such as "Windows only" and "Don't"."""

import re
from collections.abc import Iterable
from functools import lru_cache

from . import lexicon
from .patterns import lazy
from .terms import filler_terms, key_terms

_USE_WORDS = frozenset(lexicon.words("USE_WORDS"))
_NEGATION = lexicon.pattern("NEGATION", re.IGNORECASE)
_RESTRICTS = lexicon.pattern("RESTRICTS", re.IGNORECASE)
_CONDITION = lexicon.pattern("CONDITION", re.IGNORECASE)
_IMPORTANT = lexicon.pattern("IMPORTANT", re.IGNORECASE)
_NAMED_PART = lexicon.pattern("NAMED_PART")
_PART_TITLE = lexicon.pattern("PART_TITLE", re.IGNORECASE)
_ASIDE = lazy(r"[(（]([^()（）]{1,200})[)）]")
_PLACE = lazy(r"`|(?<![A-Za-z])[a-z][a-z0-9_.-]{0,60}/")
_LONGEST_BAN_TITLE = 6


def is_negated(title: str) -> bool:
    """Whether a title or lead-in has a word such as "not", so that the lines below it may not stand alone."""
    return bool(_NEGATION.search(title))


def ban_in(title: str) -> str:
    """The "Don't" of a title that says no more, and so reverses the lines below it."""
    title = re.sub(r"(?<=['’][tT])[sS]\b", "", title.replace("’", "'")).strip(" *:：")
    if not (negation := _NEGATION.search(title)):
        return ""
    ban, rest = _RESTRICTS.match(title, negation.start()), key_terms(_NEGATION.sub(" ", title)) - filler_terms()
    if any(term.isascii() for term in rest) or (rest and not (ban and len(title) <= _LONGEST_BAN_TITLE)):
        return ""
    # "Do's and don'ts" heads both kinds.
    start, end = (ban or _RESTRICTS.search(title) or negation).span()
    return "" if re.match(r"(?i)\W*do'?s?\b(?! not)", title) else title[start:end]


def as_meant(text: str, heading: Iterable[str]) -> str:
    """The text with the "Don't" of its heading before it, unless it opens with its own."""
    ban = next(filter(None, map(ban_in, heading)), "")
    opening = _RESTRICTS.match(text)
    if not ban or _NEGATION.match(text) or (opening and is_negated(opening[0])):
        return text
    return f"{ban} {text[0].lower() + text[1:] if text[1:2].islower() else text}"


@lru_cache(maxsize=1024)
def _limits(title: str) -> bool:
    """Whether a title names a place, a part or a condition. One such as "Setup" only sorts its lines."""
    if ban_in(title):
        return False
    is_only = any(word.lower() not in _USE_WORDS for word in _RESTRICTS.findall(title))
    has_aside = any(not _IMPORTANT.search(aside) for aside in _ASIDE.findall(title))
    return is_only or has_aside or any(each.search(title) for each in (_PLACE, _CONDITION, _NAMED_PART, _PART_TITLE))


def limit_of(heading: Iterable[str]) -> frozenset[str]:
    """The terms of the titles that limit a line. Empty if it holds everywhere."""
    return key_terms(" ".join(filter(_limits, heading)))


def binds(title: str) -> bool:
    """Whether the lines below a title mean something else without it."""
    return bool(ban_in(title)) or _limits(title)
