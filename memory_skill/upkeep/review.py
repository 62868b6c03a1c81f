"""The `review` operation: list, accept, edit or reject what waits."""

from collections import Counter
from collections.abc import Sequence

from ..capture import drafts
from ..core import validation
from ..core.errors import InvalidInput, NotFound
from ..core.messages import N_, named, retold, tr
from ..core.results import Proposal, Review, Skipped
from ..core.secrets import masked
from ..core.vocabulary import GUESS, REVIEW_ACTIONS
from ..session import Session
from .plan import apply, preview
from .proposals import PROMOTION_PREFIX, ReviewQueue, propose
from .steps import STEPS, clear

DRAFT = "draft"
"""The kind under which a draft is listed. Its id as a proposal is its own."""
_HELD = N_("It would retire an entry on a guess from the wording. Read it, and accept it by its id.")


def can_reword(proposal: Proposal) -> bool:
    return proposal.kind == DRAFT or STEPS[proposal.kind].editable


def _drafts(session: Session) -> dict[str, Proposal]:
    found = {}
    for entry in session.view.drafts():
        why = (
            tr("A guess from a conversation")
            if entry.meta["draft"] == GUESS
            else tr("A model's note, but {}", retold(entry.meta["draft"]))
        )
        found[entry.id] = propose(
            DRAFT, [entry], tr("{}. Accept to put it in the log; reject to drop it.", why), "", True
        )
        found[entry.id].id = entry.id
    return found


def _chosen(waiting: dict[str, Proposal], ids: Sequence[str] | None, everything: bool) -> list[Proposal]:
    wanted = validation.labels("ids", ids, 10_000)
    if everything:
        return list(waiting.values())
    if not wanted:
        raise InvalidInput(tr("Name the proposals by id, or give --all. `review` lists them."))
    if unknown := [proposal_id for proposal_id in wanted if proposal_id not in waiting]:
        raise NotFound(
            tr(
                "No proposal {} is waiting. Waiting: {}.",
                ", ".join(unknown),
                ", ".join(list(waiting)[:30]) or named("none"),
            )
        )
    return [waiting[proposal_id] for proposal_id in wanted]


def _ranked(proposals: list[Proposal]) -> list[Proposal]:
    """What is false comes first, then the kinds with the fewest, since the many are decided together."""
    counts = Counter(proposal.kind for proposal in proposals)
    return sorted(proposals, key=lambda p: (p.kind == DRAFT or not STEPS[p.kind].urgent, counts[p.kind], p.kind))


def review(
    session: Session,
    action: str,
    ids: Sequence[str] | None,
    everything: bool,
    content: str | None,
    kind: str | None,
    page: slice,
) -> Review:
    session.caller.require_owner(tr("Review"))
    validation.choice("action", action, REVIEW_ACTIONS)
    with session.write_lock():
        session.refresh()
        queue = ReviewQueue(session.workspace.state)
        if offers := [p for p in queue.undecided(clear.offers(session)) if p.id not in queue.pending]:
            queue.add(offers)
        undecided = {proposal.id: proposal for proposal in queue.undecided(queue.pending.values())}
        chosen = _chosen(undecided | _drafts(session), ids, everything or (action == "list" and not ids))
        if session.caller.confined:  # these quote other projects, or the global space
            chosen = [
                p
                for p in chosen
                if p.kind == DRAFT
                or not (
                    p.id.startswith(PROMOTION_PREFIX) or "global" in (p.options.get("scope"), p.options.get("space"))
                )
            ]
        if kind is not None:
            validation.choice("kind", kind, [*STEPS, DRAFT])
            chosen = [proposal for proposal in chosen if proposal.kind == kind]
        if action == "list":
            chosen = _ranked(chosen)[page]
        order = {proposal.id: place for place, proposal in enumerate(chosen)}
        if content is not None or action == "edit":
            if len(chosen) != 1 or not can_reword(chosen[0]) or action not in ("accept", "edit"):
                editable = ", ".join([*(kind for kind, step in STEPS.items() if step.editable), DRAFT])
                raise InvalidInput(tr("New wording goes with accepting one proposal of the kinds {}.", editable))
            chosen[0].content, action = masked(validation.entry_text(content)), "accept"
        skipped: list[Skipped] = []
        guesses, chosen = [p for p in chosen if p.kind == DRAFT], [p for p in chosen if p.kind != DRAFT]
        if action == "list":
            chosen, skipped = preview(session, chosen)
            keep = undecided.keys() - {item.id for item in skipped}
            if len(keep) < len(queue.pending) and not session.caller.confined:
                queue.remove([proposal for proposal in queue.pending.values() if proposal.id not in keep])
        elif action == "accept":
            held = [p for p in chosen if everything and STEPS[p.kind].guesses and not p.options.get("by")]
            applied = apply(session, [p for p in chosen if p not in held], "review")
            chosen, skipped = (
                applied.done,
                applied.skipped + [Skipped(id=p.id, kind=p.kind, reason=tr(_HELD)) for p in held],
            )
        else:
            queue.remove(chosen, "rejected")
        if action != "list":
            verdicts = [{"id": p.id, "keep": action == "accept", "content": p.content} for p in guesses]
            drafts.judge(session, verdicts, by_owner=True)
        kinds = Counter(
            p.kind
            for p in _ranked([*ReviewQueue(session.workspace.state).pending.values(), *_drafts(session).values()])
        )
        shown = sorted(chosen + guesses, key=lambda proposal: order[proposal.id])
        return Review(action=action, proposals=shown, skipped=skipped, waiting=kinds.total(), kinds=dict(kinds))
