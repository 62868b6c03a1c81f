"""The `review` operation: list, accept, edit or reject what waits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from ..core import validation
from ..core.errors import InvalidInput, NotFound
from ..core.results import Result
from ..core.secrets import masked
from ..core.vocabulary import REVIEW_ACTIONS
from ..index.queries import Catalog
from .compaction import apply
from .previewing import with_diffs
from .proposals import PROMOTION, Desk, Proposal

EDITABLE = ("merge", "reword", "lift", "promote", "trust")


def _chosen(desk: Desk, ids: Sequence[str] | None, everything: bool) -> list[Proposal]:
    wanted = validation.labels("ids", ids, 10_000)
    if everything:
        return desk.undecided(desk.pending.values())
    if not wanted:
        raise InvalidInput("Name the proposals by id, or give --all. `review` lists them.")
    if unknown := [proposal_id for proposal_id in wanted if proposal_id not in desk.pending]:
        raise NotFound(
            f"No proposal {', '.join(unknown)} is waiting. Waiting: {', '.join(list(desk.pending)[:30]) or 'none'}."
        )
    return [desk.pending[proposal_id] for proposal_id in wanted]


def review(catalog: Catalog, action: str, ids: Sequence[str] | None, everything: bool, content: str | None) -> Result:
    catalog.require_owner("Review")
    validation.choice("action", action, REVIEW_ACTIONS)
    with catalog.workspace.write_lock():
        catalog.refresh()
        desk = Desk(catalog.workspace.state)
        chosen = _chosen(desk, ids, everything or (action == "list" and not ids))
        if catalog.confined:  # these quote other projects, or the global space
            chosen = [
                proposal
                for proposal in chosen
                if proposal.kind != PROMOTION and proposal.options.get("scope") != "global"
            ]
        if content is not None or action == "edit":
            if len(chosen) != 1 or chosen[0].kind not in EDITABLE or action not in ("accept", "edit"):
                raise InvalidInput(f"New wording goes with accepting one proposal of the kinds {', '.join(EDITABLE)}.")
            chosen[0].content, action = masked(validation.entry_text(content)), "accept"
        skipped: list[dict[str, str]] = []
        if action == "list":
            valid, skipped = with_diffs(catalog, chosen)
            stale = [
                old for old in desk.pending.values() if desk.is_decided(old.id) or (old in chosen and old not in valid)
            ]
            if stale and not catalog.confined:
                desk.decide(stale, "skipped")
            chosen = valid
        elif action == "accept":
            chosen, skipped, _ = apply(catalog, chosen, "review")
        else:
            desk.decide(chosen, "rejected")
        return Result(
            action=action,
            proposals=[asdict(proposal) for proposal in chosen],
            skipped=skipped,
            waiting=len(Desk(catalog.workspace.state).pending),
        )
