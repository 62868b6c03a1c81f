"""Removing an entry's text from everything that the product keeps."""

import json
from pathlib import Path

from ..change import Change
from ..core.errors import NotFound
from ..core.results import Forgotten
from ..index.vector_cache import drop_vectors
from ..session import Session
from ..storage.disk import read_json
from ..storage.errorlog import log_path
from ..storage.paths import cache_folder
from ..storage.registry import path_key
from .edit import remove_copies

_SHORTEST_TRACE = 8


def _scrub_checkpoints(change: Change, traces: list[str]) -> None:
    space = change.workspace.project
    for path in [*space.folder.glob("checkpoints/*.md"), *space.private.glob("checkpoints/*.md")]:
        draft = change.draft(path)
        draft.set_lines([line for line in draft.lines if not any(trace in line for trace in traces)])


def _holds(path: Path, traces: list[str]) -> bool:
    text = json.dumps(read_json(path), ensure_ascii=False)
    return any(json.dumps(trace, ensure_ascii=False)[1:-1] in text for trace in traces)


def purge(session: Session, memory_id: str) -> Forgotten:
    session.caller.require_owner("Purging a memory")
    workspace = session.workspace
    with session.write_lock():
        with session.change("purge", undoable=False) as change:
            copies = session.view.copies(str(memory_id))
            if not copies:
                raise NotFound(
                    f"No memory has the id {str(memory_id)[:80]!r}, in the archive or out of it."
                    " Ids are shown by `recall` and `list`."
                )
            entry = copies[0]
            merged = session.view.merged_into(entry.id)
            twins = session.view.retired_with_text(entry.content)
            ids = {entry.id, *(other.id for other in merged + twins)}
            removed = [gone for entry_id in sorted(ids) for gone in remove_copies(change, entry_id, None)]
            lines = {line.strip() for gone in removed + copies for line in gone.content.split("\n")}
            traces = [*ids, *(line for line in lines if len(line.encode()) >= _SHORTEST_TRACE and line.strip("`~|- "))]
            _scrub_checkpoints(change, traces)
            change.summary = f"Purge {entry.id}"
        # Promotion and global entries carry text into other projects' records, so all of them are searched.
        kept = [*workspace.shared_state.glob("state/*/*.json"), *workspace.shared_state.glob("state/*/*/*.json")]
        for path in [*kept, *log_path().parent.glob(f"{log_path().name}*")]:
            if path.suffix != ".json":
                _scrub_log(path, traces)
            elif path.name != "intent.json" and _holds(path, traces):
                path.unlink(missing_ok=True)
        for report in workspace.shared_state.glob("state/*/report.html"):
            report.unlink(missing_ok=True)
        session.index.discard()
        everywhere = any(copy.scope == "global" for copy in copies)
        for path in cache_folder().glob("index/*" if everywhere else f"index/{path_key(workspace.project.root)}*"):
            path.unlink(missing_ok=True)
        drop_vectors(copies + merged)
    session.leave_fresh()
    message = (
        "Purged from the files, the archive, the journal and the index. This cannot be undone."
        " Git history may still hold it."
    )
    return Forgotten(id=entry.id, content=entry.content, purged=True, message=message)


def _scrub_log(path: Path, traces: list[str]) -> None:
    lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if not any(trace in line for trace in traces)), "utf-8")
