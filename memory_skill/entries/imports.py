"""Bringing in another layout's memory. The source is only read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..change import Change
from ..core import limits
from ..core.entry import LOG, LONG_TERM, PRIVATE_FOLDER, PROJECT, RETIRED, Entry, digest
from ..core.errors import Conflict, InvalidInput
from ..core.vocabulary import GENERIC_TITLES
from ..files import notation
from ..files.buffer import Addition, Buffer, Place, append_all, section_of, section_title
from ..files.encoding import readable
from ..files.parser import Document
from ..files.scan import is_conflict_copy, is_cue_file, scan
from ..files.spaces import Space, layouts_in
from ..messages import tr
from ..results import Imported
from ..session import Session
from ..text.sameness import essence
from ..text.secrets import masked
from . import placement

HERMES_FOLDER = "memories"
_NOTES, _PROFILE = "MEMORY.md", "USER.md"
_DIVIDER = re.compile(r"(?m)^§[^\S\n]*$")
_FENCED = re.compile(r"(?ms)^```.*?^```")


def _text(buffer: Buffer) -> str:
    return "\n".join(readable(line).rstrip("\r\n") for line in buffer.lines)


def _is_divided(buffer: Buffer) -> bool:
    return bool(_DIVIDER.search(_FENCED.sub("", _text(buffer))))


def is_hermes_folder(folder: Path) -> bool:
    """Whether a folder holds Hermes's memory: one of its two files has a divider, or it is in the usual place."""
    for name in (_NOTES, _PROFILE):
        with suppress(Conflict, OSError):
            if _is_divided(Buffer(folder / name, PROJECT)):
                return True
    return folder.parts[-2:] == (".hermes", HERMES_FOLDER)


def hermes_document(buffer: Buffer) -> Document | None:
    """A Hermes file parsed as a MEMORY.md, or None for any other file. In a project, USER.md is private."""
    path = buffer.path
    is_one_of_a_pair = path.name in (_NOTES, _PROFILE) and is_hermes_folder(path.parent)
    if buffer.document.day or not (is_one_of_a_pair or _is_divided(buffer)):
        return None
    is_personal = path.name == _PROFILE and buffer.scope == PROJECT
    meta = {"origin": "import", "visibility": "private" if is_personal else ""}
    parts = filter(None, map(str.strip, _DIVIDER.split(_text(buffer))))
    lines = [line for part in parts for line in notation.as_item(notation.write(part, meta))]
    document = Document(str(path.with_name(_NOTES)), buffer.scope, lines, buffer.subfolder)
    document.problems = buffer.document.problems  # these have the file's own line numbers
    return document


def _source_files(source: Path) -> dict[Path, str]:
    """The markdown files to import, each with its subfolder."""
    if source.is_file():
        return {source: PRIVATE_FOLDER if source.parent.name == PRIVATE_FOLDER else ""}
    layouts = layouts_in(source) if source.is_dir() else []
    if not layouts and is_hermes_folder(source / HERMES_FOLDER):
        source /= HERMES_FOLDER
    if not any(folder.is_dir() for _, _, folder in layouts):
        layouts = [("folder", source / "MEMORY.md", source)]
    space = Space(source, PROJECT, layouts)
    listing = scan([space], follow_symlinks=False)
    files = [Path(folder, name) for folder, names in listing.items() for name, stamp in names.items() if stamp[0] >= 0]
    files = [path for path in files if not is_cue_file(path)]
    if not files:
        raise InvalidInput(tr("There is no markdown at {}. Give a workspace, a memory folder or a file.", source))
    files.sort(key=lambda path: (path.name != "MEMORY.md", path))
    return {path: PRIVATE_FOLDER if source.name == PRIVATE_FOLDER else space.subfolder(path) for path in files}


def _read(path: Path, scope: str, subfolder: str) -> Document:
    buffer = Buffer(path, scope, subfolder=subfolder)
    return hermes_document(buffer) or buffer.document


