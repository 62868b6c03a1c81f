"""The `review` operation: list, accept, edit or reject what waits."""

from collections.abc import Sequence

from ..core import validation
from ..core.errors import InvalidInput, NotFound
from ..core.results import Proposal, Review, Skipped
from ..core.secrets import masked
from ..core.vocabulary import REVIEW_ACTIONS
from ..session import Session
from .plan import apply, preview
from .proposals import PROMOTION_PREFIX, ReviewQueue
from .steps import STEPS


def _chosen(queue: ReviewQueue, ids: Sequence[str] | None, everything: bool) -> list[Proposal]:
    wanted = validation.labels("ids", ids, 10_000)
    if everything:
        return queue.undecided(queue.pending.values())
    if not wanted:
        raise InvalidInput("Name the proposals by id, or give --all. `review` lists them.")
    if unknown := [proposal_id for proposal_id in wanted if proposal_id not in queue.pending]:
        raise NotFound(
            f"No proposal {', '.join(unknown)} is waiting. Waiting: {', '.join(list(queue.pending)[:30]) or 'none'}."
        )
    return [queue.pending[proposal_id] for proposal_id in wanted]


def review(session: Session, action: str, ids: Sequence[str] | None, everything: bool, content: str | None) -> Review:
    session.caller.require_owner("Review")
    validation.choice("action", action, REVIEW_ACTIONS)
    with session.write_lock():
        session.refresh()
        queue = ReviewQueue(session.workspace.state)
        chosen = _chosen(queue, ids, everything or (action == "list" and not ids))
        if session.caller.confined:  # these quote other projects, or the global space
            chosen = [p for p in chosen if not p.id.startswith(PROMOTION_PREFIX) and p.options.get("scope") != "global"]
        if content is not None or action == "edit":
            if len(chosen) != 1 or not STEPS[chosen[0].kind].editable or action not in ("accept", "edit"):
                kinds = ", ".join(kind for kind, step in STEPS.items() if step.editable)
                raise InvalidInput(f"New wording goes with accepting one proposal of the kinds {kinds}.")
            chosen[0].content, action = masked(validation.entry_text(content)), "accept"
        skipped: list[Skipped] = []
        if action == "list":
            chosen, skipped = preview(session, chosen)
            keep = {proposal.id for proposal in queue.undecided(queue.pending.values())} - {item.id for item in skipped}
            if len(keep) < len(queue.pending) and not session.caller.confined:
                queue.remove([proposal for proposal in queue.pending.values() if proposal.id not in keep])
        elif action == "accept":
            applied = apply(session, chosen, "review")
            chosen, skipped = applied.done, applied.skipped
        else:
            queue.remove(chosen, "rejected")
        waiting = len(ReviewQueue(session.workspace.state).pending)
        return Review(action=action, proposals=chosen, skipped=skipped, waiting=waiting)
