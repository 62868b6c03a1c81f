"""Changes to a file as hunks of lines that can be replayed or reversed after the file has moved on."""

from zlib import crc32

Hunk = tuple[int, int, list[str], list[str], int]
"""Position before, position after, old lines, new lines, and a checksum of the nearest text above."""


def _anchor(lines: list[str], position: int) -> int:
    # A checksum rather than the line, so that the journal holds no text that it did not change.
    above = next((line for line in reversed(lines[max(position - 5, 0) : position]) if line.strip()), "")
    return crc32(above.strip().encode("utf-8", "surrogatepass"))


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
    if len(old) > 1 and new:
        from difflib import SequenceMatcher

        ranges = [codes[1:] for codes in SequenceMatcher(None, old, new).get_opcodes() if codes[0] != "equal"]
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


def _find(lines: list[str], wanted: list[str], near: int) -> int | None:
    bare, wanted = _bare(lines), _bare(wanted)
    places = [n for n, line in enumerate(bare) if line == wanted[0] and bare[n : n + len(wanted)] == wanted]
    return min(places, key=lambda n: abs(n - near), default=None)


def _is_scaffold(line: str) -> bool:
    return not line.strip() or line.startswith("#")


def _insertion_point(lines: list[str], near: int, anchor: int) -> int:
    places = [n for n in range(len(lines) + 1) if _anchor(lines, n) == anchor]
    position = min(places, key=lambda n: abs(n - near), default=min(near, len(lines)))
    while position < len(lines) and lines[position][:1] in " \t" and lines[position].strip():
        position += 1  # never between an entry and its continuation
    return position


def apply_loosely(lines: list[str], hunks: list[Hunk]) -> tuple[list[str], bool]:
    """Apply hunks to a file that someone else has edited. Doing so twice changes nothing more.

    Also says whether every line to be removed was found. Text that was not found is left where it is.
    """
    result, clean = list(lines), True
    ending = next((line[len(line.rstrip("\r\n")) :] for line in lines if line.endswith(("\n", "\r"))), "\n")
    for near, _, old, new, anchor in hunks:
        # A line that only gained or lost its line end is no change.
        if old and new and _bare(old[:1]) == _bare(new[:1]):
            anchor, near, old, new = _anchor(old, 1), near + 1, old[1:], new[1:]
        # Later entries may stand under a heading that came with this change, so headings are not removed.
        while old and not new and _is_scaffold(old[0]):
            old = old[1:]
        position = _find(result, old, near) if any(map(str.strip, old)) else None
        if position is not None:
            result[position : position + len(old)] = new
            continue
        for line in old:
            if not _is_scaffold(line):
                found = _find(result, [line], near)
                clean &= found is not None
                if found is not None:
                    del result[found]
        if new and _find(result, new, near) is None:
            position = _insertion_point(result, near, anchor)
            result[position:position] = new
    for number, line in enumerate(result[:-1]):
        if not line.endswith(("\n", "\r")):
            result[number] = line + ending
    return result, clean
