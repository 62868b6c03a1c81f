"""Changes of mind as people say them. This is loose, so it may mark an entry as possibly outdated, and no more."""

import re
from functools import lru_cache
from typing import NamedTuple

from . import lexicon, sameness
from .patterns import lazy
from .statements import is_unsettled, key_terms, same_value
from .terms import fold

LONGEST = 240
_CLAUSE_END = lazy(r"(?i)[,;。!()]|[.:](?: |$)|(?<!\d):|—| - |" + lexicon.source("CHANGE_JOINT"))
_HINT = lexicon.pattern("REVISION_HINT", re.IGNORECASE)
_CORRECTS = lexicon.pattern("CORRECTS", re.IGNORECASE)
_NOW = lexicon.pattern("NOW", re.IGNORECASE)
_PADDING = lexicon.pattern("PADDING", re.IGNORECASE)
_CHOICE = lexicon.pattern("CHOICE", re.IGNORECASE)
_ADDS = lexicon.pattern("ADDS", re.IGNORECASE)
_NUMBER = lazy(r"(?i)(?<![a-z\d.-])v?\d")


class Setting(NamedTuple):
    subject: frozenset[str]
    link: str
    """The words between subject and value. Empty for a verb of change, which fits any."""
    value: str


class Revision(NamedTuple):
    dropped: tuple[frozenset[str], ...]
    """The terms of each thing that is given up."""
    adopted: frozenset[str]
    settings: tuple[Setting, ...]
    purpose: frozenset[str]
    """What the change is limited to, if anything."""
    corrects: bool
    """It answers something just said, so it may shorten the subject."""

    @property
    def clues(self) -> set[str]:
        """An entry that it overturns holds one of these terms."""
        return {max(sorted(terms), key=len) for terms in (*self.dropped, *(each.subject for each in self.settings))}


def _clauses(text: str) -> list[str]:
    text = fold(text).replace("**", "").replace("`", "")
    return [clause for part in _CLAUSE_END.split(text) if (clause := " ".join(_PADDING.sub(" ", part).split()))]


def _parts(name: str, clause: str) -> dict[str, str]:
    """The groups of the first of the named patterns that fits the whole clause."""
    matches = (pattern.fullmatch(clause) for pattern in lexicon.patterns_of(clause, name, re.IGNORECASE))
    return next((lexicon.groups(match) for match in matches if match), {})


def _setting(clause: str) -> Setting | None:
    parts = _parts("SETTINGS", " ".join(_NOW.sub(" ", clause).split()))
    return Setting(key_terms(parts.get("subject", "")), parts["link"].lower(), parts["value"]) if parts else None


@lru_cache(maxsize=1024)
def revision_in(text: str) -> Revision | None:
    """What the text gives up and takes up, if it says that this has happened."""
    if len(text) > LONGEST or "\n" in text or not (_HINT.search(text) or _CORRECTS.match(text)) or is_unsettled(text):
        return None
    corrects = bool(opening := _CORRECTS.match(text := fold(text)))
    dropped, settings, others = [], [], []
    adopted: set[str] = set()
    purpose: set[str] = set()
    for clause in _clauses(text[opening.end() :] if opening else text):
        if parts := _parts("REVISIONS", clause):
            adopted |= key_terms(parts.get("new", ""))
            purpose |= key_terms(parts.get("purpose", ""))
            if "old" in parts:
                dropped.append(key_terms(parts["old"]))
            elif "new" in parts:
                settings.append(Setting(key_terms(parts.get("subject", "")), "", parts["new"]))
        elif (corrects or _NOW.search(clause)) and not _ADDS.search(clause) and (setting := _setting(clause)):
            adopted |= key_terms(setting.value)
            settings.append(setting)
        else:
            others.append(clause)
    if adopted:  # "We switched to Y, X was too slow"
        dropped += [key_terms(parts["old"]) for clause in others if (parts := _parts("COMPLAINTS", clause))]
    given_up = tuple(terms for terms in dropped if terms and not terms <= adopted)
    named = tuple(setting for setting in settings if setting.subject)
    return Revision(given_up, frozenset(adopted), named, frozenset(purpose), corrects) if given_up or named else None


def _gives_other_value(new: Setting, old: Setting, corrects: bool) -> bool:
    return (
        (new.subject <= old.subject if corrects else new.subject == old.subject)
        and new.link in ("", old.link)
        and bool(_NUMBER.search(new.value)) == bool(_NUMBER.search(old.value))
        and not key_terms(new.value) <= key_terms(old.value)
        and not same_value(new.value, old.value)
    )


def overturns(text: str, older: str) -> bool:
    """The text says that what the older one chose or set no longer holds."""
    if len(older) > LONGEST or not (revision := revision_in(text)) or is_unsettled(older):
        return False
    earlier = revision_in(older)
    gone = sameness.negated_terms(sameness.with_denials(older)).union(*(earlier.dropped if earlier else ()))
    if revision.adopted and revision.adopted <= key_terms(older) - gone:
        return False
    clauses = _clauses(older)[:2]
    settings = list(earlier.settings) if earlier else list(filter(None, map(_setting, clauses)))
    if revision.purpose and any(each.subject for each in settings) and revision.purpose.isdisjoint(key_terms(older)):
        return False
    # A report that only mentions a tool stays true when the tool goes.
    chosen = [earlier.adopted] if earlier else [key_terms(clause) for clause in clauses if _CHOICE.search(clause)]
    chosen += [key_terms(setting.value) for setting in settings]
    return any(terms <= held - gone for terms in revision.dropped for held in chosen) or any(
        _gives_other_value(new, old, revision.corrects) for new in revision.settings for old in settings
    )
