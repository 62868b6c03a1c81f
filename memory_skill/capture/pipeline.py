"""From chat messages to outcomes, such that no turn is lost and none is considered twice."""

from datetime import datetime

from ..conversations.messages import Turn, read_turns
from ..conversations.record import Record, Said, record_id
from ..conversations.search import update_index
from ..conversations.user_text import own_lines
from ..core.entry import PROJECT
from ..entries import placement
from ..messages import tr
from ..results import Outcome
from ..session import Session
from . import removal
from .batches import drain
from .forgotten import Forgotten, just_said
from .model_gate import cut
from .notes import FORGOTTEN, apply_rules
from .queue import Queue, Seen, Window, repeat_keys, turn_keys, words_key
from .withholding import is_off_the_record, pleas_in, take_off_the_record, withhold

_CONTEXT_TURNS, _ONE_EXCHANGE = 4, 2
_RECORDED_CHARS = 8000


def capture(
    session: Session, messages: object, conversation: str = "", flush: bool = False, said_at: datetime | None = None
) -> list[Outcome]:
    """`flush` ends the conversation. `said_at` is for an old transcript, which only the rules read."""
    turns, state = read_turns(messages, _said_before(session, messages, conversation)), session.workspace.state
    name = record_id(conversation or turns[:1])  # messages without an id are known by the first
    if turns and is_off_the_record(conversation, turns):
        return [take_off_the_record(session, conversation, name, turns)]
    queue, waiting = Queue(state), []
    with session.write_lock():
        session.refresh()
        seen, keys = Seen(state), turn_keys(turns, conversation)
        windows, outcomes = _windows(session, conversation, name, turns, seen, flush, said_at or session.now)
        if turns and not windows and not outcomes:
            outcomes = _already_considered(session, seen, keys, conversation)
        if not session.workspace.can_keep_state:
            session.notify(
                tr("Only the rules read this, and the conversation is not kept: {} cannot be written.", state)
            )
            return outcomes + apply_rules(session, windows)
        _record(session, windows)
        outcomes += [] if said_at else removal.obey_orders(session, windows)
        if session.chat_model and not said_at:
            # The turns are on disk before the model sees them, so a crash from here on loses nothing.
            waiting = [queue.add(window) for window in windows]
            outcomes += apply_rules(session, windows, only_orders=True) if session.uses_host_client else []
            if flush:
                queue.end(name)
        else:
            outcomes += apply_rules(session, windows)
        if turns:
            seen = Seen(state)
            seen.add({key: [] for key in [*keys, *repeat_keys(turns).values()] if key not in seen.ids})
    if not said_at and (waiting or queue.files()):
        outcomes += drain(session, queue, waiting, flush)
    if messages and not outcomes:
        outcomes = [Outcome("skipped", reason=tr("Nothing but tool output or injected text."))]
    _announce_retirements(session, outcomes)
    return outcomes


def _said_before(session: Session, messages: object, conversation: str) -> list[Turn]:
    """The conversation's last kept turns, for a caller who sends only what is new. They may have asked for a secret."""
    if not (conversation and isinstance(messages, list | tuple) and 0 < len(messages) <= _ONE_EXCHANGE):
        return []
    return [Turn(said.role, said.text) for said in Record(session).read(record_id(conversation))[-_CONTEXT_TURNS:]]


def _announce_retirements(session: Session, outcomes: list[Outcome]) -> None:
    """Give a notice for each entry that a conversation retired, since nobody reads a hook's outcomes."""
    if session.caller.unattended and (retired := [entry_id for each in outcomes for entry_id in each.superseded]):
        message = tr("After what was just said, these no longer hold: {}.", ", ".join(retired))
        session.notify(f"{message} {tr('`memory-skill history` lists the change, and `undo` reverses it.')}")


def _windows(
    session: Session, conversation: str, name: str, turns: list[Turn], seen: Seen, flush: bool, said_at: datetime
) -> tuple[list[Window], list[Outcome]]:
    pleas, keys = pleas_in(conversation, turns), turn_keys(turns, conversation)
    withheld = {n for span in pleas.values() for n in span}
    # The user repeated this after forgetting it, so store it again.
    stored = seen.ids.get(keys[0]) if len(turns) == 1 else None
    again = bool(stored) and all(entry.state for entry in session.view.many(stored or ()))
    first_places = {key: n for n, key in reversed(list(enumerate(keys)))}
    forgotten = Forgotten(session, seen)
    repeated = forgotten.said_again(turns)
    new = sorted({*repeated, *(n for key, n in first_places.items() if key not in seen.ids or again)})
    # Of an old transcript that was never read, nothing needs taking back.
    is_unread = said_at != session.now and seen.ids.keys().isdisjoint(keys[n] for n in withheld)
    fresh_pleas = {n: span for n, span in pleas.items() if n in new and not is_unread}
    outcomes = [withhold(session, conversation, name, turns, n, span) for n, span in fresh_pleas.items()]
    fresh = ([] if flush else just_said(turns, seen)) + [words_key(turns[n]) for n in repeated]
    replayed = forgotten.sources(turns, fresh) if new else set()
    if replayed.intersection(new):
        outcomes.append(Outcome("skipped", reason=tr(FORGOTTEN)))
    withheld |= replayed
    # Of the assistant's messages only the last before the user speaks again says what came of the work.
    withheld |= {n for n, turn in enumerate(turns[:-1]) if turn.role == turns[n + 1].role == "assistant"}
    new = [n for n in new if n not in withheld]
    size, caller, windows = session.settings.capture_window, session.caller, []
    for start in range(0, len(new), size):
        chosen = new[start : start + size]
        context = [turns[n] for n in range(chosen[0]) if n not in withheld][-_CONTEXT_TURNS:]
        windows.append(
            Window(
                [turns[n] for n in chosen], context, [keys[n] for n in chosen], str(said_at.date()),
                dict(caller.author), caller.shared, 0, fresh, name, said_at.timestamp(),
            )
        )  # fmt: skip
    return windows, outcomes


def _record(session: Session, windows: list[Window]) -> None:
    """What others say in a group is not the owner's to keep."""
    settings = session.settings
    if not (windows and settings.keep_conversations and settings.auto_capture) or session.caller.shared:
        return
    record, last = Record(session), windows[-1]
    when = f"{datetime.fromtimestamp(last.time):%Y-%m-%d %H:%M}"
    said = [
        Said(window.id_of(turn), turn.role, when, cut(text, _RECORDED_CHARS))
        for window in windows
        for turn in window.turns
        if (text := own_lines(turn.text) or "…" if turn.role == "user" else turn.text)
    ]
    record.append(last.conversation, said, last.time)
    update_index(record, scrub=record.prune())


def _already_considered(session: Session, seen: Seen, keys: list[str], conversation: str) -> list[Outcome]:
    entries = session.view.many(
        list(dict.fromkeys(entry_id for key in keys[-2:] for entry_id in seen.ids.get(key, ())))
    )
    if (confirmed := [e for e in entries if not e.draft]) and not conversation and not session.caller.shared:
        with session.change("store") as change:
            log = placement.LogWriter(change)
            for entry in confirmed:
                log.add_repeat(entry, PROJECT)
            log.flush()
            change.ids, change.summary = [entry.id for entry in confirmed], tr("Seen again")
    duplicates = [
        Outcome("duplicate", e.id, e.content, e.path, tr("Already remembered as {}.", e.id), draft=e.draft)
        for e in entries
    ]
    return duplicates or [Outcome("skipped", reason=tr("These messages were already considered."))]
