"""Named hand-overs, each a markdown file: a description and the memories that go with it."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..core import limits, validation
from ..core.entry import Entry, digest
from ..core.errors import NotFound
from ..core.results import Result
from ..core.secrets import masked
from ..index.queries import Catalog
from ..language.patterns import lazy
from ..language.prose import shorten
from ..markdown.encoding import decode, readable, split_lines
from ..markdown.notation import comment, split_comment
from ..storage.scan import stays_inside

ROLLING = "last-conversation"
_MEMBERS_HEADING = "\n## Memories\n"
_MENTION = lazy(r"memory_id:\s?([0-9A-Za-z_-]{3,40})")
_MEMBER = lazy(r"(?m)^[-*+] `([\w-]{3,40})`")
_AUTOMATIC_MEMBERS = 20


class Checkpoint(NamedTuple):
    id: str
    name: str
    saved: str
    description: str
    members: list[str]
    path: Path


def _read(path: Path) -> Checkpoint:
    text = readable(decode(path.read_bytes())).replace("\r\n", "\n")
    head, _, body = text.partition("\n") if text.startswith("# ") else ("", "", text)
    title, meta = split_comment(head)
    description, found, members = f"\n{body}".rpartition(_MEMBERS_HEADING)
    name = title[2:].strip() or path.stem
    return Checkpoint(
        meta.get("id") or digest("checkpoint", name),
        masked(name),
        f"{meta.get('date', '')} {meta.get('time', '')}".strip(),
        masked((description if found else body).strip()),
        _MEMBER.findall(members) if found else [],
        path,
    )


def read_all(catalog: Catalog) -> list[Checkpoint]:
    """Newest first. A shared audience sees none."""
    space, found = catalog.workspace.project, []
    for path in (
        [] if catalog.shared else [*space.folder.glob("checkpoints/*.md"), *space.private.glob("checkpoints/*.md")]
    ):
        try:
            if (
                catalog.workspace.settings.follow_symlinks or stays_inside(path, space.folder)
            ) and path.stat().st_size <= limits.FILE_BYTES:
                found.append(_read(path))
        except OSError as error:
            catalog.notify(f"{path} is skipped: {error.strerror}.")
    return sorted(found, key=lambda checkpoint: (checkpoint.saved, checkpoint.name), reverse=True)


def _members(catalog: Catalog, description: str, memory_ids: Sequence[str] | None, search: bool) -> list[Entry]:
    from ..search.recall import rank

    entries = [catalog.get(entry_id) for entry_id in validation.labels("memory_ids", memory_ids, 200)]
    entries += catalog.many(_MENTION.findall(description))
    if search and description:
        entries += [
            entry
            for entry, _, _ in rank(catalog, description[: limits.QUERY_CHARS], _AUTOMATIC_MEMBERS)[0]
            if not entry.state
        ]
    return list({entry.id: entry for entry in entries}.values())


def save(
    catalog: Catalog, name: str, description: str | None, memory_ids: Sequence[str] | None, rolling: bool = False
) -> Result:
    """The rolling checkpoint is private, replaced often, and no step for `undo`."""
    catalog.require_owner("Saving a checkpoint")
    name = " ".join(masked(validation.text("name", name, limits.LABEL_CHARS)).split())
    description = masked(validation.text("description", description, limits.ENTRY_CHARS)) if description else ""
    members = _members(catalog, description, memory_ids, search=not rolling)
    checkpoint_id, now = digest("checkpoint", name), catalog.clock()
    heading = f"# {name} {comment({'id': checkpoint_id, 'date': f'{now:%Y-%m-%d}', 'time': f'{now:%H:%M:%S}'})}"
    listed = [f"- `{entry.id}` {'(private)' if entry.private else shorten(entry.content, 100)}\n" for entry in members]
    slug = "-".join("".join(c if c.isalnum() else " " for c in name.lower()).split())[:40]
    with catalog.change("save_context", undoable=not rolling) as change:
        space = catalog.workspace.project
        if rolling:
            change.ignore_in_git(space.private)
        existing = next((checkpoint.path for checkpoint in read_all(catalog) if checkpoint.name == name), None)
        path = (space.private if rolling else space.folder) / "checkpoints" / f"{slug}-{checkpoint_id[:4]}.md"
        draft = change.draft(path if rolling else existing or path)
        draft.set_lines(split_lines(f"{heading}\n\n{description}\n{_MEMBERS_HEADING}\n{''.join(listed)}"))
        change.summary = f"Save checkpoint: {name}"
    return Result(
        id=checkpoint_id,
        name=name,
        path=str(draft.path),
        memory_ids=[entry.id for entry in members],
        replaced=existing is not None,
    )


def restore(catalog: Catalog, name: str | None, limit: int) -> Result:
    from ..entries.browse import as_hit
    from .identity import awaken

    validation.whole("limit", limit, 1, 500)
    saved = read_all(catalog)
    exact = [checkpoint for checkpoint in saved if name in (None, checkpoint.name, checkpoint.id)]
    matches = exact or [
        checkpoint for checkpoint in saved if checkpoint.name.casefold() == " ".join(str(name).casefold().split())
    ]
    if not matches and name == "awakening":
        identity = awaken(catalog)
        return Result(id=name, name=name, saved="", description=identity.text, memories=[], missing=[], has_more=False)
    if not matches:
        names = (
            ", ".join(repr(checkpoint.name) for checkpoint in saved[:20]) or "none yet; save one with `context save`"
        )
        raise NotFound(f"No checkpoint is called {name!r}. Checkpoints: {names}.")
    checkpoint = matches[0]
    members = {entry_id: catalog.find(entry_id) for entry_id in checkpoint.members}
    present = list({entry.id: entry for entry in members.values() if entry}.values())
    return Result(
        id=checkpoint.id, name=checkpoint.name, saved=checkpoint.saved, description=checkpoint.description,
        memories=[as_hit(catalog, entry) for entry in present[:limit]],
        missing=[entry_id for entry_id, entry in members.items() if entry is None],
        has_more=len(present) > limit,
    )  # fmt: skip


def list_all(catalog: Catalog, limit: int, offset: int, name_pattern: str | None, include_descriptions: bool) -> Result:
    validation.whole("limit", limit, 1, 500)
    validation.whole("offset", offset, 0)
    pattern = validation.text("name_pattern", name_pattern, limits.LABEL_CHARS).casefold() if name_pattern else ""
    saved = [
        item
        for item in read_all(catalog)
        if pattern in item.name.casefold() or fnmatchcase(item.name.casefold(), pattern)
    ]
    contexts = [
        {"id": item.id, "name": item.name, "saved": item.saved, "memories": len(item.members)}
        | ({"description": item.description} if include_descriptions else {})
        for item in saved[offset : offset + limit]
    ]
    return Result(contexts=contexts, total=len(saved), has_more=offset + limit < len(saved))
