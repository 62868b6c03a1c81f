"""Every question that is asked about entries. A View answers only with what its caller may see."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core import limits, validation
from ..core.entry import PRIVATE_FOLDER, PROJECT, Cue, Entry
from ..core.errors import InvalidInput, NotFound
from ..core.guard_names import GUARDED
from ..core.vocabulary import HABIT, STANDING_TYPES, TYPES
from ..core.wrappers import visible
from ..files.records import Findings
from ..messages import cause, tr
from ..results import Problem
from ..text.dates import ordinal
from ..text.patterns import MASK
from . import cues
from .database import GLOBAL_SCOPE, PRESENT, SPOKEN, Index

if TYPE_CHECKING:
    from ..core.calls import Call


class Filters:
    def __init__(
        self,
        start_date: object = None,
        end_date: object = None,
        memory_types: Sequence[str] | None = None,
        importance_threshold: float | None = None,
        tags: Sequence[str] | None = None,
        project_only: bool = False,
    ) -> None:
        self.start, self.end = validation.period(start_date, end_date)
        self.types = validation.choices("memory type", memory_types, TYPES)
        self.importance = (
            0.0 if importance_threshold is None else validation.number("importance_threshold", importance_threshold)
        )
        self.tags = validation.labels("tags", tags, limits.TAGS)
        self.project_only = project_only

    def sql(self) -> tuple[str, dict[str, object]]:
        """An entry with no date was known by any end date, but happened in no period."""
        clauses = ["importance >= :importance"]
        values: dict[str, object] = {"importance": self.importance, "start": self.start, "end": self.end}
        clauses += ["day >= :start"] if self.start else []
        clauses += ["(day IS NULL OR day <= :end)"] if self.end else []
        clauses += ["scope = 'project'"] if self.project_only else []
        if self.types:
            clauses.append(f"type IN ({', '.join(map(repr, self.types))})")
        if self.tags:
            values |= {f"tag{n}": f",{tag}," for n, tag in enumerate(self.tags)}
            written = "lower(',' || json_extract(nullif(meta, ''), '$.tags') || ',')"
            clauses.append(f"({' OR '.join(f'instr({written}, lower(:tag{n}))' for n in range(len(self.tags)))})")
        return " AND ".join(clauses), values


_COLUMNS = (
    "id, content, type, importance, day, path, line, end_line, heading, kind, scope, meta,"
    " iif(deleted AND state = '', 'deleted', state), shape, private,"
    " repeats, last_seen, replaced_by, outdated_by, said_in, disagrees_with, step, author, refuted"
)
# Present entries can be listed and found, as history at least. Live ones hold today. Usable ones may be injected.
_PRESENT = "NOT shadow AND state NOT IN ('forgotten', 'merged')"
_LIVE = (
    "NOT shadow AND state = '' AND (replaced_by IS NULL OR instr(:unmerged, replaced_by)) AND deleted IS NULL"
    " AND (expires IS NULL OR expires >= :today)"
)
_USABLE = f"{_LIVE} AND trusted"
_OURS = "(kind = 'log' OR scope IN ('project', 'global'))"
"""Not a note in a host's own memory. None of those is in a log, which lets an index answer for most entries."""
_NOTED = "kind != 'log' AND scope NOT IN ('project', 'global')"
_UNSAID = f"{_USABLE} AND said_in IS NULL AND {_OURS}"
"""For the brief, which leaves out what an instruction file says."""
_SENDABLE = f"{_USABLE} AND NOT private AND shape IN ('item', 'paragraph')"
_TO_STUDY = f"""scope = coalesce(:scope, scope) AND {_USABLE} AND NOT private AND kind != 'retired'
    AND NOT instr(content, '{MASK}')"""
