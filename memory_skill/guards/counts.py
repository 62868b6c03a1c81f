"""How often each rule was given before a call, held one, or had the call repeated anyway."""

from collections.abc import Iterable
from contextlib import suppress

from ..core.entry import Entry
from ..core.vocabulary import STANDING_TYPES
from ..results import Hit, Json
from ..session import Session

_COUNTS = "guard-counts"


def count(session: Session, what: str, entries: Iterable[Entry]) -> None:
    """Add one to `given`, `held` or `repeated`. The first hold notes how often the user had said the rule by then."""
    database = session.workspace.database
    with database.writing(durable=False):
        for entry in entries:
            own = database.get(_COUNTS, entry.id) or {}
            said = {"said": entry.repeats} if what == "held" else {}
            database.put(_COUNTS, {entry.id: said | own | {what: own.get(what, 0) + 1}})


def count_given(session: Session, hits: Iterable[Hit]) -> None:
    if rules := [hit.id for hit in hits if hit.type in STANDING_TYPES]:
        with suppress(OSError):
            count(session, "given", session.view.many(rules))


def counts(session: Session) -> dict[str, Json]:
    return session.workspace.database.all(_COUNTS)


def reset(session: Session, entry: Entry) -> None:
    """Start an entry's counts anew. If it has no guard now, none is offered until the user says the rule again."""
    session.workspace.database.note(_COUNTS, {entry.id: None if entry.guard else {"lifted": entry.repeats}})
