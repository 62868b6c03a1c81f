"""What a note's headings and labels say: its role in a write-up, its type, its reach, and whose it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile

from . import lexicon
from .patterns import lazy, simplified
from .prose import has_cue
from .terms import filler_terms, fold, key_terms

PROBLEM, CAUSE, FIX, CAUTION, OUTCOME, ROUTINE = "problem", "cause", "fix", "caution", "outcome", "routine"

TROUBLE = (PROBLEM, CAUSE, FIX)

_ROLES = {word.replace("_", " "): role for role in lexicon.table("ROLES") for word in lexicon.words_of("ROLES", role)}
_BEFORE, _AFTER = lexicon.words("ROLE_PREFIXES"), lexicon.words("ROLE_SUFFIXES")
_LABEL = lazy(r"[\W\d_]{0,12}([^:：*\n]{1,40}?)(?:\**[:：]|\*\*)")
_WORDS = lazy(r"[\W\d_]*([^(（/&+]*?)[\W\d_]*(?:[(（/&+].*)?$")


@lru_cache(maxsize=4096)
def title_role(title: str) -> str:
    """The part of a write-up that a title names, as "Root cause analysis" does. Empty for a task's own title."""
    match = _WORDS.match(simplified(title[:80]).casefold())
    words = match[1] if match else ""
    for bare in (words, *(words.removeprefix(word) for word in _BEFORE if words.startswith(word))):
        for name in (bare, *(bare.removesuffix(word) for word in _AFTER if bare.endswith(word))):
            if role := _ROLES.get(name.strip()) or _ROLES.get(name.strip().removesuffix("s")):
                return role
    return ""


def label_role(line: str) -> str:
    match = _LABEL.match(line)
    return title_role(match[1]) if match else ""


@lru_cache(maxsize=4096)
def shows(text: str, sign: str) -> bool:
    return has_cue(text, "SIGNS", sign)


def warns(text: str) -> bool:
    """Whether the text says what must or must not be done."""
    return shows(text, "warns")


def has_lapsed(heading: Sequence[str]) -> bool:
    return any(shows(title, "bygone") for title in heading[-1:])


def task_title(heading: tuple[str, ...]) -> tuple[str, ...]:
    """The heading of the task itself, without that of the part."""
    depth = next((n for n, title in enumerate(heading) if n and title_role(title)), len(heading))
    return heading[:depth]


@lru_cache(maxsize=4096)
def role_of(text: str, heading: tuple[str, ...]) -> str:
    return label_role(text) or next(filter(None, map(title_role, reversed(heading))), "")


_LABELS = {
    kind: lazy(
        rf"(?im)(?:^[ \t]*(?:[-*+] |\d\d?[.)] )?[^\w\n]{{0,4}}?|(?<=[。；！])|(?<=[.;!] ))"
        rf"(?P<label>\**(?:{lexicon.source('LABEL_PREFIX')})?(?!{lexicon.source('CAVEATS')})"
        rf"(?:{lexicon.source('TYPE_HEADINGS', kind)})"
        rf"(?:(?! (?:{lexicon.source('PREPOSITION')}))(?:{lexicon.source('TITLE_ENDING')}))?"
        r"(?: ?\d)?(?: ?[(（][^()（）\n]{1,30}[)）])?\** ?[:：]\**)"
    )
    for kind in ("lesson", "decision")
}
_ITEM = lazy(r"\s*(?:[-*+]|\d\d?[.)]) ")


def labelled_part(text: str) -> tuple[str, str] | None:
    """The type and text of the part that is labelled as a lesson or decision.

    The part runs to the end of its line or list. A label that opens the text takes all of it.
    """
    for kind, pattern in _LABELS.items():
        if not (match := pattern.search(text)) or text.count("```", 0, match.start()) % 2:
            continue
        if not any(map(str.isalnum, text[: match.start("label")])):
            return kind, text
        first, *rest = text[match.start("label") :].split("\n")
        line = text[text.rfind("\n", 0, match.start("label")) + 1 :]
        indent, lines = len(line) - len(line.lstrip(" ")), [first]
        for following in rest:
            sibling = _ITEM.match(following) and _ITEM.match(line) and not following.startswith(" " * (indent + 1))
            if sibling or not following.strip() or not following.startswith(" " * indent):
                break
            lines.append(following[indent:])
        return kind, "\n".join(lines)
    return None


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


IMPORTANCE = {
    "identity_core": 0.9, "personality_trait": 0.8, "correction": 0.8, "preference": 0.8, "convention": 0.8,
    "lesson": 0.7, "decision": 0.7, "strategy": 0.7, "insight": 0.6, "task": 0.4, "conversation": 0.3,
}  # fmt: skip

TYPE_ALIASES: dict[str, str] = lexicon.table("TYPE_ALIASES")

