"""The journal read back: `history` and `undo`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from ..capture.opt_out import overrule
from ..change import Change
from ..core import validation
from ..core.entry import CUES_FOLDER, PROJECT
from ..core.errors import Conflict, NotFound, StorageError, contained
from ..entries import cues, host_copies
from ..files import journal
from ..files.buffer import Buffer
from ..files.errorlog import log_error
from ..files.parser import Document
from ..files.spaces import Space
from ..git.run import GitError, checkout_of
from ..messages import tr
from ..results import Commit, History, PastChange, Proposal
from ..session import Session
from ..text.secrets import masked
from .proposals import ReviewQueue

_NEAR = 5
_STILL_IN_MIND = timedelta(days=1)


class _Command(NamedTuple):
    """The journal's records of one operation, which `undo` reverses together."""

    id: str
    records: list[journal.Record]
    """Newest first."""
    undone: bool

    @property
    def is_background(self) -> bool:
        return self.records[0]["action"] == "upkeep" or bool(self.records[0].get("background"))

    @property
    def is_tidying(self) -> bool:
        return self.records[0]["action"] in ("compact", "upkeep")

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.records[0]["time"])

    @property
    def summary(self) -> str:
        return tr("; ").join(record["summary"] for record in reversed(self.records))

    def describe(self) -> PastChange:
        return PastChange(
            id=self.id,
            time=self.records[0]["time"],
            action=self.records[0]["action"],
            summary=tr("(in the background) {}", self.summary) if self.is_background else self.summary,
            files=sorted({change["path"] for change in self.changes}),
            undone=self.undone,
        )

    @property
    def changes(self) -> list[journal.FileChange]:
        return [change for record in self.records for change in record["changes"]]


def _commands(session: Session) -> Iterator[_Command]:
    """The journal's records by the operation that made them, the newest first."""
    undone: set[str] = set()
    history = journal.Journal(session.workspace.state / "journal").newest_first()
    for name, group in groupby(history, key=lambda item: item[1]["command"]):
        files, records = zip(*group, strict=True)
        yield _Command(str(int(files[0].stem)), list(records), name in undone)
        if name not in undone:
            undone.add(records[0].get("undoes", ""))


def changes_of(session: Session) -> list[str]:
    """The ids under which the journal has a session's own changes, the oldest first. Others' may stand between."""
    latest = islice(_commands(session), _NEAR)
    return [command.id for command in latest if command.records[0]["command"] == session.command][::-1]


def _last_change(session: Session) -> _Command | None:
    """The latest change that the user made or was told of; if there is none, the latest made in the background."""
    announced = session.workspace.database.all("announced")
    passed_over = opt_out = None
    for command in _commands(session):
        if command.undone or command.records[0]["action"] == "undo":
            continue
        is_empty = not (command.changes or command.records[0].keys() & {"proposals", "notes"})
        if "plea" in command.records[0] and (is_empty or command.is_background):
            opt_out = opt_out or command  # it is only overruled by its id, but the user may well mean it
            continue
        if is_empty:
            continue
        if command.is_background and command.records[0]["command"] not in announced and not opt_out:
            passed_over = passed_over or command
            continue
        if opt_out:
            message = tr(
                "The last change is an opt-out, {} ({}). Before it came {} ({}). Say which with `undo ID`.",
                opt_out.id, opt_out.summary, command.id, command.summary,
            )  # fmt: skip
            raise Conflict(message)
        if passed_over and command.records[0]["action"] == "init":  # the later change stands on it
            break
        if passed_over and passed_over.time - command.time > _STILL_IN_MIND:
            message = tr(
                "Your last change, {} ({}), is more than a day older than one made in the background, {} ({}). Say"
                " which with `undo ID`.",
                command.id, command.summary, passed_over.id, passed_over.summary,
            )  # fmt: skip
            raise Conflict(message)
        return command
    return passed_over


