"""Whether an entry is about one person rather than the project."""

from collections.abc import Mapping, Sequence

from . import lexicon
from .terms import fold

_OPENING = 240


def is_personal(content: str, heading: Sequence[str], meta: Mapping[str, str]) -> bool:
    """One whose visibility is written out was shared on purpose."""
    text = fold(content[:_OPENING]).lower().lstrip("*_ ")
    if meta.get("visibility") or lexicon.pattern("THE_TEAM").search(text):
        return False
    if meta.get("type") == "preference" and not lexicon.pattern("ORDERS_A_CHOICE").match(text):
        return True
    titles = lexicon.pattern("PERSONAL_TITLE")
    return bool(lexicon.pattern("ONE_PERSON").search(text)) or any(titles.search(title.lower()) for title in heading)
