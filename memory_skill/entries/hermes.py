"""hermes's MEMORY.md and USER.md, whose entries are parted by lines that hold only `§`."""

import re
from contextlib import suppress
from pathlib import Path

from ..core.entry import PROJECT
from ..core.errors import Conflict
from ..files import notation
from ..files.buffer import Buffer
from ..files.encoding import readable
from ..files.parser import Document

FOLDER = "memories"
_NOTES, _PROFILE = "MEMORY.md", "USER.md"
_DIVIDER = re.compile(r"(?m)^§[^\S\n]*$")
_FENCED = re.compile(r"(?ms)^```.*?^```")


def _text(buffer: Buffer) -> str:
    return "\n".join(readable(line).rstrip("\r\n") for line in buffer.lines)


def _is_divided(buffer: Buffer) -> bool:
    return bool(_DIVIDER.search(_FENCED.sub("", _text(buffer))))


def is_folder(folder: Path) -> bool:
    """A file of one entry has no divider, so it is known by the other file or by its place."""
    for name in (_NOTES, _PROFILE):
        with suppress(Conflict, OSError):
            if _is_divided(Buffer(folder / name, PROJECT)):
                return True
    return folder.parts[-2:] == (".hermes", FOLDER)


def document_of(buffer: Buffer) -> Document | None:
    """The entries as those of a MEMORY.md; None for any other file. In a project, those about the user are private."""
    path = buffer.path
    is_one_of_a_pair = path.name in (_NOTES, _PROFILE) and is_folder(path.parent)
    if buffer.document.day or not (is_one_of_a_pair or _is_divided(buffer)):
        return None
    is_personal = path.name == _PROFILE and buffer.scope == PROJECT
    meta = {"origin": "import", "visibility": "private" if is_personal else ""}
    parts = filter(None, map(str.strip, _DIVIDER.split(_text(buffer))))
    lines = [line for part in parts for line in notation.as_item(notation.write(part, meta))]
    document = Document(str(path.with_name(_NOTES)), buffer.scope, lines, buffer.subfolder)
    document.problems = buffer.document.problems  # these have the file's own line numbers
    return document
