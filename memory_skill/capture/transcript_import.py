"""Bringing in a host's old transcripts. The rules read them, so that this costs no model calls."""

import os
from datetime import datetime
from pathlib import Path

from ..conversations.messages import read_turns
from ..conversations.record import Record, record_id
from ..conversations.transcripts import read_conversation, transcripts_of
from ..core.errors import InvalidInput
from ..core.hosts import HOSTS
from ..files.spaces import default_root, is_throwaway
from ..messages import counted, tr
from ..results import Imported, Json, Outcome
from ..session import Session
from .pipeline import capture
from .withholding import is_off_the_record

_SUFFIXES = (".jsonl", ".json")
_MESSAGES_AT_ONCE, _OVERLAP = 200, 4


def transcripts_at(source: str | os.PathLike[str], root: Path) -> list[Path] | None:
    """For a host's name, a transcript or a folder of them. None for anything else, which is read as markdown."""
    path = Path(source).expanduser()
    if source in HOSTS and not path.exists():
        if found := transcripts_of(str(source), root, lambda folder: root == default_root() and is_throwaway(folder)):
            return found
        raise InvalidInput(tr("No transcripts of {} were found for {}. Give their folder or a file.", source, root))
    if path.is_file():
        return [path] if path.suffix.lower() in _SUFFIXES else None
    return None if not path.is_dir() or any(path.glob("*.md")) else sorted(path.glob("*.jsonl")) or None


def _time_of(message: Json, default: datetime) -> datetime:
    return datetime.fromisoformat(message["time"]) if message.get("time") else default


def _capture_by_day(session: Session, messages: list[Json], conversation: str, written: datetime) -> list[Outcome]:
    outcomes: list[Outcome] = []
    start = 0
    for end, message in enumerate(messages, 1):
        when, following = min(_time_of(message, written), session.now), messages[end : end + 1]
        is_break = following and following[0]["role"] == "user"
        is_later = is_break and (_time_of(following[0], when).date() != when.date() or end - start >= _MESSAGES_AT_ONCE)
        if is_later or not following:
            outcomes += capture(session, messages[max(start - _OVERLAP, 0) : end], conversation, True, when)
            start = end
    return outcomes


def import_transcripts(session: Session, source: str, paths: list[Path], dry_run: bool) -> Imported:
    session.caller.require_local(tr("Import"))
    outcomes: list[Outcome] = []
    record, read, conversations, too_old = Record(session), 0, 0, 0
    kept, unseen = set(record.files()), 0
    for path in sorted(paths, key=os.path.getmtime):
        name, messages = read_conversation(path)
        written, name, read = datetime.fromtimestamp(path.stat().st_mtime), name or path.stem, read + bool(messages)
        if not messages or any(is_off_the_record(name, read_turns([message])) for message in messages):
            continue
        if not record.is_kept(_time_of(messages[-1], written).timestamp()):
            too_old += 1
            continue
        conversations += 1
        unseen += record_id(name) not in kept
        outcomes += [] if dry_run else _capture_by_day(session, messages, name, written)
    if not read:
        raise InvalidInput(
            tr("{} holds no conversation that can be read. Give a host's transcript, or markdown.", source)
        )
    if too_old:
        days = session.settings.conversation_days
        session.notify(tr("Left out: {} older than conversation_days ({}).", counted(too_old, "conversation"), days))
    stored = [outcome for outcome in outcomes if outcome.status == "stored"]
    return Imported(
        source=source, imported=len(stored), duplicates=sum(outcome.status == "duplicate" for outcome in outcomes),
        files=sorted({str(outcome.path) for outcome in stored}), dry_run=dry_run, conversations=conversations,
        unseen=unseen, drafts=sum(outcome.draft for outcome in stored),
    )  # fmt: skip