_STUDIED = "EXISTS (SELECT 1 FROM cues WHERE id = entries.id AND kind = 'studied' AND checksum = entries.checksum)"
_HAS_WRITTEN_ID = "instr(meta, '\"id\"')"
_GIVEN = "(SELECT value FROM json_each(:given))"
_IN_FILE_ORDER = "ORDER BY path, line"
_NEWEST_FIRST = "ORDER BY day DESC, path DESC, line DESC"
_NEWEST_DAY_FIRST = "ORDER BY day DESC, path, line"
_NEAR = 40
_MOST_TWINS = 5
_MOST_KEPT = 10_000
_SORTS = {
    "created_desc": _NEWEST_FIRST,
    "created_asc": "ORDER BY day, path, line",
    "relevance": "ORDER BY importance DESC, day DESC, path, line",
}


class View:
    """The hosts' own notes are left out unless `with_notes` asks for them, so no writer or model comes upon one."""

    def __init__(
        self, index: Index, today: str, notify: Callable[[str], None], shared: bool, without_private: bool
    ) -> None:
        self.index, self.today, self.notify = index, today, notify
        self._shared = shared
        self._unmerged: tuple[str | None, dict[str, str]] = None, {}
        self.findings = Findings(index.workspace.state, index.workspace.project.root)
        self._only = "shareable" if shared else "NOT private" if without_private else ""
        self._of_notes = _OURS
        self._host, self._hosts_words = "", set[str]()

    def with_notes(self, hosts: Iterable[str], withheld: Iterable[str]) -> View:
        """This view with these hosts' own notes, less those with the `withheld` ids."""
        scopes, hidden = (", ".join(map(repr, sorted(names))) for names in (hosts, withheld))
        other = copy(self)
        other._of_notes = f"({_OURS} OR scope IN ({scopes}) AND id NOT IN ({hidden}))"  # a note's id is a digest
        return other

    def beside(self, host: str) -> View:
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

    def _select(self, where: str, tail: str = _IN_FILE_ORDER, **values: object) -> list[Entry]:
        return list(map(self._entry, self._rows(_COLUMNS, where, tail, "", **values)))

    def _unsaid(self, where: str, tail: str = _IN_FILE_ORDER, **values: object) -> list[Entry]:
        """Usable entries, less those that an instruction file or the host's own memory gives anyway."""
        return [entry for entry in self._select(f"{where} AND {_UNSAID}", tail, **values) if not entry.said_in]

    # The hosts' own notes.

    def notes(self) -> list[Entry]:
        return self._select(f"{_NOTED} AND {_USABLE}")

    def host_lines(self) -> list[Entry]:
        """Every note, whether or not this view has it, and the links to them."""
        if not self.may_see_notes:
            return []
        sql = f"SELECT {_COLUMNS} FROM entries WHERE {_NOTED} {_IN_FILE_ORDER}"
        return list(self.cached("host lines", lambda: list(map(self._entry, self.index.db.execute(sql).fetchall()))))

    def host_note(self, note_id: str) -> Entry | None:
        return next((line for line in self.host_lines() if line.id == note_id and not line.state), None)

    def withdrawn(self) -> list[Entry]:
        """The entries that were forgotten or overturned, or that the judge marked as outdated."""
        numbers = """SELECT n FROM entries WHERE state = 'forgotten' UNION SELECT n FROM entries WHERE derived
            UNION SELECT n FROM entries WHERE kind != 'log' AND kind = 'retired'"""
        gone = "(state IN ('forgotten', 'superseded', 'stale') OR deleted OR coalesce(replaced_by, outdated_by) > '')"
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
        return {path for (path,) in self._rows("path", f"id IN {_GIVEN}", given=json.dumps(list(entry_ids)))}

    def merged_into(self, entry_id: str) -> list[Entry]:
        merged = "id IN (SELECT source FROM links WHERE relation = 'into' AND target = :id)"
        return self._select(f"{merged} AND NOT shadow", id=entry_id)

    # By number, for ranking.

    def numbered(self, numbers: Iterable[int]) -> dict[int, Entry]:
        rows, wanted = self._kept("rows by number"), sorted(set(numbers))
        if new := [number for number in wanted if number not in rows]:
            found = self._rows(f"n, {_COLUMNS}", f"n IN {_GIVEN}", given=str(new))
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
        return dict(self._rows("n, id", f"id IN {_GIVEN}", given=json.dumps(list(entry_ids))))

    def numbers_between(self, first: str, last: str) -> list[int]:
        return [number for (number,) in self._rows("n", "day BETWEEN :first AND :last", first=first, last=last)]

    def passing(self, filters: Filters) -> Callable[[int], bool] | None:
        """Whether an entry is visible and passes the filters; None when all do."""
        day, flags = self.index.columns.day, self.index.columns.flags
        if self._only or filters.types or filters.tags or filters.importance:
            where, values = filters.sql()
            return {number for (number,) in self._rows("n", where, "", "", **values) if flags[number]}.__contains__
        sql = f"SELECT n FROM entries WHERE {_NOTED} AND NOT {self._of_notes}"
        hidden = {number for (number,) in self.index.db.execute(sql)} if self.may_see_notes else set()
        if not (filters.start or filters.end or filters.project_only):
            return (lambda number: number not in hidden and bool(flags[number])) if hidden else None
        first, last = ordinal(filters.start), ordinal(filters.end) or 10**7
        mask = PRESENT | GLOBAL_SCOPE if filters.project_only else PRESENT
        return lambda number: first <= day[number] <= last and flags[number] & mask == PRESENT and number not in hidden

    def texts_to_embed(self, with_private: bool) -> list[tuple[int, str, str]]:
        """Number, content and innermost heading."""
        where = f"state NOT IN ('forgotten', 'merged') AND (:all OR NOT private) AND {_OURS}"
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
        return {entry_id for (entry_id,) in self._rows("id", f"{linked} AND {_PRESENT}")}

    def section_starts(self) -> list[tuple[str, str, str]]:
        """The id, path and heading lines of each section's first entry."""
        rows = self._rows("id, path, heading, min(line)", _PRESENT, "GROUP BY path, heading ORDER BY path, 4")
        return [row[:3] for row in rows]

    def later_twins(self, entry: Entry) -> list[Entry]:
        """The few entries with nearly its text, or that of one of them, that were said later. The latest is first."""
        found: dict[str, tuple[str, Entry]] = {}
        waiting, rows = [entry.id], self._kept("twins by id")
        while waiting and len(found) < _MOST_TWINS:
            earlier = waiting.pop(0)
            if earlier not in rows:
                where = f"earlier = :id AND id = later AND outdated_by IS NOT :id AND {_UNSAID}"
                tail = "GROUP BY later ORDER BY twins.said DESC LIMIT :most"
                columns = f"twins.said, {_COLUMNS}"
                rows[earlier] = self._rows(columns, where, tail, "twins,", id=earlier, most=_MOST_TWINS)
            for said, *row in rows[earlier]:
                if row[0] not in found and len(found) < _MOST_TWINS:
                    found[row[0]] = said, self._entry(row)
                    waiting.append(row[0])
        return [twin for _, twin in sorted(found.values(), key=lambda item: item[0], reverse=True)]

    def days_repeated(self, entry_id: str) -> list[str]:
        where = "id = :id AND relation = 'repeat' AND target = id"
        return [day for (day,) in self._rows("DISTINCT links.day", where, "ORDER BY 1", "links,", id=entry_id)]

    # Lists.

    def page(
        self, filters: Filters, topic: str | None, history: bool, sort: str, limit: int, offset: int
    ) -> tuple[list[Entry], int]:
        """The entries, and how many there are on all pages."""
        where, values = filters.sql()
        where += f" AND {_PRESENT if history else _LIVE}"
        if topic is not None:
            where += " AND instr(lower(heading || char(10) || substr(path, -length(:topic) - 3)), lower(:topic))"
        values |= {"topic": topic, "limit": limit, "offset": offset}
        total = self._rows("count(*)", where, "", "", **values)[0][0]
        return self._select(where, f"{_SORTS[sort]} LIMIT :limit OFFSET :offset", **values), total

    def present(self, scope: str | None = None) -> list[Entry]:
        return self._select(f"scope = coalesce(:scope, scope) AND {_PRESENT}", scope=scope)

    def every_line(self, scope: str) -> list[Entry]:
        """Copies and forgotten entries too."""
        return self._select("scope = :scope", scope=scope)

    def in_file(self, path: str) -> list[Entry]:
        return self._select("path = :path AND state NOT IN ('forgotten', 'merged')", path=path)

    def with_text(self, content: str) -> list[Entry]:
        return self._select("content = :content", content=content)

    def forgotten(self) -> list[Entry]:
        return self._select("state = 'forgotten'")

    def with_artifact(self, name: str) -> list[Entry]:
        found = self._select("instr(meta, :name) AND NOT shadow AND state != 'forgotten'", name=name)
        return [entry for entry in found if name in entry.labels("artifacts")]

    def private(self) -> list[Entry]:
        return self._select("private AND NOT draft")

    def unseen(self) -> list[Entry]:
        """The entries that stay out of a team's git only because no judge or person has seen them."""
        found = self._select(f"private AND NOT draft AND {_LIVE}")
        return [entry for entry in found if "unseen" in entry.meta]

    def drafts(self) -> list[Entry]:
        """Those that wait for a verdict, the newest first."""
        return self._select(f"private AND draft AND {_LIVE}", _NEWEST_FIRST)

    def from_conversation(self, conversation: str) -> list[Entry]:
        return self._select("turn BETWEEN :name || '-' AND :name || '.' AND NOT shadow", name=conversation)

    def turns_of_retired(self) -> set[str]:
        where = "turn IS NOT NULL AND NOT shadow AND (state = 'forgotten' OR replaced_by IS NOT NULL OR deleted)"
        return {turn for (turn,) in self._rows("turn", where)}

    def between(self, first: str, last: str) -> list[Entry]:
        where = f"day BETWEEN :first AND :last AND {_PRESENT} AND trusted"
        return self._select(where, _NEWEST_DAY_FIRST, first=first, last=last)

    def rules(self, limit: int, offset: int) -> tuple[list[Entry], int]:
        """The user's rules and decisions, guards and pinned ones first, and how many there are on all pages."""
        guarded = f"n IN (SELECT n FROM triggers WHERE key = '{GUARDED}')"
        standing = f"n IN (SELECT n FROM entries WHERE standing > 0 AND (pinned OR type IN {_GIVEN}))"
        where = f"""({guarded} OR {standing} AND NOT instr(meta, '"origin": "assistant"')) AND {_USABLE}"""
        order = f"ORDER BY {guarded} DESC, pinned DESC, kind = 'log', standing DESC, day DESC, path, line"
        order += " LIMIT :limit OFFSET :offset"
        given = json.dumps(sorted(STANDING_TYPES))
        total = self._scan("count(*)", where, given=given)[0][0]
        return self._select(where, order, given=given, limit=limit, offset=offset), total

    def guards(self) -> list[Entry]:
        """The entries that hold calls. One that is outdated does not, unless only the assistant says so."""
        found = self._select(f"n IN (SELECT n FROM triggers WHERE key = '{GUARDED}') AND {_USABLE}", _NEWEST_DAY_FIRST)
        newer = self.many(entry.outdated_by for entry in found if entry.outdated_by)
        return [
            entry for entry in found if entry.outdated_by in (None, *(e.id for e in newer if e.origin == "assistant"))
        ]

    def open_habits(self) -> dict[str, Any]:
        """The records of the habits that wait for the user: not declined, and with no rule that still stands."""
        database = self.index.workspace.database
        found = {key: habit for key, habit in database.all(HABIT).items() if not self.copies(habit.get("rule", ""))}
        return {key: habit for key, habit in found.items() if not database.get("decision", key)}

    def recipes(self) -> list[Entry]:
        found = self._select(f"turn IS NOT NULL AND type = 'reference' AND trusted AND {_LIVE}", _NEWEST_DAY_FIRST)
        return [entry for entry in found if entry.is_recipe]

    def tasks(self) -> list[Entry]:
        return self._select(f"type = 'task' AND {_LIVE}", _NEWEST_DAY_FIRST)

    def superseded(self) -> list[Entry]:
        return self._select(f"derived AND replaced_by IS NOT NULL AND {_PRESENT}")

    def possibly_outdated(self) -> list[Entry]:
        return self._select(f"{_LIVE} AND derived AND outdated_by IS NOT NULL")

    # For the brief.

    def standing(self, types: Iterable[str]) -> list[Entry]:
        return self._unsaid(f"standing > 0 AND type IN {_GIVEN}", given=json.dumps(list(types)))

    def lasting(self, most: int) -> list[Entry]:
        """Those that may score highest. Importance, age and repeats all raise a score, so the best by each count."""
        order = "ORDER BY kind, shape NOT IN ('file', 'summary'), importance DESC, day DESC, path, line LIMIT :most"
        found = self._unsaid("kind != 'log'", order, most=5 * most)
        for where, order in (
            ("standing > 0", "standing DESC, day DESC"),
            ("day > '' AND +standing > 0", "day DESC"),
            ("derived AND repeats", "last_seen DESC"),
        ):
            tail = f"ORDER BY {order}, path, line LIMIT :most"
            found += self._unsaid(f"{where} AND kind = 'log'", tail, most=most)
        return list({entry.id: entry for entry in found}.values())

    def recently_logged(self, days: int, most: int) -> list[Entry]:
        """From the last days that have a log, newest first."""
        where = f"day BETWEEN :first AND :today AND kind = 'log' AND {_USABLE}"
        logged = self._rows("DISTINCT day", where, "ORDER BY day DESC LIMIT :days", first="", days=days)
        return self._unsaid(where, f"{_NEWEST_FIRST} LIMIT :most", first=logged[-1][0], most=most) if logged else []

    def newest(self, most: int) -> list[Entry]:
        return self._unsaid("day <= :today", f"{_NEWEST_FIRST} LIMIT :most", most=most)

    def sample(self, most: int) -> list[Entry]:
        return self._select(_LIVE, "LIMIT :most", most=most)

    def topic_counts(self) -> list[tuple[str, str, str, int, str, bool]]:
        """For each section outside the logs: path, scope, heading lines, count, first id, and if all are links."""
        columns = "path, scope, heading, count(*), id, count(*) = sum(content LIKE '[%](%.md)%'), min(line)"
        tail = "GROUP BY path, heading ORDER BY scope DESC, kind, path, 7"
        return [row[:6] for row in self._rows(columns, f"kind != 'log' AND NOT draft AND {_LIVE}", tail)]

    def day_counts(self) -> list[tuple[str, int]]:
        return self._rows("day, count(*)", f"kind = 'log' AND {_LIVE}", "GROUP BY day ORDER BY day DESC")

    # The judge's findings.

    def cues_of(self, entries: Sequence[Entry]) -> dict[str, list[Cue]]:
        """By id, for those entries that have any."""
        return cues.of_entries(self.index.db, entries) if self.index.totals.get("cues") else {}

    def was_studied(self, entry: Entry) -> bool:
        """Whether the judge has read an entry. Of a plan that came unasked, only the days of its cues are known."""
        if self._rows("1", f"id = :id AND {_STUDIED}", id=entry.id):
            return True
        days = self.index.totals.get("cued_days")
        is_typed = entry.scope == PROJECT and not entry.private and "id" not in entry.meta
        return bool(days and is_typed and days[0] <= (entry.date or days[0]) <= days[1])

    def unstudied(self, scope: str | None, most: int, since: str = "") -> list[Entry]:
        """What the judge has yet to read: long-term notes first, then the newest. With `since`, only later logs."""
        where = f"{_TO_STUDY} AND NOT {_STUDIED} AND (kind != 'log' OR day >= :since)"
        order = "ORDER BY kind = 'log', kind != 'long_term', iif(kind = 'log', day, '') DESC, path, line LIMIT :most"
        return self._select(where, order, scope=scope, most=most, since=since)

    def has_unstudied(self) -> bool:
        """Whether any entry waits to be studied, other than those from turns, which the gate reads."""
        return bool(self._rows("1", f"{_TO_STUDY} AND turn IS NULL AND NOT {_STUDIED}", "LIMIT 1", scope=None))

    def count_studied(self, scope: str | None = None) -> tuple[int, int, int]:
        """How many entries the judge has read, how many it has yet to read, and the bytes of those."""
        columns = f"{_STUDIED}, count(*), sum(length(CAST(content AS BLOB)))"
        rows = {row[0]: row[1:] for row in self._scan(columns, _TO_STUDY, "GROUP BY 1", scope=scope)}
        return rows.get(1, (0,))[0], *rows.get(0, (0, 0))

    def cue_files(self, entry_ids: Iterable[str]) -> list[str]:
        """The cue files that name any of these entries."""
        sql = f"""SELECT path FROM cues WHERE id IN {_GIVEN}
            UNION SELECT path FROM marks WHERE older IN {_GIVEN} OR newer IN {_GIVEN}"""
        return [path for (path,) in self.index.db.execute(sql, {"given": json.dumps(list(entry_ids))})]

    def untidy_cue_files(self) -> list[str]:
        """The cue files that name an entry which has changed or gone, or which is not as private as they are."""
        sql = """WITH named AS (SELECT path, scope, id, checksum FROM cues UNION ALL
                SELECT path, scope, older, older_checksum FROM marks UNION ALL
                SELECT path, scope, newer, newer_checksum FROM marks)
            SELECT DISTINCT path FROM named WHERE NOT EXISTS (SELECT 1 FROM entries WHERE id = named.id
                AND checksum = named.checksum AND scope = named.scope AND NOT shadow
                AND state != 'merged' AND private = (named.path GLOB '*.private?.cues?*'))"""
        return [path for (path,) in self.index.db.execute(sql)]

    # For upkeep.

    def spoken_ids(self) -> set[str]:
        """Turns of a conversation that was pasted into a log."""
        flags = self.index.columns.flags
        return {entry_id for n, entry_id in self._rows("n, id", "meta = ''") if n < len(flags) and flags[n] & SPOKEN}

    def first_naming(self, name: str, scope: str) -> Entry | None:
        where = f"scope = :scope AND {_SENDABLE} AND instr(heading || ' ' || content, :name)"
        return next(iter(self._select(where, "ORDER BY precedence, path, line LIMIT 1", scope=scope, name=name)), None)

    def copied_from_logs(self, scope: str) -> set[str]:
        where = "shadow AND kind = 'log' AND scope = :scope AND NOT private AND id IN"
        copies = "(SELECT id FROM entries WHERE kind IN ('long_term', 'topic') AND scope = :scope)"
        return {entry_id for (entry_id,) in self._rows("id", f"{where} {copies}", scope=scope)}

    def with_markdown_links(self) -> list[Entry]:
        return self._select(f"instr(content, '](') AND {_LIVE}")

    def promotion_candidates(self, only_general: bool = False) -> list[Entry]:
        """With `only_general`, those that the judge found to hold in any project."""
        where = f"""scope = 'project' AND {_SENDABLE} AND length(content) BETWEEN 6 AND 500 AND type != 'task'
            AND outdated_by IS NULL AND author IS NULL
            AND (standing > 0 OR type = 'insight' OR kind != 'log' OR {_HAS_WRITTEN_ID})"""
        if not only_general:
            return self._select(where)
        rows = self._scan(_COLUMNS, f"""instr(meta, '"general":') AND {where}""", _IN_FILE_ORDER)
        return [entry for entry in map(self._entry, rows) if entry.meta.get("general")]

    # Counts.

    def has_entries(self, scope: str) -> bool:
        return bool(self._rows("1", "scope = :scope AND NOT draft", "LIMIT 1", scope=scope))

    def count_present(self) -> int:
        return int(self._scan("count(*)", _PRESENT)[0][0])

    def count_types(self, scope: str | None = None) -> dict[str, int]:
        """Of live entries, the commonest first."""
        where = f"scope = coalesce(:scope, scope) AND {_LIVE}"
        return dict(self._scan("type, count(*)", where, "GROUP BY type ORDER BY 2 DESC, 1", scope=scope))

    def day_range(self, until: str = "9999") -> tuple[str | None, str | None]:
        first, last = self._scan("min(day), max(day)", f"day <= :until AND {_PRESENT}", until=until)[0]
        return first, last
