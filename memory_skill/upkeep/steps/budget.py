"""Keeps MEMORY.md within its budget: what does not fit goes to linked topic files."""

import copy
import os
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

from ...change import Change
from ...core.entry import Entry, score
from ...core.errors import Conflict
from ...entries import placement
from ...files import notation
from ...files.buffer import Buffer, append, heading_language, section_of, section_title
from ...messages import tr
from ...results import Proposal
from ...text.prose import language
from ..proposals import propose
from .record import MOVABLE, Batch, Step, Survey

_ROOM_FOR_LINKS = 150

Titled = tuple[Entry, str]
"""An entry and the heading to put it under. With no heading it goes to the section for its type."""


def _topic_name(entry: Entry) -> str:
    return f"more-{section_title(section_of(entry.type), 'en').lower()}.md"


def _by_topic(entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[_topic_name(entry)].append(entry)
    return groups


def _link_topics(long_term: Buffer, folder: Path, entries: list[Entry]) -> None:
    """Add a link to each topic file of these entries that MEMORY.md does not link to yet."""
    text = long_term.text
    unlinked = {name: group[0] for name, group in _by_topic(entries).items() if f"{name})" not in text}
    if not unlinked:
        return
    lang = heading_language(long_term, entries[0].content)
    base = Path(os.path.relpath(folder, long_term.path.parent))
    links = [
        f"[{section_title(section_of(entry.type), lang)}]({(base / name).as_posix()})"
        for name, entry in unlinked.items()
    ]
    append(long_term, [(link, {}) for link in links], "", section_title("more", lang))


def _add_to_topics(change: Change, scope: str, entries: list[Entry]) -> None:
    long_term, folder = change.long_term(scope), change.workspace.space(scope).folder
    for name, group in _by_topic(entries).items():
        topic = change.buffer(folder / name)
        if not topic.exists:
            topic.splice(0, 0, [f"# {section_title('more', language(long_term.text + group[0].content))}"])
        placement.add_lasting(topic, group, list(map(placement.title_of, group)))
    _link_topics(long_term, folder, entries)


def _add_what_fits(buffer: Buffer, titled: list[Titled], limit: int) -> set[str]:
    """Add entries in their order while the file stays within the limit, and return their ids."""
    room, fitting = limit - len(buffer.text), []
    for entry, title in titled:
        size = len(notation.write(entry.content, placement.portable(entry, (title,))))
        if size <= room:
            fitting.append((entry, title))
            room -= size

    def with_first(count: int) -> Buffer:
        trial = copy.copy(buffer)
        placement.add_lasting(trial, *zip(*fitting[:count], strict=True))
        return trial

    # The sizes above leave out new headings, so the real text decides.
    count = bisect_left(range(1, len(fitting) + 1), True, key=lambda count: len(with_first(count).text) > limit)
    if count:
        buffer.set_lines(with_first(count).lines)
    return {entry.id for entry, _ in fitting[:count]}


def add_within_budget(change: Change, titled: list[Titled]) -> None:
    """Add entries to MEMORY.md, the highest-scoring first. What does not fit and is not pinned goes to a topic file."""
    for scope in {entry.scope for entry, _ in titled}:
        long_term, budget = change.long_term(scope), change.workspace.long_term_budget(change.workspace.space(scope))
        own = [(entry, title) for entry, title in titled if entry.scope == scope]
        pinned = [(entry, title) for entry, title in own if entry.pinned]
        if pinned:
            placement.add_lasting(long_term, *zip(*pinned, strict=True))
        rest = sorted((item for item in own if not item[0].pinned), key=lambda item: -score(item[0], change.today))
        added = _add_what_fits(long_term, rest, budget - _ROOM_FOR_LINKS)
        without_links = long_term.lines if long_term.exists else None
        _add_to_topics(change, scope, [entry for entry, _ in rest if entry.id not in added])
        if len(long_term.text) > budget:  # a link would push an entry out, and topic files are read without one
            long_term.set_lines(without_links)


def _remove_emptied_headings(buffer: Buffer, moved: list[Entry]) -> None:
    titles = {title for entry in moved for title in entry.heading}
    end, next_level, edits = len(buffer.lines), 0, []
    for heading in reversed(buffer.document.headings):
        is_empty = next_level <= heading.level and not "".join(buffer.lines[heading.line + 1 : end]).strip()
        if is_empty and heading.level > 1 and heading.title in titles:
            edits.append((heading.line, end, list[str]()))
        else:
            next_level = heading.level
        end = heading.line
    buffer.splice_all(edits)


def _size_without(buffer: Buffer, folder: Path, ids: set[str]) -> int:
    """The length of MEMORY.md once these entries have moved to topic files."""
    trial = copy.copy(buffer)
    moved = [entry for entry in trial.document.entries if entry.id in ids]
    trial.remove(*moved)
    _remove_emptied_headings(trial, moved)
    _link_topics(trial, folder, moved)
    return len(trial.text)


def _fewest_to_move(buffer: Buffer, folder: Path, order: list[Entry], budget: int) -> list[Entry]:
    """The shortest start of `order` without which MEMORY.md is in budget, or else all of it."""
    sizes = {e.id: sum(map(len, buffer.lines[e.line - 1 : e.end_line])) for e in buffer.document.entries}

    def fits(count: int) -> bool:
        try:
            return _size_without(buffer, folder, {entry.id for entry in order[:count]}) <= budget
        except Conflict:  # the step itself will be skipped, and say why
            return False

    # No trial is needed while the entries alone are too long, so the budget bounds the number of trials.
    start = bisect_left([0, *accumulate(sizes[entry.id] for entry in order)], sum(sizes.values()) - budget)
    # The text shrinks with each entry but a topic's first, which may bring a link. So each stretch is searched apart.
    firsts = {_topic_name(entry): number for number, entry in reversed(list(enumerate(order)))}
    for end in sorted({*firsts.values(), len(order)}):
        if end >= start and fits(end):
            return order[: bisect_left(range(end), True, lo=start, key=fits)]
        start = max(start, end + 1)
    return order


def _is_movable(entry: Entry) -> bool:
    is_link = entry.content.startswith("[") and ".md)" in entry.content[:200]
    return entry.shape in MOVABLE and not entry.pinned and not is_link


def _find_moves(survey: Survey) -> list[Proposal]:
    buffer, budget = survey.long_term(), survey.session.workspace.long_term_budget(survey.space)
    if buffer is None or len(buffer.text) <= budget:
        return []
    reason = tr("MEMORY.md is over its budget, and this scores lowest.")
    written = {entry.id for entry in buffer.document.entries}
    entries = [e for e in survey.live if e.path == str(buffer.path) and e.id in written and _is_movable(e)]
    found = survey.still_open(propose("move", [entry], reason) for entry in entries if survey.may_change(entry))
    moves = {proposal.sources[0]: proposal for proposal in found}
    order = [entry for entry in entries if entry.id in moves]
    order.sort(key=lambda entry: (score(entry, survey.change.today), entry.date or "", -entry.line))
    if not order and not survey.only_own:
        survey.session.notify(
            tr(
                "{} stays {:,} characters over its budget: the rest is pinned, tables, links or kept by your choice.",
                buffer.path,
                len(buffer.text) - budget,
            )
        )
    chosen = _fewest_to_move(buffer, survey.space.folder, order, budget)
    return [moves[entry.id] for entry in sorted(chosen, key=lambda entry: entry.line)]


def _move(change: Change, batch: Batch) -> None:
    moved = placement.take_out(change, [entry for _, (entry,) in batch])
    for path in {entry.path for entry in moved}:
        _remove_emptied_headings(change.buffer(path), moved)
    for scope in {entry.scope for entry in moved}:
        _add_to_topics(change, scope, [entry for entry in moved if entry.scope == scope])


MOVE = Step("move", _move, _find_moves, repeats=True)
