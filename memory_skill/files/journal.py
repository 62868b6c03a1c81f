"""The record of every change: first as the intent that recovery replays, then as history that undo reverses."""

import base64
import os
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ..core import limits
from . import hunks
from .buffer import Buffer
from .disk import make_private_folder, read_json, replace
from .encoding import Encoding, split_lines

KEPT_RECORDS = 2000
KEPT_BYTES = 50 * limits.MEGABYTE
_SMALL_RECORD = 64 * 1024
FileChange = dict[str, Any]
Record = dict[str, Any]


def checksum(data: bytes | None) -> str | None:
    return None if data is None else blake2b(data, digest_size=12).hexdigest()


def describe(buffer: Buffer, root: Path) -> FileChange:
    """A buffer's change. Paths inside the project are relative, so that history survives a rename."""
    change: FileChange = {
        "path": str(buffer.path.relative_to(root) if buffer.path.is_relative_to(root) else buffer.path),
        "scope": buffer.scope,
        "before": checksum(buffer.original),
        "after": checksum(buffer.data),
    }
    if buffer.binary:
        change["bytes"] = [
            None if data is None else base64.b64encode(data).decode() for data in (buffer.original, buffer.data)
        ]
    else:
        change["form"] = [buffer.encoding.codec, buffer.encoding.bom]
        lines = split_lines(buffer.text)
        change["hunks"] = found = hunks.diff(buffer.original_lines, lines)
        before, after = hunks.sections(buffer.original_lines), hunks.sections(lines)
        change["sections"] = [[before[hunk[0]] for hunk in found], [after[hunk[1]] for hunk in found]]
    return change


def reversed_change(change: FileChange) -> FileChange:
    turned = {**change, "before": change["after"], "after": change["before"]}
    if "bytes" in change:
        return turned | {"bytes": change["bytes"][::-1]}
    return turned | {"hunks": hunks.reverse(change["hunks"]), "sections": change.get("sections", [])[::-1]}


def replay(change: FileChange, buffer: Buffer) -> bool:
    """Make a change to a buffer of the file as it is now. False if a later edit was in the way; that edit stays."""
    current = checksum(buffer.data)
    if current == change["after"]:
        return True
    if "bytes" in change:
        if current == change["before"]:
            buffer.set_data(None if change["after"] is None else base64.b64decode(change["bytes"][1]))
        return bool(current == change["before"])
    if not buffer.exists:
        buffer.encoding = Encoding(*change["form"])
    if current == change["before"]:
        buffer.set_lines(None if change["after"] is None else hunks.apply_exactly(buffer.lines, change["hunks"]))
        return True
    targets = change["sections"][1] if change.get("sections") else [None] * len(change["hunks"])
    lines, clean = hunks.apply_loosely(buffer.lines, change["hunks"], targets)
    if lines or buffer.exists:
        buffer.set_lines(lines)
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
