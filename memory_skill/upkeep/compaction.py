"""The `compact` operation: plan, then show, apply, or put on a branch. Also the runs that nobody asked for."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from ..capture import drafts, habits
from ..commits.imports import keep_up
from ..conversations.catalogue import update_index
from ..conversations.record import Record
from ..conversations.turns import Turns
from ..core.entry import PROJECT
from ..core.errors import Conflict, InvalidInput
from ..core.hosts import INSTRUCTION_FILES
from ..core.vocabulary import TIDY_BRANCH
from ..exit_check import ExitCheck
from ..files.locks import Busy, locked
from ..files.spaces import Space
from ..git.run import Git, GitError, branch_name, checkout_of, is_merged
from ..messages import tr
from ..results import Plan, Proposal, Skipped, UpkeepRun
from ..session import Session
from . import model_plan, schedule, study
from .plan import Drafted, apply, attach_diffs, plan, preview, rehearse
from .promotion import find_offers
from .proposals import ReviewQueue
from .steps import STEPS
from .vanished import expire_deleted_projects

_Files = dict[str, bytes | None]
_MOST_DIFFS = 20
_MOST_STEPS = 30
"""The most steps on entries in one pull request of a team. The next one takes the rest."""


def free_name(space: Space, branch: str) -> str:
    """The branch's name. The default one gets a number if an earlier tidy-up has taken it."""
    git = checkout_of(space.root)
    if branch != TIDY_BRANCH or not git:
        return branch
    taken = set(map(branch_name, git.text("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()))
    names = (f"{branch}-{n}" if n > 1 else branch for n in count(1))
    return next(name for name in names if name not in taken)


def _repository(space: Space, branch: str) -> Git:
    git = checkout_of(space.root)
    if git is None or not git.revision("HEAD"):
        raise GitError(tr("--branch needs a git repository with a commit. Commit first, or use --apply."))
    ref = f"refs/heads/{branch}"
    if branch.startswith("-") or git.attempt("check-ref-format", ref).returncode or git.revision(ref):
        raise InvalidInput(tr("The branch name {!r} is taken or not valid. Give another.", branch))
    return git


def _commit(git: Git, parent: str | None, files: _Files, drafted: Drafted, check: ExitCheck, branch: str) -> None:
    """Commit the files on a new branch, with a message that lists the steps."""
    steps = "".join(f"- {step.kind} {', '.join(step.sources[:4])}: {step.reason}\n" for step in drafted.done)
    message = check.cleaned(f"memory: {drafted.summary}\n\n{steps}")
    git.run("update-ref", f"refs/heads/{branch}", str(git.commit_files(parent, files, message, filtered=True)), "")


def goes_to_branch(proposal: Proposal) -> bool:
    """Whether a proposal goes on the branch. A pull request is a review, so lifts and the judge's go too."""
    return not proposal.needs_review or bool(proposal.options.get("by")) or proposal.kind == "lift"


def from_work_tree(rehearsal: Drafted, space: Space, branch: str) -> None:
    """Commit the rehearsal on a branch from HEAD. Uncommitted memory gets a commit first, so the diff is clean."""
    git = _repository(space, branch)
    buffers = {
        buffer.path.relative_to(git.folder).as_posix(): buffer
        for buffer in rehearsal.change.changed
        if buffer.path.is_relative_to(git.folder) and not rehearsal.change.is_private(buffer.path)
    }
    seen = set(git.not_ignored([buffer.path for buffer in buffers.values()]))
    before = {path: buffer.original for path, buffer in buffers.items() if buffer.path in seen}
    if not before:
        raise InvalidInput(tr("Git ignores these memory files. Run `memory-skill init` to share them, or use --apply."))
    check = rehearsal.change.exit_check
    check.require({buffers[path].path: buffers[path].original for path in before}, tr("no branch was made"))
    check.require({buffers[path].path: buffers[path].data for path in before}, tr("no branch was made"))
    parent = git.commit_files(git.revision("HEAD"), before, "memory: Add notes not yet committed", filtered=True)
    _commit(git, parent, {path: buffers[path].data for path in before}, rehearsal, check, branch)


@contextmanager
def _as_of(session: Session, git: Git, revision: str) -> Iterator[tuple[Session, Path]]:
    """The memory as a commit has it, in a folder that stands for the checkout."""
    workspace = session.workspace
    inside = workspace.project.root.relative_to(git.folder)
    wanted = workspace.project.pathspecs(git.folder)
    wanted += [f":(literal){(inside / n).as_posix()}" for n in INSTRUCTION_FILES]
    with tempfile.TemporaryDirectory() as scratch:
        top, env = Path(scratch, "files").resolve(), {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        git.run("read-tree", revision, env=env)
        names = git.run("ls-files", "-z", "--", *wanted, env=env)
        git.run("checkout-index", f"--prefix={top.as_posix()}/", "-z", "--stdin", data=names, env=env)
        with session.in_workspace(workspace.copied_to(top / inside, Path(scratch, "state"))) as copy:
            try:
                yield copy, top
            finally:
                copy.index.discard()


def _require_none_open(git: Git, base: str) -> None:
    listed = git.text(
        "for-each-ref", f"--no-merged={base}", "--format=%(refname) %(subject)", "refs/heads", "refs/remotes"
    )
    for ref, _, subject in (line.partition(" ") for line in listed.splitlines()):
        if subject.startswith("memory: Tidy up") and not is_merged(git, ref, base):
            name = ref.split("/", 2)[-1]
            raise Conflict(tr("{} tidies the memory already, and two would conflict. Merge or delete it first.", name))


def _holds_here(session: Session, proposal: Proposal) -> bool:
    """Whether a proposal made on the copy holds in the work tree, which knows of deletions and unmerged work."""
    view = session.view
    entries = view.many(proposal.sources)
    if any(entry.id in view.unmerged or entry.outdated_by in view.unmerged for entry in entries):
        return False
    return proposal.kind != "lift" or not any(entry.state or entry.marks for entry in entries)


def from_default_branch(
    session: Session, offered: Sequence[Proposal], branch: str, replan: bool
) -> tuple[Drafted, str]:
    """Commit a team's plan on a branch from the default one. Returns the steps and their diff."""
    git = _repository(session.workspace.project, branch)
    base = git.default_branch() or "HEAD"
    _require_none_open(git, base)
    with _as_of(session, git, base) as (copy, top):
        proposals = [p for p in offered if not replan or p.options.get("by") or p.kind == "deleted"]
        if replan:
            rehearsal, waiting = plan(copy, copy.workspace.space(PROJECT))
            taken = {source for proposal in proposals if proposal.kind != "overview" for source in proposal.sources}
            found = ReviewQueue(session.workspace.state).undecided(rehearsal.done + waiting)
            proposals += [p for p in found if goes_to_branch(p) and taken.isdisjoint(p.sources)]
        fitting = rehearse(copy, [proposal for proposal in proposals if _holds_here(session, proposal)]).done
        on_entries = [proposal for proposal in fitting if proposal.expected][:_MOST_STEPS]
        drafted = rehearse(copy, on_entries + [proposal for proposal in fitting if not proposal.expected])
        diff = attach_diffs(drafted.change, drafted.done, drafted.stages)
    shared = [buffer for buffer in drafted.change.changed if buffer.path.is_relative_to(top)]
    files = {buffer.path.relative_to(top).as_posix(): buffer.data for buffer in shared}
    if files:
        check = session.new_change("rehearsal").exit_check
        check.require({git.folder / name: data for name, data in files.items()}, tr("no branch was made"))
        _commit(git, git.revision(base), files, drafted, check, branch)
    return drafted, diff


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
        return study.hand_out(session, scope)
    faults: list[str] = []
    cues = marks = 0
    if given is None:
        study.before_compaction(session, scope)
        drafted, waiting = _full_plan(session, space)
    else:
        checked = model_plan.validate(session.view, scope, given, "agent")
        proposals, faults = checked.proposals, checked.faults
        if faults and not (proposals or checked.cues):
            raise InvalidInput(tr("The plan was refused and nothing changed. {}", " ".join(faults)))
        cues, marks = study.take_agents_plan(session, scope, checked)
        drafted = rehearse(session, [proposal for proposal in proposals if not proposal.needs_review])
        waiting = [proposal for proposal in proposals if proposal.needs_review]
    # A study may mark hundreds of entries. `review` works out their diffs, a page at a time.
    unseen = {p.id for p in [p for p in waiting if p.kind in model_plan.MARKED_BY][_MOST_DIFFS:]}
    skipped = preview(session, [proposal for proposal in waiting if proposal.id not in unseen])[1]
    waiting = [proposal for proposal in waiting if all(item.id != proposal.id for item in skipped)]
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
        branch = free_name(space, branch)
        offered = drafted.done + [proposal for proposal in waiting if goes_to_branch(proposal)]
        if scope == PROJECT and drafted.change.team.tracked:
            drafted, diff = from_default_branch(session, offered, branch, replan=given is None)
        elif (drafted := rehearse(session, offered)).done:
            from_work_tree(drafted, space, branch)
        skipped += drafted.skipped
        settled = {item.id for item in drafted.done} | {item.id for item in drafted.skipped}
        waiting = [proposal for proposal in waiting if proposal.id not in settled]
    diff = attach_diffs(drafted.change, drafted.done, drafted.stages) if diff is None else diff
    return Plan(
        proposals=drafted.done + waiting, applied=applying, waiting=len(waiting), skipped=skipped, diff=diff,
        branch=branch if drafted.done else None, cues=cues, marks=marks,
    )  # fmt: skip


def run_if_due(session: Session) -> UpkeepRun:
    """Run unattended upkeep if it is due: apply what the setting allows, and leave the rest for review."""
    keep_up(session)
    study.run_if_due(session.in_background(), schedule.is_due(session))
    habits.run_if_due(session.in_background())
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
