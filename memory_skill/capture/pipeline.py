"""From chat messages to outcomes, live or from a host's old transcripts. Each turn is considered once."""

import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..conversations.catalogue import update_index
from ..conversations.messages import Message, read_messages
from ..conversations.notation import Said
from ..conversations.record import Record, by_exchange, record_id
from ..conversations.search import withdrawal_test
from ..conversations.transcripts import read_transcript, transcripts_of
from ..conversations.turns import REMOVED, Turn, Turns
from ..core.entry import PROJECT, Entry
from ..core.errors import InvalidInput
from ..core.hosts import HOSTS
from ..entries import placement
from ..files.spaces import default_root, is_throwaway
from ..messages import counted, tr
from ..results import Imported, Outcome
from ..session import Session
from ..text.prose import shorten
from . import opt_out
from .gate import CONTEXT_TURNS
from .intake import Intake, name_of
from .notes import FORGOTTEN, SOURCE, found_by_rules, store_found
from .schedule import asks_agent, judge_waiting

_ONE_EXCHANGE = 2
_LAST_EXCHANGES = 10
_IMPORTED_AT_ONCE = 25
_SUFFIXES = (".jsonl", ".json")


def capture(session: Session, messages: object, conversation: str = "", flush: bool = False) -> list[Outcome]:
    """Record what is new in a conversation, store its plain orders, and have due turns judged. `flush` ends it."""
    read = read_messages(messages, _said_before(session, messages, conversation), session.settings.capture_scripted)
    outcomes: list[Outcome] = []
    new: list[Turn] = []
    with session.write_lock():
        session.refresh()
        can_wait = session.workspace.can_keep_state
        has_model = can_wait and session.chat_model is not None
        if read:
            intake = Intake(session, conversation, read, flush)
            stated = _stated_in(session, intake.known[-_ONE_EXCHANGE:])
            if len(read) == 1 and not flush and stated and not any(stated.values()):
                intake.forget_last()  # the user says it again, after forgetting it
            intake.take_in(has_model or (can_wait and asks_agent(session)))
            new = intake.new
            outcomes = intake.outcomes + store_found(session, found_by_rules(new, with_drafts=not has_model))
            if not (new or outcomes):
                outcomes = _already_considered(session, intake, list(filter(None, stated.values())), conversation)
            if new and can_wait:
                update_index(Record(session), scrub=Record(session).prune())
        elif flush and conversation:
            Turns(session).end(turn.id for turn in Turns(session).of(record_id(conversation)))
    if can_wait:
        everything = flush and not (messages or conversation or session.caller.unattended)
        outcomes = _merged(session, outcomes, judge_waiting(session, new, flush, everything))
    else:
        place = session.workspace.state
        session.notify(tr("Only the rules read this, and the conversation is not kept: {} cannot be written.", place))
    if messages and not outcomes:
        nothing = (
            tr("Nothing was worth an entry.") if has_model else tr("No plain order, and nothing that sounds lasting.")
        )
        outcomes = [Outcome("skipped", reason=nothing if read else tr("Nothing but tool output or injected text."))]
    announce_retirements(session, outcomes)
    return outcomes


def last_turns(session: Session, messages: object, conversation: str) -> list[Said]:
    """The kept turns of the conversation that these messages are from, less those whose entries no longer hold."""
    record, is_withdrawn = Record(session), withdrawal_test(session)
    read = [] if conversation else read_messages(messages)
    name = name_of(conversation, read) if conversation or read else ""
    talk = by_exchange(record.read(name)) if session.settings.keep_conversations and name in record.files() else []
    return [turn for exchange in talk[-_LAST_EXCHANGES:] if not is_withdrawn(exchange) for turn in exchange]


def _merged(session: Session, by_rules: list[Outcome], by_judge: list[Outcome]) -> list[Outcome]:
    """Both lists, without a plain order that the judge has since put in its own words."""
    restated = {outcome.id for outcome in by_judge if outcome.status == "stored"}
    stands = [o for o in by_rules if not (by_judge and o.id) or (o.id not in restated and session.view.copies(o.id))]
    return stands + by_judge


def _said_before(session: Session, messages: object, conversation: str) -> list[tuple[str, str]]:
    """The conversation's last kept turns, for a caller who sends only what is new. They may have asked for a secret."""
    if not (conversation and isinstance(messages, list | tuple) and 0 < len(messages) <= _ONE_EXCHANGE):
        return []
    return [(said.role, said.text) for said in Record(session).read(record_id(conversation))[-CONTEXT_TURNS:]]


def _stated_in(session: Session, turns: list[Turn]) -> dict[str, Entry | None]:
    """The entries that some turns stated, by id. None stands for one that no longer holds."""
    ids = {turn.id for turn in turns}
    sources = session.workspace.database.all(SOURCE) if ids else {}
    found = {key: session.view.find(key) for key, source in sources.items() if source["turn"] in ids}
    return {key: entry if entry and not entry.state else None for key, entry in found.items()}


