"""Keeping MEMORY.md within what its host injects, by sending the lowest-scoring entries to topic files."""

from __future__ import annotations

from ..core.entry import Entry
from ..core.errors import Conflict
from ..core.scoring import score
from ..index.queries import Catalog
from ..storage.spaces import Space
from .previewing import rehearse
from .proposals import Desk, Proposal, propose

MOVABLE = ("item", "paragraph")
_LINE_OVERHEAD = 42
"""About what the id and date add to a lifted entry."""


def _is_link(entry: Entry) -> bool:
    return entry.content.startswith("[") and ".md)" in entry.content[:200]


def fit_budget(
    catalog: Catalog, space: Space, tidying: list[Proposal], lifts: list[Proposal], live: list[Entry], only_own: bool
) -> list[Proposal]:
    """The lifts, some redirected to topic files, and the moves that make room for the rest."""
    budget, desk = catalog.workspace.long_term_budget(space), Desk(catalog.workspace.state)
    merged = {source for proposal in tidying if proposal.kind == "merge" for source in proposal.sources[1:]}
    lifting = {proposal.sources[0]: proposal for proposal in lifts}
    reason = f"MEMORY.md is over its budget of {budget:,} characters, and this scores lowest."
    residents = {
        entry.id: propose("move", [entry], reason)
        for entry in live
        if entry.path == str(space.long_term)
        and entry.id not in merged
        and entry.shape in MOVABLE
        and not _is_link(entry)
        and (entry.written_by_product or not only_own)
    }
    movable = [
        entry
        for entry in live
        if not entry.pinned
        and (entry.id in lifting or (entry.id in residents and not desk.is_decided(residents[entry.id].id)))
    ]
    # Among equals the older goes first, and a newcomer before a resident.
    movable.sort(
        key=lambda entry: (score(entry, catalog.today), entry.id not in lifting, entry.date or "", -entry.line),
        reverse=True,
    )
    moves: list[Proposal] = []
    excess = sum(len(proposal.content) for proposal in lifts) - budget
    while True:
        while excess > 0 and movable:
            entry = movable.pop()
            excess -= len(entry.content) + (_LINE_OVERHEAD if entry.meta or entry.id in lifting else 3)
            if entry.id in lifting:
                lifting[entry.id].options["to"] = "topic"
            else:
                moves.append(residents[entry.id])
        change, _, _ = rehearse(catalog, tidying + moves + lifts)
        if not space.long_term.exists() and not lifts:
            return []
        try:
            excess = len(change.draft(space.long_term).text) - budget
        except Conflict:
            return []  # too large or damaged, and `check` says so
        if excess <= 0 or not movable:
            break
    if excess > 0 and not only_own:
        catalog.notify(
            f"{space.long_term} stays {excess:,} characters over its budget: the rest is pinned, tables,"
            " links or kept by your choice."
        )
    lines = {entry.id: entry.line for entry in live}
    return sorted(moves, key=lambda proposal: lines[proposal.sources[0]]) + lifts
