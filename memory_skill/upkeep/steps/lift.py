"""Steps that copy an entry upwards: from a log into MEMORY.md, and from a project into the global MEMORY.md.

Only structure makes a log entry last: its type, label, heading, marks or repeats. The rest is left to the judge.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...change import Change
from ...core.entry import GLOBAL, LOG, LONG_TERM, PROJECT, TOPIC, Entry, digest
from ...core.errors import Conflict, InvalidInput
from ...core.vocabulary import GENERIC_TITLES, STANDING_TYPES
from ...entries import placement
from ...files import notation
from ...files.buffer import Addition, Place, append_all, is_section, section_of, section_title
from ...files.encoding import decode
from ...git.run import PLAIN_DIFF, GitError, checkout_of
from ...messages import named, tr
from ...results import Proposal
from ...search.recall import read_project
from ...session import Session
from ...text import lexicon
from ...text.dates import deadline_in
from ...text.patterns import MASK, lazy
from ...text.sameness import Known, essence
from ...text.structure import ban_in, heading_type, infer_type, labelled_part
from ...text.terms import key_terms
from ..proposals import propose
from .budget import add_within_budget
from .record import Batch, Operation, Step, Survey, any_sources, live_sources, unchanged

_LONGEST_TYPED = 500
_FEWEST_WORDS = 5
_STORED_DAYS, _TYPED_DAYS = 2, 3
"""On how many days an entry must come up to be lifted for that alone."""
_COVERED = 0.6
_LISTED_TYPES = ("convention", "preference", "decision", "lesson")
_RELATIVE_DAY = lexicon.pattern("RELATIVE_DAY", re.IGNORECASE)
_CAVEATS = lexicon.pattern("CAVEATS", re.IGNORECASE)


def _is_marked(entry: Entry) -> bool:
    return entry.pinned or "lasting" in entry.meta or ("importance" in entry.meta and entry.importance >= 0.8)


def _is_lasting_list(heading: tuple[str, ...]) -> bool:
    """Whether the heading titles a list of rules, lessons or decisions. Within a task, only lessons and bans last."""
    if not heading:
        return False
    *outer, title = heading
    if all(each in GENERIC_TITLES or heading_type(each) in _LISTED_TYPES for each in outer):
        return heading_type(title) in _LISTED_TYPES
    return bool(ban_in(title)) or (heading_type(title) == "lesson" and not _CAVEATS.search(title))


def _reason_to_lift(group: list[Entry]) -> str:
    """Why the first of these equal entries belongs in MEMORY.md. Empty if it does not."""
    entry = group[0]
    if _is_marked(entry):
        return tr("It is marked as important.")
    is_too_long = len(entry.content) > _LONGEST_TYPED and not entry.written_by_product
    is_for_one_day = entry.type == "convention" and _RELATIVE_DAY.search(entry.content)
    if is_too_long or is_for_one_day:
        return ""
    if entry.type in STANDING_TYPES and ("type" in entry.meta or _is_lasting_list(entry.heading)):
        return tr("It is meant to last.")
    days = len({other.date for other in group}) + entry.repeats
    is_repeated = days >= (_STORED_DAYS if entry.written_by_product else _TYPED_DAYS)
    if is_repeated and not entry.in_task and len(essence(entry.content)) >= 4:
        return tr("It came up on several days.")
    return ""


def _can_lift(entry: Entry) -> bool:
    return entry.kind == LOG and entry.trusted and not entry.private


def _may_last(survey: Survey, entry: Entry) -> bool:
    """Whether nothing speaks against lifting the entry unasked."""
    if not _can_lift(entry) or not survey.may_change(entry) or MASK in entry.content:
        return False
    if entry.outdated_by or entry.marks or entry.said_in:
        return False
    may_be_personal = entry.scope == PROJECT and entry.type == "preference" and "visibility" not in entry.meta
    if may_be_personal and survey.session.workspace.is_team:
        return False
    return entry.type not in ("task", "conversation") and not deadline_in(entry.content, entry.date)


def _offer(group: list[Entry]) -> Proposal | None:
    """A proposal to lift the entry, or the part of it that is labelled as a lesson or decision."""
    entry = group[0]
    title = "" if "type" in entry.meta else placement.title_of(entry)
    needs_review = not (entry.written_by_product or "type" in entry.meta or _is_marked(entry))
    reason = _reason_to_lift(group)
    if reason:
        title = "" if is_section(title, section_of(entry.type)) else title
        return propose("lift", [entry], reason, "", needs_review, title=title)
    kind, text = labelled_part(entry.content) or ("", "")
    if len(text) > _LONGEST_TYPED or len(essence(text)) < _FEWEST_WORDS:
        return None
    reason, part = tr("The log calls it a {}.", named(kind)), "" if text == entry.content else "yes"
    return propose("lift", [entry], reason, text, needs_review, title=title, type=kind, part=part)


def _copy(entry: Entry, proposal: Proposal) -> Entry:
    """The entry as MEMORY.md will have it. A part gets its own id, or it would hide the rest of the log's line."""
    entry = replace(entry, content=proposal.content, type=proposal.options.get("type", entry.type))
    if not proposal.options.get("part"):
        return entry
    meta = {key: value for key, value in entry.meta.items() if key in ("origin", "visibility", "when")}
    meta["part_of"] = entry.id
    return replace(entry, id=digest("part", entry.id), meta=meta)


