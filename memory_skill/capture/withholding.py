"""What a user's plea keeps out of memory. Wording can be misread, so each plea is announced, and `undo` overrules it.

The journal notes a plea by checksums alone. Once it is overruled, the turns are read again from the host's transcript.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager

from ..change import Change
from ..conversations.messages import Turn
from ..conversations.record import conversation_of
from ..core.entry import Entry, digest
from ..entries.edit import forget_in
from ..entries.purge import erase_draft
from ..files import injections, off_record
from ..files.journal import Journal
from ..messages import tr
from ..results import Json, Outcome
from ..session import Session
from . import rule_gate
from .pleas import confides, off_the_record, refuses, refuses_plainly, to_forget
from .queue import Queue, Seen, turn_id, turn_keys, words_key
from .removal import remove_turns

_BARE_PLEA = 8
"""A message of fewer words says nothing itself, so it is about the exchange before."""


def _overruled_mark(conversation: str, turn: Turn) -> str:
    return digest("overruled", conversation, turn.text, length=14)


def _holds(test: Callable[[str], bool], conversation: str, turn: Turn) -> bool:
    return turn.role == "user" and test(turn.text) and not off_record.is_marked(_overruled_mark(conversation, turn))


def is_off_the_record(conversation: str, turns: Sequence[Turn]) -> bool:
    return (
        off_record.switched_off(conversation)
        or off_record.is_marked(conversation)
        or any(_holds(off_the_record, conversation, turn) for turn in turns)
    )


def _is_a_confidence(text: str) -> bool:
    return confides(text) and not (rule_gate.requested(text) or to_forget(text))


def _reaches_back(plea: Turn, before: Turn) -> bool:
    """Whether a plea covers the exchange before it. One that may be about a program spares whatever gave a note."""
    is_bare = rule_gate.size(plea.text) < _BARE_PLEA
    return is_bare and (refuses_plainly(plea.text) or not rule_gate.from_user(before.text))


def pleas_in(conversation: str, turns: Sequence[Turn]) -> dict[int, range]:
    """For the place of each plea not to remember, the turns that it withholds. A reply would repeat what it answers."""
    found = {}
    asking = [n for n, turn in enumerate(turns) if turn.role == "user"]
    for before, n, after in zip([None, *asking], asking, [*asking[1:], len(turns)], strict=False):
        if _holds(refuses, conversation, turns[n]):
            found[n] = range(n, after)
            if before is not None and _reaches_back(turns[n], turns[before]):
                found[n] = range(before, after)
        elif _holds(_is_a_confidence, conversation, turns[n]):
            found[n] = range(n, after)
    return found


def withheld_turns(conversation: str, turns: Sequence[Turn]) -> set[int]:
    return {n for span in pleas_in(conversation, turns).values() for n in span}


def _drop_turns(session: Session, name: str, is_meant: Callable[[str], bool]) -> list[Entry]:
    """Take turns and their drafts out of what is kept. Returns the confirmed entries that came of them."""
    injections.clear(session.workspace.state)  # its words hint at what was said, even if no turn was kept
    remove_turns(session, lambda exchange: any(is_meant(turn.id) for turn in exchange), [name])
    made = [entry for entry in session.view.from_conversation(name) if is_meant(entry.meta["turn"])]
    for entry in (entry for entry in made if entry.draft):
        erase_draft(session, entry.id)
        session.refresh()
    return [entry for entry in made if not (entry.draft or entry.state)]


def _own_change(session: Session) -> AbstractContextManager[Change]:
    """A change that `undo` reverses alone, without what else this capture stores."""
    return session.next(session.now).change("withhold")


def _note_plea(change: Change, conversation: str, pleas: Iterable[Turn], read: Iterable[str]) -> None:
    marks = [_overruled_mark(conversation, turn) for turn in pleas]
    change.always_journaled = True
    change.extra = {"plea": {"conversation": conversation, "marks": marks, "read": sorted(set(read))}}


def overrule(session: Session, plea: Json) -> None:
    """Undo a plea that the journal noted, so that its turns count as unread."""
    for mark in plea["marks"]:
        off_record.mark(mark)
    off_record.unmark(plea["conversation"])
    seen = Seen(session.workspace.state)
    for key in plea["read"]:
        seen.ids.pop(key, None)
    seen.add({})
    session.notify(tr("The turns are read again with the conversation's next one, or by `memory-skill import HOST`."))


def _announce(session: Session, reason: str, staying: Sequence[Entry]) -> Outcome:
    """Tell the user what a plea did and how to undo it. The plea must be the last change in the journal."""
    if staying:
        ids = ", ".join(entry.id for entry in staying)
        reason += tr(" These entries stay: {}. `memory-skill forget ID` removes one, and --purge every trace.", ids)
    if session.workspace.can_keep_state:
        number = int(Journal(session.workspace.state / "journal").files()[-1].stem)
        root = session.workspace.project.root
        reason += tr(" If that was not meant, run `memory-skill undo {}` in {}.", number, root)
    session.notify(reason)
    return Outcome("skipped", reason=reason)


def _only_from_the_queue(session: Session, is_meant: Callable[[str], bool], reason: str) -> Outcome:
    """Remove a group chat's turns from the queue. Nothing else of it is kept, and its members change no entries."""
    Queue(session.workspace.state).remove(lambda exchange: any(is_meant(turn.id) for turn in exchange))
    return Outcome("skipped", reason=reason)


