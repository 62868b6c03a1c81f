"""Keeps the files that a project's install creates out of `git status`, in every worktree."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from ..storage.git import Git, checkout_of
from ..storage.spaces import find_root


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


def exclude_file(root: Path, host: str, created: Iterable[Path]) -> dict[Path, bytes | None]:
    """Git's own list of what to ignore, with this install's block holding just these files."""
    if not (git := _git(root)):
        return {}
    path = (git.folder / git.text("rev-parse", "--git-path", "info/exclude")).resolve()
    title = f"# memory-skill install {host} in {root.relative_to(git.folder).as_posix()}"
    start, end = f"{title}\n".encode(), f"{title}: end\n".encode()
    text = path.read_bytes() if path.is_file() else b""
    rest = re.sub(re.escape(start) + rb"(?s:.*?)" + re.escape(end), b"", text)
    names = {file.relative_to(top.folder).as_posix() for file in created if (top := checkout_of(file.parent))}
    rules = "".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) + "\n" for name in sorted(names))
    block = start + rules.encode() + end if rules else b""
    is_current = block in text if block else rest == text
    return {} if is_current else {path: block + rest or None}