def _to_undo(session: Session, change_id: str | None) -> _Command:
    if change_id:
        command = next((each for each in _commands(session) if each.id == str(change_id)), None)
    else:
        command = _last_change(session)
    if command and not command.undone:
        return command
    which = tr(" under the id {}", change_id) if change_id else ""
    raise NotFound(tr("There is nothing to undo{}. `history` lists the changes.", which))


def _undo_tidying_since(session: Session, command: _Command) -> None:
    """Reverse the later tidy-ups that moved or copied a change's entries, which would otherwise outlive its undoing."""
    ids = {entry_id for record in command.records for entry_id in record["ids"]}
    later = takewhile(lambda each: each.id != command.id, _commands(session)) if not command.is_tidying else ()
    tidying = [each for each in later if each.is_tidying and not each.undone]
    for each in [each for each in tidying if any(ids.intersection(record["ids"]) for record in each.records)]:
        if not each.is_background:
            message = tr("Change {} ({}) has since moved its entries. Undo that one first.", each.id, each.summary)
            raise Conflict(message)
        undo(session.next(session.now), each.id)
        session.notify(tr("Change {} ({}) stood on it, and is undone too.", each.id, each.summary))


def _owners(buffer: Buffer, changed: set[str]) -> Counter[tuple[object, ...]]:
    """Each line that the change did not touch, with the entry and the heading that it belongs to."""
    return Counter(
        (line.strip(), entry.id, entry.heading)
        for entry in buffer.document.entries
        for line in buffer.lines[entry.line - 1 : entry.end_line]
        if line.strip() not in changed and entry.shape not in ("file", "summary")
    )


def _revert(buffer: Buffer, made: journal.FileChange, change_id: str) -> None:
    """Reverse one file's change. If the file was edited since, every other line must keep its parent and heading."""
    edited = buffer.path.suffix == ".md" and not buffer.binary and journal.checksum(buffer.data) != made["after"]
    changed = {"", *(line.strip() for _, _, old, new, _ in made.get("hunks", ()) for line in old + new)}

    def owners() -> object:
        return contained(lambda: _owners(buffer, changed), None, partial(log_error, "undo")) if edited else None

    before = owners()
    if not journal.replay(journal.reversed_change(made), buffer) or owners() != before:
        raise Conflict(
            tr(
                "The lines of change {}, or their place, were edited since in {}, so nothing was undone. Edit the"
                " file by hand, or undo another change by its id.",
                change_id,
                buffer.path,
            )
        )


def _removed_ids(change: Change) -> list[str]:
    """The entries of which this change leaves no line. `sync` needs to know that this was meant."""
    buffers = [buffer for buffer in change.changed if buffer.path.suffix == ".md" and not buffer.binary]
    before = [Document(str(buffer.path), buffer.scope, buffer.original_lines, buffer.subfolder) for buffer in buffers]
    after = [buffer.document for buffer in buffers]
    old, new = ({e.id for document in side for e in document.entries + document.repeats} for side in (before, after))
    paths = {str(buffer.path) for buffer in buffers}
    return sorted(entry_id for entry_id in old - new if change.view.paths_holding([entry_id]) <= paths)


