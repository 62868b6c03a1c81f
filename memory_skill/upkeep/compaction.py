"""The `compact` operation: plan, then show, apply, or put on a branch. Also the runs that nobody asked for."""

from contextlib import suppress

from ..capture import drafts
from ..conversations.record import Record
from ..conversations.search import update_index
from ..conversations.turns import Turns
from ..core.entry import PROJECT
from ..core.errors import InvalidInput
from ..files.locks import Busy, locked
from ..files.spaces import Space
from ..messages import tr
from ..results import Plan, Proposal, Skipped, UpkeepRun
from ..session import Session
from . import model_plan, schedule, tidy_branch
from .diffs import attach_diffs
from .expiry import expire_deleted_projects
from .plan import Drafted, apply, plan, preview, rehearse
from .promotion import find_offers
from .proposals import ReviewQueue
from .reading import Reader
from .steps import STEPS


def _full_plan(session: Session, space: Space) -> tuple[Drafted, list[Proposal]]:
    """The plan for a space, with the judge's queued proposals among those that wait."""
    rehearsal, waiting = plan(session, space)
    queue = ReviewQueue(session.workspace.state)
    known = {proposal.id for proposal in rehearsal.done + waiting}
    used = {source for p in rehearsal.done if STEPS[p.kind].removes_entries for source in p.sources}
    for proposal in queue.undecided(queue.pending.values()):
        is_judged_here = proposal.options.get("by") and proposal.options.get("space", PROJECT) == space.scope
        if is_judged_here and used.isdisjoint(proposal.sources) and proposal.id not in known:
            used.update(proposal.sources if STEPS[proposal.kind].removes_entries else ())
            proposal.needs_review = proposal.kind != "conflicts"  # the budget was planned without it
            waiting.append(proposal)
    return rehearsal, waiting


def compact(session: Session, scope: str, applying: bool, given: object, branch: str | None, candidates: bool) -> Plan:
    """Make a plan, or check the one that is `given`, and then show it, apply it or put it on a branch."""
    session.caller.require_owner(tr("Compaction"))
    space = session.workspace.space(scope)
    if applying and branch:
        raise InvalidInput(tr("Give --apply or --branch, not both."))
    if candidates:
        return model_plan.hand_out(session, scope)
    faults: list[str] = []
    if given is None:
        model_plan.ask_model(session, scope)
        drafted, waiting = _full_plan(session, space)
    else:
        proposals, faults = model_plan.validate(session.view, scope, given, "agent")
        if faults and not proposals:
            raise InvalidInput(tr("The plan was refused and nothing changed. {}", " ".join(faults)))
        Reader(session, scope).mark_read()
        drafted = rehearse(session, [proposal for proposal in proposals if not proposal.needs_review])
        waiting = [proposal for proposal in proposals if proposal.needs_review]
    waiting, skipped = preview(session, waiting)
    skipped += drafted.skipped + [Skipped(id="", kind="operation", reason=fault) for fault in faults]
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        if given is None:
            queue.replace(drafted.done + waiting, promotions=False)
        else:
            queue.add_verdicts(drafted.done + waiting)
    diff = None
    if applying:
        drafted = apply(session, drafted.done, "compact")
        skipped += drafted.skipped
    elif branch:
        branch = tidy_branch.free_name(space, branch)
        offered = drafted.done + [proposal for proposal in waiting if tidy_branch.goes_to_branch(proposal)]
        if scope == PROJECT and drafted.change.team.tracked:
            drafted, diff = tidy_branch.from_default_branch(session, offered, branch, replan=given is None)
        elif (drafted := rehearse(session, offered)).done:
            tidy_branch.from_work_tree(drafted, space, branch)
        skipped += drafted.skipped
        settled = {item.id for item in drafted.done} | {item.id for item in drafted.skipped}
        waiting = [proposal for proposal in waiting if proposal.id not in settled]
    diff = attach_diffs(drafted.change, drafted.done, drafted.stages) if diff is None else diff
    return Plan(
        proposals=drafted.done + waiting, applied=applying, waiting=len(waiting), skipped=skipped, diff=diff,
        branch=branch if drafted.done else None,
    )  # fmt: skip


def run_if_due(session: Session) -> UpkeepRun:
    """Run unattended upkeep if it is due: apply what the setting allows, and leave the rest for review."""
    with suppress(Busy), locked(session.workspace.state / "upkeep.lock", timeout=0):
        if schedule.is_due(session):
            schedule.mark_done(session)  # first, so that a run that fails is not started again on every turn
            expire_deleted_projects(session)
            return _run_unattended(session.in_background())
    return UpkeepRun(ran=False, applied=0, waiting=0)


def _run_unattended(session: Session) -> UpkeepRun:
    applied, waiting = 0, []
    drafts.ask_model(session)
    Turns(session).prune()
    for state in session.workspace.shared_state.glob("state/*/"):  # a project that is no longer used prunes nothing
        if (record := Record(session, state)).prune():
            update_index(record, scrub=True)
    for space in session.workspace.spaces:
        if space.exists:
            with session.in_space(space.scope) as own:
                model_plan.ask_model(own, space.scope)
                allowed, _ = plan(own, space, only_own=own.settings.auto_compact == "own", unattended=True)
                applied += len(apply(own, allowed.done, "upkeep").done)
                rest, for_review = _full_plan(own, space)
            waiting += rest.done + for_review
    offers = find_offers(session)
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        queue.replace(waiting, promotions=False)
        queue.replace(offers, promotions=True)
    return UpkeepRun(ran=True, applied=applied, waiting=len(waiting) + len(offers))