def withhold(session: Session, conversation: str, name: str, turns: list[Turn], plea: int, span: range) -> Outcome:
    """Carry out one plea. Only a plain one forgets entries, into the private archive. `name` is the record's id."""
    keys = turn_keys(turns, conversation)
    meant, reason = {turn_id(name, keys[n]) for n in span}, tr("The user asked for this not to be remembered.")
    if session.caller.shared:
        return _only_from_the_queue(session, meant.__contains__, reason)
    made = _drop_turns(session, name, meant.__contains__)
    going = made if refuses_plainly(turns[plea].text) else []
    with _own_change(session) as change:
        if going:
            forget_in(change, going, privately=True)
            reason += tr(" Forgot {}.", ", ".join(entry.id for entry in going))
        change.ids, change.summary = [entry.id for entry in going], tr("Leave out an exchange, as the user asked")
        read = [key for n in span for key in (keys[n], words_key(turns[n]))]
        _note_plea(change, conversation, [turns[plea]], read)
    if span.start == plea and rule_gate.size(turns[plea].text) < _BARE_PLEA:
        earlier = [turn_id(name, keys[n]) for n in range(plea) if turns[n].role == "user"][-1:]
        made += [entry for entry in session.view.from_conversation(name) if entry.meta["turn"] in earlier]
    return _announce(session, reason, [entry for entry in made if entry not in going and not entry.state])


def take_off_the_record(session: Session, conversation: str, name: str, turns: list[Turn]) -> Outcome:
    """Keep nothing of a conversation but the entries that were confirmed already, which are named."""
    reason = tr("This conversation is off the record, and is not to be remembered.")
    pleas = [turn for turn in turns if _holds(off_the_record, conversation, turn)]
    is_news = bool(pleas) and not off_record.is_marked(conversation)
    off_record.mark(conversation)

    def is_meant(turn: str) -> bool:
        return conversation_of(turn) == name

    if session.caller.shared:
        return _only_from_the_queue(session, is_meant, reason)
    with session.write_lock():
        made = _drop_turns(session, name, is_meant)
        if not is_news:
            return Outcome("skipped", reason=reason)
        with _own_change(session) as change:
            change.summary = tr("Take a conversation off the record, as the user asked")
            _note_plea(change, conversation, pleas, [*turn_keys(turns, conversation), *map(words_key, turns)])
        return _announce(session, reason, made)
