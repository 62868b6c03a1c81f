"""The journal read back: `history` and `undo`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..core import validation
from ..core.errors import Conflict, NotFound
from ..core.results import Result
from ..core.secrets import masked
from ..index.queries import Catalog
from ..storage import journal
from ..storage.git import GitError, checkout_of
from .proposals import Desk


def _steps(catalog: Catalog) -> Iterator[tuple[str, list[journal.Record], bool]]:
    """Each command's id, records (newest first) and whether it was undone."""
    undone: set[str] = set()
    step: tuple[str, list[journal.Record], bool] | None = None
    for file, record in journal.Journal(catalog.workspace.state / "journal").newest_first():
        if step and record["command"] == step[1][0]["command"]:
            step[1].append(record)
            continue
        if step:
            yield step
        step = (str(int(file.stem)), [record], record["command"] in undone)
        if not step[2]:
            undone.add(record.get("undoes", ""))
    if step:
        yield step


def _describe(step_id: str, records: list[journal.Record], undone: bool) -> dict[str, object]:
    return {
        "id": step_id,
        "time": records[0]["time"],
        "action": records[0]["action"],
        "summary": "; ".join(record["summary"] for record in reversed(records)),
        "files": sorted({change["path"] for record in records for change in record["changes"]}),
        "undone": undone,
    }


def undo(catalog: Catalog, change_id: str | None) -> Result:
    catalog.require_owner("Undo")
    with catalog.workspace.write_lock():
        with catalog.change("undo") as change:
            steps = (
                step
                for step in _steps(catalog)
                if (step[0] == str(change_id) if change_id else not step[2] and step[1][0]["action"] != "undo")
            )
            step_id, records, undone = next(steps, ("", [], False))
            if not records or undone:
                raise NotFound(
                    f"There is nothing to undo{f' under the id {change_id}' if change_id else ''}."
                    " `history` lists the changes."
                )
            for made in (made for record in records for made in record["changes"]):
                if (
                    made["path"].endswith(".gitignore")
                    and made["before"] is None
                    and _guards_later_files(catalog, made, records)
                ):
                    continue
                draft = change.draft(catalog.workspace.project.root / made["path"], "bytes" in made)
                if not journal.replay(journal.reversed_change(made), draft):
                    raise Conflict(
                        f"Lines of change {step_id} were edited since in {draft.path}, so nothing was undone."
                        " Edit the file by hand, or undo another change by its id."
                    )
            change.summary = f"Undo {step_id}: {records[0]['summary']}"
            change.ids = [entry_id for record in records for entry_id in record["ids"]]
            change.extra = {"undoes": records[0]["command"]}
        for folder in (folder for record in records for folder in record["folders"]):
            with suppress(OSError):  # it holds something newer
                (catalog.workspace.project.root / folder).rmdir()
        Desk(catalog.workspace.state).reopen(proposal for record in records for proposal in record.get("proposals", ()))
    return Result(_describe(step_id, records, True))


def _guards_later_files(catalog: Catalog, made: journal.Change, records: list[journal.Record]) -> bool:
    """A .gitignore stays while its folder holds anything that this change did not create."""
    root = catalog.workspace.project.root
    created = {
        root / change["path"]: change["after"]
        for record in records
        for change in record["changes"]
        if change["before"] is None
    }
    files = (path for path in (root / made["path"]).parent.rglob("*") if path.is_file())
    return any(created.get(path) != journal.checksum(path.read_bytes()) for path in files)


def _commits(catalog: Catalog, entry_id: str) -> list[dict[str, str]]:
    copies = catalog.copies(entry_id)
    space = catalog.workspace.space(copies[0].scope) if copies else catalog.workspace.project
    found: dict[str, dict[str, str]] = {}
    if git := checkout_of(space.root):
        paths = [
            str(path)
            for _, long_term, folder in space.layouts
            for path in (long_term, folder)
            if Path(path).is_relative_to(git.folder)
        ]
        searches = [f"-G{entry_id}"] + [
            f"-S{copy.content.strip().splitlines()[0][:200]}" for copy in copies[:1] if copy.content.strip()
        ]
        for search in searches if paths else ():
            with suppress(GitError):
                for line in git.text(
                    "log", "-n", "50", "--no-textconv", "--format=%h%x09%aI%x09%an%x09%s", search, "--", *paths
                ).splitlines():
                    commit = dict(
                        zip(("commit", "time", "author", "subject"), masked(line).split("\t", 3), strict=False)
                    )
                    found[commit["commit"]] = commit
    return sorted(found.values(), key=lambda commit: commit["time"], reverse=True)


def history(catalog: Catalog, memory_id: str | None, limit: int) -> Result:
    catalog.require_owner("History")
    validation.whole("limit", limit, 1)
    changes = []
    for step_id, records, undone in _steps(catalog):
        if memory_id is None or any(memory_id in record["ids"] for record in records):
            lines = [
                line
                for record in records
                for change in record["changes"]
                for hunk in change.get("hunks", ())
                for sign, side in zip("-+", hunk[2:4], strict=True)
                for line in (f"{sign} {text.strip()}" for text in side)
            ]
            own_lines = {"lines": [masked(line) for line in lines if str(memory_id) in line]} if memory_id else {}
            changes.append(_describe(step_id, records, undone) | own_lines)
            if len(changes) == limit:
                break
    if memory_id is None:
        return Result(changes=changes)
    copies = catalog.copies(memory_id)
    if not copies and not changes:
        catalog.get(memory_id)
    entry = copies[0] if copies else None
    return Result(
        id=memory_id,
        content=entry.content if entry else None,
        status=(entry.state or "active") if entry else "gone",
        places=[f"{catalog.workspace.display(copy.path)}:{copy.line}" for copy in copies],
        seen_again=[
            day
            for (day,) in catalog.index.db.execute(
                "SELECT DISTINCT day FROM links WHERE relation = 'repeat' AND target = ? ORDER BY day", (memory_id,)
            )
        ],
        supersedes=entry.labels("supersedes") if entry else [],
        replaced_by=(entry.replaced_by or entry.meta.get("into")) if entry else None,
        changes=changes,
        commits=_commits(catalog, memory_id),
    )
