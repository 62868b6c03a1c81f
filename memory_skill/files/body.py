"""Blanking the lines that are no entries (frontmatter, comments, other tools' blocks) before block parsing."""

from ..messages import tr
from ..text.patterns import lazy
from .blocks import Block, find_blocks
from .notation import split_comment

_FENCE = lazy(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_GENERATED_START = lazy(r"<!--\s*(openclaw:dreaming:\S{1,80}):start\s*-->")
_YAML_KEY = lazy(r"[\w\"'-]{1,80}[^:\n]{0,80}:(?:\s|$)")
_MOST_OPEN_FENCES = 3
SYNC_CONFLICT = "<!-- memory-skill:conflict"


def _closes(fence: str, line: str) -> bool:
    match = _FENCE.match(line)
    return bool(match and match[1].startswith(fence) and not match[2].strip())


class Body:
    """A file's lines with the same numbering, and what was taken out of them."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = list(lines)
        self.front: dict[str, object] = {}
        self.body_start = 0
        self.problems: list[tuple[int, str]] = []
        self.conflicts: list[range] = []
        self.comments: dict[int, dict[str, str]] = {}
        """Metadata comments that have a line to themselves."""
        self._take_frontmatter()
        self._take_markers()
        self.blocks = self._find_blocks()

    def _blank(self, start: int, end: int) -> None:
        self.lines[start:end] = [""] * (end - start)

    def _take_frontmatter(self) -> None:
        first = next((n for n, line in enumerate(self.lines) if line.strip()), 0)
        if not self.lines or self.lines[first].rstrip() != "---":
            return
        end = next((n for n in range(first + 1, len(self.lines)) if self.lines[n].rstrip() in ("---", "...")), 0)
        inside = self.lines[first + 1 : end] if end else []
        opening = next((line for line in inside if line.strip() and line[0] != "#"), "")
        if not _YAML_KEY.match(opening) or opening.startswith("- "):
            return  # a rule, not frontmatter
        from .safe_yaml import BadYaml, load_mapping

        try:
            self.front = load_mapping("\n".join(inside))
        except BadYaml as error:
            self.problems.append((first + error.line, tr("The frontmatter is ignored: {}. Quote or fix it.", error)))
        self._blank(0, end + 1)
        self.body_start = end + 1

    def _take_markers(self) -> None:
        fence, conflict = "", None
        unclosed: set[str] = set()
        for number, line in enumerate(self.lines):
            if not line or line[0] not in "<=>|`~":
                continue
            if match := _FENCE.match(line):
                fence = "" if fence and _closes(fence, line) else fence or match[1]
            elif fence:
                continue
            elif line.startswith("<<<<<<< "):
                conflict = number
                self.problems.append(
                    (number, tr("Git conflict markers. Resolve them; until then this file is not written."))
                )
                self.conflicts.append(range(number, len(self.lines)))
                self._blank(number, number + 1)
            elif conflict is not None and line.startswith(("=======", "|||||||", ">>>>>>>")):
                self._blank(number, number + 1)
                if line[0] == ">":
                    self.conflicts[-1], conflict = range(conflict, number), None
            elif line.startswith("<!--"):
                self._take_comment(number, unclosed)

    def _take_comment(self, number: int, unclosed: set[str]) -> None:
        line = self.lines[number]
        rest, meta = split_comment(line)
        if meta and not rest:
            self.comments[number] = meta
        if line.startswith(SYNC_CONFLICT):
            self.problems.append(
                (number, tr("Two machines changed the next lines. Keep the right ones and delete this comment."))
            )
        generated = _GENERATED_START.match(line)
        closer = f"{generated[1]}:end" if generated else "-->"
        later = range(number, len(self.lines) if closer not in unclosed and len(unclosed) < 20 else number)
        # Our own comments close themselves and must not end someone's unclosed one.
        end = next(
            (n for n in later if closer in self.lines[n] and (generated or n == number or "<!--" not in self.lines[n])),
            None,
        )
        if end is None:
            unclosed.add(closer)
            self.problems.append((number, tr("This comment or block is never closed. Add `{}`.", closer)))
        elif generated or not self.lines[end].partition("-->")[2].strip():
            self._blank(number, end + 1)

    def _find_blocks(self) -> list[Block]:
        """An unclosed fence would swallow the rest of the file, so its opening line is dropped and named."""
        blocks = find_blocks(self.lines)
        for _ in range(_MOST_OPEN_FENCES):
            kind, start, end = blocks[-1] if blocks else ("", 0, 0)
            opening = _FENCE.match(self.lines[start]) if kind == "code" else None
            if not opening or (end > start + 1 and _closes(opening[1], self.lines[end - 1])):
                break
            self.problems.append((start, tr("This code fence is never closed. Add a line with {}.", opening[1][:10])))
            self._blank(start, start + 1)
            blocks = find_blocks(self.lines)
        return blocks
