"""Lessons that hold across projects, offered for the global MEMORY.md."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from ..core.entry import GLOBAL, Entry
from ..core.errors import InvalidInput, ModelError
from ..core.fields import FIELDS
from ..exit_check import ExitCheck
from ..files.errorlog import log_error
from ..files.registry import resolve_projects
from ..messages import named, tr
from ..results import Plan, Proposal
from ..search.other_projects import read_project
from ..session import Session
from ..text.patterns import lazy, simplified
from ..text.prose import shorten
from ..text.sameness import Known
from ..text.secrets import MASK
from .clones import projects_of
from .diffs import attach_diffs
from .first_files import without_example
from .hand_on import hand_on
from .plan import apply, preview
from .proposals import PROMOTION_PREFIX, ReviewQueue, propose

_PLACE = lazy(
    r"(?i)://|(?:^|[\s`(（])(?:~|\.{1,2})?/(?!dev/null|tmp\b)\w|\b[a-z]:\\|(?<![\w/])[a-z_.][\w.-]{1,60}/[\w./-]"
    r"|\w\.(?:com|org|net|io|dev|cn|internal|local|corp|lan|example|test)\b|\d+\.\d+\.\d+\.\d+|\blocalhost\b"
    r"|\w:\d{2,5}\b|\w@\w|\s#[a-z]+-\w|(?-i:\b[A-Z]{2,8}-\d{3,})",
    re.ASCII,  # so that a word ends where Chinese begins
)
"""A URL, path, host, port, address, channel or ticket."""
_LESSON_TYPES = ("lesson", "correction", "preference", "convention", "strategy", "insight")
_MOST_FOR_MODEL = 200

Sourced = tuple[Entry, Path]
"""An entry and the root of its project."""


def _is_portable(entry: Entry, roots: list[Path]) -> bool:
    """Whether the entry is marked as general, or is a lesson that names no place and none of these projects."""
    if MASK in entry.content:
        return False
    if entry.meta.get("general"):
        return True
    text = simplified(entry.content)
    names = (re.escape(simplified(root.name)) for root in roots if len(root.name.encode()) > 3)
    names_a_project = any(re.search(rf"(?ai)(?<![a-z\d]){name}(?![a-z\d])", text) for name in names)
    return entry.type in _LESSON_TYPES and not names_a_project and not _PLACE.search(text)


def _same_texts(texts: list[str]) -> list[list[int]]:
    """Groups of positions whose texts say the same."""
    positions: defaultdict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        positions[text].append(position)
    known = Known(positions)
    return [own + positions[other] for text, own in positions.items() for other in known.restated_by(text)]


def _same_lessons(session: Session, sourced: list[Sourced]) -> list[list[int]]:
    """Groups of positions that the model takes for one lesson. It sees each project's most important entries."""
    ranks, seen = {}, Counter[Path]()
    for position in sorted(range(len(sourced)), key=lambda n: (sourced[n][0].importance, n), reverse=True):
        root = sourced[position][1]
        ranks[position] = seen[root]
        seen[root] += 1
    shown = sorted(ranks, key=ranks.__getitem__)[:_MOST_FOR_MODEL]
    notes = [{"n": n, "content": sourced[position][0].content} for n, position in enumerate(shown)]
    try:
        answer = session.ask("promote", notes, "groups")
    except ModelError as error:
        log_error("promote", error)
        session.notify(tr("Matched by rules alone, because {}.", error))
        return []
    groups = (group for group in answer if isinstance(group, list))
    return [[shown[n] for n in group if isinstance(n, int) and 0 <= n < len(shown)] for group in groups]


def _joined(count: int, groups: list[list[int]]) -> set[frozenset[int]]:
    """The positions below `count` in sets, so that groups which overlap become one."""
    sets = {position: frozenset([position]) for position in range(count)}
    for group in groups:
        union = frozenset[int]().union(*(sets[position] for position in group))
        sets.update(dict.fromkeys(union, union))
    return set(sets.values())


def _offer(members: list[Sourced], reason: str) -> Proposal:
    entries = [entry for entry, _ in members]
    proposal = propose("promote", entries, reason, needs_review=True)
    proposal.options = {key: entries[0].meta.get(key, "") for key, field in FIELDS.items() if field.promoted}
    proposal.options["from"] = ",".join(dict.fromkeys(root.name for _, root in members))
    proposal.options["roots"] = json.dumps([str(root) for _, root in members])
    # One lesson keeps one id however many projects come to repeat it, so a rejection holds.
    oldest = min(entries, key=lambda entry: (entry.date or "", entry.id))
    proposal.id = PROMOTION_PREFIX + propose("promote", [oldest], "").id[1:]
    return proposal