def _already_considered(session: Session, intake: Intake, stated: list[Entry], conversation: str) -> list[Outcome]:
    """The outcomes for messages that have nothing new. Without an id, they count as said again."""
    confirmed = [entry for entry in stated if not entry.draft]
    if confirmed and not conversation and not session.caller.shared:
        with session.change("store") as change:
            log = placement.LogWriter(change)
            for entry in confirmed:
                log.add_repeat(entry, PROJECT)
            log.flush()
            change.ids, change.summary = [entry.id for entry in confirmed], tr("Seen again")
    duplicates = [
        Outcome("duplicate", e.id, e.content, e.path, tr("Already remembered as {}.", e.id), draft=e.draft)
        for e in stated
    ]
    was_removed = any(turn.status == REMOVED for turn in intake.known[-1:])
    reason = tr(FORGOTTEN) if was_removed else tr("These messages were already considered.")
    return duplicates or [Outcome("skipped", reason=reason)]


def announce_retirements(session: Session, outcomes: list[Outcome]) -> None:
    """Give a notice for the entries that a conversation retired, since nobody reads a hook's outcomes."""
    retired = [entry_id for outcome in outcomes for entry_id in outcome.superseded]
    if retired and session.caller.unattended:
        named = [f'"{shorten(old.content, 80)}" [{key}]' for key in retired for old in session.view.copies(key)[:1]]
        message = tr("After what was just said, these no longer hold: {}.", ", ".join(named or retired))
        session.announce(f"{message} {tr('`memory-skill history` lists the change, and `undo` reverses it.')}")


def transcripts_at(source: str | os.PathLike[str], root: Path) -> list[Path] | None:
    """The transcripts that a host's name, a file or a folder stands for. None for what is to be read as markdown."""
    path = Path(source).expanduser()
    if source in HOSTS and not path.exists():
        if found := transcripts_of(str(source), root, lambda folder: root == default_root() and is_throwaway(folder)):
            return found
        raise InvalidInput(tr("No transcripts of {} were found for {}. Give their folder or a file.", source, root))
    if path.is_file():
        return [path] if path.suffix.lower() in _SUFFIXES else None
    return None if not path.is_dir() or any(path.glob("*.md")) else sorted(path.glob("*.jsonl")) or None


def _read_old(session: Session, path: Path) -> tuple[str, list[Message]] | None:
    """A transcript's id and its messages, each with a time. None if the file has no conversation."""
    conversation, messages = read_transcript(path)
    read = read_messages(messages, with_scripted=session.settings.capture_scripted)
    for message in read:
        message.time = message.time or path.stat().st_mtime
    return (conversation or path.stem, read) if messages else None


def _take_in_old(session: Session, conversations: list[tuple[str, list[Message]]], dry_run: bool) -> list[Intake]:
    """Record conversations, less those that are off the record. A few share a transaction, for which hooks wait."""
    intakes = []
    for start in range(0, len(conversations), _IMPORTED_AT_ONCE):
        with nullcontext() if dry_run else session.workspace.database.writing():
            for conversation, messages in conversations[start : start + _IMPORTED_AT_ONCE]:
                intake = Intake(session, conversation, messages, is_ending=True)
                if not (intake.pleas_for_all or opt_out.is_off_the_record(conversation, intake.name)):
                    intakes.append(intake)
                    if not dry_run:
                        intake.take_in(expects_judge=False, is_old=True)
    return intakes


def import_transcripts(session: Session, source: str, paths: list[Path], dry_run: bool) -> Imported:
    """Bring in a host's old conversations. Only the rules read them, so this costs no model call."""
    session.caller.require_local(tr("Import"))
    if source in HOSTS:  # so that no other host's client is sent these turns
        session = replace(session, caller=replace(session.caller, author={**session.caller.author, "agent": source}))
    record, outcomes = Record(session), list[Outcome]()
    found = [_read_old(session, path) for path in sorted(paths, key=os.path.getmtime)]
    readable = [each for each in found if each]
    recent = [(name, read) for name, read in readable if read and record.is_kept(read[-1].time or 0)]
    too_old = sum(bool(read) for _, read in readable) - len(recent)
    with session.write_lock():
        kept = record.files()
        intakes = _take_in_old(session, recent, dry_run)
        if new := sorted((turn for intake in intakes for turn in intake.new), key=lambda turn: turn.stamp):
            outcomes = store_found(session, found_by_rules(new, with_drafts=True))
            update_index(record, scrub=record.prune())
    if not readable:
        advice = tr("{} holds no conversation that can be read. Give a host's transcript, or markdown.", source)
        raise InvalidInput(advice)
    if too_old:
        days = session.settings.conversation_days
        session.notify(tr("Left out: {} older than conversation_days ({}).", counted(too_old, "conversation"), days))
    stored = [outcome for outcome in outcomes if outcome.status == "stored"]
    return Imported(
        source=source, imported=len(stored), duplicates=sum(outcome.status == "duplicate" for outcome in outcomes),
        files=sorted({str(outcome.path) for outcome in stored}), dry_run=dry_run, conversations=len(intakes),
        unseen=sum(intake.name not in kept for intake in intakes), drafts=sum(outcome.draft for outcome in stored),
    )  # fmt: skip