def readable_entries(source: Path) -> Iterator[tuple[str, dict[str, object]]]:
    for path, subfolder in _source_files(source.resolve()).items():
        for entry in _read(path, PROJECT, subfolder).entries:
            if not entry.state and not entry.private and entry.trusted:
                text = masked(": ".join(filter(None, [placement.title_of(entry), entry.content])))
                fields = {"memory_type": entry.type, "long_term": entry.kind == LONG_TERM}
                for start in range(0, len(text), limits.ENTRY_CHARS):
                    yield text[start : start + limits.ENTRY_CHARS], dict(fields)


def _key(entry: Entry) -> tuple[object, ...]:
    """What duplicates have in common: their words, and for a short log line its heading too."""
    words = essence(masked(entry.content))
    title = entry.heading[-1] if len(words) < 6 and entry.kind == LOG and entry.heading else ""
    return words, "" if title in GENERIC_TITLES else title


def _description(entry: Entry) -> str:
    """What a short topic file's frontmatter says of it."""
    return entry.meta.get("description", "") if entry.shape == "file" else ""


def _metadata(change: Change, entry: Entry, heading: str, day: str | None) -> dict[str, str]:
    meta = placement.portable(entry, (heading,)) | {
        "keywords": ",".join(filter(None, [*entry.labels("keywords"), _description(entry)])),
        "origin": "import" if entry.trusted else entry.origin,
        "visibility": "private" if entry.private else entry.meta.get("visibility", ""),
        "date": "" if entry.date == day else entry.date or "",
        "id": digest("import", entry.id, entry.content) if change.view.copies(entry.id) else entry.id,
    }
    return {key: masked(value) for key, value in meta.items()}


def _add(change: Change, scope: str, source: Document, entries: list[Entry]) -> None:
    for entry in entries:
        entry.private |= placement.is_personal_in_team(change, scope, entry.content, entry.heading, entry.meta)
    for private in {entry.private for entry in entries}:
        if source.kind == LOG:
            buffer = placement.log_buffer(change, scope, str(source.day), private)
        elif source.kind == LONG_TERM or private:
            buffer = change.long_term(scope, private)
        else:
            buffer = change.buffer(change.folder(scope, private) / os.path.basename(source.path))
        groups: defaultdict[Place, list[Addition]] = defaultdict(list)
        for entry in (entry for entry in entries if entry.private == private):
            title = placement.title_of(entry)
            section = "" if title else section_of(entry.type) if source.kind == LONG_TERM else LOG
            heading = title if section in ("", LOG) else section_title(section, "en")
            content = entry.content if "not_secret" in entry.meta else masked(entry.content)
            groups[section, masked(title)].append((content, _metadata(change, entry, heading, source.day)))
        append_all(buffer, groups)


def import_folder(session: Session, source: str | os.PathLike[str], scope: str, dry_run: bool) -> Imported:
    session.caller.require_owner(tr("Import"))
    origin = Path(source).expanduser().resolve()
    files = _source_files(origin)
    imported = duplicates = 0
    with session.change("import", scope=scope) as change:
        known = {_key(entry) for entry in session.view.every_line(scope)}
        for path, subfolder in files.items():
            try:
                if is_conflict_copy(path.name) and path != origin:
                    raise Conflict(tr("{} is a copy that a file-sync tool made.", path))
                document = _read(path, scope, subfolder)
            except Conflict as error:
                session.notify(tr("Skipped: {}", error))
                continue
            for problem in document.problems:
                session.notify(f"{problem.path}:{problem.line}: {problem.message}")
            fresh = []
            for entry in document.entries if document.kind != RETIRED else ():
                if (key := _key(entry)) in known:
                    duplicates += 1
                else:
                    known.add(key)
                    fresh.append(entry)
            _add(change, scope, document, fresh)
            imported += len(fresh)
        change.summary = tr("Import {} entries from {}", imported, origin.name)
        written = [str(buffer.path) for buffer in change.changed]
        if dry_run:
            change.buffers.clear()
    return Imported(source=str(origin), imported=imported, duplicates=duplicates, files=written, dry_run=dry_run)
