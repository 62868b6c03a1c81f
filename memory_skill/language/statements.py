"""Short statements of the form "subject has value", and wording that says a value changed."""

from __future__ import annotations

from dataclasses import dataclass

from .patterns import lazy
from .terms import fold, is_ideographic, stem_all, terms
from .thesaurus import concepts_in

_LONGEST = 240
_PREFIX = lazy(r"(?i)(?:(correction|updated?|actually|更正|纠正|更新)|note|fyi|决定|我们决定)[:,] ?")
_CLAUSE_END = lazy(r"(?i)[,;。!]|\.(?: |$)| (?:because|since|as of|due to|so|last|yesterday|today)\b| [(—-]|因为")
_THING = r"[^,;。]{1,50}?"
_MOVE = r"(?:switch|mov|migrat|chang|upgrad|downgrad|bump|renam|rais|lower|increas|reduc)(?:ed|ing)"
_WE = r"(?:(?:we|i)(?:'ve|'re| have| are)? )?(?:just |now |finally )?"
_BECOMES = (
    r"(?:改用|换用|改成|改为|换成|换为|换到|改到|切换[到为成]|切到|迁移?[到至]|升级?[到为至]|调整为|替换[为成])了?"
)
# Cheap first passes, since every entry is looked at when it is indexed.
_CHANGE_HINTS = (" to ", "replaced ", " instead of ", " no longer ", " now ", *"改换迁切升调", "不再", "弃用", "现在")
_ASSIGNMENT_HINTS = (
    " is ",
    " are ",
    "use",
    " on ",
    " to ",
    " = ",
    "port",
    "timeout",
    "version",
    *"是为用",
    "端口",
    "超时",
    "版本",
)
_CHANGE_VERB = lazy(f"{_MOVE}|replaced|instead|longer|now")
_CHANGES = tuple(
    lazy(f"(?i){pattern}")
    for pattern in (
        rf"{_WE}{_MOVE} (?:(?P<subject>{_THING}) )?from (?P<old>{_THING}) to (?P<new>{_THING})"
        rf"(?: for (?P<purpose>{_THING}))?$",
        rf"(?P<subject>{_THING}) (?:has |was |has been )?{_MOVE} (?:from (?P<old>{_THING}) )?to (?P<new>{_THING})$",
        rf"{_WE}{_MOVE} (?P<subject>{_THING}) (?:over )?to (?P<new>{_THING})$",
        rf"{_WE}replaced (?P<old>{_THING}) (?:with|by) (?P<new>{_THING})(?: (?:for|as) (?P<purpose>{_THING}))?$",
        rf"(?:(?P<subject>{_THING}) )??(?:now )?us(?:e|es|ing) (?P<new>{_THING}) instead of (?P<old>{_THING})"
        rf"(?: for (?P<purpose>{_THING}))?$",
        rf"(?P<subject>{_THING}) no longer (?:uses?|runs? on) (?P<old>{_THING})(?: for (?P<purpose>{_THING}))?$",
        rf"(?P<subject>{_THING}) (?:is now|are now|now uses?|now runs? on) (?P<new>{_THING})$",
        rf"(?P<subject>[^,;。]{{0,30}}?)[从由](?P<old>{_THING}){_BECOMES}(?P<new>{_THING})$",
        rf"(?P<subject>[^,;。]{{0,30}}?)(?:不再使?用|弃用)(?P<old>{_THING})$",
        rf"(?P<subject>[^,;。]{{1,30}}?)(?:{_BECOMES}|现在[是用])(?P<new>{_THING})$",
    )
)
_ASSIGNMENTS = (
    lazy(r"(?i)(?:we )?use (?P<value>[^,;。]{1,40}?) (?:for|as) (?P<subject>[^,;。]{1,40})$"),
    lazy(
        r"(?i)(?P<subject>[^,;。:]{1,40}?)(?: (?:is set to|is|are|uses|(?:runs|listens) on|defaults to|=) |使用|采用"
        r"|设置?为|[是为用])(?P<value>[^,;。]{1,30})$"
    ),
    lazy(
        r"(?i)(?:use )?(?P<subject>(?:\w+ ){0,3}(?:port|timeout|version)|\w{0,8}(?:端口|超时|版本)):? ?"
        r"(?P<value>\d[\w.]* ?\w{0,8})$"
    ),
)
_FUNCTION_WORDS = lazy(r"我们|咱们|项目|已经|已|现在|目前|以后|决定|统一|正式|[把将的了层]")
_GENERIC = frozenset(stem_all("layer project now current currently repo team number default".split()))


