"""Shows a drafted change as a diff, whole and for each proposal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..change import Change
from ..core.entry import Entry
from ..files import hunks
from ..files.buffer import Buffer
from ..files.encoding import readable
from ..files.parser import Document
from ..index.rows import as_indexed
from ..results import Proposal

Snapshot = dict[Path, Buffer]


class Stage(NamedTuple):
    """What one step did. Two steps may touch one entry, so a proposal's lines are looked for in its own step."""

    proposals: Sequence[Proposal]
    before: Snapshot
    after: Snapshot


class _Line(NamedTuple):
    header: str
    hunk: tuple[int, int] = (0, 0)
    text: str = ""
    """With its sign."""
    number: int = 0
    entry: Entry | None = None


def snapshot(change: Change) -> Snapshot:
    """The change's files as they are now. An edit gives a buffer a new list of lines, so shallow copies suffice."""
    return {path: copy(buffer) for path, buffer in change.buffers.items()}


def _unedited(buffer: Buffer) -> Buffer:
    buffer = copy(buffer)
    buffer.set_lines(None if buffer.original is None else buffer.original_lines)
    return buffer


def _entries_by_line(document: Document) -> dict[int, Entry]:
    return {number: entry for entry in document.entries for number in range(entry.line, entry.end_line + 1)}


def _lines(change: Change, old: Buffer, new: Buffer) -> Iterator[_Line]:
    """The lines of one file's diff. The two buffers have one path, unless the file moves."""
    before, after = (change.workspace.display(each.path) if each.exists else "/dev/null" for each in (old, new))
    header = f"--- {before}\n+++ {after}" if old.path == new.path else f"move {before} -> {after}"
    yield _Line(header)
    if found := hunks.diff(old.lines, new.lines):
        was, now = _entries_by_line(old.document), _entries_by_line(new.document)
        for start, new_start, removed, added, _ in found:
            hunk = start + bool(old.lines), new_start + bool(new.lines)  # a side without lines is at line 0
            for sign, first, lines, entries in (("-", start, removed, was), ("+", new_start, added, now)):
                for number, line in enumerate(lines, first + 1):
                    yield _Line(header, hunk, sign + line.rstrip("\r\n"), number, entries.get(number))


def _changes(change: Change, before: Snapshot, after: Snapshot) -> Iterator[tuple[Buffer, _Line]]:
    """Each line that differs, with the file that it belongs to as it ends up."""
    pairs = [(before.get(path) or _unedited(after[path]), after[path]) for path in sorted(after, key=str)]
    pairs = [(old, new) for old, new in pairs if (old.exists, old.lines) != (new.exists, new.lines)]
    arrivals = {new.path.name: new for old, new in pairs if not old.exists}
    moves = {new: arrivals.pop(new.path.name) for _, new in pairs if not new.exists and new.path.name in arrivals}
    arrived = set(moves.values())
    for old, new in pairs:
        if new not in arrived:
            yield from ((new, line) for line in _lines(change, old, moves.get(new, new)))


def _runs(lines: Iterable[_Line]) -> list[list[_Line]]:
    """The lines in runs that follow each other in one hunk."""
    runs: list[list[_Line]] = []
    for line in (line for line in lines if line.text):
        last = runs[-1][-1] if runs else None
        if not last or last.hunk != line.hunk or (last.text[0] == line.text[0] and last.number + 1 != line.number):
            runs.append([])
        runs[-1].append(line)
    return runs


def _render(lines: Iterable[_Line]) -> str:
    text = []
    for header, in_file in groupby(lines, key=lambda line: line.header):
        text.append(header)
        for run in _runs(in_file):
            starts = dict(zip("-+", run[0].hunk, strict=True)) | {line.text[0]: line.number for line in reversed(run)}
            heading = next((" > ".join(line.entry.heading) for line in run if line.entry), "")
            text += [f"@@ -{starts['-']} +{starts['+']} @@ {heading}".rstrip(), *(line.text for line in run)]
    return as_indexed(readable("\n".join(text)))


def attach_diffs(change: Change, proposals: Sequence[Proposal], stages: Sequence[Stage] = ()) -> str:
    """Give each proposal the lines of its own sources, and return the whole diff.

    Its lines are numbered as the stages before it leave the file. Without stages, the change counts as one.
    """
    for done, before, after in stages or [Stage(proposals, {}, change.buffers)]:
        lines: list[_Line] = []
        positions: defaultdict[str, list[int]] = defaultdict(list)
        for buffer, line in _changes(change, before, after):
            owners = {line.entry.id, line.entry.meta.get("into", ""), line.entry.content} if line.entry else set()
            for source in owners if buffer.exists else {*owners, str(buffer.path)}:
                positions[source].append(len(lines))
            lines.append(line)
        for proposal in done:
            sources = [*proposal.sources, proposal.content]  # a new entry is known by its words
            if scope := proposal.options.get("scope"):  # its sources are files
                sources = [str(change.workspace.space(scope).root / source) for source in proposal.sources]
            proposal.diff = _render(lines[n] for n in sorted({n for source in sources for n in positions[source]}))
    return _render(line for _, line in _changes(change, {}, change.buffers))
