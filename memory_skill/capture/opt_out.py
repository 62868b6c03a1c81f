"""Keeping what was said out of memory: an exchange or a conversation as it is said, or later by query or period.

A phrase or a judge can be wrong, so each opt-out is announced, and `undo` overrules it. The journal notes one by ids
and checksums alone. Once it is overruled, the turns are read again from the host's transcript.
"""

from collections.abc import Collection, Iterable, Sequence

from ..commits import imports as commits
from ..commits.search import SHORTEST_HASH, Commit
from ..conversations.catalogue import update_index
from ..conversations.messages import opts_out
from ..conversations.notation import Said
from ..conversations.record import Exchange, Record, by_exchange, conversation_of, is_record_id, record_id
from ..conversations.turns import REMOVED, WITHHELD, Turns
from ..core import limits, validation
from ..core.entry import PROJECT, Entry, digest
from ..core.errors import InvalidInput
from ..core.guard_names import ALWAYS
from ..entries import feedback
from ..entries.edit import forget_all, forget_in, scrub_rolling_checkpoint
from ..entries.host_copies import forget_note
from ..entries.purge import SyncedWording, erase_draft, purge
from ..files import records
from ..files.journal import Journal
from ..messages import N_, counted, tr
from ..results import Excerpt, Forgotten, Json, Outcome
from ..session import Session
from ..text.prose import shorten
from ..text.secrets import masked
from ..text.terms import fold, runs, terms
from . import habits
from .notes import SOURCE, entries_from

_SHOWN_CHARS = 160


def remove_turns(session: Session, ids: Collection[str], status: str) -> None:
    """Take the words of some turns out of all that is kept. Their status stays, so that they are not read again."""
    database, record = session.workspace.database, Record(session)
    Turns(session).set_status(ids, status)
    if not session.workspace.can_keep_state:
        return
    if quoting := {key: own | {"quote": ""} for key, own in database.all(SOURCE).items() if own["turn"] in ids}:
        database.put(SOURCE, quoting)
    habits.forget_with(session, ids)
    records.clear_injections(session.workspace.state, set(map(conversation_of, ids)))
    removed = record.remove(lambda exchange: any(turn.id in ids for turn in exchange), map(conversation_of, ids))
    if removed:
        update_index(record, scrub=True)
        records.clear_injections(session.workspace.state, {conversation_of(said.id) for said in removed})
        feedback.forget_with(session, [said.id for said in removed])
        starts = [shorten(turn.text, 80).rstrip("…") for turn in removed]
        with session.change("forget", undoable=False) as change:
            scrub_rolling_checkpoint(change, lambda text: any(start in text for start in starts))


class _Selection:
    """What to forget. Every condition that is given must hold."""

    def __init__(self, query: str | None, start_date: object, end_date: object, conversation: str | None) -> None:
        self._first, self._last = validation.period(start_date, end_date)
        self._words = None if query is None else runs(validation.text("query", query, limits.QUERY_CHARS))
        name = None if conversation is None else validation.text("conversation", conversation, limits.LABEL_CHARS)
        self._name = name or ""
        self.conversation = name and (conversation_of(name) if is_record_id(name) else record_id(name))
        if self._words == [] or not (self._words or self._first or self._last or self.conversation):
            raise InvalidInput(tr("Name what to forget: an id, --query, --since and --until, or --conversation."))

    def holds(self, text: str, day: str | None, turn_id: str) -> bool:
        if self.conversation and conversation_of(turn_id) != self.conversation:
            return False
        if (self._first or self._last) and not (day and (self._first or "") <= day <= (self._last or "9999")):
            return False
        present, lowered = set(terms(text)) if self._words else set(), fold(text).casefold()
        return all(
            present.issuperset(terms(word)) if word.isascii() and terms(word) else word.casefold() in lowered
            for word in self._words or ()
        )

    def takes_commit(self, commit: Commit) -> bool:
        is_named = self._name == commits.SOURCE or (
            len(self._name) >= SHORTEST_HASH and commit.hash.startswith(self._name)
        )
        return self.holds(commit.text, commit.time[:10], self.conversation or "" if is_named else "")

    def takes(self, exchange: Exchange) -> bool:
        return self.holds("\n".join(turn.text for turn in exchange), exchange[0].time[:10], exchange[0].id)


def _excerpt(item: Entry | Said) -> Excerpt:
    kind, day, text = (
        (item.type, item.date, item.content) if isinstance(item, Entry) else (item.role, item.time, item.text)
    )
    return Excerpt(id=item.id, type=kind, date=day and day[:10], content=shorten(masked(text), _SHOWN_CHARS))


