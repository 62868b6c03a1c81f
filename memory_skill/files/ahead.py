"""The memory files that a linked worktree has and the main checkout lacks, by a pull or from its own branch."""

import os
from contextlib import suppress
from pathlib import Path

from ..git.work_tree import head_stamp
from .disk import read_json, write_json
from .paths import cache_folder, short_key
from .spaces import Space


def _ask_git(space: Space, checkout: Path, tree: Path) -> list[str]:
    from ..git.run import Git, GitError

    with suppress(GitError):
        span = f"{Git(checkout).revision('HEAD')}...HEAD"
        changed = Git(tree).run("diff", "-z", "--name-only", "--no-renames", span, "--", *space.pathspecs(tree))
        return [os.fsdecode(name) for name in changed.split(b"\0") if name]
    return []


def files_ahead(space: Space, checkout: Path, tree: Path) -> set[str]:
    """Git is asked once for each pair of HEADs."""
    stamp = f"{head_stamp(checkout)} {head_stamp(tree)}"
    file = cache_folder() / "branches" / f"{short_key(os.fsencode(f'{tree} {space.root}'))}.json"
    if (known := read_json(file)).get("stamp") != stamp:
        known = {"stamp": stamp, "names": _ask_git(space, checkout, tree)}
        with suppress(OSError):
            write_json(file, known, sync=False)
    return {str(tree / name) for name in known["names"]}
