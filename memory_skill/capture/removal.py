"""Removing what was said, by query, period or conversation."""

from collections.abc import Collection

from ..conversations.record import Exchange, Record, Said, by_exchange, conversation_of, is_record_id, record_id
from ..conversations.search import update_index
from ..conversations.turns import REMOVED, Turns
from ..core import limits, validation
from ..core.entry import PROJECT, Entry
from ..core.errors import InvalidInput
from ..entries.edit import forget_all
from ..entries.purge import SyncedWording, purge
from ..entries.traces import scrub_rolling_checkpoint
from ..files import injections
from ..messages import counted, tr
from ..results import Excerpt, Forgotten
from ..session import Session
from ..text.prose import shorten
from ..text.secrets import masked
from ..text.terms import fold, runs, terms
from .precedence import SOURCE

_SHOWN_CHARS = 160


def remove_turns(session: Session, ids: Collection[str], status: str) -> None:
    """Take the words of some turns out of all that is kept. Their status stays, so that they are not read again."""
    database, record = session.workspace.database, Record(session)
    Turns(session).set_status(ids, status)
    if not session.workspace.can_keep_state:
        return
    if quoting := {key: own | {"quote": ""} for key, own in database.all(SOURCE).items() if own["turn"] in ids}:
        database.put(SOURCE, quoting)
    injections.clear(session.workspace.state)  # its words hint at what was said
    removed = record.remove(lambda exchange: any(turn.id in ids for turn in exchange), map(conversation_of, ids))
    if removed:
        update_index(record, scrub=True)
        starts = [shorten(turn.text, 80).rstrip("…") for turn in removed]
        with session.change("forget", undoable=False) as change:
            scrub_rolling_checkpoint(change, lambda text: any(start in text for start in starts))


class _Selection:
    """What to forget. Every condition that is given must hold."""

    def __init__(self, query: str | None, start_date: object, end_date: object, conversation: str | None) -> None:
        self._first, self._last = validation.period(start_date, end_date)
        self._words = None if query is None else runs(validation.text("query", query, limits.QUERY_CHARS))
        name = None if conversation is None else validation.text("conversation", conversation, limits.LABEL_CHARS)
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
        waiting = [Said(turn.id, turn.role, turn.day, turn.text) for turn in Turns(session).waiting()]
        talks = [by_exchange(waiting), *(by_exchange(record.read(name)) for name in record.files())]
        turns = {turn.id: turn for talk in talks for each in talk if selection.takes(each) for turn in each}
        if applying:
            with session.change("forget", undoable=False) as change:
                scrub_rolling_checkpoint(change, lambda text: selection.holds(text, None, ""))
            if turns:
                remove_turns(session, turns, REMOVED)
            if purging:
                for entry_id in (entry_id for entry_id in entries if session.view.copies(entry_id)):
                    purge(session, entry_id, purging, in_record=False)
            elif entries:
                forget_all(session, list(entries))
    what = tr("{} and {} of conversations", counted(len(entries), "entry"), counted(len(turns), "turn"))
    lasting = tr("That cannot be undone.") if purging else tr("`undo` brings back entries, but not turns.")
    message = (
        tr("Removed {}. {}", what, lasting) if applying else tr("{} would go. --apply removes them. {}", what, lasting)
    )
    return Forgotten(
        id="", content="", purged=bool(purging and applying), applied=applying,
        message=message if entries or turns else tr("Nothing matches."),
        entries=list(map(_excerpt, entries.values())), turns=list(map(_excerpt, turns.values())),
    )  # fmt: skip
