"""The user's word that something was not useful, and the test of whether a later occasion is like that one."""

from collections.abc import Iterable
from functools import cached_property

from ..core import limits, validation
from ..session import Session

_KIND = "not-useful"
_MOST_OCCASIONS = 20
_ALIKE = 0.6


def occasions_of(session: Session, item_id: str) -> list[str]:
    """The reasons for which something was given and not wanted."""
    return list(session.workspace.database.get(_KIND, item_id) or ())


def rate(session: Session, item_id: str, why: str, is_useful: bool) -> None:
    session.caller.require_owner("`rate`")
    item_id, why = (validation.text(name, text, limits.QUERY_CHARS) for name, text in (("id", item_id), ("why", why)))
    others = [each for each in occasions_of(session, item_id) if each != why]
    kept = others if is_useful else [*others, why][-_MOST_OCCASIONS:]
    session.workspace.database.put(_KIND, {item_id: kept or None})


def forget_with(session: Session, item_ids: Iterable[str]) -> None:
    """The reasons have words of what was rated, so they go with it."""
    database = session.workspace.database
    if rated := database.all(_KIND).keys() & set(item_ids):
        database.put(_KIND, dict.fromkeys(rated))


class Feedback:
    def __init__(self, session: Session) -> None:
        self._database = session.workspace.database

    @cached_property
    def _occasions(self) -> dict[str, list[str]]:
        return self._database.all(_KIND)

    def is_unwanted(self, item_id: str, why: str) -> bool:
        """Whether most of the words for which something would be given are those of an occasion that was rated."""
        words = set(why.split(", "))
        return any(len(words & set(old.split(", "))) >= _ALIKE * len(words) for old in self._occasions.get(item_id, ()))