def undo(session: Session, change_id: str | None) -> PastChange:
    """Reverse the change with this id, or else the last one, and put its proposals back in the queue."""
    session.caller.require_owner(tr("Undo"))
    root = session.workspace.project.root
    with session.write_lock():
        if not session.workspace.can_keep_state:  # the last change may be missing from the journal
            raise StorageError(tr("`undo` must write to {}. Run it outside the sandbox.", session.workspace.state))
        _undo_tidying_since(session, command := _to_undo(session, change_id))
        with session.change("undo") as change:
            for made in command.changes:
                if made["path"].endswith(".gitignore") and _guards_later_files(root, made, command):
                    continue
                if "bytes" in made and (root / made["path"]).parent.name == CUES_FOLDER:
                    cues.revert(change.buffer(root / made["path"], binary=True), *journal.bytes_of(made))
                    continue
                _revert(change.buffer(root / made["path"], "bytes" in made), made, command.id)
            records = command.records
            change.summary = tr("Undo {}: {}", command.id, records[0]["summary"])
            change.ids = [entry_id for record in records for entry_id in record["ids"]]
            change.always_journaled = True
            change.extra = {"undoes": records[0]["command"], "reverts": records[0].get("reverts", records[0]["action"])}
            queued, dequeued = (
                [Proposal(**p) for record in records for p in record.get(key, ())] for key in ("dequeued", "queued")
            )
            removed = contained(lambda: _removed_ids(change), change.ids, partial(log_error, "undo"))
            change.extra |= {"removed": removed, "queued": queued, "dequeued": dequeued}
            if marks := {key: mark for record in records for key, mark in record.get("notes", {}).items()}:
                change.extra["notes"] = host_copies.restore_marks(session, marks)
        for folder in (folder for record in records for folder in record["folders"]):
            with suppress(OSError):  # it holds something newer
                (root / folder).rmdir()
        for plea in (record["plea"] for record in records if "plea" in record):
            overrule(session, plea)
        queue = ReviewQueue(session.workspace.state)
        queue.reopen(p for record in records for p in record.get("proposals", ()))
        queue.add(queued)
        queue.remove(dequeued)
        cues.tidy(session)
    return command._replace(undone=True).describe()


def _guards_later_files(root: Path, made: journal.FileChange, command: _Command) -> bool:
    """Whether a new .gitignore must stay, because its folder holds something that this command did not create."""
    created = {root / change["path"]: change["after"] for change in command.changes if change["before"] is None}
    files = (path for path in (root / made["path"]).parent.rglob("*") if path.is_file())
    return made["before"] is None and any(created.get(path) != journal.checksum(path.read_bytes()) for path in files)


def _commits(space: Space, entry_id: str, content: str) -> list[Commit]:
    """The commits that touched its id or its first line."""
    if (git := checkout_of(space.root)) is None:
        return []
    paths = [str(path) for _, *places in space.layouts for path in places if path.is_relative_to(git.folder)]
    searches = [f"-G{entry_id}", *(f"-S{line[:200]}" for line in content.strip().splitlines()[:1])]
    found = {}
    for search in searches if paths else ():
        with suppress(GitError):
            log = git.text("log", "-n", "50", "--no-textconv", "--format=%h%x00%aI%x00%an%x00%s", search, "--", *paths)
            for commit, time, author, subject in (line.split("\0") for line in log.split("\n") if line):
                found[commit] = Commit(commit=commit, time=time, author=author, subject=masked(subject))
    return sorted(found.values(), key=lambda commit: commit.time, reverse=True)


def _lines_naming(command: _Command, entry_id: str) -> list[str]:
    hunks = [hunk for change in command.changes for hunk in change.get("hunks", ())]
    sides = [side for _, _, old, new, _ in hunks for side in (("-", old), ("+", new))]
    return [masked(f"{sign} {line.strip()}") for sign, lines in sides for line in lines if entry_id in line]


def history(session: Session, memory_id: str | None, limit: int, with_commits: bool = True) -> History:
    session.caller.require_owner(tr("History"))
    validation.whole("limit", limit, 1)
    if memory_id is None:
        return History(changes=[command.describe() for command in islice(_commands(session), limit)])
    own = (command for command in _commands(session) if any(memory_id in record["ids"] for record in command.records))
    changes = [PastChange(**c.describe(), lines=_lines_naming(c, memory_id)) for c in islice(own, limit)]
    copies = session.view.copies(memory_id)
    if not copies and not changes:
        session.view.get(memory_id)
    entry = copies[0] if copies else None
    return History(
        id=memory_id,
        content=entry.content if entry else None,
        status=(entry.state or "active") if entry else "gone",
        places=[f"{session.workspace.display(copy.path)}:{copy.line}" for copy in copies],
        seen_again=session.view.days_repeated(memory_id),
        supersedes=entry.labels("supersedes") if entry else [],
        replaced_by=(entry.replaced_by or entry.meta.get("into")) if entry else None,
        changes=changes,
        commits=_commits(
            session.workspace.space(entry.scope if entry else PROJECT), memory_id, entry.content if entry else ""
        )
        if with_commits
        else [],
    )
