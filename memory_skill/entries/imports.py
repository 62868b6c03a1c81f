"""Bringing in another layout's memory. The source is only read."""

import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..change import Change
from ..core import limits
from ..core.entry import LOG, LONG_TERM, PROJECT, RETIRED, Entry, digest
from ..core.errors import Conflict, InvalidInput
from ..core.results import Imported
from ..core.secrets import masked
from ..core.vocabulary import GENERIC_TITLES
from ..language.sameness import essence
from ..markdown.draft import Draft
from ..markdown.sections import append, section_of, section_title
from ..session import Session
from ..storage.scan import scan
from ..storage.spaces import Space, layouts_in
from . import placement


def _source_files(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    layouts = layouts_in(source) if source.is_dir() else []
    if not any(folder.is_dir() for _, _, folder in layouts):
        layouts = [("folder", source / "MEMORY.md", source)]
    listing = scan([Space(source, PROJECT, layouts)], follow_symlinks=False)
    files = [Path(folder, name) for folder, names in listing.items() for name, stamp in names.items() if stamp[0] >= 0]
    if not files:
        raise InvalidInput(f"There is no markdown at {source}. Give a workspace, a memory folder or a file.")
    return sorted(files, key=lambda path: (path.name != "MEMORY.md", path))


def readable_entries(source: Path) -> Iterator[tuple[str, dict[str, object]]]:
    for path in _source_files(source.resolve()):
        for entry in Draft(path, PROJECT).document.entries:
            if not entry.state and not entry.private and entry.trusted:
                text = masked(": ".join(filter(None, [placement.title_of(entry), entry.content])))
                fields = {"memory_type": entry.type, "long_term": entry.kind == LONG_TERM}
                for start in range(0, len(text), limits.ENTRY_CHARS):
                    yield text[start : start + limits.ENTRY_CHARS], dict(fields)


def _key(entry: Entry) -> tuple[object, ...]:
    """A short line under a task's heading is only the same as that line under that heading."""
    words = essence(masked(entry.content))
    title = entry.heading[-1] if len(words) < 6 and entry.kind == LOG and entry.heading else ""
    return words, "" if title in GENERIC_TITLES else title


def _description(entry: Entry) -> str:
    """What a short topic file's frontmatter says of it."""
    return entry.meta.get("description", "") if entry.shape == "file" else ""


def _add(change: Change, scope: str, source: Draft, entries: list[Entry]) -> None:
    kind, space = source.document.kind, change.workspace.space(scope)
    for (title, private, section), run in groupby(
        entries,
        lambda entry: (placement.title_of(entry), entry.private, section_of(entry.type) if kind == LONG_TERM else LOG),
    ):
        if kind == LOG:
            draft = placement.log_draft(change, scope, str(source.document.day), private)
        else:
            draft = (
                change.long_term(scope, private)
                if kind == LONG_TERM or private
                else change.draft(space.folder / source.path.name)
            )
        additions = []
        for entry in run:
            meta = placement.portable(
                entry, (title,) if title or kind != LONG_TERM else (section_title(section, "en"),)
            )
            meta |= {
                "keywords": ",".join(filter(None, [*entry.labels("keywords"), _description(entry)])),
                "origin": "import" if entry.trusted else entry.origin,
                "visibility": "private" if private else meta.get("visibility", ""),
            }
            meta |= {
                "date": "" if entry.date == source.document.day else meta["date"],
                "id": entry.id if not change.view.copies(entry.id) else digest("import", entry.id, entry.content),
            }
            additions.append((masked(entry.content), {key: masked(value) for key, value in meta.items()}))
        append(draft, additions, "" if title else section, masked(title))


def import_folder(session: Session, source: str | os.PathLike[str], scope: str, dry_run: bool) -> Imported:
    session.caller.require_owner("Import")
    origin = Path(source).expanduser().resolve()
    files = _source_files(origin)
    imported = duplicates = 0
    with session.change("import") as change:
        known = {_key(entry) for entry in session.view.every_line(scope)}
        for path in files:
            try:
                draft = Draft(path, scope)
            except Conflict as error:
                session.notify(f"Skipped: {error}")
                continue
            for problem in draft.document.problems:
                session.notify(f"{problem.path}:{problem.line}: {problem.message}")
            fresh = []
            for entry in draft.document.entries if draft.document.kind != RETIRED else ():
                if (key := _key(entry)) in known:
                    duplicates += 1
                else:
                    known.add(key)
                    fresh.append(entry)
            _add(change, scope, draft, fresh)
            imported += len(fresh)
        change.summary = f"Import {imported} entries from {origin.name}"
        written = [str(draft.path) for draft in change.changed]
        if dry_run:
            change.drafts.clear()
    return Imported(source=str(origin), imported=imported, duplicates=duplicates, files=written, dry_run=dry_run)
