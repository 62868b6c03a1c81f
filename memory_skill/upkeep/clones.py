"""Which folders are clones, worktrees or copies of one project."""

import os
import re
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

from ..core.entry import PROJECT
from ..git.run import GitError, checkout_of
from ..search.other_projects import read_project
from ..session import Session

_LEAST_SHARED = 3
"""Two projects may well begin with the same rule or two."""
_SAME_SHARE = 0.7


def _address(url: str, top: Path) -> str:
    """The same for a remote's https and ssh forms."""
    if (
        remote := re.fullmatch(r"(?:\w+://)?(?:[^/@]+@)?([\w.-]{2,})(?::\d+/|:/?|(?<!\.)/)(.+)", url)
        if ":" in url
        else None
    ):
        return f"{remote[1]}/{remote[2]}".lower().rstrip("/").removesuffix(".git")
    return os.path.realpath(top / url.removeprefix("file://")).removesuffix(".git").rstrip(os.sep)


def _origins(root: Path) -> set[tuple[str, Path]]:
    """Its first commits and remotes. Two folders of one checkout are two projects, so its place there counts too."""
    with suppress(GitError):
        if git := checkout_of(root):
            commits = git.bounded("rev-list", "--max-parents=0", "HEAD", "--")[0].decode().split()
            remotes = git.bounded("config", "--local", "--get-regexp", r"^remote\..*\.url$")[0].decode(errors="replace")
            names = [*commits, *(_address(line.partition(" ")[2], git.folder) for line in remotes.splitlines())]
            return {(name, root.relative_to(git.folder)) for name in [*names, str(git.folder)] if names}
    return set()


def projects_of(session: Session, roots: list[Path]) -> dict[Path, Path]:
    """For each root, the first that is the same project."""
    origins = cache(_origins)

    @cache
    def lines(root: Path) -> set[tuple[str | None, str]]:
        entries = read_project(session, root, lambda there: there.view.present(PROJECT))
        return {(entry.date, entry.content) for entry in entries}

    def is_same(a: Path, b: Path) -> bool:
        if origins(a) and origins(b):
            return bool(origins(a) & origins(b))
        return len(lines(a) & lines(b)) >= max(_LEAST_SHARED, _SAME_SHARE * min(len(lines(a)), len(lines(b))))

    projects = {root: root for root in roots}
    for a, b in combinations(roots, 2):
        if projects[a] != projects[b] and is_same(a, b):
            first, second = sorted((projects[a], projects[b]))
            projects = {root: first if project == second else project for root, project in projects.items()}
    return projects