def _reason(members: list[Sourced], projects: dict[Path, Path]) -> str:
    """Why to offer this lesson, with its other wordings for the owner to judge. Empty when there is no reason."""
    (entry, root), *others = members
    own = projects.get(root)
    elsewhere = {projects[place]: other.content for other, place in reversed(others) if projects[place] != own}
    quotes = [
        place.name + ("" if content == entry.content else tr(' as "{}"', shorten(content, 160)))
        for place, content in elsewhere.items()
    ]
    if quotes:
        return tr("It is in {}, and recurs in {}.", root.name, tr(" and in ").join(quotes))
    is_general = any(member.meta.get("general") for member, _ in members)
    return tr("In {} it was marked as holding for other projects too.", root.name) if is_general else ""


def find_offers(session: Session) -> list[Proposal]:
    """Offers of the lessons that recur in two projects or are marked as general, and are not global yet."""
    roots, global_root = resolve_projects(["all"]), session.workspace.global_space.root
    projects = projects_of(session, sorted({session.workspace.project.root, *roots}))

    def portable_entries(there: Session) -> list[Entry]:
        return [entry for entry in without_example(there.view.promotion_candidates()) if _is_portable(entry, roots)]

    distinct: dict[tuple[Path, str], Sourced] = {}  # a line that several clones have counts once
    for root, project in projects.items():
        for entry in read_project(session, root, portable_entries):
            distinct.setdefault((project, entry.id), (entry, root))
    sourced = sorted(distinct.values(), key=lambda item: (item[0].date or "", str(item[1]), item[0].id))
    known = [entry for entry in session.view.every_line(GLOBAL) if ExitCheck.may_leave(entry)]
    sourced += [(entry, global_root) for entry in known]
    offers, promoted = [], {entry.id for entry in known}
    groups = _same_texts([entry.content for entry, _ in sourced])
    if session.chat_model and len({project for project, _ in distinct}) > 1:
        groups += _same_lessons(session, sourced)
    for group in sorted(_joined(len(sourced), groups), key=min):
        members = sorted(
            (sourced[position] for position in group),
            key=lambda item: (-item[0].importance, -len(item[0].content), item[0].id),
        )
        if not any(entry.id in promoted for entry, _ in members) and (reason := _reason(members, projects)):
            offers.append(_offer(members, reason))
    return ReviewQueue(session.workspace.state).undecided(offers)


def own_offers(session: Session) -> list[Proposal]:
    """Offers of this project's general entries. No other project is read, so `review` can afford it."""
    general = [entry for entry in session.view.promotion_candidates() if entry.meta.get("general")]
    if not general or session.caller.confined:
        return []
    root, known = session.workspace.project.root, list(session.view.every_line(GLOBAL))
    promoted, restated = {entry.id for entry in known}, Known(entry.content for entry in known)
    wanted = [entry for entry in general if entry.id not in promoted and not restated.restated_by(entry.content)]
    return [_offer([(e, root)], _reason([(e, root)], {})) for e in wanted if _is_portable(e, [])]


def promote(session: Session, memory_id: str | None, to: str | None = None) -> Plan:
    """Make offers or, given an id, copy that entry to the global MEMORY.md or to an instruction file."""
    session.caller.require_local(tr("Promotion"))
    if memory_id is None and to is not None:
        raise InvalidInput(tr("Name the entry to hand on, as in `promote ID --to AGENTS.md`."))
    if memory_id is None:
        offers, _ = preview(session, find_offers(session))
        with session.write_lock():
            ReviewQueue(session.workspace.state).replace(offers, promotions=True)
        return Plan(proposals=offers, applied=False, waiting=len(offers))
    entry = session.view.get(memory_id)
    refusal = (
        tr("is global already") if entry.scope == GLOBAL and to is None
        else tr("is a draft. Confirm it first: `review accept {}`", entry.id) if entry.draft
        else tr("is private. Run `update --visibility normal` on it first") if entry.private
        else tr("has an untrusted origin. Accept it in `review` first") if not entry.trusted
        else tr("is {}. Promote what holds now", named(entry.state)) if entry.state
        else tr("may be outdated by {}. Settle that in `review` first", entry.outdated_by) if entry.outdated_by
        else ""
    )  # fmt: skip
    if refusal:
        raise InvalidInput(tr("{} {}.", entry.id, refusal))
    if to is not None:
        return hand_on(session, entry, to)
    applied = apply(session, [_offer([(entry, session.workspace.project.root)], tr("Promoted by hand."))], "promote")
    if applied.skipped:
        raise InvalidInput(applied.skipped[0].reason)
    return Plan(proposals=applied.done, applied=True, waiting=0, diff=attach_diffs(applied.change, applied.done))
