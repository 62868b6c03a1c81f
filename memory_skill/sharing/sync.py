"""One sync: fetch, merge into the local files, check what would leave, and push."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..change import Change
from ..core import limits
from ..core.entry import GLOBAL, Entry
from ..core.errors import Conflict, InvalidInput, NotFound
from ..entries import cues, placement
from ..entries.edit import forget
from ..exit_check import Quotations
from ..files import records
from ..files.encoding import decode, readable, split_lines
from ..files.journal import Journal
from ..files.locks import locked
from ..files.parser import Document
from ..files.scan import is_conflict_copy
from ..files.spaces import Space
from ..files.state import State
from ..git.run import GitError, checkout_of
from ..messages import tr
from ..results import Synced, SyncedEntry
from ..session import Session
from ..text.prose import shorten
from ..text.secrets import masked
from .branch import PRIVATE, PURGED, WITHDRAWN_FILE, Branch, Withdrawals, is_cues, is_shared, resolve_remote
from .local_changes import Past, earlier_wording, typed_wordings
from .merge import Merge, scrubbed
from .pieces import Piece, is_opaque, join, split
from .verdicts import Verdicts

_ATTEMPTS = 4
_SHOWN_CHARS = 120


def _place(space: Space, name: str) -> Path:
    return space.long_term if name == "MEMORY.md" else space.folder / name


def _local_files(space: Space) -> dict[str, bytes]:
    names = ["MEMORY.md", *(path.relative_to(space.folder).as_posix() for path in space.folder.rglob("*"))]
    paths = {name: _place(space, name) for name in names if is_shared(name) and name != WITHDRAWN_FILE}
    files = {
        name: path.read_bytes()
        for name, path in paths.items()
        if path.is_file()
        and (path.resolve() == path or space.scope == GLOBAL)
        and path.stat().st_size <= limits.ARTIFACT_BYTES
        and (is_opaque(name) or not is_conflict_copy(path.name))
    }
    for name, data in files.items():
        has_marker = b"<<<<<<< " in data and not is_opaque(name)
        if has_marker and Document(name, space.scope, split_lines(decode(data))).conflicted:
            raise Conflict(tr("{} holds git conflict markers. Resolve them, then sync again.", paths[name]))
    return files


def _git_moves(space: Space) -> str:
    """The latest switch or reset of the work tree, if git can touch the memory files."""
    git = checkout_of(space.root)
    if not git or not space.long_term.is_relative_to(git.folder) or not git.not_ignored([space.long_term]):
        return ""
    moves = git.attempt("reflog", "--date=unix", "-E", "--grep-reflog=^(checkout|reset):").stdout.splitlines()
    return f"{len(moves)} {os.fsdecode(moves[0].partition(b'}')[0].rpartition(b'{')[2])}" if moves else ""


class _Sync:
    def __init__(self, session: Session, space: Space, branch: Branch) -> None:
        self._session, self._space, self._branch = session, space, branch
        self._state = session.workspace.state_of(space.scope)
        self.record = State.of(self._state).get("last-sync", branch.folder.stem) or {}
        self._moves = _git_moves(space)
        self._rolled_back = self._moves not in ("", self.record.get("git"))
        self._stamp = 0
        self._private: set[str] = set()
        self._cues: dict[str, bytes] = {}

    def _save_record(self) -> None:
        State.of(self._state).put("last-sync", {self._branch.folder.stem: self.record})

    def _name_of(self, recorded: str) -> str | None:
        path, space = self._session.workspace.project.root / recorded, self._space
        if path == space.long_term:
            return "MEMORY.md"
        return path.relative_to(space.folder).as_posix() if path.is_relative_to(space.folder) else None

    def _past(self, change: Change) -> Past:
        workspace, scope = change.workspace, self._space.scope
        private = [entry for entry in change.view.private() if entry.scope == scope and change.is_private(entry.path)]
        self._private, known = {entry.id for entry in private}, set(self.record.get("private", ()))
        purged = records.removed_ids(self._state, records.PURGED)
        outgrown, newest = set(self.record.get("outgrown", ())), self.record.get("newest", {})
        newly_private = [entry for entry in private if entry.id not in known]
        past = Past(outgrown, self._private, purged, self._rolled_back, newest, newly_private)
        # Any project may have changed the global space.
        states = workspace.shared_state.glob("state/*/") if scope == GLOBAL else [workspace.state]
        changes = [record for state in states for _, record in Journal(state / "journal").newest_first()][::-1]
        past.read(sorted(changes, key=lambda r: r.get("stamp", 0)), self.record.get("stamp", 0), cache(self._name_of))
        return past

    def pull(self, result: Synced) -> Merge:
        """Merge the fetched branch into the local files, and add what changed to `result`."""
        branch, space = self._branch, self._space
        base, theirs = branch.files(branch.base), branch.files(branch.head)
        withdrawn = Withdrawals(base.pop(WITHDRAWN_FILE, b""), theirs.pop(WITHDRAWN_FILE, b""))
        their_cues = {name: theirs.pop(name) for name in list(filter(is_cues, theirs))}
        base = {name: data for name, data in base.items() if not is_cues(name)}
        with self._session.change("sync", scope=space.scope) as change:
            self._stamp, ours = time.time_ns(), _local_files(space)
            verdicts = Verdicts(space.scope, base, ours, theirs, self._past(change), withdrawn)
            merge = Merge(verdicts)
            pulled = [name for name in sorted({*ours, *merge.files}) if ours.get(name) != merge.files.get(name)]
            for name in pulled:
                buffer = change.buffer(_place(space, name), binary=name.startswith("artifacts/"))
                buffer.start_from(ours.get(name))  # what was typed since is kept as an edit made meanwhile
                buffer.set_data(merge.files.get(name))
            self._keep_own_private(change, verdicts)
            change.summary = tr("Sync: {} files pulled", len(pulled))
            records.record_removed(self._state, records.WITHDRAWN, withdrawn.hidden)
        result.pulled = sorted({*result.pulled, *pulled})
        result.conflicts = sorted({*result.conflicts, *merge.disputed})
        result.pushed = [name for name in sorted({*theirs, *merge.files}) if theirs.get(name) != merge.files.get(name)]
        self._cues = cues.merge(self._session, space.scope, their_cues)
        _describe(verdicts, merge, result)
        if verdicts.stale:
            self._session.notify(
                tr(
                    "Some lines here had been removed or replaced before, and were taken out as old versions. If you"
                    " typed them again on purpose, use `store` or `update`."
                )
            )
        if any(piece.place in verdicts.ours for piece in verdicts.restored):
            self._session.notify(
                tr(
                    "Entries left the branch with no record, and were put back. An older release does that when it"
                    " purges an entry or makes it private: upgrade every clone, and remove them again."
                )
            )
        self.record["outgrown"] = sorted({*self.record.get("outgrown", ()), *merge.outgrown()})
        newest = self.record.get("newest", {}) | merge.newest()
        self.record["newest"] = {name: marks for name, marks in newest.items() if name in merge.files}
        self.record["restored"] = [entry.id for entry in result.restored if entry.id]
        self._save_record()
        branch.set_base(branch.head)
        return merge

    def _keep_own_private(self, change: Change, verdicts: Verdicts) -> None:
        """Put back in our private folder what we shared again and a peer still keeps private."""
        past, reasons = verdicts.past, verdicts.withdrawn.reasons
        ids = {i for i in past.was_private - past.private - past.purged if reasons.get(i) == PRIVATE}
        live = (piece.entry for piece in verdicts.ours.values() if piece.entry and not piece.entry.state)
        if own := {e.id: replace(e, meta={**e.meta, "visibility": "private"}) for e in live if e.id in ids}:
            placement.add_lasting(change.long_term(self._space.scope, private=True), list(own.values()))

    def _clean_history(self, ids: set[str]) -> str | None:
        """Rewrite the branch without these entries, and return its new head."""
        pieces = cache(lambda name, data: split(name, self._space.scope, data))
        versions = {item for commit in self._branch.history() for item in self._branch.files(commit).items()}
        versions = {(name, data) for name, data in versions if not is_cues(name)}
        hidden = [piece.entry for item in versions for piece in pieces(*item) if piece.entry and piece.ids & ids]
        quotations = Quotations(hidden, ids)

        def clean(name: str, data: bytes) -> bytes | None:
            if is_cues(name):
                return cues.without_ids(data, ids)
            if any(piece.kind == "file" and piece.ids & ids for piece in pieces(name, data)):
                return None
            kept = [piece for piece in pieces(name, data) if not piece.ids & ids]
            return scrubbed(name, data if len(kept) == len(pieces(name, data)) else join(kept, data), quotations)

        return self._branch.rewritten(cache(clean))

    def push(self, merge: Merge, names: list[str], may_rewrite: bool) -> None:
        """Commit and push the merged files. After a purge the history is rewritten, if `may_rewrite`."""
        branch, files = self._branch, merge.files | merge.withdrawn.as_file() | self._cues
        outgoing = {name: files[name] for name in names if name in files}
        check = self._session.new_change("sync").exit_check
        check.require({_place(self._space, name): data for name, data in outgoing.items()}, tr("nothing was pushed"))
        purged = merge.withdrawn.newly(PURGED)
        parent = self._clean_history(purged) if purged and may_rewrite else branch.head
        message = f"Update {', '.join(names[:3]) or WITHDRAWN_FILE}{' and more' if len(names) > 3 else ''}"
        commit = branch.commit(parent, files, check.cleaned(message))
        if commit and commit != branch.head:
            branch.push(commit, rewriting=parent != branch.head)
        withdrawn = merge.withdrawn.newly(PRIVATE) & self._private
        if private := sorted(filter(self._session.view.find, withdrawn)):
            self._session.notify(
                tr(
                    "Now private, and taken off the branch: {}. Its older commits still hold the text. To remove it"
                    " there too, run `forget ID --purge` and sync; then store it again as private.",
                    ", ".join(private),
                )
            )
        if purged and not may_rewrite:
            self._session.notify(
                tr(
                    "The remote refuses to have its history rewritten, so older commits there still hold what was"
                    " purged. Delete the branch there; the next sync makes it again."
                )
            )
        if merge.withdrawn.hidden and sorted(merge.withdrawn.hidden) != self.record.get("hidden"):
            branch.drop_old_objects()
        self.record["private"] = sorted(self._private)
        self.record |= {"stamp": self._stamp, "git": self._moves, "hidden": sorted(merge.withdrawn.hidden)}
        self._save_record()


def _describe(verdicts: Verdicts, merge: Merge, result: Synced) -> None:
    """List in `result` the entries that were added, removed, restored, sent and retracted."""

    def live(pieces: Iterable[Piece]) -> dict[tuple[str, str], None]:
        entries = (piece.entry for piece in pieces if piece.entry and not piece.is_tombstone)
        return dict.fromkeys((entry.id, entry.content) for entry in entries if "repeat" not in entry.meta)

    def listed(found: Iterable[tuple[str, str]]) -> list[SyncedEntry]:
        hidden = merge.withdrawn.hidden
        shown = (
            (key, f"(now {merge.withdrawn.reasons[key]})" if key in hidden else masked(readable(text)))
            for key, text in found
        )
        return [SyncedEntry(id=key, content=shorten(text, _SHOWN_CHARS)) for key, text in shown]

    ours, theirs, now = (live(side.values()) for side in (verdicts.ours, verdicts.theirs, merge.pieces))
    restored = live(verdicts.restored)

    def only_in(side: Iterable[tuple[str, str]], other: Mapping[tuple[str, str], None]) -> list[tuple[str, str]]:
        """The entries that `other` lacks. A typed line that only moved to another file, with a new id, is left out."""
        moved = {text for key, text in other if (key, text) not in side}
        return [entry for entry in side if entry not in other and entry[1] not in moved]

    result.added += listed(entry for entry in only_in(now, ours) if entry not in restored)
    result.removed += listed(only_in(ours, now))
    result.restored += listed(entry for entry in restored if entry in now)
    result.restored += listed(("", name) for name in merge.restored_files)
    result.sent = listed(entry for entry in only_in(now, theirs) if entry not in restored)
    result.retracted = listed(only_in(theirs, now))


def synced_wording(session: Session, entry: Entry) -> list[Entry]:
    """The entry as the branch has it, if a person moved it or touched it up since."""
    state = session.workspace.state_of(entry.scope)
    known = State.of(state).get("remote")
    if not known:
        return []
    branch = Branch(state, [known["remote"]], known["branch"])
    files = {name: data for name, data in branch.synced_files().items() if not is_cues(name)}
    pieces = [piece for name, data in files.items() for piece in split(name, entry.scope, data) if piece.entry]
    if any(entry.id in piece.ids for piece in pieces):
        return []
    vanished = (piece for piece in pieces if not session.view.paths_holding(piece.ids))
    typed = typed_wordings(record for _, record in Journal(session.workspace.state / "journal").newest_first())
    moves = _git_moves(session.workspace.space(entry.scope))
    last_sync = State.of(state).get("last-sync", branch.folder.stem) or {}
    rolled_back = moves not in ("", last_sync.get("git"))
    found = earlier_wording(replace(entry, content=typed.get(entry.id, entry.content)), vanished, rolled_back)
    return [found.entry] if found and found.entry else []


def sync(session: Session, scope: str, remote: str | None, name: str | None, forget_restored: bool) -> Synced:
    session.caller.require_owner(tr("Sync"))
    space, state = session.workspace.space(scope), session.workspace.state_of(scope)
    known = State.of(state).get("remote") or {}
    if not remote and not known.get("remote"):
        raise InvalidInput(tr("No remote is set for this space. Run `memory-skill sync --remote URL` once."))
    urls = resolve_remote(space.root, remote) if remote else [known["remote"], *known.get("push", [known["remote"]])]
    name = name or known.get("branch") or ("memory-global" if scope == GLOBAL else "memory")
    branch = Branch(state, urls, name, checkout_of(space.root))
    result = Synced(
        remote=urls[0], branch=name, pulled=[], pushed=[], conflicts=[],
        added=[], removed=[], restored=[], sent=[], retracted=[],
    )  # fmt: skip
    with locked(state / "sync.lock"), session.in_space(scope) as own:
        run = _Sync(own, space, branch)
        failures: dict[str | None, GitError] = {}
        for entry_id in run.record.get("restored", ()) if forget_restored else ():
            with suppress(NotFound):
                forget(own, entry_id)
        for attempt in range(1, _ATTEMPTS + 1):
            branch.fetch()
            merge = run.pull(result)
            State.of(state).put("remote", {"": {"remote": urls[0], "push": urls[1:], "branch": name}})
            try:
                run.push(merge, result.pushed, may_rewrite=branch.head not in failures)
                break
            except GitError as error:
                failures.setdefault(branch.head, error)
                if attempt == _ATTEMPTS:  # until then, take it that someone else pushed first
                    raise failures[branch.head] from None
    return result
