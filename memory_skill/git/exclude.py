"""Our blocks in `.git/info/exclude`, the list of what one clone ignores in all its worktrees."""

import re
from collections.abc import Iterable
from pathlib import Path

from .run import Git


def with_block(git: Git, title: str, names: Iterable[str]) -> dict[Path, bytes | None]:
    """The list with that block holding just these files; nothing if it does already."""
    path = (git.folder / git.text("rev-parse", "--git-path", "info/exclude")).resolve()
    start, end = f"# memory-skill {title}\n".encode(), f"# memory-skill {title}: end\n".encode()
    text = path.read_bytes() if path.is_file() else b""
    rest = re.sub(re.escape(start) + rb"(?s:.*?)" + re.escape(end), b"", text)
    rules = "".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) + "\n" for name in sorted(set(names)))
    block = start + rules.encode() + end if rules else b""
    is_current = block in text if block else rest == text
    return {} if is_current else {path: block + rest or None}
