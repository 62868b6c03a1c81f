"""The record of every change: first as the intent that recovery replays, then as history that undo reverses."""

import base64
import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ..markdown.draft import Draft
from ..markdown.encoding import Encoding, split_lines
from . import hunks
from .disk import read_json

KEPT_RECORDS = 2000
FileChange = dict[str, Any]
Record = dict[str, Any]


def checksum(data: bytes | None) -> str | None:
    return None if data is None else blake2b(data, digest_size=12).hexdigest()


def describe(draft: Draft, root: Path) -> FileChange:
    """A draft's change. Paths inside the project are relative, so that history survives a rename."""
    change: FileChange = {
        "path": str(draft.path.relative_to(root) if draft.path.is_relative_to(root) else draft.path),
        "scope": draft.scope,
        "before": checksum(draft.original),
        "after": checksum(draft.data),
    }
    if draft.binary:
        change["bytes"] = [
            None if data is None else base64.b64encode(data).decode() for data in (draft.original, draft.data)
        ]
    else:
        change["form"] = [draft.encoding.codec, draft.encoding.bom]
        change["hunks"] = hunks.diff(draft.original_lines, split_lines(draft.text))
    return change


def reversed_change(change: FileChange) -> FileChange:
    turned = {**change, "before": change["after"], "after": change["before"]}
    if "bytes" in change:
        return turned | {"bytes": change["bytes"][::-1]}
    return turned | {"hunks": hunks.reverse(change["hunks"])}


def replay(change: FileChange, draft: Draft) -> bool:
    """Make a change to a draft of the file as it is now. False if a later edit was in the way; that edit stays."""
    current = checksum(draft.data)
    if current == change["after"]:
        return True
    if "bytes" in change:
        if current == change["before"]:
            draft.set_data(None if change["after"] is None else base64.b64decode(change["bytes"][1]))
        return bool(current == change["before"])
    if not draft.exists:
        draft.encoding = Encoding(*change["form"])
    if current == change["before"]:
        draft.set_lines(None if change["after"] is None else hunks.apply_exactly(draft.lines, change["hunks"]))
        return True
    lines, clean = hunks.apply_loosely(draft.lines, change["hunks"])
    if lines or draft.exists:
        draft.set_lines(lines)
    return clean


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self) -> list[Path]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return [self.folder / name for name in sorted(names) if name[0].isdigit()]

    def next_file(self) -> Path:
        files = self.files()
        for old in files[:-KEPT_RECORDS]:
            old.unlink(missing_ok=True)
        return self.folder / f"{int(files[-1].stem) + 1 if files else 1:09d}.json"

    def newest_first(self) -> Iterator[tuple[Path, Record]]:
        for file in reversed(self.files()):
            if record := read_json(file):
                yield file, record
