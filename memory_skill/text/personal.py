"""Whether an entry is about one person rather than the project."""

import re
from collections.abc import Mapping, Sequence

from . import lexicon
from .cues import plain
from .patterns import lazy
from .prose import language
from .terms import fold

_OPENING = 240
_LINK = lazy(rf"^(?:\W|{lexicon.source('AFTER_ORDER')})+")


def is_about_me(text: str) -> bool:
    """It opens with "I" or "my"."""
    return _has("ABOUT_ME", _LINK.sub("", fold(text[:_OPENING]).lower()))


def speaks_of_self(text: str) -> bool:
    """It has "I" or "my" anywhere, and is not about the team or about how to work together."""
    said = plain(text[:_OPENING])
    return _has("FIRST_PERSON", said) and not any(_has(cue, said) for cue in ("THE_TEAM", "THE_PROJECT", "CONDITION"))


def is_personal(content: str, heading: Sequence[str], meta: Mapping[str, str], name: str = "") -> bool:
    """One whose visibility is written out was shared on purpose. `name` is that of whoever wrote it."""
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    for form in filter(None, (name.lower(), name.lower().partition(" ")[0])):
        if re.match(rf"{re.escape(form)}(?![a-z0-9_])", text):
            text = lexicon.message(language(text), "the_user") + text[len(form) :]
            break
    if meta.get("visibility") or _has("THE_TEAM", text):
        return False
    if _has("OWN_MACHINE", text) or (_has("ABOUT_ME", text) and not _has("ABOUT_THE_WORK", text)):
        return not _has("DID_WORK", text)
    if _has("THE_PROJECT", text):
        return False
    if meta.get("type") == "preference" and not lexicon.pattern("ORDERS_A_CHOICE").match(text):
        return True
    return _has("ONE_PERSON", text) or any(_has("PERSONAL_TITLE", title.lower()) for title in heading)


def _has(cue: str, text: str) -> bool:
    return bool(lexicon.pattern(cue).search(text))
