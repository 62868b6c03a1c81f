"""Upkeep that runs by itself: apply what the setting allows, and leave the rest for review."""

from __future__ import annotations

from ..core.results import Result
from ..index.queries import Catalog
from ..storage.locks import Busy, locked
from . import planning, schedule
from .compaction import apply, full_plan
from .previewing import with_diffs
from .promotion import find_offers
from .proposals import Desk, Proposal


def run_if_due(catalog: Catalog) -> Result:
    try:
        with locked(catalog.workspace.state / "upkeep.lock", timeout=0):
            if schedule.is_due(catalog):
                schedule.mark_done(catalog)  # first, so that a run that fails is not started again on every turn
                return _run(catalog)
    except Busy:
        pass
    return Result(ran=False, applied=0, waiting=0)


def _run(catalog: Catalog) -> Result:
    workspace, applied = catalog.workspace, 0
    waiting: list[Proposal] = []
    for space in workspace.spaces:
        if space.exists:
            proposals = planning.plan(catalog, space, only_own=workspace.settings.auto_compact == "own")
            applied += len(
                apply(catalog, [proposal for proposal in proposals if not proposal.needs_review], "upkeep")[0]
            )
            catalog.refresh()
            waiting += with_diffs(catalog, full_plan(catalog, space))[0]
    offers = find_offers(catalog)
    with workspace.write_lock():
        desk = Desk(workspace.state)
        desk.replace(waiting, promotions=False)
        desk.replace(offers, promotions=True)
    return Result(ran=True, applied=applied, waiting=len(waiting) + len(offers))
