"""The rules of compaction: what to retire, merge, flag and lift."""

from __future__ import annotations

from collections import defaultdict

from ..context.reflection import contradictions
from ..core.entry import LOG, LONG_TERM, RETIRED, TOPIC, Entry
from ..core.secrets import MASK
from ..core.vocabulary import GENERIC_TITLES, STANDING_TYPES
from ..entries.placement import title_of
from ..index.columns import SPOKEN
from ..index.queries import PRESENT, Catalog
from ..language.inference import heading_type, infer_type, is_finished
from ..language.prose import sentences
from ..language.sameness import essence, restates
from ..markdown.sections import is_section, section_of
from ..storage.spaces import Space
from .archiving import plan_logs
from .budget import MOVABLE, fit_budget
from .proposals import Desk, Proposal, propose

_REASONS = {
    "superseded": "A newer entry supersedes it.",
    "expired": "Its expiry date has passed.",
    "struck": "It is marked as no longer true.",
    "finished": "The task is finished.",
}
_HOST_SECTION = "Promoted From Short-Term Memory"
"""OpenClaw keeps these sections itself, and would promote again whatever was taken out."""
_LONGEST_LIFT = 500
_REPEATS_TO_LIFT = 2


def _is_curated(entry: Entry) -> bool:
    """In MEMORY.md or moved out of it. A person's own topic file is a document, and its parts are left in place."""
    return entry.kind == LONG_TERM or (entry.kind == TOPIC and "id" in entry.meta and entry.shape == "item")


def _retirements(entries: list[Entry]) -> list[Proposal]:
    proposals = []
    for entry in entries:
        state = entry.state or ("finished" if entry.type == "task" and is_finished(entry.content) else "")
        if state in _REASONS and _is_curated(entry) and entry.shape in MOVABLE and not entry.pinned:
            proposals.append(propose("retire", [entry], _REASONS[state], state=state))
    return proposals


def _context(entry: Entry) -> tuple[object, ...]:
    """What must be equal for equal words to be one fact. A short line leans on its heading."""
    heading = title_of(entry) if len(essence(entry.content)) < 8 and entry.type not in STANDING_TYPES else ""
    return heading, entry.visibility, entry.trusted, entry.meta.get("when"), entry.meta.get("expires")


def _twins(entries: list[Entry]) -> list[list[Entry]]:
    """Groups that say the same, the entry to keep first."""
    groups: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in sorted(
        entries,
        key=lambda entry: (
            not entry.pinned,
            entry.kind != LONG_TERM,
            entry.kind == LOG,
            entry.written_by_product,
            entry.date or "",
            entry.path,
            entry.line,
        ),
    ):
        if entry.shape in MOVABLE:
            groups[essence(entry.content), _context(entry)].append(entry)
    return list(groups.values())


def _merges(groups: list[list[Entry]], only_own: bool) -> list[Proposal]:
    proposals = []
    for survivor, *others in groups:
        # A person's log is a record of the day, and is left as it is.
        losers = [entry for entry in others if entry.written_by_product or (_is_curated(entry) and not only_own)]
        if losers and (
            survivor.written_by_product
            or not only_own
            or not any(entry.meta.keys() & {"tags", "keywords", "importance", "artifacts"} for entry in losers)
        ):
            proposals.append(propose("merge", [survivor, *losers], "They say the same."))
    return proposals


def _why_lift(group: list[Entry]) -> str:
    entry = group[0]
    if (
        entry.kind != LOG
        or entry.private
        or not entry.trusted
        or entry.outdated_by
        or MASK in entry.content
        or entry.type == "task"
    ):
        return ""
    if entry.pinned or ("importance" in entry.meta and entry.importance >= 0.8):
        return "It is marked as important."
    # A bullet in a task's section means little alone, unless the section is a list of rules or it names its type.
    stands_alone = (
        "type" in entry.meta
        or all(title in GENERIC_TITLES for title in entry.heading)
        or heading_type(entry.heading[-1]) in STANDING_TYPES
    )
    if not stands_alone or (len(entry.content) > _LONGEST_LIFT and not entry.written_by_product):
        return ""
    # A story that ends in "so we must..." is no rule. One that is, says so in its type, heading or first sentence.
    if entry.type in STANDING_TYPES and (
        entry.meta.keys() & {"id", "type"}
        or infer_type("".join(sentences(entry.content)[:1]), entry.heading) in STANDING_TYPES
    ):
        return f"It is a lasting {entry.type.replace('_', ' ')}."
    days = len({other.date for other in group}) + entry.repeats
    return (
        f"It came up on {days} days."
        if days > _REPEATS_TO_LIFT - entry.written_by_product and len(essence(entry.content)) >= 4
        else ""
    )


def _lifts(catalog: Catalog, groups: list[list[Entry]], curated: list[Entry]) -> list[Proposal]:
    proposals = []
    # A turn of a conversation leans on the turns around it.
    flags = catalog.index.columns.flags
    turns = {entry_id for n, entry_id in catalog.rows("n, id", "meta = ''") if n < len(flags) and flags[n] & SPOKEN}
    longer = [entry.content for entry in curated if entry.kind == LONG_TERM]
    for group in groups:
        reason = "" if group[0].id in turns else _why_lift(group)
        if reason and not any(restates(known, group[0].content) for known in longer):
            entry = group[0]
            title = title_of(entry) if "type" not in entry.meta else ""
            title = "" if is_section(title, section_of(entry.type)) else title
            proposals.append(propose("lift", [entry], reason, title=title))
    return proposals


def _flags(catalog: Catalog, space: Space, live: list[Entry]) -> list[Proposal]:
    proposals = [
        propose(
            "contradiction",
            [older, newer],
            "They disagree. Accept to let the second supersede the first; reject to keep both.",
            f"{older.content} <> {newer.content}",
            True,
        )
        for older, newer in contradictions(catalog)
        if older.scope == newer.scope == space.scope and newer.trusted
    ]
    untrusted = [entry for entry in live if not entry.trusted]
    return proposals + [
        propose(
            "trust",
            [entry],
            f"It came from a {entry.origin}, not from the owner. Accept to use it as the owner's.",
            needs_review=True,
        )
        for entry in untrusted
    ]


def plan(catalog: Catalog, space: Space, only_own: bool = False) -> list[Proposal]:
    """With `only_own`, nothing that a person wrote is changed."""
    desk = Desk(catalog.workspace.state)
    conflicted = {
        path for (path,) in catalog.index.db.execute("SELECT path FROM problems WHERE message LIKE 'Git conflict%'")
    }
    entries = catalog.select(f"scope = :scope AND {PRESENT}", scope=space.scope)
    entries = [entry for entry in entries if entry.kind != RETIRED and entry.path not in conflicted]
    entries = [entry for entry in entries if not any(title.startswith(_HOST_SECTION) for title in entry.heading)]

    def allowed(proposals: list[Proposal]) -> list[Proposal]:
        own = {entry.id for entry in entries if entry.written_by_product} if only_own else set()
        return desk.undecided(proposal for proposal in proposals if not only_own or proposal.sources[0] in own)

    retirements = allowed(_retirements(entries))
    retired = {proposal.sources[0] for proposal in retirements}
    live = [entry for entry in entries if not entry.state and entry.id not in retired]
    groups = _twins(live)
    tidying = retirements + desk.undecided(_merges(groups, only_own))
    lifts = allowed(_lifts(catalog, groups, live)) if str(space.long_term) not in conflicted else []
    proposals = tidying + fit_budget(catalog, space, tidying, lifts, live, only_own)
    return proposals + desk.undecided(_flags(catalog, space, live) + plan_logs(catalog, space, only_own))
