"""The record of every change: first as the intent that recovery replays, then as history that undo reverses."""

import base64
import os
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from zlib import crc32

from ..core import limits
from .buffer import Buffer
from .disk import make_private_folder, read_json, replace
from .encoding import Encoding, split_lines

Hunk = tuple[int, int, list[str], list[str], int]
"""Position before, position after, old lines, new lines, and a checksum of the nearest text above."""

_MOST_COMPARISONS = 10**9


def _checksum(text: str) -> int:
    # A checksum rather than the line, so that the journal holds no text that it did not change.
    return crc32(text.strip().encode("utf-8", "surrogatepass"))


def _anchor(lines: list[str], position: int) -> int:
    return _checksum(next((line for line in reversed(lines[max(position - 5, 0) : position]) if line.strip()), ""))


def _level(line: str) -> int:
    marks = line.partition(" ")[0]
    return len(marks) if marks == "#" * len(marks) else 0


def sections(lines: list[str]) -> list[int]:
    """For each position, a checksum of the headings that it stands under. A file's title counts only by itself."""
    found = [0]
    trail: list[str] = []
    for line in lines:
        if level := _level(line):
            trail = [*(outer for outer in trail if 1 < _level(outer) < level), line.strip()]
        found.append(_checksum("\n".join(trail)) if level else found[-1])
    return found


def diff(before: list[str], after: list[str]) -> list[Hunk]:
    head = 0
    shortest = min(len(before), len(after))
    while head < shortest and before[head] == after[head]:
        head += 1
    tail = 0
    while tail < shortest - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    ranges = [(0, len(old), 0, len(new))] if old or new else []
    if 1 < len(old) * len(new) < _MOST_COMPARISONS:
        from rapidfuzz.distance import Indel

        runs = [list(run) for same, run in groupby(Indel.opcodes(old, new), lambda op: op.tag == "equal") if not same]
        ranges = [(run[0].src_start, run[-1].src_end, run[0].dest_start, run[-1].dest_end) for run in runs]
    return [(head + a, head + c, old[a:b], new[c:d], _anchor(after, head + c)) for a, b, c, d in ranges]


def reverse(hunks: list[Hunk]) -> list[Hunk]:
    return [(after, before, new, old, anchor) for before, after, old, new, anchor in hunks]


def apply_exactly(lines: list[str], hunks: list[Hunk]) -> list[str]:
    result = list(lines)
    for position, _, old, new, _ in reversed(hunks):
        result[position : position + len(old)] = new
    return result


def _bare(lines: list[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]


def _find(lines: list[str], wanted: list[str], near: int, section: int | None, anywhere: bool) -> int | None:
    """The nearest place that holds these lines, in the section if there is one there."""
    bare, wanted, under = _bare(lines), _bare(wanted), sections(lines)
    places = [n for n, line in enumerate(bare) if line == wanted[0] and bare[n : n + len(wanted)] == wanted]
    inside = [n for n in places if section in (None, under[n])]
    return min(inside or (places if anywhere else []), key=lambda n: abs(n - near), default=None)


def _is_scaffold(line: str) -> bool:
    return not line.strip() or line.startswith("#")


def _after_sub_items(lines: list[str], position: int) -> int:
    for number in range(position, len(lines)):
        if lines[number].strip():
            if lines[number][0] not in " \t":
                break
            position = number + 1
    return position


def _insertion_point(lines: list[str], first: str, near: int, anchor: int, section: int | None) -> int | None:
    """Where lines that start with `first` belong; None if their place is gone."""
    under, positions = sections(lines), range(len(lines) + 1)
    anchored = [n for n in positions if _anchor(lines, n) == anchor and section in (None, under[n])]
    position = min(anchored, key=lambda n: abs(n - near), default=None)
    if first[0] in " \t" or first.partition(" ")[0][:-1].isdigit():  # a sub-item or a step belongs after that very line
        return position
    if _level(first):  # a heading must not take over the entries below it
        start = near if position is None else position
        return next((n for n in range(start, len(lines)) if _level(lines[n])), len(lines))
    if position is None:
        position = max((n for n in positions if under[n] == section and (not n or lines[n - 1].strip())), default=None)
    return None if position is None else _after_sub_items(lines, position)


def apply_loosely(lines: list[str], hunks: list[Hunk], targets: Sequence[int | None]) -> tuple[list[str], bool]:
    """Apply hunks, each in its section, to a file that someone else has edited. Doing so twice changes nothing more.

    Also says whether every line was found and placed. Text that was not found stays, and text with no place goes last.
    """
    result, clean = list(lines), True
    ending = next((line[len(line.rstrip("\r\n")) :] for line in lines if line.endswith(("\n", "\r"))), "\n")
    for (near, _, old, new, anchor), section in zip(hunks, targets, strict=True):
        # A line that only gained or lost its line end is no change.
        if old and new and _bare(old[:1]) == _bare(new[:1]):
            anchor, near, old, new = _anchor(old, 1), near + 1, old[1:], new[1:]
        # Later entries may stand under a heading that came with this change, so headings are not removed.
        while old and not new and _is_scaffold(old[0]):
            old = old[1:]
        position = _find(result, old, near, section, anywhere=True) if any(map(str.strip, old)) else None
        if position is not None:
            result[position : position + len(old)] = new
            continue
        for line in old:
            if not _is_scaffold(line):
                found = _find(result, [line], near, section, anywhere=True)
                clean &= found is not None
                if found is not None:
                    del result[found]
        first = next((line for line in new if line.strip()), "")
        if first and _find(result, new, near, section, anywhere=bool(_level(first))) is None:
            position = _insertion_point(result, first, near, anchor, section)
            clean &= position is not None
            position = len(result) if position is None else position
            result[position:position] = new
    for number, line in enumerate(result[:-1]):
        if not line.endswith(("\n", "\r")):
            result[number] = line + ending
    return result, clean


KEPT_RECORDS = 2000
KEPT_BYTES = 50 * limits.MEGABYTE
_SMALL_RECORD = 64 * 1024
FileChange = dict[str, Any]
Record = dict[str, Any]


def bytes_of(change: FileChange) -> list[bytes | None]:
    """A binary file before and after a change."""
    sides = zip(("before", "after"), change["bytes"], strict=True)
    return [None if change[side] is None else base64.b64decode(data) for side, data in sides]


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
        change["hunks"] = found = diff(buffer.original_lines, lines)
        before, after = sections(buffer.original_lines), sections(lines)
        change["sections"] = [[before[hunk[0]] for hunk in found], [after[hunk[1]] for hunk in found]]
    return change


def reversed_change(change: FileChange) -> FileChange:
    turned = {**change, "before": change["after"], "after": change["before"]}
    if "bytes" in change:
        return turned | {"bytes": change["bytes"][::-1]}
    return turned | {"hunks": reverse(change["hunks"]), "sections": change.get("sections", [])[::-1]}


def replay(change: FileChange, buffer: Buffer) -> bool:
    """Apply a recorded change to the file as it is now. Returns False if a later edit was in the way, and keeps it."""
    current = checksum(buffer.data)
    if current == change["after"]:
        return True
    if "bytes" in change:
        if current == change["before"]:
            buffer.set_data(bytes_of(change)[1])
        return bool(current == change["before"])
    if not buffer.exists:
        buffer.encoding = Encoding(*change["form"])
    if current == change["before"]:
        buffer.set_lines(None if change["after"] is None else apply_exactly(buffer.lines, change["hunks"]))
        return True
    targets = change["sections"][1] if change.get("sections") else [None] * len(change["hunks"])
    lines, clean = apply_loosely(buffer.lines, change["hunks"], targets)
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
