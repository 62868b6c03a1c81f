"""Carrying proposals out on the files as they are now."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.entry import LOG, Entry
from ..core.errors import Conflict
from ..index.queries import Catalog
from ..storage.transaction import Transaction
from .proposals import KINDS, Proposal, fingerprint
from .steps import STEPS, Batch


def current_entries(catalog: Catalog, proposal: Proposal) -> list[Entry]:
    if proposal.kind in ("archive", "drop"):
        return []
    if proposal.kind == "promote":
        from .promotion import current_sources

        entries = current_sources(catalog, proposal)
    else:
        entries = catalog.many(proposal.sources)
    if [(entry.id, fingerprint(entry)) for entry in entries] != list(
        zip(proposal.sources, proposal.expected, strict=True)
    ):
        raise Conflict(f"{', '.join(proposal.sources)} changed since this was proposed.")
    if (proposal.kind != "retire" and any(entry.state for entry in entries)) or (
        proposal.kind == "lift" and entries[0].kind != LOG
    ):
        raise Conflict(f"{', '.join(proposal.sources)} was retired or moved since this was proposed.")
    return entries


def skip(proposal: Proposal, reason: object) -> dict[str, str]:
    return {"id": proposal.id, "kind": proposal.kind, "reason": str(reason)}


def _attempt(catalog: Catalog, change: Transaction, batch: Batch) -> Conflict | None:
    """Draft the batch wholly or not at all."""
    before = {path: draft.lines if draft.exists else None for path, draft in change.drafts.items()}
    try:
        STEPS[batch[0][0].kind](catalog, change, batch)
    except Conflict as error:
        change.drafts = {path: draft for path, draft in change.drafts.items() if path in before}
        for path, draft in change.drafts.items():
            if draft.lines is not before[path]:
                draft.set_lines(before[path])
        return error
    change.ids += [entry.id for _, entries in batch for entry in entries]
    return None


def carry_out(
    catalog: Catalog, change: Transaction, proposals: Sequence[Proposal]
) -> tuple[list[Proposal], list[dict[str, str]]]:
    """Returns the proposals that were drafted, and those skipped with the reason."""
    done, skipped = [], []
    for kind in KINDS:
        batch: Batch = []
        for proposal in (proposal for proposal in proposals if proposal.kind == kind):
            try:
                batch.append((proposal, current_entries(catalog, proposal)))
            except Conflict as error:
                skipped.append(skip(proposal, error))
        sources = [source for proposal, _ in batch for source in proposal.sources]
        if batch and len(set(sources)) == len(sources) and not _attempt(catalog, change, batch):
            done += [proposal for proposal, _ in batch]
            continue
        for proposal, entries in batch:  # one by one, so that only those in the way are skipped
            if conflict := _attempt(catalog, change, [(proposal, entries)]):
                skipped.append(skip(proposal, conflict))
            else:
                done.append(proposal)
    return done, skipped
