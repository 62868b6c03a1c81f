"""Steps that fill MEMORY.md and keep it in budget: lasting log entries go in, and the lowest go to topic files."""

import copy
import os
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from ...change import Change
from ...core.entry import LOG, LONG_TERM, TOPIC, Entry, digest
from ...core.errors import Conflict, InvalidInput
from ...core.scoring import score
from ...core.vocabulary import GENERIC_TITLES, STANDING_TYPES
from ...entries import placement
from ...files import lifted, notation
from ...files.buffer import Buffer
from ...files.sections import append, heading_language, is_section, section_of, section_title
from ...messages import named, tr
from ...results import Proposal
from ...session import Session
from ...text import lexicon
from ...text.deadlines import deadline_in
from ...text.inference import heading_type, infer_type, tells_of_work
from ...text.lessons import labelled_part
from ...text.prose import language, sentences
from ...text.sameness import Known, essence
from ...text.secrets import MASK
from ...text.standing import is_clear_alone, opens_with_rule
from ...text.statements import key_terms
from ..proposals import propose
from .record import MOVABLE, Batch, Operation, Step, Survey, live_sources

_LONGEST_LIFT = 500
_REPEATS_TO_LIFT = 2
_ROOM_FOR_LINKS = 150
_SHORTEST_LESSON = 5  # words
_COVERED = 0.6
_WHEREVER = "wherever it fits"
_RELATIVE_DAY = lexicon.pattern("RELATIVE_DAY", re.IGNORECASE)
_CAVEATS = lexicon.pattern("CAVEATS", re.IGNORECASE)


def _topic_name(entry: Entry) -> str:
    return f"more-{section_title(section_of(entry.type), 'en').lower()}.md"


def _long_term(survey: Survey) -> Buffer | None:
    """None while it is conflicted, damaged or too large, which `check` reports."""
    if survey.spares(survey.space.long_term) or survey.spares(survey.space.archive / lifted.FILE):
        return None
    try:
        return None if str(survey.space.long_term) in survey.conflicted else survey.change.long_term(survey.space.scope)
    except Conflict:
        return None


def _move_out(survey: Survey, entry: Entry) -> Proposal:
    budget = survey.session.workspace.long_term_budget(survey.space)
    return propose(
        "move", [entry], tr("MEMORY.md is over its budget of {:,} characters, and this scores lowest.", budget)
    )


def _size_without(survey: Survey, buffer: Buffer, lifts: list[tuple[Entry, str]], out: list[Entry]) -> int:
    """The length of MEMORY.md after the edits that `_lift` and `_move` would make, if these go to topic files."""
    trial, ids, folder = copy.copy(buffer), {entry.id for entry in out}, survey.space.folder
    if staying := [(entry, title) for entry, title in lifts if entry.id not in ids]:
        placement.add_lasting(trial, [entry for entry, _ in staying], [title for _, title in staying])
    _link_topics(trial, folder, [entry for entry, _ in lifts if entry.id in ids])
    if moved := [entry for entry in trial.document.entries if entry.id in ids]:
        trial.remove(*moved)
        _remove_emptied_headings(trial, moved)
        _link_topics(trial, folder, moved)
    return len(trial.text)


def _overflow(survey: Survey, buffer: Buffer, lifts: list[tuple[Entry, str]]) -> list[Entry]:
    """Of the entries to be lifted under a title, those that do not fit. With none, the same of those in MEMORY.md."""
    budget = survey.session.workspace.long_term_budget(survey.space)
    if not lifts and len(buffer.text) <= budget:
        return []
    sizes = {
        entry.id: sum(map(len, buffer.lines[entry.line - 1 : entry.end_line])) for entry in buffer.document.entries
    }
    residents = [
        entry
        for entry in survey.live
        if not lifts  # a lift evicts nothing
        and entry.path == str(buffer.path)
        and entry.id in sizes
        and entry.shape in MOVABLE
        and not (entry.content.startswith("[") and ".md)" in entry.content[:200])
        and survey.may_change(entry)
        and survey.still_open([_move_out(survey, entry)])
    ]
    sizes |= {entry.id: len(entry.content) for entry, _ in lifts}

    def worth(entry: Entry) -> tuple[object, ...]:
        return score(entry, survey.change.today), entry.date or "", -entry.line

    def fits(count: int) -> bool:
        try:
            return _size_without(survey, buffer, lifts, order[:count]) <= budget
        except Conflict:  # the step itself will be skipped, and say why
            return False

    order = sorted((entry for entry in [*residents, *(entry for entry, _ in lifts)] if not entry.pinned), key=worth)
    # No trial is needed while the entries alone are too long, so the budget bounds the number of trials.
    start = bisect_left([0, *accumulate(sizes[entry.id] for entry in order)], sum(sizes.values()) - budget)
    # The text shrinks with each entry but a topic's first, which may bring a link. So each stretch is searched apart.
    firsts = {_topic_name(entry): number for number, entry in reversed(list(enumerate(order)))}
    for end in sorted({*firsts.values(), len(order)}):
        if end >= start and fits(end):
            return order[: bisect_left(range(end), True, lo=start, key=fits)]
        start = max(start, end + 1)
    return order


