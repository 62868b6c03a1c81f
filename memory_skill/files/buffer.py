"""A file being changed in memory. Each edit touches one span and keeps every other byte."""

from collections.abc import Iterable
from pathlib import Path

from ..core import limits
from ..core.entry import Entry
from ..core.errors import Conflict
from ..messages import N_, tr
from . import notation
from .encoding import Encoding, decode, detect, readable, split_lines
from .parser import Document
from .spans import MARKER


def read_bytes(path: Path, limit: int) -> bytes | None:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(data) > limit:
        raise Conflict(tr("{} is larger than {} MB. Split it, then try again.", path, limit // limits.MEGABYTE))
    return data


class Buffer:
    def __init__(self, path: Path, scope: str, binary: bool = False, subfolder: str = "") -> None:
        self.path, self.scope, self.binary, self.subfolder = path, scope, binary, subfolder
        self.start_from(read_bytes(path, limits.ARTIFACT_BYTES if binary else limits.FILE_BYTES))

    def start_from(self, original: bytes | None) -> None:
        self.original, binary = original, self.binary
        self.encoding = Encoding("latin-1") if binary else detect(self.original) if self.original else Encoding()
        text = self.encoding.decode(self.original or b"")
        if self.encoding.encode(text) != (self.original or b""):
            raise Conflict(
                tr("{} has a damaged encoding and is not written. Save it as UTF-8, then try again.", self.path)
            )
        self.original_lines = [text] if binary else split_lines(text)
        self.lines = list(self.original_lines)
        self.exists = self.original is not None
        self.ending = (
            "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\r" if "\r" in text and "\n" not in text else "\n"
        )
        self._document: Document | None = None

    @property
    def text(self) -> str:
        return "".join(self.lines)

    @property
    def data(self) -> bytes | None:
        try:
            return self.encoding.encode(self.text) if self.exists else None
        except UnicodeEncodeError as error:
            message = N_("{} is in {}, which has no {!r}. Save it as UTF-8, then try again.")
            raise Conflict(tr(message, self.path, self.encoding.name, error.object[error.start])) from None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._document = Document(str(self.path), self.scope, self.lines, self.subfolder)
        return self._document

    def set_lines(self, lines: list[str] | None) -> None:
        """Replace the whole file; None deletes it."""
        self.lines, self.exists, self._document = lines or [], lines is not None, None

    def set_data(self, data: bytes | None) -> None:
        if self.binary:
            self.set_lines(None if data is None else [data.decode("latin-1")])
        else:
            self.encoding = self.encoding if data is None else detect(data)
            self.set_lines(None if data is None else split_lines(self.encoding.decode(data)))

    def require_writable(self) -> None:
        if any(line.startswith("<<<<<<< ") for line in self.lines) and self.document.conflicted:
            raise Conflict(
                tr("{} holds git conflict markers and is not written. Resolve them, then try again.", self.path)
            )

    def require_faithful(self) -> None:
        """Raise unless the text, once saved, is read back as it is here."""
        if self.binary or not self.exists:
            return
        data = self.data or b""
        if len(data) > limits.FILE_BYTES:
            raise Conflict(tr("{} would grow past 8 MB. Move some of it to another file, then try again.", self.path))
        if decode(data) != self.text:
            raise Conflict(
                tr("{} would be read in another encoding afterwards. Save it as UTF-8, then try again.", self.path)
            )

    def require_one_encoding(self) -> None:
        """Raise if it is unclear in which encoding new text belongs."""
        if self.encoding.codec != "utf-8":
            from .mixed_encodings import mixed_encoding_problem

            if problem := mixed_encoding_problem(self.original or b"", self.encoding):
                raise Conflict(f"{self.path}:{problem[0]}: {problem[1]}")
            return
        lines = [line for line in self.original_lines if not line.isascii()]
        if 2 * sum(readable(line) != line for line in lines) > max(len(lines), 2):
            raise Conflict(
                tr("{} has a damaged encoding and is not written. Save it as UTF-8, then try again.", self.path)
            )

    def splice(self, start: int, end: int, new: list[str]) -> None:
        """Replace lines[start:end] with lines given without their ends."""
        self.splice_all([(start, end, new)])

    def splice_all(self, edits: Iterable[tuple[int, int, list[str]]]) -> None:
        """Several that do not overlap, the last in the file first."""
        self.require_writable()
        lines = list(self.lines)
        for start, end, new in edits:
            added = [line + self.ending for line in new]
            if lines and not lines[-1].endswith(("\n", "\r")):
                if start == len(lines):
                    lines[-1] += self.ending
                elif end == len(lines) and new:
                    added[-1] = new[-1]
            lines[start:end] = added
        self.set_lines(lines)

    def find(self, entry_id: str) -> list[Entry]:
        return list(self.document.by_id.get(entry_id, ()))

    def _extent(self, entry: Entry) -> tuple[int, int]:
        """The entry's lines, with a comment that stands above it."""
        if entry.shape == "summary":
            raise Conflict(tr("{} is the description in the frontmatter of {}. Edit it there.", entry.id, self.path))
        above = (
            entry.shape in ("block", "file") and entry.line > 1 and notation.split_comment(self.lines[entry.line - 2])
        )
        return entry.line - 1 - bool(above and above[1] and not above[0]), entry.end_line

    def remove(self, *entries: Entry) -> None:
        """Remove entries of the current document."""
        if any(entry.shape == "file" for entry in entries):  # its frontmatter is part of it
            self.set_lines(None)
            return
        gone: set[int] = set()
        for start, end in sorted(set(map(self._extent, entries)), reverse=True):
            gone.update(range(start, end))
            while end in gone:
                end += 1
            if (
                start > 0
                and not self.lines[start - 1].strip()
                and end < len(self.lines)
                and not self.lines[end].strip()
            ):
                gone.add(end)  # or two blank lines would meet
        if gone:
            self.splice_all((number, number + 1, []) for number in sorted(gone, reverse=True))

    def rewrite(self, entry: Entry, content: str, meta: dict[str, str]) -> None:
        """Give an entry of the current document new text or metadata. Its id is written down so that it stays."""
        start, end = self._extent(entry)
        meta = {key: value for key, value in {**meta, "id": entry.id}.items() if value and key != "description"}
        old = [line.rstrip("\r\n") for line in self.lines[entry.line - 1 : end]]
        unchanged = content == entry.content
        if unchanged and any(readable(line) != line for line in old):
            raise Conflict(
                tr("{}:{} holds bytes that cannot be read. Retype them, then try again.", self.path, entry.line)
            )
        before = self.lines
        if entry.shape in ("block", "file"):
            if unchanged:
                self.splice(start, entry.line - 1, [notation.comment(meta)])
            else:
                self.splice(start, end, [notation.comment(meta), *content.split("\n")])
        elif entry.shape == "row":
            row = content.rpartition("\n")[2].rstrip().removesuffix("|").rstrip()
            self.splice(start, end, [f"{row} {notation.comment(meta)} |"])
        else:
            marker = MARKER.match(old[0]) if entry.shape == "item" else None
            lines = notation.as_item(notation.write(content, meta, unchanged), marker[0].ljust(2) if marker else "")
            if unchanged and len(lines) == len(old) and (len(old) == 1 or not old[-1].endswith("-->")):
                self.splice(start, start + 1, lines[:1])
            else:
                self.splice(start, end, lines)
        if self._holds(entry.id, content, meta):
            return
        # The new text does not fit the old shape, and a list item can hold anything.
        self.set_lines(before)
        if entry.shape == "row":
            raise Conflict(
                tr("{} is a table row. Give its header and row as `fetch` shows them, or edit {}.", entry.id, self.path)
            )
        self.splice(start, end, notation.as_item(notation.write(content, meta)))
        if not self._holds(entry.id, content, meta):
            raise Conflict(tr("The new text does not fit at {}:{}. Edit the file by hand.", self.path, entry.line))

    def _holds(self, entry_id: str, content: str, meta: dict[str, str]) -> bool:
        return any(found.content == content and found.meta.items() >= meta.items() for found in self.find(entry_id))