def forget_many(
    session: Session,
    query: str | None,
    period: tuple[object, object],
    conversation: str | None,
    applying: bool,
    purging: SyncedWording | None,
) -> Forgotten:
    """Remove this project's entries and turns that match. Nothing changes without `applying`."""
    session.caller.require_owner(tr("Forgetting"))
    selection, record = _Selection(query, *period, conversation), Record(session)
    with session.write_lock():
        session.refresh()
        candidates = session.view.every_line(PROJECT) if purging else session.view.present(PROJECT)
        entries = {e.id: e for e in candidates if selection.holds(e.content, e.date, e.meta.get("turn", ""))}
        noted = [] if session.caller.confined or not query else session.view.host_lines()
        notes = {e.id: e for e in noted if not e.state and selection.holds(e.content, e.date, "")}
        waiting = [Said(turn.id, turn.role, turn.day, f"{turn.text}\n{turn.work}") for turn in Turns(session).waiting()]
        talks = [by_exchange(waiting)]
        for kept in map(record.open, record.files()):
            talks += [by_exchange(kept.turns), [[summary.as_turn()] for summary in kept.summaries]]
        turns = {turn.id: turn for talk in talks for each in talk if selection.takes(each) for turn in each}
        if conversation in turns and turns[conversation].role == "summary":  # a wrong summary goes without its turns
            entries, turns = {}, {conversation: turns[conversation]}
        along = record.remove(lambda exchange: exchange[0].id in turns, map(conversation_of, turns), dry_run=True)
        committed = commits.matching(session, state := session.workspace.state, selection.takes_commit)
        records.clear_injections(state, [commit.id for commit in committed if applying])
        if applying and conversation == commits.SOURCE and not (query or any(period)):
            commits.stop(state)
        elif applying:
            commits.remove(state, committed)
            with session.change("forget", undoable=False) as change:
                scrub_rolling_checkpoint(change, lambda text: selection.holds(text, None, ""))
            if turns:
                remove_turns(session, turns, REMOVED)
            if purging:
                for entry_id in (entry_id for entry_id in entries if session.view.copies(entry_id)):
                    purge(session, entry_id, purging, in_record=False)
            elif entries:
                forget_all(session, list(entries))
            for note in notes.values():
                gone = purge(session, note.id, in_record=False) if purging else forget_note(session, note)
                session.notify(gone.message)
    entries |= notes
    turns |= {said.id: said for said in along}
    summaries = sum(said.role == "summary" for said in turns.values())
    what = tr("{} and {} of conversations", counted(len(entries), "entry"), counted(len(turns) - summaries, "turn"))
    what = tr("{}, with {}", what, counted(summaries, "summary")) if summaries else what
    if committed:
        what = tr("{}, and our copy of {}", what, counted(len(committed), "commit message"))
        turns |= {commit.id: Said(commit.id, "commit", commit.time, commit.text) for commit in committed}
    lasting = tr("That cannot be undone.") if purging else tr("`undo` brings back entries, but not turns.")
    message = (
        tr("Removed {}. {}", what, lasting) if applying else tr("{} would go. --apply removes them. {}", what, lasting)
    )
    return Forgotten(
        id="", content="", purged=bool(purging and applying), applied=applying,
        message=message if entries or turns else tr("Nothing matches."),
        entries=list(map(_excerpt, entries.values())), turns=list(map(_excerpt, turns.values())),
    )  # fmt: skip


_NOT_REMEMBERED = N_("The user asked for this not to be remembered.")
_OFF_THE_RECORD = N_("This conversation is off the record, and is not to be remembered.")


def _overruled_mark(name: str, text: str) -> str:
    return digest("overruled", name, text, length=14)


def is_overruled(name: str, text: str) -> bool:
    """Whether the user undid the opt-out that this message of a conversation was taken for."""
    return records.is_off_record(_overruled_mark(name, text))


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
    return [entry for entry in made if not (entry.draft or entry.state or entry.guard == ALWAYS)]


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
    return records.switched_off(conversation) or records.is_off_record(conversation) or records.is_off_record(name)


def take_off_the_record(session: Session, mark: str, name: str, pleas: Iterable[str], ids: Collection[str]) -> Outcome:
    """Keep nothing of a conversation but its confirmed entries, which are named. It is marked under the id `mark`."""
    marks = [_overruled_mark(name, plea) for plea in pleas]
    is_news = bool(marks) and not records.is_off_record(mark) and not session.caller.shared
    if session.workspace.can_keep_state:
        records.mark_off_record(mark)
        records.clear_injections(session.workspace.state, [name])
    made = _drop(session, ids) if ids or is_news else []
    if not is_news:
        return Outcome("skipped", reason=tr(_OFF_THE_RECORD))
    noted = {"conversation": mark, "marks": marks, "read": sorted(ids)}
    _journal(session, tr("Take a conversation off the record, as the user asked"), noted, [])
    # The notice may be shown in another conversation.
    notice = tr(
        "The conversation in which you asked at {:%H:%M} is off the record, and is not remembered.", session.now
    )
    return _announce(session, notice, made)


def overrule(session: Session, plea: Json) -> None:
    """Undo an opt-out that the journal noted, so that its turns count as unread."""
    for mark in plea["marks"]:
        records.mark_off_record(mark)
    if plea["conversation"]:
        records.unmark_off_record(plea["conversation"])
    Turns(session).delete(plea["read"])
    session.notify(tr("The turns are read again with the conversation's next one, or by `memory-skill import HOST`."))