def _by_topic(entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[_topic_name(entry)].append(entry)
    return groups


def _link_topics(long_term: Buffer, folder: Path, entries: list[Entry]) -> None:
    text = long_term.text
    if unlinked := {name: group[0] for name, group in _by_topic(entries).items() if f"{name})" not in text}:
        lang, base = (
            heading_language(long_term, entries[0].content),
            Path(os.path.relpath(folder, long_term.path.parent)),
        )
        links = [
            f"[{section_title(section_of(entry.type), lang)}]({(base / name).as_posix()})"
            for name, entry in unlinked.items()
        ]
        append(long_term, [(link, {}) for link in links], "", lexicon.message(lang, "more"))


def _add_to_topics(change: Change, entries: list[Entry], may_overflow: bool = True) -> None:
    for scope in {entry.scope for entry in entries}:
        long_term, folder = change.long_term(scope), change.workspace.space(scope).folder
        own = [entry for entry in entries if entry.scope == scope]
        for name, group in _by_topic(own).items():
            if not (topic := change.buffer(folder / name)).exists:
                topic.splice(0, 0, [f"# {lexicon.message(language(long_term.text + group[0].content), 'more')}"])
            placement.add_lasting(topic, group, list(map(placement.title_of, group)))
        before = long_term.lines
        _link_topics(long_term, folder, own)
        if not may_overflow and len(long_term.text) > change.workspace.long_term_budget(change.workspace.space(scope)):
            long_term.set_lines(before)  # the link would push an entry out, and the topic file is read without it


def _is_list_of_rules(heading: tuple[str, ...]) -> bool:
    """Under a task, caveats are about that task."""
    return heading_type(heading[-1]) in STANDING_TYPES and not (len(heading) > 1 and _CAVEATS.search(heading[-1]))


def _add_what_fits(buffer: Buffer, titled: list[tuple[Entry, str]], limit: int) -> set[str]:
    """Add entries in their order, each under its title, while the file stays within the limit. Returns their ids."""
    room, fitting = limit - len(buffer.text), []
    for entry, title in titled:
        size = len(notation.write(entry.content, placement.portable(entry, (title,))))
        if size <= room:
            fitting.append((entry, title))
            room -= size

    def with_first(count: int) -> Buffer:
        trial = copy.copy(buffer)
        if count:
            placement.add_lasting(trial, *zip(*fitting[:count], strict=True))
        return trial

    # The sizes above leave out new headings, so the real text decides.
    count = bisect_left(range(1, len(fitting) + 1), True, key=lambda count: len(with_first(count).text) > limit)
    if count:
        buffer.set_lines(with_first(count).lines)
    return {entry.id for entry, _ in fitting[:count]}


def add_within_budget(change: Change, titled: list[tuple[Entry, str]]) -> None:
    """Add entries to MEMORY.md, each under its title. What does not fit goes to a topic file, and evicts nothing."""
    for scope in {entry.scope for entry, _ in titled}:
        own = [(entry, title) for entry, title in titled if entry.scope == scope]
        budget = change.workspace.long_term_budget(change.workspace.space(scope))
        added = _add_what_fits(change.long_term(scope), own, budget - _ROOM_FOR_LINKS)
        _add_to_topics(change, [entry for entry, _ in own if entry.id not in added], may_overflow=False)


def _was_stored(entry: Entry) -> bool:
    """Someone chose to remember it. A typed line also gets an id when a relation is written on it."""
    return entry.written_by_product or not entry.meta.keys().isdisjoint({"time", "type"})


def _is_marked(entry: Entry) -> bool:
    return entry.pinned or "lasting" in entry.meta or ("importance" in entry.meta and entry.importance >= 0.8)


def _why_lift(group: list[Entry]) -> str:
    entry = group[0]
    if _is_marked(entry):
        return tr("It is marked as important.")
    # A bullet in a task's section means little alone, unless the section is a list of rules or it names its type.
    stands_alone = (
        "type" in entry.meta
        or all(title in GENERIC_TITLES for title in entry.heading)
        or _is_list_of_rules(entry.heading)
        or opens_with_rule(entry.content)
    )
    if not stands_alone or (len(entry.content) > _LONGEST_LIFT and not entry.written_by_product):
        return ""
    if tells_of_work(entry.content, entry.type) and not _was_stored(entry):
        return ""
    if entry.type == "convention" and _RELATIVE_DAY.search(entry.content):  # it may be an order for that day
        return ""
    # A story that ends in "so we must..." is no rule. A rule shows in its type, its heading or its first sentence.
    if entry.type in STANDING_TYPES and (
        _was_stored(entry) or infer_type("".join(sentences(entry.content)[:1]), entry.heading) in STANDING_TYPES
    ):
        return tr("It is a lasting {}.", named(entry.type).replace("_", " "))
    days = len({other.date for other in group}) + entry.repeats
    needed = _REPEATS_TO_LIFT if entry.written_by_product else _REPEATS_TO_LIFT + 1
    return tr("It came up on {} days.", days) if days >= needed and len(essence(entry.content)) >= 4 else ""


def _can_lift(entry: Entry) -> bool:
    return entry.kind == LOG and entry.trusted and not entry.private


def _may_last(entry: Entry) -> bool:
    passing = entry.type in ("task", "conversation") or deadline_in(entry.content, entry.date)
    return _can_lift(entry) and not (
        passing or entry.outdated_by or entry.marks or entry.said_in or MASK in entry.content
    )


def _offer(group: list[Entry]) -> Proposal | None:
    """To lift the entry, or the part of it that it calls its lesson or decision."""
    entry = group[0]
    title = placement.title_of(entry) if "type" not in entry.meta else ""
    if reason := _why_lift(group):
        return propose("lift", [entry], reason, title="" if is_section(title, section_of(entry.type)) else title)
    kind, text = labelled_part(entry.content) or ("", "")
    if len(text) > _LONGEST_LIFT or len(essence(text)) < _SHORTEST_LESSON:
        return None
    part = "" if text == entry.content else "yes"
    return propose("lift", [entry], tr("The log calls it a {}.", named(kind)), text, title=title, type=kind, part=part)


def _copy(entry: Entry, proposal: Proposal) -> Entry:
    """A part gets its own id, since a copy would stand for the whole line of the log and hide the rest."""
    entry = replace(entry, content=proposal.content, type=proposal.options.get("type", entry.type))
    if not proposal.options.get("part"):
        return entry
    meta = {key: value for key, value in entry.meta.items() if key in ("origin", "visibility", "when")}
    meta["part_of"] = entry.id
    return replace(entry, id=digest("part", entry.id), meta=meta)


def _is_covered(entry: Entry, lasting: list[frozenset[str]]) -> bool:
    """Whoever wrote a lesson in a log has often put it into MEMORY.md too, reworded or in a digest of the task."""
    words, task = key_terms(entry.content), key_terms("".join(entry.heading[:-1]))

    def share(terms: frozenset[str], known: frozenset[str]) -> float:
        return len(terms & known) / len(terms) if len(terms) >= _SHORTEST_LESSON else 0

    return any(
        share(words, known) >= (_COVERED / 2 if share(task, known) >= _COVERED else _COVERED) for known in lasting
    )


def _find_lifts(survey: Survey) -> list[Proposal]:
    if (buffer := _long_term(survey)) is None:
        return []
    view = survey.session.view
    # A turn of a conversation needs the turns around it, and a note speaks for its sources.
    left_alone = view.spoken_ids() | survey.distilled
    known = Known(entry.content for entry in survey.live if entry.kind == LONG_TERM)
    done = lifted.ids_in(survey.change.buffer(survey.space.archive / lifted.FILE).text)
    lasting = [key_terms(entry.content) for entry in survey.live if entry.kind == LONG_TERM and entry.id not in done]
    lifts: list[tuple[Entry, Proposal]] = []
    spent: list[str] = []
    for group in survey.equal_groups:
        entry = group[0]
        lift = _offer(group) if entry.id not in left_alone and _may_last(entry) and survey.may_change(entry) else None
        if lift and not _was_stored(entry) and not is_clear_alone(lift.content):
            continue
        if lift and placement.is_personal_in_team(survey.change, entry.scope, lift.content, entry.heading, entry.meta):
            continue
        if not lift or known.restated_by(lift.content):
            continue
        copied = _copy(entry, lift)
        if copied.id in done or (copied.id != entry.id and view.copies(copied.id)):
            spent.append(lift.content)
        elif survey.still_open([lift]) and (_was_stored(entry) or not _is_covered(copied, lasting)):
            # Nobody chose to remember it: only its heading or wording speaks for it.
            if not (_was_stored(entry) or _is_marked(entry)):
                lift.needs_review, lift.options["to"] = True, _WHEREVER
            lifts.append((copied, lift))
    # A lesson that was lifted out of one story and deleted does not return from another.
    deleted = Known(spent)
    lifts = [(entry, lift) for entry, lift in lifts if not (lift.needs_review and deleted.restated_by(lift.content))]
    sure = [(entry, lift.options["title"]) for entry, lift in lifts if not lift.needs_review]
    overflow = {entry.id for entry in _overflow(survey, buffer, sure)} if sure else set()
    for entry, lift in lifts:
        if entry.id in overflow:
            lift.options["to"] = "topic"
    return [lift for _, lift in lifts]


def _lift_sources(session: Session, proposal: Proposal) -> list[Entry]:
    entries = live_sources(session, proposal)
    if entries[0].kind != LOG or (proposal.options.get("part") and session.view.copies(_copy(entries[0], proposal).id)):
        raise Conflict(tr("{} is among the long-term notes already.", entries[0].id))
    return entries


def _ask_to_lift(entries: list[Entry], _: object, reason: str) -> Proposal:
    if not _can_lift(entries[0]):
        raise InvalidInput(tr("only a trusted entry of a log that is not private can be lifted"))
    return propose("lift", entries, reason, to=_WHEREVER)


def _lift(change: Change, batch: Batch) -> None:
    """The log keeps its line; the copy, under the same id, stands for it from now on."""
    copies = [(_copy(entry, proposal), proposal.options) for proposal, (entry,) in batch]
    # An entry that supersedes a lasting one in this change has taken its place already.
    lasting = (buffer for buffer in change.changed if buffer.path.suffix == ".md" and not buffer.binary)
    placed = {(e.scope, e.id) for buffer in lasting for e in buffer.document.entries if e.kind in (LONG_TERM, TOPIC)}
    copies = [(each, options) for each, options in copies if (each.scope, each.id) not in placed]
    for scope in {each.scope for each, _ in copies}:
        if staying := [(each, options) for each, options in copies if each.scope == scope and "to" not in options]:
            titles = [options.get("title", "") for _, options in staying]
            placement.add_lasting(change.long_term(scope), [each for each, _ in staying], titles)
        placement.note_lifted(change, scope, {each.id for each, _ in copies if each.scope == scope})
    _add_to_topics(change, [each for each, options in copies if options.get("to") == "topic"], may_overflow=False)
    anywhere = [(each, options) for each, options in copies if options.get("to") not in (None, "topic")]
    add_within_budget(change, [(each, options.get("title", "")) for each, options in anywhere])


LIFT = Step(
    "lift",
    _lift,
    _find_lifts,
    _lift_sources,
    Operation("lift", range(1, 2), _ask_to_lift),
    editable=True,
    only_once=True,
)


def _find_moves(survey: Survey) -> list[Proposal]:
    if (draft := _long_term(survey)) is None:
        return []
    overflow = _overflow(survey, draft, [])
    excess = len(draft.text) - survey.session.workspace.long_term_budget(survey.space)
    if excess > 0 and not overflow and not survey.only_own:
        survey.session.notify(
            tr(
                "{} stays {:,} characters over its budget: the rest is pinned, tables, links or kept by your choice.",
                draft.path,
                excess,
            )
        )
    return [_move_out(survey, entry) for entry in sorted(overflow, key=lambda entry: entry.line)]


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


def _move(change: Change, batch: Batch) -> None:
    moved = placement.take_out(change, [entry for _, (entry,) in batch])
    for path in {entry.path for entry in moved}:
        _remove_emptied_headings(change.buffer(path), moved)
    _add_to_topics(change, moved)


MOVE = Step("move", _move, _find_moves, repeats=True)
