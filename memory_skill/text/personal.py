"""Whether an entry is about one person rather than the project."""

import re
from collections.abc import Mapping, Sequence

from . import lexicon
from .terms import fold

_OPENING = 240


def is_personal(content: str, heading: Sequence[str], meta: Mapping[str, str]) -> bool:
    """Whether its type or heading makes it one person's. One whose visibility is written out was shared on purpose."""
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    if meta.get("visibility") or _has("FOR_EVERYONE", text):
        return False
    return meta.get("type") == "preference" or any(_has("PERSONAL_TITLE", title.lower()) for title in heading)


def may_be_personal(content: str, heading: Sequence[str], meta: Mapping[str, str], name: str) -> bool:
    """Whether to keep it out of git unasked: it is personal, or speaks of its writer, who is called `name`.

    The cue is loose, since a mistake only leaves an entry private, and the caller is told.
    """
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    first_name = name.lower().partition(" ")[0]
    is_named = bool(first_name and re.match(rf"{re.escape(first_name)}(?![a-z0-9_])", text))
    speaks_of_writer = is_named or _has("ONE_PERSON", text)
    return is_personal(content, heading, meta) or (speaks_of_writer and not meta.get("visibility"))


def _has(cue: str, text: str) -> bool:
    return bool(lexicon.pattern(cue).search(text))
