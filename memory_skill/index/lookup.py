"""Finding entries by id, by number and by their links, within what a caller may see."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..core import limits
from ..core.entry import PRIVATE_FOLDER, Entry
from ..core.errors import InvalidInput, NotFound
from ..core.wrappers import visible
from ..files.records import Findings
from ..messages import cause, tr
from ..results import Problem
from ..text.dates import ordinal
from .clauses import (
    COLUMNS,
    GIVEN,
    IN_FILE_ORDER,
    IS_PRESENT,
    NOTED,
    OURS,
    UNSAID,
    USABLE,
)
from .database import GLOBAL_SCOPE, PRESENT, Index
from .filters import Filters

if TYPE_CHECKING:
    from ..core.calls import Call

_NEAR = 40
_MOST_TWINS = 5
_MOST_KEPT = 10_000


class Lookup:
    """The hosts' own notes are left out unless `with_notes` asks for them, so no writer or model comes upon one."""

    def __init__(
        self, index: Index, today: str, notify: Callable[[str], None], shared: bool, without_private: bool
    ) -> None:
        self.index, self.today, self.notify = index, today, notify
        self._shared = shared
        self._unmerged: tuple[str | None, dict[str, str]] = None, {}
        self.findings = Findings(index.workspace.state, index.workspace.project.root)
        self._only = "shareable" if shared else "NOT private" if without_private else ""
        self._of_notes = OURS
        self._host, self._hosts_words = "", set[str]()

    def with_notes(self, hosts: Iterable[str], withheld: Iterable[str]) -> Self:
        """This view with these hosts' own notes, less those with the `withheld` ids."""
        scopes, hidden = (", ".join(map(repr, sorted(names))) for names in (hosts, withheld))
        other = copy(self)
        other._of_notes = f"({OURS} OR scope IN ({scopes}) AND id NOT IN ({hidden}))"  # a note's id is a digest
        return other

    def beside(self, host: str) -> Self:
        """This view for a host that gives its agent a MEMORY.md of its own. What that says is marked `said_in`."""
        path = self.index.workspace.host_memory.loaded.get(host)
        if path is None:
            return self
        from .host_notes import LOADED_LINES, loaded_words

        sql = "SELECT content FROM entries WHERE kind != 'log' AND path = ? AND end_line <= ?"
        other = copy(self)
        other._host = host
        other._hosts_words = loaded_words(text for (text,) in self.index.db.execute(sql, (str(path), LOADED_LINES)))
        return other

    @property
    def may_see_notes(self) -> bool:
        return bool(self.index.workspace.host_memory.folders) and not self._only

    @property
    def _visible(self) -> str:
        return self._only or (self._of_notes if self.may_see_notes else "")

    # Visibility. A shared audience sees shareable entries, and no file as such.

    def _rows(self, columns: str, where: str, tail: str = "", join: str = "", **values: object) -> list[Any]:
        """The SQL is always the program's own; what users wrote goes in `values`."""
        entries = f"(SELECT * FROM entries WHERE {self._visible}) AS entries" if self._visible else "entries"
        sql = f"SELECT {columns} FROM {join} {entries} WHERE {where} {tail}"
        return self.index.db.execute(
            sql, {"today": self.today, "unmerged": " ".join(self.unmerged), **values}
        ).fetchall()

    def _scan(self, columns: str, where: str, tail: str = "", **values: object) -> list[Any]:
        """`_rows` for a query that reads every entry and gives few rows. They are kept until a file changes."""
        name = f"{columns} {where} {tail} {values}"
        return list(self.cached(name, lambda: self._rows(columns, where, tail, "", **values)))

    @property
    def sees_files(self) -> bool:
        return not self._shared

    @property
    def unmerged(self) -> dict[str, str]:
        """The entries that are about work on another branch, each with that branch. They replace nothing here."""
        if (noted := self.index.totals.get("branch_notes")) != self._unmerged[0]:
            from .unmerged import unmerged

            self._unmerged = noted, unmerged(self.index) if noted else {}
        return self._unmerged[1]

    def read_text(self, path: Path) -> str:
        """A file's text; empty if it is missing, or not to be read."""
        workspace = self.index.workspace
        hidden = self._only and workspace.subfolder(path).startswith(PRIVATE_FOLDER)
        if hidden or not (self.sees_files and workspace.may_follow(path)):
            return ""
        try:
            if path.stat().st_size <= limits.FILE_BYTES:
                return visible(self.index.decode(path, path.read_bytes()))
            self.notify(tr("{} is skipped: it is larger than 8 MB.", path))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.notify(tr("{} is skipped: {}.", path, cause(error)))
        return ""

    def problems(self) -> list[Problem]:
        if not self.sees_files:
            return []
        workspace = self.index.workspace
        own = [problem for problem in self.index.problems() if not workspace.host_memory.host_of(problem.path)]
        return workspace.config_problems + own

    def cached(self, name: str, compute: Callable[[], Any]) -> Any:
        """A value that holds for this audience until the day or a file changes."""
        memo, key = self.index.memo, (name, self._visible, self.today, *self.unmerged)
        if key not in memo:
            memo[key] = compute()
        return memo[key]

    def _kept(self, name: str) -> dict[Any, Any]:
        """A dict for rows that a running process asks for again and again. It is emptied when it grows large."""
        kept: dict[Any, Any] = self.cached(name, dict)
        if len(kept) > _MOST_KEPT:
            kept.clear()
        return kept

    def _entry(self, row: Sequence[Any]) -> Entry:
        entry = Entry(*row)
        entry.heading = tuple(row[8].split("\n")) if row[8] else ()
        entry.meta = json.loads(row[11]) if row[11] else {}
        entry.private = bool(entry.private)
        if entry.replaced_by in (unmerged := self.unmerged):
            entry.replaced_by, entry.outdated_by = None, entry.replaced_by
        entry.refuted = bool(entry.refuted) and entry.outdated_by not in unmerged
        if not entry.state and entry.replaced_by:
            entry.state = "superseded"
        elif not entry.state and entry.meta.get("expires", self.today) < self.today:
            entry.state = "expired"
        if self.sees_files and not entry.state:
            entry.marks = self.findings.marks_of(entry)
        if entry.id in unmerged:
            entry.marks += (("unmerged", unmerged[entry.id]),)
        if self._hosts_words and not (entry.said_in or entry.marks or entry.outdated_by or "when" in entry.meta):
            from .host_notes import plain_words

            entry.said_in = self._host if plain_words(entry.content) in self._hosts_words else None
        return entry

    def _select(self, where: str, tail: str = IN_FILE_ORDER, **values: object) -> list[Entry]:
        return list(map(self._entry, self._rows(COLUMNS, where, tail, "", **values)))

    def _unsaid(self, where: str, tail: str = IN_FILE_ORDER, **values: object) -> list[Entry]:
        """Usable entries, less those that an instruction file or the host's own memory gives anyway."""
        return [entry for entry in self._select(f"{where} AND {UNSAID}", tail, **values) if not entry.said_in]

    # The hosts' own notes.

    def notes(self) -> list[Entry]:
        return self._select(f"{NOTED} AND {USABLE}")

    def host_lines(self) -> list[Entry]:
        """Every note, whether or not this view has it, and the links to them."""
        if not self.may_see_notes:
            return []
        sql = f"SELECT {COLUMNS} FROM entries WHERE {NOTED} {IN_FILE_ORDER}"
        return list(self.cached("host lines", lambda: list(map(self._entry, self.index.db.execute(sql).fetchall()))))

    def host_note(self, note_id: str) -> Entry | None:
        return next((line for line in self.host_lines() if line.id == note_id and not line.state), None)

    def withdrawn(self) -> list[Entry]:
        """The entries that were forgotten, overturned or struck out, or that the judge marked as outdated."""
        numbers = """SELECT n FROM entries WHERE state = 'forgotten' UNION SELECT n FROM entries WHERE state = 'struck'
            UNION SELECT n FROM entries WHERE derived
            UNION SELECT n FROM entries WHERE kind != 'log' AND kind = 'retired'"""
        gone = """(state IN ('forgotten', 'superseded', 'stale', 'struck') OR deleted
            OR coalesce(replaced_by, outdated_by) > '')"""
        found = self._select(f"n IN ({numbers}) AND {gone} AND NOT (shadow OR draft)")
        return [entry for entry in found if entry.state or entry.outdated_by not in self.unmerged]

    # By id.

    def copies(self, entry_id: str) -> list[Entry]:
        """Every line with this id, the one that stands for it first."""
        return self._select("id = :id", "ORDER BY shadow, precedence, path, line", id=entry_id)

    def brought_back(self) -> list[Entry]:
        """Lines that a merge restored after their entry was forgotten or reworded."""
        return self._select("""shadow AND kind != 'retired' AND EXISTS (SELECT 1 FROM entries AS latest
            WHERE latest.id = entries.id AND NOT latest.shadow AND latest.scope = entries.scope
            AND (latest.state = 'forgotten' OR latest.precedence < 0 AND latest.content != entries.content
                AND (entries.kind != 'log' OR latest.path = entries.path)))""")

    def find(self, entry_id: str) -> Entry | None:
        """The id of a merged entry leads to what it was merged into."""
        for _ in range(20):
            found = self._select("id = :id AND NOT shadow", "", id=entry_id)
            entry = next(iter(found or self._select("former_id = :id AND NOT shadow", id=entry_id)), None)
            if entry is None or entry.state != "merged":
                return entry if entry and entry.state != "forgotten" else None
            entry_id = entry.meta.get("into", "")
        return None

    def get(self, entry_id: object) -> Entry:
        wanted = str(entry_id)[:80].encode(errors="replace").decode().strip().strip("[]").removeprefix("id:")
        if entry := self.find(wanted):
            return entry
        if note := self.host_note(wanted):
            message = tr(
                "{} is a note in the memory of {} itself, at {}. Edit it there, or `forget` it and `store` what holds.",
                wanted, note.scope, self.index.workspace.display(note.path),
            )  # fmt: skip
            raise InvalidInput(message)
        raise NotFound(tr("No memory has the id {!r}. Ids are shown by `recall` and `list`.", wanted))

    def many(self, entry_ids: Iterable[str]) -> list[Entry]:
        return [entry for entry_id in entry_ids if (entry := self.find(entry_id))]

    def paths_holding(self, entry_ids: Iterable[str]) -> set[str]:
        return {path for (path,) in self._rows("path", f"id IN {GIVEN}", given=json.dumps(list(entry_ids)))}

    def merged_into(self, entry_id: str) -> list[Entry]:
        merged = "id IN (SELECT source FROM links WHERE relation = 'into' AND target = :id)"
        return self._select(f"{merged} AND NOT shadow", id=entry_id)

    # By number, for ranking.

    def numbered(self, numbers: Iterable[int]) -> dict[int, Entry]:
        rows, wanted = self._kept("rows by number"), sorted(set(numbers))
        if new := [number for number in wanted if number not in rows]:
            found = self._rows(f"n, {COLUMNS}", f"n IN {GIVEN}", given=str(new))
            rows |= dict.fromkeys(new) | {row[0]: row[1:] for row in found}
        return {number: self._entry(rows[number]) for number in wanted if rows[number]}

    def group_of(self, number: int) -> dict[int, Entry]:
        """The entries of its task or topic, as far as they are near it."""
        groups = self.index.columns.group
        near = range(max(groups[number], number - _NEAR), min(number + _NEAR, len(groups)))
        return dict(sorted(self.numbered(n for n in near if groups[n] == groups[number]).items()))

    def triggered_by(self, call: Call) -> dict[int, tuple[int, int, str]]:
        from .shortcut import triggered

        return triggered(self.index.db, call)

    def number_of(self, entry_id: str) -> int | None:
        return next((number for (number,) in self._rows("n", "id = :id AND NOT shadow", id=entry_id)), None)

    def ids_by_number(self, entry_ids: Iterable[str]) -> dict[int, str]:
        return dict(self._rows("n, id", f"id IN {GIVEN}", given=json.dumps(list(entry_ids))))

    def numbers_between(self, first: str, last: str) -> list[int]:
        return [number for (number,) in self._rows("n", "day BETWEEN :first AND :last", first=first, last=last)]

    def passing(self, filters: Filters) -> Callable[[int], bool] | None:
        """Whether an entry is visible and passes the filters; None when all do."""
        day, flags = self.index.columns.day, self.index.columns.flags
        if self._only or filters.types or filters.tags or filters.importance:
            where, values = filters.sql()
            return {number for (number,) in self._rows("n", where, "", "", **values) if flags[number]}.__contains__
        sql = f"SELECT n FROM entries WHERE {NOTED} AND NOT {self._of_notes}"
        hidden = {number for (number,) in self.index.db.execute(sql)} if self.may_see_notes else set()
        if not (filters.start or filters.end or filters.project_only):
            return (lambda number: number not in hidden and bool(flags[number])) if hidden else None
        first, last = ordinal(filters.start), ordinal(filters.end) or 10**7
        mask = PRESENT | GLOBAL_SCOPE if filters.project_only else PRESENT
        return lambda number: first <= day[number] <= last and flags[number] & mask == PRESENT and number not in hidden

    def texts_to_embed(self, with_private: bool) -> list[tuple[int, str, str]]:
        """Number, content and innermost heading."""
        where = f"state NOT IN ('forgotten', 'merged') AND (:all OR NOT private) AND {OURS}"
        rows = self._rows("n, content, heading", where, "ORDER BY n", all=with_private)
        return [(number, content, heading.rpartition("\n")[2]) for number, content, heading in rows]

    # Relations.

    def links(self) -> list[tuple[str, int, str, str, str, float]]:
        """Path, line, source, relation, target and strength. An older copy of an entry does not count."""
        where = "id = source AND entries.path = links.path AND entries.line = links.line AND NOT shadow"
        columns = "links.path, links.line, source, relation, target, strength"
        return self._rows(columns, f"{where} AND (strength > 0 OR relation = 'into')", "ORDER BY 1, 2, 4, 5", "links,")

    def linked_ids(self) -> set[str]:
        linked = "id IN (SELECT source FROM links UNION SELECT target FROM links)"
        return {entry_id for (entry_id,) in self._rows("id", f"{linked} AND {IS_PRESENT}")}

    def section_starts(self) -> list[tuple[str, str, str]]:
        """The id, path and heading lines of each section's first entry."""
        rows = self._rows("id, path, heading, min(line)", IS_PRESENT, "GROUP BY path, heading ORDER BY path, 4")
        return [row[:3] for row in rows]

    def later_twins(self, entry: Entry) -> list[Entry]:
        """The few entries with nearly its text, or that of one of them, that were said later. The latest is first."""
        found: dict[str, tuple[str, Entry]] = {}
        waiting, rows = [entry.id], self._kept("twins by id")
        while waiting and len(found) < _MOST_TWINS:
            earlier = waiting.pop(0)
            if earlier not in rows:
                where = f"earlier = :id AND id = later AND outdated_by IS NOT :id AND {UNSAID}"
                tail = "GROUP BY later ORDER BY twins.said DESC LIMIT :most"
                columns = f"twins.said, {COLUMNS}"
                rows[earlier] = self._rows(columns, where, tail, "twins,", id=earlier, most=_MOST_TWINS)
            for said, *row in rows[earlier]:
                if row[0] not in found and len(found) < _MOST_TWINS:
                    found[row[0]] = said, self._entry(row)
                    waiting.append(row[0])
        return [twin for _, twin in sorted(found.values(), key=lambda item: item[0], reverse=True)]

    def days_repeated(self, entry_id: str) -> list[str]:
        where = "id = :id AND relation = 'repeat' AND target = id"
        return [day for (day,) in self._rows("DISTINCT links.day", where, "ORDER BY 1", "links,", id=entry_id)]
