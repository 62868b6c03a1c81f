"""The `review` operation: list, accept, edit or reject what waits."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..capture import drafts, habits
from ..core import validation
from ..core.entry import GLOBAL, LOG
from ..core.errors import InvalidInput, NotFound
from ..core.guard_names import GUARD
from ..core.vocabulary import GUESS, HABIT, REVIEW_ACTIONS
from ..entries import cues, host_copies
from ..entries.edit import forget_all
from ..entries.host_copies import HOST_COPY
from ..guards import offers as guard_offers
from ..messages import N_, named, tr
from ..recall.brief import build_brief
from ..recall.brief_sections import is_rule
from ..results import Proposal, Review, Skipped
from ..session import Session
from ..text.secrets import masked
from .effects import effects_of
from .model_plan import MARKED_BY
from .plan import apply, preview
from .promotion import own_offers
from .proposals import PROMOTION_PREFIX, ReviewQueue, propose
from .steps import STEPS, retire
from .steps.record import Survey

DRAFT, SHARE = "draft", "share"
"""The kinds for a draft, and for an entry that nobody has cleared for a team's git. Each has its entry's id."""
_OF_CAPTURE = (DRAFT, SHARE, HABIT, GUARD, HOST_COPY)
_MOST_IDS, _SOURCES_WEIGHED = 10_000, 4
_URGENCY = {
    **dict.fromkeys(("contradiction", "stale", "disagrees", "deleted", HOST_COPY), 5), "outdated": 4.5,
    HABIT: 4, GUARD: 4,
    **dict.fromkeys((SHARE, DRAFT, "trust", "promote", "overview"), 3), **dict.fromkeys(("note", "lift"), 2),
}  # fmt: skip
_HELD = N_("It would retire an entry that may still hold. Read it, and accept it by its id.")
_WHY_HELD = {
    SHARE: N_("It may be personal. Read it, and accept it by its id."),
    HOST_COPY: N_("It changes another program's files. Read it, and accept it by its id."),
    GUARD: N_("It changes which calls may run. Read it, and accept it by its id."),
}


def can_reword(proposal: Proposal) -> bool:
    return STEPS[proposal.kind].editable if proposal.kind in STEPS else proposal.kind not in (GUARD, HOST_COPY)


def _captured(session: Session) -> dict[str, Proposal]:
    """The drafts, the unshared entries, the habits, and the offers about guards and hosts' notes, as proposals."""
    found = {}
    for entry in session.view.drafts():
        doubt = entry.meta["draft"]
        why = tr("A guess from a conversation") if doubt == GUESS else tr("A model's note, but {}", doubt)
        is_private = entry.meta.get("visibility") == "private"
        found[entry.id] = propose(DRAFT, [entry], why, needs_review=True, **{"stays": "private"} if is_private else {})
    reason = tr("It holds for you, but is not in git.")
    for entry in session.view.unseen():
        found[entry.id] = propose(SHARE, [entry], reason, needs_review=True)
    for entry_id, proposal in found.items():
        proposal.id = entry_id
    offered = ReviewQueue(session.workspace.state).undecided(guard_offers.proposals(session))
    offered += host_copies.offers(session)
    return found | habits.proposals(session) | {proposal.id: proposal for proposal in offered}


def _explained(session: Session, proposals: list[Proposal]) -> list[Proposal]:
    """Copies of the proposals that say what a yes and a no do, with the user's own words if they rest on some."""
    quotes, shown = drafts.quotations(session), []
    for proposal in proposals:
        own = Proposal(**proposal)
        own.reason = tr(own.reason)  # a worker may have written it in English
        own.accepting, own.rejecting = effects_of(proposal)
        shown.append(own)
        if quote := next((quotes[key] for key in proposal.sources if key in quotes), ""):
            own.quote = quote
    return shown


def _chosen(waiting: dict[str, Proposal], wanted: list[str], everything: bool) -> list[Proposal]:
    if everything:
        return list(waiting.values())
    if not wanted:
        raise InvalidInput(tr("Name the proposals by id, or give --all. `review` lists them."))
    if unknown := [proposal_id for proposal_id in wanted if proposal_id not in waiting]:
        known = ", ".join(list(waiting)[:30]) or named("none")
        raise NotFound(tr("No proposal {} is waiting. Waiting: {}.", ", ".join(unknown), known))
    return [waiting[proposal_id] for proposal_id in wanted]


def _urgency(session: Session, proposal: Proposal) -> float:
    """How much a decision matters. A lasting entry that may be false comes first, and a marked line of a log last."""
    entries = session.view.many(proposal.sources[:_SOURCES_WEIGHED])
    if proposal.kind in MARKED_BY:
        entries = entries[:-1] or entries
        if all(entry.kind == LOG and not is_rule(entry) for entry in entries):
            return 0
    worth = max((entry.importance + entry.pinned for entry in entries), default=0.5)
    is_guess = proposal.kind == DRAFT and entries[0].meta["draft"] == GUESS
    return (1 if is_guess else _URGENCY.get(proposal.kind, 1)) + worth


