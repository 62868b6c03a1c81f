"""The one check on all that enters git or leaves the machine: no secret and no private entry, whole or quoted."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path, PurePath

from .core.entry import Entry
from .core.errors import InvalidInput
from .core.messages import tr
from .core.results import Problem
from .core.secrets import masked
from .index.queries import View
from .markdown.encoding import decode, split_lines
from .markdown.parser import Document

_ID = re.compile(r"`([\w-]+)`")
_MEMBER = re.compile(r"- `\w{8}` ")
_BARE_MEMBER = re.compile(r"- `[\w-]+`(?: \((?:private|forgotten|removed)\))?\s*$")
_SHORTEST_QUOTATION = 8
_QUOTED_CHARS = 50
"""Summaries cut an entry short, but never to less than this."""


def quotes_entries(path: PurePath) -> bool:
    """True for a file that the product makes from entries' words: a digest or a checkpoint."""
    return path.name == "DIGEST.md" or path.parent.name == "checkpoints"


class Quotations:
    """Finds some entries in other text: by id, or by their words, whole or cut short with an ellipsis."""

    def __init__(self, entries: Iterable[Entry], ids: Iterable[str] = ()) -> None:
        entries = list(entries)
        self.ids = {*ids, *(entry.id for entry in entries)}
        texts = {" ".join(entry.content.split()) for entry in entries}
        self._texts = sorted((text for text in texts if len(text.encode()) >= _SHORTEST_QUOTATION), key=len)[::-1]

    def replaced(self, text: str, mark: str) -> str:
        flat = " ".join(text.split()).casefold()
        for quoted in self._texts:
            if quoted[:_QUOTED_CHARS].casefold() in flat:
                whole, start = (r"\s+".join(map(re.escape, part.split())) for part in (quoted, quoted[:_QUOTED_CHARS]))
                text = re.sub(rf"(?i){whole}|{start}[^\n…]{{0,700}}…", mark, text)
        return text

    def found_in(self, text: str) -> bool:
        return self.replaced(text, "") != text

    def scrubbed(self, text: str, mark: str, keep_members: bool = False) -> str:
        """A digest or a checkpoint with `mark` for the entries' words. A line that lists one goes, or keeps its id."""
        kept = []
        for line in split_lines(text):
            if listed := self.ids.intersection(_ID.findall(line)):
                bare = line if _BARE_MEMBER.match(line) else f"- `{min(listed)}` {mark}{line[len(line.rstrip()) :]}"
                kept += [bare] if keep_members else []
            else:
                kept.append(line if _MEMBER.match(line) else self.replaced(line, mark))
        return "".join(kept)


class ExitCheck:
    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _private(self) -> Quotations:
        return Quotations(self._view.private())

    @staticmethod
    def may_leave(entry: Entry) -> bool:
        return not entry.private and ("not_secret" in entry.meta or masked(entry.content) == entry.content)

    def cleaned(self, text: str) -> str:
        """For text that the product writes itself, such as a description or a commit message."""
        return masked(self._private.replaced(text, "(private)"))

    def problems(self, path: Path, data: bytes) -> list[Problem]:
        workspace, text = self._view.index.workspace, decode(data)
        document = Document(str(path), workspace.scope_of(str(path)), split_lines(text), workspace.subfolder(path))
        found = document.secrets()
        for entry in document.entries:
            if entry.private or entry.id in self._private.ids:
                advice = tr("`memory-skill update {} --visibility private` moves it out.", entry.id)
                found.append(Problem(path=str(path), line=entry.line, message=tr("This entry is private. {}", advice)))
        for number, line in enumerate(split_lines(text) if quotes_entries(path) else (), 1):
            if self._private.scrubbed(line, "(private)", keep_members=True) != line:
                found.append(
                    Problem(path=str(path), line=number, message=tr("This quotes a private entry. Delete it."))
                )
        return found

    def require(self, files: Mapping[Path, bytes | None], consequence: str) -> None:
        """Raise for the first markdown file that must not leave."""
        for path, data in files.items():
            for problem in self.problems(path, data) if data and path.suffix.lower() in (".md", ".markdown") else ():
                place = f"{self._view.index.workspace.display(path)}:{problem.line}"
                raise InvalidInput(tr("{} must not be shared, so {}. {}", place, consequence, problem.message))
