"""Named hand-overs, each a markdown file: a description and the memories that go with it."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..core import limits, validation
from ..core.entry import PROJECT, Entry, digest
from ..core.errors import NotFound
from ..core.vocabulary import ROLLING_CHECKPOINT
from ..files.encoding import readable, split_lines
from ..files.notation import comment, split_comment
from ..index.queries import View
from ..messages import SPEAKERS, tr
from ..results import CheckpointPage, ListedCheckpoint, Outcome, RestoredCheckpoint, SavedCheckpoint
from ..search.recall import rank
from ..session import Session
from ..text.patterns import lazy
from ..text.prose import language, shorten
from ..text.secrets import masked

_MEMBERS_HEADING = "\n## Memories\n"
_MENTION = lazy(r"memory_id:\s?([0-9A-Za-z_-]{3,40})")
_MEMBER = lazy(r"(?m)^[-*+] `([\w-]{3,40})`")
_AUTOMATIC_MEMBERS = 20
_LAST_TURNS = 6
_TURN_CHARS = {"user": 300, "assistant": 700}


class Checkpoint(NamedTuple):
    id: str
    name: str
    saved: str
    description: str
    members: list[str]
    path: Path


def _parse(path: Path, text: str) -> Checkpoint:
    text = readable(text).replace("\r\n", "\n")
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


def read_all(view: View) -> list[Checkpoint]:
    """The project's checkpoints, newest first."""
    space = view.index.workspace.project
    paths = [*space.folder.glob("checkpoints/*.md"), *space.private.glob("checkpoints/*.md")]
    found = [_parse(path, text) for path in paths if (text := view.read_text(path))]
    return sorted(found, key=lambda checkpoint: (checkpoint.saved, checkpoint.name), reverse=True)


def _members(session: Session, description: str, memory_ids: Sequence[str] | None, search: bool) -> list[Entry]:
    entries = [session.view.get(entry_id) for entry_id in validation.labels("memory_ids", memory_ids, 200)]
    entries += session.view.many(_MENTION.findall(description))
    if search and description:
        found, _ = rank(session, description[: limits.QUERY_CHARS], _AUTOMATIC_MEMBERS)
        entries += [entry for entry, _, _ in found if not entry.state]
    return list({entry.id: entry for entry in entries}.values())


def save(
    session: Session, name: str, description: str | None, memory_ids: Sequence[str] | None, rolling: bool = False
) -> SavedCheckpoint:
    """Write a checkpoint, in place of any with that name. The rolling one is private, and `undo` passes over it."""
    session.caller.require_owner(tr("Saving a checkpoint"))
    name = " ".join(masked(validation.text("name", name, limits.LABEL_CHARS)).split())
    description = masked(validation.text("description", description, limits.ENTRY_CHARS)) if description else ""
    members = _members(session, description, memory_ids, search=not rolling)
    checkpoint_id, now = digest("checkpoint", name), session.now
    listed = [f"- `{entry.id}` {'(private)' if entry.private else shorten(entry.content, 100)}\n" for entry in members]
    with session.change("save_context", undoable=not rolling) as change:
        if not rolling:
            name, description = change.exit_check.cleaned(name), change.exit_check.cleaned(description)
        heading = f"# {name} {comment({'id': checkpoint_id, 'date': f'{now:%Y-%m-%d}', 'time': f'{now:%H:%M:%S}'})}"
        slug = "-".join("".join(c if c.isalnum() else " " for c in name.lower()).split())[:40]
        existing = next((checkpoint.path for checkpoint in read_all(session.view) if checkpoint.name == name), None)
        path = change.folder(PROJECT, private=rolling) / "checkpoints" / f"{slug}-{checkpoint_id[:4]}.md"
        buffer = change.buffer(path if rolling else existing or path)
        buffer.set_lines(split_lines(f"{heading}\n\n{description}\n{_MEMBERS_HEADING}\n{''.join(listed)}"))
        change.summary = tr("Save checkpoint: {}", name)
    ids = [entry.id for entry in members]
    return SavedCheckpoint(id=checkpoint_id, name=name, path=str(buffer.path), memory_ids=ids, replaced=bool(existing))


def hand_over(session: Session, messages: object, conversation: str) -> list[Outcome]:
    """Capture what is left of a conversation whose context is about to be lost, and save its last turns."""
    from ..capture.pipeline import capture, last_turns

    if not session.settings.auto_capture:
        return []
    outcomes = capture(session, messages, conversation, flush=True)
    last = last_turns(session, messages, conversation)[-_LAST_TURNS:]
    if last and session.workspace.project.exists:
        description = "\n".join(
            f"- {tr(SPEAKERS[turn.role], language=language(turn.text))}{shorten(turn.text, _TURN_CHARS[turn.role])}"
            for turn in last
        )
        save(session, ROLLING_CHECKPOINT, description, None, rolling=True)
    return outcomes


def restore(view: View, name: str | None, limit: int, identity: Callable[[], str]) -> RestoredCheckpoint:
    """Open a checkpoint. Unless one is saved as "awakening", that name gives the `identity`."""
    from ..entries.browse import as_hit

    validation.whole("limit", limit, 1, 500)
    saved = read_all(view)
    exact = [checkpoint for checkpoint in saved if name in (None, checkpoint.name, checkpoint.id)]
    loosely = " ".join(str(name).casefold().split())
    matches = exact or [checkpoint for checkpoint in saved if checkpoint.name.casefold() == loosely]
    if not matches and name == "awakening":
        matches = [Checkpoint(name, name, "", identity(), [], Path())]
    if not matches:
        names = ", ".join(repr(item.name) for item in saved[:20]) or tr("none yet; save one with `context save`")
        raise NotFound(
            tr("No checkpoint is called {!r}. Checkpoints: {}.", name, names)
            if name
            else tr("No checkpoint is there. Checkpoints: {}.", names)
        )
    checkpoint = matches[0]
    members = {entry_id: view.find(entry_id) for entry_id in checkpoint.members}
    present = list({entry.id: entry for entry in members.values() if entry}.values())
    return RestoredCheckpoint(
        id=checkpoint.id, name=checkpoint.name, saved=checkpoint.saved, description=checkpoint.description,
        memories=[as_hit(view, entry) for entry in present[:limit]],
        missing=[entry_id for entry_id, entry in members.items() if entry is None],
        has_more=len(present) > limit,
    )  # fmt: skip


def list_all(view: View, limit: int, offset: int, name_pattern: str | None, with_descriptions: bool) -> CheckpointPage:
    validation.whole("limit", limit, 1, 500)
    validation.whole("offset", offset, 0)
    pattern = validation.text("name_pattern", name_pattern, limits.LABEL_CHARS).casefold() if name_pattern else ""
    saved = [item for item in read_all(view) if pattern in (name := item.name.casefold()) or fnmatchcase(name, pattern)]
    contexts = []
    for item in saved[offset : offset + limit]:
        contexts.append(ListedCheckpoint(id=item.id, name=item.name, saved=item.saved, memories=len(item.members)))
        if with_descriptions:
            contexts[-1].description = item.description
    return CheckpointPage(contexts=contexts, total=len(saved), has_more=offset + limit < len(saved))
