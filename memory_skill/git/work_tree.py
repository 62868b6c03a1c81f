"""Where a project's git checkout is, read from git's files. Hooks have no time to run git."""

import os
from contextlib import suppress
from pathlib import Path


def _common_folder(git_dir: Path) -> Path:
    with suppress(OSError, ValueError):
        return (git_dir / (git_dir / "commondir").read_text("utf-8").strip()).resolve()
    return git_dir


def top_of(folder: Path) -> Path | None:
    """The top of the work tree that holds a folder."""
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def git_folder(top: Path) -> Path:
    """A work tree's git folder. In a linked worktree or a submodule, `.git` is a file that names it."""
    with suppress(OSError, ValueError):
        return top / (top / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
    return top / ".git"


def linked_repository(top: Path) -> Path | None:
    """For a linked worktree, the git folder that it shares with the others."""
    own = git_folder(top)
    with suppress(OSError, ValueError):
        # Git points back at a real worktree; a forged `.git` file in a download cannot arrange that.
        if (own / (own / "gitdir").read_text("utf-8").strip()).resolve() == top / ".git":
            return _common_folder(own)
    return None


def is_submodule(top: Path) -> bool:
    """Whether a work tree is a submodule, whose repository git keeps inside that of the project around it."""
    own = git_folder(top).resolve()
    return "modules" in own.parts and any(own.is_relative_to(git_folder(outer).resolve()) for outer in top.parents)


def has_remote(top: Path) -> bool:
    with suppress(OSError):
        return b"[remote " in (_common_folder(git_folder(top)) / "config").read_bytes()
    return False


def fetch_stamp(top: Path) -> str:
    with suppress(OSError):
        return str(os.stat(git_folder(top) / "FETCH_HEAD").st_mtime_ns)
    return ""


def head_stamp(top: Path) -> str:
    """A text that changes with every commit, pull or switch."""
    own, stamps = git_folder(top), []
    for name in ("HEAD", "logs/HEAD", "reftable/tables.list"):
        with suppress(OSError):
            status = os.stat(own / name)
            stamps.append(f"{status.st_size}-{status.st_mtime_ns}")
    return " ".join(stamps)
