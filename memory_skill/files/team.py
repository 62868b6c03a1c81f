"""Which memory files a team shares through git. Notes go into other files, so that no pull or merge meets them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..git.run import Git, GitError, branch_name, with_block
from .paths import short_key
from .workspace import Workspace


class TeamFiles:
    """The memory files that a team shares, as git has them at one moment. Without a team there are none."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._git = Git(workspace.checkout) if workspace.checkout and workspace.is_team else None
        self._chosen: dict[Path, Path] = {}

    @cached_property
    def tracked(self) -> set[Path]:
        if self._git:
            with suppress(GitError):
                return self._git.tracked(*self._workspace.project.pathspecs(self._git.folder))
        return set()

    def is_shared(self, path: str | Path) -> bool:
        """Whether a team shares a file: git tracks it, or it is missing and a teammate may be about to push it."""
        path = Path(path)
        if str(path) in self._workspace.project.ahead:
            return True
        if not (self._git and self.tracked) or path in self.tracked:
            return bool(self.tracked)
        return not path.exists() and path.is_relative_to(self._git.folder) and bool(self._git.not_ignored([path]))

    @cached_property
    def branch(self) -> str:
        """The branch on which the caller works; empty on the default branch."""
        if top := self._workspace.work_tree:
            with suppress(GitError):
                git = Git(top)
                name, default = branch_name(git.text("symbolic-ref", "--quiet", "HEAD")), git.default_branch()
                return name if default and name != branch_name(default) else ""
        return ""

    @cached_property
    def own_name(self) -> str:
        with suppress(GitError):
            return self._git.text("var", "GIT_AUTHOR_IDENT").partition(" <")[0] if self._git else ""
        return ""

    def own(self, usual: Path) -> Path:
        """The file to add to in place of the usual one: uncommitted, and with a name that nobody else will make."""
        if not self._workspace.is_team:
            return usual
        if usual not in self._chosen:
            start = f"{usual.stem}-b{short_key(self.branch.encode())[:3]}"
            uncommitted = sorted(set(usual.parent.glob(f"{start}????.md")) - self.tracked)
            new = usual.with_name(f"{start}{os.urandom(2).hex()}.md")
            self._chosen[usual] = uncommitted[0] if uncommitted else new
        return self._chosen[usual]

    def hold_back(self, paths: Iterable[str]) -> None:
        """Have git ignore just these of our uncommitted logs, so that `git add -A` leaves them for their branch."""
        if not self._git:
            return
        top, folder = self._git.folder, self._workspace.project.folder
        untracked = set(map(Path, paths)) - self.tracked
        names = [path.relative_to(top).as_posix() for path in untracked if top in path.parents]
        title = f"notes of other branches in {folder.relative_to(top).as_posix()}"
        with suppress(GitError, OSError):
            for file, data in with_block(self._git, title, names).items():
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(data or b"")

    def stage(self, created: list[Path], deleted: list[Path]) -> None:
        """Stage new files and unstage deleted ones, so that `git commit -a` does not commit half of a move."""
        if not self._git:
            return
        for command, paths in (("add", self._git.not_ignored(created)), ("reset", deleted)):
            if paths:
                self._git.run(command, "--", *(f":(literal){path}" for path in paths))
