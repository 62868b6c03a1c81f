"""Short statements of the form "subject has value", and wording that says a value changed."""

import re
from dataclasses import dataclass

from . import lexicon
from .patterns import lazy
from .terms import Subjects as Subjects
from .terms import filler_terms as filler_terms
from .terms import fold, terms
from .terms import key_terms as key_terms
from .thesaurus import concepts_in, synonyms_merged

_LONGEST = 240
_PREFIX = lazy(rf"(?i)(?:(?P<correction>{lexicon.source('CORRECTION_LABEL')})|{lexicon.source('NOTE_LABEL')})[:,] ?")
_CLAUSE_END = lazy(r"(?i)[,;。!]|\.(?: |$)| [(—-]|" + lexicon.source("AFTERTHOUGHT"))
USE_WORDS = frozenset(lexicon.words("USE_WORDS"))
_ASSIGNMENTS = [
    lazy(regex, re.IGNORECASE)
    for regex in (
        *lexicon.sources("VALUE_FIRST"),
        rf"(?P<subject>[^,;。:]{{1,40}}?)(?P<link>{lexicon.source('HAS_VALUE')})(?P<value>[^,;。]{{1,30}})$",
        rf"(?:(?:{'|'.join(USE_WORDS)}) )?(?P<subject>{lexicon.source('NUMBERED_SETTING')}):? ?"
        r"(?P<value>\d[\w.]* ?\w{0,8})$",
    )
]
_ASSIGNMENT_HINTS = lexicon.hints("VALUE_HINTS", "VALUE_FIRST", "HAS_VALUE", "NUMBERED_SETTING")
_UNSETTLED = lexicon.pattern("UNSETTLED", re.IGNORECASE)
_UNDONE = lexicon.pattern("UNDONE", re.IGNORECASE)
_UNFINISHED = lexicon.pattern("UNFINISHED", re.IGNORECASE)
_LIMITED = lexicon.pattern("LIMITED", re.IGNORECASE)
_ASIDE = lazy(r"(?:\(|—| - ) ?(?![\d ])")
_EXPLANATION = lexicon.pattern("EXPLANATION", re.IGNORECASE)
_ATTRIBUTE = lexicon.pattern("ATTRIBUTE", re.IGNORECASE)
_COMMON_NOUN = lexicon.pattern("COMMON_NOUN", re.IGNORECASE)
THOUSANDS = lazy(r"(?<=\d)[,_](?=\d{3})")
_QUANTITY = lazy(r"v?(\d+(?:\.\d+)?)(\D*)")


@dataclass(frozen=True, slots=True)
class Statement:
    """A subject with its value."""

    subject: frozenset[str]
    value: str
    changed: bool = False
    """The wording says that the value used to be another."""
    old: frozenset[str] = frozenset()
    is_sole: bool = False
    """A thing is only one thing, but it may use many."""


def main_clause(text: str) -> str:
    text = fold(text[:_LONGEST]).replace("**", "").replace("`", "")
    prefix = _PREFIX.match(text)
    return _CLAUSE_END.split(text[prefix.end() :] if prefix else text, 1)[0].strip()


def value_kind(value: str) -> str:
    """`number`, `name`, or nothing for a description such as "slow", which can hold beside another."""
    words = value.split()
    if not words or len(words) > 3 or words[0] in lexicon.words("NOT_A_VALUE"):
        return ""
    if words[0].lstrip("v$")[:1].isdigit() or (len(words) == 2 and words[0].islower() and words[1][0].isdigit()):
        return "number"
    named = words[0].isascii() and not (words[0].isalpha() and words[0].islower())
    return "name" if named or (len(words) == 1 and False in concepts_in(set(terms(value))).values()) else ""


def is_unsettled(text: str) -> bool:
    """It asks, plans, supposes or refuses, or tells of a change that was undone or is someone else's."""
    text = fold(text)
    return "?" in text or bool(_UNSETTLED.search(_EXPLANATION.split(text, 1)[0]) or _UNDONE.search(text))


def is_qualified(text: str) -> bool:
    """The change that it tells of may be under way, partial or hearsay."""
    return bool(_UNFINISHED.search(_EXPLANATION.split(fold(text), 1)[0]))


def is_limited(text: str, older: str) -> bool:
    """The change may hold only in some place or for some time."""
    text = _EXPLANATION.split(fold(text), 1)[0].rstrip(" (—-")
    shared = main_clause(older)  # in 测试环境的端口, both texts name their subject with such a word
    # An aside such as "(staging)" can limit a change with no word that says so.
    return bool(_ASIDE.search(text)) or any(
        match[0].isascii() or match[0] not in shared for match in _LIMITED.finditer(text)
    )


