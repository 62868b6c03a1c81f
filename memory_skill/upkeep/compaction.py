"""The `compact` operation: plan, then show, apply, or put on a branch. Also the runs that nobody asked for."""

from contextlib import suppress

from ..capture import drafts
from ..conversations.record import Record
from ..conversations.search import update_index
from ..core.entry import PROJECT
from ..core.errors import InvalidInput
from ..core.results import Plan, Proposal, Skipped, UpkeepRun
from ..core.secrets import MASK
from ..session import Session
from ..storage.git import GitError, checkout_of
from ..storage.locks import Busy, locked
from ..storage.paths import template_text
from ..storage.spaces import Space
from . import model_plan, schedule
from .diffs import attach_diffs
from .plan import Drafted, apply, plan, preview, rehearse
from .promotion import find_offers
from .proposals import ReviewQueue
from .reading import Reader
from .steps import STEPS
from .steps.merge import find_paraphrases

_MOST_COMPARED = 150
_AGENTS_ROOM = 50_000
"""In bytes. Hosts cut a tool's answer that is much longer."""


def _full_plan(session: Session, space: Space) -> tuple[Drafted, list[Proposal]]:
    """The rules' plan, with a model's ideas and likely paraphrases among the steps that wait."""
    model_plan.ask_model(session, space.scope)
    queue = ReviewQueue(session.workspace.state)
    ideas = [
        p for p in queue.pending.values() if p.options.get("by") and p.options.get("space", PROJECT) == space.scope
    ]
    entries = [e for e in session.view.rewording_candidates(space.scope, _MOST_COMPARED) if MASK not in e.content]
    ideas += find_paraphrases(session, entries)
    rehearsal, waiting = plan(session, space)
    known = {proposal.id for proposal in rehearsal.done + waiting}
    used = {source for p in rehearsal.done if STEPS[p.kind].removes_entries for source in p.sources}
    for proposal in queue.undecided(ideas):
        if used.isdisjoint(proposal.sources) and proposal.id not in known:
            used.update(proposal.sources if STEPS[proposal.kind].removes_entries else ())
            proposal.needs_review = True  # the budget was planned without it
            waiting.append(proposal)
    return rehearsal, waiting


def _to_branch(rehearsal: Drafted, space: Space, branch: str) -> None:
    """The work tree stays as it is. Memory that is not yet committed gets a commit of its own, so the diff is clean."""
    git = checkout_of(space.root)
    if git is None or not (head := git.revision("HEAD")):
        raise GitError("--branch needs a git repository with a commit. Commit first, or use --apply.")
    ref = f"refs/heads/{branch}"
    if branch.startswith("-") or git.attempt("check-ref-format", ref).returncode or git.revision(ref):
        raise InvalidInput(f"The branch name {branch!r} is taken or not valid. Give another.")
    drafts = {
        draft.path.relative_to(git.folder).as_posix(): draft
        for draft in rehearsal.change.changed
        if draft.path.is_relative_to(git.folder) and not rehearsal.change.is_private(draft.path)
    }
    seen = set(git.not_ignored([draft.path for draft in drafts.values()]))
    before = {path: draft.original for path, draft in drafts.items() if draft.path in seen}
    if not before:
        raise InvalidInput("Git ignores these memory files. Run `memory-skill init` to share them, or use --apply.")
    check = rehearsal.change.exit_check
    check.require({drafts[path].path: drafts[path].original for path in before}, "no branch was made")
    check.require({drafts[path].path: drafts[path].data for path in before}, "no branch was made")
    parent = git.commit_files(head, before, "memory: Add notes not yet committed", filtered=True)
    body = "".join(f"- {step.kind} {', '.join(step.sources[:4])}: {step.reason}\n" for step in rehearsal.done)
    after = {path: drafts[path].data for path in before}
    commit = git.commit_files(parent, after, check.cleaned(f"memory: {rehearsal.summary}\n\n{body}"), filtered=True)
    git.run("update-ref", ref, str(commit), "")


def compact(session: Session, scope: str, applying: bool, given: object, branch: str | None, candidates: bool) -> Plan:
    session.caller.require_owner("Compaction")
    space = session.workspace.space(scope)
    if applying and branch:
        raise InvalidInput("Give --apply or --branch, not both.")
    reader, faults = Reader(session, scope), list[str]()
    if candidates:
        reader.hand_out(batch := reader.next_batch(_AGENTS_ROOM))
        return Plan(
            proposals=[], applied=False, candidates=batch.shown(_AGENTS_ROOM), latest=batch.is_latest,
            unread=batch.left, instructions=template_text("prompts/compact.md"),
        )  # fmt: skip
    if given is None:
        drafted, waiting = _full_plan(session, space)
    else:
        proposals, faults = model_plan.validate(session.view, scope, given, "agent")
        if faults and not proposals:
            raise InvalidInput(f"The plan was refused and nothing changed. {' '.join(faults)}")
        reader.mark_read()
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
    if applying:
        drafted = apply(session, drafted.done, "compact")
        skipped += drafted.skipped
    elif branch:
        # A pull request is a review, so lifts and what a model or the agent proposed go there too.
        proposed = [proposal for proposal in waiting if proposal.options.get("by") or proposal.kind == "lift"]
        drafted, waiting = rehearse(session, drafted.done + proposed), [p for p in waiting if p not in proposed]
        skipped += drafted.skipped
        if drafted.done:
            _to_branch(drafted, space, branch)
    diff = attach_diffs(drafted.change, drafted.done, drafted.stages)
    return Plan(
        proposals=drafted.done + waiting, applied=applying, waiting=len(waiting), skipped=skipped, diff=diff,
        branch=branch if drafted.done else None,
    )  # fmt: skip


def run_if_due(session: Session) -> UpkeepRun:
    """Apply what the setting allows, and leave the rest for review."""
    with suppress(Busy), locked(session.workspace.state / "upkeep.lock", timeout=0):
        if schedule.is_due(session):
            schedule.mark_done(session)  # first, so that a run that fails is not started again on every turn
            return _run_unattended(session)
    return UpkeepRun(ran=False, applied=0, waiting=0)


def _run_unattended(session: Session) -> UpkeepRun:
    applied, waiting = 0, []
    drafts.ask_model(session)
    for state in session.workspace.shared_state.glob("state/*/"):  # a project that is no longer used prunes nothing
        if (record := Record(session, state)).prune():
            update_index(record, scrub=True)
    for space in session.workspace.spaces:
        if space.exists:
            with session.in_space(space.scope) as own:
                allowed, _ = plan(own, space, only_own=own.settings.auto_compact == "own")
                applied += len(apply(own, allowed.done, "upkeep").done)
                rest, for_review = _full_plan(own, space)
            waiting += rest.done + for_review
    offers = find_offers(session)
    with session.write_lock():
        queue = ReviewQueue(session.workspace.state)
        queue.replace(waiting, promotions=False)
        queue.replace(offers, promotions=True)
    return UpkeepRun(ran=True, applied=applied, waiting=len(waiting) + len(offers))