def _ranked(session: Session, proposals: list[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: (-_urgency(session, proposal), proposal.kind))


def _unqueued(session: Session) -> list[Proposal]:
    """Proposals for what looks outdated today. They are never queued, so `--all` does not reach them."""
    found = []
    for space in (space for space in session.workspace.spaces if space.exists):
        survey = Survey(session, space, only_own=False)
        finders = [*(step.find for step in STEPS.values() if step.urgent), retire.find_aged]
        found += survey.still_open(proposal for find in finders for proposal in find(survey))
    return found


def everything_open(session: Session) -> list[Proposal]:
    """Every proposal that can be decided by its id, in reading order."""
    queue = ReviewQueue(session.workspace.state)
    found = queue.undecided([*_unqueued(session), *own_offers(session), *queue.pending.values()])
    waiting = {p.id: p for p in found} | _captured(session)
    return _explained(session, _ranked(session, _within_reach(session, waiting.values())))


def _within_reach(session: Session, proposals: Iterable[Proposal]) -> list[Proposal]:
    """The proposals that the caller may see. A remote one sees none that quotes other projects or the global space."""
    return [p for p in proposals if not (session.caller.confined and _is_global(p))]


def _is_global(proposal: Proposal) -> bool:
    spaces = proposal.options.get("scope"), proposal.options.get("space")
    return proposal.kind not in _OF_CAPTURE and (proposal.id.startswith(PROMOTION_PREFIX) or GLOBAL in spaces)


def _reject(session: Session, proposals: list[Proposal]) -> None:
    """Note a no as a change of its own, so that `undo` can ask again."""
    queue, ids = ReviewQueue(session.workspace.state), [proposal.id for proposal in proposals]
    cues.uphold(session, [proposal.sources for proposal in proposals if proposal.kind in MARKED_BY])
    with session.change("review") as change:
        change.summary, change.always_journaled = tr("Reject {}", ", ".join(ids)), True
        change.extra = {"proposals": ids, "dequeued": queue.to_give_back(ids)}
    queue.remove(proposals, "rejected")


def _decide(session: Session, chosen: list[Proposal], keep: bool) -> list[Skipped]:
    of_kind = {kind: [proposal for proposal in chosen if proposal.kind == kind] for kind in _OF_CAPTURE}
    steps, skipped = [proposal for proposal in chosen if proposal.kind in STEPS], []
    if keep:
        skipped = host_copies.accept(session, of_kind[HOST_COPY])
        skipped += apply(session, steps, "review").skipped
        host_copies.name_copies(session, [source for proposal in steps for source in proposal.sources])
        guard_offers.accept(session, of_kind[GUARD])
        if of_kind[HABIT]:
            habits.accept(session, of_kind[HABIT])
    elif declined := steps + of_kind[HABIT] + of_kind[GUARD] + of_kind[HOST_COPY]:
        _reject(session, declined)
    drafts.decide(session, [{"id": p.id, "keep": keep, "content": p.content} for p in of_kind[DRAFT]], by_owner=True)
    if of_kind[SHARE]:
        drafts.settle_unseen(session, {p.id: p.content for p in of_kind[SHARE]}, keep)
    return skipped


def with_diffs(session: Session, proposals: list[Proposal]) -> list[Proposal]:
    """Those that can still be applied and that the caller may see, each step with its diff."""
    fitting = {proposal.id for proposal in preview(session, [p for p in proposals if p.kind in STEPS])[0]}
    return [
        p
        for p in proposals
        if p.id in fitting or (p.kind not in STEPS and len(session.view.many(p.sources)) == len(p.sources))
    ]


def _queued(session: Session) -> list[Proposal]:
    queue = ReviewQueue(session.workspace.state)
    found = {p.id: p for p in queue.undecided([*own_offers(session), *queue.pending.values()])}
    return list((found | _captured(session)).values())


def count_waiting(session: Session) -> int:
    return len(_queued(session))


def page_of(session: Session, part: slice, looks_afresh: bool, only_global: bool) -> tuple[list[Proposal], int]:
    """Some of what waits, the most important first, and how much there is. Proposals that no longer fit are dropped."""
    waiting = everything_open(session) if looks_afresh else _explained(session, _ranked(session, _queued(session)))
    waiting = [proposal for proposal in waiting if _is_global(proposal) or not only_global]
    while len(shown := with_diffs(session, waiting[part])) < len(waiting[part]):
        gone = [proposal for proposal in waiting[part] if proposal not in shown]
        waiting = [proposal for proposal in waiting if proposal not in gone]
        with session.write_lock():
            ReviewQueue(session.workspace.state).remove(gone)
    return shown, len(waiting)


def _result(session: Session, action: str, chosen: list[Proposal], skipped: list[Skipped]) -> Review:
    left = [*ReviewQueue(session.workspace.state).pending.values(), *_captured(session).values()]
    kinds, passed = Counter(proposal.kind for proposal in _ranked(session, left)), {item.id for item in skipped}
    done = [proposal for proposal in chosen if proposal.id not in passed]
    return Review(action=action, proposals=done, skipped=skipped, waiting=kinds.total(), kinds=dict(kinds))


def settle(session: Session, **given: Sequence[str] | None) -> Review:
    """Accept, reject and forget by id. What is gone meanwhile, or cannot be forgotten, is skipped and named."""
    session.caller.require_owner(tr("Review"))
    accept, reject, forget = (validation.labels(key, given[key], _MOST_IDS) for key in ("accept", "reject", "forget"))
    if twice := [key for key, count in Counter(accept + reject + forget).items() if count > 1]:
        raise InvalidInput(tr("{} is given two verdicts. Choose one.", ", ".join(twice)))
    with session.write_lock():
        session.refresh()
        waiting = {proposal.id: proposal for proposal in everything_open(session)}
        accepted, rejected = ([waiting[key] for key in ids if key in waiting] for ids in (accept, reject))
        # First, and by exact id: after a merge, an id leads to the entry that was kept.
        found = {entry.id: entry for entry in session.view.many(forget) if entry.id in forget}
        forgotten = [key for key, entry in found.items() if entry.shape != "summary"]
        gone = [key for key in accept + reject if key not in waiting] + [key for key in forget if key not in found]
        if forgotten:
            forget_all(session, forgotten)
        skipped = [Skipped(id=key, kind="", reason=tr("It is settled already, or has changed.")) for key in gone]
        reason = tr("This is the file's description. Change it in the file.")
        skipped += [Skipped(id=key, kind="", reason=reason) for key in found if key not in forgotten]
        skipped += _decide(session, rejected, False) + _decide(session, accepted, True)
        result = _result(session, "accept", accepted, skipped)
        result.rejected, result.forgotten = [proposal.id for proposal in rejected], forgotten
        return result


def review(
    session: Session,
    action: str,
    ids: Sequence[str] | None,
    everything: bool,
    content: str | None,
    kind: str | None,
    page: slice,
) -> Review:
    """List, accept, edit or reject the proposals that the ids, `everything` and `kind` choose."""
    session.caller.require_owner(tr("Review"))
    validation.choice("action", action, REVIEW_ACTIONS)
    with session.write_lock():
        session.refresh()
        queue = ReviewQueue(session.workspace.state)
        if offers := [p for p in queue.undecided(own_offers(session)) if p.id not in queue.pending]:
            queue.add(offers)
        undecided = {proposal.id: proposal for proposal in queue.undecided(queue.pending.values())}
        waiting, wanted = undecided | _captured(session), validation.labels("ids", ids, _MOST_IDS)
        if not everything and set(wanted) - waiting.keys():
            waiting |= {p.id: p for p in everything_open(session) if p.id in wanted}
        chosen = _within_reach(session, _chosen(waiting, wanted, everything or (action == "list" and not ids)))
        if kind is not None:
            validation.choice("kind", kind, [*STEPS, *_OF_CAPTURE])
            chosen = [proposal for proposal in chosen if proposal.kind == kind]
        if action == "list":
            chosen = _ranked(session, chosen)[page]
        if content is not None or action == "edit":
            if len(chosen) != 1 or not can_reword(chosen[0]) or action not in ("accept", "edit"):
                editable = ", ".join([*(kind for kind, step in STEPS.items() if step.editable), DRAFT, SHARE, HABIT])
                raise InvalidInput(tr("New wording goes with accepting one proposal of the kinds {}.", editable))
            chosen[0].content, action = masked(validation.entry_text(content)), "accept"
        steps = [proposal for proposal in chosen if proposal.kind not in _OF_CAPTURE]
        if action == "list":
            skipped = preview(session, steps)[1]
            keep = undecided.keys() - {item.id for item in skipped}
            if len(keep) < len(queue.pending) and not session.caller.confined:
                queue.remove([proposal for proposal in queue.pending.values() if proposal.id not in keep])
            chosen = _explained(session, chosen)
        else:
            is_blind = everything and action == "accept"
            held = [p for p in steps if is_blind and STEPS[p.kind].guesses and not p.options.get("by")]
            held += [p for p in chosen if is_blind and p.kind in _WHY_HELD and kind != p.kind]
            skipped = _decide(session, [p for p in chosen if p not in held], action == "accept")
            skipped += [Skipped(id=p.id, kind=p.kind, reason=tr(_WHY_HELD.get(p.kind, _HELD))) for p in held]
        result = _result(session, action, chosen, skipped)
        if action == "list":
            result.rules_left_out = build_brief(session, session.settings.budget, {}).rules_left_out
        return result
