"""What a user asks to keep out of memory: an exchange, or a whole conversation.

A phrase or a judge can be wrong, so each opt-out is announced, and `undo` overrules it. The journal notes one by ids
and checksums alone. Once it is overruled, the turns are read again from the host's transcript.
"""

from collections.abc import Collection, Iterable, Sequence

from ..conversations.messages import opts_out
from ..conversations.turns import WITHHELD, Turns
from ..core.entry import Entry, digest
from ..entries.edit import forget_in
from ..entries.purge import erase_draft
from ..files import off_record
from ..files.journal import Journal
from ..messages import N_, tr
from ..results import Json, Outcome
from ..session import Session
from .notes import entries_from
from .removal import remove_turns

_NOT_REMEMBERED = N_("The user asked for this not to be remembered.")
_OFF_THE_RECORD = N_("This conversation is off the record, and is not to be remembered.")


def _overruled_mark(name: str, text: str) -> str:
    return digest("overruled", name, text, length=14)


def is_overruled(name: str, text: str) -> bool:
    """Whether the user undid the opt-out that this message of a conversation was taken for."""
    return off_record.is_marked(_overruled_mark(name, text))


def asks_for(opt_out: str, name: str, text: str) -> bool:
    """Whether a message of a conversation has the phrase of an opt-out, which the user has not overruled."""
    return opts_out(text, opt_out) and not is_overruled(name, text)


def _drop(session: Session, ids: Collection[str]) -> list[Entry]:
    """Take turns and their drafts out of what is kept. Returns the entries that came of them and still hold."""
    remove_turns(session, ids, WITHHELD)
    made = [] if session.caller.shared else entries_from(session, ids)
    for draft in (entry for entry in made if entry.draft):
        erase_draft(session, draft.id)
        session.refresh()
    return [entry for entry in made if not (entry.draft or entry.state)]


def _journal(session: Session, summary: str, plea: Json, going: Sequence[Entry]) -> None:
    """Note an opt-out as a change that `undo` reverses alone, without what else this capture stores."""
    with session.next(session.now).change("withhold") as change:
        if going:
            forget_in(change, going, privately=True)
        change.ids, change.summary = [entry.id for entry in going], summary
        change.always_journaled, change.extra = True, {"plea": plea}


def _announce(session: Session, reason: str, staying: Sequence[Entry]) -> Outcome:
    """Tell the user what an opt-out did and how to undo it. It must be the last change in the journal."""
    if staying:
        ids = ", ".join(entry.id for entry in staying)
        reason += tr(" These entries stay: {}. `memory-skill forget ID` removes one, and --purge every trace.", ids)
    if session.workspace.can_keep_state:
        number = int(Journal(session.workspace.state / "journal").files()[-1].stem)
        root = session.workspace.project.root
        reason += tr(" If that was not meant, run `memory-skill undo {}` in {}.", number, root)
    session.notify(reason)
    return Outcome("skipped", reason=reason)


def withhold(session: Session, name: str, plea: str, ids: Collection[str], spared: Sequence[Entry] = ()) -> Outcome:
    """Keep nothing of some turns, and move their entries to the private archive. `spared` entries are only named."""
    going, reason = _drop(session, ids), tr(_NOT_REMEMBERED)
    if session.caller.shared:  # a group's members change no entries
        return Outcome("skipped", reason=reason)
    noted = {"conversation": "", "marks": [_overruled_mark(name, plea)], "read": sorted(ids)}
    _journal(session, tr("Leave out an exchange, as the user asked"), noted, going)
    reason += tr(" Forgot {}.", ", ".join(entry.id for entry in going)) if going else ""
    return _announce(session, reason, spared)


def is_off_the_record(conversation: str, name: str) -> bool:
    """Whether the environment or an earlier turn took a conversation off the record. `name` is its id in the record."""
    return off_record.switched_off(conversation) or off_record.is_marked(conversation) or off_record.is_marked(name)


def take_off_the_record(session: Session, mark: str, name: str, pleas: Iterable[str], ids: Collection[str]) -> Outcome:
    """Keep nothing of a conversation but its confirmed entries, which are named. It is marked under the id `mark`."""
    marks = [_overruled_mark(name, plea) for plea in pleas]
    is_news = bool(marks) and not off_record.is_marked(mark) and not session.caller.shared
    if session.workspace.can_keep_state:
        off_record.mark(mark)
    made = _drop(session, ids) if ids or is_news else []
    if not is_news:
        return Outcome("skipped", reason=tr(_OFF_THE_RECORD))
    noted = {"conversation": mark, "marks": marks, "read": sorted(ids)}
    _journal(session, tr("Take a conversation off the record, as the user asked"), noted, [])
    return _announce(session, tr(_OFF_THE_RECORD), made)


def overrule(session: Session, plea: Json) -> None:
    """Undo an opt-out that the journal noted, so that its turns count as unread."""
    for mark in plea["marks"]:
        off_record.mark(mark)
    if plea["conversation"]:
        off_record.unmark(plea["conversation"])
    Turns(session).delete(plea["read"])
    session.notify(tr("The turns are read again with the conversation's next one, or by `memory-skill import HOST`."))
