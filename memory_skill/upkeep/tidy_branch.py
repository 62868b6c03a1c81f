"""Puts a plan on a branch of its own, for a pull request. The work tree stays as it is."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..core.entry import PROJECT
from ..core.errors import Conflict, InvalidInput
from ..core.hosts import INSTRUCTION_FILES
from ..core.vocabulary import TIDY_BRANCH
from ..files.spaces import Space
from ..git.branches import is_merged
from ..git.run import Git, GitError, branch_name, checkout_of
from ..messages import tr
from ..results import Proposal
from ..session import Session
from .diffs import attach_diffs
from .plan import Drafted, plan, rehearse
from .proposals import ReviewQueue

_MOST_STEPS = 30
"""On entries, in one pull request of a team. The next one takes the rest."""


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


def _commit(git: Git, parent: str | None, files: dict[str, bytes | None], message: str, branch: str) -> None:
    git.run("update-ref", f"refs/heads/{branch}", str(git.commit_files(parent, files, message, filtered=True)), "")


def _message(drafted: Drafted) -> str:
    body = "".join(f"- {step.kind} {', '.join(step.sources[:4])}: {step.reason}\n" for step in drafted.done)
    return f"memory: {drafted.summary}\n\n{body}"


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
    _commit(git, parent, {path: buffers[path].data for path in before}, check.cleaned(_message(rehearsal)), branch)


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
        _commit(git, git.revision(base), files, check.cleaned(_message(drafted)), branch)
    return drafted, diff