def _is_covered(text: str, lasting: list[frozenset[str]]) -> bool:
    """Whether one entry of MEMORY.md has most of the text's words. People often put a lesson in both places."""
    words = key_terms(text)
    return len(words) >= _FEWEST_WORDS and any(len(words & known) >= _COVERED * len(words) for known in lasting)


def _find_lifts(survey: Survey) -> list[Proposal]:
    if survey.long_term() is None:
        return []
    view = survey.session.view
    # A turn of a conversation needs the turns around it, and a note speaks for its sources.
    notes = (entry for entry in survey.live if entry.written_by_product and entry.type in STANDING_TYPES)
    left_alone = view.spoken_ids().union(*(note.labels("references") for note in notes))
    lasting = [entry for entry in survey.live if entry.kind == LONG_TERM]
    known = Known(entry.content for entry in lasting)
    done = notation.lifted_ids(survey.change.buffer(survey.space.archive / notation.LIFTED_FILE).text)
    lifts, lifted_before = [], []
    for group in survey.equal_groups:
        entry = group[0]
        lift = _offer(group) if entry.id not in left_alone and _may_last(survey, entry) else None
        if not lift or known.restated_by(lift.content):
            continue
        copy_id = _copy(entry, lift).id
        if copy_id in done or (copy_id != entry.id and view.copies(copy_id)):
            lifted_before.append(lift.content)
        else:
            lifts.append(lift)
    # A lesson that was lifted out of one story and deleted does not return from another.
    deleted, typed = Known(lifted_before), [key_terms(entry.content) for entry in lasting if entry.id not in done]
    return [
        lift
        for lift in lifts
        if not lift.needs_review or not (deleted.restated_by(lift.content) or _is_covered(lift.content, typed))
    ]


def _lift_sources(session: Session, proposal: Proposal) -> list[Entry]:
    (entry,) = live_sources(session, proposal)
    if entry.kind != LOG or (proposal.options.get("part") and session.view.copies(_copy(entry, proposal).id)):
        raise Conflict(tr("{} is among the long-term notes already.", entry.id))
    return [entry]


def _ask_to_lift(entries: list[Entry], _: object, reason: str) -> Proposal:
    if not _can_lift(entries[0]):
        raise InvalidInput(tr("only a trusted entry of a log that is not private can be lifted"))
    return propose("lift", entries, reason)


def _note_lifted(change: Change, entries: list[Entry]) -> None:
    for scope in {entry.scope for entry in entries}:
        placement.note_lifted(change, scope, {entry.id for entry in entries if entry.scope == scope})


def _lift(change: Change, batch: Batch) -> None:
    """Copy each entry into MEMORY.md under the same id. The log keeps its line, and the copy stands for it."""
    copies = [(_copy(entry, proposal), proposal.options.get("title", "")) for proposal, (entry,) in batch]
    # An entry that supersedes a lasting one in this change has taken its place already.
    edited = (buffer for buffer in change.changed if buffer.path.suffix == ".md" and not buffer.binary)
    placed = {(e.scope, e.id) for buffer in edited for e in buffer.document.entries if e.kind in (LONG_TERM, TOPIC)}
    copies = [(entry, title) for entry, title in copies if (entry.scope, entry.id) not in placed]
    add_within_budget(change, copies)
    _note_lifted(change, [entry for entry, _ in copies])


_ASK_TO_LIFT = Operation("lift", range(1, 2), _ask_to_lift)
LIFT = Step("lift", _lift, _find_lifts, _lift_sources, _ASK_TO_LIFT, editable=True, only_once=True)


