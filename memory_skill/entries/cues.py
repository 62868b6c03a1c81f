"""Writing the judge's findings beside the memory, and keeping them as private and as current as their entries.

None of this is a step for `undo`: a finding changes what is found, never what is said.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..change import Change
from ..core.entry import CUES_FOLDER, Entry, checksum_of, digest
from ..core.errors import Conflict
from ..files import cues
from ..files.buffer import Buffer
from ..files.cues import CUE, STUDIED, UPHELD, Finding, Words
from ..files.encoding import decode
from ..messages import tr
from ..session import Session

Verdict = tuple[str, Sequence[Entry], Words]
"""The kind of a finding, its entries, and a cue's words."""

_STUDIED_IN_A_LINE = 50
_FULL = 30_000
"""In bytes. A file is read again whenever it grows, so a larger one is left as it is."""


def findings_in(data: bytes | None) -> list[Finding]:
    return list(cues.read(decode(data))) if data else []


def _own_file(change: Change, scope: str, private: bool) -> Buffer:
    """The file to add to. Each clone and branch has its own, so git never has two versions to merge."""
    folder = change.folder(scope, private) / CUES_FOLDER
    writers = (digest(change.workspace.state, change.team.branch, number, length=4) for number in count())
    paths = (change.own_file(scope, private, folder / f"{change.today[:7]}-{writer}.md") for writer in writers)
    return change.buffer(next(path for path in paths if not path.exists() or path.stat().st_size < _FULL), binary=True)


def _append(buffer: Buffer, findings: Iterable[Finding]) -> None:
    buffer.set_data(cues.written([*findings_in(buffer.data), *findings]))


def studied(entries: Sequence[Entry]) -> list[Verdict]:
    return [(STUDIED, entries[n : n + _STUDIED_IN_A_LINE], {}) for n in range(0, len(entries), _STUDIED_IN_A_LINE)]


def record(session: Session, verdicts: Iterable[Verdict], undoable: bool = False) -> None:
    """Save findings, which take effect at once. One whose entry has changed since the judge read it is left out."""
    verdicts = list(verdicts)
    if not verdicts:
        return
    with session.change("study", undoable) as change:
        files: defaultdict[tuple[str, bool], list[Finding]] = defaultdict(list)
        for kind, entries, words in verdicts:
            read = {(entry.id, entry.content) for entry in entries}
            current = [e for e in session.view.many(entry.id for entry in entries) if (e.id, e.content) in read]
            if current and (kind == STUDIED or len(current) == len(entries)):
                is_private = kind != STUDIED and any(entry.private for entry in current)
                files[current[0].scope, is_private].append(Finding.about(kind, current, words))
        for (scope, is_private), findings in files.items():
            _append(_own_file(change, scope, is_private), findings)
        change.summary = tr("Clear a mark") if undoable else "Add cues"


def uphold(session: Session, pairs: Iterable[Sequence[str]]) -> None:
    """Clear the judge's marks, as the user rejected them. Each item has the older ids, and last the newer one."""
    found = (session.view.many([older, ids[-1]]) for ids in pairs for older in ids[:-1])
    record(session, [(UPHELD, pair, {}) for pair in found if len(pair) == 2 and pair[0].outdated_by], undoable=True)


def _without(finding: Finding, goes: Callable[[tuple[str, str]], bool], whole: bool) -> list[Finding]:
    """A finding less some of its entries. With `whole`, a cue goes with any of them, since its words may be theirs."""
    kept = tuple(reference for reference in finding.references if not goes(reference))
    may_shrink = finding.kind == STUDIED or (finding.kind == CUE and not whole)
    return [replace(finding, references=kept)] if kept == finding.references or (kept and may_shrink) else []


def without_ids(data: bytes | None, ids: Collection[str]) -> bytes | None:
    """A cue file with nothing about these entries."""
    findings = findings_in(data)
    kept = [each for finding in findings for each in _without(finding, lambda named: named[0] in ids, whole=True)]
    return data if kept == findings else cues.written(kept)


def erase(change: Change, ids: Collection[str]) -> None:
    """Take out all that is about some entries, as part of their purge."""
    for path in change.view.cue_files(ids):
        buffer = change.buffer(path, binary=True)
        buffer.set_data(without_ids(buffer.data, ids))


def _tidy_file(change: Change, path: Path) -> None:
    buffer, scope = change.buffer(path, binary=True), change.workspace.scope_of(str(path))
    findings, is_shared = findings_in(buffer.data), not change.is_private(path)
    # A forgotten entry keeps its cues, since `undo` may bring it back.
    named = change.view.many({key for finding in findings for key in finding.ids}) + change.view.forgotten()
    entries = [entry for entry in named if entry.scope == scope]
    current = {(entry.id, checksum_of(entry.content)) for entry in entries}
    private = {entry.id for entry in entries if entry.private}
    # A file that a team shares is changed only for privacy, since nobody is there to commit it.
    may_prune = not change.team.is_shared(path)
    kept, moved = [], []
    for finding in findings:
        pruned = _without(finding, lambda reference: reference not in current, whole=True)
        if private.isdisjoint(finding.ids) == is_shared:
            kept += pruned if may_prune else [finding]
        elif finding.kind == STUDIED:
            kept += _without(finding, lambda reference: reference[0] in private, whole=False)
        else:
            moved += pruned
    if kept != findings:
        buffer.set_data(cues.written(kept))
    if moved:
        _append(_own_file(change, scope, private=is_shared), moved)


def revert(buffer: Buffer, before: bytes | None, after: bytes | None) -> None:
    """Reverse a change to a cue file. What the judge has added since stays."""
    old, new, now = findings_in(before), findings_in(after), findings_in(buffer.data)
    kept = [finding for finding in now if finding in old or finding not in new]
    dropped = [finding for finding in old if finding not in new and finding not in now]
    buffer.set_data(before if buffer.data == after else cues.written(kept + dropped))


def tidy(session: Session, undoable: bool = False) -> None:
    """Keep each finding as private as its entries, and drop those whose entries have changed or gone."""
    if not (session.view.sees_files and session.view.untidy_cue_files()):
        return
    try:
        with session.change("study", undoable) as change:
            for path in session.view.untidy_cue_files():
                _tidy_file(change, Path(path))
            change.summary = tr("Tidy cues")
    except Conflict as error:
        session.notify(str(error))


def merge(session: Session, scope: str, theirs: Mapping[str, bytes]) -> dict[str, bytes]:
    """Add a peer's cue files to ours, and give the files that may be shared. Each is named from the memory folder.

    Both sides keep only the lines whose entries are current and not private, so they come to the same files.
    """
    tidy(session)
    folder = session.workspace.space(scope).folder
    names = {*theirs, *(f"{CUES_FOLDER}/{path.name}" for path in (folder / CUES_FOLDER).glob("*.md"))}
    if not names:
        return {}
    shared: dict[str, bytes] = {}
    with session.change("study", undoable=False, scope=scope) as change:
        entries = (entry for entry in session.view.present(scope) if not entry.private)
        current = {(entry.id, checksum_of(entry.content)) for entry in entries}
        for name in sorted(names):
            buffer = change.buffer(folder / name, binary=True)
            own = findings_in(buffer.data)
            both = own if theirs.get(name) == buffer.data else [*findings_in(theirs.get(name)), *own]
            kept = [each for finding in both for each in _without(finding, lambda named: named not in current, True)]
            lines = set(map(str, own))
            if added := [finding for finding in kept if str(finding) not in lines]:
                _append(buffer, added)
            if data := cues.written(kept):
                shared[name] = data
        change.summary = "Add cues"
    return shared
