"""What a part of a task's write-up is, by its title or label: the problem, its cause, the fix, and so on."""

from collections.abc import Sequence
from functools import lru_cache

from . import lexicon
from .patterns import lazy, simplified
from .prose import has_cue

PROBLEM, CAUSE, FIX, CAUTION, OUTCOME, ROUTINE = "problem", "cause", "fix", "caution", "outcome", "routine"

TROUBLE = (PROBLEM, CAUSE, FIX)

_ROLES = {word.replace("_", " "): role for role in lexicon.table("ROLES") for word in lexicon.words_of("ROLES", role)}
_BEFORE, _AFTER = lexicon.words("ROLE_PREFIXES"), lexicon.words("ROLE_SUFFIXES")
_LABEL = lazy(r"[\W\d_]{0,12}([^:：*\n]{1,40}?)(?:\**[:：]|\*\*)")
_WORDS = lazy(r"[\W\d_]*([^(（/&+]*?)[\W\d_]*(?:[(（/&+].*)?$")


@lru_cache(maxsize=4096)
def title_role(title: str) -> str:
    """For a title that says no more than that, such as "Root cause analysis". "Fix the build" names a task."""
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


def shows(text: str, sign: str) -> bool:
    return has_cue(text, "SIGNS", sign)


def warns(text: str) -> bool:
    """It says what must or must not be done."""
    return shows(text, "warns")


def has_lapsed(heading: Sequence[str]) -> bool:
    return any(shows(title, "bygone") for title in heading[-1:])


def task_title(heading: tuple[str, ...]) -> tuple[str, ...]:
    """The heading of the task itself, without that of the part."""
    depth = next((n for n, title in enumerate(heading) if n and title_role(title)), len(heading))
    return heading[:depth]


def role_of(text: str, heading: tuple[str, ...]) -> str:
    return label_role(text) or next(filter(None, map(title_role, reversed(heading))), "")