def _promotion_sources(session: Session, proposal: Proposal) -> list[Entry]:
    """The entries as their own projects have them now."""
    found = []
    for source, root in zip(proposal.sources, map(Path, json.loads(proposal.options["roots"])), strict=True):
        if root.is_dir():
            found += read_project(session, root, partial(_entry_with_id, source))
    return unchanged(proposal, found)


def _entry_with_id(entry_id: str, session: Session) -> list[Entry]:
    return session.view.many([entry_id])


def _promote(change: Change, batch: Batch) -> None:
    """Copy each lesson to the global MEMORY.md. `promotion` finds the lessons."""
    groups: defaultdict[Place, list[Addition]] = defaultdict(list)
    for proposal, (entry, *_) in batch:
        if any(copy.scope == GLOBAL and copy.state != "forgotten" for copy in change.view.copies(entry.id)):
            raise Conflict(tr("{} is global already.", entry.id))
        if not change.exit_check.may_leave(entry):
            raise Conflict(tr("{} is private or holds a secret.", entry.id))
        text, title = placement.with_its_ban(entry) if proposal.content == entry.content else (proposal.content, "")
        section = "" if title else section_of(entry.type)
        implied = infer_type(text, (title or section_title(section, "en"),))
        meta = {"id": entry.id, "date": change.today, **proposal.options, "roots": ""}
        meta["type"] = "" if entry.type == implied else entry.type
        groups[section, title].append((text, meta))
    append_all(change.long_term(GLOBAL), groups)


PROMOTE = Step("promote", _promote, sources=_promotion_sources, editable=True, only_once=True)


_COMMITS = 200
_REMOVED = lazy(r"(?m)^-(?!-- )[ \t]*(?:[-+*]|\d{1,9}[.)])?[ \t]*(.*\S)")


def _removed_lines(survey: Survey) -> dict[str, str]:
    """Each typed or lifted line that was deleted from MEMORY.md, with the last day on which that happened."""
    if not (git := checkout_of(survey.space.root)):
        return {}
    file, diffs = str(survey.space.long_term), []
    with suppress(GitError):  # the check against the repository reports it
        commits, _ = git.bounded("log", f"-{_COMMITS}", "--patch", "--format=%x00%as", *PLAIN_DIFF, "--", file)
        diffs = [(commit[:10].decode(), commit[10:]) for commit in commits.split(b"\0")[1:]]
        diffs.append((survey.change.today, git.bounded("diff", "HEAD", *PLAIN_DIFF, "--", file)[0]))
    lines = ((day, *notation.read(line)) for day, diff in sorted(diffs) for line in _REMOVED.findall(decode(diff)))
    deleted = {entry.id for entry in survey.entries if entry.state == "deleted"}
    return {text: day for day, text, meta in lines if text and ("id" not in meta or meta["id"] in deleted)}


def _repeats_of_deleted(survey: Survey) -> list[Entry]:
    """The log lines that say what a deleted line did, and were there before it went."""
    logged = [entry for entry in survey.live if entry.kind == LOG and not entry.private and survey.may_change(entry)]
    if not logged:
        return []
    days = _removed_lines(survey)
    lifted_and_gone = Known(entry.content for entry in survey.entries if entry.state == "deleted")
    removed, kept = Known(days), Known(entry.content for entry in survey.live if entry.kind != LOG)
    found = []
    for entry in logged:
        day = max((days[text] for text in removed.restated_by(entry.content)), default="")
        # What is said again on a later day counts again, and so does what is stored on that very day.
        was_there = (entry.date or "") < day or (entry.date == day and not entry.written_by_product)
        # Where git does not know the day, only storing it counts as saying it again.
        is_undated = not (day or entry.written_by_product) and lifted_and_gone.restated_by(entry.content)
        if (was_there or is_undated) and not kept.restated_by(entry.content):
            found.append(entry)
    return found


def _find_deleted(survey: Survey) -> list[Proposal]:
    if survey.must_leave_alone(survey.space.archive / notation.LIFTED_FILE):
        return []
    reason = tr("It was deleted from MEMORY.md, so its line in the log is no rule in any clone.")
    return survey.still_open(propose("deleted", [entry], reason) for entry in _repeats_of_deleted(survey))


def _note_deleted(change: Change, batch: Batch) -> None:
    """List the log lines as lifted. With no copy in MEMORY.md, every clone then reads them as deleted."""
    _note_lifted(change, [entry for _, (entry,) in batch])


DELETED = Step("deleted", _note_deleted, _find_deleted, any_sources)
