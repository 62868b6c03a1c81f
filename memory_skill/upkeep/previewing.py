"""Showing what proposals would change."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import unified_diff

from ..core.entry import Entry
from ..core.errors import Conflict
from ..core.secrets import masked
from ..index.queries import Catalog
from ..markdown.encoding import readable
from ..markdown.notation import as_item
from ..storage.transaction import Transaction
from ..storage.workspace import Workspace
from .applying import carry_out, current_entries, skip
from .proposals import Proposal
from .steps import topic_file

_REHEARSED = 12
"""In a longer list, a step that only carries text from file to file is sketched instead."""


def diff_of(change: Transaction) -> str:
    """A unified diff in which a file that only moves is one line."""
    show, lines = change.workspace.display, []
    drafts = sorted(change.changed, key=lambda draft: str(draft.path))
    arrivals = {(draft.path.name, draft.data): draft for draft in drafts if draft.original is None}
    moves = {
        draft.path: arrivals[key].path
        for draft in drafts
        if not draft.exists and (key := (draft.path.name, draft.original)) in arrivals
    }
    for draft in drafts:
        if draft.path in moves:
            lines.append(f"move {show(draft.path)} -> {show(moves[draft.path])}")
        elif draft.path not in moves.values():
            old, new = ([line.rstrip("\r\n") for line in side] for side in (draft.original_lines, draft.lines))
            lines += unified_diff(
                old,
                new,
                show(draft.path) if draft.original is not None else "/dev/null",
                show(draft.path) if draft.exists else "/dev/null",
                n=1,
                lineterm="",
            )
    return masked(readable("\n".join(lines)))


def rehearse(
    catalog: Catalog, proposals: Sequence[Proposal]
) -> tuple[Transaction, list[Proposal], list[dict[str, str]]]:
    """Draft the proposals without saving anything."""
    change = Transaction(catalog.workspace, "rehearsal")
    return change, *carry_out(catalog, change, proposals)


def _sketch(workspace: Workspace, proposal: Proposal, entries: list[Entry]) -> str:
    """A diff without line numbers or context."""
    kind, first = proposal.kind, entries[0]
    space, carried = workspace.space(first.scope), entries[kind == "merge" :]
    target = space.long_term if kind == "lift" else space.retired_file(first.private)
    if kind == "move" or proposal.options.get("to") == "topic":
        target = topic_file(workspace, first)
    lines = []
    for entry in carried if kind != "lift" else ():
        lines += [f"--- {workspace.display(entry.path)}", *(f"-{line}" for line in as_item(entry.content))]
    added = [f"+{line}" for entry in carried for line in as_item(entry.content)]
    return "\n".join([*lines, f"+++ {workspace.display(target)}", *added])


def with_diffs(catalog: Catalog, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[dict[str, str]]]:
    """Those that can still be applied, each with its own diff, and those that cannot."""
    valid, stale = [], []
    for proposal in proposals:
        only_carries = proposal.kind in ("retire", "merge", "move", "lift") and not proposal.options.get("by")
        if only_carries and len(proposals) > _REHEARSED:
            try:
                proposal.diff = _sketch(catalog.workspace, proposal, current_entries(catalog, proposal))
                valid.append(proposal)
            except Conflict as error:
                stale.append(skip(proposal, error))
        else:
            change, done, skipped = rehearse(catalog, [proposal])
            proposal.diff = diff_of(change)
            valid += done
            stale += skipped
    return valid, stale
