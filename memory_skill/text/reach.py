"""How far a rule reaches: the headings that limit or reverse it, and whether it forbids the thing that it names."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from . import lexicon
from .patterns import lazy
from .sameness import is_negated, with_denials
from .statements import USE_WORDS, filler_terms, key_terms, names_its_subject

NAME = "\0"
"""Stands in a text for the name that is asked about."""

_NEGATION = lexicon.pattern("NEGATION", re.IGNORECASE)
_RESTRICTS = lexicon.pattern("RESTRICTS", re.IGNORECASE)
_CONDITION = lexicon.pattern("CONDITION", re.IGNORECASE)
_IMPORTANT = lexicon.pattern("IMPORTANT", re.IGNORECASE)
_NAMED_PART = lexicon.pattern("NAMED_PART")
_PART_TITLE = lexicon.pattern("PART_TITLE", re.IGNORECASE)
_ASIDE = lazy(r"[(（]([^()（）]{1,200})[)）]")
_PLACE = lazy(r"`|(?<![A-Za-z])[a-z][a-z0-9_.-]{0,60}/")
_CODE = lazy(r"`[^`\n\0]{1,200}`")
_LIST_COMMA = lazy(r"(?<=[\0`)]), ?(?=(?:\w{2,3} )?[\0`])")
_CLAUSE_END = lazy(
    rf"(?i)[,.;!?]\s|[，。；！？\n(（—]|\s-\s|{lexicon.source('CONTRAST')}|{lexicon.source('REASON')}"
    rf"|:\s(?=[^\0`])|：(?=[^\0`\s])"
)
_NOT, _MUST = f"(?:{lexicon.source('NEGATION')})", f"(?:{lexicon.source('OBLIGATION')})"
# What follows the name in "X must not be used", "X: do not use" and "X is forbidden".
_BAN_AFTER = lazy(rf"(?i){_MUST} {_NOT}|{_NOT}{_MUST}|{_NOT}.?(?:{'|'.join(USE_WORDS)})(?![a-z])|{_NOT}\W*$")
_PREPOSITION = lazy(rf"(?i)(?:{lexicon.source('PREPOSITION')}) ?(?:\S+ ){{0,3}}$")
_POSTPOSITION = lexicon.pattern("POSTPOSITION", re.IGNORECASE)
_NO_OBJECT = lexicon.pattern("NO_OBJECT", re.IGNORECASE)
_NO_VERB = lexicon.pattern("NEGATES_NOUN", re.IGNORECASE)
_LONGEST_BAN_TITLE = 6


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
    """With the "Don't" of its heading before it, unless it opens with its own."""
    ban = next(filter(None, map(ban_in, heading)), "")
    opening = _RESTRICTS.match(text)
    if not ban or _NEGATION.match(text) or (opening and is_negated(opening[0])):
        return text
    return f"{ban} {text[0].lower() + text[1:] if text[1:2].islower() else text}"


@lru_cache(maxsize=1024)
def _limits(title: str) -> bool:
    """A title such as "Setup" only sorts its lines. One that names a place, a part or a condition limits them."""
    if ban_in(title):
        return False
    is_only = any(word.lower() not in USE_WORDS for word in _RESTRICTS.findall(title))
    has_aside = any(not _IMPORTANT.search(aside) for aside in _ASIDE.findall(title))
    return is_only or has_aside or any(each.search(title) for each in (_PLACE, _CONDITION, _NAMED_PART, _PART_TITLE))


def limit_of(heading: Iterable[str]) -> frozenset[str]:
    """The terms of the titles that limit a line. Empty if it holds everywhere."""
    return key_terms(" ".join(filter(_limits, heading)))


def crosses_headings(text: str, headings: Sequence[str], in_one_file: bool) -> bool:
    """The setting that it gives is the same one under these headings. Side by side, two are rather meant as two."""
    if names_its_subject(text):
        return True
    return not (in_one_file or any(map(binds, headings))) and names_its_subject(text, vaguely=True)


def binds(title: str) -> bool:
    """The lines below it mean something else without it."""
    return bool(ban_in(title)) or _limits(title)


def _is_place_or_owner(before: str, after: str) -> bool:
    """In "Never skip the checks in X" the checks are the object. In "Never import from X" there is none but X."""
    if _POSTPOSITION.match(after):
        return True
    if not (preposition := _PREPOSITION.search(before, max((m.end() for m in _NEGATION.finditer(before)), default=0))):
        return False
    lead = before[: preposition.start()]
    if not (negation := _NEGATION.search(lead)) or not preposition[0][0].isascii():
        return True
    verbs = 0 if _NO_VERB.fullmatch(negation[0]) else 1
    return len(_NO_OBJECT.sub("", lead[negation.end() :]).split()) > verbs


def _is_forbidden_in(clause: str) -> bool:
    before, _, after = with_denials(clause).partition(NAME)
    if _is_place_or_owner(before, after):
        return False
    # "Never deploy without X" asks for X.
    denials = len(_NEGATION.findall(before))
    return denials == 1 or (not denials and bool(_BAN_AFTER.search(after)))


def is_forbidden(text: str, heading: Iterable[str]) -> bool:
    """Every mention of NAME is one that rules it out."""
    plain = _LIST_COMMA.sub(" ", _CODE.sub("``", re.sub(r"`[^`\s]{0,80}\0[^`\s]{0,80}`|\0\(\)", NAME, text)))
    first, *rest = plain.split("\n")
    if rest and NAME not in first and is_negated(first) and first.rstrip("* ").endswith((":", "：")):
        # A list under "Never commit:"
        items = (f"{first.rstrip('* :：')} {line.lstrip(' -*+')}" for line in rest if NAME in line)
        return not any(_is_place_or_owner(*item.split(NAME, 1)) for item in items)
    clauses = [clause for clause in _CLAUSE_END.split(as_meant(plain, heading)) if NAME in clause]
    return bool(clauses) and all(map(_is_forbidden_in, clauses))
