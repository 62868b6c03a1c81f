"""The lists and counts that are asked of entries. A View answers only with what its caller may see."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.entry import PROJECT, Cue, Entry
from ..core.guard_names import GUARDED
from ..core.vocabulary import HABIT, STANDING_TYPES
from . import cues
from .clauses import (
    COLUMNS,
    GIVEN,
    HAS_WRITTEN_ID,
    IN_FILE_ORDER,
    IS_PRESENT,
    LIVE,
    NEWEST_DAY_FIRST,
    NEWEST_FIRST,
    SENDABLE,
    SORTS,
    STUDIED,
    TO_STUDY,
    USABLE,
)
from .database import SPOKEN
from .filters import Filters
from .lookup import Lookup


class View(Lookup):
    # Lists.

    def page(
        self, filters: Filters, topic: str | None, history: bool, sort: str, limit: int, offset: int
    ) -> tuple[list[Entry], int]:
        """The entries, and how many there are on all pages."""
        where, values = filters.sql()
        where += f" AND {IS_PRESENT if history else LIVE}"
        if topic is not None:
            where += " AND instr(lower(heading || char(10) || substr(path, -length(:topic) - 3)), lower(:topic))"
        values |= {"topic": topic, "limit": limit, "offset": offset}
        total = self._rows("count(*)", where, "", "", **values)[0][0]
        return self._select(where, f"{SORTS[sort]} LIMIT :limit OFFSET :offset", **values), total

    def present(self, scope: str | None = None) -> list[Entry]:
        return self._select(f"scope = coalesce(:scope, scope) AND {IS_PRESENT}", scope=scope)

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
        found = self._select(f"private AND NOT draft AND {LIVE}")
        return [entry for entry in found if "unseen" in entry.meta]

    def drafts(self) -> list[Entry]:
        """Those that wait for a verdict, the newest first."""
        return self._select(f"private AND draft AND {LIVE}", NEWEST_FIRST)

    def from_conversation(self, conversation: str) -> list[Entry]:
        return self._select("turn BETWEEN :name || '-' AND :name || '.' AND NOT shadow", name=conversation)

    def turns_of_retired(self) -> set[str]:
        where = "turn IS NOT NULL AND NOT shadow AND (state = 'forgotten' OR replaced_by IS NOT NULL OR deleted)"
        return {turn for (turn,) in self._rows("turn", where)}

    def between(self, first: str, last: str) -> list[Entry]:
        where = f"day BETWEEN :first AND :last AND {IS_PRESENT} AND trusted"
        return self._select(where, NEWEST_DAY_FIRST, first=first, last=last)

    def rules(self, limit: int, offset: int) -> tuple[list[Entry], int]:
        """The user's rules and decisions, guards and pinned ones first, and how many there are on all pages."""
        guarded = f"n IN (SELECT n FROM triggers WHERE key = '{GUARDED}')"
        standing = f"n IN (SELECT n FROM entries WHERE standing > 0 AND (pinned OR type IN {GIVEN}))"
        where = f"""({guarded} OR {standing} AND NOT instr(meta, '"origin": "assistant"')) AND {USABLE}"""
        order = f"ORDER BY {guarded} DESC, pinned DESC, kind = 'log', standing DESC, day DESC, path, line"
        order += " LIMIT :limit OFFSET :offset"
        given = json.dumps(sorted(STANDING_TYPES))
        total = self._scan("count(*)", where, given=given)[0][0]
        return self._select(where, order, given=given, limit=limit, offset=offset), total

    def guards(self) -> list[Entry]:
        """The entries that hold calls. One that is outdated does not, unless only the assistant says so."""
        found = self._select(f"n IN (SELECT n FROM triggers WHERE key = '{GUARDED}') AND {USABLE}", NEWEST_DAY_FIRST)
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
        found = self._select(f"turn IS NOT NULL AND type = 'reference' AND trusted AND {LIVE}", NEWEST_DAY_FIRST)
        return [entry for entry in found if entry.is_recipe]

    def tasks(self) -> list[Entry]:
        return self._select(f"type = 'task' AND {LIVE}", NEWEST_DAY_FIRST)

    def superseded(self) -> list[Entry]:
        return self._select(f"derived AND replaced_by IS NOT NULL AND {IS_PRESENT}")

    def possibly_outdated(self) -> list[Entry]:
        return self._select(f"{LIVE} AND derived AND outdated_by IS NOT NULL")

    # For the brief.

    def standing(self, types: Iterable[str]) -> list[Entry]:
        return self._unsaid(f"standing > 0 AND type IN {GIVEN}", given=json.dumps(list(types)))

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
        where = f"day BETWEEN :first AND :today AND kind = 'log' AND {USABLE}"
        logged = self._rows("DISTINCT day", where, "ORDER BY day DESC LIMIT :days", first="", days=days)
        return self._unsaid(where, f"{NEWEST_FIRST} LIMIT :most", first=logged[-1][0], most=most) if logged else []

    def newest(self, most: int) -> list[Entry]:
        return self._unsaid("day <= :today", f"{NEWEST_FIRST} LIMIT :most", most=most)

    def sample(self, most: int) -> list[Entry]:
        return self._select(LIVE, "LIMIT :most", most=most)

    def topic_counts(self) -> list[tuple[str, str, str, int, str, bool]]:
        """For each section outside the logs: path, scope, heading lines, count, first id, and if all are links."""
        columns = "path, scope, heading, count(*), id, count(*) = sum(content LIKE '[%](%.md)%'), min(line)"
        tail = "GROUP BY path, heading ORDER BY scope DESC, kind, path, 7"
        return [row[:6] for row in self._rows(columns, f"kind != 'log' AND NOT draft AND {LIVE}", tail)]

    def day_counts(self) -> list[tuple[str, int]]:
        return self._rows("day, count(*)", f"kind = 'log' AND {LIVE}", "GROUP BY day ORDER BY day DESC")

    # The judge's findings.

    def cues_of(self, entries: Sequence[Entry]) -> dict[str, list[Cue]]:
        """By id, for those entries that have any."""
        return cues.of_entries(self.index.db, entries) if self.index.totals.get("cues") else {}

    def was_studied(self, entry: Entry) -> bool:
        """Whether the judge has read an entry. Of a plan that came unasked, only the days of its cues are known."""
        if self._rows("1", f"id = :id AND {STUDIED}", id=entry.id):
            return True
        days = self.index.totals.get("cued_days")
        is_typed = entry.scope == PROJECT and not entry.private and "id" not in entry.meta
        return bool(days and is_typed and days[0] <= (entry.date or days[0]) <= days[1])

    def unstudied(self, scope: str | None, most: int, since: str = "") -> list[Entry]:
        """What the judge has yet to read: long-term notes first, then the newest. With `since`, only later logs."""
        where = f"{TO_STUDY} AND NOT {STUDIED} AND (kind != 'log' OR day >= :since)"
        order = "ORDER BY kind = 'log', kind != 'long_term', iif(kind = 'log', day, '') DESC, path, line LIMIT :most"
        return self._select(where, order, scope=scope, most=most, since=since)

    def has_unstudied(self) -> bool:
        """Whether any entry waits to be studied, other than those from turns, which the gate reads."""
        return bool(self._rows("1", f"{TO_STUDY} AND turn IS NULL AND NOT {STUDIED}", "LIMIT 1", scope=None))

    def count_studied(self, scope: str | None = None) -> tuple[int, int, int]:
        """How many entries the judge has read, how many it has yet to read, and the bytes of those."""
        columns = f"{STUDIED}, count(*), sum(length(CAST(content AS BLOB)))"
        rows = {row[0]: row[1:] for row in self._scan(columns, TO_STUDY, "GROUP BY 1", scope=scope)}
        return rows.get(1, (0,))[0], *rows.get(0, (0, 0))

    def cue_files(self, entry_ids: Iterable[str]) -> list[str]:
        """The cue files that name any of these entries."""
        sql = f"""SELECT path FROM cues WHERE id IN {GIVEN}
            UNION SELECT path FROM marks WHERE older IN {GIVEN} OR newer IN {GIVEN}"""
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
        where = f"scope = :scope AND {SENDABLE} AND instr(heading || ' ' || content, :name)"
        return next(iter(self._select(where, "ORDER BY precedence, path, line LIMIT 1", scope=scope, name=name)), None)

    def copied_from_logs(self, scope: str) -> set[str]:
        where = "shadow AND kind = 'log' AND scope = :scope AND NOT private AND id IN"
        copies = "(SELECT id FROM entries WHERE kind IN ('long_term', 'topic') AND scope = :scope)"
        return {entry_id for (entry_id,) in self._rows("id", f"{where} {copies}", scope=scope)}

    def with_markdown_links(self) -> list[Entry]:
        return self._select(f"instr(content, '](') AND {LIVE}")

    def promotion_candidates(self, only_general: bool = False) -> list[Entry]:
        """With `only_general`, those that the judge found to hold in any project."""
        where = f"""scope = 'project' AND {SENDABLE} AND length(content) BETWEEN 6 AND 500 AND type != 'task'
            AND outdated_by IS NULL AND author IS NULL
            AND (standing > 0 OR type = 'insight' OR kind != 'log' OR {HAS_WRITTEN_ID})"""
        if not only_general:
            return self._select(where)
        rows = self._scan(COLUMNS, f"""instr(meta, '"general":') AND {where}""", IN_FILE_ORDER)
        return [entry for entry in map(self._entry, rows) if entry.meta.get("general")]

    # Counts.

    def has_entries(self, scope: str) -> bool:
        return bool(self._rows("1", "scope = :scope AND NOT draft", "LIMIT 1", scope=scope))

    def count_present(self) -> int:
        return int(self._scan("count(*)", IS_PRESENT)[0][0])

    def count_types(self, scope: str | None = None) -> dict[str, int]:
        """Of live entries, the commonest first."""
        where = f"scope = coalesce(:scope, scope) AND {LIVE}"
        return dict(self._scan("type, count(*)", where, "GROUP BY type ORDER BY 2 DESC, 1", scope=scope))

    def day_range(self, until: str = "9999") -> tuple[str | None, str | None]:
        first, last = self._scan("min(day), max(day)", f"day <= :until AND {IS_PRESENT}", until=until)[0]
        return first, last