@dataclass(frozen=True, slots=True)
class Statement:
    subject: frozenset[str]
    value: str
    changed: bool = False
    """The wording says that the value used to be another."""
    old: frozenset[str] = frozenset()


def key_terms(text: str) -> frozenset[str]:
    found = terms(text if text.isascii() else _FUNCTION_WORDS.sub(" ", text))
    return frozenset(term for term in found if term not in _GENERIC and not (len(term) == 1 and is_ideographic(term)))


def main_clause(text: str) -> str:
    text = fold(text[:_LONGEST]).replace("**", "").replace("`", "")
    prefix = _PREFIX.match(text)
    return _CLAUSE_END.split(text[prefix.end() :] if prefix else text, 1)[0].strip()


def value_kind(value: str) -> str:
    """`number`, `name`, or nothing for a description such as "slow", which can hold beside another."""
    words = value.split()
    if not words or len(words) > 3 or words[0] in ("not", "also", "a", "an"):
        return ""
    if words[0].lstrip("v$")[:1].isdigit() or (len(words) == 2 and words[0].islower() and words[1][0].isdigit()):
        return "number"
    named = words[0].isascii() and not (words[0].isalpha() and words[0].islower())
    return "name" if named or (len(words) == 1 and False in concepts_in(set(terms(value))).values()) else ""


def statement_in(text: str) -> Statement | None:
    if len(text) > _LONGEST or "\n" in text or "?" in text or "？" in text:
        return None
    clause = main_clause(text)
    if len(clause) > 100:
        return None
    lowered = clause.lower()
    if any(map(lowered.__contains__, _CHANGE_HINTS)) and (not clause.isascii() or _CHANGE_VERB.search(lowered)):
        for pattern in _CHANGES:
            if match := pattern.match(clause):
                parts = {name: value or "" for name, value in match.groupdict().items()}
                subject = key_terms(f"{parts.get('subject', '')} {parts.get('purpose', '')}")
                return Statement(
                    subject, parts.get("new", "").removesuffix("了").strip(), True, key_terms(parts.get("old", ""))
                )
    for pattern in _ASSIGNMENTS if any(map(lowered.__contains__, _ASSIGNMENT_HINTS)) else ():
        if (match := pattern.match(clause)) and (subject := key_terms(match["subject"])):
            prefix = _PREFIX.match(fold(text[:20]))
            return Statement(subject, match["value"].strip(), bool(prefix and prefix[1]))
    return None


def slot_of(text: str) -> tuple[str, str, bool] | None:
    """(what is given a value, that value, whether it is worded as a change). Two values for one slot disagree."""
    statement = statement_in(text)
    if not statement or not statement.subject:
        return None
    value = statement.value
    # A plain word names something when it is what a thing changed to, or stands in a Chinese sentence.
    is_name = value.isalpha() and value.isascii() and (statement.changed or not text.isascii())
    kind = value_kind(value) or ("name" if is_name else "")
    slot = " ".join([kind, *sorted(statement.subject)])
    return (slot, "".join(value.lower().split()), statement.changed) if kind else None


def rival_values(first: str, second: str) -> bool:
    """They give one thing two values."""
    a, b = slot_of(first), slot_of(second)
    return bool(a and b and a[0] == b[0] and a[1] != b[1])
