"""Keeps the files that a project's install creates out of `git status`, in every worktree."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..files.spaces import find_root
from ..git.exclude import with_block
from ..git.run import Git, checkout_of
from ..git.work_tree import is_submodule


def _git(folder: Path) -> Git | None:
    git = checkout_of(folder) if shutil.which("git") else None
    return git if git and not git.attempt("rev-parse").returncode else None


def twins_of(root: Path) -> list[Path]:
    """The same project in the repository's other worktrees."""
    if not (git := _git(root)):
        return []
    tops = re.findall(r"(?m)^worktree (.+)$", git.text("worktree", "list", "--porcelain"))
    twins = [Path(top).resolve() / root.relative_to(git.folder) for top in tops]
    return [twin for twin in twins if twin != root and twin.is_dir() and find_root(twin) == root]


def is_tracked(path: Path) -> bool:
    git = _git(path.parent)
    return bool(git and git.text("ls-files", "--", f":(literal){path.relative_to(git.folder).as_posix()}"))


def exclude_files(root: Path, host: str, folders: Iterable[Path], created: Sequence[Path]) -> dict[Path, bytes | None]:
    """Git's lists of what to ignore, with this install's block holding just these files. A submodule has its own."""
    if not (outer := _git(root)):
        return {}
    repositories = {git.folder: git for folder in folders if (git := _git(folder)) and is_submodule(git.folder)}
    names: defaultdict[Path, list[str]] = defaultdict(list)
    for file in created:
        if git := checkout_of(file.parent):
            names[git.folder if git.folder in repositories else outer.folder].append(
                file.relative_to(git.folder).as_posix()
            )
    title = f"install {host} in {root.relative_to(outer.folder).as_posix()}"
    blocks = (with_block(git, title, names[git.folder]) for git in (outer, *repositories.values()))
    return {path: data for block in blocks for path, data in block.items()}