# When several types match, the first named here wins.
_HEADINGS = {
    name: lazy(f"(?:{lexicon.source('TYPE_HEADINGS', name)})(?:{lexicon.source('TITLE_ENDING')})?$")
    for name in ("task", "preference", "convention", "decision", "lesson", "correction", "identity_core", "reference")
}
_WORDING = {
    name: lazy(lexicon.source("TYPE_WORDING", name))
    for name in ("task", "correction", "lesson", "preference", "decision", "convention")
}
_WORDING_HINTS = lexicon.hints("TYPE_HINTS", "TYPE_WORDING")
_RETIRED = lazy(r"^\W{0,4}~~[^~]+~~\W{0,3}$|" + lexicon.source("RETIRED"))
_RETIRED_HINTS = ("~~", *lexicon.hints("RETIRED_HINTS", "RETIRED"))
_FINISHED = lazy(r"(?i)^(?:\[x\] |✅)|" + lexicon.source("FINISHED"))
_OPENING = 240
_KEPT_READINGS = 4096
"""A file is parsed again after each edit, with nearly all of its entries as they were."""
_ASIDE_OR_TIME = lazy(r"[(（\[【][^()（）]{0,80}[)）\]】]|\d{4}-\d\d-\d\d|\d\d?:\d\d")
_TITLE_JOINT = lazy(r"[:：&/—–|·]| - |" + lexicon.source("TITLE_JOINT"))
_ORNAMENT = lazy(r"^[\W\d_]+|[\W\d_]+$")
_WORK_TITLE = lexicon.pattern("WORK_TITLE")
_WORK_REPORT = lexicon.pattern("WORK_REPORT")
_PAST_TENSE = lexicon.pattern("PAST_TENSE")
_FOR_EVERYONE = lexicon.pattern("FOR_EVERYONE")
_ONE_PERSON = lexicon.pattern("ONE_PERSON")
_PERSONAL_TITLE = lexicon.pattern("PERSONAL_TITLE")


@lru_cache(maxsize=4096)
def heading_type(heading: str) -> str | None:
    """The type of which the heading titles a list: "Lint rules" does, "Lint rules cleanup" and "Fix lint rules" not."""
    parts = [_ORNAMENT.sub("", part) for part in _TITLE_JOINT.split(_ASIDE_OR_TIME.sub("", heading.casefold()))]
    titles = list(takewhile(lambda part: not _WORK_TITLE.search(part), parts))
    found = next((name for name, pattern in _HEADINGS.items() if any(map(pattern.search, titles))), None)
    # "Lessons: fix the build" names where they come from; "Lint rules: cleanup" names what was worked on.
    return found if titles == parts or found in ("lesson", "decision", "task") else None


@lru_cache(maxsize=_KEPT_READINGS)
def reports_work(content: str) -> bool:
    return bool(_WORK_REPORT.match(content[:_OPENING].casefold()))


def tells_of_work(content: str, memory_type: str) -> bool:
    """Whether a log's line reports work. Any past tense counts, unless the line is a decision or also warns."""
    if reports_work(content):
        return True
    if memory_type == "decision" or len(content) > _OPENING:
        return False
    rest, verbs = _PAST_TENSE.subn(" ", content.casefold(), 1)
    return bool(verbs) and not warns(rest)


@lru_cache(maxsize=_KEPT_READINGS)
def _suggested_type(content: str, heading: tuple[str, ...]) -> str:
    for title in reversed(heading):
        if found := heading_type(title):
            return found
    opening = simplified(content[:_OPENING]).partition("\n")[0].casefold()
    if not any(map(opening.__contains__, _WORDING_HINTS)):
        return "fact"
    return next((name for name, pattern in _WORDING.items() if pattern.search(opening)), "fact")


def infer_type(content: str, heading: Sequence[str] = ()) -> str:
    found = _suggested_type(content, tuple(heading))
    is_rule = found in ("convention", "preference")
    return "fact" if is_rule and (reports_work(content) or has_lapsed(heading)) else found


@lru_cache(maxsize=_KEPT_READINGS)
def _is_stressed(text: str) -> bool:
    return bool(_IMPORTANT.search(text.casefold()))


def infer_importance(memory_type: str, content: str, heading: Sequence[str] = ()) -> float:
    stressed = _is_stressed(" ".join([*heading[-2:], content[:16]]))
    return round(IMPORTANCE.get(memory_type, 0.5) + (0.1 if stressed else 0), 2)


@lru_cache(maxsize=_KEPT_READINGS)
def retired_in_prose(text: str) -> bool:
    return any(map(text.__contains__, _RETIRED_HINTS)) and bool(_RETIRED.search(text.partition("\n")[0][:2000]))


def is_finished(content: str) -> bool:
    return bool(_FINISHED.search(content[:_OPENING]))


def is_personal(content: str, heading: Sequence[str], meta: Mapping[str, str]) -> bool:
    """Whether its type or heading makes it one person's. One whose visibility is written out was shared on purpose."""
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    if meta.get("visibility") or _FOR_EVERYONE.search(text):
        return False
    return meta.get("type") == "preference" or any(_PERSONAL_TITLE.search(title.lower()) for title in heading)


def may_be_personal(content: str, heading: Sequence[str], meta: Mapping[str, str], name: str) -> bool:
    """Whether to keep it out of git unasked: it is personal, or speaks of its writer, who is called `name`.

    The cue is loose, since a mistake only leaves an entry private, and the caller is told.
    """
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    first_name = name.lower().partition(" ")[0]
    is_named = bool(first_name and re.match(rf"{re.escape(first_name)}(?![a-z0-9_])", text))
    speaks_of_writer = is_named or bool(_ONE_PERSON.search(text))
    return is_personal(content, heading, meta) or (speaks_of_writer and not meta.get("visibility"))
