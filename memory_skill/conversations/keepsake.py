"""A copy of what forgetting a conversation takes away, for a caller who offers to put it back. It is never written."""

from dataclasses import dataclass

from ..core.entry import GLOBAL, PROJECT
from ..core.errors import Conflict
from ..files import records
from ..messages import tr
from ..results import Json
from ..session import Session
from .catalogue import update_index
from .notation import Conversation
from .record import Record, conversation_of
from .turns import GONE, READ, WAITING, Turns


@dataclass(repr=False)
class Keepsake:
    files: dict[str, tuple[Conversation, float]]
    """The conversation, and those whose summaries are linked to it, each with its file's time."""
    statuses: dict[str, str]
    told: dict[str, Json]
    purged: set[str]
    """What had been purged by then."""


def _purged(session: Session) -> set[str]:
    states = (session.workspace.state_of(scope) for scope in (PROJECT, GLOBAL))
    return set().union(*(records.removed_ids(state, records.PURGED) for state in states))


def take(session: Session, wanted: str) -> Keepsake:
    """`wanted` is the id of a conversation or a summary."""
    record, name = Record(session), conversation_of(wanted)
    going = record.remove(lambda exchange: wanted in (name, exchange[0].id), [name], dry_run=True)
    times, names = record.files(), {conversation_of(said.id) for said in going}
    files = {each: (record.open(each), times[each].st_mtime) for each in names & times.keys()}
    # A turn that waited has lost its text in the database.
    statuses = {
        t.id: READ if t.status == WAITING else t.status for t in Turns(session).of(name) if t.status not in GONE
    }
    return Keepsake(files, statuses, records.injections_of(session.workspace.state, {name, *names}), _purged(session))


def put_back(session: Session, keepsake: Keepsake) -> None:
    """What the conversations have gained since stays."""
    record = Record(session)
    with session.write_lock():
        if _purged(session) != keepsake.purged:
            raise Conflict(tr("Something was purged since, and the conversation may hold it. So it stays forgotten."))
        session.workspace.database.put(records.INJECTIONS, keepsake.told)
        for name, (old, timestamp) in keepsake.files.items():
            now = record.open(name)
            turns = {turn.id: turn for turn in old.turns}
            new = [turn for turn in now.turns if turn.id not in turns]
            summaries = {summary.id: summary for summary in old.summaries + now.summaries}
            record.write(name, Conversation(old.turns + new, list(summaries.values())), None if new else timestamp)
        Turns(session).restore(keepsake.statuses)
        update_index(record)
