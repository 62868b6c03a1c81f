"""The record of every change: first as the intent that recovery replays, then as history that undo reverses."""

import base64
import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ..core import limits
from . import hunks
from .buffer import Draft
from .disk import make_private_folder, read_json, replace
from .encoding import Encoding, split_lines

KEPT_RECORDS = 2000
KEPT_BYTES = 50 * limits.MEGABYTE
_SMALL_RECORD = 64 * 1024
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
        lines = split_lines(draft.text)
        change["hunks"] = found = hunks.diff(draft.original_lines, lines)
        before, after = hunks.sections(draft.original_lines), hunks.sections(lines)
        change["sections"] = [[before[hunk[0]] for hunk in found], [after[hunk[1]] for hunk in found]]
    return change


def reversed_change(change: FileChange) -> FileChange:
    turned = {**change, "before": change["after"], "after": change["before"]}
    if "bytes" in change:
        return turned | {"bytes": change["bytes"][::-1]}
    return turned | {"hunks": hunks.reverse(change["hunks"]), "sections": change.get("sections", [])[::-1]}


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
    targets = change["sections"][1] if change.get("sections") else [None] * len(change["hunks"])
    lines, clean = hunks.apply_loosely(draft.lines, change["hunks"], targets)
    if lines or draft.exists:
        draft.set_lines(lines)
    return clean


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def files(self) -> list[Path]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return [self.folder / name for name in sorted(names) if name[0].isdigit()]

    def add(self, record: Path) -> None:
        """Move a record in, and drop the oldest past the limits. The newest stays whatever its size."""
        make_private_folder(self.folder)
        files, size = self.files(), record.stat().st_size
        number = int(files[-1].stem) + 1 if files else 1
        replace(record, self.folder / f"{number:09d}.json")
        if size > _SMALL_RECORD or number % 16 == 0:  # adding up the sizes costs more than a small write
            for age, file in enumerate(reversed(files), 1):
                if age >= KEPT_RECORDS or (size := size + file.stat().st_size) > KEPT_BYTES:
                    file.unlink(missing_ok=True)

    def newest_first(self) -> Iterator[tuple[Path, Record]]:
        for file in reversed(self.files()):
            if record := read_json(file):
                yield file, record
