"""Makes a plan from the steps, and carries proposals out on the files as they are now."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..change import Change
from ..core.entry import Entry
from ..core.errors import Conflict, contained
from ..files import journal
from ..files.buffer import Buffer
from ..files.encoding import readable
from ..files.errorlog import explain
from ..files.parser import Document
from ..files.spaces import Space
from ..index.rows import as_indexed
from ..messages import named, tr
from ..results import Proposal, Skipped
from ..session import Session
from .proposals import ReviewQueue
from .steps import STEPS, retire
from .steps.record import Batch, Step, Survey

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
    if found := journal.diff(old.lines, new.lines):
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


def _attach_own_diffs(change: Change, stages: Sequence[Stage]) -> None:
    """Give each proposal the lines of its own sources, numbered as the stages before it leave the file."""
    for done, before, after in stages:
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


def attach_diffs(change: Change, proposals: Sequence[Proposal], stages: Sequence[Stage] = ()) -> str:
    """Give each proposal its own diff, and return the whole one. Without stages, the change counts as one."""
    _attach_own_diffs(change, stages or [Stage(proposals, {}, change.buffers)])
    return _render(line for _, line in _changes(change, {}, change.buffers))


@dataclass
class Drafted:
    """Proposals drafted together in one change, and those that no longer fit."""

    session: Session
    change: Change
    done: list[Proposal] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)

    def add(self, proposals: Sequence[Proposal]) -> Drafted:
        """Draft the proposals, step by step. Those that no longer fit are skipped."""
        for step in STEPS.values():
            batch: Batch = []
            for proposal in (proposal for proposal in proposals if proposal.kind == step.kind):
                try:
                    batch.append((proposal, step.sources(self.session, proposal)))
                except Conflict as error:
                    self._skip(proposal, error)
            if not batch:
                continue
            before, earlier = snapshot(self.change), len(self.done)
            sources = [source for proposal, _ in batch for source in set(proposal.sources)]
            if len(set(sources)) < len(sources) or self._attempt(step, batch):
                for item in batch:  # one by one, so that only those in the way are skipped
                    conflict = self._attempt(step, [item])
                    if conflict:
                        self._skip(item[0], conflict)
            self.stages.append(Stage(self.done[earlier:], before, snapshot(self.change)))
        return self

    def _skip(self, proposal: Proposal, error: Conflict) -> None:
        self.skipped.append(Skipped(id=proposal.id, kind=proposal.kind, reason=str(error)))

    def _attempt(self, step: Step, batch: Batch) -> Conflict | None:
        """Draft the batch wholly or not at all. Returns the conflict that stopped it."""
        change = self.change
        before = {path: buffer.lines if buffer.exists else None for path, buffer in change.buffers.items()}
        try:
            step.apply(change, batch)
        except Conflict as error:
            change.buffers = {path: buffer for path, buffer in change.buffers.items() if path in before}
            for path, buffer in change.buffers.items():
                if buffer.lines is not before[path]:
                    buffer.set_lines(before[path])
            return error
        change.ids += [entry.id for _, entries in batch for entry in entries]
        self.done += [proposal for proposal, _ in batch]
        return None

    @property
    def summary(self) -> str:
        counts = Counter(proposal.kind for proposal in self.done)
        return tr("Tidy up ({})", tr(", ").join(f"{named(kind)} {count}" for kind, count in counts.items()))


def _left_out(session: Session, step: Step, error: Exception) -> None:
    session.notify(tr("The step `{}` is left out. {}", named(step.kind), explain(f"compact {step.kind}", error)))


def plan(
    session: Session, space: Space, only_own: bool = False, unattended: bool = False
) -> tuple[Drafted, list[Proposal]]:
    """Plan a space. Returns the rehearsal of the proposals that need no review, and the proposals that do."""
    survey = Survey(session, space, only_own, unattended)
    rehearsal, waiting = Drafted(session, survey.change), []
    for step in STEPS.values():
        while found := survey.still_open(contained(partial(step.find, survey), [], partial(_left_out, session, step))):
            survey.proposed.update(proposal.id for proposal in found)
            waiting += [proposal for proposal in found if proposal.needs_review]
            rehearsal.add([proposal for proposal in found if not proposal.needs_review])
            if not step.repeats:
                break
    return rehearsal, waiting


def rehearse(session: Session, proposals: Sequence[Proposal]) -> Drafted:
    return Drafted(session, session.new_change("rehearsal")).add(proposals)


def preview(session: Session, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[Skipped]]:
    """The proposals that can still be applied, each with its diff, and those that cannot.

    The owner may accept any one alone, so two that touch the same entry are rehearsed apart.
    """
    rounds: list[tuple[set[str], list[Proposal]]] = []
    for proposal in proposals:
        free = next((each for each in rounds if each[0].isdisjoint(proposal.sources)), None)
        if free is None:
            free = set(), []
            rounds.append(free)
        free[0].update(proposal.sources)
        free[1].append(proposal)
    skipped = []
    for _, together in rounds:
        rehearsal = rehearse(session, together)
        _attach_own_diffs(rehearsal.change, rehearsal.stages)
        failed = {item.id for item in rehearsal.skipped}
        if len(together) == 1:
            skipped += rehearsal.skipped
        else:  # another proposal may have been in its way
            skipped += [item for p in together if p.id in failed for item in preview(session, [p])[1]]
    stale = {item.id for item in skipped}
    return [proposal for proposal in proposals if proposal.id not in stale], skipped


def apply(session: Session, proposals: Sequence[Proposal], action: str) -> Drafted:
    """Carry the proposals out as one change, and take them off the queue."""
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        with session.change(action) as change:
            applied = Drafted(session, change).add(proposals)
            ids = [proposal.id for proposal in applied.done]
            change.summary = applied.summary
            change.extra = {"proposals": ids, "dequeued": queue.to_give_back(ids) if action == "review" else []}
        queue.remove([proposal for proposal in applied.done if STEPS[proposal.kind].only_once], "accepted")
        queue.remove(proposals)
        if any(proposal.kind == retire.CONFLICTS.kind for proposal in applied.done):
            session.refresh()
            survey = Survey(session, session.workspace.project, only_own=False)
            queue.add(survey.still_open(retire.DISAGREES.find(survey)))
    return applied