def statement_in(text: str) -> Statement | None:
    if len(text) > _LONGEST or "\n" in text or "?" in text or "？" in text:
        return None
    clause = main_clause(THOUSANDS.sub("", text))
    if len(clause) > 100:
        return None
    lowered = clause.lower()
    for pattern in lexicon.patterns_for(lowered, "CHANGES", "CHANGE_HINT", re.IGNORECASE):
        if match := pattern.match(clause):
            if is_unsettled(text):
                return None
            parts = lexicon.groups(match)
            subject = key_terms(f"{parts.get('subject', '')} {parts.get('purpose', '')}")
            value = parts.get("new", "").rstrip(lexicon.characters("FINAL_CHARACTERS")).strip()
            return Statement(subject, value, True, key_terms(parts.get("old", "")))
    for pattern in _ASSIGNMENTS if any(map(lowered.__contains__, _ASSIGNMENT_HINTS)) else ():
        if (match := pattern.match(clause)) and (subject := key_terms(match["subject"])):
            prefix = _PREFIX.match(fold(text[:20]))
            link = match.groupdict().get("link", "").lower()
            is_sole = bool(link) and not any(word in link for word in USE_WORDS)
            return Statement(subject, match["value"].strip(), bool(prefix and prefix["correction"]), is_sole=is_sole)
    return None


def slot_of(text: str) -> tuple[str, str, bool] | None:
    """(what is given a value, that value, whether it is worded as a change). Two values for one slot may disagree."""
    statement = statement_in(text)
    if not statement or not statement.subject:
        return None
    value = statement.value
    # A plain word names something when it is what a thing changed to, or stands in a Chinese sentence.
    is_name = value.isalpha() and value.isascii() and (statement.changed or not text.isascii())
    kind = value_kind(value) or ("name" if is_name else "")
    slot = " ".join([kind, *sorted(statement.subject)])
    return (slot, "".join(value.lower().split()), statement.changed) if kind else None


def names_its_subject(text: str, vaguely: bool = False) -> bool:
    """It says whose setting it gives. "The port is 8080" does not, and "The API port is 8080" only vaguely."""
    rest, attributes = _ATTRIBUTE.subn(" ", main_clause(text))
    statement = statement_in(text) if attributes else None
    return bool(statement and statement.subject & key_terms(rest if vaguely else _COMMON_NOUN.sub(" ", rest)))


def same_value(first: str, second: str) -> bool:
    """But for spelling: "30s" is "30 seconds" and "0.5 min"."""
    values = ["".join(value.lower().split()) for value in (first, second)]
    a, b = map(_QUANTITY.fullmatch, values)
    if not (a and b):
        return values[0] == values[1]
    units = lexicon.table("UNIT_SIZES")
    ours, theirs = (units.get(each[2]) or units.get(each[2].removesuffix("s")) for each in (a, b))
    if ours and theirs:
        return bool(round(float(a[1]) * ours, 6) == round(float(b[1]) * theirs, 6))
    # An unknown unit may be a sign or a short form for the other.
    return a[1] == b[1] and (a[2][:1] == b[2][:1] or not (a[2].isalpha() and b[2].isalpha()))


def rival_values(first: str, second: str) -> bool:
    """They give one thing two values."""
    a, b = slot_of(first), slot_of(second)
    return bool(a and b and a[0] == b[0] and not same_value(a[1], b[1]))


def contests(newer: str, older: str) -> bool:
    """Their two values cannot both hold. A frontend may use React and pnpm, but hardly pnpm and yarn."""
    if not (rival_values(newer, older) and (a := statement_in(newer)) and (b := statement_in(older))):
        return False
    if a.changed or value_kind(a.value) == "number":
        return True
    words = [set(terms(each.value.lower())) for each in (a, b)]
    ours, theirs = map(synonyms_merged, words)
    if a.value.count(" ") != b.value.count(" ") and (ours < theirs or theirs < ours):
        return False  # one only says more
    kinds = [{kind for kind, is_name in concepts_in(each).items() if not is_name} for each in words]
    if all(kinds):
        return kinds[0] == kinds[1] and (ours != theirs or any(map(str.isdigit, a.value)))
    is_other_version = a.value.rstrip("0123456789. ") == b.value.rstrip("0123456789. ")
    return is_other_version or (a.is_sole and (b.is_sole or b.changed))
