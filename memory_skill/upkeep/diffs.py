"""A drafted change as a diff, whole and for each proposal. The hunks are those that the journal would record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..change import Change
from ..core.entry import Entry
from ..core.results import Proposal
from ..core.secrets import masked
from ..markdown.draft import Draft
from ..markdown.encoding import readable
from ..markdown.parser import Document
from ..storage import hunks


class _Line(NamedTuple):
    header: str
    hunk: tuple[int, int] = (0, 0)
    text: str = ""
    """With its sign."""
    entry: Entry | None = None


def _entries_by_line(document: Document) -> dict[int, Entry]:
    return {number: entry for entry in document.entries for number in range(entry.line - 1, entry.end_line)}


def _lines(change: Change, old: Draft, new: Draft) -> Iterator[_Line]:
    """From `old` as it was to `new` as it is drafted. They are one draft, unless the file moves."""
    before, after = change.workspace.display(old.path), change.workspace.display(new.path)
    header = f"--- {'/dev/null' if old.original is None else before}\n+++ {after if new.exists else '/dev/null'}"
    header = header if old is new else f"move {before} -> {after}"
    yield _Line(header)
    if found := hunks.diff(old.original_lines, new.lines):
        was = _entries_by_line(Document(str(old.path), old.scope, old.original_lines, old.subfolder))
        now = _entries_by_line(new.document)
        for start, new_start, removed, added, _ in found:
            for sign, first, lines, entries in (("-", start, removed, was), ("+", new_start, added, now)):
                for number, line in enumerate(lines, first):
                    yield _Line(header, (start + 1, new_start + 1), sign + line.rstrip("\r\n"), entries.get(number))


def _render(lines: Iterable[_Line]) -> str:
    text = []
    for header, in_file in groupby(lines, key=lambda line: line.header):
        text.append(header)
        for (start, new_start), group in groupby((line for line in in_file if line.text), key=lambda line: line.hunk):
            hunk = list(group)
            heading = next((" > ".join(line.entry.heading) for line in hunk if line.entry), "")
            text += [f"@@ -{start} +{new_start} @@ {heading}".rstrip(), *(line.text for line in hunk)]
    return masked(readable("\n".join(text)))


def attach_diffs(change: Change, proposals: Sequence[Proposal]) -> str:
    """Give each proposal the lines of its own sources, and return the whole diff."""
    drafts = sorted(change.changed, key=lambda draft: str(draft.path))
    arrivals = {draft.path.name: draft for draft in drafts if draft.original is None}
    moves = {
        draft: arrivals.pop(draft.path.name) for draft in drafts if not draft.exists and draft.path.name in arrivals
    }
    arrived = set(moves.values())
    lines: list[_Line] = []
    positions: defaultdict[str, list[int]] = defaultdict(list)
    for draft in (draft for draft in drafts if draft not in arrived):
        for line in _lines(change, draft, moves.get(draft, draft)):
            owners = {line.entry.id, line.entry.meta.get("into", "")} if line.entry else set()
            for source in owners if draft.exists else {*owners, str(draft.path)}:
                positions[source].append(len(lines))
            lines.append(line)
    for proposal in proposals:
        sources = proposal.sources
        if scope := proposal.options.get("scope"):  # its sources are files
            sources = [str(change.workspace.space(scope).root / source) for source in sources]
        proposal.diff = _render(lines[n] for n in sorted({n for source in sources for n in positions[source]}))
    return _render(lines)
