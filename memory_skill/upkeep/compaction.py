"""The `compact` operation: plan, then show, apply, or put on a branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from ..core.errors import InvalidInput
from ..core.results import Result
from ..index.queries import Catalog
from ..storage.git import GitError, checkout_of
from ..storage.spaces import Space
from . import model_plan, planning
from .applying import carry_out
from .previewing import diff_of, rehearse, with_diffs
from .proposals import Desk, Proposal


def summary_of(proposals: Sequence[Proposal]) -> str:
    counts = ", ".join(f"{kind} {count}" for kind, count in Counter(proposal.kind for proposal in proposals).items())
    return f"Tidy up ({counts})"


def apply(
    catalog: Catalog, proposals: Sequence[Proposal], action: str
) -> tuple[list[Proposal], list[dict[str, str]], str]:
    """Returns what was applied, what was skipped and why, and the diff."""
    with catalog.workspace.write_lock():
        with catalog.change(action) as change:
            done, skipped = carry_out(catalog, change, proposals)
            change.summary, change.extra = summary_of(done), {"proposals": [proposal.id for proposal in done]}
            diff = diff_of(change)
        desk = Desk(catalog.workspace.state)
        desk.decide([proposal for proposal in proposals if proposal not in done], "skipped")
        desk.decide(done, "accepted")
    return done, skipped, diff


def full_plan(catalog: Catalog, space: Space) -> list[Proposal]:
    entries = model_plan.candidates(catalog, space)
    extra = model_plan.ask_model(catalog, entries) + model_plan.paraphrase_merges(catalog, entries)
    proposals = planning.plan(catalog, space)
    used = {source for proposal in proposals if proposal.kind in ("retire", "merge") for source in proposal.sources}
    for proposal in Desk(catalog.workspace.state).undecided(extra):
        if not used.intersection(proposal.sources) and all(proposal.id != other.id for other in proposals):
            used.update(proposal.sources)
            proposal.needs_review = True  # the budget was planned without it
            proposals.append(proposal)
    return proposals


def _to_branch(catalog: Catalog, space: Space, proposals: Sequence[Proposal], branch: str) -> None:
    """The work tree stays as it is. Memory that is not yet committed gets a commit of its own, so the diff is clean."""
    git = checkout_of(space.root)
    if git is None or not (head := git.revision("HEAD")):
        raise GitError("--branch needs a git repository with a commit. Commit first, or use --apply.")
    if (
        branch.startswith("-")
        or git.attempt("check-ref-format", f"refs/heads/{branch}").returncode
        or git.revision(f"refs/heads/{branch}")
    ):
        raise InvalidInput(f"The branch name {branch!r} is taken or not valid. Give another.")
    change, done, _ = rehearse(catalog, proposals)
    drafts = {
        draft.path.relative_to(git.folder).as_posix(): draft
        for draft in change.changed
        if draft.path.is_relative_to(git.folder)
    }
    ignored = git.attempt("check-ignore", "-z", "--stdin", data="\0".join(drafts).encode()).stdout.decode().split("\0")
    drafts = {
        path: draft
        for path, draft in drafts.items()
        if path not in ignored and not draft.path.is_relative_to(space.private)
    }
    if not drafts:
        raise InvalidInput("Git ignores these memory files. Run `memory-skill init` to share them, or use --apply.")
    before = git.commit_files(
        head, {path: draft.original for path, draft in drafts.items()}, "memory: Add notes not yet committed", True
    )
    body = "\n".join(f"- {proposal.kind} {', '.join(proposal.sources[:4])}: {proposal.reason}" for proposal in done)
    after = git.commit_files(
        before, {path: draft.data for path, draft in drafts.items()}, f"memory: {summary_of(done)}\n\n{body}\n", True
    )
    git.run("update-ref", f"refs/heads/{branch}", str(after), "")


def compact(
    catalog: Catalog, scope: str, applying: bool, plan: object, branch: str | None, show_candidates: bool
) -> Result:
    catalog.require_owner("Compaction")
    space = catalog.workspace.space(scope)
    if applying and branch:
        raise InvalidInput("Give --apply or --branch, not both.")
    if show_candidates:
        from ..storage.paths import template_text

        return Result(
            proposals=[],
            applied=False,
            candidates=model_plan.as_json(model_plan.candidates(catalog, space)),
            instructions=template_text("prompts/compact.md"),
        )
    if plan is None:
        proposals = full_plan(catalog, space)
    else:
        proposals, faults = model_plan.validate(catalog, plan, "agent")
        if faults:
            raise InvalidInput(f"The plan was refused and nothing changed. {' '.join(faults)}")
    proposals, skipped = with_diffs(catalog, proposals)
    with catalog.workspace.write_lock():
        desk = Desk(catalog.workspace.state)
        desk.replace([*proposals, *(old for old in desk.pending.values() if plan is not None)], promotions=False)
    safe = [proposal for proposal in proposals if not proposal.needs_review]
    if applying:
        safe, late, diff = apply(catalog, safe, "compact")
        skipped += late
    else:
        diff = diff_of(rehearse(catalog, safe)[0])
        if branch and safe:
            _to_branch(catalog, space, safe, branch)
    waiting = [proposal for proposal in proposals if proposal.needs_review]
    return Result(
        proposals=[asdict(proposal) for proposal in safe + waiting],
        applied=applying,
        waiting=len(waiting),
        skipped=skipped,
        diff=diff,
        branch=branch if safe else None,
    )
