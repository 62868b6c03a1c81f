"""The one check on all that enters git or leaves the machine: no secret and no private entry, whole or quoted."""

import re
from _blake2 import blake2b  # hashlib would load OpenSSL
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath

from .core import limits
from .core.entry import Entry
from .core.errors import InvalidInput
from .files.encoding import Encoding, decode, detect, is_utf8, split_lines
from .files.parser import Document
from .index.database import VERSION
from .index.queries import View
from .messages import N_, named, tr
from .results import Problem
from .text.patterns import lazy
from .text.secrets import find_secrets, masked

_ID = lazy(r"`([\w-]+)`")
_MEMBER = lazy(r"- `\w{8}` ")
_BARE_MEMBER = lazy(r"- `[\w-]+`(?: \((?:private|forgotten|removed)\))?\s*$")
_SHORTEST_QUOTATION = 8
_QUOTED_CHARS = 50
"""Summaries cut an entry short, but never to less than this."""

NOT_SECRET = ".not_secret"
"""A file with this added to an artifact's name says that the artifact holds no secret."""
_IN_AN_ARTIFACT = N_(
    "A secret ({}) is written in this artifact. Remove it from the file and replace it. If it is none, put"
    " `not_secret:yes` in a comment on its line, or make an empty file named {} beside it."
)
_UNPRINTABLE = lazy("[\0-\6\x0e-\x1a\x1c-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd]")
_SAMPLE_BYTES = 16_384
_PROBLEMS_IN_A_FILE = 20
_SLOW_BYTES = 100_000
_KEPT_VERDICTS = 1000


def text_encoding(data: bytes) -> Encoding | None:
    """How an artifact's text is encoded, or None if it is binary. Its name plays no part."""
    sample = data[:_SAMPLE_BYTES]
    if data.startswith(b"%PDF"):
        return None
    if b"\0" not in sample and is_utf8(data):
        return Encoding()
    encoding = detect(data)
    start = encoding.decode(sample)
    return None if "\0" in start or len(_UNPRINTABLE.findall(start)) > 4 + len(start) / 25 else encoding


def _secrets_in(data: bytes) -> list[tuple[int, str]]:
    """The line and kind of an artifact's first secrets, but for those on a line marked `not_secret:yes`."""
    encoding = text_encoding(data)
    text = encoding.decode(data).replace("\r\n", "\n").replace("\r", "\n") if encoding else ""
    spans = find_secrets(text)
    lines = text.split("\n") if spans else []
    kinds: dict[int, str] = {}
    number, position = 1, 0
    for start, _, kind in spans:
        number, position = number + text.count("\n", position, start), start
        kinds.setdefault(number, kind)
    unmarked = [(number, kind) for number, kind in kinds.items() if "not_secret:yes" not in lines[number - 1]]
    return unmarked[:_PROBLEMS_IN_A_FILE]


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
    """Finds the secrets and private entries in what is about to be shared."""

    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _private(self) -> Quotations:
        return Quotations(self._view.private())

    @staticmethod
    def may_leave(entry: Entry) -> bool:
        return not entry.private and ("not_secret" in entry.meta or masked(entry.content) == entry.content)

    def cleaned(self, text: str) -> str:
        """Text without secrets and private entries, for a description or a commit message that the product writes."""
        return masked(self._private.replaced(text, "(private)"))

    def problems(self, path: Path, data: bytes) -> list[Problem]:
        """The reasons why a file must not be shared. Markdown and artifacts are inspected."""
        workspace = self._view.index.workspace
        is_artifact = any(path.is_relative_to(space.folder / "artifacts") for space in workspace.spaces)
        found = self._artifact_secrets(path, data) if is_artifact else []
        if path.suffix.lower() not in (".md", ".markdown"):
            return found
        text = decode(data)
        document = Document(str(path), workspace.scope_of(str(path)), split_lines(text), workspace.subfolder(path))
        found += [] if is_artifact else document.secrets()
        for entry in document.entries:
            if entry.private or entry.id in self._private.ids:
                advice = tr("`memory-skill update {} --visibility private` moves it out.", entry.id)
                found.append(Problem(path=str(path), line=entry.line, message=tr("This entry is private. {}", advice)))
        for number, line in enumerate(split_lines(text) if quotes_entries(path) else (), 1):
            if self._private.scrubbed(line, "(private)", keep_members=True) != line:
                message = tr("This quotes a private entry. Delete it.")
                found.append(Problem(path=str(path), line=number, message=message))
        return found

    def artifact_problems(self) -> list[Problem]:
        """What keeps any artifact from being shared, for `check`."""
        workspace, found = self._view.index.workspace, []
        for folder in (space.folder / "artifacts" for space in workspace.spaces):
            for path in sorted(folder.rglob("*")) if workspace.may_follow(folder) else ():
                with suppress(OSError):  # what cannot be read cannot leave
                    if path.is_file() and not path.is_symlink() and path.stat().st_size <= limits.ARTIFACT_BYTES:
                        found += self.problems(path, path.read_bytes())
        return found

    def _artifact_secrets(self, path: Path, data: bytes) -> list[Problem]:
        waiver = path.with_name(path.name + NOT_SECRET)
        if waiver.is_file():
            return []
        secrets = _secrets_in(data) if len(data) < _SLOW_BYTES else self._secrets_in_large(data)
        return [
            Problem(path=str(path), line=line, message=tr(_IN_AN_ARTIFACT, named(kind), waiver.name))
            for line, kind in secrets
        ]

    def _secrets_in_large(self, data: bytes) -> list[tuple[int, str]]:
        """The same as `_secrets_in`, remembered by checksum, since it takes seconds."""
        state = self._view.index.workspace.database
        verdicts, key = state.get("inspected") or {}, f"{VERSION} {blake2b(data, digest_size=32).hexdigest()}"
        if key in verdicts:
            return [(line, kind) for line, kind in verdicts[key]]
        secrets = _secrets_in(data)
        state.note("inspected", {"": dict([*verdicts.items()][-_KEPT_VERDICTS:]) | {key: secrets}})
        return secrets

    def require(self, files: Mapping[Path, bytes | None], consequence: str) -> None:
        """Raise for the first file that must not leave."""
        for path, data in files.items():
            for problem in self.problems(path, data) if data else ():
                place = f"{self._view.index.workspace.display(path)}:{problem.line}"
                raise InvalidInput(tr("{} must not be shared, so {}. {}", place, consequence, problem.message))
