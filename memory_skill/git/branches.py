"""Whether the work on a branch, and so what was noted there, has reached another."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from .run import Git, branch_name

_NEW_BLOB = re.compile(rb"(?m)^:\d+ \d+ \w+ (\w+) \w+\t(.*)$")
_ID = re.compile(rb"\bid:(\w+)")
_RAW = ("--raw", "--no-abbrev", "--no-renames")
_MOST_COMMITS = 500


def is_merged(git: Git, tip: str, into: str = "HEAD") -> bool:
    """A squash or a rebase makes new commits, but leaves most of the branch's files as they were."""
    changed = set(_NEW_BLOB.findall(git.bounded("diff", *_RAW, f"{into}...{tip}")[0]))
    if not changed:
        return True
    since, _ = git.bounded("log", f"-{_MOST_COMMITS}", "--format=", *_RAW, f"{tip}..{into}")
    return 2 * len(changed.intersection(_NEW_BLOB.findall(since))) >= len(changed)


def _committed_ids(git: Git, revision: str, pathspecs: Sequence[str]) -> set[str]:
    lines, _ = git.bounded("grep", "-h", "--no-color", "-F", " branch:", revision, "--", *pathspecs)
    return {found.decode() for found in _ID.findall(lines)}


def _tips(git: Git) -> dict[str, str]:
    """By the branch's name: the local one, else a remote's, else where it was when it was last left."""
    moves = [line.split(" ", 1) for line in git.text("reflog", f"-{_MOST_COMMITS}", "--format=%H %gs").splitlines()]
    tips = {}
    for (_, *action), (before, *_) in reversed(list(pairwise(moves))):
        if left := re.match(r"checkout: moving from (\S+) to ", "".join(action)):
            tips[left[1]] = before
    for place in ("refs/remotes", "refs/heads"):
        tips |= {branch_name(ref): ref for ref in git.text("for-each-ref", "--format=%(refname)", place).split()}
    return tips


def _is_unused(git: Git, tip: str) -> bool:
    """Nothing was committed to it yet, which git cannot tell from having been merged."""
    actions = git.text("reflog", "show", "--format=%gs", tip, "--") if tip.startswith("refs/heads/") else ""
    return "\n" not in actions and actions.startswith("branch: Created from")


def unmerged_notes(git: Git, notes: Mapping[str, Collection[str]], pathspecs: Sequence[str]) -> dict[str, str]:
    """From the ids that were noted on each branch, to the branch of each that is about work which HEAD lacks."""
    current = git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.decode(errors="replace").strip()
    tips, here, found = _tips(git), _committed_ids(git, "HEAD", pathspecs), dict[str, str]()
    for branch, ids in notes.items():
        if (tip := tips.get(branch, current)) == current:
            continue
        waiting = set(ids) - here
        # It was deleted, as is usual after a merge. A note that was never on it came here by another way.
        if not tip.startswith("refs/") and not waiting and _committed_ids(git, tip, pathspecs).issuperset(ids):
            continue
        if not is_merged(git, tip):
            # Those that both have came over with an earlier merge.
            waiting = set(ids) - (here & _committed_ids(git, tip, pathspecs))
        elif not (waiting and _is_unused(git, tip)):
            continue
        found |= dict.fromkeys(waiting, branch)
    return found
