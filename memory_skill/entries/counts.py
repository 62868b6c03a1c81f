"""How often each rule was given before a call, held one, had the call repeated anyway, or was said again."""

from collections.abc import Iterable
from contextlib import suppress

from ..core.entry import Entry
from ..core.vocabulary import STANDING_TYPES
from ..results import Hit, Json
from ..session import Session

_COUNTS = "guard-counts"


def times_said_again(entry: Entry, own: Json) -> int:
    """The logs note a repeat on any clone, but not on the entry's own day."""
    return max(entry.repeats, int(own.get("restated", 0)))


def count(session: Session, what: str, entries: Iterable[Entry]) -> None:
    """Add one to `given`, `held`, `repeated` or `restated`. The first hold notes how often the rule had been said."""
    database = session.workspace.database
    with database.writing(durable=False):
        for entry in entries:
            own = database.get(_COUNTS, entry.id) or {}
            said = {"said": times_said_again(entry, own)} if what == "held" else {}
            database.put(_COUNTS, {entry.id: said | own | {what: own.get(what, 0) + 1}})


def count_given(session: Session, hits: Iterable[Hit]) -> None:
    if rules := [hit.id for hit in hits if hit.type in STANDING_TYPES]:
        with suppress(OSError):
            count(session, "given", session.view.many(rules))


def counts(session: Session) -> dict[str, Json]:
    return session.workspace.database.all(_COUNTS)


def reset(session: Session, entry: Entry) -> None:
    """Start an entry's counts anew. If it has no guard now, none is offered until the user says the rule again."""
    said = times_said_again(entry, session.workspace.database.get(_COUNTS, entry.id) or {})
    session.workspace.database.note(_COUNTS, {entry.id: {"restated": said} | ({} if entry.guard else {"lifted": said})})
