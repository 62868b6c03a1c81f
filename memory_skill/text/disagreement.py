"""Two short rules that cannot both be followed. These tests miss many pairs, so as to flag few in error."""

import re

from . import lexicon
from .patterns import lazy
from .sameness import essence
from .statements import USE_WORDS, filler_terms, key_terms, same_value

_NEGATION = lexicon.pattern("NEGATION", re.IGNORECASE)
_REASON = lexicon.pattern("REASON", re.IGNORECASE)
_CLAUSE_END = lazy(r"[,.;]\s|[，。；]")
_USE = lazy(rf"(?i)(?<![a-z])(?:{'|'.join(USE_WORDS)})(?![a-z])[ `*]*(?=([\w.+-]+))")
_OBLIGATION = lexicon.pattern("OBLIGATION", re.IGNORECASE)


def subject_terms(text: str) -> frozenset[str]:
    plain = _NEGATION.sub(" ", text)
    return key_terms(plain) - filler_terms() or key_terms(plain)


def _sides(text: str) -> tuple[str, str] | None:
    """What it affirms and what it denies. None with two negations, which may cancel."""
    first, *rest = _NEGATION.split(_REASON.split(text, 1)[0])
    if len(rest) != 1:
        return None if rest else (first, "")
    denied, *after = _CLAUSE_END.split(rest[0])
    return ", ".join([first, *after]), denied


def _bare(text: str) -> list[str]:
    """Its words without "never", "always" and "must"."""
    plain = _OBLIGATION.sub(" ", _NEGATION.sub(" ", _REASON.split(text, 1)[0]))
    return [word.lower() for word in essence(plain.strip())]


def forbids(rule: str, other: str) -> bool:
    """The rule denies the very thing that the other text affirms."""
    if not (ours := _sides(rule)) or not ours[1] or not (theirs := _sides(other)) or other.endswith(("?", "？")):
        return False
    if not theirs[1] and len(bare := _bare(rule)) > 1 and bare == _bare(other):
        return True
    kept, denied, affirmed, refused = (key_terms(side) - filler_terms() for side in (*ours, *theirs))
    if not denied or not denied <= affirmed:
        return False
    if refused:  # "A, not B" against "B, not A"
        return refused <= kept and affirmed - denied <= kept
    if kept and kept <= affirmed:  # "A over B" names both sides of "A, not B", and agrees
        return False
    # "Use A, not B" and "Never use B" against "Use B for this".
    is_choice = bool(_USE.search(ours[0])) and len(kept - affirmed) == 1
    is_ban = not kept and bool(_USE.search(ours[1]))
    return (is_choice or is_ban) and any(key_terms(name) & denied for name in _USE.findall(theirs[0]))


def other_number(first: str, second: str) -> bool:
    """The same sentence but for its one number."""
    words = [essence(first), essence(second)]
    numbers = [[word for word in each if word[:1].isdigit()] for each in words]
    rest = [[word for word in each if not word[:1].isdigit()] for each in words]
    is_alike = len(numbers[0]) == len(numbers[1]) == 1 and rest[0] == rest[1] and len(rest[0]) > 2
    return is_alike and not same_value(numbers[0][0], numbers[1][0])
